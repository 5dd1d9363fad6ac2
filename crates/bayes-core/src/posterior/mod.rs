//! What every analysis returns.

mod check;
mod description;
mod hypothesis;
mod joint;

use std::borrow::Cow;

pub use check::Check;
use check::Replicates;
pub use description::{Detail, Method, PriorLabel};
pub use hypothesis::{Hypothesis, Test};
use joint::Joint;

use crate::{Error, Marginal};

/// The result of an analysis: named quantities with their marginals, and how they were found.
///
/// An analysis builds one with the `with_…` methods. Everything that reports, checks or decides
/// needs only this.
///
/// ```
/// use bayes_core::{Method, Posterior, PriorLabel, dist::Gamma};
///
/// let prior = PriorLabel::improper("reference", "1/√rate");
/// let posterior = Posterior::new(Method::Exact, prior).with("rate", Gamma::new(9.5, 2.0)?);
/// assert_eq!(posterior.marginal("rate")?.mean(), Some(4.75));
/// assert!(posterior.test(&"rate>1".parse()?)?.probability > 0.999);
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Posterior {
    method: Method,
    prior: PriorLabel,
    quantities: Vec<(Cow<'static, str>, Marginal)>,
    details: Vec<(&'static str, Detail)>,
    warnings: Vec<String>,
    joint: Joint,
    replicates: Option<Replicates>,
}

impl Posterior {
    /// Starts a posterior that has no quantities yet.
    pub fn new(method: Method, prior: PriorLabel) -> Self {
        Self {
            method,
            prior,
            quantities: Vec::new(),
            details: Vec::new(),
            warnings: Vec::new(),
            joint: Joint::default(),
            replicates: None,
        }
    }

    /// Adds a quantity.
    pub fn with(
        mut self,
        name: impl Into<Cow<'static, str>>,
        marginal: impl Into<Marginal>,
    ) -> Self {
        self.quantities.push((name.into(), marginal.into()));
        self
    }

    /// Adds a result that is not a quantity, such as a χ².
    pub fn with_detail(mut self, name: &'static str, detail: impl Into<Detail>) -> Self {
        self.details.push((name, detail.into()));
        self
    }

    /// Adds something that the reader must know.
    pub fn with_warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// Replaces the description of the prior.
    pub fn with_prior(self, prior: PriorLabel) -> Self {
        Self { prior, ..self }
    }

    /// Replaces the marginal of each quantity by what `change` makes of it and its name.
    pub fn map_marginals(mut self, mut change: impl FnMut(&str, Marginal) -> Marginal) -> Self {
        self.quantities
            .iter_mut()
            .for_each(|(name, marginal)| *marginal = change(name, marginal.clone()));
        self
    }

    /// Returns the marginal of the quantity `name`. Spaces after commas, as in `a[1, 2]`, do not matter.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`], with the names that exist.
    pub fn marginal(&self, name: &str) -> Result<&Marginal, Error> {
        Ok(&self.quantities[self.position(name)?].1)
    }

    fn position(&self, name: &str) -> Result<usize, Error> {
        let find = |name: &str| self.quantities().position(|quantity| quantity.0 == name);
        find(name).or_else(|| find(&name.replace(", ", ","))).ok_or_else(|| Error::Unknown {
            kind: "quantity",
            name: name.into(),
            known: self.quantities().map(|quantity| quantity.0.into()).collect(),
        })
    }

    /// Returns each quantity's name and marginal, in order.
    pub fn quantities(&self) -> impl ExactSizeIterator<Item = (&str, &Marginal)> + Clone {
        self.quantities.iter().map(|(name, marginal)| (name.as_ref(), marginal))
    }

    /// Returns how the posterior was computed.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Returns the description of the prior.
    pub fn prior(&self) -> &PriorLabel {
        &self.prior
    }

    /// Returns the results that are not quantities, by name.
    pub fn details(&self) -> &[(&'static str, Detail)] {
        &self.details
    }

    /// Returns the result `name` that is not a quantity.
    pub fn detail(&self, name: &str) -> Option<&Detail> {
        self.details.iter().find(|detail| detail.0 == name).map(|detail| &detail.1)
    }

    /// Returns what the reader must know.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

#[cfg(test)]
mod tests;
