//! Why a run ends without a result, and the exit status that says so.

use std::{fmt, io};

use bayes_core::Fault;

/// The result of any step of a command.
pub type Outcome<T = ()> = Result<T, Failure>;

/// A message for standard error, which names the cause and the way out.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    fault: Fault,
    message: String,
}

impl Failure {
    pub fn new(fault: Fault, message: impl fmt::Display) -> Self {
        Self { fault, message: message.to_string() }
    }

    /// Bad usage or input.
    pub fn input(message: impl fmt::Display) -> Self {
        Self::new(Fault::Input, message)
    }

    /// A file that cannot be read or written.
    pub fn file(name: impl fmt::Display, error: io::Error) -> Self {
        Self::input(error).at(name)
    }

    /// Says where the failure arose, such as a file and a line.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn exit_status(&self) -> u8 {
        match self.fault {
            Fault::Input => 2,
            Fault::Untrustworthy => 3,
        }
    }
}

/// Lets `?` turn a library's error, which has a `fault` method, into a [`Failure`].
macro_rules! failure_from {
    ($($error:ty),+) => {$(
        impl From<$error> for $crate::failure::Failure {
            fn from(error: $error) -> Self {
                Self::new(error.fault(), &error)
            }
        }
    )+};
}
pub(crate) use failure_from;

failure_from!(bayes_core::Error, bayes_mcmc::Error, bayes_models::Error);
