//! `bayes diagnose`.

use std::path::PathBuf;

use bayes_core::PriorLabel;
use bayes_mcmc::Draws;

use crate::{
    failure::Outcome,
    frame::{Common, Levels, Run, Tests},
};

/// The least effective sample size that Vehtari et al. (2021) advise.
const LEAST_ESS: f64 = 400.0;

/// Summarise Stan CSV chains from any program, and judge their convergence
///
/// The exit status is 3 if R̂ is 1.01 or more, an effective sample size is under 400, or a chain is
/// stuck. The table is printed even then.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bayes diagnose draws/chain_*.csv")]
pub struct Diagnose {
    /// One file for each chain
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    levels: Levels,
    #[command(flatten)]
    tests: Tests,
    #[command(flatten)]
    common: Common,
}

impl Diagnose {
    pub fn run(self) -> Outcome {
        let run = Run::new(self.common.start("diagnose")?, &self.levels, &self.tests);
        let draws = Draws::read_stan_csv(&self.files)?;
        run.log().paths.clone_from(&self.files);
        let (chains, length) = (draws.chains(), draws.len());
        let size =
            format!("{chains} chain{} of {length} draws", if chains == 1 { "" } else { "s" });
        let verdict = draws.check(LEAST_ESS);
        let judged =
            if verdict.is_ok() { "which have converged" } else { "which cannot be trusted" };
        // The verdict names any quantity that is not finite, and the table shows the others.
        let finite =
            draws.diagnostics().summaries.iter().filter(|summary| summary.mean.is_finite());
        let finite: Vec<&str> = finite.map(|summary| summary.name.as_str()).collect();
        let shown = match finite.len() {
            0 => return Ok(verdict?),
            count if count < draws.names().len() => &draws.select(finite)?,
            _ => &draws,
        };
        // Chains do not record their prior, and one with no name is not shown.
        let results = run.analyse(|_| Ok(shown.posterior(PriorLabel::improper("", ""))?))?;
        results.headline(|_, _| Some(format!("{size}, {judged}."))).print()?;
        Ok(verdict?)
    }
}
