//! Builds and runs the programs in `benches/src/bin`, one for each suite.

use std::process::Command;

use crate::{Outcome, workspace};

#[derive(clap::Args)]
pub struct Arguments {
    /// The suites to run [default: all]
    suites: Vec<String>,
    /// Print one JSON object for each row
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let known = suites()?;
    if let Some(unknown) = arguments.suites.iter().find(|suite| !known.contains(suite)) {
        return Err(format!("no suite `{unknown}`; choose from {}", known.join(", ")).into());
    }
    let chosen = if arguments.suites.is_empty() { &known } else { &arguments.suites };
    let mut build =
        workspace::cargo(&["build", "--quiet", "--release", "--workspace", "--bin", "bayes"]);
    // The peer that is written in Rust is an optional dependency, built only for the suite that races it.
    build.args(chosen.iter().any(|suite| suite == "samplers").then_some("--all-features"));
    workspace::run(build.args(chosen.iter().flat_map(|suite| ["--bin", suite])))?;
    for suite in chosen {
        let mut command = Command::new(workspace::target()?.join("release").join(suite));
        workspace::run(command.args(arguments.json.then_some("--json")))?;
    }
    Ok(())
}

fn suites() -> Outcome<Vec<String>> {
    let mut names = Vec::new();
    for entry in workspace::root().join("benches/src/bin").read_dir()? {
        names.extend(entry?.path().file_stem().map(|stem| stem.to_string_lossy().into_owned()));
    }
    names.sort();
    Ok(names)
}
