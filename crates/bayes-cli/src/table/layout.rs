//! Finds the layout of a table from its first lines: the separator, the names and the first row.

use super::{
    Format,
    header::{self, Cells, Pattern, fit_names, has_numbers, owned},
    number::{self, Decimal, Mark, is_number},
    records::{Record, Separator},
    sample::Sample,
    separator,
};

/// The most columns in a table.
const MAX_COLUMNS: usize = 100_000;

#[derive(Debug)]
pub struct Layout {
    pub separator: Separator,
    pub columns: Vec<Heading>,
    /// The offset of the first line below the header.
    pub start: usize,
    /// How many lines come before that one.
    pub line: usize,
    /// A line, counted from 0, that was passed over although it might be a row.
    pub passed_over: Option<usize>,
}

#[derive(Debug)]
pub struct Heading {
    /// Empty if the column has no name.
    pub name: String,
    pub numeric: bool,
    pub decimal: Decimal,
}

impl Layout {
    /// Finds the layout of the table that starts `text`, where `skipped` lines came before.
    pub fn find(text: &str, skipped: usize, format: &Format) -> Result<Self, String> {
        let stated = format.header.map(|line| line.checked_sub(skipped + 1));
        let mut sample = Sample::of(text, stated.flatten().unwrap_or(0));
        if sample.lines.is_empty() {
            return Err(match stated.flatten() {
                Some(_) => "there are no rows below the line given by --header".into(),
                None => "there are no data: the file is empty, or holds only comments".into(),
            });
        }
        if let Some(line) = stated {
            sample.comments.retain(|comment| Some(comment.line) == line);
        }
        let mut draft = Draft::new(&sample, format.separator.clone())?;
        (draft.header, draft.first) = match stated {
            Some(Some(_)) if sample.comments.is_empty() => (Some(0), 1),
            Some(_) => (None, 0),
            None => header::find(draft.lines, &draft.rows, &draft.pattern, draft.is_spaced()),
        };
        draft.pass_over_units();
        draft.read_header();
        draft.try_alignment();
        draft.demote_title();
        if draft.header.is_none() {
            draft.read_comment(&sample.comments);
        }
        Ok(draft.finish(text.len(), format.decimal))
    }
}

/// A layout as far as it is known.
struct Draft<'a> {
    lines: &'a [Record<'a>],
    separator: Separator,
    /// The cells of each line.
    rows: Vec<Cells<'a>>,
    pattern: Pattern,
    /// The index of the header among the lines, and that of the first row.
    header: Option<usize>,
    first: usize,
    names: Vec<String>,
}

impl<'a> Draft<'a> {
    fn new(sample: &'a Sample, stated: Option<Separator>) -> Result<Self, String> {
        let lines = &sample.lines;
        let texts: Vec<&str> = lines.iter().map(|line| line.text).collect();
        let separator = stated.map_or_else(|| separator::of_table(&texts, &sample.votes), Ok)?;
        let rows: Vec<Cells> = texts.iter().map(|line| separator.split(line)).collect();
        if rows.iter().any(|row| row.len() > MAX_COLUMNS) {
            return Err(format!("there are more columns than the limit of {MAX_COLUMNS}"));
        }
        let pattern = Pattern::of(&rows);
        Ok(Self { lines, separator, rows, pattern, header: None, first: 0, names: Vec::new() })
    }

    fn is_spaced(&self) -> bool {
        self.separator == Separator::Spaces
    }

    fn width(&self) -> usize {
        self.pattern.0.len()
    }

    fn body(&self) -> &[Cells<'a>] {
        &self.rows[self.first..]
    }

    fn pass_over_units(&mut self) {
        let is_units = self.body().first().is_some_and(|row| self.pattern.could_be_units(row));
        self.first += usize::from(is_units && self.header.is_some());
    }

    fn read_header(&mut self) {
        let Some(at) = self.header else { return };
        self.names = owned(&self.rows[at]);
        let is_quoted =
            |at: usize| self.lines.get(at).is_some_and(|line| line.text.starts_with('"'));
        if self.names.len() + 1 == self.width() && is_quoted(at) && is_quoted(self.first) {
            // R leaves its column of row names out of the header.
            self.names.insert(0, String::new());
        } else if let Some(names) = fit_names(self.lines[at].text, &self.separator, self.width())
            .filter(|_| self.is_spaced())
        {
            self.names = names;
        }
    }

    /// Rows with unequal numbers of words may still be lined up in columns.
    fn try_alignment(&mut self) {
        let width = |row: &Cells| row.iter().take_while(|cell| !cell.starts_with('#')).count();
        let widths = || self.body().iter().map(width);
        let fits = |it| it == self.width() && (self.header.is_none() || it == self.names.len());
        if !self.is_spaced() || widths().all(fits) {
            return;
        }
        let texts = || self.lines.iter().map(|line| line.text);
        let table: Vec<&str> = texts().skip(self.header.unwrap_or(self.first)).collect();
        let Some(aligned) = separator::aligned(&table, widths().min().unwrap_or(0)) else { return };
        let rows: Vec<Cells> = texts().map(|line| aligned.split(line)).collect();
        let names = self.header.map(|at| owned(&rows[at])).unwrap_or_default();
        if names.iter().all(|name| !name.is_empty()) {
            self.pattern = Pattern::of(&rows[self.first..]);
            (self.separator, self.rows, self.names) = (aligned, rows, names);
        }
    }

    /// One cell, or the wrong number of words, above rows that agree is a title and no header.
    fn demote_title(&mut self) {
        let rows_agree =
            self.width() > 0 && self.body().iter().all(|row| row.len() == self.width());
        if rows_agree
            && self.names.len() != self.width()
            && (self.names.len() == 1 || self.is_spaced())
        {
            (self.header, self.names) = (None, Vec::new());
        }
    }

    /// Takes the names from the last comment above the rows, if it has one for each column.
    fn read_comment(&mut self, comments: &[Record]) {
        let first = self.lines.get(self.first).map_or(0, |row| row.line);
        let last =
            comments.iter().rfind(|it| it.line < first && it.text.contains(char::is_alphanumeric));
        let line = last.map(|comment| comment.text.trim().trim_start_matches('#'));
        let names = line.and_then(|line| fit_names(line, &self.separator, self.width()));
        self.names =
            names.filter(|names| !names.iter().all(|name| is_number(name))).unwrap_or_default();
    }

    /// Returns the last line, counted from 0, that is passed over although it might be a row.
    fn doubtful_line(&self) -> Option<usize> {
        let is_doubtful = |&at: &usize| match self.header {
            Some(header) if at >= header => at > header,
            _ => has_numbers(&self.rows[at]) && self.rows[at].len() == self.width(),
        };
        (0..self.first).rfind(is_doubtful).map(|at| self.lines[at].line)
    }

    fn finish(mut self, end: usize, decimal: Option<Mark>) -> Layout {
        let mut names = std::mem::take(&mut self.names);
        if names.is_empty() {
            names.resize(self.width().max(1), String::new());
        }
        let column = |at: usize| self.body().iter().filter_map(move |row| row.get(at));
        while names.len() > 1
            && names[names.len() - 1].is_empty()
            && column(names.len() - 1).all(|cell| cell.is_empty())
        {
            names.pop();
        }
        let decimals = decimal_marks(self.body(), names.len(), &self.separator, decimal);
        let heading = |(at, (name, decimal))| {
            let numeric = self.pattern.0.get::<usize>(at).copied();
            Heading {
                name,
                numeric: numeric.unwrap_or_else(|| column(at).any(|cell| is_number(cell))),
                decimal,
            }
        };
        let columns = names.into_iter().zip(decimals).enumerate().map(heading).collect();
        let (start, line) =
            self.lines.get(self.first).map_or((end, 0), |row| (row.start, row.line));
        Layout {
            passed_over: self.doubtful_line(),
            separator: self.separator,
            columns,
            start,
            line,
        }
    }
}

/// Takes each column's decimal mark from its own cells, else from the other columns', else from
/// the separator: semicolons go with decimal commas.
fn decimal_marks(
    rows: &[Cells],
    width: usize,
    separator: &Separator,
    stated: Option<Mark>,
) -> Vec<Decimal> {
    if let Some(mark) = stated {
        return vec![Decimal { mark, stated: true }; width];
    }
    let shown = |at: usize| {
        let marked = rows.iter().filter_map(|row| row.get(at)).filter(|c| c.contains(['.', ',']));
        marked.filter_map(|cell| number::read(cell)).find_map(|it| it.mark.filter(|_| !it.doubtful))
    };
    let own: Vec<Option<Mark>> = (0..width).map(shown).collect();
    let any_comma = || rows.iter().flatten().any(|cell| cell.contains(',') && is_number(cell));
    let usual =
        if *separator == Separator::Byte(b';') && any_comma() { Mark::Comma } else { Mark::Point };
    let general = own.iter().flatten().next().copied().unwrap_or(usual);
    own.into_iter().map(|mark| Decimal { mark: mark.unwrap_or(general), stated: false }).collect()
}
