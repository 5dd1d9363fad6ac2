//! What the tests of the analyses share.

use bayes_core::{Level, Posterior};

pub fn level(probability: f64) -> Level {
    Level::new(probability).unwrap()
}

/// Asserts agreement in relative error.
#[track_caller]
pub fn assert_close(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs(), "{got:e} vs {want:e}");
}

/// Asserts that the joint draws of every quantity follow its marginal, at three quantiles and to
/// within about five standard errors.
#[track_caller]
pub fn assert_draws_follow_marginals(posterior: &Posterior) {
    let draws = posterior.draws(16_000, 1).unwrap();
    for (j, (name, marginal)) in posterior.quantities().enumerate() {
        for x in [0.1, 0.5, 0.9].map(|p| marginal.quantile(p)) {
            let below = draws.rows().into_iter().filter(|draw| draw[j] <= x).count();
            let share = below as f64 / draws.rows().into_iter().len() as f64;
            assert!(
                (share - marginal.cdf(x)).abs() < 0.02,
                "{name}: {share} of the draws are below {x}"
            );
        }
    }
}

/// A proptest configuration that is quick and always tries the same cases.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(cases) }
}
