//! Why there are no draws, or none that can be trusted.

use std::path::{Path, PathBuf};

use bayes_core::{Fault, abridged};

use crate::{Draws, Problem};

/// Why a run, or the reading or writing of one, failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The draws cannot be trusted.
    #[error("{}", abridged(problems, 5, "\n"))]
    Unreliable {
        /// What is wrong, the gravest first.
        problems: Vec<Problem>,
        /// The draws, for finding the cause.
        draws: Box<Draws>,
    },
    /// The density is not positive and finite at any point that was tried as a start.
    #[error(
        "no starting point was found in {tries} tries: {reason}; give a start inside the support"
    )]
    NoStart {
        /// The number of points tried.
        tries: usize,
        /// What was wrong with them.
        reason: String,
    },
    /// A single step met a point at which the density cannot be evaluated.
    #[error("{0}")]
    Density(Problem),
    /// The caller stopped the run.
    #[error("the run was cancelled after {} draws a chain", draws.len())]
    Cancelled {
        /// The draws so far, unchecked.
        draws: Box<Draws>,
    },
    /// A file or folder could not be read or written.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// A setting or a space is invalid.
    #[error(transparent)]
    Core(#[from] bayes_core::Error),
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::File { .. } => Fault::Input,
            Self::Core(error) => error.fault(),
            _ => Fault::Untrustworthy,
        }
    }

    /// Returns the draws of a run that failed or was cancelled.
    pub fn draws(&self) -> Option<&Draws> {
        match self {
            Self::Unreliable { draws, .. } | Self::Cancelled { draws } => Some(draws),
            _ => None,
        }
    }

    pub(crate) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.into(), reason: reason.to_string() }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        bayes_core::Error::Input(message.into()).into()
    }
}
