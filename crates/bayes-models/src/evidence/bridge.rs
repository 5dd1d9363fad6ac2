//! Bridge sampling (Meng and Wong 1996), with the error of Frühwirth-Schnatter (2004).
//!
//! Its terms are bounded, so its error can be believed whatever the posterior's tails.

use bayes_core::{Interval, solve, special::logistic, sufficient::Moments, target::LogDensity};
use bayes_mcmc::ess;
use ndarray::{Array2, ArrayView3, s};
use rayon::prelude::*;

use super::{
    Estimate,
    proposal::{Proposal, moments},
};
use crate::Error;

/// The degrees of freedom of the proposal.
const DF: f64 = 20.0;

/// Integrates the density that `target` builds for each thread, given `chains` of draws from it,
/// indexed by chain, draw and coordinate.
pub(crate) fn ln_integral<T: LogDensity>(
    chains: ArrayView3<f64>,
    target: impl Fn() -> T + Sync,
    seed: u64,
) -> Result<Estimate, Error> {
    let ln_density = || {
        let mut target = target();
        move |point: &[f64]| {
            target.ln_density(point, None).unwrap_or(f64::NAN).max(f64::NEG_INFINITY)
        }
    };
    // Draws that shaped the proposal would bias the bridge, so each chain's first quarter does only that.
    let (count, length, dimension) = chains.dim();
    let rows =
        |part: ArrayView3<f64>| part.rows().into_iter().map(|row| row.to_vec()).collect::<Vec<_>>();
    let (shaping, held) = (
        rows(chains.slice(s![.., ..length / 4, ..])),
        rows(chains.slice(s![.., length / 4.., ..])),
    );
    let (mean, covariance) = moments(shaping.iter().map(|point| (&point[..], 1.0)), dimension);
    let singular = || {
        Error::Unidentified(
            "the draws have no spread in some direction, so there is no evidence to estimate"
                .into(),
        )
    };
    let proposal = Proposal::new(DF, vec![(0.0, mean, covariance)]).ok_or_else(singular)?;

    let of_draws: Vec<f64> = held
        .par_iter()
        .map_init(ln_density, |ln_density, point| ln_density(point) - proposal.ln_pdf(point))
        .collect();
    let of_trials: Vec<f64> = proposal
        .trials(held.len(), seed, 0, ln_density)
        .iter()
        .map(|trial| trial.ln_weight)
        .collect();

    // The best bridge makes each sample as likely to be taken for the other.
    let as_draws = |ln_total: f64| {
        of_trials.iter().map(|ln_weight| logistic(ln_weight - ln_total)).collect::<Moments>()
    };
    let as_trials =
        |ln_total: f64| of_draws.iter().map(move |ln_weight| logistic(ln_total - ln_weight));
    let ln = solve::rising_root(Interval::REAL, of_draws[0], 1e-7, |ln_total| {
        (
            (as_trials(ln_total).collect::<Moments>().mean() / as_draws(ln_total).mean()).ln(),
            Some(1.0),
        )
    });
    let terms = Array2::from_shape_vec((count, length - length / 4), as_trials(ln).collect())
        .expect("there is a term for each draw");
    let scatter = |terms: Moments, size: f64| terms.sd() / terms.mean() / size.sqrt();
    let error = scatter(terms.iter().copied().collect(), ess(terms.view()))
        .hypot(scatter(as_draws(ln), of_trials.len() as f64));
    if (ln + error).is_finite() { Ok(Estimate { ln, error }) } else { Err(singular()) }
}
