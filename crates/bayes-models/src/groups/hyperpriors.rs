//! The priors of the common mean and the two standard deviations, and what they need of the data.

use bayes_core::{Interval, PriorLabel, dist::Family};

use super::{Groups, data::Layout};
use crate::{Error, PriorChoice, stated::ConfinedPrior};

/// The prior of `sd_between`.
#[derive(Debug, Clone)]
pub(super) enum Between {
    Flat,
    /// τ·√Σ(eⱼ² + τ²)⁻², for known errors eⱼ.
    Reference,
    /// In the data's units.
    Stated(ConfinedPrior),
}

#[derive(Debug, Clone)]
pub(super) struct Hyperpriors {
    pub between: Between,
    /// The prior of `sd_within` is that to the power of minus this.
    pub within_power: f64,
    /// The centre and the variance of a normal prior on the mean, in standard units.
    pub mean: Option<(f64, f64)>,
    pub label: PriorLabel,
}

impl Hyperpriors {
    pub fn new(groups: &Groups, layout: &Layout) -> Result<Self, Error> {
        let within_power = match groups.prior {
            PriorChoice::Reference => 1.0,
            PriorChoice::Flat => 0.0,
            _ => return Err(groups.prior.unknown("groups", "reference, flat")),
        };
        let estimated = layout.within().is_some();
        let between = match groups.between_prior.as_ref().unwrap_or(&groups.prior) {
            PriorChoice::Reference if !estimated => Between::Reference,
            PriorChoice::Reference | PriorChoice::Flat => Between::Flat,
            PriorChoice::Stated(named) => {
                Between::Stated(ConfinedPrior::new(named, "sd_between", Interval::POSITIVE)?)
            }
            other => return Err(other.unknown("sd_between", "reference, flat, or a distribution")),
        };
        let mean = match groups.mean_prior.arguments_of(Family::Normal) {
            Some(&[centre, sd]) => {
                layout.require_comparable("the sd of the mean's prior", sd)?;
                Some(((centre - layout.centre) / layout.unit, (sd / layout.unit).powi(2)))
            }
            _ if matches!(groups.mean_prior, PriorChoice::Flat | PriorChoice::Reference) => None,
            _ => return Err(groups.mean_prior.unknown("the mean", "flat, normal(mean, sd)")),
        };

        let mut parts =
            vec![mean.map_or("flat in mean".into(), |_| format!("mean ~ {}", groups.mean_prior))];
        parts.extend(groups.scatter.then(|| match &between {
            Between::Flat => "flat in sd_between".into(),
            Between::Reference => "sd_between·√Σ(error² + sd_between²)⁻²".into(),
            Between::Stated(prior) => format!("sd_between ~ {}", prior.label().formula),
        }));
        parts.extend(
            estimated.then(|| {
                if within_power > 0.0 { "1/sd_within" } else { "flat in sd_within" }.into()
            }),
        );
        let stated_between = matches!(between, Between::Stated(_));
        let name = match &groups.between_prior {
            _ if stated_between || mean.is_some() => "stated",
            Some(choice) if !estimated => choice.name(),
            _ => groups.prior.name(),
        };
        let mut label = PriorLabel::improper(name, parts.join(", "));
        label.proper = mean.is_some() && !estimated && (stated_between || !groups.scatter);
        match between {
            Between::Reference if groups.scatter => label = label.citing("Berger and Deely (1988)"),
            Between::Flat if groups.scatter => label = label.citing("Gelman (2006)"),
            _ => {}
        }
        Ok(Self { between, within_power, mean, label })
    }

    /// The powers with which the densities of `sd_between` and of `sd_within` fall off.
    pub fn tail_powers(&self, layout: &Layout) -> [f64; 2] {
        let prior = match &self.between {
            Between::Flat => 0.0,
            Between::Reference => 1.0,
            // `min` turns the NaN of a prior that has vanished by then into infinity.
            Between::Stated(prior) => ((prior.law.ln_pdf(1e140) - prior.law.ln_pdf(1e150))
                / 1e10_f64.ln())
            .min(f64::INFINITY),
        };
        let contrasts = layout.groups.len() as f64 - f64::from(self.mean.is_none());
        // A flat prior lets `sd_between` grow along with `sd_within`, which costs the latter one power.
        let within =
            |(_, dof): (f64, f64)| contrasts + dof + self.within_power - f64::from(prior == 0.0);
        [contrasts + prior, layout.within().map_or(f64::INFINITY, within)]
    }

    /// Refuses data that leave the posterior with an infinite integral. Each full conditional stays
    /// proper even then, so a sampler would not notice.
    pub fn require_proper(&self, layout: &Layout) -> Result<(), Error> {
        let count = layout.groups.len();
        let spent_on_mean = usize::from(self.mean.is_none());
        let (needed, way_out) = match self.between {
            Between::Flat => (
                2 + spent_on_mean,
                "give sd_between a proper prior, or compare two groups directly",
            ),
            Between::Reference => {
                (1 + spent_on_mean, "give sd_between a proper prior, or turn the scatter off")
            }
            Between::Stated(_) => (1, ""),
        };
        if count < needed {
            return Err(Error::Improper(format!(
                "the spread between groups needs at least {needed} groups, and the data have {count}; {way_out}"
            )));
        }
        match layout.within() {
            Some((_, 0.0)) => Err(Error::Improper(
                "every group has a single value, so the spread within groups is unknown; give each row's error".into(),
            )),
            Some((squares, _)) if !(squares > 1e-200) => Err(Error::Improper(
                "the values within every group are equal, so the spread within groups is zero; give each row's error".into(),
            )),
            _ => Ok(()),
        }
    }
}
