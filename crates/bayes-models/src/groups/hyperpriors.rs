//! The priors of the common mean and the two standard deviations, and what they need of the data.

use bayes_core::{Interval, PriorLabel, dist::Family, require};

use super::{Groups, data::Layout};
use crate::{Error, PriorChoice, stated::ConfinedPrior};

/// The conjugate prior of a standard deviation: `1/sd² ~ Gamma(shape, rate)`, which may be improper.
///
/// With a rate of 0, a shape of −½ is flat in the sd, and one of 0 is flat in its logarithm. A small
/// rate is not neutral: it rules out an sd much below its root, in the data's units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PrecisionPrior {
    /// Any finite number.
    pub shape: f64,
    /// Zero or more.
    pub rate: f64,
}

impl PrecisionPrior {
    fn of_sd(self, layout: &Layout) -> Result<Conjugate, Error> {
        let shape = require::finite("the shape of a precision's prior", self.shape)?;
        let root = require::non_negative("the rate of a precision's prior", self.rate)?.sqrt();
        if root > 0.0 {
            layout.require_comparable("the root of the rate of a precision's prior", root)?;
        }
        Ok(Conjugate { power: 2.0 * shape + 1.0, squares: 2.0 * (root / layout.unit).powi(2) })
    }

    fn formula(self, sd: &str) -> String {
        format!("1/{sd}² ~ gamma({}, {})", self.shape, self.rate)
    }
}

/// The density sd^(−power)·exp(−squares/2sd²), in standard units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Conjugate {
    pub power: f64,
    pub squares: f64,
}

impl Conjugate {
    pub fn ln_density(self, sd: f64) -> f64 {
        -self.power * sd.ln() - 0.5 * (self.squares.sqrt() / sd).powi(2)
    }
}

/// How the user gave the prior of `sd_between`.
#[derive(Debug, Clone)]
pub(super) enum BetweenChoice {
    OfSd(PriorChoice),
    OfPrecision(PrecisionPrior),
}

/// The prior of `sd_between`.
#[derive(Debug, Clone)]
pub(super) enum Between {
    Flat,
    /// τ·√Σ(eⱼ² + τ²)⁻², for known errors eⱼ.
    Reference,
    Conjugate(Conjugate),
    /// In the data's units.
    Stated(ConfinedPrior),
}

#[derive(Debug, Clone)]
pub(super) struct Hyperpriors {
    pub between: Between,
    pub within: Conjugate,
    /// The centre and the variance of a normal prior on the mean, in standard units.
    pub mean: Option<(f64, f64)>,
    pub label: PriorLabel,
}

impl BetweenChoice {
    /// The prior, and its formula.
    fn prior(&self, layout: &Layout) -> Result<(Between, String), Error> {
        Ok(match self {
            Self::OfPrecision(prior) => {
                (Between::Conjugate(prior.of_sd(layout)?), prior.formula("sd_between"))
            }
            Self::OfSd(PriorChoice::Reference) if layout.within().is_none() => {
                (Between::Reference, "sd_between·√Σ(error² + sd_between²)⁻²".into())
            }
            Self::OfSd(PriorChoice::Reference | PriorChoice::Flat) => {
                (Between::Flat, "flat in sd_between".into())
            }
            Self::OfSd(PriorChoice::Stated(named)) => (
                Between::Stated(ConfinedPrior::new(named, "sd_between", Interval::POSITIVE)?),
                format!("sd_between ~ {named}"),
            ),
            Self::OfSd(other) => {
                return Err(other.unknown("sd_between", "reference, flat, or a distribution"));
            }
        })
    }
}

impl Hyperpriors {
    pub fn new(groups: &Groups, layout: &Layout) -> Result<Self, Error> {
        let (power, formula) = match groups.prior {
            PriorChoice::Reference => (1.0, "1/sd_within"),
            PriorChoice::Flat => (0.0, "flat in sd_within"),
            _ => return Err(groups.prior.unknown("groups", "reference, flat")),
        };
        let estimated = layout.within().is_some();
        let (within, within_formula) = match groups.within_precision {
            Some(_) if !estimated => {
                return Err(Error::Input(
                    "with known errors there is no sd_within to take a prior".into(),
                ));
            }
            Some(prior) => (prior.of_sd(layout)?, prior.formula("sd_within")),
            None => (Conjugate { power, squares: 0.0 }, formula.into()),
        };
        let choice =
            groups.between_prior.clone().unwrap_or(BetweenChoice::OfSd(groups.prior.clone()));
        let (between, between_formula) = choice.prior(layout)?;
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
        parts.extend(groups.scatter.then_some(between_formula));
        parts.extend(estimated.then_some(within_formula));
        let name = match choice {
            _ if mean.is_some() || groups.within_precision.is_some() => "stated",
            BetweenChoice::OfSd(PriorChoice::Reference | PriorChoice::Flat) if estimated => {
                groups.prior.name()
            }
            BetweenChoice::OfSd(choice) => choice.name(),
            BetweenChoice::OfPrecision(_) => "stated",
        };
        let mut label = PriorLabel::improper(name, parts.join(", "));
        let is_proper = |prior: Conjugate| prior.power > 1.0 && prior.squares > 0.0;
        label.proper = mean.is_some()
            && (!estimated || is_proper(within))
            && match between {
                Between::Conjugate(prior) => is_proper(prior),
                Between::Stated(_) => true,
                Between::Flat | Between::Reference => !groups.scatter,
            };
        match between {
            Between::Reference if groups.scatter => label = label.citing("Berger and Deely (1988)"),
            Between::Flat if groups.scatter => label = label.citing("Gelman (2006)"),
            _ => {}
        }
        Ok(Self { between, within, mean, label })
    }

    /// The powers with which the densities of `sd_between` and of `sd_within` fall off.
    pub fn tail_powers(&self, layout: &Layout) -> [f64; 2] {
        let prior = match &self.between {
            Between::Flat => 0.0,
            Between::Reference => 1.0,
            Between::Conjugate(prior) => prior.power,
            // `min` turns the NaN of a prior that has vanished by then into infinity.
            Between::Stated(prior) => ((prior.law.ln_pdf(1e140) - prior.law.ln_pdf(1e150))
                / 1e10_f64.ln())
            .min(f64::INFINITY),
        };
        let contrasts = layout.groups.len() as f64 - f64::from(self.mean.is_none());
        // An improper prior lets `sd_between` grow along with `sd_within`, which slows the fall of that.
        let within =
            |(_, dof): (f64, f64)| contrasts + dof + self.within.power + (prior - 1.0).min(0.0);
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
            Between::Conjugate(prior) if prior.squares == 0.0 && prior.power >= 1.0 => {
                let cause = "its mass gathers at an sd_between of zero, whatever the data; give the precision's prior a rate above zero, or a shape below";
                return Err(Error::Improper(cause.into()));
            }
            Between::Conjugate(prior) => (
                (1.0 - prior.power + spent_on_mean as f64).floor() as usize + 1,
                "raise the shape of the precision's prior",
            ),
            Between::Stated(_) => (1, ""),
        };
        if count < needed {
            return Err(Error::Improper(format!(
                "the spread between groups needs at least {needed} groups, and the data have {count}; {way_out}"
            )));
        }
        match layout.within().filter(|_| self.within.squares == 0.0) { Some((_, 0.0)) => Err(Error::Improper(
                "every group has a single value, so the spread within groups is unknown; give each row's error".into(),
            )),
            Some((squares, _)) if !(squares > 1e-200) => Err(Error::Improper(
                "the values within every group are equal, so the spread within groups is zero; give each row's error".into(),
            )),
            _ if self.tail_powers(layout)[1] <= 1.0 => Err(Error::Improper("there are too few values for this prior of sd_within".into())),
_ => Ok(()),
        }
    }
}
