//! Writes files whole or not at all, and never over an input.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    sync::{Mutex, Once},
};

use crate::{
    failure::{Failure, Outcome},
    inputs::Inputs,
};

/// Runs `work` to its end even if Ctrl-C comes, and only then lets that end the program.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    static WRITING: Mutex<()> = Mutex::new(());
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without the handler files are still replaced whole; a temporary one may be left over.
        let _ = ctrlc::set_handler(|| {
            let _done = WRITING.lock();
            std::process::exit(130);
        });
    });
    let _writing = WRITING.lock();
    work()
}

/// Refuses a `path` to write to that is one of the `inputs`, under any name.
pub fn spare_inputs(path: &Path, inputs: &Inputs) -> Outcome {
    // Opening a pipe to compare it could wait for ever.
    let is_same = |input: &&std::path::PathBuf| {
        path.is_file() && input.is_file() && same_file::is_same_file(input, path).unwrap_or(false)
    };
    match inputs.log().paths.iter().find(is_same) {
        Some(_) => Err(Failure::input(format!(
            "{} is an input of this run; write to another place",
            path.display()
        ))),
        None => Ok(()),
    }
}

/// Returns the folder that holds `path`.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Replaces the file at `path`, or the one that it links to, by `text`.
pub fn replace(path: &Path, text: &str) -> Outcome {
    let write = || -> io::Result<()> {
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        fs::create_dir_all(folder_of(&path))?;
        // Unlike a temporary file's, the permissions are those of any new file.
        let mut staged =
            tempfile::Builder::new().make_in(folder_of(&path), |it| fs::File::create_new(it))?;
        staged.write_all(text.as_bytes())?;
        staged.persist(&path)?;
        Ok(())
    };
    uninterrupted(write).map_err(|error| Failure::file(path.display(), error))
}
