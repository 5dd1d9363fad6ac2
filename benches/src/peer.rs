//! Finding and running other programs.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use crate::Outcome;

/// A tool that we compare with.
pub struct Peer {
    /// Its name in the table.
    pub name: &'static str,
    /// How to install it.
    pub install: &'static str,
    probe: Probe,
}

enum Probe {
    Program(&'static str),
    PythonModule(&'static str),
    CmdStan,
}

impl Peer {
    /// JAGS, as `jags` on the path.
    pub const JAGS: Self =
        Self { name: "JAGS", install: "apt-get install jags", probe: Probe::Program("jags") };
    /// ROOT, as `root` on the path.
    pub const ROOT: Self = Self {
        name: "ROOT",
        install: "micromamba install -c conda-forge root_base",
        probe: Probe::Program("root"),
    };
    /// CmdStan, in the folder that `CMDSTAN` names.
    pub const CMDSTAN: Self = Self {
        name: "CmdStan",
        install: "micromamba install -c conda-forge cmdstan (which sets CMDSTAN)",
        probe: Probe::CmdStan,
    };

    /// A package that [`python`] can import as `module`.
    pub const fn python(name: &'static str, module: &'static str, install: &'static str) -> Self {
        Self { name, install, probe: Probe::PythonModule(module) }
    }

    pub(crate) fn is_installed(&self) -> bool {
        match self.probe {
            Probe::Program(name) => env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .any(|folder| folder.join(name).is_file()),
            Probe::PythonModule(name) => {
                output(python().args(["-c", &format!("import {name}")])).is_ok()
            }
            Probe::CmdStan => env::var_os("CMDSTAN").is_some_and(|home| Path::new(&home).is_dir()),
        }
    }

    /// Returns the path of a script or model in `benches/peers`.
    pub fn file(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(name)
    }
}

/// Returns the interpreter that `PYTHON` names, or else `python3`.
pub fn python() -> Command {
    Command::new(env::var_os("PYTHON").unwrap_or("python3".into()))
}

/// Returns our own command, which `cargo xtask bench` builds first.
pub fn bayes() -> Outcome<Command> {
    Ok(Command::new(beside_this_program("bayes")?))
}

/// Runs `command` and returns what it printed.
pub fn output(command: &mut Command) -> Outcome<String> {
    let done = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if !done.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&done.stderr)).into());
    }
    Ok(String::from_utf8(done.stdout)?)
}

pub(crate) fn beside_this_program(name: &str) -> Outcome<PathBuf> {
    Ok(env::current_exe()?.with_file_name(name))
}
