//! Student's t distribution, and its special case Cauchy's.

use std::f64::consts::PI;

use rand::{Rng, RngExt, distr::Open01};
use rand_distr::StandardNormal;

use super::{
    gamma::draw_gamma,
    law::{Gradient, Law, Parametric, distribution, matrix},
};
use crate::{
    Error, Interval, Shape, require,
    special::{IncompleteBeta, Tails, digamma_difference, ln_beta, polynomial, trigamma},
};

/// Beyond this a square would overflow, and the tail is a pure power.
const FAR: f64 = 1e140;

/// Returns ln(1 + x²).
#[inline]
pub(super) fn ln_1p_square(x: f64) -> f64 {
    if x.abs() < FAR { (x * x).ln_1p() } else { 2.0 * x.abs().ln() }
}

/// Student's t distribution, shifted and scaled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Student {
    df: f64,
    location: f64,
    scale: f64,
    /// ln B(½, df/2).
    ln_beta: f64,
}

impl Student {
    /// Returns the distribution of `location` + `scale`·t, with `df` degrees of freedom.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless all are finite, and `df` and `scale` are positive.
    #[inline]
    pub fn new(df: f64, location: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self {
            df: require::positive("the degrees of freedom", df)?,
            location: require::finite("the location", location)?,
            scale: require::positive("the scale", scale)?,
            ln_beta: if df == 1.0 { PI.ln() } else { ln_beta(0.5, 0.5 * df) },
        })
    }

    #[inline]
    fn standardise(&self, x: f64) -> f64 {
        (x - self.location) / self.scale
    }

    /// The distribution of which t²/df is the odds.
    fn beta(&self) -> IncompleteBeta {
        IncompleteBeta::new(0.5, 0.5 * self.df)
    }

    /// The logarithm of the far tail, less that of (|t|/√df)^(−df).
    fn ln_tail_constant(&self) -> f64 {
        -self.df.ln() - self.ln_beta
    }

    /// The score of the location, and that of the scale.
    fn placement_score(&self, x: f64) -> [f64; 2] {
        let (t, pull) = (self.standardise(x), -self.slope(x));
        [pull, t * pull - self.scale.recip()]
    }

    /// The information about the location, and that about the scale.
    fn placement_information(&self) -> [f64; 2] {
        [self.df + 1.0, 2.0 * self.df].map(|top| top / (self.df + 3.0) / self.scale.powi(2))
    }
}

distribution!(continuous Student);

impl Law for Student {
    fn range(&self) -> Interval {
        Interval::REAL
    }

    fn outline(&self) -> Shape {
        Shape::Peak(self.location)
    }

    #[inline]
    fn ln_density(&self, x: f64) -> f64 {
        let root = self.df.sqrt();
        -0.5 * (self.df + 1.0) * ln_1p_square(self.standardise(x) / root)
            - self.ln_beta
            - (root * self.scale).ln()
    }

    fn slope(&self, x: f64) -> f64 {
        let t = self.standardise(x);
        -(self.df + 1.0) / (self.df / t + t) / self.scale
    }

    fn tails(&self, x: f64) -> Tails {
        let t = self.standardise(x);
        let reach = t.abs() / self.df.sqrt();
        if reach > FAR {
            return Tails::new(t < 0.0, 1.0, self.ln_tail_constant() - self.df * reach.ln());
        }
        let both = self.beta().tails_at_odds(reach * reach);
        match both.upper() {
            outside @ 1e-300.. => Tails::new(t < 0.0, 0.5 * outside, 0.0),
            _ => Tails::new(t < 0.0, 0.5, both.ln_upper()),
        }
    }

    fn inverse(&self, below: f64, above: f64) -> f64 {
        let tail = below.min(above);
        let reach = match ((self.ln_tail_constant() - tail.ln()) / self.df).exp() {
            reach @ FAR.. => reach,
            _ => self.beta().inverse_odds(1.0 - 2.0 * tail, 2.0 * tail).sqrt(),
        };
        self.location + self.scale * (self.df.sqrt() * reach).copysign(below - above)
    }

    fn expectation(&self) -> Option<f64> {
        (self.df > 1.0).then_some(self.location)
    }

    fn deviation(&self) -> Option<f64> {
        (self.df > 2.0).then(|| self.scale * (self.df / (self.df - 2.0)).sqrt())
    }

    #[inline]
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let t = if self.df == 1.0 {
            (PI * (rng.sample::<f64, _>(Open01) - 0.5)).tan()
        } else {
            let half = 0.5 * self.df;
            rng.sample::<f64, _>(StandardNormal) * (half / draw_gamma(half, rng)).sqrt()
        };
        self.location + self.scale * t
    }
}

impl Parametric for Student {
    fn score(&self, x: f64) -> Gradient {
        let [location, scale] = self.placement_score(x);
        let spread = ln_1p_square(self.standardise(x) / self.df.sqrt());
        let df = digamma_difference(0.5 * self.df, 0.5) - spread + scale * self.scale / self.df;
        [0.5 * df, location, scale]
    }

    fn information(&self) -> [Gradient; 3] {
        let (df, [location, scale]) = (self.df, self.placement_information());
        let product = (df + 1.0) * (df + 3.0);
        let own = if df < 200.0 {
            0.25 * (trigamma(0.5 * df) - trigamma(0.5 * df + 0.5))
                - 0.5 * (df + 5.0) / (df * product)
        } else {
            // The closed form cancels through three orders in 1/df.
            polynomial(&[3.5, -13.0, 39.5, -119.0, 363.5, -1101.0], df.recip()) / df.powi(4)
        };
        let mixed = -2.0 / (product * self.scale);
        [[own, 0.0, mixed], [0.0, location, 0.0], [mixed, 0.0, scale]]
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [None, Some(1.0), Some(self.standardise(x))]
    }
}

/// Cauchy's distribution: Student's, with one degree of freedom.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cauchy(pub(super) Student);

impl Cauchy {
    /// Returns the distribution with this median, and half width at half maximum.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless both are finite and `scale > 0`.
    #[inline]
    pub fn new(location: f64, scale: f64) -> Result<Self, Error> {
        Student::new(1.0, location, scale).map(Self)
    }
}

distribution!(continuous Cauchy.0);

impl Parametric for Cauchy {
    fn score(&self, x: f64) -> Gradient {
        let [location, scale] = self.0.placement_score(x);
        [location, scale, 0.0]
    }

    fn information(&self) -> [Gradient; 3] {
        let [location, scale] = self.0.placement_information();
        matrix(location, 0.0, scale)
    }

    fn drift(&self, x: f64) -> [Option<f64>; 3] {
        [1.0, self.0.standardise(x), 0.0].map(Some)
    }
}
