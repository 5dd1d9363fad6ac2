//! Deriving a prior for given data, which may have to anchor it.

use bayes_core::{
    Space,
    model::{Likelihood, StatedPrior},
};
use bayes_priors::{Derived, Recipe};

use super::{
    climb::Climber,
    mode::Mode,
    pilot,
    search::{FEWEST_BUMPS, Search},
    target::{Target, box_of},
};
use crate::Error;

/// The step of the differences of ln det F, as a share of the posterior's width.
const STEP: f64 = 1e-4;

/// A prior for given data, and what was learnt on the way to it.
pub(crate) struct Derivation<'m> {
    pub prior: Derived<'m>,
    /// The parameters at which it is anchored. Without them it serves any data of this design.
    pub anchor: Option<Vec<f64>>,
    /// The part of the model's space in which the stated priors are positive.
    pub space: Space,
    /// Places near the modes of the posterior, if they are known.
    pub summits: Vec<Mode>,
}

impl<'m> Derivation<'m> {
    pub fn new(recipe: &Recipe, likelihood: &Likelihood<'m>) -> Result<Self, Error> {
        let (design, space) = (likelihood.design(), support(recipe, likelihood.space()));
        let stated = stated_part(recipe, &space);
        let mut plain = Target::posterior(space.clone(), likelihood, &stated, 1.0);
        plain.summits = pilot::summits(&space, likelihood, &stated);
        let at_the_mode = || {
            let summits = anchors(recipe, &plain)?;
            let anchor = plain.parameters(summits[0].u.as_slice());
            let prior = recipe.derive_at(design, &anchor)?;
            Ok(Self {
                anchor: prior.is_anchored().then_some(anchor),
                prior,
                space: space.clone(),
                summits,
            })
        };
        let mut prior = match recipe.derive(design) {
            Ok(prior) => prior,
            Err(bayes_priors::Error::NeedsAnchor) => return at_the_mode(),
            // A model may be computable only near the scale of its data.
            Err(error @ bayes_priors::Error::Model(_)) => {
                return at_the_mode().map_err(|_: Error| error.into());
            }
            Err(error) => return Err(error.into()),
        };
        // Around a point of the posterior, the same prior can be tabulated.
        if prior.is_slow()
            && let Ok(modes) = anchors(recipe, &plain)
        {
            prior = recipe.derive_at(design, &plain.parameters(modes[0].u.as_slice()))?;
        }
        Ok(Self { prior, anchor: None, space, summits: plain.summits })
    }
}

pub(super) fn stated_part(recipe: &Recipe, space: &Space) -> StatedPrior {
    recipe.stated_prior().cloned().unwrap_or_else(|| StatedPrior::new(space))
}

fn support(recipe: &Recipe, space: &Space) -> Space {
    match recipe.stated_prior() {
        Some(stated) if space.is_box() => box_of(space.names().iter().zip(stated.supports())),
        _ => space.clone(),
    }
}

/// Returns the modes, in free coordinates, of likelihood × stated priors × √det F: the highest, then
/// roughly the others.
///
/// The information is costly and changes slowly, so the search is made without it, and finished with
/// it. Only if there is no mode without it, as for a weak turn-on curve, is it there throughout.
fn anchors(recipe: &Recipe, plain: &Target) -> Result<Vec<Mode>, Error> {
    let (space, likelihood) = (&plain.space, plain.likelihood);
    let ln_root = |theta: &[f64]| {
        recipe.ln_root_information(likelihood.design(), theta).unwrap_or(f64::NEG_INFINITY)
    };
    let mut modes = peaks(plain, |mode| ln_root(&plain.parameters(mode.u.as_slice())))?;
    let (rough, ranges) = (modes[0].clone(), space.ranges());
    let step = |j: usize, x: f64| {
        let room = (x - ranges[j].low).min(ranges[j].high - x);
        let width = if rough.is_peak() && space.is_box() {
            rough.width(j).min(1.0 + rough.u[j].abs())
        } else {
            0.01
        };
        STEP * if room.is_finite() { room * width.min(1.0) } else { width.max(1e-6 * x.abs()) }
    };
    let full = Target::new(space.clone(), likelihood, |theta, mut gradient| {
        let (value, root) = (plain.ln_density(theta, gradient.as_deref_mut())?, ln_root(theta));
        let mut moved = theta.to_vec();
        for (j, slope) in gradient.into_iter().flatten().enumerate() {
            moved[j] += step(j, theta[j]);
            *slope += (ln_root(&moved) - root) / (moved[j] - theta[j]);
            moved[j] = theta[j];
        }
        Ok(value + root)
    });
    let mut surface = full.surface();
    let mut climber =
        Climber::new(rough.u.clone(), surface.height(rough.u.as_slice()), rough.axes.clone());
    let mut is_found = rough.is_peak() && climber.height.is_finite();
    is_found =
        is_found && (rough.has_cliff || climber.ascend(&mut surface, 60, |_, _, gain| gain < 1e-8));
    if is_found && rough.distance(&climber.u) < 10.0 {
        modes[0].u = climber.u;
        return Ok(modes);
    }
    match peaks(&full, |_| 0.0) {
        Ok(modes) if modes[0].is_peak() => Ok(modes),
        _ => {
            // Where the information is singular, its own error names the parameter.
            recipe
                .ln_root_information(likelihood.design(), &plain.parameters(rough.u.as_slice()))?;
            Err(Error::Improper(format!(
                "the likelihood has no peak at which to anchor the reference prior, and keeps rising towards {}; \
                 state proper priors, or add data",
                plain.point(&rough.u)
            )))
        }
    }
}

/// Returns the peaks, first the highest with `ln_factor` added, or else the end of the first climb.
fn peaks(target: &Target, ln_factor: impl Fn(&Mode) -> f64) -> Result<Vec<Mode>, Error> {
    let mut modes = Search::for_peaks(target, FEWEST_BUMPS)?.modes;
    let heights = modes.iter().map(|mode| mode.height + ln_factor(mode));
    let highest =
        heights.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |highest| highest.0);
    modes.swap(0, highest);
    Ok(modes)
}
