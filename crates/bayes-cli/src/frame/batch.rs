//! Commands that take numbers, or a file for one result a row.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use bayes_core::{Posterior, dist::parse_number};
use rayon::prelude::*;

use super::{Ask, Bar, Results, Run};
use crate::{
    failure::{Failure, Outcome},
    output::{Place, Record, printable},
    table::{Column, Decimal, Mark, Table, Unreadable},
};

/// The most rows in a batch. All results are held until the last is known to be good.
const MAX_ROWS: usize = 2_000_000;

/// The file of a batch. Flatten it first.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Batch {
    /// A table, for one result a row. An option then takes a number or a column's name, and one that
    /// is left out reads the column of its own name
    file: Option<PathBuf>,
}

/// An option that takes a number or a column's name.
#[derive(Debug, Clone, Copy)]
pub struct Wanted<'a> {
    option: &'static str,
    given: Option<&'a str>,
    required: bool,
    uncertain: bool,
}

impl<'a> Wanted<'a> {
    /// The option `--{option}`, which the user or the file must provide.
    pub fn required(option: &'static str, given: &'a Option<String>) -> Self {
        Self { option, given: given.as_deref(), required: true, uncertain: false }
    }

    /// The option `--{option}`, which may be absent.
    pub fn optional(option: &'static str, given: &'a Option<String>) -> Self {
        Self { required: false, ..Self::required(option, given) }
    }

    /// One entry of the list `--{option}`.
    pub fn given(option: &'static str, given: &'a str) -> Self {
        Self { given: Some(given), ..Self::required(option, &None) }
    }

    /// Allows a standard deviation, as in `1.2+-0.3`.
    pub fn uncertain(self) -> Self {
        Self { uncertain: true, ..self }
    }

    /// Reads `1.2`, `1/9` or `1.2+-0.3`, with `plain` for each part.
    fn parse(
        &self,
        text: &str,
        plain: impl Fn(&str) -> Result<f64, Unreadable>,
    ) -> Result<Number, Unreadable> {
        let part = |text: &str| {
            plain(text.trim()).or_else(|why| match why {
                Unreadable::NotANumber => parse_number(text).or(Err(why)),
                Unreadable::Ambiguous => Err(why),
            })
        };
        let signs = ["+-", "+/-", "±"].into_iter().filter(|_| self.uncertain);
        Ok(match signs.filter_map(|sign| text.split_once(sign)).next() {
            Some((value, sd)) => Number { value: Some(part(value)?), sd: Some(part(sd)?) },
            None => Number { value: Some(part(text)?), sd: None },
        })
    }

    fn forms(&self) -> &'static str {
        if self.uncertain { "a finite number, or one such as 1.2+-0.3" } else { "a finite number" }
    }

    fn source(&self, table: Option<&Table>) -> Outcome<Source> {
        let option = self.option;
        let column = match (self.given, table) {
            (Some(text), _) => match (self.parse(text, |_| Err(Unreadable::NotANumber)), table) {
                (Ok(number), _) => return Ok(Source::Fixed(number)),
                (Err(_), Some(table)) => Some(table.column(text)?),
                (Err(_), None) => {
                    let forms = self.forms();
                    return Err(Failure::input(format!(
                        "--{option} must be {forms}, got `{text}`"
                    )));
                }
            },
            (None, Some(table)) => table.find(option)?.or(table.find(&option.replace('-', "_"))?),
            (None, None) => None,
        };
        match (column, table) {
            (Some(column), Some(table)) => Ok(Source::Column(column, table.decimal(column))),
            _ if !self.required => Ok(Source::Fixed(Number { value: None, sd: None })),
            (_, Some(table)) => Err(Failure::input(format!(
                "{} has no column `{option}`, so give --{option} a number or a column; {}",
                table.file(),
                table.choices()
            ))),
            (_, None) => {
                Err(Failure::input(format!("give --{option}, or a file with such a column")))
            }
        }
    }
}

enum Source {
    Fixed(Number),
    Column(Column, Decimal),
}

/// The value of a [`Wanted`] option.
#[derive(Debug, Clone, Copy)]
pub struct Number {
    value: Option<f64>,
    sd: Option<f64>,
}

impl Number {
    /// Returns the value of a required option.
    pub fn value(self) -> f64 {
        self.value.expect("a required option has a value")
    }

    /// Returns the value, if the option or its column is there.
    pub fn get(self) -> Option<f64> {
        self.value
    }

    pub fn or(self, default: f64) -> f64 {
        self.value.unwrap_or(default)
    }

    /// Returns the standard deviation, if one other than zero was given.
    pub fn sd(self) -> Option<f64> {
        self.sd.filter(|&sd| sd != 0.0)
    }
}

/// The rows of a batch.
struct Rows {
    file: String,
    label: Option<String>,
    places: Vec<Place>,
    numbers: Vec<Number>,
}

impl Rows {
    /// The first row with the same numbers as each. Counts repeat often in a large batch.
    fn originals(&self) -> Vec<usize> {
        let bits = |number: &Number| [number.value, number.sd].map(|x| x.unwrap_or(0.0).to_bits());
        let keys: Vec<[u64; 2]> = self.numbers.iter().map(bits).collect();
        let mut seen = HashMap::new();
        keys.chunks(keys.len() / self.places.len())
            .zip(0..)
            .map(|(key, row)| *seen.entry(key).or_insert(row))
            .collect()
    }
}

impl Run<'_> {
    /// Finds a posterior from the `wanted` numbers; or, given a file, one for each of its rows.
    pub fn counts<const N: usize>(
        &self,
        batch: &Batch,
        wanted: [Wanted; N],
        analysis: impl Fn([Number; N], &Ask) -> Outcome<Posterior> + Sync,
    ) -> Outcome<Results<'_>> {
        self.count_list(batch, &wanted, |numbers, ask| {
            analysis(std::array::from_fn(|at| numbers[at]), ask)
        })
    }

    /// Does as [`counts`](Self::counts), for a list of any length.
    pub fn count_list(
        &self,
        batch: &Batch,
        wanted: &[Wanted],
        analysis: impl Fn(&[Number], &Ask) -> Outcome<Posterior> + Sync,
    ) -> Outcome<Results<'_>> {
        if batch.file.is_some() && self.draws.is_some() {
            return Err(Failure::input("--draws applies to one result, not to a file of them"));
        }
        let table = batch.file.as_deref().map(|file| self.table(file)).transpose()?;
        let sources =
            wanted.iter().map(|it| it.source(table.as_ref())).collect::<Outcome<Vec<_>>>()?;
        match table {
            Some(table) => self.analyse_rows(self.read_rows(table, wanted, &sources)?, &analysis),
            None => {
                let fixed = sources.iter().filter_map(|source| match source {
                    Source::Fixed(number) => Some(*number),
                    Source::Column(..) => None,
                });
                let numbers: Vec<Number> = fixed.collect();
                self.analyse(|ask| analysis(&numbers, ask))
            }
        }
    }

    fn read_rows(&self, table: Table, wanted: &[Wanted], sources: &[Source]) -> Outcome<Rows> {
        let column_of = |source: &Source| match source {
            Source::Column(column, _) => Some(*column),
            Source::Fixed(_) => None,
        };
        let used: Vec<Column> = sources.iter().filter_map(column_of).collect();
        if used.is_empty() {
            return Err(Failure::input(format!(
                "no option reads a column of {}; here a number stands for itself, not for a position",
                table.file()
            )));
        }
        let names: Vec<String> = used.iter().map(|&column| table.name(column)).collect();
        let label = table.columns().find(|column| !used.contains(column));
        let fields: Vec<_> = used.iter().chain(&label).map(|column| column.text()).collect();
        let mut rows = Rows {
            file: table.file().into(),
            label: label.map(|column| table.name(column)),
            places: Vec::new(),
            numbers: Vec::new(),
        };
        let label_decimal =
            label.map_or(Decimal { mark: Mark::Point, stated: false }, |it| table.decimal(it));
        let mut dropped = 0;
        table.read(&fields, |row| {
            let mut field = 0;
            for (wanted, source) in wanted.iter().zip(sources) {
                let number = match source {
                    Source::Fixed(number) => Ok(*number),
                    Source::Column(_, decimal) => {
                        field += 1;
                        wanted.parse(row.text(field - 1), |part| decimal.parse(part))
                    }
                };
                match number {
                    Ok(number) => rows.numbers.push(number),
                    Err(Unreadable::NotANumber) if self.format.drop_missing => {
                        rows.numbers.truncate(rows.places.len() * sources.len());
                        dropped += 1;
                        return Ok(());
                    }
                    Err(why) => {
                        let message = why.explain(&printable(row.text(field - 1)));
                        return Err(Failure::input(message)
                            .at(format_args!("column `{}`", names[field - 1])));
                    }
                }
            }
            let label = label.map(|_| row.text(used.len()));
            let position = label.and_then(|label| label_decimal.parse(label).ok());
            rows.places.push(Place { line: row.line, label: label.map(String::from), position });
            if rows.places.len() > MAX_ROWS {
                return Err(Failure::input(format!(
                    "a batch holds at most {MAX_ROWS} rows; split it"
                )));
            }
            Ok(())
        })?;
        if rows.places.is_empty() {
            return Err(Failure::input(format!("{}: every row has a missing value", rows.file)));
        }
        self.note_dropped(&rows.file, dropped);
        self.log().tables = vec![format!("columns {} of {}", names.join(", "), rows.file)];
        Ok(rows)
    }

    fn analyse_rows(
        &self,
        rows: Rows,
        analysis: &(dyn Fn(&[Number], &Ask) -> Outcome<Posterior> + Sync),
    ) -> Outcome<Results<'_>> {
        let priors: Vec<_> = self.priors().collect();
        let width = rows.numbers.len() / rows.places.len();
        let originals = rows.originals();
        // Jobs after a failed one are skipped and those before it are not, so that the first bad
        // row is the one reported at any thread count.
        let first_failure = AtomicUsize::new(usize::MAX);
        let (bar, done) = (Bar::default(), AtomicUsize::new(0));
        let work = |job: usize| -> Option<Outcome<Record>> {
            if job > first_failure.load(Relaxed) {
                return None;
            }
            if job.is_multiple_of(16) {
                bar.show("rows", done.fetch_add(16, Relaxed) / priors.len(), rows.places.len());
            }
            let (row, prior) = (job / priors.len(), priors[job % priors.len()]);
            if originals[row] != row {
                return None;
            }
            let (numbers, place) = (&rows.numbers[row * width..][..width], &rows.places[row]);
            Some(match self.analyse_one(prior, |ask| analysis(numbers, ask)) {
                Ok((_, record)) => Ok(record.in_batch(place.clone())),
                Err(failure) => {
                    first_failure.fetch_min(job, Relaxed);
                    Err(failure.at(format_args!("{}, line {}", rows.file, place.line)))
                }
            })
        };
        let jobs = (0..rows.places.len() * priors.len()).into_par_iter().with_max_len(64);
        let outcomes: Vec<_> = jobs.map(work).collect();
        let mut records: Vec<Record> = Vec::with_capacity(outcomes.len());
        for (job, outcome) in outcomes.into_iter().enumerate() {
            let (row, prior) = (job / priors.len(), job % priors.len());
            let copy = || {
                Ok(records[originals[row] * priors.len() + prior]
                    .clone()
                    .in_batch(rows.places[row].clone()))
            };
            records.push(outcome.unwrap_or_else(copy)?);
        }
        let mut results = self.results(records);
        results.label = rows.label;
        Ok(results)
    }
}
