//! Metropolis–Hastings with random-walk and independent proposals.

use std::mem::swap;

use bayes_core::random::Stream;
use rand::RngExt;
use rand_distr::ChiSquared;

use super::{Ending, Method, Mover, Transition};
use crate::{
    density::Density,
    metric::Map,
    vector::{dot, fill_normal, zip_into},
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
        repeats: usize,
        density: &mut Density,
        rng: &mut Stream,
    ) -> Transition {
        let Method::Metropolis { centre, .. } = &self.tuning.method else { unreachable!() };
        let (metric, z, trial) = (&self.tuning.metric, &mut self.momentum, &mut self.ends[0]);
        // Freedom grows with the dimension, or the radius of the proposals would vary too much.
        let (dimension, freedom) = (z.len() as f64, 4.0 + z.len() as f64);
        let chi_squared = ChiSquared::new(freedom).expect("the freedom is positive");
        let ln_student = |squared: f64| -0.5 * (freedom + dimension) * (squared / freedom).ln_1p();
        let mut report = Transition { step, evaluations: repeats, ..Transition::default() };
        for _ in 0..repeats {
            let centre = centre.as_ref().filter(|_| rng.random::<f64>() < INDEPENDENT_SHARE);
            let (mut reach, mut ln_ratio) = (step, -self.point.ln_density);
            if let Some(centre) = centre {
                zip_into(&mut trial.scratch, &self.point.x, centre, |x, centre| x - centre);
                metric.apply(Map::Whiten, &trial.scratch, z);
                ln_ratio += ln_student(dot(z, z));
                reach = (freedom / rng.sample(chi_squared)).sqrt();
            }
            fill_normal(z, rng);
            if centre.is_some() {
                ln_ratio -= ln_student(reach * reach * dot(z, z));
            }
            trial.point.x.copy_from_slice(centre.unwrap_or(&self.point.x));
            metric.drift(&mut trial.point.x, reach, z, &mut trial.scratch);
            trial.point.ln_density = density.at(&trial.point.x, None);
            if trial.point.ln_density.is_nan() {
                report.ending = Ending::Failed;
            }
            if accepts(ln_ratio + trial.point.ln_density, &mut report.acceptance, rng) {
                swap(&mut self.point, &mut trial.point);
            }
        }
        report.acceptance /= repeats as f64;
        report
    }
}
