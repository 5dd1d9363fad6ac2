//! Between [`Draws`] and the core's [`Posterior`].

use bayes_core::{Convergence, Interval, Marginal, Method, Posterior, PriorLabel};
use rayon::prelude::*;

use crate::{Draws, Error, Problem, Summary, run::require_room};

impl Draws {
    /// Takes the chains of a sampled posterior, with the sampler's columns, or makes `count`
    /// independent draws of any other.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if the posterior has no joint draws, or they would not fit in memory.
    pub fn from_posterior(posterior: &Posterior, count: usize, seed: u64) -> Result<Self, Error> {
        let names: Vec<String> = posterior.quantities().map(|(name, _)| name.into()).collect();
        if posterior.chains().is_none() {
            require_room("the number of draws", count as f64, names.len())?;
        }
        let values = posterior.draws(count, seed)?;
        Self::from_parts(names, values.view(), posterior.sampler_columns())
    }

    /// States the range of each quantity for which `support` gives one, so that its mode and
    /// intervals can reach the edge. The parameters of a sampler's space need no such help.
    #[must_use]
    pub fn with_supports(mut self, support: impl Fn(&str) -> Option<Interval>) -> Self {
        for (name, known) in self.names.iter().zip(&mut self.supports) {
            *known = support(name).unwrap_or(*known);
        }
        self
    }

    /// Returns the posterior that the draws stand for: each quantity's marginal with its
    /// diagnostics, the chains, and any warnings. It does not [`check`](Self::check) them.
    ///
    /// # Errors
    ///
    /// [`Error::Unreliable`] if a draw is not finite.
    pub fn posterior(&self, prior: PriorLabel) -> Result<Posterior, Error> {
        let diagnostics = self.diagnostics();
        let marginal = |(at, summary): (usize, &Summary)| {
            let &Summary { mcse, ess_bulk, ess_tail, rhat, .. } = summary;
            let values = self.column(at);
            if let Some(bad) = values.iter().position(|x| !x.is_finite()) {
                let (quantity, chain) = (summary.name.clone(), bad / self.len() + 1);
                return Err(Problem::NotFinite { quantity, chain });
            }
            let convergence = Convergence { mcse, ess_bulk, ess_tail, rhat };
            Ok(Marginal::from_draws(values, self.supports[at])
                .map(|m| m.with_convergence(convergence)))
        };
        let marginals: Vec<_> =
            diagnostics.summaries.par_iter().enumerate().map(marginal).collect();
        let mut posterior = Posterior::new(Method::Mcmc, prior);
        for (name, marginal) in self.names.iter().zip(marginals) {
            let marginal = marginal.map_err(|problem| self.clone().refuse(vec![problem]))??;
            posterior = posterior.with(name.clone(), marginal);
        }
        let warnings = diagnostics.warnings.iter().map(Problem::to_string);
        Ok((warnings.fold(posterior, Posterior::with_warning).with_chains(self.to_array()))
            .with_sampler_columns(self.statistics.clone(), self.sampler_columns()))
    }
}
