//! The ways in which draws fail to be trustworthy, and what to do about each.

use std::fmt;

use bayes_core::abridged;

/// A point, as the names and values of the parameters.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Place(pub Vec<(String, f64)>);

/// A peak of the density.
#[derive(Debug, Clone, PartialEq)]
pub struct Mode {
    /// Where it is.
    pub place: Place,
    /// Its share of the probability, by Laplace's approximation.
    pub share: f64,
}

/// A reason to distrust draws. Chains are counted from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Problem {
    /// The chains do not move freely between modes that all matter.
    #[error(
        "the chains did not mix between {} modes: {}; bound or order the parameters to keep one \
         mode, or sample each on its own",
        .0.len(), abridged(.0, 4, ", ")
    )]
    Modes(Vec<Mode>),
    /// The target returned NaN, +∞ or an error.
    #[error(
        "the density cannot be evaluated at {place}: {reason}; bound the parameters, or return \
         -inf where the density is zero"
    )]
    Density { place: Place, reason: String },
    /// Warm-up shrank or stretched the steps beyond the range of a double.
    #[error(
        "no step size suits this density, as happens when it jumps, is improper or has a wrong \
         gradient; if it jumps, use the Metropolis method"
    )]
    Breakdown,
    /// Trajectories met curvature that they could not follow.
    #[error(
        "{count} of {draws} transitions diverged, one from {place}, so part of the posterior may \
         be missed; if it has a funnel, use a non-centred parameterisation"
    )]
    Divergences { count: usize, draws: usize, place: Place },
    /// The steps that avoid divergences or a failing density are too short to converge in time.
    #[error(
        "transitions diverged until their steps were too short to explore the posterior; if it has a \
         funnel, use a non-centred parameterisation"
    )]
    ShortSteps,
    /// A quantity has a draw that is NaN or infinite.
    #[error("`{quantity}` is not finite in chain {chain}")]
    NotFinite { quantity: String, chain: usize },
    /// The chains are too short for any diagnostic.
    #[error("{draws} draws a chain are too few to judge convergence; run longer chains")]
    TooShort { draws: usize },
    /// Every draw of a quantity is the same.
    #[error("`{quantity}` is constant in every chain, so its convergence cannot be judged")]
    Constant { quantity: String },
    /// One chain never changes a quantity.
    #[error("chain {chain} is stuck: `{quantity}` never changes in it; try other starts")]
    Stuck { quantity: String, chain: usize },
    /// One chain lies apart from all the others.
    #[error(
        "chain {chain} is stranded away from the others in `{quantity}` (R-hat {rhat:.3}); look \
         for a second mode, or warm up for longer"
    )]
    Stranded { quantity: String, chain: usize, rhat: f64 },
    /// R̂ is 1.01 or more.
    #[error(
        "the chains have not converged in `{quantity}`: R-hat is {rhat:.3}, and must be below \
         1.01; run longer, reparameterise, or check that the posterior is proper"
    )]
    Disagreement { quantity: String, rhat: f64 },
    /// The bulk or tail effective sample size is too small.
    #[error(
        "the effective sample size (ESS) of `{quantity}` is {ess:.0}, and must reach {target}; \
         run longer, or reparameterise"
    )]
    LowEss { quantity: String, ess: f64, target: f64 },
    /// The energy Bayesian fraction of missing information is under 0.3.
    #[error("chain {chain} explores the tails slowly: E-BFMI is {ebfmi:.2}, under 0.3")]
    LowEnergy { chain: usize, ebfmi: f64 },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("one of the states");
        }
        let short = |x: f64| format!("{x:.5e}").parse().unwrap_or(x);
        let values = self.0.iter().map(|(name, x)| format!("{name} = {:?}", short(*x)));
        write!(f, "({})", abridged(values, 10, ", "))
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "about {:.1}% near {}", 100.0 * self.share, self.place)
    }
}
