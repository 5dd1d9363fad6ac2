//! The exponential distribution, and those that are simple functions of it.

use std::f64::consts::{EULER_GAMMA, LN_2, PI, SQRT_2};

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::law::{Gradient, Law, Parametric, distribution, matrix, quotient};
use crate::{
    Error, Interval, Shape, require,
    special::{Tails, ln_factorial, ln_ratio, polynomial, xlogy},
};

/// The tails of the exponential distribution of rate 1.
fn unit_tails(x: f64) -> Tails {
    if x < LN_2 { Tails::new(true, -(-x).exp_m1(), 0.0) } else { Tails::new(false, 1.0, -x) }
}

/// The inverse of [`unit_tails`].
fn unit_inverse(below: f64, above: f64) -> f64 {
    if below < above { -(-below).ln_1p() } else { -above.ln() }
}

/// The exponential distribution, of density rate·exp(−rate·x).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exponential {
    rate: f64,
}

impl Exponential {
    /// Returns the distribution whose mean is 1/`rate`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 < rate < ∞`.
    #[inline]
    pub fn new(rate: f64) -> Result<Self, Error> {
        Ok(Self { rate: require::positive("the rate", rate)? })
    }
}

distribution!(continuous Exponential);

impl Law for Exponential {
    fn range(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outline(&self) -> Shape {
        Shape::Peak(0.0)
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        self.rate.ln() - self.rate * x
    }

    fn slope(&self, _: f64) -> f64 {
        -self.rate
    }

    fn tails(&self, x: f64) -> Tails {
        unit_tails(self.rate * x)
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        unit_inverse(below, above) / self.rate
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.rate.recip())
    }

    fn deviation(&self) -> Option<f64> {
        self.expectation()
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        rng.sample::<f64, _>(Exp1) / self.rate
    }
}

impl Parametric for Exponential {
    fn score(&self, x: f64) -> Gradient {
        [self.rate.recip() - x, 0.0, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        matrix(self.rate.powi(-2), 0.0, 0.0)
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [-x / self.rate, 0.0, 0.0].map(Some)
    }
}

/// Laplace's distribution, of density exp(−|x − location|/scale)/(2·scale).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Laplace {
    location: f64,
    scale: f64,
}

impl Laplace {
    /// Returns the distribution with this location and scale.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are finite and `scale > 0`.
    #[inline]
    pub fn new(location: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self {
            location: require::finite("the location", location)?,
            scale: require::positive("the scale", scale)?,
        })
    }

    fn distance(&self, x: f64) -> f64 {
        (x - self.location).abs() / self.scale
    }
}

distribution!(continuous Laplace);

impl Law for Laplace {
    fn range(&self) -> Interval {
        Interval::REAL
    }

    fn outline(&self) -> Shape {
        Shape::Peak(self.location)
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        -self.distance(x) - self.scale.ln() - LN_2
    }

    fn slope(&self, x: f64) -> f64 {
        if x == self.location { 0.0 } else { self.scale.recip().copysign(self.location - x) }
    }

    fn tails(&self, x: f64) -> Tails {
        Tails::new(x < self.location, 0.5, -self.distance(x))
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.location + self.scale * (2.0 * below.min(above)).ln().copysign(below - above)
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.location)
    }

    fn deviation(&self) -> Option<f64> {
        Some(SQRT_2 * self.scale)
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let scale = if rng.random() { self.scale } else { -self.scale };
        self.location + scale * rng.sample::<f64, _>(Exp1)
    }
}

impl Parametric for Laplace {
    fn score(&self, x: f64) -> Gradient {
        [-self.slope(x), (self.distance(x) - 1.0) / self.scale, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        matrix(self.scale.powi(-2), 0.0, self.scale.powi(-2))
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [1.0, (x - self.location) / self.scale, 0.0].map(Some)
    }
}

/// Weibull's distribution, whose upper tail is exp(−(x/scale)^shape).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weibull {
    shape: f64,
    scale: f64,
}

impl Weibull {
    /// Returns the distribution with this shape and scale.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are positive and finite.
    #[inline]
    pub fn new(shape: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self {
            shape: require::positive("the shape", shape)?,
            scale: require::positive("the scale", scale)?,
        })
    }

    /// The logarithm of (x/scale)^shape.
    #[inline]
    fn ln_hazard(&self, x: f64) -> f64 {
        self.shape * ln_ratio(x, self.scale)
    }

    fn at_hazard(&self, hazard: f64) -> f64 {
        self.scale * hazard.powf(self.shape.recip())
    }
}

distribution!(continuous Weibull);

impl Law for Weibull {
    fn range(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outline(&self) -> Shape {
        Shape::Peak(self.at_hazard((1.0 - self.shape.recip()).max(0.0)))
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let ln_x = ln_ratio(x, self.scale);
        let power = if x == 0.0 { xlogy(self.shape - 1.0, x) } else { (self.shape - 1.0) * ln_x };
        ln_ratio(self.shape, self.scale) + power - (self.shape * ln_x).exp()
    }

    fn slope(&self, x: f64) -> f64 {
        quotient(self.shape - 1.0, x)
            - self.shape / self.scale * (x / self.scale).powf(self.shape - 1.0)
    }

    fn tails(&self, x: f64) -> Tails {
        match self.ln_hazard(x) {
            ln_hazard @ ..-40.0 => Tails::new(true, 1.0, ln_hazard),
            ln_hazard => unit_tails(ln_hazard.exp()),
        }
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.at_hazard(unit_inverse(below, above))
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.scale * ln_factorial(self.shape.recip()).exp())
    }

    fn deviation(&self) -> Option<f64> {
        // ln Γ(1 + 2t) − 2 ln Γ(1 + t) cancels for small t; its series has (−1)ᵏ ζ(k)(2ᵏ − 2)/k.
        const SERIES: [f64; 4] =
            [PI * PI / 6.0, -2.404_113_806_319_188, 3.788_131_317_988_984, -6.221_566_530_860_22];
        let t = self.shape.recip();
        let ln_ratio = if t < 2e-3 {
            t * t * polynomial(&SERIES, t)
        } else {
            ln_factorial(2.0 * t) - 2.0 * ln_factorial(t)
        };
        Some(self.expectation()? * ln_ratio.exp_m1().sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.at_hazard(rng.sample(Exp1))
    }
}

impl Parametric for Weibull {
    fn score(&self, x: f64) -> Gradient {
        let ln_hazard = self.ln_hazard(x);
        let excess = ln_hazard.exp_m1();
        [(1.0 - ln_hazard * excess) / self.shape, self.shape / self.scale * excess, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        let c = 1.0 - EULER_GAMMA;
        matrix(
            (c * c + PI * PI / 6.0) / self.shape.powi(2),
            -c / self.scale,
            (self.shape / self.scale).powi(2),
        )
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [-x * ln_ratio(x, self.scale) / self.shape, x / self.scale, 0.0].map(Some)
    }
}

/// Pareto's distribution, whose upper tail is (minimum/x)^index.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pareto {
    minimum: f64,
    index: f64,
}

impl Pareto {
    /// Returns the distribution that starts at `minimum`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are positive and finite.
    #[inline]
    pub fn new(minimum: f64, index: f64) -> Result<Self, Error> {
        Ok(Self {
            minimum: require::positive("the minimum", minimum)?,
            index: require::positive("the index", index)?,
        })
    }

    fn at_hazard(&self, hazard: f64) -> f64 {
        self.minimum * (hazard / self.index).exp()
    }
}

distribution!(continuous Pareto);

impl Law for Pareto {
    fn range(&self) -> Interval {
        Interval::new(self.minimum, f64::INFINITY)
    }

    fn outline(&self) -> Shape {
        Shape::Peak(self.minimum)
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        ln_ratio(self.index, x) - self.index * ln_ratio(x, self.minimum)
    }

    fn slope(&self, x: f64) -> f64 {
        -(self.index + 1.0) / x
    }

    fn tails(&self, x: f64) -> Tails {
        unit_tails(self.index * ln_ratio(x, self.minimum))
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.at_hazard(unit_inverse(below, above))
    }

    fn expectation(&self) -> Option<f64> {
        (self.index > 1.0).then(|| self.minimum * (self.index / (self.index - 1.0)))
    }

    fn deviation(&self) -> Option<f64> {
        let index = self.index;
        (index > 2.0).then(|| self.minimum / (index - 1.0) * (index / (index - 2.0)).sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.at_hazard(rng.sample(Exp1))
    }
}

impl Parametric for Pareto {
    fn score(&self, x: f64) -> Gradient {
        [self.index / self.minimum, self.index.recip() - ln_ratio(x, self.minimum), 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        matrix((self.index / self.minimum).powi(2), 0.0, self.index.powi(-2))
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [x / self.minimum, -x * ln_ratio(x, self.minimum) / self.index, 0.0].map(Some)
    }
}
