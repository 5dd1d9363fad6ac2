//! The crate as its users see it. The slow statistical checks are in `cargo xtask validate mcmc`.

mod chains;
mod gibbs;
mod hard_targets;
mod long_runs;
mod sampler;

use bayes_mcmc::{
    Draws, Error, Problem,
    target::{self, LogDensity},
};

/// Independent normals, each given by its mean and standard deviation.
fn normals(parts: &[(f64, f64)]) -> impl LogDensity + Clone + Send + Sync {
    target::with_gradient(parts.len(), move |x, gradient| {
        let terms = parts.iter().zip(x).zip(gradient).map(|(((mean, sd), x), gradient)| {
            *gradient = (mean - x) / (sd * sd);
            -0.5 * ((x - mean) / sd).powi(2)
        });
        terms.sum::<f64>()
    })
}

/// Allows 4.5 Monte Carlo errors in each mean, and a tenth in each standard deviation.
#[track_caller]
fn assert_moments(draws: &Draws, expected: &[(f64, f64)]) {
    for (summary, (mean, sd)) in draws.diagnostics().summaries.iter().zip(expected) {
        assert!((summary.mean - mean).abs() < 4.5 * summary.mcse, "{summary:?} vs {mean}");
        assert!((summary.sd / sd - 1.0).abs() < 0.1, "{summary:?} vs {sd}");
    }
}

#[track_caller]
fn first_problem<T: std::fmt::Debug>(outcome: Result<T, Error>) -> Problem {
    match outcome {
        Err(Error::Unreliable { mut problems, .. }) => problems.remove(0),
        other => panic!("expected a refusal, got {other:?}"),
    }
}
