//! What a sampler's draws are worth.

use bayes_mcmc::{Draws, ess};

use crate::Outcome;

/// Returns the least, over all quantities, of the bulk ESS, the tail ESS and the ESS of the centred
/// squares, which a sampler that merely flips signs cannot game; and whether every R̂ is below 1.01.
pub fn effective_draws(draws: &Draws) -> Outcome<(f64, bool)> {
    let diagnostics = draws.diagnostics();
    let mut least = diagnostics.least_ess();
    for name in draws.names() {
        let values = draws.get(name)?;
        let mean = values.sum() / values.len() as f64;
        least = least.min(ess(values.mapv(|x| (x - mean).powi(2)).view()));
    }
    Ok((least, diagnostics.greatest_rhat() < 1.01))
}

/// Returns the seconds to 4000 effective draws, for a run that gave `draws`. Warm-up is paid once,
/// and sampling for as long as the target needs.
pub fn time_to_target(warm_up: f64, sampling: f64, draws: &Draws) -> Outcome<f64> {
    let (effective, has_mixed) = effective_draws(draws)?;
    Ok(if has_mixed { warm_up + sampling * 4000.0 / effective } else { f64::INFINITY })
}
