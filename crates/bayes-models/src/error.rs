//! Why an analysis gave no result.

use bayes_core::Fault;

/// Why a posterior could not be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or the options do not fit the analysis.
    #[error("{0}")]
    Input(String),
    /// The analysis has no such prior.
    #[error("{analysis} has no prior `{given}`; choose from {known}")]
    UnknownPrior {
        /// The analysis.
        analysis: &'static str,
        /// The prior asked for.
        given: String,
        /// The priors that it has.
        known: &'static str,
    },
    /// The posterior has no finite integral. The text gives the cause and the way out.
    #[error("the posterior is improper: {0}")]
    Improper(String),
    /// The data say nothing about a quantity, or leave it to the prior.
    #[error("{0}")]
    Unidentified(String),
    /// The model cannot be evaluated on the data.
    #[error(transparent)]
    Model(#[from] bayes_core::model::Error),
    /// A prior could not be derived.
    #[error(transparent)]
    Prior(#[from] bayes_priors::Error),
    /// The evidence is undefined.
    #[error(transparent)]
    Decision(#[from] bayes_decision::Error),
    /// The chains did not converge, or could not be run.
    #[error(transparent)]
    Sampler(#[from] bayes_mcmc::Error),
    /// A number was invalid, or a numerical routine failed.
    #[error(transparent)]
    Core(#[from] bayes_core::Error),
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Input(_) | Self::UnknownPrior { .. } => Fault::Input,
            Self::Improper(_) | Self::Unidentified(_) => Fault::Untrustworthy,
            Self::Model(error) => error.fault(),
            Self::Prior(error) => error.fault(),
            Self::Decision(error) => error.fault(),
            Self::Sampler(error) => error.fault(),
            Self::Core(error) => error.fault(),
        }
    }
}
