//! Chores of the workspace: `cargo xtask validate`, `bench` and `release`.

mod bench;
mod release;
mod validate;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// A chore's result. Its errors are only ever printed.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Chore {
    /// Hold our results against independent values
    Validate(validate::Arguments),
    /// Time our code beside other tools
    Bench(bench::Arguments),
    /// Check, validate and package everything, and publish nothing
    Release,
}

fn main() -> ExitCode {
    let outcome = match Chore::parse() {
        Chore::Validate(arguments) => validate::run(&arguments),
        Chore::Bench(arguments) => bench::run(&arguments),
        Chore::Release => release::run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
