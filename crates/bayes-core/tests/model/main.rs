//! Likelihood, information and simulation for each kind of term, against closed forms.

mod families;
mod free;
mod stated;

use bayes_core::model::Likelihood;

#[track_caller]
fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs().max(1.0), "{got} vs {want}");
}

/// Checks the value at `theta`, and the gradient against differences.
#[track_caller]
fn assert_likelihood(likelihood: &Likelihood, theta: &[f64], want: f64) {
    let mut gradient = vec![f64::NAN; theta.len()];
    assert_close(likelihood.ln(theta).unwrap(), want, 1e-9);
    assert_close(likelihood.ln_with_gradient(theta, &mut gradient).unwrap(), want, 1e-9);
    for (j, slope) in gradient.into_iter().enumerate() {
        let moved = |step: f64| {
            let mut theta = theta.to_vec();
            theta[j] += step;
            likelihood.ln(&theta).unwrap()
        };
        assert_close(slope, (moved(1e-5) - moved(-1e-5)) / 2e-5, 2e-5);
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
