//! Priors that the user states for one parameter: any named distribution, or a power.

use std::sync::Arc;

use bayes_core::{Interval, PriorLabel, Univariate, dist::Named, quadrature::Quadrature};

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
}

/// Describes the prior `parameter^power`.
pub(crate) fn power_label(parameter: &str, power: f64) -> PriorLabel {
    PriorLabel::improper("stated", format!("{parameter}^{power}"))
        .with_curve(move |x| power * x.ln())
}

/// Refuses a prior whose `power` leaves a pole without an integral at zero, where the likelihood
/// vanishes to the given `order`.
pub(crate) fn require_integrable(power: f64, order: f64) -> Result<f64, Error> {
    if power + order > -1.0 {
        return Ok(power);
    }
    let least = -1.0 - order;
    Err(Error::Improper(format!(
        "its mass gathers at zero; the prior's power must be above {least}"
    )))
}
