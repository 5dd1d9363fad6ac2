//! Cuts text into records, and records into cells.
//!
//! The `csv` crate is no use here: it knows neither padding before a quote, nor runs of spaces, nor
//! comments, nor an editor's line numbers, and it cannot start in the middle of a file.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memrchr};

use super::number::is_missing;

/// One row of the file: a line, or several if a quoted cell holds line breaks.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    pub text: &'a str,
    /// The offset of its first byte.
    pub start: usize,
    /// How many lines come before it.
    pub line: usize,
}

pub struct Records<'a> {
    text: &'a str,
    /// The offset of the next record.
    pub offset: usize,
    /// How many lines have been passed.
    pub line: usize,
    /// Whether a quote was still open at the end of the text.
    unclosed: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 0, unclosed: false }
    }

    /// Returns where to go on after the quote at `at`: past its cell, if it opens one.
    fn pass_quote(&mut self, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        let opens = at == self.offset || b",;|\t ".contains(&bytes[at - 1]);
        if !opens || is_comment(&self.text[self.offset..at]) {
            return at + 1;
        }
        let Some(length) = quoted_length(&bytes[at..]) else {
            self.unclosed = true;
            return at + 1;
        };
        if bytes.get(at + length).is_some_and(|next| !b",;|\t \r\n".contains(next)) {
            return at + 1;
        }
        let cell = &bytes[at..at + length];
        let ends_line = |pair: &&[u8]| pair[0] == b'\n' || pair[0] == b'\r' && pair[1] != b'\n';
        self.line += cell.windows(2).filter(ends_line).count();
        at + length
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        let (bytes, start, line) = (self.text.as_bytes(), self.offset, self.line);
        if start >= bytes.len() {
            return None;
        }
        let mut end = start;
        loop {
            end = memchr3(b'\n', b'\r', b'"', &bytes[end..]).map_or(bytes.len(), |at| end + at);
            if bytes.get(end) != Some(&b'"') {
                break;
            }
            end = self.pass_quote(end);
        }
        self.offset =
            bytes.len().min(end + 1 + usize::from(matches!(bytes[end..], [b'\r', b'\n', ..])));
        self.line += 1;
        Some(Record { text: &self.text[start..end], start, line })
    }
}

/// Returns the length of the start of `text` that holds only finished records.
pub fn whole_records(text: &str) -> usize {
    let bytes = text.as_bytes();
    // A last `\r` may be half of a `\r\n`.
    let last_end =
        memrchr(b'\n', bytes).or_else(|| memrchr(b'\r', &bytes[..bytes.len().saturating_sub(1)]));
    let lines = &text[..last_end.map_or(0, |at| at + 1)];
    if memchr(b'"', lines.as_bytes()).is_none() {
        return lines.len();
    }
    let mut records = Records::new(lines);
    while let Some(record) = records.next() {
        if records.unclosed {
            return record.start;
        }
    }
    lines.len()
}

/// Returns the length of the quoted cell that starts `bytes`, with both of its quotes.
fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += memchr(b'"', &bytes[end..])? + 1;
        if bytes.get(end) != Some(&b'"') {
            return Some(end);
        }
        end += 1;
    }
}

/// Tells whether a line is a comment. One that starts with `#N/A` or its kin is a row.
#[inline]
pub fn is_comment(line: &str) -> bool {
    if line.as_bytes().first().is_some_and(|&first| first != b'#' && first.is_ascii_graphic()) {
        return false;
    }
    let line = trim(line);
    line.starts_with('#') && !line.split([',', ';', '\t', ' ']).next().is_some_and(is_missing)
}

/// Tells whether a line holds nothing: it is blank, bare separators, a rule or a code fence.
#[inline]
pub fn is_blank(line: &str) -> bool {
    if line.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric)
        || matches!(line.as_bytes(), [b'-', b'0'..=b'9', ..])
    {
        return false;
    }
    let only = |allowed: &str| line.chars().all(|c| c.is_whitespace() || allowed.contains(c));
    // A lone `""` or `---` is how programs write a missing value.
    only(",;|\"\x1a") && line != "\"\""
        || line.len() > 4 && only("-=_+|:") && (line.contains("---") || line.contains("==="))
        || line.starts_with("```")
}

#[inline]
fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}'),
    }
}

/// What stands between the cells of a row.
#[derive(Debug, Clone, PartialEq)]
pub enum Separator {
    /// One ASCII character.
    Byte(u8),
    /// Runs of spaces and tabs.
    Spaces,
    /// Runs of tabs.
    Tabs,
    /// Nothing: cells are lined up, and these character positions are blank between them.
    Aligned(Vec<usize>),
}

impl Separator {
    /// Replaces `cells` by those of `line`, without their padding and quotes.
    #[inline]
    pub fn split_into<'a>(&self, line: &'a str, cells: &mut Vec<Cow<'a, str>>) {
        cells.clear();
        match self {
            // Markdown starts each row with a bar.
            Self::Byte(b'|') => {
                split(line.strip_prefix('|').unwrap_or(line), |b| b == b'|', false, cells);
            }
            Self::Byte(byte) => split(line, |b| b == *byte, false, cells),
            Self::Spaces => split(line, |b| b == b' ' || b == b'\t', true, cells),
            Self::Tabs => split(line, |b| b == b'\t', true, cells),
            Self::Aligned(gaps) => split_aligned(line, gaps, cells),
        }
    }

    /// Returns the cells of `line`.
    pub fn split<'a>(&self, line: &'a str) -> Vec<Cow<'a, str>> {
        let mut cells = Vec::new();
        self.split_into(line, &mut cells);
        cells
    }
}

#[inline]
fn split<'a>(line: &'a str, ends: impl Fn(u8) -> bool, runs: bool, cells: &mut Vec<Cow<'a, str>>) {
    let bytes = line.as_bytes();
    let mut start = 0;
    while start <= bytes.len() {
        let padding = |b: u8| (b == b' ' || b == b'\t') && (runs || !ends(b));
        start += bytes[start..].iter().take_while(|&&b| padding(b)).count();
        if runs && start == bytes.len() {
            break;
        }
        let rest = &bytes[start..];
        let quoted = if rest.first() == Some(&b'"') { quoted_length(rest).unwrap_or(0) } else { 0 };
        let length =
            rest[quoted..].iter().position(|&b| ends(b)).map_or(rest.len(), |n| quoted + n);
        let cell = trim(&line[start..start + length]);
        cells.push(if quoted > 0 && cell.len() == quoted {
            let inner = trim(&cell[1..quoted - 1]);
            if inner.contains('"') { inner.replace("\"\"", "\"").into() } else { inner.into() }
        } else {
            cell.into()
        });
        start += length + 1;
    }
}

/// A row that does not keep to the gaps is left whole, and so is refused for its width.
fn split_aligned<'a>(line: &'a str, gaps: &[usize], cells: &mut Vec<Cow<'a, str>>) {
    let (mut start, mut gaps) = (0, gaps.iter().peekable());
    for (position, (offset, character)) in line.char_indices().enumerate() {
        if gaps.next_if_eq(&&position).is_some() {
            if character != ' ' {
                return *cells = vec![line.into()];
            }
            cells.push(trim(&line[start..offset]).into());
            start = offset;
        }
    }
    cells.push(trim(&line[start..]).into());
    cells.extend(gaps.map(|_| "".into()));
}
