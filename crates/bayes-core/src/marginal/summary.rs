//! The numbers that describe a marginal.

use serde::Serialize;

use super::{Level, Marginal};
use crate::Interval;

/// A set of values made of one or more intervals.
#[derive(Debug, Clone, PartialEq)]
pub struct Region {
    /// The intervals, in ascending order.
    pub pieces: Vec<Interval>,
    /// The probability inside. For a discrete quantity it may exceed the level asked for.
    pub probability: f64,
}

impl Region {
    /// Tells whether `x` lies in any piece.
    pub fn contains(&self, x: f64) -> bool {
        self.pieces.iter().any(|piece| piece.contains(x))
    }
}

/// How far the chains for one quantity can be trusted (Vehtari et al. 2021).
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Convergence {
    /// The Monte Carlo standard error of the mean.
    pub mcse: f64,
    /// The effective sample size of the rank-normalised draws.
    pub ess_bulk: f64,
    /// The lesser effective sample size of the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// The rank-normalised split R̂.
    pub rhat: f64,
}

/// Every kind of interval at one level.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Intervals {
    /// The probability that each holds.
    pub level: f64,
    /// The interval with equal tails.
    pub central: Interval,
    /// The pieces of the highest-density region.
    pub hpd: Vec<Interval>,
    /// The one-sided lower limit.
    pub lower: f64,
    /// The one-sided upper limit.
    pub upper: f64,
}

/// The point estimates and intervals of one quantity.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The mean, if it exists.
    pub mean: Option<f64>,
    /// The standard deviation, if it exists.
    pub sd: Option<f64>,
    /// The median.
    pub median: f64,
    /// The most probable value.
    pub mode: f64,
    /// The intervals, in the order of the levels asked for.
    pub intervals: Vec<Intervals>,
    /// The chains' diagnostics, if the quantity was sampled.
    #[serde(flatten)]
    pub convergence: Option<Convergence>,
}

impl Marginal {
    /// Returns every kind of interval at `level`.
    pub fn intervals(&self, level: Level) -> Intervals {
        let (central, mut hpd) = (self.central(level), self.hpd(level).pieces);
        if let Some(period) = self.period {
            let arcs =
                hpd.iter().flat_map(|piece| match (self.wrap(piece.low), self.wrap(piece.high)) {
                    (low, high) if low <= high => vec![Interval::new(low, high)],
                    (low, high) => vec![Interval::new(0.0, high), Interval::new(low, period)],
                });
            hpd = arcs.collect();
            hpd.sort_by(|a, b| a.low.total_cmp(&b.low));
        }
        Intervals {
            level: level.probability(),
            central: Interval::new(self.wrap(central.low), self.wrap(central.high)),
            hpd,
            lower: self.wrap(self.lower_limit(level)),
            upper: self.wrap(self.upper_limit(level)),
        }
    }

    fn wrap(&self, x: f64) -> f64 {
        self.period.map_or(x, |period| x.rem_euclid(period))
    }

    /// Returns the point estimates, and the intervals at each of `levels`.
    pub fn summary(&self, levels: &[Level]) -> Summary {
        Summary {
            mean: self.mean().map(|mean| self.wrap(mean)),
            sd: self.sd(),
            median: self.wrap(self.median()),
            mode: self.wrap(self.mode()),
            intervals: levels.iter().map(|&level| self.intervals(level)).collect(),
            convergence: self.convergence(),
        }
    }
}
