//! Convergence diagnostics, and the verdict that they lead to.

mod ess;
mod sort;
mod summary;

use rayon::prelude::*;

use crate::{Draws, Place, Problem};
pub use ess::ess;
pub(crate) use ess::moments;
pub use summary::Summary;
use summary::{Flaw, Scores};

pub(crate) const RHAT_LIMIT: f64 = 1.01;
const EBFMI_LIMIT: f64 = 0.3;

/// What [`Draws::diagnostics`] finds.
#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostics {
    /// Each quantity's summary, in the order of the names.
    pub summaries: Vec<Summary>,
    /// The number of divergent transitions; zero if the draws do not record them.
    pub divergences: usize,
    /// Each chain's energy Bayesian fraction of missing information (Betancourt 2016); empty if the
    /// draws do not record the energy.
    pub ebfmi: Vec<f64>,
    /// What deserves a look, though it does not fail [`Draws::check`].
    pub warnings: Vec<Problem>,
    /// How many of the last quantities may be constant.
    derived: usize,
    len: usize,
}

impl Diagnostics {
    pub(crate) fn of(draws: &Draws) -> Self {
        let scores = Scores::new(draws.chains(), draws.len());
        // Neighbouring columns share cache lines, so a few are gathered together.
        let group = (draws.names.len() / 16).clamp(1, 8);
        let summarise = |(index, names): (usize, &[String])| -> Vec<Summary> {
            let columns = draws.columns(index * group, names.len());
            names
                .iter()
                .zip(columns)
                .map(|(name, column)| Summary::of(name, column, &scores))
                .collect()
        };
        let groups = draws.names.par_chunks(group).enumerate().with_max_len(1);
        let energies = || draws.position("energy__").map(|at| draws.column(at)).unwrap_or_default();
        let (summaries, (ebfmi, (divergences, diverged))): (Vec<Summary>, _) = rayon::join(
            || groups.flat_map_iter(summarise).collect(),
            || {
                let ebfmi: Vec<f64> = energies().chunks(draws.len().max(1)).map(ebfmi).collect();
                (ebfmi, divergences(draws).unzip())
            },
        );
        let slow = ebfmi.iter().zip(1..).filter(|(ebfmi, _)| **ebfmi < EBFMI_LIMIT);
        let slow = slow.map(|(&ebfmi, chain)| Problem::LowEnergy { chain, ebfmi });
        // A file does not tell parameters from the rest, and a correlation matrix has constant entries.
        let is_constant = |summary: &&Summary| summary.flaw == Some(Flaw::Constant);
        let excused = draws.is_foreign && summaries.iter().any(|summary| !is_constant(&summary));
        let constants = summaries.iter().filter(|summary| excused && is_constant(summary));
        let constants =
            constants.map(|summary| Problem::Constant { quantity: summary.name.clone() });
        Self {
            divergences: divergences.unwrap_or(0),
            warnings: diverged.into_iter().chain(slow).chain(constants).collect(),
            ebfmi,
            derived: if excused { summaries.len() } else { draws.derived },
            summaries,
            len: draws.len(),
        }
    }

    /// Returns the least bulk or tail effective sample size of any quantity that has one.
    pub fn least_ess(&self) -> f64 {
        self.summaries.iter().map(Summary::ess).fold(f64::NAN, f64::min)
    }

    /// Returns the greatest R̂ of any quantity that has one.
    pub fn greatest_rhat(&self) -> f64 {
        self.summaries.iter().map(|summary| summary.rhat).fold(f64::NAN, f64::max)
    }

    /// Returns what [`Draws::check`] objects to, at most one problem for each quantity, the gravest
    /// first.
    pub fn problems(&self, ess: f64) -> Vec<Problem> {
        if self.len < summary::LEAST_DRAWS {
            return vec![Problem::TooShort { draws: self.len }];
        }
        let first_derived = self.summaries.len() - self.derived;
        let mut suspects: Vec<&Summary> = (self.summaries.iter().enumerate())
            .filter(|(at, summary)| *at < first_derived || summary.flaw != Some(Flaw::Constant))
            .map(|(_, summary)| summary)
            .collect();
        let gravity = |s: &Summary| (s.rhat.is_nan(), s.rhat.max(RHAT_LIMIT), -s.ess().max(0.0));
        suspects.sort_by(|a, b| gravity(b).partial_cmp(&gravity(a)).expect("`max` drops NaN"));
        suspects.into_iter().filter_map(|summary| problem(summary, ess)).collect()
    }
}

fn problem(summary: &Summary, target: f64) -> Option<Problem> {
    let (quantity, rhat, ess) = (summary.name.clone(), summary.rhat, summary.ess());
    let agree = rhat < RHAT_LIMIT;
    Some(match summary.flaw {
        Some(Flaw::NotFinite(chain)) => Problem::NotFinite { quantity, chain },
        Some(Flaw::Constant) => Problem::Constant { quantity },
        Some(Flaw::Stuck(chain)) => Problem::Stuck { quantity, chain },
        Some(Flaw::Apart(chain)) if !agree => Problem::Stranded { quantity, chain, rhat },
        _ if !agree => Problem::Disagreement { quantity, rhat },
        _ if !(ess >= target) => Problem::LowEss { quantity, ess, target },
        _ => return None,
    })
}

/// The number of divergent transitions and their description, if there are any.
pub(crate) fn divergences(draws: &Draws) -> Option<(usize, Problem)> {
    let flags = draws.column(draws.position("divergent__")?);
    let first = flags.iter().position(|&flag| flag > 0.0)?;
    let count = flags.iter().filter(|&&flag| flag > 0.0).count();
    let chain = draws.chain(first / draws.len());
    let values = chain.row(first % draws.len());
    let place = Place(draws.names.iter().cloned().zip(values.iter().copied()).collect());
    Some((count, Problem::Divergences { count, draws: flags.len(), place }))
}

fn ebfmi(energies: &[f64]) -> f64 {
    let jumps: f64 = energies.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
    jumps / (ess::moments(energies).1 * (energies.len() - 1) as f64)
}
