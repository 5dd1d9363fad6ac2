//! The uniform distribution.

use rand::{Rng, RngExt, distr::Open01};

use super::law::{Gradient, Law, Parametric, distribution, matrix};
use crate::{Error, Interval, Shape, require, special::Tails};

/// The distribution of constant density between two ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Uniform {
    low: f64,
    high: f64,
}

impl Uniform {
    /// Returns the distribution from `low` to `high`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `low < high`, at a finite distance.
    #[inline]
    pub fn new(low: f64, high: f64) -> Result<Self, Error> {
        require::finite("the low end", low)?;
        require::that(
            Self::spans(low, high),
            "the high end",
            "finite and above the low end",
            high,
        )?;
        Ok(Self { low, high })
    }

    pub(super) fn spans(low: f64, high: f64) -> bool {
        low < high && (high - low).is_finite()
    }

    fn width(&self) -> f64 {
        self.high - self.low
    }
}

distribution!(continuous Uniform);

impl Law for Uniform {
    fn range(&self) -> Interval {
        Interval::new(self.low, self.high)
    }

    fn outline(&self) -> Shape {
        Shape::Flat
    }

    #[inline]
    fn ln_density(&self, _: f64) -> f64 {
        -self.width().ln()
    }

    fn slope(&self, _: f64) -> f64 {
        0.0
    }

    fn tails(&self, x: f64) -> Tails {
        let (below, above) = (x - self.low, self.high - x);
        Tails::new(below < above, below.min(above) / self.width(), 0.0)
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        if below < above {
            self.low + below * self.width()
        } else {
            self.high - above * self.width()
        }
    }

    fn expectation(&self) -> Option<f64> {
        Some(self.low.midpoint(self.high))
    }

    fn deviation(&self) -> Option<f64> {
        Some(self.width() / 12f64.sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let below = rng.sample(Open01);
        self.inverse(below, 1.0 - below)
    }
}

impl Parametric for Uniform {
    fn score(&self, _: f64) -> Gradient {
        [self.width().recip(), -self.width().recip(), 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        let square = self.width().powi(-2);
        matrix(square, -square, square)
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [self.high - x, x - self.low, 0.0].map(|gap| Some(gap / self.width()))
    }
}
