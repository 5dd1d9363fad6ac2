//! Groups whose parameters come from a common population, for any conjugate pair of laws.
//!
//! The groups' parameters are integrated out in closed form. The population's are then sampled, and
//! each group's is drawn exactly given them (Gelman et al. 2013, section 5.3).

mod pairs;

use std::sync::Arc;

use bayes_core::{Interval, Posterior, PriorLabel, Space, Univariate, random::Stream, target};
use bayes_mcmc::Sampler;

pub use pairs::{BinomialBeta, PoissonGamma};

use crate::{Error, Sampling};

/// Data for each group, with a population law that is conjugate to their likelihood.
///
/// Below, `θ` is one group's parameter, and `hyper` holds the population's.
pub trait ConjugatePair: Send + Sync + 'static {
    /// The family of `θ`, before the data and after.
    type Law: Univariate;

    /// The name of `θ`; the groups' quantities are `NAME[1]`, `NAME[2]` and so on.
    const NAME: &'static str;

    /// The range of `θ`.
    const RANGE: Interval;

    /// Returns the names and ranges of the population's parameters.
    fn space(&self) -> Space;

    /// Returns each group's observed value.
    fn observed(&self) -> Vec<f64>;

    /// Checks the data, and returns what else the sampler must know.
    ///
    /// # Errors
    ///
    /// [`Error::Improper`] unless the posterior is proper, which no sampler can tell.
    fn prepare(&self) -> Result<Outlook, Error>;

    /// Returns the logarithm of the prior of `hyper`, up to a constant.
    fn ln_hyperprior(&self, hyper: &[f64]) -> f64;

    /// Returns ln ∫ p(data | θ) p(θ | hyper) dθ for one group, up to a constant.
    fn ln_marginal(&self, group: usize, hyper: &[f64]) -> f64;

    /// Returns the law of `θ` given `hyper` and the data of `group`; for no group, the population's.
    ///
    /// # Errors
    ///
    /// Those of the law's constructor.
    fn law(&self, group: Option<usize>, hyper: &[f64]) -> Result<Self::Law, bayes_core::Error>;

    /// Repeats the observation of a group whose parameter is `theta`.
    fn simulate(&self, group: usize, theta: f64, rng: &mut Stream) -> f64;
}

/// What a [`ConjugatePair`] knows of its posterior before sampling.
#[derive(Debug, Clone)]
pub struct Outlook {
    /// The description of the hyperprior.
    pub prior: PriorLabel,
    /// Values of the population's parameters from which the chains can start.
    pub start: Vec<f64>,
    /// The quantities that have no mean, and so no standard deviation. Draws cannot tell.
    pub without_moments: Vec<&'static str>,
}

/// A two-stage model: `data[i] ~ p(· | θ[i])` and `θ[i] ~ p(· | hyper)`.
///
/// ```
/// use bayes_models::hierarchical::{BinomialBeta, TwoStage};
///
/// // Four detectors: how many events each passed, of how many.
/// let detectors = BinomialBeta::new([(41.0, 50.0), (88.0, 100.0), (3.0, 3.0), (160.0, 200.0)]);
/// let posterior = TwoStage::new(detectors).posterior()?;
/// // The third borrows from the others.
/// assert!((0.8..0.9).contains(&posterior.marginal("p[3]")?.median()));
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct TwoStage<P> {
    pair: Arc<P>,
    sampling: Sampling,
    predict: bool,
}

impl<P: ConjugatePair> TwoStage<P> {
    /// Describes the groups of `pair`.
    pub fn new(pair: P) -> Self {
        Self { pair: Arc::new(pair), sampling: Sampling::default(), predict: false }
    }

    /// Sets the seed and the length of the chains.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Adds the quantity `next`: the parameter of a new group. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of the population's parameters, and then of each group's.
    ///
    /// # Errors
    ///
    /// Those of [`ConjugatePair::prepare`]; [`Error::Sampler`] if the chains do not converge.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let pair = self.pair.clone();
        let (outlook, space, observed) = (pair.prepare()?, pair.space(), pair.observed());
        let (first, groups) = (space.dimension(), observed.len());
        let names = (1..=groups).map(|i| format!("{}[{i}]", P::NAME));
        let names: Vec<String> = names.chain(self.predict.then(|| "next".into())).collect();

        let ln_density = |hyper: &[f64]| {
            pair.ln_hyperprior(hyper)
                + (0..groups).map(|group| pair.ln_marginal(group, hyper)).sum::<f64>()
        };
        let second_stage = |hyper: &[f64], rng: &mut Stream, thetas: &mut [f64]| {
            for (i, theta) in thetas.iter_mut().enumerate() {
                *theta = pair
                    .law((i < groups).then_some(i), hyper)
                    .map_or(f64::NAN, |law| law.draw(rng));
            }
        };
        let sampler = Sampler::new(target::from_fn(first, ln_density))
            .space(space)
            .start(&outlook.start)
            .derived(names.clone(), second_stage);
        let posterior = self
            .sampling
            .run(sampler)?
            .with_supports(|name| names.iter().any(|known| known == name).then_some(P::RANGE))
            .posterior(outlook.prior)?
            .map_marginals(|name, marginal| {
                if outlook.without_moments.contains(&name) {
                    marginal.with_moments(0)
                } else {
                    marginal
                }
            });
        Ok(posterior.with_replicates(observed.into_iter().collect(), move |rng, given, emit| {
            (0..groups).for_each(|group| emit(pair.simulate(group, given[first + group], rng)));
        }))
    }
}

#[cfg(test)]
mod tests;
