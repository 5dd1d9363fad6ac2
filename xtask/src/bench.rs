//! Builds and runs the programs in `benches/src/bin`, one for each suite.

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
    workspace::build_bayes()?;
    for suite in if arguments.suites.is_empty() { &known } else { &arguments.suites } {
        let mut command = workspace::cargo(&["run", "--quiet", "--release", "-p", "benches"]);
        // A peer written in Rust is an optional dependency, built only for the suite that races it.
        command.args((suite == "samplers").then_some("--all-features"));
        workspace::run(
            command.args(["--bin", suite, "--"]).args(arguments.json.then_some("--json")),
        )?;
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
