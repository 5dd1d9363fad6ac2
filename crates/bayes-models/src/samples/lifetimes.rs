//! Times of failure and of censoring, and how to censor a simulated sample in the same way.

use bayes_core::random::Stream;
use rand::RngExt;

#[derive(Debug, Clone, Default)]
pub(super) struct Lifetimes {
    pub failures: Vec<f64>,
    /// The times at which units were last seen running.
    pub survivors: Vec<f64>,
}

/// The times at which a watch may end, each with the probability that it lasts longer.
pub(super) struct Censoring(Vec<(f64, f64)>);

impl Lifetimes {
    /// Estimates how long units are watched, as Kaplan and Meier (1958) do with the roles swapped:
    /// a failure hides the time at which its watch would have ended.
    pub fn censoring(&self) -> Censoring {
        if self.survivors.is_empty() {
            return Censoring(Vec::new());
        }
        let [mut failures, mut ends] = [self.failures.clone(), self.survivors.clone()];
        failures.sort_unstable_by(f64::total_cmp);
        ends.sort_unstable_by(f64::total_cmp);
        let mut longer = 1.0;
        let step = |(i, &end): (usize, &f64)| {
            let watched =
                ends.len() - i + failures.len() - failures.partition_point(|&time| time <= end);
            longer *= 1.0 - (watched as f64).recip();
            (end, longer)
        };
        Censoring(ends.iter().enumerate().map(step).collect())
    }
}

impl Censoring {
    /// Returns the time that is recorded for a unit of this `lifetime`.
    pub fn cut(&self, lifetime: f64, rng: &mut Stream) -> f64 {
        if self.0.is_empty() {
            return lifetime;
        }
        let chance: f64 = rng.random();
        let end = self.0.get(self.0.partition_point(|&(_, longer)| longer > chance));
        end.map_or(lifetime, |end| end.0.min(lifetime))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_passes_its_share_to_the_later_ends() {
        let lifetimes = Lifetimes { failures: vec![2.0, 9.0], survivors: vec![3.0, 1.0] };
        assert_eq!(lifetimes.censoring().0, [(1.0, 0.75), (3.0, 0.375)]);
    }
}
