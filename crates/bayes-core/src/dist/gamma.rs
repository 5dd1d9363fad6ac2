//! The gamma distribution, its special case χ², and that of its reciprocal.

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::law::{Gradient, Law, Parametric, distribution, matrix, quotient};
use crate::{
    Error, Interval, Shape, require,
    special::{IncompleteGamma, Tails, ln_gamma, ln_minus_digamma, ln_ratio, trigamma, xlogy},
};

/// Draws from the gamma distribution of rate 1.
#[inline]
pub(super) fn draw_gamma<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    rand_distr::Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| rng.sample(gamma))
}

/// Draws the logarithm of [`draw_gamma`], which does not underflow at small shapes.
pub(super) fn draw_ln_gamma<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    if shape >= 1.0 {
        return draw_gamma(shape, rng).ln();
    }
    draw_gamma(shape + 1.0, rng).ln() - rng.sample::<f64, _>(Exp1) / shape
}

/// The gamma distribution, of density proportional to x^(shape − 1) exp(−rate·x).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gamma {
    unit: IncompleteGamma,
    rate: f64,
}

impl Gamma {
    /// Returns the distribution whose mean is `shape`/`rate`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are positive and finite.
    #[inline]
    pub fn new(shape: f64, rate: f64) -> Result<Self, Error> {
        let unit = IncompleteGamma::new(require::positive("the shape", shape)?);
        Ok(Self { unit, rate: require::positive("the rate", rate)? })
    }
}

distribution!(continuous Gamma);

impl Law for Gamma {
    fn range(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outline(&self) -> Shape {
        Shape::Peak((self.unit.shape() - 1.0).max(0.0) / self.rate)
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let shape = self.unit.shape();
        if self.rate * x < f64::MIN_POSITIVE {
            return xlogy(shape - 1.0, x) + shape * self.rate.ln() - ln_gamma(shape);
        }
        self.unit.ln_kernel(self.rate * x) - x.ln()
    }

    fn slope(&self, x: f64) -> f64 {
        quotient(self.unit.shape() - 1.0, x) - self.rate
    }

    fn tails(&self, x: f64) -> Tails {
        self.unit.tails(self.rate * x)
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.unit.inverse(below, above) / self.rate
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.unit.shape() / self.rate)
    }

    fn deviation(&self) -> Option<f64> {
        Some(self.unit.shape().sqrt() / self.rate)
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        draw_gamma(self.unit.shape(), rng) / self.rate
    }
}

impl Parametric for Gamma {
    fn score(&self, x: f64) -> Gradient {
        let shape = self.unit.shape();
        [ln_ratio(self.rate * x, shape) + ln_minus_digamma(shape), shape / self.rate - x, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        let shape = self.unit.shape();
        matrix(trigamma(shape), -self.rate.recip(), shape / self.rate.powi(2))
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [None, Some(-x / self.rate), Some(0.0)]
    }
}

/// The χ² distribution: gamma, of shape df/2 and rate ½.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ChiSquared(Gamma);

impl ChiSquared {
    /// Returns the distribution with `df` degrees of freedom.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 < df < ∞`.
    #[inline]
    pub fn new(df: f64) -> Result<Self, Error> {
        Gamma::new(0.5 * require::positive("the degrees of freedom", df)?, 0.5).map(Self)
    }
}

distribution!(continuous ChiSquared.0);

/// The distribution of `scale` over a gamma variable of rate 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct InverseGamma {
    unit: IncompleteGamma,
    scale: f64,
}

impl InverseGamma {
    /// Returns the distribution of density proportional to x^(−shape − 1) exp(−scale/x).
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are positive and finite.
    #[inline]
    pub fn new(shape: f64, scale: f64) -> Result<Self, Error> {
        let unit = IncompleteGamma::new(require::positive("the shape", shape)?);
        Ok(Self { unit, scale: require::positive("the scale", scale)? })
    }
}

distribution!(continuous InverseGamma);

impl Law for InverseGamma {
    fn range(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outline(&self) -> Shape {
        Shape::Peak(self.scale / (self.unit.shape() + 1.0))
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        if x == 0.0 { f64::NEG_INFINITY } else { self.unit.ln_kernel(self.scale / x) - x.ln() }
    }

    fn slope(&self, x: f64) -> f64 {
        (self.scale / x - self.unit.shape() - 1.0) / x
    }

    fn tails(&self, x: f64) -> Tails {
        self.unit.tails(self.scale / x).mirrored()
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.scale / self.unit.inverse(above, below)
    }

    fn expectation(&self) -> Option<f64> {
        (self.unit.shape() > 1.0).then(|| self.scale / (self.unit.shape() - 1.0))
    }

    fn deviation(&self) -> Option<f64> {
        let spare = self.unit.shape() - 2.0;
        self.expectation().filter(|_| spare > 0.0).map(|mean| mean / spare.sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.scale / draw_gamma(self.unit.shape(), rng)
    }
}
