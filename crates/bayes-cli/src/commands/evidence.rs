//! `bayes evidence` and `coverage`.

mod coverage;
mod weigh;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Evidence(weigh::Arguments),
    Coverage(coverage::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Evidence(command) => command.run(),
            Self::Coverage(command) => command.run(),
        }
    }
}
