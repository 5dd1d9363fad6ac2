//! The table at which a term is evaluated.

use std::ops::Index;

use super::Model;

/// Rows of one term, stored by column: the observed quantities, the covariates, and then the
/// model's [`features`](Model::features). They may be data, or the nodes of an integral.
#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    columns: Vec<Vec<f64>>,
}

impl Rows {
    /// Takes a term's observed quantities and covariates, and adds the features of `model`.
    ///
    /// # Panics
    ///
    /// If the columns differ in length.
    pub fn new(model: &dyn Model, term: usize, columns: Vec<Vec<f64>>) -> Self {
        let mut rows = Self { columns };
        assert!(rows.columns.iter().all(|column| column.len() == rows.len()), "ragged columns");
        let features = model.features(term, &rows);
        rows.columns.extend(features);
        rows
    }

    /// Takes columns that already include the features.
    pub(super) fn whole(columns: Vec<Vec<f64>>) -> Self {
        Self { columns }
    }

    /// Returns the number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// Tells whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns every column.
    #[inline]
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// Returns one row.
    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        let column = |k: usize| self.columns.get(k).map_or(&[][..], Vec::as_slice);
        Row { first: [column(0), column(1), column(2), column(3)], columns: &self.columns, index }
    }
}

/// One row of a term. `row[0]` is the observed value; any further dimensions follow, and then the
/// covariates in the order in which the [`Term`](super::Term) names them.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    /// Held by value, so that a loop over rows keeps them in registers and can be vectorised.
    first: [&'a [f64]; 4],
    columns: &'a [Vec<f64>],
    index: usize,
}

impl Row<'_> {
    /// Returns another row of the same table.
    #[inline(always)]
    pub(super) fn moved_to(self, index: usize) -> Self {
        Self { index, ..self }
    }
}

impl Index<usize> for Row<'_> {
    type Output = f64;

    #[inline(always)]
    fn index(&self, column: usize) -> &f64 {
        if column < 4 { &self.first[column][self.index] } else { &self.columns[column][self.index] }
    }
}
