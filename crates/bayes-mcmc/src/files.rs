//! Writing files so that a failure leaves none half written.

use std::{
    fs::{self, File},
    io::{self, BufWriter},
    path::PathBuf,
};

use crate::Error;

/// A complete file under a temporary name, removed unless it is committed.
pub(crate) struct Staged {
    temporary: PathBuf,
    path: PathBuf,
}

impl Staged {
    pub fn write(
        path: PathBuf,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let staged = Self {
            temporary: path.with_added_extension(format!("{}.tmp", std::process::id())),
            path,
        };
        let written = File::create(&staged.temporary).map(BufWriter::new).and_then(|mut file| {
            fill(&mut file)?;
            file.into_inner()?.sync_all()
        });
        written.map_err(|error| Error::file(&staged.path, error))?;
        Ok(staged)
    }

    pub fn commit(self) -> Result<(), Error> {
        fs::rename(&self.temporary, &self.path).map_err(|error| Error::file(&self.path, error))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // After a commit there is nothing to remove.
        let _ = fs::remove_file(&self.temporary);
    }
}
