//! The description of one independent part of a likelihood.

use crate::{Interval, dist::Family};

/// The most dimensions of an observation that are integrated over.
pub(super) const MOST_DIMENSIONS: usize = 2;

/// What a term's outputs mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Law {
    /// The outputs are the arguments of this named distribution.
    Family(Family),
    /// The output is the logarithm of a density or mass, which need not be normalised.
    Free,
    /// The output is the logarithm of the intensity of a Poisson process, whose events are the rows.
    Intensity,
}

/// The values that one observed quantity can take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Support {
    /// The limits, which belong to the support.
    pub range: Interval,
    /// Whether only whole numbers occur.
    pub whole: bool,
}

impl Support {
    /// Every real number.
    pub const REAL: Self = Self::between(f64::NEG_INFINITY, f64::INFINITY);
    /// From zero upwards.
    pub const POSITIVE: Self = Self::between(0.0, f64::INFINITY);
    /// 0, 1, 2, ….
    pub const COUNTS: Self = Self::whole(0.0, f64::INFINITY);

    /// Returns the real numbers from `low` to `high`, either of which may be infinite.
    pub const fn between(low: f64, high: f64) -> Self {
        Self { range: Interval::new(low, high), whole: false }
    }

    /// Returns the whole numbers from `low` to `high`, either of which may be infinite.
    pub const fn whole(low: f64, high: f64) -> Self {
        Self { range: Interval::new(low, high), whole: true }
    }
}

/// Observed columns, the covariates that they depend on, and their [`Law`].
///
/// The model sees a row as the observed values followed by the covariates. A term counts once for
/// each row of its columns, or just once if they are all single numbers.
///
/// ```
/// use bayes_core::{dist::Family, model::Term};
///
/// let failures = Term::family("hours", Family::Weibull).given(["load"]).censored_by("running");
/// assert_eq!(failures.outputs(), 2);
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct Term {
    /// What the outputs mean.
    pub law: Law,
    /// The name and support of each observed quantity. A family has its own support.
    pub observed: Vec<(String, Support)>,
    /// The names of the other data that the term reads.
    pub covariates: Vec<String>,
    /// The column that is 1 where the true value is only known to exceed the observed one, else 0.
    pub censored: Option<String>,
    /// Whether two more outputs give the lower and upper limits.
    pub has_limits: bool,
    /// Whether a family's last output is on the scale of its canonical link.
    pub is_linked: bool,
    /// Whether a free density is known to integrate to one.
    pub is_normalised: bool,
    /// Whether the term has one row in an experiment of any size.
    pub is_once: bool,
}

impl Term {
    /// Describes `name` as drawn from a named distribution, whose arguments are the outputs. They
    /// must not depend on the observed value.
    pub fn family(name: impl Into<String>, family: Family) -> Self {
        Self::new(Law::Family(family), name.into(), Support::REAL)
    }

    /// Describes `name` as drawn from a density or mass, whose logarithm is the output, up to a
    /// constant that may depend on the parameters and covariates.
    pub fn density(name: impl Into<String>, support: Support) -> Self {
        Self::new(Law::Free, name.into(), support)
    }

    /// Describes `name` as the events of a Poisson process, the logarithm of whose intensity is the
    /// output: an extended likelihood. Its covariates must be single numbers.
    pub fn intensity(name: impl Into<String>, support: Support) -> Self {
        Self::new(Law::Intensity, name.into(), support)
    }

    fn new(law: Law, name: String, support: Support) -> Self {
        Self {
            law,
            observed: vec![(name, support)],
            covariates: Vec::new(),
            censored: None,
            has_limits: false,
            is_linked: false,
            is_normalised: false,
            is_once: false,
        }
    }

    /// Adds a dimension to the observation of a density or an intensity.
    pub fn and(mut self, name: impl Into<String>, support: Support) -> Self {
        self.observed.push((name.into(), support));
        self
    }

    /// Adds covariates: columns, or single numbers.
    pub fn given(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.covariates.extend(names.into_iter().map(Into::into));
        self
    }

    /// Marks as right-censored the rows in which the column `name` is 1.
    pub fn censored_by(self, name: impl Into<String>) -> Self {
        Self { censored: Some(name.into()), ..self }
    }

    /// Narrows the support of a density or an intensity in one dimension, to limits that depend
    /// on the parameters or covariates. The outputs become `[ln f, low, high]`.
    pub fn with_limits(self) -> Self {
        Self { has_limits: true, ..self }
    }

    /// Takes the output for a Poisson mean as its logarithm, and that for any other count's
    /// probability as its log-odds. That is faster, and keeps the digits of probabilities near one.
    pub fn linked(self) -> Self {
        Self { is_linked: true, ..self }
    }

    /// Declares that a density integrates to one, which spares the likelihood an integral. Deriving
    /// a prior checks the claim.
    pub fn normalised(self) -> Self {
        Self { is_normalised: true, ..self }
    }

    /// Gives the term one row, whatever the size of a simulated experiment.
    pub fn once(self) -> Self {
        Self { is_once: true, ..self }
    }

    /// Returns the number of outputs for each row.
    pub fn outputs(&self) -> usize {
        match self.law {
            Law::Family(family) => family.arguments().len(),
            _ if self.has_limits => 3,
            _ => 1,
        }
    }

    /// Returns the name of the first observed quantity, by which messages know the term.
    pub fn name(&self) -> &str {
        self.observed.first().map_or("", |(name, _)| name)
    }

    /// Refuses combinations that have no meaning.
    pub(super) fn check(&self) -> Result<(), crate::Error> {
        let is_family = matches!(self.law, Law::Family(_));
        let has_link = matches!(self.law, Law::Family(family) if family.is_discrete());
        let dimensions = self.observed.len();
        let has_no_values = |(_, support): &(String, Support)| {
            let Interval { low, high } = support.range;
            if support.whole { !(low.ceil() <= high.floor()) } else { support.range.is_empty() }
        };
        let faults = [
            (dimensions == 0, "observes nothing"),
            (self.observed.iter().any(has_no_values), "has no values between its limits"),
            (is_family && dimensions > 1, "has a named distribution, so only one dimension"),
            (is_family && self.has_limits, "has a named distribution, which sets its limits"),
            (self.is_linked && !has_link, "has no link: only counts do"),
            (
                self.has_limits && dimensions > 1,
                "has several dimensions, so its limits must be fixed",
            ),
            (
                self.censored.is_some() && dimensions > 1,
                "has several dimensions, so cannot be censored",
            ),
            (
                self.censored.is_some() && self.law == Law::Intensity,
                "is an intensity, so cannot be censored",
            ),
            (
                self.is_normalised && self.law != Law::Free,
                "is not a free density, so cannot be declared normalised",
            ),
            (
                dimensions > MOST_DIMENSIONS && !self.is_normalised,
                "has too many dimensions to integrate over; normalise it yourself and declare that",
            ),
        ];
        match faults.into_iter().find(|fault| fault.0) {
            Some((_, fault)) => Err(crate::Error::Input(format!("`{}` {fault}", self.name()))),
            None => Ok(()),
        }
    }
}
