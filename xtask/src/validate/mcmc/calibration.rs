//! Simulation-based calibration (Talts et al. 2018) of a small Poisson regression, warm-up and all.
//!
//! Parameters drawn from the prior are a draw from the posterior of the data that they generate, so
//! their rank among a sampler's draws is uniform.

use bayes_mcmc::random::stream;
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};
use rayon::prelude::*;

use super::subject::{Problem, Subject};
use crate::Outcome;

const EXPERIMENTS: u64 = 1500;
/// Four chains of two draws, far enough apart to be independent, leave nine ranks.
const RANKS: usize = 9;
const THIN: usize = 50;
/// χ² with 8 degrees of freedom exceeds this once in 10,000 times.
pub const LIMIT: f64 = 31.83;

const COVARIATES: [f64; 4] = [-0.5, 0.2, 0.7, 1.0];
/// The log-density joins the parameters, since it sees errors in their spread best.
const NAMES: [&str; 3] = ["the intercept", "the slope", "the log-density"];

/// Counts with mean exp(a + b·x), where a and b are standard normal.
struct Counts([f64; 4]);

impl Problem for Counts {
    fn evaluate(&self, [a, b]: [f64; 2]) -> (f64, [f64; 2]) {
        let (mut value, mut gradient) = (-0.5 * (a * a + b * b), [-a, -b]);
        for (x, count) in COVARIATES.iter().zip(self.0) {
            let mean = (a + b * x).exp();
            value += count * (a + b * x) - mean;
            gradient = [gradient[0] + count - mean, gradient[1] + x * (count - mean)];
        }
        (value, gradient)
    }

    fn names(&self) -> Vec<&'static str> {
        NAMES.to_vec()
    }

    fn record(&self, x: [f64; 2], out: &mut [f64]) {
        out.copy_from_slice(&[x[0], x[1], self.evaluate(x).0]);
    }
}

/// Returns, for each quantity, the χ² of its ranks against the uniform.
pub fn misfits(subject: Subject) -> Outcome<Vec<(&'static str, f64)>> {
    let ranks: Vec<_> = (0..EXPERIMENTS).into_par_iter().map(|seed| ranks(subject, seed)).collect();
    let ranks = ranks.into_iter().collect::<Outcome<Vec<_>>>()?;
    let expected = EXPERIMENTS as f64 / RANKS as f64;
    let misfit = |at: usize| {
        let count = |rank| ranks.iter().filter(|ranks| ranks[at] == rank).count() as f64;
        (0..RANKS).map(|rank| (count(rank) - expected).powi(2) / expected).sum()
    };
    Ok(NAMES.into_iter().zip((0..).map(misfit)).collect())
}

fn ranks(subject: Subject, seed: u64) -> Outcome<[usize; 3]> {
    let mut rng = stream(seed, u64::MAX);
    let [a, b]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
    let poisson = |x: f64| Poisson::new((a + b * x).exp()).expect("the mean is positive");
    let (counts, mut truth) = (Counts(COVARIATES.map(|x| rng.sample(poisson(x)))), [0.0; 3]);
    counts.record([a, b], &mut truth);
    let draws = subject.sample(&counts, seed, RANKS / 4, THIN)?.to_array();
    Ok([0, 1, 2].map(|at| draws.rows().into_iter().filter(|draw| draw[at] < truth[at]).count()))
}
