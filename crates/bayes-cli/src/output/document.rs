//! A result as facts, sentences and tables, which print as text and go into a report.

use std::{
    fmt::Write,
    io::{self, IsTerminal},
};

use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::{SCHEMA, csv, digits, printable, styled};
use crate::picture::Picture;

/// The most rows of a table that a terminal or a page shows.
pub const MAX_ROWS: usize = 500;
/// A longer cell runs on, and does not widen its column.
const MAX_WIDTH: usize = 80;

/// A result that is no posterior. JSON shows its keys; text and the report show its blocks; CSV
/// shows its first table.
#[derive(Debug, Default)]
#[must_use]
pub struct Document {
    keys: Map<String, Value>,
    pub blocks: Vec<Block>,
    pub pictures: Vec<Picture>,
    pub warnings: Vec<String>,
    /// The seed, for the report, if the result depends on one.
    pub seed: Option<u64>,
}

#[derive(Debug)]
pub enum Block {
    Sentence(String),
    /// Names and their values.
    Facts(Vec<(String, String)>),
    Table(Sheet),
}

/// A table.
#[derive(Debug, Default)]
pub struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

/// Text, or a number that is rounded for people and exact in CSV.
#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub text: String,
    pub exact: Option<f64>,
}

impl Cell {
    /// A number, with `text` as its rounded form; see [`digits`].
    pub fn number(exact: f64, text: String) -> Self {
        Self { text, exact: Some(exact) }
    }

    fn width(&self) -> usize {
        if self.text.is_ascii() { self.text.len() } else { printable(&self.text).width() }
    }
}

impl From<f64> for Cell {
    /// Shows four significant digits.
    fn from(value: f64) -> Self {
        Self::number(value, digits::significant(value, 4))
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, exact: None }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Sheet {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Tells whether a column holds numbers, which are set flush right.
    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().filter_map(|row| row.get(column)).any(|cell| cell.exact.is_some())
    }

    /// Says what is left out if only [`MAX_ROWS`] are shown.
    pub fn abridgement(&self) -> Option<String> {
        let count = self.rows.len();
        (count > MAX_ROWS)
            .then(|| format!("The first {MAX_ROWS} of {count} rows; --format json gives them all."))
    }

    fn write(&self, out: &mut String, abridged: bool) {
        let header: Vec<Cell> = self.header.iter().map(|name| name.as_str().into()).collect();
        let note = self.abridgement().filter(|_| abridged);
        let shown = if note.is_some() { &self.rows[..MAX_ROWS] } else { &self.rows };
        let rows = || std::iter::once(&header).chain(shown);
        let mut widths = vec![0; header.len()];
        for row in rows() {
            for (full, cell) in widths.iter_mut().zip(row) {
                *full = cell.width().min(MAX_WIDTH).max(*full);
            }
        }
        let columns: Vec<_> =
            (0..header.len()).map(|at| (widths[at], self.is_numeric(at))).collect();
        let (bold, spaces) = (styled(Style::new().bold()), " ".repeat(MAX_WIDTH));
        let mut line = String::new();
        for (index, row) in rows().enumerate() {
            line.clear();
            for (cell, &(full, numeric)) in row.iter().zip(&columns) {
                let (text, padding) =
                    (&*printable(&cell.text), &spaces[..full.saturating_sub(cell.width())]);
                line.extend(if numeric { [padding, text, "  "] } else { [text, padding, "  "] });
            }
            let style = if index == 0 { bold } else { Style::new() };
            let _ = writeln!(out, "{style}{}{style:#}", line.trim_end());
        }
        out.extend(note.map(|note| note + "\n"));
    }
}

impl Document {
    /// Adds a key to the JSON. A number that is not finite becomes `null`.
    pub fn key(mut self, name: &str, value: impl Serialize) -> Self {
        self.keys.insert(name.into(), serde_json::to_value(value).expect("keys are strings"));
        self
    }

    pub fn sentence(mut self, sentence: impl Into<String>) -> Self {
        self.blocks.push(Block::Sentence(sentence.into()));
        self
    }

    /// Adds a named value, lined up with those right before it.
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let fact = (name.into(), value.into());
        match self.blocks.last_mut() {
            Some(Block::Facts(facts)) => facts.push(fact),
            _ => self.blocks.push(Block::Facts(vec![fact])),
        }
        self
    }

    /// Adds a table, unless it has no rows.
    pub fn table(mut self, sheet: Sheet) -> Self {
        self.blocks.extend((!sheet.rows.is_empty()).then_some(Block::Table(sheet)));
        self
    }

    /// Adds a picture for the report. Build it only if the session `wants_pictures`.
    pub fn picture(mut self, picture: impl Into<Picture>) -> Self {
        self.pictures.push(picture.into());
        self
    }

    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    pub fn warnings(mut self, warnings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.warnings.extend(warnings.into_iter().map(Into::into));
        self
    }

    /// Lays the blocks out. A terminal gets the start of a long table, and a file or a pipe all of it.
    pub fn to_text(&self) -> String {
        let (mut out, colour) = (String::new(), styled(AnsiColor::Cyan.on_default()));
        for (index, block) in self.blocks.iter().enumerate() {
            if index > 0 {
                out.push('\n');
            }
            match block {
                Block::Sentence(sentence) => out.extend([&printable(sentence), "\n"]),
                Block::Facts(facts) => {
                    let full = facts.iter().map(|fact| fact.0.width()).max().unwrap_or(0);
                    for (name, value) in facts {
                        let padding = " ".repeat(full - name.width());
                        let (name, value) = (printable(name), printable(value));
                        let _ = writeln!(out, "{colour}{name}{colour:#}{padding}  {value}");
                    }
                }
                Block::Table(sheet) => sheet.write(&mut out, io::stdout().is_terminal()),
            }
        }
        out
    }

    pub fn to_json(&self, analysis: &str) -> Vec<u8> {
        let mut keys = Map::from_iter([
            ("schema".into(), SCHEMA.into()),
            ("analysis".into(), analysis.into()),
        ]);
        keys.extend(self.keys.clone());
        keys.insert("warnings".into(), self.warnings.clone().into());
        format!("{}\n", Value::Object(keys)).into_bytes()
    }

    /// Writes the first table; or, if there is none, the keys that hold one value each.
    pub fn to_csv(&self) -> Vec<u8> {
        let table = self.blocks.iter().find_map(|block| match block {
            Block::Table(sheet) => Some(sheet),
            _ => None,
        });
        let scalars = self.keys.iter().filter_map(|(name, value)| {
            Some((name, value.as_f64().map(Cell::from).or(value.as_str().map(Cell::from))?))
        });
        let (names, row): (Vec<_>, Vec<_>) = scalars.unzip();
        let fallback = Sheet { rows: vec![row], ..Sheet::new(names) };
        let sheet = table.unwrap_or(&fallback);
        let header: Vec<Cell> = sheet.header.iter().map(|name| name.as_str().into()).collect();
        csv::write(std::iter::once(header).chain(sheet.rows.iter().cloned()))
    }
}
