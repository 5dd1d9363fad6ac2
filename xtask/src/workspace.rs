//! Where the workspace is, and how to run Cargo in it.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use crate::Outcome;

/// The crates that are published.
pub const CRATES: [&str; 7] = [
    "bayes-core",
    "bayes-priors",
    "bayes-mcmc",
    "bayes-decision",
    "bayes-formula",
    "bayes-models",
    "bayes-cli",
];

/// The folder that holds the root manifest.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// A Cargo command that runs in the workspace.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root()).args(arguments);
    command
}

/// Builds the command in the profile of this program, and returns its path.
pub fn build_bayes() -> Outcome<PathBuf> {
    run(cargo(&["build", "--quiet", "--bin", "bayes"])
        .args((!cfg!(debug_assertions)).then_some("--release")))?;
    Ok(std::env::current_exe()?.with_file_name("bayes"))
}

/// The folder into which Cargo builds.
pub fn target() -> Outcome<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).ok_or("xtask is not in a target folder")?.into())
}

/// Packages each of [`CRATES`], and returns the files.
pub fn package(options: &[&str]) -> Outcome<Vec<PathBuf>> {
    run(cargo(&["package", "--quiet", "--locked"])
        .args(CRATES.iter().flat_map(|name| ["-p", name]))
        .args(options))?;
    let folder = target()?.join("package");
    Ok(CRATES
        .iter()
        .map(|name| folder.join(format!("{name}-{}.crate", env!("CARGO_PKG_VERSION"))))
        .collect())
}

/// Runs `command` to its end, with its output shown.
pub fn run(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed: {status}").into()) }
}
