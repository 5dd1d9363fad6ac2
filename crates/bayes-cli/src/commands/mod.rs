//! The commands. Each is a struct of arguments with a `run` method, listed in [`Command`].

mod anisotropy;
mod compare;
mod correlation;
mod counts;
mod decisions;
mod diagnose;
mod evidence;
mod fit;
mod groups;
mod model;
mod regress;
mod shown;
mod sources;
mod unfold;

use clap::{CommandFactory, FromArgMatches};

use crate::{failure::Outcome, output};

/// Objective Bayesian inference: the prior is derived from the model.
#[derive(clap::Parser)]
#[command(name = "bayes", bin_name = "bayes", version, after_help = AFTER_HELP)]
pub enum Command {
    Efficiency(counts::Efficiency),
    Rate(counts::Rate),
    Ratio(counts::Ratio),
    Categories(counts::Categories),
    Onoff(sources::OnOff),
    Fraction(sources::Fraction),
    Charge(sources::Charge),
    /// The parameters of a family, from one column of values
    #[command(subcommand, after_help = "Example:\n  bayes fit normal heights.csv --column height")]
    Fit(fit::Family),
    Compare(compare::Compare),
    Correlation(correlation::Correlation),
    Groups(groups::Groups),
    Regress(regress::Regress),
    Unfold(unfold::Unfold),
    Anisotropy(anisotropy::Anisotropy),
    #[command(flatten)]
    Model(model::Command),
    #[command(flatten)]
    Evidence(evidence::Command),
    Decide(decisions::Decide),
    Roc(decisions::Roc),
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
            Self::Efficiency(command) => command.run(),
            Self::Rate(command) => command.run(),
            Self::Ratio(command) => command.run(),
            Self::Categories(command) => command.run(),
            Self::Onoff(command) => command.run(),
            Self::Fraction(command) => command.run(),
            Self::Charge(command) => command.run(),
            Self::Fit(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Correlation(command) => command.run(),
            Self::Groups(command) => command.run(),
            Self::Regress(command) => command.run(),
            Self::Unfold(command) => command.run(),
            Self::Anisotropy(command) => command.run(),
            Self::Model(command) => command.run(),
            Self::Evidence(command) => command.run(),
            Self::Decide(command) => command.run(),
            Self::Roc(command) => command.run(),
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
