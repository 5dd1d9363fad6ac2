//! Runs the `bayes` binary as a user would.

mod counts;
mod decisions;
mod diagnose;
mod docs;
#[cfg(unix)]
mod durability;
mod evidence;
mod groups;
mod manners;
mod model;
mod regress;
mod reports;
mod samples;
mod sources;
mod spectra;

use std::{fs, path::PathBuf, process::Output};

use serde_json::Value;
use tempfile::TempDir;

/// A model whose posterior is gamma(10, 3).
const RATE_MODEL: &str = "parameters.rate = { min = 0, prior = 'gamma(2, 1)' }\n\
                          observations.n = 'poisson(rate)'\ndata.n = [3, 5]";

/// A scratch folder in which to run commands. A command is split into words as a shell would, and
/// `{examples}` stands for the workspace's folder of examples.
pub struct Scratch(TempDir);

impl Scratch {
    /// Makes a folder that holds these files, each a name and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| fs::write(scratch.path(name), text).unwrap());
        scratch
    }

    /// Returns the path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns the command, ready to run.
    pub fn command(&self, line: &str) -> assert_cmd::Command {
        let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
        let words = shlex::split(line).unwrap().into_iter();
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_bayes"));
        command
            .current_dir(self.0.path())
            .args(words.map(|word| word.replace("{examples}", examples)));
        command
    }

    /// Runs a command that must end with `status`.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "bayes {line}: {message}");
        output
    }

    /// Returns what a command that must succeed prints.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        String::from_utf8(self.run(line, 0).stdout).unwrap()
    }

    /// Returns each JSON result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        let text = self.text(&format!("{line} --format json"));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts that a command prints no result, ends with `status`, and says `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, words: &str) {
        let output = self.run(line, status);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.stdout.is_empty() && message.contains(words), "bayes {line}: {message}");
    }
}

/// Asserts that the number at `path`, such as `/parameters/rate/mean`, is near `wanted`.
#[track_caller]
pub fn assert_near(result: &Value, path: &str, wanted: f64, tolerance: f64) {
    let got = result.pointer(path).and_then(Value::as_f64);
    assert!(
        got.is_some_and(|got| (got - wanted).abs() <= tolerance),
        "{path} = {got:?}, not {wanted}"
    );
}
