//! Results as text, JSON and CSV.

mod csv;
pub mod digits;
mod document;
mod json;
mod record;
mod sparkline;
mod text;

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
};

use anstream::ColorChoice;
use clap::builder::styling::{AnsiColor, Style};

use crate::failure::{Failure, Outcome};
pub use document::{Block, Cell, Document, MAX_ROWS, Sheet};
pub use record::{Place, Record, Records};
pub use sparkline::bars;

/// The version of the JSON's layout.
const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

/// Writes `pieces` to standard output. A reader that has gone away, as `head` does, is no failure.
pub fn print(pieces: impl IntoIterator<Item = Vec<u8>>) -> Outcome {
    let mut out = io::stdout().lock();
    let written = pieces.into_iter().try_for_each(|piece| out.write_all(&piece));
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::file("standard output", error))
        }
        _ => Ok(()),
    }
}

pub fn print_error(message: impl Display) {
    complain("error", AnsiColor::Red, &message.to_string());
}

pub fn print_warnings(warnings: &[String]) {
    first_warnings(warnings).for_each(|warning| complain("warning", AnsiColor::Yellow, &warning));
}

/// Returns as many warnings as people will read, and then the number of the rest.
pub fn first_warnings(warnings: &[String]) -> impl Iterator<Item = String> {
    const SHOWN: usize = 20;
    let rest = (warnings.len() > SHOWN)
        .then(|| format!("{} more; --format json has them all", warnings.len() - SHOWN));
    warnings.iter().take(SHOWN).cloned().chain(rest)
}

fn complain(kind: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let lines: Vec<_> = message.lines().map(printable).collect();
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(anstream::stderr(), "{style}{kind}:{style:#} {}", lines.join("\n"));
}

/// Returns `style` if standard output takes colour, and else no style.
fn styled(style: Style) -> Style {
    let plain = anstream::AutoStream::choice(&io::stdout()) == ColorChoice::Never;
    if plain { Style::new() } else { style }
}

/// Replaces the characters of a user's text that would move a terminal's cursor.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    }
}
