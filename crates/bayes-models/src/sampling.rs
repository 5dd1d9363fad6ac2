//! The settings that every sampled analysis shares.

use std::{fmt, sync::Arc};

use bayes_core::random::DEFAULT_SEED;
use bayes_mcmc::{Draws, Progress, Sampler};

/// How long to sample, and from which seed.
///
/// ```
/// let thorough = bayes_models::Sampling { ess: 20_000.0, ..Default::default() };
/// assert_eq!(thorough.seed, 1);
/// ```
#[derive(Clone)]
pub struct Sampling {
    /// The bulk and tail effective sample size that every quantity must reach. Default: 4000.
    pub ess: f64,
    /// The seed, which fixes every draw. Default: 1.
    pub seed: u64,
    /// Called from the chains' threads every few dozen draws. Default: none.
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { ess: 4000.0, seed: DEFAULT_SEED, progress: None }
    }
}

impl Sampling {
    /// Runs a sampler with these settings.
    pub(crate) fn run<'a>(&'a self, sampler: Sampler<'a>) -> Result<Draws, bayes_mcmc::Error> {
        sampler.seed(self.seed).ess(self.ess).progress(self.reporter()).run()
    }

    /// The callback for a sampler, which does nothing if none was set.
    pub(crate) fn reporter(&self) -> impl Fn(Progress) + Send + Sync + '_ {
        |progress| self.progress.iter().for_each(|report| report(progress))
    }
}

impl fmt::Debug for Sampling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampling")
            .field("ess", &self.ess)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
