//! Which prior an analysis should use.

use std::{fmt, str::FromStr};

use bayes_core::{
    dist::{Family, Named, parse_number},
    require,
};

use crate::Error;

/// A prior, by kind or as a distribution. Each analysis lists those that it has, and refuses others.
///
/// ```
/// use bayes_models::PriorChoice;
///
/// assert_eq!("Flat".parse::<PriorChoice>()?, PriorChoice::Flat);
/// assert_eq!("beta(2,3)".parse::<PriorChoice>()?.to_string(), "beta(2, 3)");
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum PriorChoice {
    /// The reference prior, which leaves most to the data (Berger and Bernardo 1992).
    #[default]
    Reference,
    /// Jeffreys' (1946) prior, √det F.
    Jeffreys,
    /// Constant in the parameters as they are reported.
    Flat,
    /// A prior whose one-sided limits have frequentist coverage to second order.
    Matching,
    /// One prior that is close to the reference prior of every quantity (Berger, Bernardo and Sun 2015).
    Overall,
    /// A signal, a rate or a normal's standard deviation to this power, written `power(-0.5)`.
    Power(f64),
    /// A distribution, cut to the parameter's range.
    Stated(Named),
}

impl PriorChoice {
    const KINDS: [(&str, Self); 5] = [
        ("reference", Self::Reference),
        ("jeffreys", Self::Jeffreys),
        ("flat", Self::Flat),
        ("matching", Self::Matching),
        ("overall", Self::Overall),
    ];

    /// Returns the name of the kind, which is `stated` for a power or a distribution.
    pub fn name(&self) -> &'static str {
        Self::KINDS.iter().find(|kind| kind.1 == *self).map_or("stated", |kind| kind.0)
    }

    /// Tells whether this is one of the priors that coincide for one regular parameter.
    pub(crate) fn is_objective(&self) -> bool {
        matches!(self, Self::Reference | Self::Jeffreys | Self::Matching)
    }

    /// The arguments, if this is a distribution of `family`.
    pub(crate) fn arguments_of(&self, family: Family) -> Option<&[f64]> {
        match self {
            Self::Stated(named) if named.family == family => Some(&named.arguments),
            _ => None,
        }
    }

    /// The refusal by an `analysis` that has only the `known` priors.
    pub(crate) fn unknown(&self, analysis: &'static str, known: &'static str) -> Error {
        Error::UnknownPrior { analysis, given: self.to_string(), known }
    }
}

impl FromStr for PriorChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_ascii_lowercase();
        if let Some(power) = lower.strip_prefix("power(").and_then(|rest| rest.strip_suffix(')')) {
            return Ok(Self::Power(require::finite("a prior's power", parse_number(power)?)?));
        }
        if text.contains('(') {
            return Ok(Self::Stated(text.parse()?));
        }
        let kind = Self::KINDS.into_iter().find(|kind| kind.0.eq_ignore_ascii_case(text.trim()));
        kind.map(|kind| kind.1).ok_or_else(|| Error::UnknownPrior {
            analysis: "bayes",
            given: text.into(),
            known: "reference, jeffreys, flat, matching, overall, power(p), or a distribution such as beta(2, 3)",
        })
    }
}

impl fmt::Display for PriorChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stated(named) => named.fmt(f),
            Self::Power(power) => write!(f, "power({power})"),
            kind => f.pad(kind.name()),
        }
    }
}
