//! Why a prior could not be derived.

use bayes_core::{Fault, model};

/// Why a prior could not be derived.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The prior depends on an anchor, and none was given.
    #[error(
        "this model's reference prior depends on an anchor, a point near which the data put the \
         parameters; give one, or let the fit derive the prior"
    )]
    NeedsAnchor,
    /// A parameter moves a limit or a jump of the density, so it has no Fisher information.
    #[error(
        "`{parameter}` moves a limit or a jump of the density, so only a reference prior can be \
         derived for it, and only if every other parameter has a stated prior; otherwise state its \
         prior too"
    )]
    NotRegular {
        /// The parameter.
        parameter: String,
    },
    /// No prior of the required form has the stated expectations.
    #[error(
        "no proper prior near the objective one has the expectations {expectations}: they \
         contradict each other or the limits, repeat each other, or leave the prior improper"
    )]
    Infeasible {
        /// The expectations, as stated.
        expectations: String,
    },
    /// The prior has no finite integral, or none that can be computed.
    #[error("the prior cannot be normalised, since {0}; state a proper prior")]
    ImproperPrior(String),
    /// A group's law, or its action on a model, breaks a rule.
    #[error("{rule} fails at {at:?}")]
    NotInvariant {
        /// The rule.
        rule: &'static str,
        /// The group element at which it fails.
        at: Vec<f64>,
    },
    /// The method does not apply to this problem.
    #[error("{0}")]
    Unsupported(String),
    /// The model could not be evaluated, or a parameter is not identified.
    #[error(transparent)]
    Model(#[from] model::Error),
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::NeedsAnchor | Self::Infeasible { .. } | Self::Unsupported(_) => Fault::Input,
            Self::Model(error) => error.fault(),
            _ => Fault::Untrustworthy,
        }
    }
}

impl From<bayes_core::Error> for Error {
    fn from(error: bayes_core::Error) -> Self {
        Self::Model(error.into())
    }
}
