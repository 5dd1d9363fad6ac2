//! Named draws from several chains.

use std::{collections::HashSet, fmt, sync::OnceLock};

use bayes_core::Interval;
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, s};

use crate::{Diagnostics, Error, Problem};

/// Draws of named quantities, in chains of equal length.
///
/// ```
/// use bayes_mcmc::{Draws, ndarray::array};
///
/// let values = array![[[0.1, 5.0], [0.2, 6.0]], [[0.3, 7.0], [0.4, 8.0]]];
/// let draws = Draws::new(["a", "b"], values.view())?;
/// assert_eq!(draws.get("b")?, array![[5.0, 6.0], [7.0, 8.0]]);
/// assert_eq!(draws.chain(1).row(0), array![0.3, 7.0]);
/// # Ok::<(), bayes_mcmc::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Draws {
    pub(crate) names: Vec<String>,
    /// The sampler's own columns, which follow the quantities in each row.
    pub(crate) statistics: Vec<String>,
    /// How many of the last quantities are functions of the others, and so may be constant.
    pub(crate) derived: usize,
    /// Whether they come from files, which do not say what is derived.
    pub(crate) is_foreign: bool,
    /// The range of each quantity, as far as it is known.
    pub(crate) supports: Vec<Interval>,
    rows: Vec<Vec<f64>>,
    diagnostics: OnceLock<Diagnostics>,
}

impl Draws {
    /// Takes `values`, indexed by chain, draw and quantity.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless there is a chain, and one distinct name for each of one or more
    /// quantities.
    pub fn new(
        names: impl IntoIterator<Item: Into<String>>,
        values: ArrayView3<f64>,
    ) -> Result<Self, Error> {
        Self::from_parts(names.into_iter().map(Into::into).collect(), values, None)
    }

    pub(crate) fn from_parts(
        names: Vec<String>,
        values: ArrayView3<f64>,
        sampler_columns: Option<(&[String], ArrayView3<f64>)>,
    ) -> Result<Self, Error> {
        let (chains, _, quantities) = values.dim();
        if names.len() != quantities || chains == 0 {
            let names = names.len();
            return Err(Error::input(format!(
                "{names} names were given for {chains} chains of {quantities} quantities"
            )));
        }
        let none = values.slice(s![.., .., ..0]);
        let (statistics, noted) =
            sampler_columns.as_ref().map_or((&[][..], none), |(names, it)| (names, it.view()));
        let mut draws = Self::empty(names, statistics.to_vec(), 0)?;
        for (values, noted) in values.outer_iter().zip(noted.outer_iter()) {
            let mut rows = Vec::with_capacity(values.len() + noted.len());
            for (values, noted) in values.outer_iter().zip(noted.outer_iter()) {
                rows.extend(values.iter().chain(&noted));
            }
            draws.rows.push(rows);
        }
        Ok(draws)
    }

    pub(crate) fn empty(
        names: Vec<String>,
        statistics: Vec<String>,
        derived: usize,
    ) -> Result<Self, Error> {
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(Error::input(format!("two quantities are named `{name}`")));
        }
        if names.is_empty() {
            return Err(Error::input("there must be at least one quantity"));
        }
        let supports = vec![Interval::REAL; names.len()];
        Ok(Self { names, statistics, derived, supports, ..Self::default() })
    }

    /// Returns the quantities' names, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns the number of chains.
    pub fn chains(&self) -> usize {
        self.rows.len()
    }

    /// Returns the number of draws in each chain.
    pub fn len(&self) -> usize {
        // Chains differ in length only when a run was cancelled.
        self.rows.iter().map(|rows| rows.len() / self.width()).min().unwrap_or(0)
    }

    /// Tells whether the chains hold no draws.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the chain at `index`, from 0, with a row for each draw and a column for each name.
    ///
    /// # Panics
    ///
    /// If there is no such chain.
    pub fn chain(&self, index: usize) -> ArrayView2<'_, f64> {
        self.table(index).slice_move(s![.., ..self.names.len()])
    }

    /// Returns the draws of one quantity, or of a sampler's column such as `lp__`, with a row for
    /// each chain.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if there is no such name.
    pub fn get(&self, name: &str) -> Result<Array2<f64>, Error> {
        let shape = (self.chains(), self.len());
        Ok(Array2::from_shape_vec(shape, self.column(self.find(name)?)).expect("the sizes agree"))
    }

    /// Returns a copy of all the draws, indexed by chain, draw and quantity.
    pub fn to_array(&self) -> Array3<f64> {
        self.gather(0..self.names.len())
    }

    /// Returns the draws of some of the quantities, with the sampler's columns.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] if a name is not there or is repeated, or there are none.
    pub fn select(&self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self, Error> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let places = names.iter().map(|name| self.find(name)).collect::<Result<Vec<_>, _>>()?;
        let (values, noted) = (self.gather(places.iter().copied()), self.sampler_columns());
        let support = |&at: &usize| self.supports.get(at).copied().unwrap_or(Interval::REAL);
        Ok(Self {
            is_foreign: self.is_foreign,
            supports: places.iter().map(support).collect(),
            ..Self::from_parts(names, values.view(), Some((&self.statistics, noted.view())))?
        })
    }

    /// Returns the summaries and convergence diagnostics, which are computed once.
    pub fn diagnostics(&self) -> &Diagnostics {
        // A thread that waits for others may take up work that asks again, so no lock is held.
        self.diagnostics.get().unwrap_or_else(|| {
            let diagnostics = Diagnostics::of(self);
            self.diagnostics.get_or_init(|| diagnostics)
        })
    }

    /// Requires that no quantity is constant or stuck, that every R̂ is below 1.01, and that every
    /// bulk and tail effective sample size reaches `ess`. Vehtari et al. (2021) advise 400. A
    /// derived quantity may be constant, as may any in files whose other quantities move.
    ///
    /// # Errors
    ///
    /// [`Error::Unreliable`], which names the quantities and chains at fault.
    pub fn check(&self, ess: f64) -> Result<(), Error> {
        let problems = self.diagnostics().problems(ess);
        if problems.is_empty() { Ok(()) } else { Err(self.clone().refuse(problems)) }
    }

    pub(crate) fn refuse(self, problems: Vec<Problem>) -> Error {
        Error::Unreliable { problems, draws: Box::new(self) }
    }

    pub(crate) fn width(&self) -> usize {
        self.names.len() + self.statistics.len()
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().chain(&self.statistics).position(|known| known == name)
    }

    fn find(&self, name: &str) -> Result<usize, bayes_core::Error> {
        self.position(name).ok_or_else(|| bayes_core::Error::Unknown {
            kind: "quantity",
            name: name.into(),
            known: self.names.clone(),
        })
    }

    pub(crate) fn sampler_columns(&self) -> Array3<f64> {
        self.gather(self.names.len()..self.width())
    }

    /// Some columns, indexed by chain, draw and column.
    fn gather(&self, columns: impl ExactSizeIterator<Item = usize> + Clone) -> Array3<f64> {
        let (shape, width) = ((self.chains(), self.len(), columns.len()), self.width());
        let mut values = Vec::with_capacity(shape.0 * shape.1 * shape.2);
        for row in self.rows.iter().flat_map(|rows| rows.chunks_exact(width).take(shape.1)) {
            values.extend(columns.clone().map(|at| row[at]));
        }
        Array3::from_shape_vec(shape, values).expect("the sizes agree")
    }

    /// One chain, with the sampler's columns.
    pub(crate) fn table(&self, index: usize) -> ArrayView2<'_, f64> {
        let (len, width) = (self.len(), self.width());
        ArrayView2::from_shape((len, width), &self.rows[index][..len * width])
            .expect("the sizes agree")
    }

    /// One column, chain after chain.
    pub(crate) fn column(&self, column: usize) -> Vec<f64> {
        self.columns(column, 1).swap_remove(0)
    }

    pub(crate) fn columns(&self, first: usize, count: usize) -> Vec<Vec<f64>> {
        let (len, width) = (self.len(), self.width());
        let mut columns: Vec<_> =
            (0..count).map(|_| Vec::with_capacity(len * self.chains())).collect();
        for block in self.rows.iter().flat_map(|rows| rows[..len * width].chunks(64 * width)) {
            for (column, at) in columns.iter_mut().zip(first..) {
                column.extend(block[at..].iter().step_by(width));
            }
        }
        columns
    }

    pub(crate) fn rows(&self) -> &[Vec<f64>] {
        &self.rows
    }

    pub(crate) fn rows_mut(&mut self) -> &mut Vec<Vec<f64>> {
        self.diagnostics.take();
        &mut self.rows
    }
}

impl PartialEq for Draws {
    fn eq(&self, other: &Self) -> bool {
        (&self.names, &self.statistics, &self.rows)
            == (&other.names, &other.statistics, &other.rows)
    }
}

impl fmt::Debug for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Draws({} chains × {} of {:?})", self.chains(), self.len(), self.names)
    }
}
