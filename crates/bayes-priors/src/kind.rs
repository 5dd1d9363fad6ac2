//! The principles by which a prior is derived.

use std::{fmt, str::FromStr};

use crate::Error;

/// The principle by which a prior is derived.
///
/// On a simplex, a ball or an ordered vector, the order of interest is that of the unconstrained
/// coordinates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// The prior that lets the data say the most about each parameter, in order of interest.
    #[default]
    Reference,
    /// √det F, which treats all parameters alike.
    Jeffreys,
    /// A prior whose limits on the first parameter have frequentist coverage to second order.
    Matching,
    /// Constant in the parameters as they are written.
    Flat,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Reference, Self::Jeffreys, Self::Matching, Self::Flat];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reference => "reference",
            Self::Jeffreys => "jeffreys",
            Self::Matching => "matching",
            Self::Flat => "flat",
        })
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| {
                let known = Self::ALL.map(|kind| kind.to_string()).to_vec();
                bayes_core::Error::Unknown { kind: "prior", name: name.into(), known }.into()
            })
    }
}
