//! `bayes model` and `prior`.

mod fit;
pub mod load;
mod prior;

pub use load::{Loaded, Observed, load};

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Model(fit::Arguments),
    Prior(prior::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Model(command) => command.run(),
            Self::Prior(command) => command.run(),
        }
    }
}
