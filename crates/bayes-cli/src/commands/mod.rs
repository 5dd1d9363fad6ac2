//! The commands. Each module holds an enum of its own, which is flattened into [`Command`].

mod counts;
mod decisions;
mod diagnose;
mod evidence;
mod groups;
mod model;
mod rate;
mod regress;
mod samples;
mod sources;
mod spectra;

use clap::{CommandFactory, FromArgMatches};

use crate::{failure::Outcome, output};

/// Objective Bayesian inference: the prior is derived from the model.
#[derive(clap::Parser)]
#[command(name = "bayes", bin_name = "bayes", version, after_help = AFTER_HELP)]
pub enum Command {
    #[command(flatten)]
    Counts(counts::Command),
    Rate(rate::Rate),
    #[command(flatten)]
    Sources(sources::Command),
    #[command(flatten)]
    Samples(samples::Command),
    #[command(flatten)]
    Groups(groups::Command),
    #[command(flatten)]
    Regress(regress::Command),
    #[command(flatten)]
    Spectra(spectra::Command),
    #[command(flatten)]
    Model(model::Command),
    #[command(flatten)]
    Evidence(evidence::Command),
    #[command(flatten)]
    Decisions(decisions::Command),
    Diagnose(diagnose::Diagnose),
    /// Print a script that makes a shell complete commands and options
    #[command(after_help = "Example:\n  source <(bayes completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

const AFTER_HELP: &str = "\
Examples:
  bayes efficiency --passed 97 --total 116
  bayes fit normal heights.csv --column height --report heights.html

`bayes COMMAND --help` lists a command's options, with an example.
Exit status: 0 for a result that can be trusted, 2 for bad usage or input, 3 for no trustworthy answer.";

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Counts(command) => command.run(),
            Self::Rate(command) => command.run(),
            Self::Sources(command) => command.run(),
            Self::Samples(command) => command.run(),
            Self::Groups(command) => command.run(),
            Self::Regress(command) => command.run(),
            Self::Spectra(command) => command.run(),
            Self::Model(command) => command.run(),
            Self::Evidence(command) => command.run(),
            Self::Decisions(command) => command.run(),
            Self::Diagnose(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut grammar(), "bayes", &mut script);
                output::print([script])
            }
        }
    }
}

/// Reads the command line; or prints help or an error, and exits.
pub fn parse() -> Command {
    Command::from_arg_matches_mut(&mut grammar().get_matches()).unwrap_or_else(|error| error.exit())
}

fn grammar() -> clap::Command {
    fn with_negative_numbers(command: clap::Command) -> clap::Command {
        command.allow_negative_numbers(true).mut_subcommands(with_negative_numbers)
    }
    with_negative_numbers(Command::command())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed_and_shows_an_example() {
        fn check(command: &clap::Command) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let shown = help.contains("bayes ") || command.has_subcommands();
            assert!(shown, "`{}` needs an example in `after_help`", command.get_name());
            command.get_subcommands().for_each(check);
        }
        grammar().debug_assert();
        check(&grammar());
    }
}
