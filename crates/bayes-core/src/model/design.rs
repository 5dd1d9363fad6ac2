//! A model with its covariates: an experiment before it is done.

use std::sync::{Arc, OnceLock};

use super::{
    Data, Error, Law, Model, Point, Rows, Term,
    information::Block,
    table::{Group, Table},
};
use crate::{Space, dist::Family};

/// A model with the covariates and the size of an experiment. Observed values are not needed; any
/// that are given serve to count the rows.
///
/// It gives the [`information`](Self::information) that the experiment holds, and
/// [`simulate`](Self::simulate)s it. Clones share their data.
#[derive(Clone)]
pub struct Design<'m> {
    pub(super) model: &'m dyn Model,
    pub(super) terms: Vec<Term>,
    pub(super) size: Option<usize>,
    space: Space,
    data: Data,
    rows: usize,
    distinct: Arc<[Distinct]>,
}

/// The distinct distributions among a term's rows, found when they are first needed.
#[derive(Default)]
struct Distinct {
    groups: OnceLock<Result<Vec<Group>, Error>>,
    blocks: OnceLock<Result<Vec<Block>, Error>>,
}

/// One term of a design, at given parameters.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub design: &'a Design<'a>,
    pub index: usize,
    pub theta: &'a [f64],
}

impl<'m> Design<'m> {
    /// Describes the experiment that has the covariates in `data`. A term that neither its
    /// covariates nor observed values give a length has one row.
    ///
    /// # Errors
    ///
    /// [`Error::Missing`] for a covariate that is not in the data; [`Error::Datum`] for one that is
    /// not finite; [`Error::Core`] for an invalid space or term, or columns of unequal length.
    pub fn new(model: &'m dyn Model, data: impl Into<Data>) -> Result<Self, Error> {
        Self::build(model, data.into(), None)
    }

    /// Describes an experiment with `size` rows in each term, except those that count once.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and [`Error::Core`] if a covariate has another length.
    pub fn sized(model: &'m dyn Model, data: impl Into<Data>, size: usize) -> Result<Self, Error> {
        Self::build(model, data.into(), Some(size))
    }

    fn build(model: &'m dyn Model, mut data: Data, size: Option<usize>) -> Result<Self, Error> {
        let (space, terms) = (model.space(), model.terms());
        space.check()?;
        let Some(first) = terms.first() else {
            return Err(crate::Error::Input("the model has no observations".into()).into());
        };
        data.christen(first.name());
        let mut rows = 0;
        for term in &terms {
            term.check()?;
            match Table::gather(term, &data, size) {
                // Simulation supplies a covariate that another term observes.
                Err(Error::Missing { name }) if observer(&terms, &name).is_some() => {}
                table => rows += table?.len,
            }
        }
        let distinct = terms.iter().map(|_| Distinct::default()).collect();
        Ok(Self { model, terms, size, space, data, rows: rows.max(1), distinct })
    }

    /// Returns this experiment, uncensored, repeated until it has about `rows` rows. An intensity is
    /// still observed only once.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    pub fn replicated(&self, rows: usize) -> Result<Self, Error> {
        let (times, mut data) = (rows.div_ceil(self.rows), Data::new());
        for term in &self.terms {
            let mut len = Table::gather(term, &self.data, self.size)?.len * times;
            for name in &term.covariates {
                let values = self.data.get(name).unwrap_or_default();
                data = match self.data.is_number(name) {
                    true => data.number(name, values[0]),
                    false => data.column(name, values.repeat(times)),
                };
            }
            if self.terms.len() == 1 && term.covariates.iter().all(|name| data.is_number(name)) {
                len = rows;
            }
            data = data.column(term.name(), vec![0.0; len]);
        }
        Self::build(self.model, data, None)
    }

    /// Returns the number of rows over all terms, which is at least one.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Returns the model.
    pub fn model(&self) -> &'m dyn Model {
        self.model
    }

    /// Returns the model's parameters.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Returns the model's terms.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// Returns the data as given.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// Returns each term at `theta`, after checking that there is a value for each parameter.
    pub(super) fn sites<'a>(
        &'a self,
        theta: &'a [f64],
    ) -> Result<impl Iterator<Item = Site<'a>>, Error> {
        let (wanted, given) = (self.space.dimension(), theta.len());
        if wanted != given {
            let message = format!("the model has {wanted} parameters, but got {given} values");
            return Err(crate::Error::Input(message).into());
        }
        Ok((0..self.terms.len()).map(move |index| Site { design: self, index, theta }))
    }
}

impl std::fmt::Debug for Design<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Design");
        fields.field("space", &self.space).field("terms", &self.terms).finish_non_exhaustive()
    }
}

impl<'a> Site<'a> {
    pub fn term(self) -> &'a Term {
        &self.design.terms[self.index]
    }

    pub fn point(self) -> Point {
        Point::new(&self.design.space, self.theta)
    }

    /// Returns the rows of a free density or an intensity, by their covariates.
    pub fn groups(self) -> Result<&'a [Group], Error> {
        let groups = &self.design.distinct[self.index].groups;
        groups.get_or_init(|| self.groups_in(&self.design.data)).as_deref().map_err(Clone::clone)
    }

    pub fn groups_in(self, data: &Data) -> Result<Vec<Group>, Error> {
        // A Poisson process is observed once, however many events it has.
        let size = if self.term().law == Law::Intensity { Some(1) } else { self.design.size };
        let table = Table::gather(self.term(), data, size)?;
        Ok(table.groups(0..table.len))
    }

    /// Returns rows that hold the information of a named distribution.
    pub fn blocks(self, family: Family) -> Result<&'a [Block], Error> {
        let blocks = &self.design.distinct[self.index].blocks;
        blocks.get_or_init(|| Block::all(self, family)).as_deref().map_err(Clone::clone)
    }

    pub fn rows(self, columns: Vec<Vec<f64>>) -> Rows {
        Rows::new(self.design.model, self.index, columns)
    }

    /// Returns each output, for every row.
    pub fn outputs(self, rows: &Rows) -> Vec<Vec<f64>> {
        let mut columns = vec![vec![0.0; rows.len()]; self.term().outputs()];
        self.design.model.values(self.index, self.theta, rows, &mut |block, outputs| {
            for (column, output) in columns.iter_mut().zip(outputs) {
                match **output {
                    [shared] => column[block.clone()].fill(shared),
                    _ => column[block.clone()].copy_from_slice(output),
                }
            }
        });
        columns
    }

    /// Returns the values and the slopes, as [`Model::jacobian`] lays them out.
    pub fn jacobian(self, rows: &Rows) -> (Vec<f64>, Vec<f64>) {
        let len = self.term().outputs() * rows.len();
        let (mut values, mut slopes) = (vec![0.0; len], vec![0.0; len * self.theta.len()]);
        self.design.model.jacobian(self.index, self.theta, rows, &mut values, &mut slopes);
        (values, slopes)
    }

    /// Passes each block of `rows` to `weigh`, with weights to fill only if there is a `gradient`.
    pub fn sweep(self, rows: &Rows, gradient: Option<&mut [f64]>, weigh: &mut super::Weigh) {
        let Self { design, index, theta } = self;
        match gradient {
            _ if rows.is_empty() => {}
            Some(gradient) => design.model.pull_back(index, theta, rows, weigh, gradient),
            None => design.model.values(index, theta, rows, &mut |block, outputs| {
                weigh(block, outputs, &mut []);
            }),
        }
    }
}

/// Returns the position of the term that observes `name`.
pub(super) fn observer(terms: &[Term], name: &str) -> Option<usize> {
    terms.iter().position(|term| term.observed.iter().any(|(observed, _)| observed == name))
}

/// Returns the value of an output, which may be shared by the block, for the block's row `i`.
#[inline(always)]
pub(super) fn output_at(output: &[f64], i: usize) -> f64 {
    output[i.min(output.len() - 1)]
}

/// Adds to the weight of an output, which may be shared by the block, for the block's row `i`.
#[inline(always)]
pub(super) fn add_weight(weights: &mut [f64], i: usize, weight: f64) {
    weights[i.min(weights.len() - 1)] += weight;
}
