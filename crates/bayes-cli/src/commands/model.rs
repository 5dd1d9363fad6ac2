//! `bayes model` and `prior`.

mod load;
mod prior;

pub use load::{Loaded, Observed};

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Prior(prior::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Prior(command) => command.run(),
        }
    }
}
