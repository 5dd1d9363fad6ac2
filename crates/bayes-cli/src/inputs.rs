//! Opens what the user gives, and remembers it: so that no output overwrites it, and so that the
//! result can say what was read.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{
    failure::{Failure, Outcome},
    table::{Format, Table},
};

/// The files of one run.
#[derive(Debug, Default)]
pub struct Inputs {
    pub format: Format,
    log: Mutex<Log>,
}

/// What has been read so far.
#[derive(Debug, Default, Clone)]
pub struct Log {
    pub paths: Vec<PathBuf>,
    /// A line on each table, such as "25 rows of trial.csv".
    pub tables: Vec<String>,
    pub warnings: Vec<String>,
    read_stdin: bool,
}

impl Inputs {
    pub fn new(format: Format) -> Self {
        Self { format, log: Mutex::default() }
    }

    /// Opens a table. `-` is standard input, and `FILE#2` the second table of a file.
    pub fn table(&self, path: &Path) -> Outcome<Table<'_>> {
        let numbered = path.to_str().filter(|_| !path.exists()).and_then(|path| {
            let (file, number) = path.rsplit_once('#')?;
            Some((Path::new(file), number.parse().ok().filter(|&number| number > 0)?))
        });
        let (file, pick) = numbered.map_or((path, None), |(file, number)| (file, Some(number)));
        Table::new(self, display(file), self.open(file)?, pick)
    }

    /// Opens any file, or standard input for `-`.
    pub fn open(&self, path: &Path) -> Outcome<Box<dyn Read>> {
        if path != Path::new("-") {
            let file = File::open(path).map_err(|error| Failure::file(path.display(), error))?;
            self.log().paths.push(path.into());
            Ok(Box::new(file))
        } else if std::mem::replace(&mut self.log().read_stdin, true) {
            Err(Failure::input("only one file can be `-`, which is standard input"))
        } else {
            self.log().paths.push("/dev/stdin".into());
            Ok(Box::new(io::stdin()))
        }
    }

    /// Returns the whole text of a file that is no table, such as a model file.
    pub fn text(&self, path: &Path) -> Outcome<String> {
        crate::table::read_to_string(self.open(path)?)
            .map_err(|error| Failure::file(display(path), error))
    }

    /// Adds a warning to every result of the run.
    pub fn warn(&self, warning: String) {
        self.log().warnings.push(warning);
    }

    pub fn note_rows(&self, file: &str, rows: usize) {
        self.log().tables.push(format!("{} of {file}", count_rows(rows)));
    }

    pub fn note_dropped(&self, file: &str, rows: usize) {
        if rows > 0 {
            self.warn(format!("{file}: skipped {} with a missing value", count_rows(rows)));
        }
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn count_rows(rows: usize) -> String {
    format!("{rows} row{}", if rows == 1 { "" } else { "s" })
}

fn display(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}
