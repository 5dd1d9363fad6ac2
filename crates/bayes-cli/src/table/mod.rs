//! The one reader of tables. Start at [`Inputs::table`].
//!
//! ```text
//! let table = inputs.table(path)?;
//! let fields = [table.column("height")?.numbers(), table.column("site")?.labels()];
//! let read = table.read(&fields, |row| Ok(groups.push(row.label(1), row.number(0))))?;
//! ```

mod block;
mod header;
mod labels;
mod layout;
mod number;
mod read;
mod records;
mod sample;
mod separator;
#[cfg(test)]
mod tests;
mod text;

use std::io;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{
    failure::{Failure, Outcome},
    inputs::Inputs,
};
use labels::{fold, fold_loosely};
use layout::Layout;
pub use number::{Decimal, Mark, Unreadable};
use records::{Records, Separator, is_comment};
pub use text::read_to_string;
use text::{MAX_LINE, Text};

/// How tables are read, where the file alone does not say.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Reading tables")]
pub struct Format {
    /// Skip rows in which a cell that is used is missing or not a finite number
    #[arg(long)]
    pub drop_missing: bool,
    /// Take labels as written, even `NA`, `Total`, or two that differ only in letter case
    #[arg(long)]
    exact_labels: bool,
    /// What separates the cells [default: found from the file]
    #[arg(long, value_name = "S", value_parser = separators())]
    separator: Option<Separator>,
    /// The decimal mark [default: found from the file]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
    /// The line that names the columns, or 0 if none does [default: found from the file]
    #[arg(long, value_name = "LINE")]
    header: Option<usize>,
}

fn separators() -> impl TypedValueParser<Value = Separator> {
    PossibleValuesParser::new(["comma", "semicolon", "tab", "bar", "space"]).map(|name| match name
        .as_str()
    {
        "comma" => Separator::Byte(b','),
        "semicolon" => Separator::Byte(b';'),
        "tab" => Separator::Byte(b'\t'),
        "bar" => Separator::Byte(b'|'),
        _ => Separator::Spaces,
    })
}

impl Format {
    /// Returns the name of an option that was given, if any was.
    pub fn given(&self) -> Option<&'static str> {
        let options = [
            ("--drop-missing", self.drop_missing),
            ("--exact-labels", self.exact_labels),
            ("--separator", self.separator.is_some()),
            ("--decimal", self.decimal.is_some()),
            ("--header", self.header.is_some()),
        ];
        options.into_iter().find(|option| option.1).map(|option| option.0)
    }
}

/// An open table, whose header has been read.
pub struct Table<'a> {
    inputs: &'a Inputs,
    name: String,
    text: Text,
    layout: Layout,
    /// How many lines come before the first row.
    line: usize,
    /// Whether the user picked this table of several.
    picked: bool,
    drop_missing: bool,
}

/// A column of a [`Table`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Column(usize);

/// A column, and what to read it as.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    column: Column,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Number,
    /// Numbers, where an empty cell is NaN.
    Ragged,
    Label,
    Text,
}

impl Column {
    /// Reads the cells as finite numbers.
    pub fn numbers(self) -> Field {
        Field { column: self, kind: Kind::Number }
    }

    /// Reads the cells as labels, which cannot be empty.
    pub fn labels(self) -> Field {
        Field { column: self, kind: Kind::Label }
    }

    /// Reads the cells as they are.
    pub fn text(self) -> Field {
        Field { column: self, kind: Kind::Text }
    }
}

impl<'a> Table<'a> {
    /// Opens table number `pick`, counted from 1, of `source`; or its only one.
    pub fn new(
        inputs: &'a Inputs,
        name: String,
        source: Box<dyn io::Read>,
        pick: Option<usize>,
    ) -> Outcome<Self> {
        let mut text = Text::new(source);
        let mut line = 0;
        let mut open = |text: &mut Text, number: usize| -> io::Result<Layout> {
            let head = read_head(text)?;
            if head.is_empty() && number > 1 {
                return Err(io::Error::other(format!("its last table is number {}", number - 1)));
            }
            let wanted = number == pick.unwrap_or(1);
            let format =
                Format { header: inputs.format.header.filter(|_| wanted), ..inputs.format.clone() };
            let layout = Layout::find(&head, line, &format).map_err(io::Error::other)?;
            text.unread(&head[layout.start..]);
            if let Some(passed) = layout.passed_over.filter(|_| wanted) {
                let passed = line + passed + 1;
                inputs.warn(format!("{name}: line {passed} is read as part of the heading"));
            }
            line += layout.line;
            if !wanted {
                line += read::skip_table(&layout, text)?;
            }
            Ok(layout)
        };
        let mut number = 1;
        let layout = loop {
            let layout = open(&mut text, number).map_err(|error| Failure::file(&name, error))?;
            if number >= pick.unwrap_or(1) {
                break layout;
            }
            number += 1;
        };
        let drop_missing = inputs.format.drop_missing;
        Ok(Self { inputs, name, text, layout, line, picked: pick.is_some(), drop_missing })
    }

    /// Returns the file's name, for messages.
    pub fn file(&self) -> &str {
        &self.name
    }

    /// Returns every column, from the left.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column> + use<> {
        (0..self.layout.columns.len()).map(Column)
    }

    /// Tells whether no line was taken for the header, though the user did not say that there is none.
    pub fn may_have_numbered_header(&self) -> bool {
        self.inputs.format.header.is_none()
            && self.layout.columns.iter().all(|it| it.name.is_empty())
    }

    /// Returns a column's header, or else its position from 1.
    pub fn name(&self, column: Column) -> String {
        let name = &self.layout.columns[column.0].name;
        if name.is_empty() { (column.0 + 1).to_string() } else { name.clone() }
    }

    /// Returns the decimal mark of a column, to read numbers out of its text.
    pub fn decimal(&self, column: Column) -> Decimal {
        self.layout.columns[column.0].decimal
    }

    /// Returns the column whose header is `name`, in any letter case, if there is one.
    pub fn find(&self, name: &str) -> Outcome<Option<Column>> {
        for key in [str::to_owned, fold, fold_loosely] {
            let wanted = key(name);
            let headings = self.columns().zip(&self.layout.columns);
            let mut found =
                headings.filter(|(_, it)| !wanted.is_empty() && key(&it.name) == wanted);
            match (found.next(), found.next()) {
                (Some((column, _)), None) => return Ok(Some(column)),
                (Some((first, _)), Some((second, _))) => {
                    return Err(Failure::input(format!(
                        "{}: columns {} and {} both go by `{name}`; give the position instead",
                        self.name,
                        first.0 + 1,
                        second.0 + 1
                    )));
                }
                (None, _) => {}
            }
        }
        Ok(None)
    }

    /// Returns the column with this header, in any letter case, or at this position from 1.
    pub fn column(&self, name: &str) -> Outcome<Column> {
        let position =
            name.trim().parse().ok().filter(|at| (1..=self.columns().len()).contains(at));
        (self.find(name)?.or(position.map(|at| Column(at - 1)))).ok_or_else(|| {
            Failure::input(format!("{} has no column `{name}`; {}", self.name, self.choices()))
        })
    }

    /// Returns the column `name`, or the only one if no name is given. `option` is the way to give one.
    pub fn column_or_only(&self, name: Option<&str>, option: &str) -> Outcome<Column> {
        match name {
            Some(name) => self.column(name),
            None if self.columns().len() == 1 => Ok(Column(0)),
            None => Err(Failure::input(format!(
                "{} has several columns, so name one with {option}; {}",
                self.name,
                self.choices()
            ))),
        }
    }

    /// Lists the columns, to end a message.
    pub fn choices(&self) -> String {
        const SHOWN: usize = 30;
        let count = self.columns().len();
        if self.layout.columns.iter().all(|heading| heading.name.is_empty()) {
            return format!(
                "no header was found, so give a position from 1 to {count}, or --header LINE"
            );
        }
        let names: Vec<_> = self.columns().take(SHOWN).map(|column| self.name(column)).collect();
        let more =
            if count > SHOWN { format!(" and {} more", count - SHOWN) } else { String::new() };
        format!("choose from {}{more}", names.join(", "))
    }
}

/// Names a column in a message.
fn describe(layout: &Layout, at: usize) -> String {
    match layout.columns.get(at).map_or("", |heading| &heading.name) {
        "" => format!("column {}", at + 1),
        name => format!("column `{name}`"),
    }
}

/// Reads enough text to find the layout in, and refuses what is not text.
fn read_head(text: &mut Text) -> io::Result<String> {
    let mut head = text.block()?.unwrap_or_default();
    let start = &head.as_bytes()[..head.len().min(4096)];
    let controls = start.iter().filter(|b| b.is_ascii_control() && !b"\t\n\r\x1b".contains(b));
    if controls.count() > 2 + start.len() / 25 {
        return Err(io::Error::other(
            "this is not a text file; export a spreadsheet or a ROOT file as CSV, and unpack an archive",
        ));
    }
    let lines = |head: &str| Records::new(head).filter(|it| !is_comment(it.text)).take(20).count();
    while !text.is_spent() && head.len() < 2 * MAX_LINE && lines(&head) < 20 {
        head.extend(text.block()?);
    }
    Ok(head)
}
