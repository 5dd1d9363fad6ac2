//! Takes the first lines of a table, from which its layout is found.

use super::{
    number::is_number,
    records::{Record, Records, Separator, is_blank, is_comment},
    separator,
};

/// The most lines, comments aside, that are looked at.
const MAX_LINES: usize = 300;

/// The first lines of a table.
pub struct Sample<'a> {
    /// The lines that are neither blank nor comments.
    pub lines: Vec<Record<'a>>,
    pub comments: Vec<Record<'a>>,
    /// The separator that suits each line, if it holds a number.
    pub votes: Vec<Option<Separator>>,
}

impl<'a> Sample<'a> {
    /// Takes lines from number `first`, counted from 0, up to the start of a second table.
    pub fn of(text: &'a str, first: usize) -> Self {
        let mut sample = Self { lines: Vec::new(), comments: Vec::new(), votes: Vec::new() };
        let mut after_gap = false;
        for record in Records::new(text).skip_while(|record| record.line < first) {
            let comment = is_comment(record.text);
            if comment && record.text.starts_with("#:") && sample.votes.iter().any(Option::is_some)
            {
                break;
            }
            if comment || is_blank(record.text) || is_hint(record.text) {
                sample.comments.extend(comment.then_some(record));
                after_gap = true;
                continue;
            }
            let vote = separator::of_line(record.text);
            if sample.lines.len() == MAX_LINES
                || after_gap && vote.is_none() && sample.ends_a_table()
            {
                break;
            }
            sample.lines.push(record);
            sample.votes.push(vote);
            after_gap = false;
        }
        sample
    }

    /// Tells whether the last lines are surely rows, and not numbers in a preamble.
    fn ends_a_table(&self) -> bool {
        let Some(Some(separator)) = self.votes.last() else { return false };
        let run =
            self.votes.iter().rev().take_while(|vote| vote.as_ref() == Some(separator)).count();
        let (above, rows) = self.lines.split_at(self.lines.len() - run);
        let cells = separator.split(rows[run - 1].text);
        let has_header = *separator != Separator::Spaces
            && above.last().is_some_and(|line| separator.split(line.text).len() == cells.len());
        run >= 2 && (has_header || cells.iter().all(|cell| is_number(cell)))
    }
}

/// Excel's `sep=;`, which says no more than the rows do.
fn is_hint(line: &str) -> bool {
    line.trim_matches('"').strip_prefix("sep=").is_some_and(|rest| rest.len() == 1)
}
