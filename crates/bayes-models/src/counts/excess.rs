//! How far a gamma variable exceeds a floor, given that it does.

use bayes_core::{
    Affine, Error, Interval, Marginal, Method, Shape, Univariate, dist::Gamma,
    quadrature::Quadrature,
};

/// Returns the distribution of `(X − floor) / exposure` given `X > floor`, for `X ~ Gamma(shape, 1)`.
pub(super) fn over(floor: f64, shape: f64, exposure: f64) -> Result<(Marginal, Method), Error> {
    let gamma = Gamma::new(shape, 1.0)?;
    if floor == 0.0 {
        return Ok((Gamma::new(shape, exposure)?.into(), Method::Exact));
    }
    if floor < shape + 6.0 * shape.sqrt() {
        let excess = Excess { shape, floor, cut: gamma.cdf(floor), kept: gamma.sf(floor), gamma };
        return Ok((Affine::new(excess, 0.0, exposure.recip())?.into(), Method::Exact));
    }
    // Far out in the tail the closed forms are differences of nearly equal numbers.
    let scale = floor / (floor - shape + 1.0);
    let quadrature = Quadrature::over(Interval::POSITIVE).near(scale, scale).tolerance(1e-11);
    let table = quadrature.tabulate(|excess| (shape - 1.0) * (excess / floor).ln_1p() - excess)?;
    Ok((Affine::new(table, 0.0, exposure.recip())?.into(), Method::Quadrature))
}

#[derive(Debug)]
struct Excess {
    gamma: Gamma,
    shape: f64,
    floor: f64,
    /// The gamma's probability below the floor, and above it.
    cut: f64,
    kept: f64,
}

impl Excess {
    /// The floor times the hazard there.
    fn push(&self) -> f64 {
        self.floor * self.gamma.pdf(self.floor) / self.kept
    }

    fn point(&self, below: f64, above: f64) -> f64 {
        let total = if self.cut + below * self.kept < 0.5 {
            self.gamma.quantile(self.cut + below * self.kept)
        } else {
            self.gamma.upper_quantile(above * self.kept)
        };
        if below < 0.0 || above < 0.0 {
            f64::NAN
        } else {
            (total - self.floor).clamp(0.0, f64::INFINITY)
        }
    }
}

impl Univariate for Excess {
    fn support(&self) -> Interval {
        Interval::POSITIVE
    }

    fn shape(&self) -> Shape {
        Shape::Peak((self.shape - 1.0 - self.floor).max(0.0))
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        if x < 0.0 { f64::NEG_INFINITY } else { self.gamma.ln_pdf(self.floor + x) - self.kept.ln() }
    }

    fn ln_pdf_slope(&self, x: f64) -> Option<f64> {
        self.gamma.ln_pdf_slope(self.floor + x)
    }

    fn cdf(&self, x: f64) -> f64 {
        (self.gamma.mass(Interval::new(self.floor, self.floor + x)) / self.kept).clamp(0.0, 1.0)
    }

    fn sf(&self, x: f64) -> f64 {
        (self.gamma.sf(self.floor + x) / self.kept).clamp(0.0, 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.point(p, 1.0 - p)
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.point(1.0 - tail, tail)
    }

    fn mean(&self) -> Option<f64> {
        Some(self.shape - self.floor + self.push())
    }

    fn sd(&self) -> Option<f64> {
        Some((self.shape + self.push() * (1.0 - self.mean()?)).sqrt())
    }
}
