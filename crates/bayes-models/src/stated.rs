//! The posterior of one parameter under any named distribution as its prior.

use std::sync::Arc;

use bayes_core::{
    Interval, PriorLabel, Univariate,
    dist::Named,
    quadrature::{Quadrature, Tabulated},
};

use crate::Error;

/// A named distribution, cut to a parameter's range.
#[derive(Debug, Clone)]
pub(crate) struct ConfinedPrior {
    named: Named,
    pub law: Arc<dyn Univariate>,
    /// Where both the parameter and the distribution can be.
    pub range: Interval,
}

impl ConfinedPrior {
    pub fn new(named: &Named, parameter: &str, range: Interval) -> Result<Self, Error> {
        let law = named.distribution()?;
        let range = range.intersect(law.support());
        if range.is_empty() || law.is_discrete() {
            return Err(Error::Input(format!(
                "the prior {named} has no density where {parameter} can lie"
            )));
        }
        Ok(Self { named: named.clone(), law, range })
    }

    pub fn label(&self) -> PriorLabel {
        let law = self.law.clone();
        PriorLabel::proper("stated", self.named.to_string()).with_curve(move |x| law.ln_pdf(x))
    }

    /// Integrates over the range, with the prior's own peak as a hint.
    pub fn quadrature(&self) -> Quadrature {
        Quadrature::over(self.range).near_bulk_of(self.law.as_ref())
    }

    /// Multiplies by a likelihood that has its bulk near that of `roughly`.
    pub fn update(
        &self,
        roughly: &dyn Univariate,
        ln_likelihood: impl Fn(f64) -> f64,
    ) -> Result<Tabulated, Error> {
        Ok(self
            .quadrature()
            .near_bulk_of(roughly)
            .tabulate(|x| self.law.ln_pdf(x) + ln_likelihood(x))?)
    }
}
