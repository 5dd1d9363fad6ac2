//! Each prior that is written here in closed form is the one that `bayes-priors` derives.

use bayes_core::{
    Posterior, Space,
    autodiff::Real,
    dist::Family,
    model::{Density, Equations, Model, Outputs, Row, Support, Term},
    special::ln_factorial,
};
use bayes_priors::{jeffreys, reference};

use super::Fraction;
use crate::{counts::Rate, testing::assert_close};

/// Holds the prior of the first quantity against the model's reference prior.
#[track_caller]
fn assert_derived(posterior: Posterior, model: &dyn Model, places: [f64; 3]) {
    let (derived, curve) = (reference(model).unwrap(), |x| posterior.prior().curve(x).unwrap());
    for x in &places[1..] {
        assert_close(
            curve(*x) - curve(places[0]),
            derived.ln_ratio(&[*x], &places[..1]).unwrap().value,
            1e-4,
        );
    }
}

/// A Poisson signal plus the geometric counts of a background of 1 ± 1.
struct OverGeometric;

impl Density for OverGeometric {
    fn parameters(&self) -> Space {
        Space::new().bounded("signal", 0.0, 20.0)
    }

    fn support(&self) -> Support {
        Support::whole(0.0, 90.0)
    }

    fn ln_density<T: Real>(&self, count: f64, theta: &[T]) -> T {
        let term = |k: f64| (theta[0] * 2.0).ln() * k - ln_factorial(k) - count * 2.0_f64.ln();
        (1..=count as u32).map(f64::from).map(term).fold(term(0.0), T::ln_add_exp)
    }
}

#[test]
fn the_reference_prior_of_a_signal_is_that_of_the_marginal_model() {
    assert_derived(
        Rate::new(3.0).background(1.0).background_sd(1.0).posterior().unwrap(),
        &OverGeometric,
        [0.1, 2.0, 9.0],
    );
}

struct OnAndOff;

impl Equations for OnAndOff {
    fn unknowns(&self) -> Space {
        Space::new().positive("signal").positive("background")
    }

    fn observations(&self) -> Vec<Term> {
        ["on", "off"].map(|name| Term::family(name, Family::Poisson)).into()
    }

    fn outputs<T: Real>(&self, term: usize, _: Row, theta: &[T]) -> Outputs<T> {
        [if term == 0 { theta[0] + theta[1] } else { theta[1] * 4.0 }].into()
    }
}

#[test]
fn jeffreys_prior_takes_a_half_from_each_count() {
    let ratio = jeffreys(&OnAndOff).unwrap().ln_ratio(&[7.0, 3.0], &[1.0, 0.5]).unwrap().value;
    assert_close(ratio, -0.5 * (10.0_f64 * 3.0 / (1.5 * 0.5)).ln(), 1e-5);
}

struct OneTag;

impl Density for OneTag {
    fn parameters(&self) -> Space {
        Space::new().bounded("fraction", 0.0, 1.0)
    }

    fn support(&self) -> Support {
        Support::whole(0.0, 1.0)
    }

    fn ln_density<T: Real>(&self, tagged: f64, theta: &[T]) -> T {
        let share = theta[0] * 0.75 + 0.2;
        if tagged == 1.0 { share.ln() } else { (-share + 1.0).ln() }
    }
}

#[test]
fn the_prior_of_a_fraction_is_that_of_one_tag() {
    assert_derived(
        Fraction::new(3.0, 9.0, 0.95, 0.2).posterior().unwrap(),
        &OneTag,
        [0.4, 0.05, 0.99],
    );
}

struct ContinuousCharge;

impl Equations for ContinuousCharge {
    fn unknowns(&self) -> Space {
        Space::new().positive("charge")
    }

    fn observations(&self) -> Vec<Term> {
        vec![Term::family("photons", Family::Poisson)]
    }

    fn outputs<T: Real>(&self, _: usize, _: Row, theta: &[T]) -> Outputs<T> {
        [theta[0] * theta[0] * 10.0].into()
    }
}

#[test]
fn the_prior_of_a_continuous_charge_is_flat() {
    assert!(
        reference(&ContinuousCharge).unwrap().ln_ratio(&[26.0], &[1.0]).unwrap().value.abs() < 1e-5
    );
}
