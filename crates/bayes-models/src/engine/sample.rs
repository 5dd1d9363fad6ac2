//! Posteriors by Markov chains, started from the modes.

use std::path::Path;

use bayes_core::target::{Failure, LogDensity};
use bayes_mcmc::{Kernel, Sampler};

use super::{
    checkpoint::{self, Identity},
    landscape::Landscape,
    target::Target,
};
use crate::{Error, Sampling};

/// The sampler's chains, each of which may start at a mode of its own.
const CHAINS: usize = 4;
/// No chain starts at a mode with less than the exponential of minus this of the heaviest one's mass.
const SLIGHT: f64 = 5.0;
/// The draws a chain between offers of a checkpoint.
const DRAWS_PER_CHECKPOINT: usize = 100;

impl LogDensity for &Target<'_> {
    fn dimension(&self) -> usize {
        self.space.dimension()
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn ln_density(&mut self, theta: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Failure> {
        Ok(Target::ln_density(self, theta, gradient)?)
    }
}

/// Prepares chains on `target`, which resume from the file `checkpoint` and save to it.
pub(crate) fn sampler<'a>(
    target: &'a Target<'a>,
    landscape: &Landscape,
    kernel: Kernel,
    sampling: &'a Sampling,
    checkpoint: Option<&'a Path>,
) -> Result<Sampler<'a>, Error> {
    let main = &landscape.modes[0];
    // A trajectory that goes over a cliff or a step cannot be told from one that diverges.
    let kernel = match kernel {
        Kernel::Auto if main.has_cliff || target.has_jumps(main) => Kernel::Metropolis,
        kernel => kernel,
    };
    let mut sampler = Sampler::new(target).space(target.space.clone()).kernel(kernel);
    // Scouts would make a derived prior extend its tables far and wide, only to repeat the search.
    if target.summits.len() == 1 && landscape.modes.len() == 1 {
        sampler = sampler.scouts(0);
    }
    sampler = sampler.seed(sampling.seed).ess(sampling.ess).progress(sampling.reporter());
    for mode in
        landscape.modes.iter().take(CHAINS).filter(|mode| mode.ln_mass > main.ln_mass - SLIGHT)
    {
        sampler = sampler.start(&target.parameters(mode.u.as_slice()));
    }
    let Some(path) = checkpoint else { return Ok(sampler) };
    let ln_density = |theta: &[f64]| target.ln_density(theta, None).unwrap_or(f64::NAN);
    let theta = target.parameters(main.u.as_slice());
    let identity = Identity {
        seed: sampling.seed,
        method: format!("{kernel:?}"),
        ln_density: ln_density(&theta),
        theta,
    };
    if let Some(run) = checkpoint::load(path, &identity, ln_density)? {
        sampler = sampler.resume(run);
    }
    Ok(sampler.checkpoints(DRAWS_PER_CHECKPOINT, checkpoint::keeper(path, identity)))
}
