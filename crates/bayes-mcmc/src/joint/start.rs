//! Finding dispersed starting points at which the density is finite.

use bayes_core::random::Stream;
use rand::RngExt;

use crate::{Error, density::Density, metric::Metric, warmup::Walker};

const MAX_TRIES: usize = 500;

/// The distance over which the density changes along each coordinate, if it is finite at `x`.
pub(super) fn widths(density: &mut Density, x: &[f64]) -> Option<Vec<f64>> {
    let (value, unit) = (density.at(x, None), Metric::diagonal(vec![1.0; x.len()]));
    value
        .is_finite()
        .then(|| (0..x.len()).map(|at| density.width(x, value, &unit.axis(at))).collect())
}

/// A point within two `widths` of `centre`, or failing that, nearer or farther.
pub(super) fn around(
    centre: &[f64],
    widths: &[f64],
    uses_gradient: bool,
    density: &mut Density,
    rng: &mut Stream,
) -> Result<Vec<f64>, Error> {
    let mut mover = Walker::new(widths.to_vec(), uses_gradient).mover;
    for tried in 0..MAX_TRIES {
        let decades = (tried.saturating_sub(10) as f64 / 40.0) * [1.0, -1.0][tried % 2];
        let reach = 2.0 * 10_f64.powf(decades);
        // A support that is positive in many coordinates would never be hit by chance.
        let low = if tried % 3 == 2 { 0.0 } else { -1.0 };
        let scatter = |(x, width): (&f64, &f64)| x + reach * width * rng.random_range(low..1.0);
        let x: Vec<f64> = centre.iter().zip(widths).map(scatter).collect();
        if mover.place(density, &x) {
            return Ok(x);
        }
    }
    if mover.place(density, centre) {
        return Ok(centre.to_vec());
    }
    Err(Error::NoStart {
        tries: MAX_TRIES + 1,
        reason: "the density was zero at all of them".into(),
    })
}
