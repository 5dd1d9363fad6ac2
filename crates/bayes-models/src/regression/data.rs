//! The rows of a regression, reduced as they arrive.

use std::{slice::ChunksExact, sync::Arc};

use bayes_core::{Interval, require, sufficient::Triangle};

use super::{Errors, Form, basis::Basis, least_squares::LeastSquares};
use crate::Error;

/// So many rows are kept even where the fit does not need them.
const KEPT_ANYWAY: usize = 100_000;

#[derive(Debug, Clone)]
pub(super) struct Data {
    pub form: Form,
    pub count: usize,
    /// Over the ranges of the rows so far; it widens with them.
    pub basis: Basis,
    /// Of the rows in that basis, each weighted by `first_error` over its own error.
    triangle: Triangle,
    /// The error of the first y, or zero if there are none.
    pub first_error: f64,
    total_weight: f64,
    /// The range of the errors of y.
    errors: Interval,
    /// The first row with the least of those errors.
    surest: Option<Vec<f64>>,
    ranges: Vec<Interval>,
    pending: Vec<f64>,
    columns: Vec<f64>,
    /// All the rows, or none.
    kept: Arc<Vec<f64>>,
}

impl Data {
    pub fn new(form: Form) -> Self {
        let variables = form.names.len() + 1;
        Self {
            count: 0,
            basis: Basis::new(&form, &vec![Interval::new(0.0, 0.0); variables], 0.0),
            triangle: Triangle::new(form.size() + 1),
            first_error: 0.0,
            total_weight: 0.0,
            errors: Interval::new(f64::INFINITY, 0.0),
            surest: None,
            ranges: vec![Interval::new(f64::INFINITY, f64::NEG_INFINITY); variables],
            pending: Vec::new(),
            columns: Vec::new(),
            kept: Arc::default(),
            form,
        }
    }

    #[inline]
    pub fn push(&mut self, row: &[f64]) -> Result<(), Error> {
        let length = self.form.row_length();
        if row.len() != length {
            return Err(Error::Input(format!(
                "each row of this fit holds {length} numbers, got {}",
                row.len()
            )));
        }
        let (values, errors) = row.split_at(self.ranges.len());
        values.iter().try_for_each(|&value| require::finite("a value", value).map(drop))?;
        errors.first().map(|&error| require::positive("the error of y", error)).transpose()?;
        errors.get(1).map(|&error| require::non_negative("the error of x", error)).transpose()?;
        for (range, &value) in self.ranges.iter_mut().zip(values) {
            *range = Interval::new(range.low.min(value), range.high.max(value));
        }
        if self.count == 0 {
            self.first_error = errors.first().copied().unwrap_or(0.0);
        }
        self.count += 1;
        self.pending.extend_from_slice(row);
        if self.count.is_multiple_of(Triangle::BLOCK) {
            self.flush();
        }
        Ok(())
    }

    /// Takes in the rows that are waiting.
    pub fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let (first_error, at) = (self.first_error, self.ranges.len());
        let rows = self.pending.chunks_exact(self.form.row_length());
        for (row, &error) in rows.clone().filter_map(|row| Some((row, row.get(at)?))) {
            if error < self.errors.low {
                self.surest = Some(row.into());
            }
            self.errors = self.errors.hull(Interval::new(error, error));
        }
        let wider = Basis::new(&self.form, &self.ranges, self.first_error);
        let wider = self.surest.iter().fold(wider, |basis, row| basis.centred_on(row));
        if wider != self.basis {
            self.triangle = Triangle::of(self.triangle.matrix() * self.basis.change_to(&wider));
            self.basis = wider;
        }
        let weight = |row: &[f64]| row.get(at).map_or(1.0, |error| first_error / error);
        self.total_weight += rows.clone().map(|row| weight(row).powi(2)).sum::<f64>();
        self.basis.fill(rows, weight, &mut self.columns);
        self.triangle.absorb(&mut self.columns);
        if self.form.needs_rows() || self.count <= KEPT_ANYWAY {
            Arc::make_mut(&mut self.kept).extend_from_slice(&self.pending);
        } else {
            self.kept = Arc::default();
        }
        self.pending.clear();
    }

    pub fn least_squares(&self) -> LeastSquares {
        LeastSquares::new(&self.triangle)
    }

    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.kept.chunks_exact(self.form.row_length())
    }

    /// The errors of a row's y and x, in standard units; zero where there are none.
    pub fn errors(&self, row: &[f64]) -> [f64; 2] {
        let error =
            |i: usize, unit: f64| row.get(self.ranges.len() + i).map_or(0.0, |error| error / unit);
        [error(0, self.basis.y.unit), error(1, self.basis.x[0].unit)]
    }

    pub fn has_x_errors(&self) -> bool {
        self.form.errors == Errors::Both && self.rows().any(|row| row[3] > 0.0)
    }

    /// The standard deviation of a weighted row, in standard units, if the errors are known.
    pub fn row_sd(&self) -> f64 {
        self.first_error / self.basis.y.unit
    }

    /// χ² of the best fit, given the errors of y alone.
    pub fn chi_squared(&self) -> f64 {
        (self.least_squares().residual() / self.row_sd()).powi(2)
    }

    fn explains(&self, column: usize) -> bool {
        self.least_squares().explains(column, &self.basis.grains(), self.count, self.total_weight)
    }

    pub fn fits_exactly(&self) -> bool {
        self.explains(self.form.size())
    }

    /// Refuses predictors that leave a coefficient undetermined.
    pub fn require_full_rank(&self) -> Result<(), Error> {
        let too_unequal = || {
            Error::Input(
                "the errors of y differ by too many orders of magnitude to be combined".into(),
            )
        };
        if !self.least_squares().is_finite() {
            return Err(too_unequal());
        }
        let columns = usize::from(self.form.intercept)..;
        let Some((term, _)) = self.form.terms().zip(columns).find(|term| self.explains(term.1))
        else {
            return Ok(());
        };
        let (name, predictor) = (self.form.term_name(term), &self.form.names[term.0]);
        let cause = if self.ranges[term.0].width() == 0.0 {
            format!("`{predictor}` is the same in every row")
        } else if self.errors.high > 1e12 * self.errors.low {
            return Err(too_unequal());
        } else if term.1 > 1 {
            format!(
                "`{name}` is collinear with the terms before it; lower the degree, or give more distinct values"
            )
        } else {
            format!(
                "`{name}` is collinear with the terms before it, up to rounding; leave one of them out"
            )
        };
        Err(Error::Unidentified(format!("slope[{name}] is not identified: {cause}")))
    }
}
