//! Reads a cell as a number, whichever way its author writes them.

use unicode_normalization::UnicodeNormalization;

/// What stands before the decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

/// The decimal mark of a column, and whether the user stated it.
#[derive(Debug, Clone, Copy)]
pub struct Decimal {
    pub mark: Mark,
    pub stated: bool,
}

/// Why a cell gives no number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unreadable {
    /// It is missing, text or not finite.
    NotANumber,
    /// Its mark may set off thousands or decimals, as in `1,234`.
    Ambiguous,
}

/// The way out of a missing value.
pub const DROP: &str = "correct it, or skip such rows with --drop-missing";

impl Unreadable {
    /// Says what is wrong with `cell`, and what to do.
    pub fn explain(self, cell: &str) -> String {
        match self {
            Self::NotANumber if cell.is_empty() => format!("the cell is empty; {DROP}"),
            Self::NotANumber => format!("`{cell}` is not a finite number; {DROP}"),
            Self::Ambiguous => format!(
                "the mark in `{cell}` may set off thousands or decimals; \
                 give --decimal point or --decimal comma"
            ),
        }
    }
}

/// A cell read on its own.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub value: f64,
    /// The decimal mark that it shows.
    pub mark: Option<Mark>,
    /// Whether that mark could also set off thousands.
    pub doubtful: bool,
}

impl Decimal {
    #[inline]
    pub fn parse(self, cell: &str) -> Result<f64, Unreadable> {
        let plain = match self.mark {
            Mark::Point => cell.parse().ok(),
            Mark::Comma => parse_with_comma(cell),
        };
        match plain {
            Some(value) if f64::is_finite(value) => Ok(value),
            _ => self.parse_unusual(cell),
        }
    }

    #[cold]
    fn parse_unusual(self, cell: &str) -> Result<f64, Unreadable> {
        let reading = read(cell).ok_or(Unreadable::NotANumber)?;
        if !reading.doubtful || reading.mark == Some(self.mark) {
            Ok(reading.value)
        } else if self.stated {
            Ok((reading.value * 1000.0).round())
        } else {
            Err(Unreadable::Ambiguous)
        }
    }
}

fn parse_with_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; 40];
    let swapped = buffer.get_mut(..cell.len())?;
    for (to, from) in swapped.iter_mut().zip(cell.bytes()) {
        *to = match from {
            b',' => b'.',
            b'.' => return None,
            other => other,
        };
    }
    std::str::from_utf8(swapped).ok()?.parse().ok()
}

/// Tells whether a cell is a finite number under either decimal mark.
pub fn is_number(cell: &str) -> bool {
    cell.parse().is_ok_and(f64::is_finite) || read(cell).is_some()
}

/// Reads a finite number with either decimal mark, marks between its thousands, a typographic minus,
/// Fortran's `D` exponent, or a comment after it.
pub fn read(cell: &str) -> Option<Reading> {
    if cell.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let mut text = String::with_capacity(cell.len());
    for character in cell.split(" #").next()?.trim_end().chars() {
        match character {
            '\u{2212}' | '\u{2013}' => text.push('-'),
            '\u{a0}' | '\u{202f}' | '\u{2009}' | '\u{2019}' => text.push('\''),
            'D' | 'd' | 'E' => text.push('e'),
            '\u{ff01}'..='\u{ff5e}' => text.extend(character.nfkc()),
            other => text.push(other),
        }
    }
    let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let (sign, digits) = mantissa.split_at(usize::from(mantissa.starts_with(['+', '-'])));
    let last_mark = digits.rfind(['.', ',']);
    let decimal = last_mark.filter(|&at| !digits[..at].contains(&digits[at..=at]));
    let (whole, decimals) = decimal.map_or((digits, ""), |at| (&digits[..at], &digits[at + 1..]));
    let groups: Vec<&str> = whole.split(['.', ',', '\'']).collect();
    let can_lead = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
    if groups.len() > 1 && !(can_lead && groups[1..].iter().all(|group| group.len() == 3)) {
        return None;
    }
    let value: f64 = format!("{sign}{}.{decimals}{exponent}", groups.concat()).parse().ok()?;
    value.is_finite().then(|| Reading {
        value,
        mark: decimal.map(|at| if &digits[at..=at] == "," { Mark::Comma } else { Mark::Point }),
        doubtful: groups.len() == 1 && can_lead && decimals.len() == 3 && exponent.is_empty(),
    })
}

/// Tells whether a cell is one of the usual signs for a value that is absent or not finite.
pub fn is_missing(cell: &str) -> bool {
    const SIGNS: [&str; 18] = [
        "na", "n/a", "nan", "null", "none", "missing", "inf", "infinity", "<na>", "#n/a", "#nv",
        "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#wert!",
    ];
    let unsigned = cell.trim_start_matches(['+', '-']);
    cell.chars().all(|c| "-.?\u{2013}\u{2014}".contains(c))
        || SIGNS.iter().any(|sign| unsigned.eq_ignore_ascii_case(sign))
}
