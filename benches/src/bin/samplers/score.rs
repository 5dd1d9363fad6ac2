//! What a run is worth.

use bayes_mcmc::{
    Draws, ess,
    ndarray::{Array2, Array3, Axis},
};
use benches::{Outcome, effective_draws};

/// How many Monte Carlo errors a moment may be off. A job has up to a thousand moments.
const TOLERANCE: f64 = 5.0;

/// A mean and a variance, each with its standard error.
pub type Moments = [(f64, f64); 2];

/// Returns the effective draws, and whether the chains have mixed and their moments agree with the `truth`.
pub fn score(values: &Array3<f64>, truth: &[Moments]) -> Outcome<(f64, bool)> {
    let draws = Draws::new((0..truth.len()).map(|at| at.to_string()), values.view())?;
    let (effective, has_mixed) = effective_draws(&draws)?;
    let agrees = |(found, truth): ((f64, f64), &(f64, f64))| {
        (found.0 - truth.0).abs() < TOLERANCE * found.1.hypot(truth.1)
    };
    let mut coordinates = values.axis_iter(Axis(2)).zip(truth);
    let is_right = coordinates
        .all(|(values, truth)| moments(values.to_owned()).into_iter().zip(truth).all(agrees));
    Ok((effective, has_mixed && is_right))
}

/// Returns the moments of one coordinate's chains.
pub fn moments(values: Array2<f64>) -> Moments {
    let estimate = |values: &Array2<f64>| {
        (values.sum() / values.len() as f64, values.std(1.0) / ess(values.view()).sqrt())
    };
    let mean = estimate(&values);
    [mean, estimate(&values.mapv(|x| (x - mean.0).powi(2)))]
}
