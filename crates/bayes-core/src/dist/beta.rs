//! The beta distribution, and those of its odds.

use rand::Rng;

use super::{
    gamma::{draw_gamma, draw_ln_gamma},
    law::{Gradient, Law, Parametric, distribution, matrix, quotient},
};
use crate::{
    Error, Interval, Shape, require,
    special::{
        IncompleteBeta, Tails, digamma_difference, ln_beta, trigamma, trigamma_excess, xlogy,
    },
};

/// Draws the odds of a beta variable.
#[inline]
pub(super) fn draw_odds<R: Rng + ?Sized>((a, b): (f64, f64), rng: &mut R) -> f64 {
    if a.min(b) < 0.1 {
        return (draw_ln_gamma(a, rng) - draw_ln_gamma(b, rng)).exp();
    }
    draw_gamma(a, rng) / draw_gamma(b, rng)
}

#[inline]
fn checked(a: f64, b: f64) -> Result<IncompleteBeta, Error> {
    let (a, b) = (require::positive("the shape a", a)?, require::positive("the shape b", b)?);
    require::finite("the sum of the shapes", a + b)?;
    Ok(IncompleteBeta::new(a, b))
}

/// The beta distribution, of density proportional to x^(a − 1) (1 − x)^(b − 1).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Beta {
    pub(super) unit: IncompleteBeta,
}

impl Beta {
    /// Returns the distribution whose mean is a/(a + b).
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both shapes are positive and finite.
    #[inline]
    pub fn new(a: f64, b: f64) -> Result<Self, Error> {
        Ok(Self { unit: checked(a, b)? })
    }
}

distribution!(continuous Beta);

impl Law for Beta {
    fn range(&self) -> Interval {
        Interval::UNIT
    }

    fn outline(&self) -> Shape {
        let (a, b) = self.unit.shapes();
        let turn = (a - 1.0) / ((a - 1.0) + (b - 1.0));
        match (a, b) {
            (1.0, 1.0) => Shape::Flat,
            (..1.0, ..1.0) => Shape::Turns(vec![turn]),
            (..=1.0, 1.0..) => Shape::Peak(0.0),
            (1.0.., ..=1.0) => Shape::Peak(1.0),
            _ => Shape::Peak(turn),
        }
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let (a, b) = self.unit.shapes();
        if x < f64::MIN_POSITIVE || x == 1.0 {
            return xlogy(a - 1.0, x) + xlogy(b - 1.0, 1.0 - x) - ln_beta(a, b);
        }
        self.unit.ln_kernel(x) - (x * (1.0 - x)).ln()
    }

    fn slope(&self, x: f64) -> f64 {
        let (a, b) = self.unit.shapes();
        quotient(a - 1.0, x) - quotient(b - 1.0, 1.0 - x)
    }

    fn tails(&self, x: f64) -> Tails {
        self.unit.tails(x)
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.unit.inverse(below, above)
    }

    fn expectation(&self) -> Option<f64> {
        let (a, b) = self.unit.shapes();
        Some(a / (a + b))
    }

    fn deviation(&self) -> Option<f64> {
        let (a, b) = self.unit.shapes();
        Some(a.sqrt() * (b / (a + b + 1.0)).sqrt() / (a + b))
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        (1.0 + draw_odds(self.unit.shapes(), rng).recip()).recip()
    }
}

impl Parametric for Beta {
    fn score(&self, x: f64) -> Gradient {
        let (a, b) = self.unit.shapes();
        [x.ln() + digamma_difference(a, b), (-x).ln_1p() + digamma_difference(b, a), 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        let (a, b) = self.unit.shapes();
        let own = |a: f64, b: f64| b / (a + b) / a + (trigamma_excess(a) - trigamma_excess(a + b));
        matrix(own(a, b), -trigamma(a + b), own(b, a))
    }

    fn drift(&self, _: f64) -> [Option<f64>; 3] {
        [None, None, Some(0.0)]
    }
}

/// The distribution of `scale` times the odds of a beta variable, or of a ratio of gamma variables.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BetaPrime {
    unit: IncompleteBeta,
    scale: f64,
}

impl BetaPrime {
    /// Returns the distribution of density proportional to x^(a − 1) (1 + x/scale)^(−a − b).
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless all three are positive and finite.
    #[inline]
    pub fn new(a: f64, b: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self { unit: checked(a, b)?, scale: require::positive("the scale", scale)? })
    }
}

distribution!(continuous BetaPrime);

impl Law for BetaPrime {
    fn range(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outline(&self) -> Shape {
        let (a, b) = self.unit.shapes();
        Shape::Peak(self.scale * ((a - 1.0).max(0.0) / (b + 1.0)))
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let (a, b) = self.unit.shapes();
        match x / self.scale {
            ..f64::MIN_POSITIVE => xlogy(a - 1.0, x) - a * self.scale.ln() - ln_beta(a, b),
            odds => self.unit.ln_kernel_at_odds(odds) - x.ln(),
        }
    }

    fn slope(&self, x: f64) -> f64 {
        let (a, b) = self.unit.shapes();
        quotient(a - 1.0, x) - (a + b) / (self.scale + x)
    }

    fn tails(&self, x: f64) -> Tails {
        self.unit.tails_at_odds(x / self.scale)
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        self.scale * self.unit.inverse_odds(below, above)
    }

    fn expectation(&self) -> Option<f64> {
        let (a, b) = self.unit.shapes();
        (b > 1.0).then(|| self.scale * (a / (b - 1.0)))
    }

    fn deviation(&self) -> Option<f64> {
        let (a, b) = self.unit.shapes();
        let spread = ((a + b - 1.0) / a / (b - 2.0)).sqrt();
        self.expectation().filter(|_| b > 2.0).map(|mean| mean * spread)
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.scale * draw_odds(self.unit.shapes(), rng)
    }
}

/// The F distribution: of a ratio of two χ² variables, each over its degrees of freedom.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct F(BetaPrime);

impl F {
    /// Returns the distribution with these degrees of freedom.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are positive and finite.
    #[inline]
    pub fn new(numerator: f64, denominator: f64) -> Result<Self, Error> {
        require::positive("the numerator's degrees of freedom", numerator)?;
        require::positive("the denominator's degrees of freedom", denominator)?;
        BetaPrime::new(0.5 * numerator, 0.5 * denominator, denominator / numerator).map(Self)
    }
}

distribution!(continuous F.0);
