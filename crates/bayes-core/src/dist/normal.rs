//! The normal distribution, and that of its exponential.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::law::{Gradient, Law, Parametric, distribution, matrix};
use crate::{
    Error, Interval, Shape, require,
    special::{LN_SQRT_2PI, Tails, ln_normal_cdf, normal_cdf, normal_deviate},
};

/// The normal distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Normal {
    mean: f64,
    sd: f64,
}

impl Normal {
    /// Returns the distribution with this mean and standard deviation.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are finite and `sd > 0`.
    #[inline]
    pub fn new(mean: f64, sd: f64) -> Result<Self, Error> {
        Ok(Self { mean: require::finite("the mean", mean)?, sd: require::positive("the sd", sd)? })
    }

    #[inline]
    fn standardise(&self, x: f64) -> f64 {
        (x - self.mean) / self.sd
    }
}

distribution!(continuous Normal);

impl Law for Normal {
    fn range(&self) -> Interval {
        Interval::REAL
    }

    fn outline(&self) -> Shape {
        Shape::Peak(self.mean)
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        -0.5 * self.standardise(x).powi(2) - self.sd.ln() - LN_SQRT_2PI
    }

    fn slope(&self, x: f64) -> f64 {
        -self.standardise(x) / self.sd
    }

    fn tails(&self, x: f64) -> Tails {
        let z = self.standardise(x);
        if z.abs() < 37.5 {
            Tails::new(z < 0.0, normal_cdf(-z.abs()), 0.0)
        } else {
            Tails::new(z < 0.0, 1.0, ln_normal_cdf(-z.abs()))
        }
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.mean + self.sd * normal_deviate(below, above)
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.mean)
    }

    fn deviation(&self) -> Option<f64> {
        Some(self.sd)
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.mean + self.sd * rng.sample::<f64, _>(StandardNormal)
    }
}

impl Parametric for Normal {
    fn score(&self, x: f64) -> Gradient {
        let z = self.standardise(x);
        [z / self.sd, (z * z - 1.0) / self.sd, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        let precision = self.sd.powi(-2);
        matrix(precision, 0.0, 2.0 * precision)
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [1.0, self.standardise(x), 0.0].map(Some)
    }
}

/// The distribution of a quantity whose logarithm is normal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogNormal {
    log: Normal,
}

impl LogNormal {
    /// Returns the distribution whose logarithm has mean `mu` and standard deviation `sigma`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are finite and `sigma > 0`.
    #[inline]
    pub fn new(mu: f64, sigma: f64) -> Result<Self, Error> {
        let (mean, sd) = (require::finite("mu", mu)?, require::positive("sigma", sigma)?);
        Ok(Self { log: Normal { mean, sd } })
    }
}

distribution!(continuous LogNormal);

impl Law for LogNormal {
    fn range(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outline(&self) -> Shape {
        Shape::Peak((self.log.mean - self.log.sd.powi(2)).exp())
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let ln_x = x.ln();
        if x == 0.0 { ln_x } else { self.log.ln_density(ln_x) - ln_x }
    }

    fn slope(&self, x: f64) -> f64 {
        (self.log.slope(x.ln()) - 1.0) / x
    }

    fn tails(&self, x: f64) -> Tails {
        self.log.tails(x.ln())
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.log.inverse(below, above).exp()
    }

    fn expectation(&self) -> Option<f64> {
        Some((self.log.mean + 0.5 * self.log.sd.powi(2)).exp())
    }

    fn deviation(&self) -> Option<f64> {
        Some(self.expectation()? * self.log.sd.powi(2).exp_m1().sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.log.generate(rng).exp()
    }
}

impl Parametric for LogNormal {
    fn score(&self, x: f64) -> Gradient {
        self.log.score(x.ln())
    }

    fn information(&self) -> [Gradient; 3] {
        self.log.information()
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        self.log.drift(x.ln()).map(|drift| Some(x * drift?))
    }
}
