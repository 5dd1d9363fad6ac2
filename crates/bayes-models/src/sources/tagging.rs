//! The chance that an event is tagged, known exactly or roughly.

use bayes_core::{
    Interval, Univariate,
    quadrature::{Node, Peak, Quadrature},
    random::Stream,
    require,
    special::{IncompleteBeta, logit},
};

use crate::Error;

/// What is known of the probability that an event gets the tag. A number converts to a fixed rate.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum TagRate {
    /// Known exactly.
    Fixed(f64),
    /// Normal, cut to lie between 0 and 1.
    Normal {
        /// The mean before the cut.
        mean: f64,
        /// The standard deviation before the cut.
        sd: f64,
    },
    /// Measured on a pure sample, which gives Beta(tagged + ½, total − tagged + ½).
    Calibrated {
        /// How many events of the sample got the tag.
        tagged: f64,
        /// How many it had.
        total: f64,
    },
}

impl From<f64> for TagRate {
    fn from(rate: f64) -> Self {
        Self::Fixed(rate)
    }
}

/// Returns Beta(tagged + ½, total − tagged + ½), with its mean and its variance.
pub(super) fn counted(tagged: f64, total: f64) -> Result<(IncompleteBeta, f64, f64), Error> {
    require::that((0.0..=1e10).contains(&total), "the total", "from 0 to 1e10", total)?;
    let rule = format!("between 0 and the total, {total}");
    require::that((0.0..=total).contains(&tagged), "the number tagged", &rule, tagged)?;
    let mean = (tagged + 0.5) / (total + 1.0);
    Ok((
        IncompleteBeta::new(tagged + 0.5, total - tagged + 0.5),
        mean,
        mean * (1.0 - mean) / (total + 2.0),
    ))
}

/// Beyond these log-odds a rate is held still, so that it is never quite 0 or 1.
const FARTHEST: f64 = 200.0;

/// A probability and its complement, each with all its digits.
pub(super) type Chances = [f64; 2];

/// A checked [`TagRate`].
#[derive(Debug, Clone)]
pub(super) struct Tagging {
    pub mean: f64,
    /// Zero for a fixed rate.
    pub sd: f64,
    /// Absent for a normal rate.
    calibration: Option<IncompleteBeta>,
}

impl Tagging {
    pub fn new(rate: TagRate, name: &str) -> Result<Self, Error> {
        Ok(match rate {
            TagRate::Fixed(mean) => {
                Self { mean: require::probability(name, mean)?, sd: 0.0, calibration: None }
            }
            TagRate::Normal { mean, sd } => {
                let mean = require::probability(name, mean)?;
                let sd = require::probability(&format!("the uncertainty of {name}"), sd)?;
                // Doubles cannot resolve a narrower law, and no count could tell it from a fixed rate.
                Self { mean, sd: if sd > 1e-9 * mean { sd } else { 0.0 }, calibration: None }
            }
            TagRate::Calibrated { tagged, total } => {
                let (calibration, mean, variance) = counted(tagged, total)?;
                Self { mean, sd: variance.sqrt(), calibration: Some(calibration) }
            }
        })
    }

    pub fn is_fixed(&self) -> bool {
        self.sd == 0.0
    }

    pub fn typical(&self) -> Chances {
        [self.mean, 1.0 - self.mean]
    }

    /// Roughly where the rate lies once `weight` times it is seen to miss its expected value by
    /// `miss`, give or take a `variance`.
    pub fn updated(&self, weight: f64, miss: f64, variance: f64) -> Peak {
        let total = variance + (weight * self.sd).powi(2);
        Peak {
            at: self.mean + self.sd * self.sd * weight * miss / total,
            width: self.sd * (variance / total).sqrt(),
        }
    }

    /// The rate's distribution times a likelihood `exp(ln_f)` that pulls it to `near` there.
    pub fn given<F: Fn(Chances) -> f64>(&self, near: Peak, ln_f: F) -> Updated<'_, F> {
        Updated { rate: self, near, ln_f }
    }
}

/// A rate times a likelihood. Its integrals are over the log-odds, which resolve both ends.
pub(super) struct Updated<'a, F> {
    rate: &'a Tagging,
    near: Peak,
    ln_f: F,
}

impl<F: Fn(Chances) -> f64> Updated<'_, F> {
    fn quadrature(&self, tolerance: f64) -> Quadrature {
        let Peak { at, width } = self.near;
        // A peak beyond an end leaves a narrower one inside it.
        let margin = (width * width / (width + (at - at.clamp(0.0, 1.0)).abs())).clamp(1e-15, 0.25);
        let at = at.clamp(margin, 1.0 - margin);
        Quadrature::over(Interval::REAL)
            .near(logit(at), margin / (at * (1.0 - at)))
            .tolerance(tolerance)
            .depth(25.0)
    }

    fn ln_density(&self, ln_odds: f64) -> f64 {
        let Tagging { mean, sd, calibration } = *self.rate;
        let [rate, rest] = chances(ln_odds);
        let miss = if mean < 0.5 { rate - mean } else { (1.0 - mean) - rest };
        let normal = || (rate * rest).ln() - 0.5 * (miss / sd).powi(2);
        let ln_prior = calibration.map_or_else(normal, |beta| beta.ln_kernel_at_odds(rate / rest));
        ln_prior - (ln_odds.abs() - FARTHEST).max(0.0) + (self.ln_f)([rate, rest])
    }

    /// The logarithm of the average likelihood, up to a constant.
    pub fn ln_average(&self, tolerance: f64) -> f64 {
        if self.rate.is_fixed() {
            return (self.ln_f)(self.rate.typical());
        }
        self.quadrature(tolerance).ln_inner(|ln_odds| self.ln_density(ln_odds))
    }

    /// Weighted values of the rate, for averages.
    pub fn nodes(&self, tolerance: f64) -> Result<Vec<(Chances, f64)>, Error> {
        if self.rate.is_fixed() {
            return Ok(vec![(self.rate.typical(), 1.0)]);
        }
        let nodes =
            self.quadrature(tolerance).tabulate(|ln_odds| self.ln_density(ln_odds))?.nodes();
        Ok(nodes.into_iter().map(|Node { x, weight }| (chances(x), weight)).collect())
    }

    pub fn draw(&self, tolerance: f64, rng: &mut Stream) -> Chances {
        if self.rate.is_fixed() {
            return self.rate.typical();
        }
        let table = self.quadrature(tolerance).tabulate(|ln_odds| self.ln_density(ln_odds));
        chances(table.map_or(f64::NAN, |table| table.draw(rng)))
    }
}

fn chances(ln_odds: f64) -> Chances {
    let odds = ln_odds.clamp(-FARTHEST, FARTHEST).exp();
    [odds, 1.0].map(|part| part / (1.0 + odds))
}
