//! Why no decision could be made.

use bayes_core::Fault;

/// Why a risk, a Bayes factor or a curve could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Parts of the input do not fit together.
    #[error("{0}")]
    Input(String),
    /// The prior's arbitrary constant would multiply the Bayes factor.
    #[error(
        "the prior ({0}) is improper, so the evidence is undefined; state a proper prior, or use a training fraction"
    )]
    ImproperPrior(String),
    /// Two evidences carry different arbitrary constants.
    #[error(
        "evidences can be compared only if they are of one kind, but one is {0} and another {1}"
    )]
    Incomparable(String, String),
    /// The posterior's tail is too heavy for the loss.
    #[error(
        "the expected loss is infinite, since the posterior has no {0}; use a loss that grows more slowly"
    )]
    InfiniteRisk(&'static str),
    /// A number was invalid, or a numerical routine failed.
    #[error(transparent)]
    Core(#[from] bayes_core::Error),
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Input(_) => Fault::Input,
            Self::Core(error) => error.fault(),
            _ => Fault::Untrustworthy,
        }
    }
}
