//! Reading chains that any program wrote.

use std::{collections::HashMap, fs, path::Path};

use rayon::prelude::*;

use super::{NAMES_COMMENT, names};
use crate::{Draws, Error};

impl Draws {
    /// Reads Stan CSV files, one chain in each. `m.1.2` becomes `m[1,2]`. Saved warm-up is dropped,
    /// and the sampler's columns, which end in `__`, are kept apart from the quantities.
    ///
    /// # Errors
    ///
    /// [`Error::File`] for a file that is unreadable, malformed, a copy of another, or unlike the
    /// first in its columns or length; [`Error::Core`] if there are no files.
    pub fn read_stan_csv(paths: &[impl AsRef<Path> + Sync]) -> Result<Self, Error> {
        let read = |path: &Path| {
            let bytes = fs::read(path).map_err(|error| Error::file(path, error))?;
            parse(&String::from_utf8_lossy(&bytes)).map_err(|reason| Error::file(path, reason))
        };
        let files: Vec<_> = paths.par_iter().map(|path| read(path.as_ref())).collect();
        let mut files = files.into_iter().zip(paths);
        let (first, first_path) =
            files.next().ok_or_else(|| Error::input("give at least one file of draws"))?;
        let mut draws = first?;
        draws.is_foreign = true;
        for (chain, path) in files {
            let (mut chain, first) = (chain?, first_path.as_ref().display());
            let refuse = |reason: String| Err(Error::file(path.as_ref(), reason));
            if (&chain.names, &chain.statistics) != (&draws.names, &draws.statistics) {
                return refuse(format!("its columns differ from those of {first}"));
            }
            if chain.len() != draws.len() {
                let (len, wanted) = (chain.len(), draws.len());
                return refuse(format!("it has {len} draws, but {first} has {wanted}"));
            }
            // A copy would double the effective sample size. Still chains are for `check` to name.
            let rows = &chain.rows()[0];
            let moves = rows[chain.width()..] != rows[..rows.len() - chain.width()];
            if let Some(twin) = draws.rows().iter().position(|other| moves && other == rows) {
                let twin = paths[twin].as_ref().display();
                return refuse(format!("it repeats the draws of {twin}; give each chain once"));
            }
            draws.rows_mut().append(chain.rows_mut());
        }
        Ok(draws)
    }
}

fn parse(text: &str) -> Result<Draws, String> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let mut lines = lines.filter(|(line, _)| !line.is_empty()).peekable();
    let comments = std::iter::from_fn(|| lines.next_if(|(line, _)| line.starts_with('#')));
    let comments: Vec<&str> = comments.map(|(line, _)| line).collect();
    let (header, _) = lines.next().ok_or("it has no header and no draws")?;
    let headings: Vec<&str> = header.split(',').map(|name| name.trim().trim_matches('"')).collect();
    if headings
        .iter()
        .any(|heading| heading.is_empty() || heading.parse::<f64>().is_ok_and(f64::is_finite))
    {
        return Err("its first row must give a name for every column".into());
    }
    let (mut draws, places) = layout(&headings, &comments)?;
    let (mut rows, mut adapted) = (Vec::new(), None);
    for (line, number) in lines {
        if line.starts_with('#') {
            adapted = adapted.or(line.contains("Adaptation terminated").then_some(rows.len()));
            continue;
        }
        let start = rows.len();
        rows.resize(start + places.len(), 0.0);
        read_row(line, &places, &headings, &mut rows[start..]).map_err(|fault| {
            // A row that was cut short is the cause of whatever else is wrong with it.
            match (line.split(',').count(), places.len()) {
                (cells, columns) if cells == columns => format!("line {number}, {fault}"),
                (cells, columns) => {
                    format!("line {number} has {cells} values for {columns} columns")
                }
            }
        })?;
    }
    let declared = warm_up_rows(&comments).saturating_mul(places.len());
    rows.drain(..adapted.filter(|&at| at > 0).unwrap_or(declared).min(rows.len()));
    if rows.is_empty() {
        return Err("it has no draws after the warm-up".into());
    }
    draws.rows_mut().push(rows);
    Ok(draws)
}

fn read_row(
    line: &str,
    places: &[usize],
    headings: &[&str],
    row: &mut [f64],
) -> Result<(), String> {
    let mut cells = line.split([',']);
    for (&place, heading) in places.iter().zip(headings) {
        let cell = cells.next().unwrap_or_default().trim_ascii();
        row[place] = (cell.parse())
            .map_err(|_| format!("column `{heading}`: `{cell:.40}` is not a number"))?;
    }
    cells.next().map_or(Ok(()), |_| Err("it has too many values".into()))
}

/// Draws with no chains yet, and the place in their rows of each of the file's columns.
fn layout(headings: &[&str], comments: &[&str]) -> Result<(Draws, Vec<usize>), String> {
    let (statistics, quantities): (Vec<usize>, Vec<usize>) =
        (0..headings.len()).partition(|&at| headings[at].ends_with("__"));
    let plain = quantities.iter().map(|&at| headings[at]);
    // The comment is believed only if it leads to this header, which may have been edited since.
    let names = (comments.iter().find_map(|line| line.strip_prefix(NAMES_COMMENT)))
        .and_then(|list| serde_json::from_str::<Vec<String>>(list).ok())
        .filter(|names| names::columns(names).iter().map(|column| &*column.1).eq(plain.clone()))
        .unwrap_or_else(|| plain.map(names::bracketed).collect());
    let mut places = vec![0; headings.len()];
    quantities.iter().chain(&statistics).enumerate().for_each(|(place, &at)| places[at] = place);
    let statistics = statistics.iter().map(|&at| headings[at].into()).collect();
    Ok((Draws::empty(names, statistics, 0).map_err(|error| error.to_string())?, places))
}

/// The number of warm-up draws that the comments say were saved.
fn warm_up_rows(comments: &[&str]) -> usize {
    let settings: HashMap<&str, &str> = (comments.iter())
        .filter_map(|line| line.trim_start_matches('#').split_once('='))
        .filter_map(|(key, value)| Some((key.trim(), value.split_whitespace().next()?)))
        .collect();
    let number = |key: &str| settings.get(key).and_then(|value| value.parse::<usize>().ok());
    let saved = matches!(settings.get("save_warmup"), Some(&("1" | "true" | "True" | "TRUE")))
        && settings.get("algorithm") != Some(&"fixed_param");
    let warm_up = number("num_warmup").or(number("warmup")).filter(|_| saved).unwrap_or(0);
    warm_up.div_ceil(number("thin").unwrap_or(1).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<f64> {
        parse(text).unwrap().column(0)
    }

    #[test]
    fn saved_warm_up_is_dropped_by_its_mark_or_its_count() {
        assert_eq!(values("a\n9\n9\n# Adaptation terminated\n1\n2\n"), [1.0, 2.0]);
        let settings = "# num_warmup = 3 (Default)\n# thin = 2\n# save_warmup";
        assert_eq!(values(&format!("{settings} = true\na\n9\n9\n1\n")), [1.0]);
        assert_eq!(values(&format!("{settings} = 0\r\na\r\n9\r\n1\r\n")), [9.0, 1.0]);
    }

    #[test]
    fn the_samplers_columns_are_set_apart() {
        let draws = parse("lp__,m.1.2,energy__,s\n1,2,3,-inf\n").unwrap();
        assert_eq!(draws.names(), ["m[1,2]", "s"]);
        assert_eq!(draws.rows(), [[2.0, f64::NEG_INFINITY, 1.0, 3.0]]);
    }

    #[test]
    fn malformed_files_are_refused_with_the_place() {
        for (text, reason) in [
            ("a,b\n1,2\n\n3", "line 4 has 1 values for 2 columns"),
            ("# c\na,b\n1,x\n", "line 3, column `b`: `x` is not a number"),
            ("1,2\n3,4\n", "its first row must give a name for every column"),
            ("a,a\n3,4\n", "two quantities are named `a`"),
            ("a\n", "it has no draws after the warm-up"),
            ("", "it has no header and no draws"),
        ] {
            assert_eq!(parse(text).unwrap_err(), reason);
        }
    }
}
