//! Reading a model file. Start at [`ModelFile`].

mod item;
mod observations;
mod priors;
mod reader;

use bayes_core::{
    Interval,
    model::{self, Data, StatedPrior},
};

use crate::{
    Error, Formula,
    error::{Mistake, suggestion},
    model::Observation,
};
use reader::Reader;

/// A model read from TOML, with its stated priors, expectations, derived quantities and data.
///
/// ```
/// use bayes_core::model::{Data, Likelihood};
/// use bayes_formula::ModelFile;
///
/// let text = r#"
/// parameters.rate = { min = 0, prior = "gamma(2, 1)" }
/// observations.wait = "exponential(rate)"
/// derived.half_life = "log(2)/rate"
/// data.wait = [1, 2]
/// "#;
/// let model = ModelFile::parse("decay.toml", text)?;
/// assert_eq!(Likelihood::new(&model, model.data(&Data::new())?)?.ln(&[1.0])?, -3.0);
/// assert_eq!(model.derived()[0].1.value(&[1.0]), std::f64::consts::LN_2);
/// assert!(model.prior().unstated().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct ModelFile {
    pub(crate) observations: Vec<Observation>,
    prior: StatedPrior,
    typical: Vec<Interval>,
    expectations: Vec<(Formula, f64)>,
    derived: Vec<(String, Formula)>,
    data: Data,
    /// The names that must be found in the data, whether or not `[data]` has them.
    reads: Vec<Read>,
    /// The names that the file defines.
    names: Vec<String>,
    file: String,
    text: String,
}

/// A name in the data, and the offset of its first use.
#[derive(Debug, Clone)]
struct Read {
    name: String,
    offset: usize,
    is_observed: bool,
}

impl ModelFile {
    /// Reads the `text` of a model file, which messages call `file`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a mistake in the text; [`Error::Model`] for a stated prior that is
    /// negative. A name that the file does not define is no mistake until [`data`](Self::data)
    /// fails to find it.
    pub fn parse(file: &str, text: &str) -> Result<Self, Error> {
        Reader::read(file, text)
    }

    /// Returns the priors that the file states. The other parameters are left for a derived one.
    pub fn prior(&self) -> &StatedPrior {
        &self.prior
    }

    /// Returns a range over which to show each parameter's prior: its limits, narrowed to the
    /// central 96% of any fixed distribution that is stated for it.
    pub fn typical_ranges(&self) -> &[Interval] {
        &self.typical
    }

    /// Returns each function of the parameters whose prior expectation is given, with that value.
    pub fn expectations(&self) -> &[(Formula, f64)] {
        &self.expectations
    }

    /// Returns the derived quantities, by name.
    pub fn derived(&self) -> &[(String, Formula)] {
        &self.derived
    }

    /// Returns the names that the model reads and its `[data]` lack: the columns to take from a table.
    pub fn wanted(&self) -> impl Iterator<Item = &str> {
        self.reads.iter().map(|read| &*read.name).filter(|name| self.data.get(name).is_none())
    }

    /// Returns the file's own data, joined by whatever is [`wanted`](Self::wanted) of `more`. The
    /// rest of `more` serves only to suggest names, and may be empty columns.
    ///
    /// # Errors
    ///
    /// Those of [`covariates`](Self::covariates), and [`Error::Invalid`] for an observed quantity
    /// that has no value.
    pub fn data(&self, more: &Data) -> Result<Data, Error> {
        self.join(more, true)
    }

    /// Does as [`data`](Self::data) does, but lets observed values be absent, as they may be for
    /// deriving a prior or for simulating.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for a name that is found nowhere, or both in the file and in `more`.
    pub fn covariates(&self, more: &Data) -> Result<Data, Error> {
        self.join(more, false)
    }

    fn join(&self, more: &Data, needs_observed: bool) -> Result<Data, Error> {
        let mut data = self.data.clone();
        for Read { name, offset, is_observed } in &self.reads {
            let refuse =
                |message| Err(Mistake::at(*offset, message).locate(&self.file, &self.text));
            let hint =
                || suggestion(name, self.names.iter().map(|name| &**name).chain(more.names()));
            data = match (self.data.get(name), more.get(name)) {
                (Some(_), Some(_)) => {
                    return refuse(format!(
                        "`{name}` is both under [data] and in the data file; keep one"
                    ));
                }
                (None, Some(values)) if more.is_number(name) => data.number(name, values[0]),
                (None, Some(values)) => data.column(name, values),
                (None, None) if !is_observed => {
                    return refuse(format!(
                        "`{name}` is neither a parameter nor in the data{}",
                        hint()
                    ));
                }
                (None, None) if needs_observed => {
                    let way_out = "give it under [data], or as a column of the data file";
                    return refuse(format!("`{name}` has no observed value: {way_out}{}", hint()));
                }
                _ => data,
            };
        }
        Ok(data)
    }
}

/// Why reading stopped.
enum Stop {
    Mistake(Mistake),
    Model(model::Error),
}

impl From<Mistake> for Stop {
    fn from(mistake: Mistake) -> Self {
        Self::Mistake(mistake)
    }
}

/// Returns the position of an entry that depends on itself, given what each `needs` directly.
fn circular(needs: &[Vec<usize>]) -> Option<usize> {
    let mut is_settled = vec![false; needs.len()];
    let is_ready =
        |i: usize, is_settled: &[bool]| !is_settled[i] && needs[i].iter().all(|&j| is_settled[j]);
    while let Some(first) = (0..needs.len()).find(|&i| is_ready(i, &is_settled)) {
        (first..needs.len()).for_each(|i| is_settled[i] |= is_ready(i, &is_settled));
    }
    // Following unsettled needs for long enough ends on the circle itself.
    let start = is_settled.iter().position(|settled| !settled)?;
    needs.iter().try_fold(start, |i, _| needs[i].iter().copied().find(|&j| !is_settled[j]))
}
