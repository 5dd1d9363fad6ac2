//! Metropolis–Hastings with random-walk and independent proposals.

use std::mem::swap;

use bayes_core::random::Stream;
use rand::RngExt;
use rand_distr::ChiSquared;

use super::{Ending, Method, Mover, Transition};
use crate::{
    density::Density,
    metric::Map,
    vector::{fill_normal, squared_norm, zip_into},
};

/// The share of independent proposals. The random walk frees a chain from tails that they miss.
const INDEPENDENT_SHARE: f64 = 0.85;

/// Applies the Metropolis rule, and adds the probability of acceptance to `tally`. NaN is refused.
#[inline]
pub(crate) fn accepts(ln_ratio: f64, tally: &mut f64, rng: &mut Stream) -> bool {
    let probability = if ln_ratio >= 0.0 { 1.0 } else { ln_ratio.exp().max(0.0) };
    *tally += probability;
    rng.random::<f64>() < probability
}

impl Mover {
    pub(super) fn metropolis(
        &mut self,
        step: f64,
        density: &mut Density,
        rng: &mut Stream,
    ) -> Transition {
        let Method::Metropolis { centre, .. } = &self.tuning.method else { unreachable!() };
        let (metric, z, trial) = (&self.tuning.metric, &mut self.momentum, &mut self.ends[0]);
        let centre = centre.as_ref().filter(|_| rng.random::<f64>() < INDEPENDENT_SHARE);
        let (mut reach, mut ln_ratio) = (step, -self.point.ln_density);
        fill_normal(z, rng);
        if let Some(centre) = centre {
            // Freedom grows with the dimension, or the radius of the proposals would vary too much.
            let (dimension, freedom) = (z.len() as f64, 4.0 + z.len() as f64);
            let chi_squared = ChiSquared::new(freedom).expect("the freedom is positive");
            reach = (freedom / rng.sample(chi_squared)).sqrt();
            zip_into(&mut trial.point.x, &self.point.x, centre, |x, centre| x - centre);
            metric.apply(Map::Whiten, &trial.point.x, &mut trial.scratch);
            let [from, to] = [squared_norm(&trial.scratch), reach * reach * squared_norm(z)];
            ln_ratio += 0.5 * (freedom + dimension) * ((freedom + to) / (freedom + from)).ln();
        }
        trial.point.x.copy_from_slice(centre.unwrap_or(&self.point.x));
        metric.drift(&mut trial.point.x, reach, z, &mut trial.scratch);
        trial.point.ln_density = density.at(&trial.point.x, None);
        let ending = if trial.point.ln_density.is_nan() { Ending::Failed } else { Ending::Fine };
        let mut report = Transition { step, evaluations: 1, ending, ..Transition::default() };
        if accepts(ln_ratio + trial.point.ln_density, &mut report.acceptance, rng) {
            swap(&mut self.point, &mut trial.point);
        }
        report
    }
}
