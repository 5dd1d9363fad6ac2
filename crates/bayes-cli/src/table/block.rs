//! Parses one block of rows. Blocks do not depend on each other, so threads can share them.

use std::borrow::Cow;

use super::{
    Field, Kind, describe,
    labels::is_absent,
    layout::Layout,
    number::{DROP, Unreadable, is_missing, is_number},
    records::{Records, Separator, is_blank, is_comment},
};
use crate::output::printable;

/// What to take from each row.
pub struct Plan<'a> {
    pub layout: &'a Layout,
    pub fields: &'a [Field],
    pub drop_missing: bool,
    pub exact_labels: bool,
}

/// The rows of a block, up to the first that stops the reading. Lines count from 0 in the block.
#[derive(Default)]
pub struct Block {
    /// One value for each field of each row. For text it is the index into `texts`.
    pub values: Vec<f64>,
    /// The line of each row.
    pub lines: Vec<usize>,
    /// The rows whose label is a word such as "Total".
    pub summaries: Vec<usize>,
    pub dropped: usize,
    pub line_count: usize,
    pub stop: Option<(usize, Stop)>,
    arena: String,
    texts: Vec<(usize, usize)>,
}

pub enum Stop {
    /// The row is bad; the message follows its line number.
    Fault(String),
    /// Another table, or a footnote, starts here; this is the rest of the block.
    End(String),
}

/// What is wrong with a row.
#[derive(Clone, Copy)]
enum Flaw {
    Short,
    Long,
    Cell(usize, Unreadable),
    Absent(usize),
    Garbled(usize),
}

impl Block {
    /// Returns the text that `value`, of a field that is not numeric, stands for.
    pub fn text(&self, value: f64) -> &str {
        let (start, end) = self.texts[value as usize];
        &self.arena[start..end]
    }
}

/// Tells whether a block ends with a line that is no row.
pub fn ends_in_gap(text: &str) -> bool {
    let text = text.strip_suffix('\n').unwrap_or(text);
    let text = text.strip_suffix('\r').unwrap_or(text);
    text.rsplit(['\n', '\r']).next().is_some_and(|line| is_blank(line) || is_comment(line))
}

impl Plan<'_> {
    /// Parses `text`, which comes `after_gap` if the line before it is no row.
    pub fn parse(&self, text: &str, mut after_gap: bool) -> Block {
        let mut block = Block::default();
        let (mut records, mut cells) = (Records::new(text), Vec::new());

        for record in records.by_ref() {
            let end = || Some((record.line, Stop::End(text[record.start..].into())));
            if is_comment(record.text) || is_blank(record.text) {
                if record.text.starts_with("#:") {
                    block.stop = end();
                    break;
                }
                after_gap = true;
                continue;
            }
            self.layout.separator.split_into(record.text, &mut cells);
            if std::mem::take(&mut after_gap) && self.is_heading(&cells) {
                block.stop = end();
                break;
            }
            let taken = block.values.len();
            match self.take(&cells, &mut block) {
                Ok(()) => {
                    if !self.exact_labels
                        && cells.iter().find(|it| !it.is_empty()).is_some_and(|it| is_summary(it))
                    {
                        block.summaries.push(block.lines.len());
                    }
                    block.lines.push(record.line);
                }
                Err(Flaw::Short | Flaw::Absent(_) | Flaw::Cell(_, Unreadable::NotANumber))
                    if self.drop_missing =>
                {
                    block.values.truncate(taken);
                    block.dropped += 1;
                }
                Err(flaw) => {
                    block.stop = Some((record.line, Stop::Fault(self.explain(flaw, &cells))));
                    break;
                }
            }
        }
        block.line_count = records.line;
        block
    }

    /// Tells whether a line that follows a gap starts something new.
    fn is_heading(&self, cells: &[Cow<str>]) -> bool {
        let columns = &self.layout.columns;
        let is_word = |(cell, at): (&Cow<str>, usize)| {
            !is_missing(cell) && (cells.len() != columns.len() || columns[at].numeric)
        };
        columns.iter().any(|column| column.numeric)
            && !cells.iter().any(|cell| is_number(cell))
            && cells.iter().zip(0..).any(is_word)
    }

    #[inline]
    fn take(&self, cells: &[Cow<str>], block: &mut Block) -> Result<(), Flaw> {
        if cells.len() != self.layout.columns.len() {
            self.check_width(cells)?;
        }
        for field in self.fields {
            let at = field.column.0;
            let cell = cells.get(at).map_or("", AsRef::as_ref);
            let value = match field.kind {
                Kind::Ragged if cell.is_empty() => f64::NAN,
                Kind::Number | Kind::Ragged => match self.layout.columns[at].decimal.parse(cell) {
                    Ok(value) => value,
                    Err(Unreadable::NotANumber)
                        if field.kind == Kind::Ragged && self.drop_missing =>
                    {
                        block.dropped += 1;
                        f64::NAN
                    }
                    Err(why) => return Err(Flaw::Cell(at, why)),
                },
                Kind::Label if cell.is_empty() => {
                    return Err(Flaw::Cell(at, Unreadable::NotANumber));
                }
                Kind::Label if !self.exact_labels && is_absent(cell) => {
                    return Err(Flaw::Absent(at));
                }
                Kind::Label if cell.contains('\u{fffd}') => return Err(Flaw::Garbled(at)),
                Kind::Label | Kind::Text => {
                    block.texts.push((block.arena.len(), block.arena.len() + cell.len()));
                    block.arena.push_str(cell);
                    (block.texts.len() - 1) as f64
                }
            };
            block.values.push(value);
        }
        Ok(())
    }

    /// Cells may be left off the end only if no number is, since otherwise any of them could be the
    /// one that is absent. Extra cells must be empty or a comment.
    fn check_width(&self, cells: &[Cow<str>]) -> Result<(), Flaw> {
        let columns = &self.layout.columns;
        if let Some(extra) = cells.get(columns.len()..) {
            let harmless =
                extra.iter().find(|cell| !cell.is_empty()).is_none_or(|c| c.starts_with('#'));
            return if harmless { Ok(()) } else { Err(Flaw::Long) };
        }
        let separated = matches!(self.layout.separator, Separator::Byte(_));
        let ragged = |at| self.fields.iter().any(|it| it.column.0 == at && it.kind == Kind::Ragged);
        let may_lack = |at: usize| !columns[at].numeric || separated && ragged(at);
        let lined_up = matches!(self.layout.separator, Separator::Aligned(_));
        if !lined_up && (cells.len()..columns.len()).all(may_lack) {
            Ok(())
        } else {
            Err(Flaw::Short)
        }
    }

    fn explain(&self, flaw: Flaw, cells: &[Cow<str>]) -> String {
        let (found, width) = (cells.len(), self.layout.columns.len());
        let column = |at| describe(self.layout, at);
        let cell = |at: usize| {
            let shown: String = cells.get(at).map_or("", AsRef::as_ref).chars().take(40).collect();
            printable(&shown).into_owned()
        };
        match flaw {
            Flaw::Short => format!(
                ": the row ends before {}, with {found} of {width} cells; {DROP}",
                column(found)
            ),
            Flaw::Long => format!(
                ": the row has {found} cells but the table has {width}; \
                 put quotes around a cell that holds the separator"
            ),
            Flaw::Cell(at, why) => format!(", {}: {}", column(at), why.explain(&cell(at))),
            Flaw::Absent(at) => format!(
                ", {}: `{}` marks a missing label; {DROP}, or keep it with --exact-labels",
                column(at),
                cell(at)
            ),
            Flaw::Garbled(at) => format!(
                ", {}: `{}` is not in the encoding of the lines above; save the file as UTF-8",
                column(at),
                cell(at)
            ),
        }
    }
}

/// Tells whether a cell, which is not empty, is a word such as "Total".
#[inline]
fn is_summary(label: &str) -> bool {
    if !matches!(label.as_bytes()[0] | 0x20, b't' | b'g' | b's' | b'a' | b'm') {
        return false;
    }
    let label = label.strip_suffix(':').unwrap_or(label);
    ["total", "totals", "grand total", "sum", "average", "mean"]
        .iter()
        .any(|word| label.eq_ignore_ascii_case(word))
}
