//! Validation suites: each holds our results against values found some other way.

mod anisotropy;
mod checks;
mod cluster;
mod counts;
mod coverage;
mod distributions;
mod engine;
mod evidence;
mod install;
mod mcmc;
mod priors;
mod regression;
mod reports;
mod samples;
mod seeds;
mod sources;
mod unfolding;

use crate::Outcome;
use checks::Checks;

type Suite = (&'static str, fn(&mut Checks) -> Outcome);

/// Suites that need only Rust, and run by default.
const SUITES: &[Suite] = &[
    ("distributions", distributions::run),
    ("counts", counts::run),
    ("sources", sources::run),
    ("samples", samples::run),
    ("regression", regression::run),
    ("priors", priors::run),
    ("engine", engine::run),
    ("mcmc", mcmc::run),
    ("evidence", evidence::run),
    ("coverage", coverage::run),
    ("unfolding", unfolding::run),
    ("anisotropy", anisotropy::run),
    ("seeds", seeds::run),
];

/// Suites that need another program or a build of their own, and run only when named.
const ON_REQUEST: &[Suite] = &[
    ("arviz", mcmc::arviz),
    ("cluster", cluster::run),
    ("install", install::run),
    ("pyunfold", unfolding::pyunfold),
    ("reports", reports::run),
];

#[derive(Default, clap::Args)]
pub struct Arguments {
    /// The suites to run [default: all that need only Rust]
    suites: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let named: Vec<Suite> =
        arguments.suites.iter().map(|name| find(name)).collect::<Outcome<_>>()?;
    let mut checks = Checks::default();
    for (name, suite) in if named.is_empty() { SUITES } else { &named } {
        checks.begin(name);
        if let Err(error) = suite(&mut checks) {
            checks.holds(&format!("the suite runs to its end: {error}"), false);
        }
    }
    checks.finish()
}

fn find(name: &str) -> Outcome<Suite> {
    let all = || SUITES.iter().chain(ON_REQUEST);
    all().find(|suite| suite.0 == name).copied().ok_or_else(|| {
        let names: Vec<_> = all().map(|suite| suite.0).collect();
        format!("no suite `{name}`; choose from {}", names.join(", ")).into()
    })
}
