//! Finds the header among the first lines of a table.
//!
//! The columns that hold numbers are found first. The header is then the nearest line above the rows
//! that has words in those columns, and every line below it is a row, however bad, so that no fault
//! in the data can pass for a title.

use std::borrow::Cow;

use super::{
    number::{is_missing, is_number},
    records::{Record, Separator},
};

pub type Cells<'a> = Vec<Cow<'a, str>>;

/// Which columns of the typical row hold numbers.
pub struct Pattern(pub Vec<bool>);

impl Pattern {
    pub fn of(rows: &[Cells]) -> Self {
        let numbered = || (1..).zip(rows).filter(|(_, row)| row.iter().any(|cell| is_number(cell)));
        let mut weights = std::collections::BTreeMap::new();
        for (position, row) in numbered() {
            *weights.entry(row.len()).or_insert(0) += position;
        }
        let width = weights.into_iter().max_by_key(|(_, weight)| *weight).map_or(0, |it| it.0);
        let mut balance = vec![0i64; width];
        for (position, row) in numbered().filter(|(_, row)| row.len() == width) {
            for (balance, cell) in balance.iter_mut().zip(row).filter(|(_, cell)| !is_missing(cell))
            {
                *balance += if is_number(cell) { position } else { -position };
            }
        }
        Self(balance.into_iter().map(|balance| balance > 0).collect())
    }

    /// Returns the cells of `row` that should be numbers, with missing ones left out.
    fn cells<'a>(&'a self, row: &'a Cells) -> impl Iterator<Item = &'a str> {
        let numeric = row.iter().zip(&self.0).filter(|(_, numeric)| **numeric);
        numeric.map(|(cell, _)| cell.as_ref()).filter(|cell| !is_missing(cell))
    }

    fn is_clean(&self, row: &Cells) -> bool {
        row.len() == self.0.len() && self.cells(row).count() > 0 && self.cells(row).all(is_number)
    }

    /// Tells whether `row` has mostly words where the numbers go. Years count as words.
    fn is_wordy(&self, row: &Cells) -> bool {
        let words = self.cells(row).filter(|cell| !is_number(cell)).count();
        words > self.cells(row).filter(|cell| is_number(cell) && year(cell).is_none()).count()
    }

    /// Tells whether a row of numbers names the columns: by years in a run, or as pandas does.
    fn is_numbered_header(&self, row: &Cells, next: Option<&Cells>) -> bool {
        let years: Option<Vec<u16>> = self.cells(row).map(year).collect();
        let run =
            years.is_some_and(|it| it.len() > 1 && it.windows(2).all(|it| it[0] + 1 == it[1]));
        let counts = || (0..).zip(&row[1..]).all(|(at, cell)| cell.parse() == Ok(at));
        run && next.is_some_and(|next| self.cells(next).all(|cell| year(cell).is_none()))
            || row.len() > 2 && row[0].is_empty() && counts()
    }

    /// Tells whether `row` has words in a column of numbers only because its label holds a separator.
    fn is_shifted(&self, row: &Cells) -> bool {
        let mut from_the_end = row.iter().rev().zip(self.0.iter().rev());
        row.len() > self.0.len()
            && self.0.contains(&false)
            && from_the_end.all(|(cell, &numeric)| !numeric || is_number(cell))
    }

    /// Tells whether `row` could give the units of the header above it.
    pub fn could_be_units(&self, row: &Cells) -> bool {
        let is_unit = |(cell, &numeric): (&Cow<str>, &bool)| {
            let plain = !cell.contains(|c: char| c.is_ascii_digit()) && self.0.len() > 1;
            is_missing(cell)
                || is_bracketed(cell) && !is_number(&cell[1..cell.len() - 1])
                || numeric && plain
        };
        let named = self.is_wordy(row)
            || row.len() > 1 && row.iter().all(|cell| cell.is_empty() || cell == "-");
        named && row.iter().zip(&self.0).all(is_unit)
    }
}

fn is_bracketed(cell: &str) -> bool {
    cell.starts_with(['[', '(']) && cell.ends_with([']', ')'])
}

fn year(cell: &str) -> Option<u16> {
    cell.parse().ok().filter(|year| (1900..2100).contains(year))
}

pub fn has_numbers(row: &Cells) -> bool {
    row.iter().any(|cell| is_number(cell))
}

/// Tells whether a cell is like `about 1.5`, `<3` or `2cm`.
fn is_spoilt_number(cell: &str) -> bool {
    cell.split([' ', '<', '>', '~', '%', '(', ')']).any(is_number)
        || cell.starts_with(|c: char| c.is_ascii_digit())
}

/// Returns the index of the header, if there is one, and of the first row. `rows` holds the cells of
/// `lines`, which runs of spaces separate if they are `spaced`.
pub fn find(
    lines: &[Record],
    rows: &[Cells],
    pattern: &Pattern,
    spaced: bool,
) -> (Option<usize>, usize) {
    let Some(clean) = rows.iter().position(|row| pattern.is_clean(row)) else {
        return (Some(0), 1);
    };
    let may_be_header = |row: &Cells| pattern.is_wordy(row) && !pattern.is_shifted(row);
    let Some(mut header) = rows[..clean].iter().rposition(may_be_header) else {
        if pattern.is_numbered_header(&rows[clean], rows.get(clean + 1)) {
            return (Some(clean), clean + 1);
        }
        let is_title = |row: &&Cells| {
            !has_numbers(row) && !is_missing(&row[0]) && row[1..].iter().all(|cell| cell.is_empty())
        };
        return (None, rows[..clean].iter().take_while(is_title).count());
    };
    // A line of words is units, or a bad row, if one as full stands right above it. That one is a
    // title instead if it may be prose, and this one reads like names.
    let filled = |row: &Cells| row.iter().filter(|cell| !is_missing(cell)).count();
    while header > 0 && lines[header - 1].line + 1 == lines[header].line {
        let (upper, lower) = (&rows[header - 1], &rows[header]);
        let is_as_full = upper.len() == lower.len() && filled(upper) >= filled(lower);
        let has_prose_commas =
            lines[header - 1].text.contains(", ") && !lines[header].text.contains(", ");
        let may_be_prose = spaced || pattern.0.len() == 1 || has_prose_commas || has_numbers(upper);
        let reads_like_names =
            !pattern.cells(lower).all(|cell| is_bracketed(cell) || is_spoilt_number(cell));
        if !pattern.is_wordy(upper) || !is_as_full || may_be_prose && reads_like_names {
            break;
        }
        header -= 1;
    }
    (Some(header), header + 1)
}

/// Splits a header whose names hold spaces, or that has a word before it, into `width` names.
pub fn fit_names(line: &str, separator: &Separator, width: usize) -> Option<Vec<String>> {
    let mut words: Vec<String> = Vec::new();
    for word in Separator::Spaces.split(line) {
        match words.last_mut() {
            Some(name) if is_bracketed(&word) => *name = format!("{name} {word}"),
            None if word.ends_with(':') || word == "%" || word == "//" => {}
            _ => words.push(word.into_owned()),
        }
    }
    let wide_gaps = line.split("  ").map(str::trim).filter(|name| !name.is_empty());
    let ways = [
        owned(&separator.split(line)),
        owned(&Separator::Byte(b',').split(line)),
        owned(&Separator::Tabs.split(line)),
        wide_gaps.map(String::from).collect(),
        words,
    ];
    ways.into_iter().find(|names| names.len() == width)
}

pub fn owned(cells: &Cells) -> Vec<String> {
    cells.iter().map(|cell| cell.to_string()).collect()
}
