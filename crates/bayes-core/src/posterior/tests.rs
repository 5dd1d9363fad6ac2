use super::*;
use crate::{
    Univariate,
    dist::{Normal, Poisson},
    sufficient::Moments,
};

fn normal(mean: f64, sd: f64) -> Normal {
    Normal::new(mean, sd).unwrap()
}

fn of(name: &'static str, marginal: impl Into<Marginal>) -> Posterior {
    Posterior::new(Method::Exact, PriorLabel::improper("flat", "1")).with(name, marginal)
}

#[test]
fn a_test_keeps_its_significance_where_the_tail_underflows() {
    let test = of("x", normal(50.0, 1.0)).test(&"x > 0".parse().unwrap()).unwrap();
    assert_eq!((test.hypothesis.as_str(), test.probability, test.complement), ("x>0", 1.0, 0.0));
    assert!((test.sigma - 50.0).abs() < 1e-9);
}

#[test]
fn a_discrete_test_is_strict_on_both_sides() {
    let counts = of("n", Poisson::new(2.0).unwrap());
    let probability = |text: &str| counts.test(&text.parse().unwrap()).unwrap().probability;
    assert!((probability("n<1") - (-2.0_f64).exp()).abs() < 1e-15);
    assert!((probability("n>1") - (1.0 - 3.0 * (-2.0_f64).exp())).abs() < 1e-15);
}

#[test]
fn an_angle_is_tested_as_it_is_reported() {
    for centre in [-1.0, 359.0] {
        let angle = of("longitude", Marginal::new(normal(centre, 1.0)).on_circle(360.0));
        let test = angle.test(&"longitude>180".parse().unwrap()).unwrap();
        assert!((test.probability - 0.841_344_746_068_543).abs() < 1e-14, "{test:?}");
        assert!((test.sigma - 1.0).abs() < 1e-12);
    }
}

#[test]
fn chosen_quantities_have_the_draws_that_they_have_among_all() {
    let posterior =
        of("x", normal(0.0, 3.0)).with_dependent("twice", normal(0.0, 6.0), |_, x| 2.0 * x[0]);
    let (all, twice) = (posterior.draws(8, 1).unwrap(), posterior.draws_of(&["twice"], 8, 1));
    assert_eq!(twice.unwrap(), all.select(ndarray::Axis(2), &[1]));
}

#[test]
fn draws_resolve_only_the_tails_that_they_reach() {
    let draws =
        Marginal::from_draws((1..=1000).map(f64::from).collect(), crate::Interval::POSITIVE);
    let (draws, level) = (draws.unwrap(), |text: &str| text.parse().unwrap());
    assert!(draws.resolves(level("95%")) && !draws.resolves(level("3sigma")));
    let posterior = of("x", draws);
    let resolves = |text: &str| posterior.test(&text.parse().unwrap()).unwrap().is_resolved;
    assert_eq!(["x>980", "x>995", "x<0.5", "x>0"].map(resolves), [true, false, false, true]);
    assert_eq!(posterior.test(&"x<101".parse().unwrap()).unwrap().probability, 0.1);
}

#[test]
fn bad_tests_are_refused_by_name() {
    let error = of("x", normal(0.0, 1.0)).test(&"speed>1".parse().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "there is no quantity `speed`; choose from x");
    assert!(["x", "x=1", "x>one", "x>=1"].iter().all(|text| text.parse::<Hypothesis>().is_err()));
}

#[test]
fn dependent_draws_follow_the_quantities_before_them() {
    let posterior =
        of("x", normal(0.0, 3.0))
            .with_dependent("next", normal(0.0, 5.0), |rng, given| normal(given[0], 4.0).draw(rng));
    let draws = posterior.draws(20_000, 1).unwrap();
    let noise: Moments = draws.rows().into_iter().map(|draw| draw[1] - draw[0]).collect();
    assert!((noise.sd() - 4.0).abs() < 0.08);
    assert!(of("x", normal(0.0, 1.0)).with("y", normal(0.0, 1.0)).draws(10, 1).is_err());
}

#[test]
fn checks_expose_an_outlier_and_pass_the_mean() {
    let data = [-9.0, 1.5, 2.0, 2.5, 3.0];
    let posterior = of("mean", normal(0.0, 0.2_f64.sqrt())).with_replicates(
        data.into_iter().collect(),
        |rng, draw, emit| {
            (0..5).for_each(|_| emit(normal(draw[0], 1.0).draw(rng)));
        },
    );
    let checks = posterior.checks(1).unwrap();
    assert_eq!((checks[0].observed, checks[0].probability), (-9.0, 1.0));
    assert!((checks[2].probability - 0.5).abs() < 0.03);
    assert_eq!(posterior.check("first", &data, |data| data[0], 1).unwrap().probability, 1.0);
}
