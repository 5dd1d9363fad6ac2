//! Exponential lifetimes, and Pareto's law, whose logarithms are exponential.

use bayes_core::{
    Affine, Method, Posterior, Shape,
    dist::{BetaPrime, Family, Gamma, InverseGamma},
};
use rand::RngExt;
use rand_distr::Exp1;

use super::{Fit, needs};
use crate::{
    Error, PriorChoice,
    numerics::{Map, Mapped},
};

/// The shape and the rate that a prior adds to a count and an exposure. An objective one adds
/// `objective` to the count.
pub(super) fn gamma_prior(
    prior: &PriorChoice,
    objective: f64,
    analysis: &'static str,
) -> Result<(f64, f64), Error> {
    match prior.arguments_of(Family::Gamma) {
        Some(&[shape, rate]) => Ok((shape, rate)),
        _ if *prior == PriorChoice::Flat => Ok((1.0, 0.0)),
        _ if prior.is_objective() => Ok((objective, 0.0)),
        _ => Err(prior.unknown(analysis, "reference, jeffreys, flat, gamma(shape, rate)")),
    }
}

pub(super) fn fit(fit: &Fit) -> Result<Posterior, Error> {
    const NAME: &str = "an exponential fit";
    let (label, added) =
        (fit.label("1/rate", |rate| -rate.ln())?, gamma_prior(&fit.prior, 0.0, NAME)?);
    let failures = fit.sample.kept.failures.count as f64;
    if added.0 == 0.0 {
        needs("without a gamma prior, an exponential fit", 1.0, "failures", failures)?;
    }
    let (shape, time) = (failures + added.0, fit.sample.moments.sum() + added.1);
    if time == 0.0 {
        return Err(Error::Improper(format!("{NAME} needs a time above zero")));
    }
    let posterior = Posterior::new(Method::Exact, label).with("rate", Gamma::new(shape, time)?);
    let posterior =
        posterior.with_dependent("lifetime", InverseGamma::new(shape, time)?, |_, given| {
            given[0].recip()
        });
    fit.finish(
        posterior,
        || BetaPrime::new(1.0, shape, time),
        |rng, given| given[1] * rng.sample::<f64, _>(Exp1),
    )
}

pub(super) fn fit_pareto(fit: &Fit, minimum: f64) -> Result<Posterior, Error> {
    const NAME: &str = "a Pareto fit";
    let (label, added) =
        (fit.label("1/index", |index| -index.ln())?, gamma_prior(&fit.prior, 0.0, NAME)?);
    let count = fit.sample.count();
    let (shape, total) = (count + added.0, fit.sample.logarithms.sum() + added.1);
    if total == 0.0 {
        return Err(Error::Improper(format!("{NAME} needs a value above the minimum")));
    }
    let next = || {
        let inner = BetaPrime::new(1.0, shape, total)?;
        Affine::new(
            Mapped { inner, map: Map::Exp, shape: Shape::Peak(1.0), mean: None, sd: None },
            0.0,
            minimum,
        )
    };
    let posterior = Posterior::new(Method::Exact, label).with("index", Gamma::new(shape, total)?);
    fit.finish(posterior, next, move |rng, given| {
        minimum * (rng.sample::<f64, _>(Exp1) / given[0]).exp()
    })
}
