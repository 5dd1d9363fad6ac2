//! What can go wrong with a model.

use std::fmt;

use crate::{Fault, Space};

/// Why a model, or a prior on it, could not be evaluated.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A term reads a name that the data lack.
    #[error("the data have no `{name}`; give it as a column or as a number")]
    Missing {
        /// The name.
        name: String,
    },
    /// A value in the data is impossible under the model, whatever the parameters.
    #[error("`{name}` must be {rule}, but is {value:?} in row {row}")]
    Datum {
        /// The column.
        name: String,
        /// The row, counted from 1.
        row: usize,
        /// The value.
        value: f64,
        /// The rule, worded to follow "must be".
        rule: String,
    },
    /// An argument of a named distribution is outside its domain.
    #[error(
        "the distribution of `{term}` has {argument} = {value:?} at {at}, which is not allowed; \
         limit the parameters so that this cannot happen"
    )]
    Argument {
        /// The observed quantity.
        term: String,
        /// The argument.
        argument: &'static str,
        /// Its value.
        value: f64,
        /// The parameters.
        at: Point,
    },
    /// A free density or an intensity is negative, infinite or undefined.
    #[error(
        "the density of `{term}` is negative or undefined at {term} = {x:?} when {at}; limit the \
         parameters, or the observation, so that this cannot happen"
    )]
    Negative {
        /// The observed quantity.
        term: String,
        /// Its value.
        x: f64,
        /// The parameters.
        at: Point,
    },
    /// A free density or an intensity could not be integrated.
    #[error("the density of `{term}` cannot be normalised at {at}: {cause}")]
    Integral {
        /// The observed quantity.
        term: String,
        /// The parameters.
        at: Point,
        /// What stopped the integration.
        cause: Box<crate::Error>,
    },
    /// A density that was declared normalised is not.
    #[error("the density of `{term}` is declared normalised, but integrates to {integral} at {at}")]
    NotNormalised {
        /// The observed quantity.
        term: String,
        /// Its integral.
        integral: f64,
        /// The parameters.
        at: Point,
    },
    /// The Fisher information overflows, or is infinite.
    #[error("the Fisher information about `{parameter}` is not finite at {at}")]
    Information {
        /// The parameter.
        parameter: String,
        /// The parameters.
        at: Point,
    },
    /// The data cannot tell a parameter from the others.
    #[error(
        "`{parameter}` is not identified: the Fisher information is singular at {at}; remove the \
         parameter, give it a proper prior, or add an observation that measures it"
    )]
    Unidentified {
        /// The parameter.
        parameter: String,
        /// The parameters.
        at: Point,
    },
    /// A prior is negative or undefined.
    #[error("the prior is negative or undefined at {at}")]
    Prior {
        /// The parameters.
        at: Point,
    },
    /// The description of a model or a prior is invalid, or a computation failed.
    #[error(transparent)]
    Core(#[from] crate::Error),
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Missing { .. } | Self::Datum { .. } => Fault::Input,
            Self::Core(error) => error.fault(),
            _ => Fault::Untrustworthy,
        }
    }
}

/// Named values of the parameters, for a message.
#[derive(Debug, Clone, PartialEq)]
pub struct Point(pub Vec<(String, f64)>);

impl Point {
    /// Names the values `theta`.
    pub fn new(space: &Space, theta: &[f64]) -> Self {
        Self(space.names().iter().cloned().zip(theta.iter().copied()).collect())
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        if self.0.is_empty() {
            return f.write_str("no parameters");
        }
        for (i, (name, value)) in self.0.iter().take(SHOWN).enumerate() {
            let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(*value);
            write!(f, "{}{name} = {rounded:?}", if i == 0 { "" } else { ", " })?;
        }
        f.write_str(if self.0.len() > SHOWN { ", …" } else { "" })
    }
}
