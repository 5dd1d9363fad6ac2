//! What is fitted, and what each row holds.

use crate::Error;

const HIGHEST_DEGREE: usize = 30;

/// Which standard errors come with each row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Errors {
    /// None: all rows share one unknown standard deviation. A row is `[x…, y]`.
    #[default]
    Unknown,
    /// That of y. A row is `[x…, y, y_error]`.
    Y,
    /// Those of y and of the one predictor of a straight line. A row is `[x, y, y_error, x_error]`.
    Both,
}

/// The form of a [`Regression`](super::Regression).
#[derive(Debug, Clone)]
#[must_use]
pub struct Form {
    pub(super) names: Vec<String>,
    pub(super) degree: usize,
    pub(super) intercept: bool,
    pub(super) errors: Errors,
    pub(super) scatter: bool,
    pub(super) keep_rows: bool,
}

impl Form {
    /// Describes a fit with an intercept, and a slope for each predictor of these `names`.
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        Self {
            names,
            degree: 1,
            intercept: true,
            errors: Errors::Unknown,
            scatter: true,
            keep_rows: false,
        }
    }

    /// Fits the powers of each predictor up to `degree`, with no cross terms. Default: 1.
    pub fn degree(self, degree: usize) -> Self {
        Self { degree, ..self }
    }

    /// Chooses whether there is a constant term. Default: yes.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// States which errors the rows carry. Default: none.
    pub fn errors(self, errors: Errors) -> Self {
        Self { errors, ..self }
    }

    /// Chooses whether points may scatter by more than their errors. Default: yes, since intervals
    /// that trust the errors alone are far too narrow when they do.
    pub fn scatter(self, scatter: bool) -> Self {
        Self { scatter, ..self }
    }

    /// Keeps every row, as predictive checks need. By default a fit that has sufficient statistics
    /// lets go of its rows once there are more than 100,000.
    pub fn keep_rows(self, keep_rows: bool) -> Self {
        Self { keep_rows, ..self }
    }

    /// The number of coefficients.
    pub(super) fn size(&self) -> usize {
        usize::from(self.intercept) + self.names.len() * self.degree
    }

    pub(super) fn row_length(&self) -> usize {
        self.names.len() + 1 + self.errors as usize
    }

    pub(super) fn needs_rows(&self) -> bool {
        self.keep_rows || self.errors == Errors::Both || (self.errors == Errors::Y && self.scatter)
    }

    fn is_line(&self) -> bool {
        self.names.len() == 1 && self.degree == 1 && self.intercept
    }

    /// The predictor and the power of each term after the intercept, in order.
    pub(super) fn terms(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let degree = self.degree;
        (0..self.names.len())
            .flat_map(move |predictor| (1..=degree).map(move |power| (predictor, power)))
    }

    pub(super) fn term_name(&self, (predictor, power): (usize, usize)) -> String {
        let name = &self.names[predictor];
        if power == 1 { name.clone() } else { format!("{name}^{power}") }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let repeated =
            self.names.iter().enumerate().find(|(i, name)| self.names[..*i].contains(name));
        Err(Error::Input(if self.names.is_empty() {
            "a regression needs at least one predictor".into()
        } else if let Some((_, name)) = repeated {
            format!("the predictor `{name}` is given twice")
        } else if !(1..=HIGHEST_DEGREE).contains(&self.degree) {
            format!("the degree must be from 1 to {HIGHEST_DEGREE}, got {}", self.degree)
        } else if self.errors == Errors::Both && !self.is_line() {
            "errors in x need a straight line: one predictor, degree 1, and an intercept".into()
        } else if self.errors == Errors::Unknown && !self.scatter {
            "a fit without scatter needs the errors of y".into()
        } else {
            return Ok(());
        }))
    }

    /// Refuses fewer `rows` than `least`, which this fit needs `because` of its form or prior.
    pub(super) fn require_rows(
        &self,
        rows: usize,
        least: usize,
        because: &str,
    ) -> Result<(), Error> {
        if rows >= least {
            return Ok(());
        }
        let fit = if self.is_line() {
            "a line".into()
        } else {
            format!("a fit of {} coefficients", self.size())
        };
        Err(Error::Improper(format!(
            "{fit}{because} needs at least {least} points; the data have {rows}"
        )))
    }
}
