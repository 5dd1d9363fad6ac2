//! The difference of two independent Student variables (Behrens 1929; Fisher 1935).

use bayes_core::{
    Affine, Error, Interval, Shape, Univariate,
    dist::Student,
    quadrature::{Quadrature, Tabulated},
    special::ln_add_exp,
};

use super::{INNER_TOLERANCE, outer};
use crate::numerics::{Map, Mapped};

/// The distribution of `centre + scales[0]·t₀ − scales[1]·t₁`.
pub(super) fn difference(
    centre: f64,
    scales: [f64; 2],
    dfs: [f64; 2],
) -> Result<Affine<Mapped<Tabulated>>, Error> {
    let unit = scales[0].hypot(scales[1]);
    let widths = scales.map(|scale| scale / unit);
    let [first, second] =
        [Student::new(dfs[0], 0.0, widths[0])?, Student::new(dfs[1], 0.0, widths[1])?];

    // In a far tail either variable may be the large one. Integrating over whichever is the smaller
    // puts both peaks near zero, where they keep their digits.
    let either = |small: f64, large: f64| {
        ln_add_exp(
            first.ln_pdf(small) + second.ln_pdf(large),
            second.ln_pdf(small) + first.ln_pdf(large),
        )
    };
    let up_to = |end: f64| {
        let whole = Quadrature::over(Interval::new(0.0, end)).tolerance(INNER_TOLERANCE);
        widths
            .into_iter()
            .map(|width| width.min(0.5 * end))
            .fold(whole, |whole, at| whole.near(at, 0.5 * at))
    };
    let inner = outer(0.0, 1.0).tabulate(|x| {
        let x = x.abs().max(1e-9);
        let between = up_to(0.5 * x).ln_inner(|small| either(small, x - small));
        ln_add_exp(between, up_to(f64::INFINITY).ln_inner(|small| either(small, x + small)))
    })?;
    let least = dfs[0].min(dfs[1]);
    let sd = first.sd().zip(second.sd()).map(|(first, second)| first.hypot(second));
    let law = Mapped {
        inner,
        map: Map::Same,
        shape: Shape::Peak(0.0),
        mean: (least > 1.0).then_some(0.0),
        sd,
    };
    Affine::new(law, centre, unit)
}
