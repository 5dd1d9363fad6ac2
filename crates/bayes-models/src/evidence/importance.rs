//! Importance sampling from a Student distribution at each mode, adapted as by Cappé et al. (2008).

use bayes_core::sufficient::Moments;

use super::{
    Estimate, TARGET_ERROR,
    proposal::{Proposal, Trial, moments},
};
use crate::engine::{mode::Mode, target::Target};

/// The degrees of freedom of the proposal, whose tails must be heavier than the posterior's.
const DF: f64 = 7.0;
const ADAPTATIONS: u64 = 3;
const TRIALS_PER_DIMENSION: usize = 300;
const FIRST_BATCH: usize = 8192;
/// The most trials. One mode can fall back on chains, and several cannot.
const BUDGETS: [usize; 2] = [1 << 17, 1 << 22];
/// The sample's own scatter is believed only if no trial holds more than this share of the weight.
const GREATEST_SHARE: f64 = 4e-4;

/// Returns nothing unless the weights are even enough for their scatter to be the true error.
pub(super) fn ln_integral(target: &Target, modes: &[Mode], seed: u64) -> Option<Estimate> {
    let surface = || {
        let mut surface = target.surface();
        move |u: &[f64]| surface.height(u)
    };
    // A slight mode still gets trials, in case its normal approximation misjudges its mass.
    let floor = modes[0].ln_mass - 3.0;
    let mut parts: Vec<_> = modes
        .iter()
        .map(|mode| (mode.ln_mass.max(floor), mode.u.clone(), &mode.axes * mode.axes.transpose()))
        .collect();
    let mut proposal = Proposal::new(DF, parts.clone())?;
    for batch in 0..ADAPTATIONS {
        let trials = proposal.trials(
            TRIALS_PER_DIMENSION * target.dimension() * parts.len(),
            seed,
            batch,
            surface,
        );
        let weights = relative_weights(&trials).1;
        let ln_total = weights.iter().sum::<f64>().ln();
        for (part, (ln_share, law)) in parts.iter_mut().zip(&proposal.parts) {
            let owned = |(trial, weight): (&Trial, &f64)| {
                weight * (ln_share + law.ln_pdf(&trial.point) - proposal.ln_pdf(&trial.point)).exp()
            };
            let owned: Vec<f64> = trials.iter().zip(&weights).map(owned).collect();
            let sum: f64 = owned.iter().sum();
            // The old shape counts as a few points in each dimension.
            let effective = sum * sum / owned.iter().map(|weight| weight * weight).sum::<f64>();
            let trust = effective / (effective + 10.0 * target.dimension() as f64);
            if trust > 0.0 {
                let (mean, covariance) = moments(
                    trials.iter().map(|trial| &trial.point[..]).zip(owned),
                    target.dimension(),
                );
                (part.1, part.2) =
                    (part.1.lerp(&mean, trust), &part.2 * (1.0 - trust) + covariance * trust);
            }
            part.0 = (sum.ln() - ln_total).max(-3.0 - (modes.len() as f64).ln());
        }
        proposal = Proposal::new(DF, parts.clone())?;
    }

    let (mut weights, mut ln_unit) = (Moments::default(), None);
    for batch in ADAPTATIONS.. {
        let done = weights.count() as usize;
        if done >= BUDGETS[usize::from(modes.len() > 1)] {
            break;
        }
        let trials = proposal.trials(FIRST_BATCH.max(done / 4), seed, batch, surface);
        let ln_unit = *ln_unit.get_or_insert_with(|| relative_weights(&trials).0);
        trials.iter().for_each(|trial| weights.push((trial.ln_weight - ln_unit).exp()));
        let error = weights.sd() / weights.mean() / (weights.count() as f64).sqrt();
        if error <= TARGET_ERROR && weights.max() <= GREATEST_SHARE * weights.sum() {
            return Some(Estimate { ln: ln_unit + weights.mean().ln(), error });
        }
    }
    None
}

/// The logarithm of the greatest weight, and each weight over that.
fn relative_weights(trials: &[Trial]) -> (f64, Vec<f64>) {
    let greatest = trials.iter().map(|trial| trial.ln_weight).fold(f64::NEG_INFINITY, f64::max);
    (greatest, trials.iter().map(|trial| (trial.ln_weight - greatest).exp()).collect())
}
