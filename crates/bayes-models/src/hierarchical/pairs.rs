//! The conjugate pairs that are ready made.
//!
//! Each population has a `mean` and a `spread`, the inverse root of the count that it adds to a
//! group's. At a spread of zero the groups are alike and the likelihood is finite, so a prior of
//! 1/spread would be improper for all data. The unit exponential is flat there, and its tail keeps
//! the posterior proper with few groups (Simpson et al. 2017).

use bayes_core::{
    Interval, PriorLabel, Space,
    dist::{Beta, Family, Gamma},
    random::Stream,
    require,
    special::{ln_gamma_ratio, xlogy},
};

use super::{ConjugatePair, Outlook};
use crate::{Error, draw};

const STARTING_SPREAD: f64 = 0.3;

/// Returns the totals of the counts and of the sizes, if there are groups to compare.
fn totals(groups: &[(f64, f64)], size: &str) -> Result<(f64, f64), Error> {
    if groups.len() < 2 {
        return Err(Error::Input(format!(
            "a population needs two or more groups, got {}",
            groups.len()
        )));
    }
    groups.iter().try_fold((0.0, 0.0), |(counts, sizes), group| {
        Ok((
            counts + require::non_negative("each count", group.0)?,
            sizes + require::positive(size, group.1)?,
        ))
    })
}

/// Counts at rates that vary from group to group.
///
/// ```text
/// count[i] ~ Poisson(rate[i]·exposure[i])    rate[i] ~ Gamma(α, α/mean), α = 1/spread²
/// π(mean, spread) ∝ exp(−spread)/mean
/// ```
///
/// `spread` is the rates' standard deviation over their mean. The posterior is proper if any count
/// is above zero. Neither `mean` nor `next` has a posterior mean.
#[derive(Debug, Clone)]
pub struct PoissonGamma {
    groups: Vec<(f64, f64)>,
}

impl PoissonGamma {
    /// Takes each group's count and exposure.
    pub fn new(groups: impl Into<Vec<(f64, f64)>>) -> Self {
        Self { groups: groups.into() }
    }
}

impl ConjugatePair for PoissonGamma {
    type Law = Gamma;
    const NAME: &'static str = "rate";
    const RANGE: Interval = Interval::POSITIVE;

    fn space(&self) -> Space {
        Space::new().positive("mean").positive("spread")
    }

    fn observed(&self) -> Vec<f64> {
        self.groups.iter().map(|group| group.0).collect()
    }

    fn prepare(&self) -> Result<Outlook, Error> {
        let (count, exposure) = totals(&self.groups, "each exposure")?;
        if count == 0.0 {
            return Err(Error::Improper(
                "every count is zero; find a limit on the rate from the total exposure".into(),
            ));
        }
        Ok(Outlook {
            prior: PriorLabel::improper("weak", "exp(−spread)/mean").with_curve(|mean| -mean.ln()),
            start: vec![count / exposure, STARTING_SPREAD],
            without_moments: vec!["mean", "next"],
        })
    }

    fn ln_hyperprior(&self, hyper: &[f64]) -> f64 {
        -hyper[0].ln() - hyper[1]
    }

    fn ln_marginal(&self, group: usize, hyper: &[f64]) -> f64 {
        let ((count, exposure), shape) = (self.groups[group], hyper[1].powi(-2));
        let odds = hyper[0] * exposure / shape;
        if !(odds > 0.0 && odds.is_finite()) {
            return f64::NEG_INFINITY;
        }
        ln_gamma_ratio(shape, count) + xlogy(count, odds / (1.0 + odds)) - shape * odds.ln_1p()
    }

    fn law(&self, group: Option<usize>, hyper: &[f64]) -> Result<Gamma, bayes_core::Error> {
        let ((count, exposure), shape) =
            (group.map_or((0.0, 0.0), |i| self.groups[i]), hyper[1].powi(-2));
        Gamma::new(shape + count, shape / hyper[0] + exposure)
    }

    fn simulate(&self, group: usize, rate: f64, rng: &mut Stream) -> f64 {
        draw::count(rate * self.groups[group].1, rng)
    }
}

/// Successes at probabilities that vary from group to group.
///
/// ```text
/// passed[i] ~ Binomial(total[i], p[i])    p[i] ~ Beta(mean/spread², (1 − mean)/spread²)
/// π(mean, spread) = exp(−spread)
/// ```
///
/// The prior is proper, and all moments exist. Checks are on the groups' shares of successes.
#[derive(Debug, Clone)]
pub struct BinomialBeta {
    groups: Vec<(f64, f64)>,
}

impl BinomialBeta {
    /// Takes each group's successes and trials.
    pub fn new(groups: impl Into<Vec<(f64, f64)>>) -> Self {
        Self { groups: groups.into() }
    }
}

fn beta_shapes(hyper: &[f64]) -> [f64; 2] {
    [hyper[0], 1.0 - hyper[0]].map(|share| share / (hyper[1] * hyper[1]))
}

impl ConjugatePair for BinomialBeta {
    type Law = Beta;
    const NAME: &'static str = "p";
    const RANGE: Interval = Interval::UNIT;

    fn space(&self) -> Space {
        Space::new().bounded("mean", 0.0, 1.0).positive("spread")
    }

    fn observed(&self) -> Vec<f64> {
        self.groups.iter().map(|(passed, total)| passed / total).collect()
    }

    fn prepare(&self) -> Result<Outlook, Error> {
        let (passed, total) = totals(&self.groups, "each number of trials")?;
        for &(passed, total) in &self.groups {
            require::that(passed <= total, "the successes", "no more than the trials", passed)?;
        }
        Ok(Outlook {
            prior: PriorLabel::proper("weak", "exp(−spread)").with_curve(|_| 0.0),
            start: vec![(passed + 0.5) / (total + 1.0), STARTING_SPREAD],
            without_moments: Vec::new(),
        })
    }

    fn ln_hyperprior(&self, hyper: &[f64]) -> f64 {
        -hyper[1]
    }

    fn ln_marginal(&self, group: usize, hyper: &[f64]) -> f64 {
        let ((passed, total), [a, b]) = (self.groups[group], beta_shapes(hyper));
        if !(a > 0.0 && b > 0.0 && (a + b).is_finite()) {
            return f64::NEG_INFINITY;
        }
        ln_gamma_ratio(a, passed) + ln_gamma_ratio(b, total - passed) - ln_gamma_ratio(a + b, total)
    }

    fn law(&self, group: Option<usize>, hyper: &[f64]) -> Result<Beta, bayes_core::Error> {
        let ((passed, total), [a, b]) =
            (group.map_or((0.0, 0.0), |i| self.groups[i]), beta_shapes(hyper));
        Beta::new(a + passed, b + (total - passed))
    }

    fn simulate(&self, group: usize, p: f64, rng: &mut Stream) -> f64 {
        let total = self.groups[group].1.ceil();
        Family::Binomial.draw(&[total, p], rng) / total
    }
}
