//! Makes everything that a release needs, and publishes nothing.

use std::{env::consts, fs, process::Command};

use crate::{Outcome, validate, workspace};

pub fn run() -> Outcome {
    let root = workspace::root();
    workspace::run(Command::new("bash").arg(root.join(".ci/run")))?;
    validate::run(&validate::Arguments::default())?;
    let packages = workspace::package(&[])?;

    let name = format!("bayes-{}-{}-{}", env!("CARGO_PKG_VERSION"), consts::ARCH, consts::OS);
    let (folder, archive) = (workspace::target()?.join("release-files"), format!("{name}.tar.gz"));
    let staging = tempfile::tempdir()?;
    let contents = staging.path().join(&name);
    fs::create_dir_all(&contents)?;
    fs::create_dir_all(&folder)?;
    let shipped =
        ["README.md", "CHANGELOG.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "examples"];
    workspace::run(
        Command::new("cp")
            .current_dir(root)
            .arg("-R")
            .arg(workspace::build_bayes()?)
            .args(shipped)
            .arg(&contents),
    )?;
    workspace::run(
        Command::new("tar")
            .current_dir(staging.path())
            .arg("-czf")
            .arg(folder.join(&archive))
            .arg(&name),
    )?;
    workspace::run(Command::new("cp").args(&packages).arg(&folder))?;

    let mut sums = Command::new("sha256sum");
    sums.current_dir(&folder)
        .arg(archive)
        .args(packages.iter().filter_map(|package| package.file_name()));
    workspace::run(sums.stdout(fs::File::create(folder.join("SHA256SUMS"))?))?;
    println!("The release's files are in {}", folder.display());
    Ok(())
}
