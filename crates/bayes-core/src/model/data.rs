//! Named columns and single numbers.

use std::sync::Arc;

/// The data of an experiment: observed values and covariates, by name.
///
/// A plain slice or vector converts to one unnamed column, which a model takes as its first
/// observed quantity. Clones share their values.
///
/// ```
/// use bayes_core::model::Data;
///
/// let data = Data::new().column("hours", [2.0, 3.5]).number("efficiency", 0.8);
/// assert_eq!(data.get("hours"), Some([2.0, 3.5].as_slice()));
/// assert!(data.is_number("efficiency"));
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Data {
    entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq)]
struct Entry {
    name: String,
    values: Arc<Vec<f64>>,
    is_number: bool,
}

impl Data {
    /// Returns no data.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a column, in place of anything of that name.
    pub fn column(self, name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        self.with(Entry { name: name.into(), values: Arc::new(values.into()), is_number: false })
    }

    /// Sets a single number, which holds for every row, in place of anything of that name.
    pub fn number(self, name: impl Into<String>, value: f64) -> Self {
        self.with(Entry { name: name.into(), values: Arc::new(vec![value]), is_number: true })
    }

    /// Returns the values of a column, or a single number as a slice of one.
    pub fn get(&self, name: &str) -> Option<&[f64]> {
        self.entry(name).map(|entry| entry.values.as_slice())
    }

    /// Tells whether `name` is a single number.
    pub fn is_number(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| entry.is_number)
    }

    /// Returns the names, in the order in which they were first set.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// Gives the unnamed column, if there is one, a name.
    pub(super) fn christen(&mut self, name: &str) {
        for entry in self.entries.iter_mut().filter(|entry| entry.name.is_empty()) {
            entry.name = name.into();
        }
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    fn with(mut self, entry: Entry) -> Self {
        match self.entries.iter_mut().find(|old| old.name == entry.name) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        self
    }
}

impl From<Vec<f64>> for Data {
    fn from(sample: Vec<f64>) -> Self {
        Self::new().column("", sample)
    }
}

impl<const N: usize> From<[f64; N]> for Data {
    fn from(sample: [f64; N]) -> Self {
        sample.to_vec().into()
    }
}

impl<S: AsRef<[f64]> + ?Sized> From<&S> for Data {
    fn from(sample: &S) -> Self {
        sample.as_ref().to_vec().into()
    }
}

impl From<&Data> for Data {
    fn from(data: &Data) -> Self {
        data.clone()
    }
}
