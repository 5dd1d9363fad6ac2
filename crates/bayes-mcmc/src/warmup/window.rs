//! What one chain sees between two changes of its tuning.

use nalgebra::DMatrix;
use ndarray::Array2;

use crate::{
    diagnostics::{ess, moments},
    kernel::{Ending, Mover, Transition},
    metric::Map,
};

#[derive(Debug, Clone, Default)]
pub(super) struct Window {
    pub positions: Vec<f64>,
    pub gradients: Vec<f64>,
    pub ln_densities: Vec<f64>,
    /// Sums over the transitions.
    pub acceptance: f64,
    pub evaluations: usize,
    pub divergences: usize,
}

impl Window {
    pub fn record(&mut self, mover: &Mover, transition: &Transition) {
        self.positions.extend_from_slice(&mover.point.x);
        self.ln_densities.push(mover.point.ln_density);
        if mover.tuning.method.uses_gradient() {
            let start = self.gradients.len();
            self.gradients.resize(self.positions.len(), 0.0);
            mover.tuning.metric.apply(Map::Push, &mover.point.force, &mut self.gradients[start..]);
        }
        self.acceptance += transition.acceptance;
        self.evaluations += transition.evaluations;
        self.divergences += usize::from(transition.ending >= Ending::Divergent);
    }

    /// Tells whether the log-density rose by more than it varies in equilibrium, which for a normal
    /// target is √(d/2).
    pub fn is_climbing(&self) -> bool {
        let (len, levels) = (self.ln_densities.len(), &self.ln_densities);
        let dimension = (self.positions.len() / len) as f64;
        let rise = moments(&levels[len - len / 3..]).0 - moments(&levels[..len / 3]).0;
        rise > 2.0 + 2.5 * (0.5 * dimension).sqrt()
    }
}

/// The mean of the vectors that lie end to end in `chains`.
pub(super) fn centre<'a>(chains: impl Iterator<Item = &'a [f64]>, dimension: usize) -> Vec<f64> {
    let (mut centre, mut count) = (vec![0.0; dimension], 0.0);
    for vector in chains.flat_map(|chain| chain.chunks_exact(dimension)) {
        count += 1.0;
        // A running mean is exact for values that do not vary.
        let weight = 1.0 / count;
        centre.iter_mut().zip(vector).for_each(|(mean, x)| *mean += weight * (x - *mean));
    }
    centre
}

/// The vectors of all `chains` as columns, each less the mean of its own chain. Chains that sit in
/// different modes then still show the local shape.
pub(super) fn deviations<'a>(
    chains: impl Iterator<Item = &'a [f64]>,
    dimension: usize,
) -> DMatrix<f64> {
    let mut values = Vec::new();
    for chain in chains {
        let centre = centre([chain].into_iter(), dimension);
        for vector in chain.chunks_exact(dimension) {
            values.extend(vector.iter().zip(&centre).map(|(x, mean)| x - mean));
        }
    }
    DMatrix::from_vec(dimension, values.len() / dimension, values)
}

/// The longest autocorrelation time of any coordinate, or of its distance from the centre.
pub(super) fn longest_time(chains: &[&[f64]], dimension: usize) -> f64 {
    let (centre, len) = (centre(chains.iter().copied(), dimension), chains[0].len() / dimension);
    let time = |at: usize| {
        let value =
            |(chain, draw): (usize, usize)| chains[chain][draw * dimension + at] - centre[at];
        let values = Array2::from_shape_fn((chains.len(), len), value);
        values.len() as f64 / ess(values.view()).min(ess(values.abs().view()))
    };
    (0..dimension).map(time).fold(1.0, f64::max)
}
