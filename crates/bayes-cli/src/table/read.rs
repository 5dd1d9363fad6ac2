//! Streams the rows of a table to a visitor, in order and in constant memory.

use rayon::prelude::*;

use super::{
    Column, Field, Kind, Table,
    block::{Block, Plan, Stop, ends_in_gap},
    describe,
    labels::Labels,
    layout::Layout,
    number::is_number,
    records::{Records, Separator, is_blank, is_comment},
    text::Text,
};
use crate::failure::{Failure, Outcome};

/// The most numbers that are held in memory at once: 2 GiB of them.
const MAX_HELD: usize = 1 << 28;

/// One row's fields, numbered as in the call to [`Table::read`].
pub struct Row<'a> {
    values: &'a [f64],
    block: &'a Block,
    /// The line in the file, counted from 1.
    pub line: usize,
}

impl Row<'_> {
    /// Returns the value of a field of numbers. It is finite.
    #[inline]
    pub fn number(&self, field: usize) -> f64 {
        self.values[field]
    }

    /// Returns every field's value, for fields that are all numbers.
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        self.values
    }

    /// Returns the index of a label. Labels count from 0, in order of appearance.
    #[inline]
    pub fn label(&self, field: usize) -> usize {
        self.values[field] as usize
    }

    /// Returns the cell of a field of text.
    pub fn text(&self, field: usize) -> &str {
        self.block.text(self.values[field])
    }
}

/// What a pass over a table found.
#[derive(Debug)]
pub struct Read {
    /// For each field, its labels in order of appearance; none for other kinds of field.
    pub labels: Vec<Vec<String>>,
}

/// The state of a pass, which takes parsed blocks in order.
struct Pass<'a, V> {
    name: &'a str,
    fields: &'a [Field],
    visit: V,
    labels: Vec<Labels>,
    values: Vec<f64>,
    sums: Vec<f64>,
    line: usize,
    rows: usize,
    dropped: usize,
    /// The line of a row of totals that was left out.
    totals: Option<usize>,
    /// The line and the index of the first row that is labelled like a summary.
    summary: Option<(usize, usize)>,
    summaries: usize,
}

impl<V: FnMut(&Row) -> Outcome> Pass<'_, V> {
    /// Visits the rows of `block`, and returns the rest of its text if the table ends in it.
    fn take(&mut self, mut block: Block) -> Outcome<Option<String>> {
        let width = self.fields.len();
        let mut summaries = block.summaries.iter().peekable();
        for (index, line) in block.lines.iter().enumerate() {
            let line = self.line + line + 1;
            let mut values = &block.values[index * width..][..width];
            if summaries.next_if_eq(&&index).is_some() {
                if self.adds_up(values) {
                    self.totals = Some(line);
                    continue;
                }
                self.summary.get_or_insert((line, self.rows));
                self.summaries += 1;
            }
            self.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            if !self.labels.is_empty() {
                self.values.copy_from_slice(values);
                for (at, field) in self.fields.iter().enumerate() {
                    if field.kind == Kind::Label {
                        self.values[at] = self.labels[at].index(block.text(values[at])) as f64;
                    }
                }
                values = &self.values;
            }
            (self.visit)(&Row { values, block: &block, line })
                .map_err(|failure| failure.at(format_args!("{}, line {line}", self.name)))?;
            self.rows += 1;
        }
        self.dropped += block.dropped;
        match block.stop.take() {
            Some((line, Stop::Fault(message))) => Err(Failure::input(format!(
                "{}, line {}{message}",
                self.name,
                self.line + line + 1
            ))),
            Some((line, Stop::End(rest))) => {
                self.line += line;
                Ok(Some(rest))
            }
            None => {
                self.line += block.line_count;
                Ok(None)
            }
        }
    }

    fn adds_up(&self, values: &[f64]) -> bool {
        let numeric = || (0..values.len()).filter(|&at| self.fields[at].kind == Kind::Number);
        let agrees = |at: usize| (values[at] - self.sums[at]).abs() <= 1e-6 * self.sums[at].abs();
        self.rows > 1 && self.summaries == 0 && numeric().count() > 0 && numeric().all(agrees)
    }

    /// Takes every block of the table. While the pool parses some, this thread visits the ones
    /// before and reads the ones after. Returns what follows the table.
    fn run(&mut self, plan: &Plan, text: &mut Text) -> Outcome<Option<Rest>> {
        let name = self.name;
        let mut after_gap = false;
        let mut next_blocks = |text: &mut Text, count: usize| -> Outcome<Vec<(String, bool)>> {
            let mut blocks = Vec::new();
            while blocks.len() < count {
                let Some(block) = text.block().map_err(|error| Failure::file(name, error))? else {
                    break;
                };
                let gap = std::mem::replace(&mut after_gap, ends_in_gap(&block));
                blocks.push((block, gap));
            }
            Ok(blocks)
        };
        // A small file never starts the threads.
        let Some((first, _)) = next_blocks(text, 1)?.pop() else { return Ok(None) };
        let rest = self.take(plan.parse(&first, false))?;
        if rest.is_some() || text.is_spent() {
            return Ok(rest.map(|rest| Rest { text: rest, is_last: text.is_spent() }));
        }
        let count = 4 * rayon::current_num_threads().min(16);
        let (mut unparsed, mut parsed) = (next_blocks(text, count)?, Vec::new());
        while !(unparsed.is_empty() && parsed.is_empty()) {
            let (mut ready, mut rest) = (std::mem::take(&mut parsed).into_iter(), None);
            let following = rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    let blocks = unparsed.par_iter().map(|(text, gap)| plan.parse(text, *gap));
                    blocks.collect_into_vec(&mut parsed);
                });
                for block in ready.by_ref() {
                    rest = self.take(block)?;
                    if rest.is_some() {
                        return Ok(Vec::new());
                    }
                }
                next_blocks(text, count)
            })?;
            if let Some(rest) = rest {
                let is_last = ready.len() == 0 && unparsed.is_empty() && text.is_spent();
                return Ok(Some(Rest { text: rest, is_last }));
            }
            unparsed = following;
        }
        Ok(None)
    }
}

/// The text from the end of a table to the end of its block.
struct Rest {
    text: String,
    /// Whether the file ends there too.
    is_last: bool,
}

/// Tells whether `text` is prose, in which no line could be a row.
fn is_footnote(text: &str, layout: &Layout) -> bool {
    let lines = Records::new(text).map(|record| record.text);
    lines.filter(|line| !is_blank(line) && !is_comment(line)).all(|line| {
        let (cells, words) = (layout.separator.split(line), Separator::Spaces.split(line));
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let is_row_like = filled == layout.columns.len() && (filled > 1 || words.len() < 3);
        !is_row_like && !cells.iter().chain(words.first()).any(|cell| is_number(cell))
    })
}

/// Moves `text` past the table that starts it, and returns how many lines that took.
pub(super) fn skip_table(layout: &Layout, text: &mut Text) -> std::io::Result<usize> {
    let plan = Plan { layout, fields: &[], drop_missing: true, exact_labels: true };
    let (mut lines, mut after_gap) = (0, false);
    while let Some(block) = text.block()? {
        let parsed = plan.parse(&block, after_gap);
        match parsed.stop {
            Some((line, Stop::End(rest))) => {
                text.unread(&rest);
                return Ok(lines + line);
            }
            Some((_, Stop::Fault(message))) => {
                return Err(std::io::Error::other(format!("in an earlier table{message}")));
            }
            None => (lines, after_gap) = (lines + parsed.line_count, ends_in_gap(&block)),
        }
    }
    Ok(lines)
}

impl Table<'_> {
    /// Hands `visit` the `fields` of each row, in order. A failure that it returns is reported with
    /// the file and the line. A table with no rows is refused.
    pub fn read(mut self, fields: &[Field], visit: impl FnMut(&Row) -> Outcome) -> Outcome<Read> {
        let (name, layout, inputs) = (&self.name, &self.layout, self.inputs);
        let has_labels = fields.iter().any(|field| field.kind == Kind::Label);
        let mut pass = Pass {
            name,
            fields,
            visit,
            labels: fields.iter().filter(|_| has_labels).map(|_| Labels::default()).collect(),
            values: vec![0.0; fields.len()],
            sums: vec![0.0; fields.len()],
            line: self.line,
            rows: 0,
            dropped: 0,
            totals: None,
            summary: None,
            summaries: 0,
        };
        let exact_labels = inputs.format.exact_labels;
        let plan = Plan { layout, fields, drop_missing: self.drop_missing, exact_labels };
        if let Some(rest) = pass.run(&plan, &mut self.text)?.filter(|_| !self.picked) {
            if !(rest.is_last && is_footnote(&rest.text, layout)) {
                return Err(Failure::input(format!(
                    "{name} holds several tables, since a new one starts at line {}; \
                     pick one, as in {name}#1",
                    pass.line + 1
                )));
            }
            inputs.warn(format!("{name}: the text from line {} on is not read", pass.line + 1));
        }
        let Pass { rows, dropped, totals, summary, summaries, labels, .. } = pass;
        let one_by_one = fields.iter().all(|field| field.kind == Kind::Text);
        if let Some((line, _)) = summary
            .filter(|it| it.1 > 1 && it.1 + summaries == rows && summaries < 3 && !one_by_one)
        {
            return Err(Failure::input(format!(
                "{name}, line {line}: this looks like a summary of the rows above; \
                 delete it, or keep it with --exact-labels"
            )));
        }
        if rows == 0 {
            let why = if dropped > 0 { ": every row has a missing value" } else { "" };
            return Err(Failure::input(format!("{name} has no rows of data{why}")));
        }
        if let Some(line) = totals {
            inputs.warn(format!("{name}: line {line} holds the totals, and is left out"));
        }
        inputs.note_dropped(name, dropped);
        if let Some((first, second)) =
            labels.iter().find_map(Labels::twins).filter(|_| !exact_labels)
        {
            return Err(Failure::input(format!(
                "{name}: the labels `{first}` and `{second}` may be one; \
                 spell them alike, or keep them apart with --exact-labels"
            )));
        }
        inputs.note_rows(name, rows);
        let mut labels: Vec<_> = labels.into_iter().map(|labels| labels.names).collect();
        labels.resize(fields.len(), Vec::new());
        Ok(Read { labels })
    }

    /// Returns the numbers of each of `columns`.
    pub fn numbers(self, columns: &[Column]) -> Outcome<Vec<Vec<f64>>> {
        let fields: Vec<Field> = columns.iter().map(|column| column.numbers()).collect();
        let mut lists = vec![Vec::new(); columns.len()];
        self.read(&fields, |row| {
            lists.iter_mut().zip(row.numbers()).for_each(|(list, &value)| list.push(value));
            check_held(lists.first().map_or(0, Vec::len) * columns.len())
        })?;
        Ok(lists)
    }

    /// Hands `visit` each number of `columns`, with its column's place in that list. The columns may
    /// differ in length: empty cells end the shorter ones.
    pub fn read_ragged(self, columns: &[Column], mut visit: impl FnMut(usize, f64)) -> Outcome {
        let fields: Vec<_> =
            columns.iter().map(|&column| Field { column, kind: Kind::Ragged }).collect();
        let names: Vec<_> = columns.iter().map(|column| describe(&self.layout, column.0)).collect();
        let (mut ended, drop_missing) = (vec![None; columns.len()], self.drop_missing);
        let (inputs, name, mut holes) = (self.inputs, self.name.clone(), 0);
        self.read(&fields, |row| {
            for (at, &value) in row.numbers().iter().enumerate() {
                if value.is_nan() {
                    ended[at].get_or_insert(row.line);
                    continue;
                }
                match ended[at].take() {
                    Some(line) if !drop_missing => {
                        return Err(Failure::input(format!(
                            "{} goes on after its empty cell on line {line}; \
                             fill that in, or skip it with --drop-missing",
                            names[at]
                        )));
                    }
                    hole => holes += usize::from(hole.is_some()),
                }
                visit(at, value);
            }
            Ok(())
        })?;
        if holes > 0 {
            inputs.warn(format!("{name}: {holes} gaps inside the columns were skipped"));
        }
        Ok(())
    }

    /// Returns the whole table as rows of numbers, without a first column that only names the rows.
    /// No row is ever dropped, since that would shift the others.
    pub fn matrix(mut self) -> Outcome<Vec<Vec<f64>>> {
        let headings = &self.layout.columns;
        let unnamed_index =
            headings[0].name.is_empty() && headings.iter().any(|it| !it.name.is_empty());
        let skipped = usize::from(headings.len() > 1 && (unnamed_index || !headings[0].numeric));
        let fields: Vec<Field> = self.columns().skip(skipped).map(Column::numbers).collect();
        let mut rows = Vec::new();
        self.drop_missing = false;
        self.read(&fields, |row| {
            rows.push(row.numbers().to_vec());
            check_held(rows.len() * fields.len())
        })?;
        Ok(rows)
    }
}

fn check_held(count: usize) -> Outcome {
    if count <= MAX_HELD {
        return Ok(());
    }
    Err(Failure::input(format!("this analysis holds its data in memory, up to {MAX_HELD} numbers")))
}
