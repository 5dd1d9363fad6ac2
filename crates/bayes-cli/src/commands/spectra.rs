//! `bayes unfold` and `anisotropy`.

mod anisotropy;
mod unfold;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Unfold(unfold::Arguments),
    Anisotropy(anisotropy::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Unfold(command) => command.run(),
            Self::Anisotropy(command) => command.run(),
        }
    }
}
