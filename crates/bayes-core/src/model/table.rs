//! Gathering and checking the columns that one term reads.

use std::{borrow::Cow, collections::HashMap};

use super::{Data, Error, Law, Support, Term};
use crate::{Interval, dist::Family};

/// A term's covariates, with single numbers repeated for each row.
#[derive(Debug, Clone)]
pub(super) struct Table<'a> {
    pub len: usize,
    /// Whether the term counts once, since all that it reads are single numbers.
    pub is_single: bool,
    pub covariates: Vec<Column<'a>>,
}

/// The rows that share their covariates, and so their distribution.
#[derive(Debug, Clone)]
pub(super) struct Group {
    pub covariates: Vec<f64>,
    pub rows: Vec<usize>,
}

type Column<'a> = Cow<'a, [f64]>;

impl<'a> Table<'a> {
    /// Reads the covariates. The number of rows is that of any column among them, or else `size`,
    /// or else that of the observed values, or else one.
    pub fn gather(term: &Term, data: &'a Data, size: Option<usize>) -> Result<Self, Error> {
        let is_column = |name: &&String| data.get(name).is_some() && !data.is_number(name);
        let mut columns: Vec<_> =
            term.covariates.iter().chain(&term.censored).filter(is_column).collect();
        if let (Law::Intensity, Some(name)) = (term.law, columns.first()) {
            return Err(inconsistent(format!(
                "the intensity of `{}` uses the column `{name}`, but only single numbers can \
                 describe the whole process",
                term.name()
            )));
        }
        let is_once = term.is_once || data.is_number(term.name());
        let size = size.filter(|_| !is_once || term.law == Law::Intensity);
        if size.is_none() {
            columns.extend(term.observed.iter().map(|(name, _)| name).filter(is_column));
        }
        let length = |name: &str| data.get(name).map_or(0, <[f64]>::len);
        let len = columns.first().map_or(size.unwrap_or(1), |name| length(name));
        if let Some(other) = columns.iter().find(|name| length(name) != len) {
            return Err(inconsistent(format!(
                "`{}` has {len} rows, but `{other}`, which is used with it, has {}",
                columns[0],
                length(other)
            )));
        }
        if let Some(size) = size.filter(|&size| size != len) {
            return Err(inconsistent(format!(
                "an experiment cannot have {size} rows, since the covariate `{}` has {len}",
                columns[0]
            )));
        }
        let mut table =
            Self { len, is_single: columns.is_empty() && size.is_none(), covariates: Vec::new() };
        for name in &term.covariates {
            table.covariates.push(table.column(data, name, |_, _| None)?);
        }
        Ok(table)
    }

    /// Returns the observed columns, and whether each row is censored.
    pub fn observed(
        &self,
        term: &Term,
        data: &'a Data,
    ) -> Result<(Vec<Column<'a>>, Vec<bool>), Error> {
        let censored = match &term.censored {
            Some(name) => {
                let flags = self.column(data, name, |_, flag| not_a_flag(flag))?;
                flags.iter().map(|&flag| flag == 1.0).collect()
            }
            None => vec![false; self.len],
        };
        let column = |(name, support): &(String, Support)| {
            self.column(data, name, |row, x| match term.law {
                Law::Family(family) => outside_family(family, x, censored[row]),
                _ => outside(*support, x),
            })
        };
        Ok((term.observed.iter().map(column).collect::<Result<_, _>>()?, censored))
    }

    /// Returns the covariates of one row.
    pub fn row(&self, row: usize) -> Vec<f64> {
        self.covariates.iter().map(|column| column[row]).collect()
    }

    /// Returns the columns of a named distribution's rows at `picks`, with zero for the observed values.
    pub fn unobserved(&self, picks: &[usize]) -> Vec<Vec<f64>> {
        let picked = self.covariates.iter().map(|all| picks.iter().map(|&i| all[i]).collect());
        [vec![0.0; picks.len()]].into_iter().chain(picked).collect()
    }

    /// Tells whether all the rows share their covariates.
    pub fn is_one_group(&self) -> bool {
        self.covariates.iter().all(|column| column.iter().all(|&x| x == column[0]))
    }

    /// Groups `rows` by their covariates, in order of first appearance.
    pub fn groups(&self, rows: impl Iterator<Item = usize>) -> Vec<Group> {
        let covariates_of = |row: usize| self.covariates.iter().map(move |column| column[row]);
        let mut groups: Vec<Group> = Vec::new();
        let mut places: HashMap<Vec<u64>, usize> = HashMap::new();
        let mut place = 0;
        for row in rows {
            if groups
                .get(place)
                .is_none_or(|last| covariates_of(row).ne(covariates_of(last.rows[0])))
            {
                let key = covariates_of(row).map(f64::to_bits).collect();
                place = *places.entry(key).or_insert_with(|| {
                    groups.push(Group { covariates: self.row(row), rows: Vec::new() });
                    groups.len() - 1
                });
            }
            groups[place].rows.push(row);
        }
        groups
    }

    /// Returns a value for each row. `broken_rule` names the rule that a value breaks, if any.
    fn column(
        &self,
        data: &'a Data,
        name: &str,
        broken_rule: impl Fn(usize, f64) -> Option<String>,
    ) -> Result<Column<'a>, Error> {
        let values = data.get(name).ok_or_else(|| Error::Missing { name: name.into() })?;
        let values: Column =
            if data.is_number(name) { vec![values[0]; self.len].into() } else { values.into() };
        for (row, &value) in values.iter().enumerate() {
            let rule = if value.is_finite() {
                broken_rule(row, value)
            } else {
                Some("a finite number".into())
            };
            if let Some(rule) = rule {
                return Err(Error::Datum { name: name.into(), row: row + 1, value, rule });
            }
        }
        Ok(values)
    }
}

fn inconsistent(message: String) -> Error {
    crate::Error::Input(message).into()
}

fn not_a_flag(value: f64) -> Option<String> {
    (value != 0.0 && value != 1.0).then(|| "0 or 1".into())
}

fn outside(support: Support, x: f64) -> Option<String> {
    let Interval { low, high } = support.range;
    if support.whole && x.fract() != 0.0 {
        return Some("a whole number".into());
    }
    (!support.range.contains(x)).then(|| match (low.is_finite(), high.is_finite()) {
        (true, true) => format!("from {low} to {high}"),
        (true, false) => format!("{low} or more"),
        _ => format!("{high} or less"),
    })
}

fn outside_family(family: Family, x: f64, is_censored: bool) -> Option<String> {
    use Family::*;
    match family {
        Normal | Student | Cauchy | Laplace | Uniform => None,
        Bernoulli => not_a_flag(x),
        // At the ends these densities are zero or infinite, and the likelihood means nothing.
        Beta => (x <= 0.0 || x >= 1.0).then(|| "between 0 and 1".into()),
        LogNormal | Gamma | Weibull | Pareto if !is_censored => {
            (x <= 0.0).then(|| "positive".into())
        }
        _ => outside(Support::POSITIVE, x),
    }
}
