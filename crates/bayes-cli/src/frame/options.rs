//! The groups of options that commands flatten into their own.

use std::path::PathBuf;

use bayes_core::{Hypothesis, Level, random::DEFAULT_SEED};
use bayes_models::PriorChoice;

use crate::{output, table};

const ANALYSIS: &str = "Analysis";

/// The options of every analysis that gives a posterior. Flatten it last.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Options<P: clap::Args = PredictNext> {
    /// reference, jeffreys, flat, or a distribution such as "beta(2, 3)"; repeat it to compare
    #[arg(long = "prior", id = "prior", value_name = "P", help_heading = ANALYSIS)]
    pub(super) priors: Vec<PriorChoice>,
    #[command(flatten)]
    pub levels: Levels,
    #[command(flatten)]
    pub(super) tests: Tests,
    #[command(flatten)]
    pub predict: P,
    /// Compare the data's min, max, mean and sd with those of data simulated from the posterior
    #[arg(long, help_heading = ANALYSIS)]
    pub(super) check: bool,
    #[command(flatten)]
    pub randomness: Randomness,
    /// Write posterior draws into this folder as Stan CSV, for ArviZ and R
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    pub(super) draws: Option<PathBuf>,
    #[command(flatten)]
    pub(super) common: Common,
}

/// The two forms of `--predict`.
pub trait Predict: clap::Args {
    fn is_given(&self) -> bool;
}

/// `--predict` with no value.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct PredictNext {
    /// Add the quantity `next`: one more observation
    #[arg(long, help_heading = ANALYSIS)]
    predict: bool,
}

/// `--predict x=3`, for `Options<PredictAt>`.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct PredictAt {
    /// Add the quantity `next`: one more observation, at these values of the predictors
    #[arg(long = "predict", id = "predict", value_name = "NAME=VALUE,…", help_heading = ANALYSIS)]
    pub at: Vec<String>,
}

impl Predict for PredictNext {
    fn is_given(&self) -> bool {
        self.predict
    }
}

impl Predict for PredictAt {
    fn is_given(&self) -> bool {
        !self.at.is_empty()
    }
}

/// `--level`.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Levels {
    /// The probability in each interval, as 0.95, 95% or 2sigma
    #[arg(long, value_name = "L,L", value_delimiter = ',', default_value = "1sigma,95%", help_heading = ANALYSIS)]
    pub level: Vec<Level>,
}

/// `--test`.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Tests {
    /// The probability of NAME<VALUE or NAME>VALUE; repeatable
    #[arg(long, value_name = "CLAIM", help_heading = ANALYSIS)]
    pub(super) test: Vec<Hypothesis>,
}

/// `--seed` and `--ess`.
#[derive(Debug, Clone, Copy, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Randomness {
    /// The seed of all random numbers
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED, help_heading = ANALYSIS)]
    pub seed: u64,
    /// The effective number of draws that a sampled posterior must reach
    #[arg(long, value_name = "N", default_value_t = 4000, help_heading = ANALYSIS)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=10_000_000))]
    pub ess: u32,
}

/// The options of every command. Flatten it last.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Output")]
pub struct Common {
    /// How to print the result
    #[arg(long, value_name = "F", default_value = "text")]
    pub(super) format: output::Format,
    /// Write one self-contained page with the plots
    #[arg(long, value_name = "FILE.html")]
    pub(super) report: Option<PathBuf>,
    /// Write each plot of the report into this folder, as SVG
    #[arg(long, value_name = "DIR")]
    pub(super) plots: Option<PathBuf>,
    /// How many threads to use; the result does not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(super) threads: Option<u16>,
    #[command(flatten)]
    pub(super) tables: table::Format,
}
