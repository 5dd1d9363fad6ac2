//! Distributions as users write them, such as `gamma(3, 0.5)`.

use std::{fmt, str::FromStr, sync::Arc};

use super::Family;
use crate::{Error, Univariate};

/// A family with numbers for its arguments.
///
/// Parsing checks the name, and the number and the values of the arguments.
///
/// ```
/// use bayes_core::dist::{Family, Named};
///
/// let prior: Named = "Beta(1/2, 3)".parse()?;
/// assert_eq!(prior.family, Family::Beta);
/// assert_eq!(prior.to_string(), "beta(0.5, 3)");
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    /// The family.
    pub family: Family,
    /// Its arguments, in order.
    pub arguments: Vec<f64>,
}

impl Named {
    /// Returns the distribution.
    ///
    /// # Errors
    ///
    /// As [`Family::distribution`].
    pub fn distribution(&self) -> Result<Arc<dyn Univariate>, Error> {
        self.family.distribution(&self.arguments)
    }
}

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The debugging form is exact too, and gives extreme numbers an exponent.
        let number = |value: &f64| format!("{value:?}").trim_end_matches(".0").to_owned();
        let arguments: Vec<_> = self.arguments.iter().map(number).collect();
        write!(f, "{}({})", self.family, arguments.join(", "))
    }
}

impl FromStr for Named {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, rest) = text.split_once('(').unwrap_or((text, ""));
        let family: Family = name.parse()?;
        let misshapen = || syntax(text, format!("write it as {}", family.signature()));
        let list = rest.trim_end().strip_suffix(')').ok_or_else(misshapen)?;
        let parts: Vec<_> = list.split(',').map(str::trim).collect();
        if parts.len() != family.arguments().len() || parts.contains(&"") {
            return Err(misshapen());
        }
        let arguments = parts.into_iter().map(parse_number).collect::<Result<_, _>>()?;
        let named = Self { family, arguments };
        named.distribution().map(|_| named)
    }
}

impl FromStr for Family {
    type Err = Error;

    /// Reads a name, in any case and with `-` for `_` if wished.
    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase().replace('-', "_");
        Self::ALL.into_iter().find(|family| family.name() == name).ok_or_else(|| {
            let likeness = |family: &Self| strsim::jaro_winkler(family.name(), &name);
            let nearest = Self::ALL.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let hint = nearest
                .filter(|family| likeness(family) > 0.75)
                .map(|family| format!("did you mean {}? ", family.signature()));
            let names = Self::ALL.map(Self::name).join(", ");
            let hint = hint.unwrap_or_default();
            syntax(text.trim(), format!("no distribution has this name; {hint}(known: {names})"))
        })
    }
}

/// Reads a finite number, written as a decimal or as a fraction of two.
///
/// ```
/// assert_eq!(bayes_core::dist::parse_number("1/8"), Ok(0.125));
/// ```
///
/// # Errors
///
/// [`Error::Syntax`] for anything else, division by zero included.
pub fn parse_number(text: &str) -> Result<f64, Error> {
    let read = |part: &str| part.trim().parse().ok().filter(|value: &f64| value.is_finite());
    let (top, bottom) = text.split_once('/').unwrap_or((text, "1"));
    read(top)
        .zip(read(bottom))
        .map(|(top, bottom)| top / bottom)
        .filter(|value| value.is_finite())
        .ok_or_else(|| syntax(text, "expected a finite number, such as 0.25, 1e-3 or 1/9".into()))
}

fn syntax(text: &str, reason: String) -> Error {
    Error::Syntax { text: text.into(), reason }
}
