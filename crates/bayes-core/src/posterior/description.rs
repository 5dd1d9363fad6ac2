//! The plain facts that travel with a posterior.

use std::{borrow::Cow, fmt, sync::Arc};

use serde::{Serialize, Serializer};

/// How a posterior was computed. The order is that of falling accuracy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// In closed form.
    Exact,
    /// By numerical integration.
    Quadrature,
    /// By Markov chains.
    Mcmc,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Exact => "exact",
            Self::Quadrature => "quadrature",
            Self::Mcmc => "mcmc",
        })
    }
}

/// A prior as a paper would state it.
#[derive(Clone, Serialize)]
#[must_use]
pub struct PriorLabel {
    /// The kind, such as `reference`.
    pub name: Cow<'static, str>,
    /// The density, up to a constant.
    pub formula: Cow<'static, str>,
    /// Whether it has a finite integral.
    pub proper: bool,
    /// Where it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub citation: Option<Cow<'static, str>>,
    #[serde(skip)]
    curve: Option<Arc<dyn Fn(f64) -> f64 + Send + Sync>>,
}

impl PriorLabel {
    /// Describes a prior with a finite integral.
    pub fn proper(
        name: impl Into<Cow<'static, str>>,
        formula: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            name: name.into(),
            formula: formula.into(),
            proper: true,
            citation: None,
            curve: None,
        }
    }

    /// Describes a prior with no finite integral.
    pub fn improper(
        name: impl Into<Cow<'static, str>>,
        formula: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { proper: false, ..Self::proper(name, formula) }
    }

    /// Names the source.
    pub fn citing(self, citation: impl Into<Cow<'static, str>>) -> Self {
        Self { citation: Some(citation.into()), ..self }
    }

    /// Gives the logarithm of the prior of the posterior's first quantity, up to a constant, for plots.
    pub fn with_curve(self, ln_density: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { curve: Some(Arc::new(ln_density)), ..self }
    }

    /// Lets go of the curve, which may hold tables.
    pub fn without_curve(self) -> Self {
        Self { curve: None, ..self }
    }

    /// Returns the logarithm of the prior of the first quantity at `x`, if it was given.
    pub fn curve(&self, x: f64) -> Option<f64> {
        self.curve.as_ref().map(|curve| curve(x))
    }
}

impl fmt::Debug for PriorLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} prior, {}", self.name, self.formula)
    }
}

/// A result that is not a quantity with a posterior.
#[derive(Debug, Clone, PartialEq)]
pub enum Detail {
    /// A real number.
    Number(f64),
    /// A whole number.
    Count(usize),
    /// Words.
    Text(String),
    /// A vector, or the rows of a matrix.
    List(Vec<Detail>),
    /// Named parts.
    Record(Vec<(String, Detail)>),
}

impl Detail {
    /// Gathers named parts.
    pub fn record<N: Into<String>, D: Into<Self>>(parts: impl IntoIterator<Item = (N, D)>) -> Self {
        Self::Record(parts.into_iter().map(|(name, part)| (name.into(), part.into())).collect())
    }

    /// Returns the value of a number or a count.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Count(count) => Some(count as f64),
            _ => None,
        }
    }

    /// Returns the items of a list, and nothing for anything else.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Returns the part `name` of a record.
    pub fn part(&self, name: &str) -> Option<&Self> {
        let Self::Record(parts) = self else { return None };
        parts.iter().find(|part| part.0 == name).map(|part| &part.1)
    }
}

impl From<f64> for Detail {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Detail {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<&str> for Detail {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<D: Into<Self>> From<Vec<D>> for Detail {
    fn from(items: Vec<D>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl Serialize for Detail {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => number.serialize(serializer),
            Self::Count(count) => count.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Record(parts) => {
                serializer.collect_map(parts.iter().map(|(name, part)| (name, part)))
            }
        }
    }
}
