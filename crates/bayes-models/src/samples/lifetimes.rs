//! Times of failure and of censoring, and how to censor a simulated sample in the same way.

use bayes_core::random::Stream;
use rand::RngExt;

#[derive(Debug, Clone)]
pub(super) struct Lifetimes {
    pub failures: Times,
    /// The times at which units were last seen running.
    pub survivors: Times,
}

/// A stream of times, which keeps an evenly spaced selection once it has grown too long.
#[derive(Debug, Clone)]
pub(super) struct Times {
    pub count: usize,
    pub kept: Vec<f64>,
    /// How many times each kept one stands for: a power of two.
    stride: usize,
    most: usize,
}

impl Times {
    #[inline]
    pub fn push(&mut self, time: f64) {
        if self.count & (self.stride - 1) == 0 {
            self.kept.push(time);
            if self.kept.len() > self.most {
                self.kept = self.kept.iter().copied().step_by(2).collect();
                self.stride *= 2;
            }
        }
        self.count += 1;
    }

    fn sorted(&self) -> Vec<f64> {
        let mut times = self.kept.clone();
        times.sort_unstable_by(f64::total_cmp);
        times
    }
}

/// The times at which a watch may end, each with the probability that it lasts longer.
pub(super) struct Censoring(Vec<(f64, f64)>);

impl Lifetimes {
    /// Starts lists that each keep at most so many times.
    pub fn keeping(most: usize) -> Self {
        let empty = Times { count: 0, kept: Vec::new(), stride: 1, most };
        Self { failures: empty.clone(), survivors: empty }
    }

    /// Estimates how long units are watched, as Kaplan and Meier (1958) do with the roles swapped:
    /// a failure hides the time at which its watch would have ended.
    pub fn censoring(&self) -> Censoring {
        if self.survivors.count == 0 {
            return Censoring(Vec::new());
        }
        let (failures, ends) = (self.failures.sorted(), self.survivors.sorted());
        let weight = self.failures.stride as f64 / self.survivors.stride as f64;
        let mut longer = 1.0;
        let step = |(i, &end): (usize, &f64)| {
            let failing_later = failures.len() - failures.partition_point(|&time| time <= end);
            longer *= 1.0 - ((ends.len() - i) as f64 + weight * failing_later as f64).recip();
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
        let mut lifetimes = Lifetimes::keeping(2);
        [2.0, 9.0].into_iter().for_each(|time| lifetimes.failures.push(time));
        [3.0, 1.0].into_iter().for_each(|time| lifetimes.survivors.push(time));
        assert_eq!(lifetimes.censoring().0, [(1.0, 0.75), (3.0, 0.375)]);
    }

    #[test]
    fn a_long_stream_keeps_its_pattern_of_censoring_in_bounded_memory() {
        // One watch in four ends before any unit has failed.
        let mut lifetimes = Lifetimes::keeping(100);
        (0..30_000).for_each(|_| lifetimes.failures.push(2.0));
        (0..10_000).for_each(|_| lifetimes.survivors.push(1.0));
        assert!(lifetimes.failures.kept.len() <= 100);
        assert!((lifetimes.censoring().0.last().unwrap().1 - 0.75).abs() < 0.01);
    }
}
