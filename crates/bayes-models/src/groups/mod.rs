//! The means of several groups that are alike but not equal: the hierarchical normal model.

mod data;
mod gibbs;
mod grid;
mod hierarchy;
mod hyperpriors;
mod integrate;
mod pooled;
mod quantities;

use bayes_core::{Posterior, sufficient::Moments};
use bayes_mcmc::Draws;

use data::{Data, Layout};
use hierarchy::Hierarchy;
pub use hyperpriors::PrecisionPrior;
use hyperpriors::{BetweenChoice, Hyperpriors};
use quantities::Quantities;

use crate::{Error, PriorChoice, Sampling, misfit};

/// Groups whose true means scatter about a common one.
///
/// ```text
/// yᵢⱼ ~ Normal(mean[j], sd_within)    mean[j] ~ Normal(mean, sd_between)
/// ```
///
/// The default prior is flat in `mean` and `sd_between` and `1/sd_within` (Gelman 2006), which needs
/// three groups. Where each row has a known error there is no `sd_within`, and the default is the
/// reference prior (Berger and Deely 1988), which needs two.
///
/// ```
/// use bayes_models::groups::Groups;
///
/// // Three laboratories measure one constant.
/// let results = [("A", 9.9, 0.1), ("B", 10.0, 0.1), ("C", 10.1, 0.1)];
/// let posterior = Groups::with_errors(results).posterior()?;
/// assert!((posterior.marginal("mean")?.median() - 10.0).abs() < 1e-6);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Groups {
    data: Data,
    prior: PriorChoice,
    between_prior: Option<BetweenChoice>,
    within_precision: Option<PrecisionPrior>,
    mean_prior: PriorChoice,
    differences: Vec<[String; 2]>,
    scatter: bool,
    predict: bool,
    gibbs: bool,
    sampling: Sampling,
}

impl Groups {
    /// Describes labelled samples that share an unknown standard deviation. Each is given by its
    /// [`Moments`], which can be collected from any number of values.
    pub fn new(samples: impl IntoIterator<Item = (impl Into<String>, Moments)>) -> Self {
        let mut data = Data::default();
        samples.into_iter().for_each(|(label, sample)| data.add_sample(label.into(), &sample));
        Self::of(data)
    }

    /// Describes measurements, each a label, a value and its known standard error. Those that share
    /// a label measure the same true mean.
    pub fn with_errors(rows: impl IntoIterator<Item = (impl Into<String>, f64, f64)>) -> Self {
        let mut data = Data::default();
        rows.into_iter().for_each(|(label, value, error)| data.add_row(label.into(), value, error));
        Self::of(data)
    }

    fn of(data: Data) -> Self {
        Self {
            data,
            prior: PriorChoice::Reference,
            between_prior: None,
            within_precision: None,
            mean_prior: PriorChoice::Flat,
            differences: Vec::new(),
            scatter: true,
            predict: false,
            gibbs: false,
            sampling: Sampling::default(),
        }
    }

    /// Sets the prior of the standard deviations: reference (the default) or flat.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Sets the prior of `sd_between` alone: flat, reference, or a distribution, which is cut at 0.
    pub fn between_prior(self, prior: PriorChoice) -> Self {
        Self { between_prior: Some(BetweenChoice::OfSd(prior)), ..self }
    }

    /// Sets the prior of `sd_between` through its precision, in place of [`between_prior`](Self::between_prior).
    pub fn between_precision(self, prior: PrecisionPrior) -> Self {
        Self { between_prior: Some(BetweenChoice::OfPrecision(prior)), ..self }
    }

    /// Sets the prior of `sd_within` through its precision.
    pub fn within_precision(self, prior: PrecisionPrior) -> Self {
        Self { within_precision: Some(prior), ..self }
    }

    /// Sets the prior of `mean`: flat (the default), or a normal.
    pub fn mean_prior(self, mean_prior: PriorChoice) -> Self {
        Self { mean_prior, ..self }
    }

    /// Adds the quantity `difference[first,second]`, of two groups' means.
    pub fn difference(mut self, first: impl Into<String>, second: impl Into<String>) -> Self {
        self.differences.push([first.into(), second.into()]);
        self
    }

    /// With `false`, trusts known errors alone: the result is the weighted mean. Default: `true`.
    pub fn scatter(self, scatter: bool) -> Self {
        Self { scatter, ..self }
    }

    /// Adds the quantity `next`: the true mean of a new group. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Samples the posterior by Gibbs' method. Default: quadrature, which is faster and more accurate.
    pub fn gibbs(self, gibbs: bool) -> Self {
        Self { gibbs, ..self }
    }

    /// Sets how long the Gibbs sampler runs, and from which seed.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Returns the posterior of `mean`, `sd_between`, `sd_within` and each group's `mean[label]`.
    /// With known errors, the details `chi2` and `dof` tell how the rows fit their weighted mean.
    ///
    /// # Errors
    ///
    /// [`Error::Improper`] for too few groups, no spread within them, or a prior that needs more;
    /// [`Error::Core`] for a value
    /// that is not finite, an error that is not positive, or an unknown group;
    /// [`Error::UnknownPrior`] and [`Error::Input`] for options that do not apply;
    /// [`Error::Sampler`] if the chains do not converge.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let (layout, priors) = self.standardise()?;
        let fit = layout.fit_to_weighted_mean();
        let posterior = if self.scatter {
            let (hierarchy, quantities) = self.hierarchy(layout, priors)?;
            let posterior = if self.gibbs {
                gibbs::posterior(&hierarchy, &quantities, &self.sampling)?
            } else {
                integrate::posterior(&hierarchy, &quantities)?
            };
            quantities.with_replicates(posterior, hierarchy.layout)
        } else {
            pooled::posterior(self, layout, &priors)?
        };
        Ok(match fit {
            Some((chi_squared, dof)) => misfit::report(posterior, chi_squared, dof, !self.scatter),
            None => posterior,
        })
    }

    /// Returns each group's label, its own mean and that mean's standard error, before any pooling.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a value that is not finite, or an error that is not positive.
    pub fn observed_means(&self) -> Result<Vec<(String, f64, f64)>, Error> {
        let layout = Layout::new(&self.data)?;
        let (centre, unit, within) = (layout.centre, layout.unit, layout.pooled_sd());
        let groups = layout.labels.into_iter().zip(layout.groups);
        Ok(groups
            .map(|(label, group)| {
                (label, centre + unit * group.mean, unit * within * group.factor.sqrt())
            })
            .collect())
    }

    /// Returns `count` Gibbs draws from each of four chains, without checking or summarising them.
    ///
    /// # Errors
    ///
    /// As for [`posterior`](Self::posterior), and [`Error::Input`] without scatter.
    pub fn gibbs_draws(&self, count: usize, seed: u64) -> Result<Draws, Error> {
        if !self.scatter {
            return Err(Error::Input("an analysis without scatter has nothing to sample".into()));
        }
        let (layout, priors) = self.standardise()?;
        let (hierarchy, quantities) = self.hierarchy(layout, priors)?;
        gibbs::draws(&hierarchy, &quantities, count, seed)
    }

    fn standardise(&self) -> Result<(Layout, Hyperpriors), Error> {
        let layout = Layout::new(&self.data)?;
        let priors = Hyperpriors::new(self, &layout)?;
        Ok((layout, priors))
    }

    fn hierarchy(
        &self,
        layout: Layout,
        priors: Hyperpriors,
    ) -> Result<(Hierarchy, Quantities), Error> {
        let quantities = Quantities::new(&layout, &self.differences, self.predict)?;
        priors.require_proper(&layout)?;
        Ok((Hierarchy::new(layout, priors), quantities))
    }
}

#[cfg(test)]
mod tests;
