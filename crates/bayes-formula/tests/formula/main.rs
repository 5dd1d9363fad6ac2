//! Model files, through the crate's public interface.

mod formulas;
mod likelihoods;
mod linear;
mod mistakes;
mod priors;

use bayes_formula::ModelFile;
use proptest::test_runner::{Config, RngSeed};

fn model(text: &str) -> ModelFile {
    ModelFile::parse("model.toml", text).unwrap_or_else(|error| panic!("{error}"))
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs().max(1.0), "{got} vs {want}");
}

/// Holds `gradient` against central differences of `function`.
#[track_caller]
fn assert_gradient(function: impl Fn(&[f64]) -> f64, theta: &[f64], gradient: &[f64]) {
    for (j, &slope) in gradient.iter().enumerate() {
        let moved = |step: f64| {
            let mut theta = theta.to_vec();
            theta[j] += step;
            function(&theta)
        };
        assert_near(slope, (moved(1e-5) - moved(-1e-5)) / 2e-5, 1e-5);
    }
}
