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
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let (chains, _, quantities) = values.dim();
        if names.len() != quantities || chains == 0 {
            let names = names.len();
            return Err(Error::inconsistent(format!(
                "{names} names were given for {chains} chains of {quantities} quantities"
            )));
        }
        let mut draws = Self::empty(names, Vec::new(), 0)?;
        draws.rows = values.outer_iter().map(|chain| chain.iter().copied().collect()).collect();
        Ok(draws)
    }

    pub(crate) fn empty(
        names: Vec<String>,
        statistics: Vec<String>,
        derived: usize,
    ) -> Result<Self, Error> {
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(Error::inconsistent(format!("two quantities are named `{name}`")));
        }
        if names.is_empty() {
            return Err(Error::inconsistent("there must be at least one quantity"));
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
        let column = self.position(name).ok_or_else(|| bayes_core::Error::Unknown {
            kind: "quantity",
            name: name.into(),
            known: self.names.clone(),
        })?;
        let shape = (self.chains(), self.len());
        Ok(Array2::from_shape_vec(shape, self.column(column)).expect("the sizes agree"))
    }

    /// Returns a copy of all the draws, indexed by chain, draw and quantity.
    pub fn to_array(&self) -> Array3<f64> {
        let mut all = Array3::zeros((self.chains(), self.len(), self.names.len()));
        all.outer_iter_mut().enumerate().for_each(|(at, mut chain)| chain.assign(&self.chain(at)));
        all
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
    /// bulk and tail effective sample size reaches `ess`. Vehtari et al. (2021) advise 400.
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
