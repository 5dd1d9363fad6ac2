//! The posterior by Gibbs sampling.
//!
//! All the means are drawn in one block. The plain sweep sticks when `sd_between` is small, so that
//! scale is drawn twice: given the means, then given their standardised offsets (Yu and Meng 2011).
//! Under a prior that is not flat it takes a Metropolis step with the means integrated out.

use bayes_core::{Posterior, Univariate, dist::ChiSquared, random::Stream};
use bayes_mcmc::{Draws, Gibbs};
use rand::RngExt;

use super::{
    hierarchy::{Gaussian, Hierarchy, Scales},
    hyperpriors::{Between, Conjugate},
    quantities::{Draw, Quantities},
};
use crate::{Error, Sampling};

struct State {
    draw: Draw,
    /// The unconstrained coordinate of `sd_between`, for the Metropolis step.
    free: [f64; 1],
}

/// A group's own mean, and its precision in units of that of one value.
struct Weighed {
    mean: f64,
    weight: f64,
}

pub(super) fn posterior(
    model: &Hierarchy,
    quantities: &Quantities,
    sampling: &Sampling,
) -> Result<Posterior, Error> {
    let sampler = sweep(model, quantities)?.sampler();
    let draws =
        sampler.seed(sampling.seed).ess(sampling.ess).progress(sampling.reporter()).run()?;
    let draws = draws.with_supports(|name| quantities.support(model, name));
    let mut list = quantities.list.iter();
    Ok(draws.posterior(model.priors.label.clone())?.map_marginals(|_, marginal| {
        marginal.with_moments(list.next().map_or(0, |quantity| quantity.highest_moment(model)))
    }))
}

pub(super) fn draws(
    model: &Hierarchy,
    quantities: &Quantities,
    count: usize,
    seed: u64,
) -> Result<Draws, Error> {
    Ok(sweep(model, quantities)?.sampler().seed(seed).sample(count)?)
}

fn sweep<'a>(model: &'a Hierarchy, quantities: &'a Quantities) -> Result<Gibbs<'a, State>, Error> {
    let (range, groups) = (model.between_range(), &model.layout.groups);
    let flat = matches!(model.priors.between, Between::Flat);
    let rough = model.rough_scales();
    // Divisions would take much of a sweep's time.
    let weighed = || -> Vec<Weighed> {
        groups
            .iter()
            .map(|group| Weighed { mean: group.mean, weight: group.factor.recip() })
            .collect()
    };
    let mut gibbs = Gibbs::new(move |rng| {
        let centre =
            Some(range.unconstrain(rough.between)).filter(|u| u.is_finite()).unwrap_or(0.0);
        let free = centre + rng.random_range(-2.0..2.0);
        let within =
            model.layout.within().map_or(1.0, |_| rough.within * rng.random_range(0.3..3.0));
        State { draw: Draw::at(Scales { between: range.constrain(free), within }), free: [free] }
    });
    if !flat {
        let ln_density = move |state: &State, u: &[f64]| {
            model.ln_density(Scales { between: range.constrain(u[0]), ..state.draw.scales })
                + range.ln_jacobian(u[0])
        };
        gibbs = gibbs
            .metropolis(|state| &mut state.free, ln_density)
            .draw(move |state, _| state.draw.scales.between = range.constrain(state.free[0]));
    }
    gibbs = gibbs.draw(|state, rng| state.draw.draw_means(model, rng));
    if let Some(Conjugate { power, squares }) = model.within() {
        let chi_squared = ChiSquared::new(power + groups.len() as f64 - 1.0)?;
        let groups = weighed();
        gibbs = gibbs.draw(move |State { draw, .. }, rng| {
            let misses = groups
                .iter()
                .zip(&draw.group_means)
                .map(|(group, mean)| (group.mean - mean).powi(2) * group.weight);
            draw.scales.within = ((squares + misses.sum::<f64>()) / chi_squared.draw(rng)).sqrt();
        });
    }
    if flat {
        let chi_squared = ChiSquared::new(groups.len() as f64 - 1.0)?;
        let groups = weighed();
        gibbs =
            gibbs.draw(move |state, rng| draw_between(&groups, &chi_squared, &mut state.draw, rng));
    }
    Ok(gibbs
        .record(quantities.names.clone(), |state, values| quantities.record(&state.draw, values))
        .warm_up(100))
}

fn draw_between(groups: &[Weighed], chi_squared: &ChiSquared, draw: &mut Draw, rng: &mut Stream) {
    let (mut squares, mut weight, mut weighted) = (0.0, 0.0, 0.0);
    for (group, mean) in groups.iter().zip(&draw.group_means) {
        let offset = mean - draw.mean;
        squares += offset * offset;
        weight += offset * offset * group.weight;
        weighted += offset * (group.mean - draw.mean) * group.weight;
    }
    // Stretching the offsets and their scale together is a regression through the origin.
    let stretch =
        Gaussian { mean: weighted / weight, variance: draw.scales.within.powi(2) / weight }
            .draw(rng);
    draw.scales.between = (squares / chi_squared.draw(rng)).sqrt() * stretch.abs();
    draw.group_means.iter_mut().for_each(|mean| *mean = draw.mean + stretch * (*mean - draw.mean));
}
