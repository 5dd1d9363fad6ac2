//! How often intervals hold the truth, and what limit to expect, over simulated experiments.
//!
//! A [`Study`] repeats any analysis, and a [`Simulation`] makes the experiments of any model.

mod shard;
mod simulation;
mod tally;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bayes_core::{
    Level, Posterior,
    random::{DEFAULT_SEED, Stream, stream},
    require,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use shard::Shard;
pub use simulation::Simulation;
use tally::Outcome;
pub use tally::{Coverage, ExpectedLimit, Failure, Rates};

use crate::Error;

const MOST_EXPERIMENTS: usize = 100_000_000;

/// Many experiments at the same true values.
///
/// Each experiment's random stream depends only on the seed and its number. So the result is the same
/// on any number of threads, and whether it is run whole or in [shards](Self::shard).
///
/// ```
/// use bayes_core::{Univariate, dist::Poisson};
/// use bayes_models::{Level, counts::Rate, coverage::Study};
///
/// let count = Poisson::new(30.0)?;
/// let study = Study::new([("rate", 30.0)]).levels(&[Level::new(0.9)?]).experiments(2000);
/// let coverage = study.run(|rng| Rate::new(count.draw(rng)).posterior())?;
/// let rates = &coverage.quantities[0].1[0];
/// assert!((rates.central - 0.9).abs() < 0.03);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[must_use]
pub struct Study<'a> {
    plan: Plan,
    levels: Vec<Level>,
    progress: Option<Box<dyn Fn(usize, usize) + Sync + 'a>>,
}

/// All that shards of one study must share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Plan {
    truth: Vec<(String, f64)>,
    levels: Vec<f64>,
    experiments: usize,
    seed: u64,
    setup: Vec<(String, String)>,
}

impl<'a> Study<'a> {
    /// Takes the name and the true value of each quantity to follow.
    pub fn new(truth: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        let truth = truth.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let plan = Plan {
            truth,
            levels: Vec::new(),
            experiments: 1000,
            seed: DEFAULT_SEED,
            setup: Vec::new(),
        };
        let usual: Vec<Level> =
            [Level::from_sigmas(1.0), Level::new(0.95)].into_iter().flatten().collect();
        Self { plan, levels: Vec::new(), progress: None }.levels(&usual)
    }

    /// Sets the levels of the intervals. Default: 1σ and 95%.
    pub fn levels(mut self, levels: &[Level]) -> Self {
        self.plan.levels = levels.iter().map(|level| level.probability()).collect();
        Self { levels: levels.to_vec(), ..self }
    }

    /// Sets the number of experiments, over all shards. Default: 1000.
    pub fn experiments(mut self, experiments: usize) -> Self {
        self.plan.experiments = experiments;
        self
    }

    /// Sets the seed. Default: 1.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = seed;
        self
    }

    /// Records something that defines the experiment, such as the prior, so that shards which differ
    /// in it are not merged.
    pub fn noting(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.plan.setup.push((name.into(), value.into()));
        self
    }

    /// Calls `report` after each experiment, with the number done and the number to do.
    pub fn progress(self, report: impl Fn(usize, usize) + Sync + 'a) -> Self {
        Self { progress: Some(Box::new(report)), ..self }
    }

    /// Runs every experiment. `experiment` simulates data from the stream, and analyses them.
    ///
    /// # Errors
    ///
    /// Those of [`shard`](Self::shard) and [`Shard::merge`].
    pub fn run(
        &self,
        experiment: impl Fn(&mut Stream) -> Result<Posterior, Error> + Sync,
    ) -> Result<Coverage, Error> {
        Shard::merge(vec![self.shard(1, 1, experiment)?])
    }

    /// Runs part `number`, from 1, of `parts` equal parts of the experiments.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a part or a number of experiments out of range, or a true value that is not finite.
    pub fn shard(
        &self,
        number: usize,
        parts: usize,
        experiment: impl Fn(&mut Stream) -> Result<Posterior, Error> + Sync,
    ) -> Result<Shard, Error> {
        let experiments = self.plan.experiments;
        for (name, value, most) in [
            ("the number of experiments", experiments, MOST_EXPERIMENTS),
            ("the number of shards", parts, experiments),
            ("the shard's number", number, parts),
        ] {
            require::that(
                (1..=most).contains(&value),
                name,
                &format!("from 1 to {most}"),
                value as f64,
            )?;
        }
        for (name, value) in &self.plan.truth {
            require::finite(&format!("the true value of `{name}`"), *value)?;
        }
        let (numbers, done) = (shard::experiments(experiments, number, parts), AtomicUsize::new(0));
        let outcome = |index: usize| {
            let posterior = experiment(&mut stream(self.plan.seed, index as u64));
            let outcome = posterior
                .and_then(|posterior| Outcome::of(&posterior, &self.plan.truth, &self.levels));
            self.progress
                .iter()
                .for_each(|report| report(done.fetch_add(1, Relaxed) + 1, numbers.len()));
            outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string()))
        };
        Ok(Shard::new(
            self.plan.clone(),
            number,
            parts,
            numbers.clone().into_par_iter().map(outcome).collect(),
        ))
    }
}

#[cfg(test)]
mod tests;
