//! The command and the libraries work away from the checkout: installed from git, and from their packages.

use std::{fmt::Write, fs, path::Path, process::Command};

use super::Checks;
use crate::{Outcome, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run(checks: &mut Checks) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    // Unoptimised, and with one folder for all the builds, since only what is shipped is in question.
    let cargo = |arguments: &[&str]| {
        let mut command = workspace::cargo(arguments);
        command
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", folder.join("target"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        command.args([
            "--quiet",
            "--config",
            "profile.dev.opt-level=0",
            "--config",
            "profile.dev.package.\"*\".opt-level=0",
        ]);
        command
    };

    let url = format!("file://{}", workspace::root().display());
    workspace::run(
        cargo(&[
            "install",
            "--locked",
            "--debug",
            "--git",
            &url,
            "bayes-cli",
            "--root",
            "installed",
        ])
        .stdout(std::process::Stdio::null()),
    )?;
    checks.holds(
        "the command that is installed from the last commit runs the main job",
        runs_main_job(&folder.join("installed/bin/bayes"), folder)?,
    );

    let mut patches = String::from("[patch.crates-io]\n");
    for (name, package) in
        workspace::CRATES.iter().zip(workspace::package(&["--no-verify", "--allow-dirty"])?)
    {
        workspace::run(Command::new("tar").current_dir(folder).arg("-xzf").arg(package))?;
        if *name != "bayes-cli" {
            writeln!(patches, "{name} = {{ path = \"{name}-{VERSION}\" }}")?;
        }
    }
    fs::create_dir(folder.join(".cargo"))?;
    fs::write(folder.join(".cargo/config.toml"), patches)?;
    workspace::run(&mut cargo(&[
        "build",
        "--manifest-path",
        &format!("bayes-cli-{VERSION}/Cargo.toml"),
    ]))?;
    checks.holds(
        "the command that is built from the packages runs the main job",
        runs_main_job(&folder.join("target/debug/bayes"), folder)?,
    );

    for name in workspace::CRATES.iter().filter(|name| **name != "bayes-cli") {
        let project = folder.join(format!("uses-{name}"));
        write_project(
            &project,
            name,
            &fs::read_to_string(folder.join(format!("{name}-{VERSION}/README.md")))?,
        )?;
        let runs = cargo(&["run"]).current_dir(project).output()?.status.success();
        checks.holds(&format!("a new project runs the example in the README of {name}"), runs);
    }
    Ok(())
}

fn runs_main_job(bayes: &Path, folder: &Path) -> Outcome<bool> {
    fs::copy(workspace::root().join("examples/eight_schools.csv"), folder.join("schools.csv"))?;
    let job = [
        "groups",
        "schools.csv",
        "--value",
        "effect",
        "--group",
        "school",
        "--error",
        "error",
        "--report",
        "schools.html",
    ];
    let done = Command::new(bayes).current_dir(folder).args(job).output()?;
    Ok(done.status.success()
        && fs::read_to_string(folder.join("schools.html"))?.contains("sd_between"))
}

/// A project that depends on one crate, and on the core only if the README's example names it.
fn write_project(project: &Path, name: &str, readme: &str) -> Outcome {
    let example = readme
        .split("```rust\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .ok_or("the README has no example")?;
    let code: Vec<&str> =
        example.lines().map(|line| line.strip_prefix("# ").unwrap_or(line)).collect();
    let main = match code.join("\n") {
        whole if whole.contains("fn main") => whole,
        body => format!("fn main() {{\n(|| {{\n{body}\n}})().unwrap();\n}}"),
    };
    let core = if name != "bayes-core" && main.contains("bayes_core") {
        format!("bayes-core = \"{VERSION}\"\n")
    } else {
        String::new()
    };
    fs::create_dir_all(project.join("src"))?;
    fs::write(project.join("src/main.rs"), main)?;
    let manifest = format!(
        "[package]\nname = \"uses-{name}\"\nedition = \"2024\"\n\n[dependencies]\n{name} = \"{VERSION}\"\n{core}"
    );
    Ok(fs::write(project.join("Cargo.toml"), manifest)?)
}
