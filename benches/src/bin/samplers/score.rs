//! What a run is worth.

use bayes_mcmc::{
    Draws, ess,
    ndarray::{Array2, Array3, Axis},
};
use benches::Outcome;

/// How many Monte Carlo errors a moment may be off. A job has up to a thousand moments.
const TOLERANCE: f64 = 5.0;

/// A mean and a variance, each with its standard error.
pub type Moments = [(f64, f64); 2];

/// Returns the least, over the coordinates, of the bulk ESS, the tail ESS and the ESS of the centred
/// squares; and whether every R̂ is below 1.01 and the moments agree with the `truth`.
pub fn effective_draws(values: &Array3<f64>, truth: &[Moments]) -> Outcome<(f64, bool)> {
    let draws = Draws::new((0..truth.len()).map(|at| at.to_string()), values.view())?;
    let diagnostics = draws.diagnostics();
    let (mut least, mut counts) = (diagnostics.least_ess(), diagnostics.greatest_rhat() < 1.01);
    for (values, truth) in values.axis_iter(Axis(2)).zip(truth) {
        let (found, ess) = moments(values.to_owned());
        let agrees = |(found, truth): (&(f64, f64), &(f64, f64))| {
            (found.0 - truth.0).abs() < TOLERANCE * found.1.hypot(truth.1)
        };
        counts &= found.iter().zip(truth).all(agrees);
        least = least.min(ess);
    }
    Ok((least, counts))
}

/// Returns the moments of one coordinate's chains, and the ESS of its centred squares.
pub fn moments(values: Array2<f64>) -> (Moments, f64) {
    let estimate = |values: &Array2<f64>| {
        let ess = ess(values.view());
        ((values.sum() / values.len() as f64, values.std(1.0) / ess.sqrt()), ess)
    };
    let (mean, _) = estimate(&values);
    let (variance, ess) = estimate(&values.mapv(|x| (x - mean.0).powi(2)));
    ([mean, variance], ess)
}
