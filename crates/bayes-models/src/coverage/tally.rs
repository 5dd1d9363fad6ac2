//! What one experiment shows, and what many add up to.

use bayes_core::{Interval, Level, Marginal, Posterior, special::normal_cdf};
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::Error;

/// The failures that are kept with their causes.
const FAILURES_KEPT: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    /// For each quantity and then each level: which intervals held the truth, as bits in the order
    /// central, HPD, lower, upper; and the upper limit.
    Found(Vec<(u8, f64)>),
    Failed(String),
}

impl Outcome {
    pub fn of(
        posterior: &Posterior,
        truth: &[(String, f64)],
        levels: &[Level],
    ) -> Result<Self, Error> {
        let mut found = Vec::with_capacity(truth.len() * levels.len());
        for (name, truth) in truth {
            let marginal = posterior.marginal(name)?;
            for &level in levels {
                let upper =
                    bayes_core::require::finite("an upper limit", marginal.upper_limit(level))?;
                let held = [
                    marginal.central(level).contains(*truth),
                    marginal.hpd(level).contains(*truth),
                    marginal.lower_limit(level) <= *truth,
                    *truth <= upper,
                ];
                found.push((
                    held.into_iter().rev().fold(0, |bits, held| bits << 1 | u8::from(held)),
                    upper,
                ));
            }
        }
        Ok(Self::Found(found))
    }
}

/// The result of a [`Study`](super::Study).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The true values.
    pub truth: Vec<(String, f64)>,
    /// Each quantity, with its coverage at each level.
    pub quantities: Vec<(String, Vec<Rates>)>,
    /// The number of experiments, failed ones included.
    pub experiments: usize,
    /// The seed.
    pub seed: u64,
    /// The number that gave no posterior. Each counts as a miss for every interval.
    pub failed: usize,
    /// The first ten of those.
    pub failures: Vec<Failure>,
}

/// An experiment that gave no posterior.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its number, from 0, which is also that of its random stream.
    pub experiment: usize,
    /// The error.
    pub cause: String,
}

/// The share of experiments in which each kind of interval, at one level, held the truth.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rates {
    /// The level.
    pub level: f64,
    /// For the central interval.
    pub central: f64,
    /// For the highest-density region.
    pub hpd: f64,
    /// For the lower limit.
    pub lower: f64,
    /// For the upper limit.
    pub upper: f64,
    /// The greatest binomial standard error of the four.
    pub error: f64,
    /// The upper limits of the experiments that did not fail.
    pub expected_limit: ExpectedLimit,
}

/// The sensitivity of an experiment: the upper limit that it can expect.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ExpectedLimit {
    /// The median.
    pub median: f64,
    /// The central 68.27% of the limits.
    pub one_sigma: Interval,
    /// The central 95.45% of the limits.
    pub two_sigma: Interval,
}

impl Coverage {
    pub(super) fn of(plan: Plan, outcomes: &[Outcome]) -> Result<Self, Error> {
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for (experiment, outcome) in outcomes.iter().enumerate() {
            match outcome {
                Outcome::Found(intervals) => found.push(intervals),
                Outcome::Failed(cause) if failures.len() < FAILURES_KEPT => {
                    failures.push(Failure { experiment, cause: cause.clone() })
                }
                Outcome::Failed(_) => {}
            }
        }
        if let ([], [first, ..]) = (&found[..], &failures[..]) {
            return Err(Error::Unidentified(format!(
                "every experiment failed, the first because {}",
                first.cause
            )));
        }
        let total = outcomes.len() as f64;
        let rates = |place: usize, level: f64| {
            let counts = [0, 1, 2, 3].map(|bit| {
                found.iter().filter(|intervals| intervals[place].0 >> bit & 1 == 1).count() as f64
            });
            let [central, hpd, lower, upper] = counts.map(|count| count / total);
            // Half a hit and half a miss keep the error of 0 or 100% from being zero.
            let errors = counts.map(|count| {
                ((count + 0.5) * (total - count + 0.5) / total).sqrt() / (total + 1.0)
            });
            let limits = Marginal::from_draws(
                found.iter().map(|intervals| intervals[place].1).collect(),
                Interval::REAL,
            )?;
            let band = |sigmas: f64| {
                Interval::new(
                    limits.quantile(normal_cdf(-sigmas)),
                    limits.quantile(normal_cdf(sigmas)),
                )
            };
            let expected_limit = ExpectedLimit {
                median: limits.median(),
                one_sigma: band(1.0),
                two_sigma: band(2.0),
            };
            Ok(Rates {
                level,
                central,
                hpd,
                lower,
                upper,
                error: errors.into_iter().fold(0.0, f64::max),
                expected_limit,
            })
        };
        let quantity = |(i, (name, _)): (usize, &(String, f64))| {
            let each = plan
                .levels
                .iter()
                .enumerate()
                .map(|(j, &level)| rates(i * plan.levels.len() + j, level));
            Ok((name.clone(), each.collect::<Result<_, Error>>()?))
        };
        let quantities =
            plan.truth.iter().enumerate().map(quantity).collect::<Result<_, Error>>()?;
        let failed = outcomes.len() - found.len();
        Ok(Self {
            quantities,
            truth: plan.truth,
            experiments: outcomes.len(),
            seed: plan.seed,
            failed,
            failures,
        })
    }
}
