//! The engine against posteriors that are known in closed form.

mod integration;
mod many_rows;
mod options;
mod propriety;
mod rough;

use bayes_core::{
    Marginal, Posterior, Space,
    autodiff::Real,
    dist::Family,
    model::{Data, Model, Stated, StatedPrior, Term},
    random::stream,
};

use super::{Fit, fit};
use crate::Error;

/// Makes a model of one term.
macro_rules! model {
    ($space:expr, $term:expr, |$row:pat_param, $theta:ident| $outputs:expr) => {{
        bayes_core::equations!(Anonymous, $space, [$term], |_, $row, $theta| $outputs);
        Anonymous
    }};
}
use model;

fn normal_term() -> Term {
    Term::family("y", Family::Normal)
}

fn normal() -> impl Model {
    model!(Space::new().real("mean").positive("sd"), normal_term(), |_, theta| [theta[0], theta[1]])
}

fn line() -> impl Model {
    model!(
        Space::new().real("a").real("b").positive("sd"),
        normal_term().given(["x"]),
        |row, theta| [theta[0] + theta[1] * row[1], theta[2]]
    )
}

/// The prior that is `x^power` in each of the `powers`, and flat in the other parameters.
fn power_prior(model: &dyn Model, powers: &[(&str, f64)]) -> StatedPrior {
    let with = |prior: StatedPrior, &(name, power): &(&str, f64)| {
        let density = Stated::density("a power", move |x: f64| (power * x.abs().ln(), power / x));
        prior.with(name, density).unwrap()
    };
    powers.iter().fold(StatedPrior::new(&model.space()), with).rest_flat().unwrap()
}

fn fit_powers(
    model: &dyn Model,
    powers: &[(&str, f64)],
    data: impl Into<Data>,
) -> Result<Posterior, Error> {
    fit(model, &power_prior(model, powers), data)
}

fn sample(family: Family, arguments: &[f64], size: usize) -> Vec<f64> {
    let mut rng = stream(7, 0);
    (0..size).map(|_| family.draw(arguments, &mut rng)).collect()
}

fn law(family: Family, arguments: &[f64]) -> Marginal {
    Marginal::shared(family.distribution(arguments).unwrap())
}

/// The mean of a sample, and its sum of squares about that.
fn mean_and_squares(sample: &[f64]) -> (f64, f64) {
    let mean = sample.iter().sum::<f64>() / sample.len() as f64;
    (mean, sample.iter().map(|x| (x - mean).powi(2)).sum())
}

/// Compares probabilities and moments, and requires the same moments to exist.
#[track_caller]
fn assert_same(ours: &Marginal, exact: &Marginal) {
    for p in [0.001, 0.025, 0.16, 0.5, 0.84, 0.975, 0.999] {
        let got = ours.cdf(exact.quantile(p));
        assert!((got - p).abs() < 4e-6, "probability {got}, not {p}");
    }
    let width = 0.5 * (exact.quantile(0.84) - exact.quantile(0.16));
    for (got, want) in [(ours.mean(), exact.mean()), (ours.sd(), exact.sd())] {
        assert_eq!(got.is_some(), want.is_some(), "moment {got:?}, not {want:?}");
        assert!(
            got.zip(want).is_none_or(|(got, want)| (got - want).abs() < 2e-5 * width),
            "moment {got:?}, not {want:?}"
        );
    }
}
