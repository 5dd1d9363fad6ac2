use std::f64::consts::TAU;

use bayes_core::{
    autodiff::Real,
    dist::{Family, Named},
    model::{Equations, Outputs, Row, Stated, StatedPrior, Term},
};

use super::*;

/// One unit-normal observation of each parameter, or of its size.
struct Means {
    count: usize,
    folded: bool,
}

impl Equations for Means {
    fn unknowns(&self) -> Space {
        (0..self.count).fold(Space::new(), |space, j| space.real(format!("m{j}")))
    }

    fn observations(&self) -> Vec<Term> {
        (0..self.count).map(|j| Term::family(format!("y{j}"), Family::Normal)).collect()
    }

    fn outputs<T: Real>(&self, term: usize, _row: Row, theta: &[T]) -> Outputs<T> {
        [if self.folded && term == 0 { theta[0].abs() } else { theta[term] }, theta[0] * 0.0 + 1.0]
            .into()
    }
}

impl Means {
    fn data(&self, value: f64) -> Data {
        (0..self.count).fold(Data::new(), |data, j| data.column(format!("y{j}"), [value]))
    }

    fn prior(&self) -> StatedPrior {
        let (space, normal) = (self.unknowns(), "normal(0, 3)".parse::<Named>().unwrap());
        let stated = || Stated::distribution(normal.to_string(), normal.distribution().unwrap());
        space
            .names()
            .iter()
            .fold(StatedPrior::new(&space), |prior, name| prior.with(name, stated()).unwrap())
    }

    /// Each observation is normal with a variance of 10. Folding a far one doubles its density.
    fn ln_evidence(&self, value: f64) -> f64 {
        -0.5 * self.count as f64 * (value * value / 10.0 + (10.0 * TAU).ln())
            + if self.folded { 2.0_f64.ln() } else { 0.0 }
    }
}

#[test]
fn every_route_finds_evidence_far_below_the_smallest_double() {
    for (count, folded, method) in [
        (1, false, Method::Quadrature),
        (2, true, Method::Quadrature),
        (6, false, Method::Mcmc),
        (4, true, Method::Mcmc),
    ] {
        let model = Means { count, folded };
        let weight =
            Weighing::new(&model, model.data(130.0)).prior(&model.prior()).weight().unwrap();
        let miss = weight.evidence.ln() - model.ln_evidence(130.0);
        assert!(
            weight.method == method && miss.abs() < 4.0 * weight.evidence.error() + 1e-7,
            "{count}: {miss}, {weight:?}"
        );
    }
}

#[test]
fn the_bridge_agrees_with_the_closed_form() {
    let model = Means { count: 5, folded: false };
    let (likelihood, prior) = (Likelihood::new(&model, model.data(2.0)).unwrap(), model.prior());
    let target = Target::posterior(model.unknowns(), &likelihood, &prior, 1.0);
    let estimate =
        from_chains(&target, &Landscape::survey(&target).unwrap(), Sampling::default()).unwrap();
    assert!((estimate.ln - model.ln_evidence(2.0)).abs() < 4.0 * estimate.error);
}

#[test]
fn an_improper_prior_needs_a_fraction() {
    let model = Means { count: 1, folded: false };
    let weighing = Weighing::new(&model, model.data(2.0));
    assert!(matches!(weighing.weight(), Err(Error::Decision(_))));
    // ∫L = 1, and ∫L^f = (2π)^((1 − f)/2)/√f.
    let fractional = weighing.fraction(0.25).weight().unwrap().evidence.ln();
    assert!((fractional - (0.5_f64.ln() - 0.375 * TAU.ln())).abs() < 1e-7);
}
