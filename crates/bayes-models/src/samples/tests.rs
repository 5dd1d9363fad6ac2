use bayes_core::{
    Posterior, Univariate,
    dist::{Gamma, Student},
    random::stream,
    special::ln_beta,
    sufficient::Moments,
};
use proptest::prelude::*;

use super::*;
use crate::{PriorChoice, testing::*};

const VALUES: [f64; 7] = [13.0, 2.0, 12.0, 4.0, 11.0, 6.0, 7.0];
const GAMMA: Population = Population::Gamma(GammaInterest::Shape);

fn try_fit(population: Population, values: &[f64], prior: &str) -> Result<Posterior, Error> {
    let sample = Sample::from_values(population, values.iter().copied())?;
    Fit::new(&sample).prior(prior.parse()?).predict(true).posterior()
}

#[track_caller]
fn fit(population: Population, values: &[f64], prior: &str) -> Posterior {
    try_fit(population, values, prior).unwrap()
}

fn mean(posterior: &Posterior, name: &str) -> f64 {
    posterior.marginal(name).unwrap().mean().unwrap()
}

fn median(posterior: &Posterior, name: &str) -> f64 {
    posterior.marginal(name).unwrap().median()
}

fn moments(values: &[f64]) -> Moments {
    values.iter().copied().collect()
}

/// Asserts that each continuous quantity has a 90% region that holds 90%, and a mode.
#[track_caller]
fn assert_regions_hold_their_level(posterior: &Posterior) {
    for (name, marginal) in posterior.quantities().filter(|quantity| !quantity.1.is_discrete()) {
        let pieces = marginal.hpd(level(0.9)).pieces;
        let mass: f64 =
            pieces.iter().map(|piece| marginal.cdf(piece.high) - marginal.cdf(piece.low)).sum();
        assert!(
            (mass - 0.9).abs() < 1e-4 && marginal.mode().is_finite(),
            "{name}: {pieces:?} hold {mass}"
        );
    }
}

#[test]
fn every_family_agrees_with_its_own_draws_and_passes_its_checks() {
    for (population, priors) in [
        (Population::Normal, &["reference", "jeffreys", "flat"][..]),
        (Population::NormalWithMean(9.0), &["reference", "flat", "gamma(2, 30)"]),
        (Population::NormalWithSd(4.0), &["jeffreys", "normal(5, 3)"]),
        (Population::Exponential, &["reference", "flat", "gamma(2, 9)"]),
        (Population::Pareto { minimum: 1.5 }, &["jeffreys", "gamma(2, 3)"]),
        (Population::Uniform, &["jeffreys", "flat", "pareto(14, 2)"]),
        (Population::Poisson, &["reference", "gamma(8, 1)"]),
        (Population::NegativeBinomial { failures: 3.0 }, &["reference", "beta(2, 3)"]),
        (GAMMA, &["reference", "jeffreys"]),
        (Population::Gamma(GammaInterest::Rate), &["reference", "matching"]),
        (Population::Weibull, &["reference", "jeffreys"]),
    ] {
        for prior in priors {
            let posterior = fit(population, &VALUES, prior);
            assert_draws_follow_marginals(&posterior);
            assert_regions_hold_their_level(&posterior);
            let of_mean = posterior.checks(1).unwrap()[2].probability;
            assert!((0.15..0.85).contains(&of_mean), "{population:?}, {prior}: {of_mean}");
        }
    }
}

#[test]
fn two_values_are_enough_however_near_or_far() {
    for values in [[1.0, 3.0], [1e9, 1e9 + 1.0], [1e-4, 50.0]] {
        for population in
            [Population::Normal, GAMMA, Population::Gamma(GammaInterest::Rate), Population::Weibull]
        {
            assert_draws_follow_marginals(&fit(population, &values, "reference"));
        }
    }
}

#[test]
fn a_large_sample_recovers_its_population() {
    let (law, mut rng) = (Gamma::new(1.0, 0.5).unwrap(), stream(1, 0));
    let values: Vec<f64> = (0..100_000).map(|_| law.draw(&mut rng)).collect();
    for (population, name, truth) in [(GAMMA, "rate", 0.5), (Population::Weibull, "scale", 2.0)] {
        let posterior = fit(population, &values, "reference");
        assert_close(median(&posterior, name), truth, 0.02);
        assert_close(median(&posterior, "next"), law.quantile(0.5), 0.02);
    }
}

#[test]
fn conjugate_priors_act_as_earlier_data() {
    // The first three values have the mean 9 and the sum of squares 74 about it.
    let rest = &VALUES[3..];
    let earlier = NormalGamma { mean: 9.0, weight: 3.0, shape: 1.0, rate: 37.0 };
    let sample = Sample::from_values(Population::Normal, rest.iter().copied()).unwrap();
    let updated = Fit::new(&sample).normal_gamma(earlier).predict(true).posterior().unwrap();
    let by_prior = [
        (Population::NormalWithMean(9.0), "gamma(1.5, 37)"),
        (Population::NormalWithSd(3.0_f64.sqrt()), "normal(9, 1)"),
        (Population::Exponential, "gamma(3, 27)"),
        (Population::Uniform, "pareto(13, 3)"),
        (Population::Poisson, "gamma(27.5, 3)"),
        (Population::NegativeBinomial { failures: 2.0 }, "beta(6, 27.5)"),
    ];
    let by_prior = by_prior.map(|(population, prior)| (population, fit(population, rest, prior)));
    for (population, updated) in by_prior.into_iter().chain([(Population::Normal, updated)]) {
        for (name, whole) in fit(population, &VALUES, "reference").quantities() {
            assert_close(updated.marginal(name).unwrap().quantile(0.3), whole.quantile(0.3), 1e-12);
        }
    }
}

#[test]
fn a_power_of_the_sd_sets_the_degrees_of_freedom() {
    // Under sd^(−a), the variance has the mean S/(n + a − 4).
    let squares = moments(&VALUES).root_sum_of_squares().powi(2);
    let sd = fit(Population::Normal, &VALUES, "power(-2.5)").marginal("sd").unwrap().clone();
    assert_close(sd.mean().unwrap().hypot(sd.sd().unwrap()).powi(2), squares / 5.5, 1e-12);
    assert!(matches!(try_fit(Population::Normal, &VALUES, "power(5)"), Err(Error::Improper(_))));
}

#[test]
fn the_odds_that_a_range_ends_below_a_value_are_a_power_of_it() {
    let test =
        fit(Population::Uniform, &VALUES, "reference").test(&"upper<15".parse().unwrap()).unwrap();
    assert_close(test.probability / test.complement, (15.0_f64 / 13.0).powi(7) - 1.0, 1e-13);
}

#[test]
fn a_gamma_fit_does_not_depend_on_which_value_comes_first() {
    for odd in [1e-200, 1e-3, 0.5, 1.0 + 1e-9, 1e200] {
        let mut values: Vec<f64> =
            (0..50).map(|i| 1.0 + 1e-10 * f64::from(i)).chain([odd]).collect();
        let last = median(&fit(GAMMA, &values, "reference"), "shape");
        values.reverse();
        assert_close(median(&fit(GAMMA, &values, "reference"), "shape"), last, 1e-9);
    }
}

#[test]
fn a_weibull_shape_from_many_values_matches_a_sum_over_each() {
    // An outlier puts all the other values far below the longest, where they are hardest to condense.
    let values: Vec<f64> = (1..20_000).map(|i| 1.0 + 1e-5 * f64::from(i)).chain([1e3]).collect();
    let n = values.len() as f64;
    let ln_density = |shape: f64| {
        let (logs, powers) =
            values.iter().fold((0.0, 0.0), |sums, x| (sums.0 + x.ln(), sums.1 + x.powf(shape)));
        (n - 2.0) * shape.ln() + shape * logs - n * f64::ln(powers)
    };
    let posterior = fit(Population::Weibull, &values, "reference");
    let shape = posterior.marginal("shape").unwrap();
    let [low, high] = [0.01, 0.7].map(|p| shape.quantile(p));
    assert_close((shape.pdf(high) / shape.pdf(low)).ln(), ln_density(high) - ln_density(low), 1e-7);
}

#[test]
fn the_moments_of_an_sd_keep_their_digits() {
    // On 3 degrees of freedom E σ = √(6/π) and E σ² = 3; on very many, the sd of σ is 1/√(2·df).
    let [few, many] = [3.0, 1e13].map(|df| crate::numerics::Mapped::sd(1.0, df).unwrap());
    assert_close(few.mean().unwrap(), (6.0 / std::f64::consts::PI).sqrt(), 1e-14);
    assert_close(few.sd().unwrap(), (3.0 - 6.0 / std::f64::consts::PI).sqrt(), 1e-13);
    assert_close(many.sd().unwrap(), 2e13_f64.sqrt().recip(), 1e-11);
}

#[test]
fn a_predicted_count_of_successes_is_beta_negative_binomial() {
    // With one failure to each count, P(next ≥ k) = E(1 − p)^k.
    for counts in [&[3.0][..], &[0.0, 0.0], &VALUES] {
        let posterior = fit(Population::NegativeBinomial { failures: 1.0 }, counts, "reference");
        let (a, b) = (counts.len() as f64, counts.iter().sum::<f64>() + 0.5);
        for k in [1.0, 5.0, 300.0] {
            let want = (ln_beta(a, b + k) - ln_beta(a, b)).exp();
            assert_close(posterior.marginal("next").unwrap().sf(k - 1.0), want, 1e-6);
        }
    }
    let posterior = fit(Population::NegativeBinomial { failures: 5.0 }, &VALUES, "reference");
    let next = posterior.marginal("next").unwrap();
    assert!(next.pdf(next.mode()) >= next.pdf(next.mode() - 1.0).max(next.pdf(next.mode() + 1.0)));
}

#[test]
fn replicates_are_censored_as_the_sample_was() {
    let mut sample = Sample::from_values(Population::Weibull, [12.0, 30.0, 41.0]).unwrap();
    (0..20).for_each(|_| sample.push_censored(50.0).unwrap());
    let posterior = Fit::new(&sample).predict(true).posterior().unwrap();
    assert_draws_follow_marginals(&posterior);
    let checks = posterior.checks(1).unwrap();
    assert!(checks[1].replicates.iter().all(|&longest| longest <= 50.0));
    assert!((0.3..0.7).contains(&checks[2].probability));
}

#[test]
fn data_without_a_posterior_are_refused() {
    for (population, values, prior) in [
        (Population::Normal, &[4.2][..], "jeffreys"),
        (Population::Normal, &[4.2, 4.3], "flat"),
        (Population::Normal, &[0.1; 7], "reference"),
        (Population::NormalWithMean(2.0), &[2.0, 2.0], "reference"),
        (Population::Exponential, &[0.0], "flat"),
        (Population::Pareto { minimum: 2.0 }, &[2.0], "reference"),
        (Population::Uniform, &[0.0], "reference"),
        (Population::Uniform, &[1.0], "flat"),
        (GAMMA, &[2.3; 5], "reference"),
        (Population::Weibull, &[2.3; 5], "jeffreys"),
    ] {
        assert!(
            matches!(try_fit(population, values, prior), Err(Error::Improper(_))),
            "{population:?}, {values:?}"
        );
    }
    assert!(matches!(try_fit(Population::Poisson, &[], "flat"), Err(Error::Input(_))));
    assert!(matches!(try_fit(GAMMA, &[1.0, 0.0], "reference"), Err(Error::Core(_))));
    assert!(matches!(try_fit(GAMMA, &VALUES, "flat"), Err(Error::UnknownPrior { .. })));

    let shifted: Pairs = [(1.1, 1.0), (2.1, 2.0), (8.1, 8.0)].into_iter().collect();
    assert!(matches!(Comparison::paired(shifted).posterior(), Err(Error::Improper(_))));
    let line = (0..50).map(|i| (1e11 + 0.1 * f64::from(i), 0.3 * f64::from(i))).collect();
    assert!(matches!(Correlation::new(line).posterior(), Err(Error::Improper(_))));
}

#[test]
fn two_samples_of_two_differ_by_a_cauchy_variable() {
    // Each mean is Cauchy, and the scales of Cauchy variables add.
    for narrow in [1.0, 1e-3, 1e-12] {
        let posterior =
            Comparison::new(moments(&[-narrow, narrow]), moments(&[2.0, 4.0])).posterior().unwrap();
        let cauchy = Student::new(1.0, -3.0, 1.0 + narrow).unwrap();
        for p in [1e-30, 1e-6, 0.2, 0.999] {
            assert_close(
                posterior.marginal("difference").unwrap().quantile(p),
                cauchy.quantile(p),
                1e-6,
            );
        }
    }
}

#[test]
fn comparisons_agree_with_their_own_draws() {
    let (first, second) = (moments(&VALUES), moments(&[3.0, 4.5, 5.0]));
    let pairs = VALUES.into_iter().zip([9.0, 3.0, 8.0, 1.0, 12.0, 2.0, 6.0]).collect();
    for design in [
        Comparison::new(first, second),
        Comparison::equal_variance(first, second),
        Comparison::paired(pairs),
    ] {
        for prior in [PriorChoice::Reference, PriorChoice::Jeffreys] {
            let posterior = design.clone().prior(prior).predict(true).posterior().unwrap();
            assert_draws_follow_marginals(&posterior);
            assert_close(mean(&posterior, "next"), mean(&posterior, "difference"), 1e-12);
            assert!((posterior.checks(1).unwrap()[2].probability - 0.5).abs() < 0.04);
        }
    }
}

/// `count` points on an ellipse, whose correlation is `r`.
fn correlated(count: u32, r: f64, unit: f64) -> Correlation {
    let point = |i: u32| {
        let (x, y) = (std::f64::consts::TAU * f64::from(i) / f64::from(count)).sin_cos();
        (unit * (5.0 + x), (r * x + (1.0 - r * r).sqrt() * y) / unit)
    };
    Correlation::new((0..count).map(point).collect())
}

#[test]
fn a_correlation_matches_the_hypergeometric_form_at_any_scale() {
    for unit in [1.0, 1e300, 1e-300] {
        let posterior = correlated(8, 0.6, unit).posterior().unwrap();
        assert_close(mean(&posterior, "correlation"), 0.516_448, 1e-6);
        assert_close(posterior.marginal("correlation").unwrap().sf(0.0), 0.943_938, 1e-6);
    }
}

#[test]
fn a_correlation_agrees_with_its_own_draws() {
    for (count, r) in [(3, 0.0), (3, 0.8), (4, -0.999_999), (12, 0.95), (100_000, 0.3)] {
        let posterior = correlated(count, r, 2.0).predict(true).posterior().unwrap();
        assert_draws_follow_marginals(&posterior);
        assert_regions_hold_their_level(&posterior);
        assert_eq!(posterior.marginal("next[x]").unwrap().sd().is_some(), count > 3);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn changing_the_unit_rescales_a_prediction(values in prop::collection::vec(0.1..9.0_f64, 3..12), large: bool) {
        let unit = if large { 1e300 } else { 1e-300 };
        let scaled: Vec<f64> = values.iter().map(|x| x * unit).collect();
        for population in [Population::Normal, Population::Exponential, Population::Uniform, GAMMA, Population::Weibull] {
            let [plain, scaled] = [&values, &scaled].map(|values| fit(population, values, "reference"));
            for ((name, plain), (_, scaled)) in plain.quantities().zip(scaled.quantities()) {
                let unit = match name { "shape" => 1.0, "rate" => unit.recip(), _ => unit };
                assert_close(scaled.median(), unit * plain.median(), 1e-7);
                assert_close(scaled.upper_limit(level(0.6)), unit * plain.upper_limit(level(0.6)), 1e-7);
                assert_close(scaled.hpd(level(0.6)).pieces[0].high, unit * plain.hpd(level(0.6)).pieces[0].high, 1e-5);
                assert_close(scaled.sd().unwrap_or(0.0), unit * plain.sd().unwrap_or(0.0), 1e-7);
            }
        }
    }
}
