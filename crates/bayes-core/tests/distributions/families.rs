//! What must hold for every named family.

use bayes_core::{
    Marginal, Univariate,
    dist::{Beta, BetaBinomial, BetaPrime, F, Gamma, InverseGamma, Named, Student},
    random::stream,
};
use proptest::prelude::*;

const EXAMPLES: [&str; 15] = [
    "normal(1, 2)",
    "lognormal(0.3, 0.5)",
    "student(6.5, 1, 2)",
    "cauchy(1, 2)",
    "laplace(1, 2)",
    "exponential(2)",
    "gamma(2.5, 3)",
    "weibull(1.7, 3)",
    "pareto(2, 4.5)",
    "beta(2.5, 4)",
    "uniform(-1, 3)",
    "poisson(4.2)",
    "binomial(12, 0.3)",
    "bernoulli(0.3)",
    "negative_binomial(2.5, 0.4)",
];

fn examples() -> impl Iterator<Item = (Named, Marginal)> {
    EXAMPLES.iter().map(|text| {
        let named: Named = text.parse().unwrap();
        let law = Marginal::shared(named.distribution().unwrap());
        (named, law)
    })
}

/// The arguments in which the density is smooth.
fn regular(named: &Named) -> Vec<usize> {
    (0..named.arguments.len()).filter(|&i| !named.family.arguments()[i].moves_support).collect()
}

/// The expectation of a function of either sign, with a kink at 1.
fn expectation(law: &Marginal, f: impl Fn(f64) -> f64) -> f64 {
    let part = |sign: f64| law.expectation(|x| (sign * f(x)).max(0.0) + 1.0, &[1.0]).unwrap();
    part(1.0) - part(-1.0)
}

#[test]
fn scores_are_the_derivatives_of_the_density_and_the_tail() {
    for (named, law) in examples() {
        let (family, x) = (named.family, law.quantile(0.6));
        for i in regular(&named) {
            let slope = |f: &dyn Fn(&[f64]) -> f64| {
                let at = |step: f64| {
                    let mut arguments = named.arguments.clone();
                    arguments[i] += step;
                    f(&arguments)
                };
                (at(1e-6) - at(-1e-6)) / 2e-6
            };
            let density =
                family.score(x, &named.arguments).arguments[i] - slope(&|at| family.ln_pdf(x, at));
            let tail = family.ln_sf_score(x, &named.arguments).arguments[i]
                - slope(&|at| family.ln_sf(x, at));
            assert!(
                density.abs() < 1e-7 && tail.abs() < 1e-6,
                "{named}, argument {i}: {density}, {tail}"
            );
        }
    }
}

#[test]
fn information_is_the_covariance_of_the_score() {
    for (named, law) in examples() {
        let score = |x: f64, i: usize| named.family.score(x, &named.arguments).arguments[i];
        for (i, j) in regular(&named)
            .into_iter()
            .flat_map(|i| regular(&named).into_iter().map(move |j| (i, j)))
        {
            let miss = expectation(&law, |x| score(x, i) * score(x, j))
                - named.family.information(&named.arguments)[i][j];
            assert!(miss.abs() < 1e-7, "{named}, entry {i}, {j}: {miss}");
        }
    }
}

#[test]
fn moments_and_draws_follow_the_density() {
    let unnamed = [
        Marginal::new(BetaPrime::new(2.5, 6.0, 3.0).unwrap()),
        Marginal::new(F::new(3.0, 12.0).unwrap()),
        Marginal::new(InverseGamma::new(6.0, 2.0).unwrap()),
        Marginal::new(BetaBinomial::new(9.0, 0.5, 3.5).unwrap()),
    ];
    for law in examples().map(|example| example.1).chain(unnamed) {
        if let (Some(mean), Some(sd)) = (law.mean(), law.sd()) {
            assert!((expectation(&law, |x| x) - mean).abs() < 1e-7, "{law:?}");
            assert!((expectation(&law, |x| (x - mean).powi(2)) - sd * sd).abs() < 1e-7, "{law:?}");
        }
        let mut rng = stream(1, 0);
        let draws: Vec<f64> = (0..20_000).map(|_| law.draw(&mut rng)).collect();
        for x in [0.05, 0.3, 0.7, 0.95].map(|p| law.quantile(p)) {
            let share = draws.iter().filter(|&&draw| draw <= x).count() as f64 / 20_000.0;
            assert!((share - law.cdf(x)).abs() < 0.015, "{law:?} at {x}");
        }
    }
}

#[test]
fn names_are_read_back_and_mistakes_explained() {
    EXAMPLES.iter().for_each(|text| assert_eq!(&text.parse::<Named>().unwrap().to_string(), text));
    for (text, words) in [
        ("poison(3)", "poisson"),
        ("normal(1)", "sd"),
        ("gamma(-1, 2)", "shape"),
        ("beta(1, x)", "x"),
    ] {
        let message = text.parse::<Named>().unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn statrs_traits_agree_with_statrs_where_it_is_sound() {
    use statrs::distribution::ContinuousCDF;
    let (ours, theirs) =
        (Gamma::new(3.5, 2.0).unwrap(), statrs::distribution::Gamma::new(3.5, 2.0).unwrap());
    assert!((ContinuousCDF::cdf(&ours, 1.3) - theirs.cdf(1.3)).abs() < 1e-13);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(4000) })]

    #[test]
    fn quantiles_invert_tails_at_any_shape(ln_shapes in [-3.0..20.7_f64, -3.0..20.7_f64], ln_depth in -0.3..6.5_f64) {
        let ([a, b], tail) = (ln_shapes.map(f64::exp), (-ln_depth.exp()).exp());
        let laws: [&dyn Univariate; 3] = [&BetaPrime::new(a, b, 1.0)?, &Gamma::new(a, 1.0)?, &Student::new(a, 0.0, 1.0)?];
        for law in laws {
            let (low, high) = (law.quantile(tail), law.upper_quantile(tail));
            prop_assert!(low <= high);
            for (x, found) in [(low, law.cdf(low)), (high, law.sf(high))] {
                if (1e-300..1e300).contains(&x.abs()) {
                    let rounding = 8.0 * f64::EPSILON * (x.abs().ln() + law.ln_pdf(x) - tail.ln()).exp();
                    prop_assert!((found / tail - 1.0).abs() < 2e-12 + rounding, "{law:?} at {tail}: {found}");
                }
            }
        }
    }

    #[test]
    fn a_beta_obeys_its_recurrence(ln_shapes in [-0.7..20.7_f64, -0.7..20.7_f64], p in 1e-6..1.0_f64) {
        // Iₓ(a, b) − Iₓ(a + 1, b) = xᵃ(1 − x)ᵇ/(a·B(a, b)), across every change of method.
        let [a, b] = ln_shapes.map(|ln| (8.0 * ln.exp()).round() / 8.0);
        let (law, next) = (Beta::new(a, b)?, Beta::new(a + 1.0, b)?);
        let x = law.quantile(p).min(1.0 - 1e-15);
        prop_assert!((law.cdf(x) - next.cdf(x) - law.pdf(x) * x * (1.0 - x) / a).abs() < 1e-12 * law.cdf(x));
    }
}
