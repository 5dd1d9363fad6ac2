//! Posterior predictive checks (Gelman, Meng and Stern 1996).

use std::{fmt, sync::Arc};

use rayon::prelude::*;
use serde::Serialize;

use super::Posterior;
use crate::{
    Error, Interval, Marginal,
    random::{Stream, stream},
    sufficient::Moments,
};

/// The number of replicates: the most, or fewer where that would pass the budget of simulated values.
const REPLICATES: std::ops::RangeInclusive<usize> = 200..=4000;
const BUDGET: usize = 200_000_000;

type Simulate = dyn Fn(&mut Stream, &[f64], &mut dyn FnMut(f64)) + Send + Sync;

#[derive(Clone)]
pub(super) struct Replicates {
    observed: Moments,
    simulate: Arc<Simulate>,
}

impl fmt::Debug for Replicates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replicates").field("observed", &self.observed).finish_non_exhaustive()
    }
}

/// A statistic of the data, beside its values in data sets simulated from the posterior.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The statistic's name.
    pub statistic: String,
    /// Its value in the data.
    pub observed: f64,
    /// The share of replicates in which it is at least as large. Near 0 or 1, the model fails to
    /// explain the data. It clusters near ½, and is not a calibrated p-value.
    pub probability: f64,
    /// Its value in each replicate.
    #[serde(skip)]
    pub replicates: Vec<f64>,
}

impl Check {
    fn new(statistic: &str, observed: f64, replicates: Vec<f64>) -> Self {
        // Sums of the same counts in another order must still tie.
        let threshold = observed - 8.0 * f64::EPSILON * observed.abs();
        let probability = replicates.iter().filter(|&&value| value >= threshold).count() as f64
            / replicates.len() as f64;
        Self { statistic: statistic.into(), observed, probability, replicates }
    }

    /// Returns the distribution of the statistic over the replicates in which it is finite.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] if there are none.
    pub fn distribution(&self) -> Result<Marginal, Error> {
        let finite: Vec<f64> = self.replicates.iter().copied().filter(|x| x.is_finite()).collect();
        if finite.iter().all(|x| x.fract() == 0.0 && x.abs() < 1e15) {
            Marginal::from_counts(finite)
        } else {
            Marginal::from_draws(finite, Interval::REAL)
        }
    }
}

impl Posterior {
    /// Tells how to repeat the experiment. `simulate` gets a joint draw of the quantities, and hands
    /// each simulated observation to its last argument; `observed` describes the real ones.
    pub fn with_replicates(
        self,
        observed: Moments,
        simulate: impl Fn(&mut Stream, &[f64], &mut dyn FnMut(f64)) + Send + Sync + 'static,
    ) -> Self {
        Self { replicates: Some(Replicates { observed, simulate: Arc::new(simulate) }), ..self }
    }

    /// Checks the minimum, maximum, mean and standard deviation of the data, in that order. A
    /// single observation has a standard deviation of zero.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the analysis cannot simulate its data.
    pub fn checks(&self, seed: u64) -> Result<Vec<Check>, Error> {
        let statistics = |data: &Moments| {
            [data.min(), data.max(), data.mean(), if data.count() > 1 { data.sd() } else { 0.0 }]
        };
        let replicated =
            self.replicate(seed, Moments::default, Moments::push, |data| statistics(&data))?;
        let observed = statistics(&self.replicates()?.observed);
        let check = |(i, name): (usize, &str)| {
            Check::new(name, observed[i], replicated.iter().map(|all| all[i]).collect())
        };
        Ok(["min", "max", "mean", "sd"].into_iter().enumerate().map(check).collect())
    }

    /// Checks any `statistic` of the `data` that were analysed.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the analysis cannot simulate its data.
    pub fn check(
        &self,
        name: &str,
        data: &[f64],
        statistic: impl Fn(&[f64]) -> f64 + Sync,
        seed: u64,
    ) -> Result<Check, Error> {
        let replicated =
            self.replicate(seed, Vec::new, Vec::push, |replicate| statistic(&replicate))?;
        Ok(Check::new(name, statistic(data), replicated))
    }

    fn replicates(&self) -> Result<&Replicates, Error> {
        self.replicates
            .as_ref()
            .ok_or_else(|| Error::Input("this analysis has no predictive check".into()))
    }

    /// Gathers each replicate data set into a `Data`, and returns what `finish` makes of it.
    fn replicate<Data, T: Send>(
        &self,
        seed: u64,
        start: impl Fn() -> Data + Sync,
        push: impl Fn(&mut Data, f64) + Sync,
        finish: impl Fn(Data) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let Replicates { observed, simulate } = self.replicates()?;
        let count = (BUDGET / (observed.count() as usize).max(1))
            .clamp(*REPLICATES.start(), *REPLICATES.end());
        self.require_joint()?;
        let stored = self.chains().map_or(count, |chains| chains.dim().0 * chains.dim().1);
        let count = count.min(stored);
        let replicate = |i: usize| {
            let (mut rng, mut data) = (stream(!seed, i as u64), start());
            let mut draw = vec![0.0; self.quantities.len()];
            self.draw(i * stored / count, &mut rng, &mut draw);
            simulate(&mut rng, &draw, &mut |x| push(&mut data, x));
            finish(data)
        };
        Ok((0..count).into_par_iter().map(replicate).collect())
    }
}
