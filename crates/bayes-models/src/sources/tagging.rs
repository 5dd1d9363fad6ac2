//! The chance that an event is tagged, known exactly or roughly.

use bayes_core::{
    Interval, Univariate,
    quadrature::{Node, Peak, Quadrature, Tabulated},
    random::Stream,
    require,
    simd::scalar,
    special::logit,
};

use crate::{
    Error,
    numerics::{BetaKernel, Chances, bump, chances},
};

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

/// Returns Beta(tagged + ½, total − tagged + ½).
pub(super) fn counted(tagged: f64, total: f64) -> Result<BetaKernel, Error> {
    require::that((0.0..=1e10).contains(&total), "the total", "from 0 to 1e10", total)?;
    let rule = format!("between 0 and the total, {total}");
    require::that((0.0..=total).contains(&tagged), "the number tagged", &rule, tagged)?;
    Ok(BetaKernel::new(tagged + 0.5, total - tagged + 0.5))
}

/// A checked [`TagRate`].
#[derive(Debug, Clone)]
pub(super) struct Tagging {
    pub mean: f64,
    /// Zero for a fixed rate.
    pub sd: f64,
    /// Absent for a normal rate.
    calibration: Option<BetaKernel>,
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
                Self {
                    mean,
                    sd: if sd > (1e-9 * mean).max(1e-60) { sd } else { 0.0 },
                    calibration: None,
                }
            }
            TagRate::Calibrated { tagged, total } => {
                let beta = counted(tagged, total)?;
                Self { mean: beta.centre[0], sd: beta.variance().sqrt(), calibration: Some(beta) }
            }
        })
    }

    pub fn is_fixed(&self) -> bool {
        self.sd == 0.0
    }

    pub fn typical(&self) -> Chances {
        [self.mean, 1.0 - self.mean]
    }

    /// The log-density of the log-odds of a normal rate.
    fn normal(&self) -> impl Fn(Chances) -> f64 + Copy + use<> {
        let (mean, precision) = (self.mean, self.sd.powi(-2));
        #[inline(always)]
        move |[rate, rest]| {
            let miss = if mean < 0.5 { rate - mean } else { (1.0 - mean) - rest };
            scalar::ln(rate * rest) - 0.5 * precision * miss * miss
        }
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

impl<F: Fn(Chances) -> f64 + Copy> Updated<'_, F> {
    fn peak(&self) -> Peak {
        let Peak { at, width } = self.near;
        // A peak beyond an end leaves a narrower one inside it.
        let margin = (width * width / (width + (at - at.clamp(0.0, 1.0)).abs())).clamp(1e-15, 0.25);
        let at = at.clamp(margin, 1.0 - margin);
        Peak { at: logit(at), width: margin / (at * (1.0 - at)) }
    }

    /// The log-density of the log-odds, given that of the rate's own distribution.
    #[inline(always)]
    fn ln_density(&self, ln_prior: impl Fn(Chances) -> f64 + Copy) -> impl Fn(f64) -> f64 + Copy {
        let ln_f = self.ln_f;
        #[inline(always)]
        move |ln_odds| {
            let (rate, [below, above]) = chances(ln_odds);
            ln_prior(rate) + below + above + ln_f(rate)
        }
    }

    fn tabulate(&self, tolerance: f64) -> Result<Tabulated, bayes_core::Error> {
        let Peak { at, width } = self.peak();
        let quadrature = Quadrature::over(Interval::REAL).near(at, width).tolerance(tolerance);
        let normal = self.rate.normal();
        let ln_prior = |rate| {
            self.rate.calibration.map_or_else(|| normal(rate), |beta| beta.ln_at(rate, [0.0; 2]))
        };
        quadrature.depth(25.0).tabulate(self.ln_density(ln_prior))
    }

    /// The logarithm of the average likelihood, up to a constant.
    pub fn ln_average(&self) -> f64 {
        if self.rate.is_fixed() {
            return (self.ln_f)(self.rate.typical());
        }
        // The choice is made outside the loop, so that it is vectorised.
        match self.rate.calibration {
            Some(beta) => bump::ln_integral(
                self.peak(),
                self.ln_density(
                    #[inline(always)]
                    move |rate| beta.ln_at(rate, [0.0; 2]),
                ),
            ),
            None => bump::ln_integral(self.peak(), self.ln_density(self.rate.normal())),
        }
    }

    /// Weighted values of the rate, for averages.
    pub fn nodes(&self, tolerance: f64) -> Result<Vec<(Chances, f64)>, Error> {
        if self.rate.is_fixed() {
            return Ok(vec![(self.rate.typical(), 1.0)]);
        }
        let nodes = self.tabulate(tolerance)?.nodes();
        Ok(nodes.into_iter().map(|Node { x, weight }| (chances(x).0, weight)).collect())
    }

    pub fn draw(&self, tolerance: f64, rng: &mut Stream) -> Chances {
        if self.rate.is_fixed() {
            return self.rate.typical();
        }
        chances(self.tabulate(tolerance).map_or(f64::NAN, |table| table.draw(rng))).0
    }
}
