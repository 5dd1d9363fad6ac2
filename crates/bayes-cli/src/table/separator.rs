//! Finds what separates the cells of a table, from its first lines.

use super::{
    number::{self, Mark, is_number},
    records::Separator,
};

/// Returns the separator under which `line` holds the most numbers, if it holds any.
pub fn of_line(line: &str) -> Option<Separator> {
    let numbers =
        |separator: &Separator| separator.split(line).iter().filter(|cell| is_number(cell)).count();
    // The last of equals wins: `1,5;2,5` has two numbers by commas too.
    let present = b",|;\t".iter().filter(|byte| line.as_bytes().contains(byte));
    let counted = present.map(|&byte| (numbers(&Separator::Byte(byte)), Separator::Byte(byte)));
    match counted.max_by_key(|(count, _)| *count) {
        Some((1.., separator)) => Some(separator),
        _ => (numbers(&Separator::Spaces) > 0).then_some(Separator::Spaces),
    }
}

/// Returns the separator of `lines`, which are neither blank nor comments. `votes` holds
/// [`of_line`] of each.
pub fn of_table(lines: &[&str], votes: &[Option<Separator>]) -> Result<Separator, String> {
    // Later lines count for more, since prose comes first. A lone number fits any separator.
    let weight = |separator: &Separator| -> usize {
        let voters = (1..).zip(lines.iter().zip(votes));
        let splits =
            |line: &str| *separator != Separator::Spaces || separator.split(line).len() > 1;
        voters
            .filter(|(_, (line, vote))| vote.as_ref() == Some(separator) && splits(line))
            .map(|(position, _)| position)
            .sum()
    };
    let [comma, bar, semicolon, tab] = b",|;\t".map(Separator::Byte);
    let candidates = [Separator::Spaces, comma, bar, semicolon, tab];
    let (best, separator) =
        (candidates.into_iter().map(|separator| (weight(&separator), separator)))
            .max_by_key(|(weight, _)| *weight)
            .expect("there are candidates");
    let first = votes.iter().position(|vote| best == 0 || vote.as_ref() == Some(&separator));
    let (above, rows) = lines.split_at(first.unwrap_or(0));
    let header = above.iter().zip(votes).rfind(|(_, vote)| vote.is_none()).map(|(line, _)| *line);
    if best == 0 {
        return Ok(without_votes(lines, votes));
    }
    // Lone numbers, with a title such as "Run 12" or a spoilt cell such as "about 1.5".
    let voted = |vote: &Separator| {
        let voters = lines.iter().zip(votes).filter(|voter| voter.1.as_ref() == Some(vote));
        voters.map(|voter| vote.split(voter.0)).collect::<Vec<_>>()
    };
    let lone = voted(&Separator::Spaces).iter().filter(|cells| cells.len() == 1).count();
    let split: Vec<_> = voted(&separator).into_iter().filter(|cells| cells.len() > 1).collect();
    let named_twice = header.is_some_and(|header| separator.split(header).len() > 1);
    if lone >= split.len() + usize::from(named_twice)
        && (!named_twice || separator == Separator::Spaces)
        && split.iter().all(|cells| !cells.iter().all(|cell| is_number(cell)))
    {
        return Ok(ONE_COLUMN);
    }
    match separator {
        Separator::Byte(b',') => comma_or_decimal_comma(header, rows),
        Separator::Byte(b'\t') if tabs_only_align(header, rows) => Ok(Separator::Tabs),
        other => Ok(other),
    }
}

/// No line holds a line feed outside quotes, so this leaves each whole.
pub const ONE_COLUMN: Separator = Separator::Byte(b'\n');

/// Chooses for a table of one column, or with no number in it.
fn without_votes(lines: &[&str], votes: &[Option<Separator>]) -> Separator {
    let header = &lines[..votes.iter().position(Option::is_some).unwrap_or(lines.len())];
    let has_numbers = header.len() < lines.len();
    let splits = |byte: &u8| header.last().is_some_and(|line| line.as_bytes().contains(byte));
    match b"\t;|,".iter().copied().find(splits) {
        Some(byte) if !has_numbers => Separator::Byte(byte),
        _ => ONE_COLUMN,
    }
}

/// In `1,5` and `north 0,74 1,00` the commas may be decimal ones.
fn comma_or_decimal_comma(header: Option<&str>, rows: &[&str]) -> Result<Separator, String> {
    let comma = Separator::Byte(b',');
    let has_decimal_comma = |word: &str| {
        !word.ends_with(',') && number::read(word).is_some_and(|it| it.mark == Some(Mark::Comma))
    };
    let words = || rows.iter().flat_map(|row| row.split_ascii_whitespace());
    if header.is_some_and(|header| comma.split(header).len() > 1)
        || !words().all(|word| !word.contains(',') || has_decimal_comma(word))
    {
        return Ok(comma);
    }
    let one_column = rows.iter().all(|row| is_number(row.trim()));
    let padded =
        |word: &str| word.split(',').nth(1).is_some_and(|d| d.len() > 1 && d.starts_with('0'));
    match (one_column, header.is_some() || words().any(padded)) {
        (true, true) => Ok(ONE_COLUMN),
        (true, false) => Ok(comma),
        (false, true) => Ok(Separator::Spaces),
        (false, false) => Err(format!(
            "the commas in `{}` may separate columns or decimals; \
             give --separator comma or --separator space",
            rows[0].trim()
        )),
    }
}

/// Tells whether repeated tabs line the columns up, rather than stand around empty cells.
fn tabs_only_align(header: Option<&str>, rows: &[&str]) -> bool {
    let lines = || header.iter().chain(rows);
    let even = |separator: Separator| {
        let width = separator.split(rows[0]).len();
        lines().all(|line| separator.split(line.trim_end()).len() == width)
    };
    lines().any(|line| line.trim_end().contains("\t\t"))
        && even(Separator::Tabs)
        && !even(Separator::Byte(b'\t'))
}

/// Returns the layout of `lines` if they are lined up in at least `least` columns.
pub fn aligned(lines: &[&str], least: usize) -> Option<Separator> {
    let mut used = Vec::new();
    for line in lines {
        for (position, character) in line.chars().enumerate() {
            if character == '\t' || character == '"' {
                return None;
            }
            used.resize(used.len().max(position + 1), false);
            used[position] |= character != ' ';
        }
    }
    let first = used.iter().position(|&used| used)?;
    let gaps: Vec<usize> =
        (first..used.len() - 1).filter(|&at| !used[at] && used[at + 1]).collect();
    (gaps.len() + 1 >= least.max(2)).then_some(Separator::Aligned(gaps))
}
