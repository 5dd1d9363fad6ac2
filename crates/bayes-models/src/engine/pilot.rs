//! Looking for modes in a part of the rows, where there are many.

use bayes_core::{
    Space,
    model::{Likelihood, Prior},
};

use super::{
    mode::Mode,
    search::{NEGLIGIBLE, Search},
    target::{Target, Vector},
};

/// The cost, in rows, at which a pilot aims, and its fewest rows for each parameter.
const COST: usize = 4096;
const ROWS_PER_PARAMETER: usize = 50;
/// The least saving that is worth a pilot.
const LEAST_SAVING: usize = 4;
/// How far the whole posterior's width, in any direction, may be from what the pilot predicts.
const LEEWAY: f64 = 1.6;

/// Returns the only mode of prior × likelihood, if a part of the rows speaks for them all, or else none.
///
/// It does if that part has one smooth mode, and the whole has one where the part predicts, which is
/// narrower by just as much as there are more rows. Any structure that only the whole can show, such as
/// a faint line, leaves the part with several modes or with the wrong widths. Every lesser peak of
/// the part must be far down in the whole too.
pub(super) fn summits(space: &Space, likelihood: &Likelihood, prior: &dyn Prior) -> Vec<Mode> {
    summit(space, likelihood, prior).into_iter().collect()
}

fn summit(space: &Space, likelihood: &Likelihood, prior: &dyn Prior) -> Option<Mode> {
    let dimension = space.free_dimension();
    let rows =
        (likelihood.rows() * COST / likelihood.cost().max(1)).max(ROWS_PER_PARAMETER * dimension);
    if dimension == 0 || likelihood.rows() < LEAST_SAVING * rows {
        return None;
    }
    let (part, share) = (likelihood.thinned(rows).ok()?, rows as f64 / likelihood.rows() as f64);
    let estimate = Target::posterior(space.clone(), &part, prior, 1.0);
    let pilot = Target::new(space.clone(), &part, |theta, mut gradient| {
        let ln_density = estimate.ln_density(theta, gradient.as_deref_mut())?;
        gradient.into_iter().flatten().for_each(|slope| *slope *= share);
        Ok(share * ln_density)
    });
    let search = Search::for_peaks(&pilot, usize::MAX).ok()?;
    let [rough] = <[Mode; 1]>::try_from(search.modes).ok()?;
    if !rough.is_peak() || rough.has_cliff {
        return None;
    }

    let mut whole = Target::posterior(space.clone(), likelihood, prior, 1.0);
    whole.summits = vec![rough.narrowed(share.sqrt())];
    let mode = Search::begin(&whole).ok()?.modes.swap_remove(0);
    let ratios = &rough.whitener * &mode.axes / share.sqrt();
    let agrees = mode.is_peak()
        && !mode.has_cliff
        && rough.distance(&mode.u) < 5.0 + (dimension as f64).sqrt()
        && ratios.sum().is_finite()
        && ratios.singular_values().iter().all(|ratio| (1.0 / LEEWAY..LEEWAY).contains(ratio));
    // Thinning moves one peak against another by hundreds, so only all the rows can rank them.
    let mut surface = whole.surface();
    let mut judged: Vec<Vector> = Vec::new();
    let is_outranked = |u: Vector| {
        if judged.iter().any(|known| (&rough.whitener * (&u - known)).norm() < 1.0) {
            return true;
        }
        let gap = share * (mode.height - surface.height(u.as_slice()));
        judged.push(u);
        gap > 0.5 * NEGLIGIBLE
    };
    (agrees && search.lesser.into_iter().all(is_outranked)).then_some(mode)
}
