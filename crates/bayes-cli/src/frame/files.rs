//! Writes files whole or not at all, and never over an input.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, Once},
};

use bayes_core::files::{self, Staged};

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
    let is_same = |input: &&PathBuf| {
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

/// Refuses a `path` that could not be written, before any long work is spent.
pub fn require_writable(path: &Path) -> Outcome {
    files::require_writable(path).map_err(|error| Failure::file(path.display(), error))
}

/// Replaces each file by its text, and none unless all can be written.
pub fn replace(files: &[(PathBuf, String)]) -> Outcome {
    let failure = |path: &Path, error| Failure::file(path.display(), error);
    let stage = |(path, text): &(PathBuf, String)| {
        Staged::write(path, |out| out.write_all(text.as_bytes()))
            .map_err(|error| failure(path, error))
    };
    uninterrupted(|| {
        let staged = files.iter().map(stage).collect::<Outcome<Vec<_>>>()?;
        (staged.into_iter().zip(files))
            .try_for_each(|(staged, file)| staged.commit().map_err(|error| failure(&file.0, error)))
    })
}
