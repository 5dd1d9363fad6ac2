//! What can be wrong with a model file, and where.

use std::fmt;

use bayes_core::Fault;

/// Why a model file was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file has a mistake at a known place.
    #[error("{message}\n{at}")]
    Invalid {
        /// What is wrong, and what would be right.
        message: String,
        /// The place.
        at: Box<Location>,
    },
    /// A stated prior cannot be used, or the data lack an observed quantity.
    #[error(transparent)]
    Model(#[from] bayes_core::model::Error),
}

impl Error {
    /// Tells whether the input or the answer is at fault.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Invalid { .. } => Fault::Input,
            Self::Model(error) => error.fault(),
        }
    }
}

/// A place in a model file. It is displayed as its line, with a caret below.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The character within the line, counted from 1.
    pub column: usize,
    text: String,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REACH: usize = 70;
        let Self { file, line, column, text } = self;
        let skipped = column.saturating_sub(REACH + 1);
        let shown = text.chars().skip(skipped).take(2 * REACH);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let (lead, width) =
            (if skipped > 0 { "…" } else { "" }, column - skipped.saturating_sub(1));
        write!(f, "  {file}, line {line}, column {column}:\n    {lead}{shown}\n    {:>width$}", '^')
    }
}

/// A mistake at a byte of the text that is being read: the file, or one formula in it.
#[derive(Debug, Clone)]
pub(crate) struct Mistake {
    pub offset: usize,
    pub message: String,
}

impl Mistake {
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    pub fn locate(self, file: &str, text: &str) -> Error {
        let (before, after) = text.split_at(text.floor_char_boundary(self.offset));
        let start = before.rsplit('\n').next().unwrap_or_default();
        let at = Location {
            file: file.into(),
            line: before.matches('\n').count() + 1,
            column: start.chars().count() + 1,
            text: format!("{start}{}", after.lines().next().unwrap_or_default()),
        };
        Error::Invalid { message: self.message, at: Box::new(at) }
    }
}

/// Returns the end of a message that offers the known name nearest to `name`, if one is near.
pub(crate) fn suggestion(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let lowered = name.to_lowercase();
    let rate = |known: &str| {
        let distance = strsim::osa_distance(&lowered, &known.to_lowercase());
        let length = name.chars().count().max(known.chars().count());
        (2 * distance <= length && known != name).then(|| (distance, known.to_owned()))
    };
    let nearest = known.into_iter().filter_map(|known| rate(known.as_ref())).min();
    nearest.map(|(_, known)| format!("; did you mean `{known}`?")).unwrap_or_default()
}
