//! What can go wrong in the core, and whose fault it is.

/// Why a value could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number breaks the rule for it.
    #[error("{name} must be {rule}, got {value:?}")]
    Value {
        /// What the number stands for.
        name: String,
        /// The rule, worded to follow "must be".
        rule: String,
        /// The number.
        value: f64,
    },
    /// Text could not be understood.
    #[error("cannot read `{text}`: {reason}")]
    Syntax {
        /// The text as given.
        text: String,
        /// What is wrong with it, and what would be right.
        reason: String,
    },
    /// Parts of the input do not fit together, such as lists of unequal length.
    #[error("{0}")]
    Input(String),
    /// A name was asked for that is not there.
    #[error("there is no {kind} `{name}`; choose from {}", abridged(known, 20, ", "))]
    Unknown {
        /// What sort of thing was asked for, such as "quantity".
        kind: &'static str,
        /// The name asked for.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// A function gave NaN or +∞ where a number was needed.
    #[error("{what} is not a number at {at:?}")]
    NotANumber {
        /// The function.
        what: String,
        /// Its argument.
        at: Vec<f64>,
    },
    /// An integrand is zero wherever it was tried.
    #[error("the density is zero everywhere between {low:?} and {high:?}")]
    Vanishes {
        /// The lower limit of integration.
        low: f64,
        /// The upper limit of integration.
        high: f64,
    },
    /// An integral is infinite.
    #[error(
        "the integral diverges towards {towards:?}: the density is improper, or its mass lies beyond \
         what a double can resolve"
    )]
    Diverges {
        /// The end of the range at which the mass is unbounded.
        towards: f64,
    },
    /// An iteration reached its cap.
    #[error("{what} did not converge within {limit} steps")]
    NoConvergence {
        /// The computation.
        what: String,
        /// The cap.
        limit: usize,
    },
}

/// The two kinds of failure, which call for different remedies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The input is invalid.
    Input,
    /// The input is valid, but has no answer that can be trusted.
    Untrustworthy,
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Value { .. } | Self::Syntax { .. } | Self::Input(_) | Self::Unknown { .. } => {
                Fault::Input
            }
            _ => Fault::Untrustworthy,
        }
    }
}

/// Lists the first few `items` for a message, and counts the rest.
#[doc(hidden)]
pub fn abridged(items: impl IntoIterator<Item: ToString>, shown: usize, separator: &str) -> String {
    let mut items = items.into_iter();
    let parts: Vec<_> = items.by_ref().take(shown).map(|item| item.to_string()).collect();
    match items.count() {
        0 => parts.join(separator),
        rest => format!("{}{separator}and {rest} more", parts.join(separator)),
    }
}
