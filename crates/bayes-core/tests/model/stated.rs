//! Stated priors.

use bayes_core::{
    Space,
    model::{Error, Mass, Prior, Stated, StatedPrior},
};

use crate::assert_close;

fn space() -> Space {
    Space::new().bounded("a", 1.0, 3.0).positive("b")
}

#[test]
fn factors_are_cut_to_their_ranges_and_normalised() {
    let prior = StatedPrior::new(&space()).with("a", "exponential(2)".parse().unwrap()).unwrap();
    assert_eq!((prior.unstated(), prior.mass()), (vec![1], Mass::Improper));
    let prior = prior
        .with("b", Stated::density("b/exp(b/2)", |b| (b.ln() - b / 2.0, 1.0 / b - 0.5)))
        .unwrap();
    assert_eq!(prior.mass(), Mass::Normalised);
    assert_eq!(prior.label().formula, "a ~ exponential(2), b ~ b/exp(b/2)");

    let mut gradient = [f64::NAN; 2];
    let got = prior.ln_density(&[1.5, 4.0], Some(&mut gradient)).unwrap();
    assert_close(got, (2.0 / (1.0 - (-4.0_f64).exp())).ln() - 1.0 - 2.0, 1e-10);
    assert_close(gradient[0], -2.0, 1e-8);
    assert_close(gradient[1], -0.25, 1e-14);
}

#[test]
fn an_infinite_integral_is_improper() {
    let root = Stated::density("1/sqrt(b)", |b| (-0.5 * b.ln(), -0.5 / b));
    let prior = StatedPrior::new(&space()).with("b", root).unwrap().rest_flat().unwrap();
    assert_eq!(prior.mass(), Mass::Improper);
    assert_close(prior.ln_density(&[2.0, 4.0], None).unwrap(), 0.25_f64.ln(), 1e-14);
}

#[test]
fn impossible_priors_are_refused() {
    let with = |name, stated| StatedPrior::new(&space()).with(name, stated).unwrap_err();
    assert!(with("a", "uniform(5, 6)".parse().unwrap()).to_string().contains("no mass"));
    assert!(with("a", "poisson(2)".parse().unwrap()).to_string().contains("discrete"));
    assert!(with("c", Stated::flat()).to_string().contains("no parameter `c`"));
    assert!(matches!(
        with("a", Stated::density("a - 2", |a| ((a - 2.0).ln(), 0.0))),
        Error::Prior { .. }
    ));
}
