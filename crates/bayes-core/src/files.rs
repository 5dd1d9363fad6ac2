//! Writing files so that a failure, or a kill, leaves the earlier ones whole.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

/// A file that is complete and on the disk, but still under a hidden name, `.NAME.XXXXXX.tmp`.
/// Dropping it removes it.
///
/// ```
/// use bayes_core::files::Staged;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("result.txt");
/// let staged = Staged::write(&path, |out| writeln!(out, "42"))?;
/// assert!(!path.exists());
/// staged.commit()?;
/// assert_eq!(std::fs::read_to_string(&path)?, "42\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

impl Staged {
    /// Writes what is to replace the file at `path`, or the one that it links to, and makes its
    /// folder if need be. The new file has the old one's permissions.
    ///
    /// # Errors
    ///
    /// Those of `fill` and of the file system, and one if what is there is read-only or is no
    /// regular file, as a folder or a device is not.
    pub fn write(
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let permissions = permissions(path)?;
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let (file, temporary) = hidden(folder, &path)?;
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out)?;
        out.into_inner()?.sync_all()?;
        Ok(Self { temporary, path })
    }

    /// Gives the file its name, in one step.
    ///
    /// # Errors
    ///
    /// Those of the file system.
    pub fn commit(self) -> io::Result<()> {
        Ok(self.temporary.persist(self.path)?)
    }
}

/// Commits a set of files that are read together, and removes the `obsolete` rest of an earlier set.
///
/// No system renames several files in one step. So all the old ones first move to hidden names: a
/// kill between two steps leaves part of one set, never a mixture, and destroys neither.
///
/// # Errors
///
/// Those of the file system, after which the old set is put back.
pub fn commit_together(set: Vec<Staged>, obsolete: &[PathBuf]) -> io::Result<()> {
    let paths: Vec<PathBuf> = set.iter().map(|staged| staged.path.clone()).collect();
    let old = paths.iter().chain(obsolete).rev().filter(|path| path.exists());
    let place = |path: &PathBuf| Ok((hidden(path.parent().unwrap_or(path), path)?.1, path.clone()));
    let aside: Vec<(TempPath, PathBuf)> = old.map(place).collect::<io::Result<_>>()?;
    let (mut moved, mut committed) = (0, 0);
    let outcome = (aside
        .iter()
        .try_for_each(|(to, from)| fs::rename(from, to).map(|()| moved += 1)))
    .and_then(|()| set.into_iter().try_for_each(|staged| staged.commit().map(|()| committed += 1)));
    if outcome.is_err() {
        paths[..committed].iter().for_each(|path| _ = fs::remove_file(path));
        for (hidden, path) in aside.into_iter().take(moved) {
            // One that cannot go back keeps its hidden name.
            _ = hidden.persist(path).map_err(|stuck| stuck.path.keep());
        }
    }
    outcome
}

/// Finds out, before long work, whether a file could be staged at `path`. It leaves nothing behind.
///
/// # Errors
///
/// Those that [`Staged::write`] would give before writing.
pub fn require_writable(path: &Path) -> io::Result<()> {
    permissions(path)?;
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&path);
    hidden(folder, &path).map(drop)
}

/// Those of the file that is to be replaced, if there is one.
fn permissions(path: &Path) -> io::Result<Option<fs::Permissions>> {
    match fs::metadata(path) {
        Ok(old) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(old) => Ok(Some(old.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn hidden(folder: &Path, path: &Path) -> io::Result<(File, TempPath)> {
    // A name near the system's limit leaves no room for more.
    let name = path.file_name().filter(|name| name.len() < 200).unwrap_or_default();
    let prefix = OsString::from_iter([".".as_ref(), name, ".".as_ref()]);
    // Unlike a temporary file's, the permissions are those of any new file.
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(&prefix).suffix(".tmp").make_in(folder, create)?;
    Ok(file.into_parts())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_midway_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("old");
        fs::write(&path, "old").unwrap();
        let full = Staged::write(&path, |out| {
            out.write_all(&[0; 1 << 17])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(full.unwrap_err().kind(), io::ErrorKind::StorageFull);
        require_writable(&folder.path().join("new/deep/file")).unwrap();
        assert!(require_writable(&path.join("file")).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_set_replaces_the_old_one_or_leaves_it_whole() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["a", "b", "c"].map(|name| folder.path().join(name));
        paths.iter().for_each(|path| fs::write(path, "old").unwrap());
        let set = || {
            Vec::from([0, 1].map(|at| Staged::write(&paths[at], |out| write!(out, "new")).unwrap()))
        };
        let texts = || paths.each_ref().map(|path| fs::read_to_string(path).unwrap_or_default());

        let broken = set();
        fs::remove_file(&broken[1].temporary).unwrap();
        assert!(commit_together(broken, &paths[2..]).is_err());
        assert_eq!(texts(), ["old"; 3]);
        commit_together(set(), &paths[2..]).unwrap();
        assert_eq!(texts(), ["new", "new", ""]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_are_kept_and_only_regular_files_replaced() {
        use std::os::unix::{
            fs::{PermissionsExt, symlink},
            net::UnixListener,
        };

        let folder = tempfile::tempdir().unwrap();
        let [file, link, socket] = ["file", "link", "socket"].map(|name| folder.path().join(name));
        let replace = |path: &Path| Staged::write(path, |out| write!(out, "new"))?.commit();
        fs::write(&file, "old").unwrap();
        symlink(&file, &link).unwrap();
        fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
        replace(&link).unwrap();
        assert!(link.is_symlink() && fs::read_to_string(&file).unwrap() == "new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

        fs::set_permissions(&file, PermissionsExt::from_mode(0o400)).unwrap();
        UnixListener::bind(&socket).unwrap();
        assert!([&file, &socket, folder.path()].iter().all(|path| replace(path).is_err()));
    }
}
