//! Distributions that resemble a posterior and whose density is known.

use bayes_core::{
    dist::MultivariateStudent,
    random::{Stream, stream},
    special::{ln_add_exp, ln_sum_exp},
};
use nalgebra::{DMatrix, DVector, DVectorView};
use rand::RngExt;
use rayon::prelude::*;

/// Points that share a random stream, and so a thread.
const CHUNK: usize = 256;

/// A mixture of Student distributions.
#[derive(Debug, Clone)]
pub(super) struct Proposal {
    /// Each with the logarithm of its share.
    pub parts: Vec<(f64, MultivariateStudent)>,
    dimension: usize,
}

/// A point from a proposal, and the logarithm of the target's density over the proposal's there.
pub(super) struct Trial {
    pub point: Vec<f64>,
    pub ln_weight: f64,
}

impl Proposal {
    /// Takes the logarithm of each part's weight, its centre and its scale matrix. `None` if one is singular.
    pub fn new(df: f64, parts: Vec<(f64, DVector<f64>, DMatrix<f64>)>) -> Option<Self> {
        let ln_total = ln_sum_exp(&parts.iter().map(|part| part.0).collect::<Vec<_>>());
        let dimension = parts.first()?.1.len();
        let part = |(ln_weight, centre, scale): (f64, DVector<f64>, _)| {
            Some((
                ln_weight - ln_total,
                MultivariateStudent::new(df, centre.as_slice(), scale).ok()?,
            ))
        };
        Some(Self { parts: parts.into_iter().map(part).collect::<Option<_>>()?, dimension })
    }

    pub fn ln_pdf(&self, point: &[f64]) -> f64 {
        self.parts
            .iter()
            .map(|(ln_share, law)| ln_share + law.ln_pdf(point))
            .fold(f64::NEG_INFINITY, ln_add_exp)
    }

    fn draw(&self, rng: &mut Stream) -> Vec<f64> {
        let (mut left, mut point) = (rng.random::<f64>(), vec![0.0; self.dimension]);
        let chosen = self.parts.iter().find(|(ln_share, _)| {
            left -= ln_share.exp();
            left < 0.0
        });
        chosen.unwrap_or(&self.parts[0]).1.draw(rng, &mut point);
        point
    }

    /// Makes about `count` trials of the log-density that `target` builds for each thread. Each
    /// `batch` of one seed is independent of the others, and of any chain.
    pub fn trials<F: FnMut(&[f64]) -> f64>(
        &self,
        count: usize,
        seed: u64,
        batch: u64,
        target: impl Fn() -> F + Sync,
    ) -> Vec<Trial> {
        let chunk = |index: usize| {
            let (mut rng, mut ln_density) =
                (stream(seed, (batch + 1) << 32 | index as u64), target());
            let trial = |_| {
                let point = self.draw(&mut rng);
                Trial { ln_weight: ln_density(&point) - self.ln_pdf(&point), point }
            };
            (0..CHUNK).map(trial).collect::<Vec<_>>()
        };
        (0..count.div_ceil(CHUNK)).into_par_iter().flat_map_iter(chunk).collect()
    }
}

/// The mean and the covariance of weighted points.
pub(super) fn moments<'a>(
    points: impl Iterator<Item = (&'a [f64], f64)> + Clone,
    dimension: usize,
) -> (DVector<f64>, DMatrix<f64>) {
    let total: f64 = points.clone().map(|point| point.1).sum();
    let mut mean = DVector::zeros(dimension);
    points
        .clone()
        .for_each(|(point, weight)| mean.axpy(weight / total, &DVectorView::from(point), 1.0));
    let offsets = points.flat_map(|(point, weight)| {
        point.iter().zip(&mean).map(move |(x, mean)| (weight / total).sqrt() * (x - mean))
    });
    let offsets: Vec<f64> = offsets.collect();
    let offsets = DMatrix::from_vec(dimension, offsets.len() / dimension, offsets);
    (mean, &offsets * offsets.transpose())
}
