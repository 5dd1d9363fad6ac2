//! The upper end of a uniform population that starts at zero.

use bayes_core::{
    Affine, Interval, Method, Posterior, Shape, Univariate,
    dist::{Family, Pareto},
};
use rand::RngExt;

use super::{Fit, needs};
use crate::{Error, PriorChoice};

pub(super) fn fit(fit: &Fit) -> Result<Posterior, Error> {
    const NAME: &str = "a uniform fit";
    let label = fit.label("1/upper", |upper| -upper.ln())?;
    let (count, largest) = (fit.sample.count(), fit.sample.moments.max());
    let (least, index) = match fit.prior.arguments_of(Family::Pareto) {
        Some(&[minimum, index]) => (largest.max(minimum), count + index),
        _ if fit.prior == PriorChoice::Flat => {
            needs("under a flat prior, a uniform fit", 2.0, "values", count)?;
            (largest, count - 1.0)
        }
        _ if fit.prior.is_objective() => (largest, count),
        _ => {
            return Err(fit
                .prior
                .unknown(NAME, "reference, jeffreys, flat, pareto(minimum, index)"));
        }
    };
    if least == 0.0 {
        return Err(Error::Improper(format!("{NAME} needs a value above zero")));
    }
    let posterior = Posterior::new(Method::Exact, label).with("upper", Pareto::new(least, index)?);
    fit.finish(
        posterior,
        || Affine::new(Shelf { index }, 0.0, least),
        |rng, given| given[0] * rng.random::<f64>(),
    )
}

/// The predictive distribution in units of the least possible end: flat up to 1, and a power beyond.
#[derive(Debug)]
struct Shelf {
    index: f64,
}

impl Shelf {
    /// The probability of the flat part, which is also its height.
    fn flat(&self) -> f64 {
        self.index / (self.index + 1.0)
    }

    fn point(&self, below: f64, above: f64) -> f64 {
        match below {
            _ if !(below >= 0.0 && above >= 0.0) => f64::NAN,
            _ if below <= self.flat() => below / self.flat(),
            _ => (above * (self.index + 1.0)).powf(-self.index.recip()),
        }
    }
}

impl Univariate for Shelf {
    fn support(&self) -> Interval {
        Interval::POSITIVE
    }

    fn shape(&self) -> Shape {
        Shape::Peak(0.0)
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        if x < 0.0 {
            return f64::NEG_INFINITY;
        }
        self.flat().ln() - (self.index + 1.0) * x.clamp(1.0, f64::INFINITY).ln()
    }

    fn cdf(&self, x: f64) -> f64 {
        if x > 1.0 { 1.0 - self.sf(x) } else { self.flat() * x.clamp(0.0, 1.0) }
    }

    fn sf(&self, x: f64) -> f64 {
        if x > 1.0 { x.powf(-self.index) / (self.index + 1.0) } else { 1.0 - self.cdf(x) }
    }

    fn quantile(&self, p: f64) -> f64 {
        self.point(p, 1.0 - p)
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.point(1.0 - tail, tail)
    }

    fn mean(&self) -> Option<f64> {
        (self.index > 1.0).then(|| 0.5 * self.index / (self.index - 1.0))
    }

    fn sd(&self) -> Option<f64> {
        let mean = self.mean()?;
        (self.index > 2.0).then(|| (self.index / (3.0 * (self.index - 2.0)) - mean * mean).sqrt())
    }
}
