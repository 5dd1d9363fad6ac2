//! Samples of counts: Poisson and negative binomial.

use bayes_core::{
    CountMixture, Method, Posterior, PriorLabel, Shape,
    dist::{Beta, Family, Gamma, NegativeBinomial},
    random::Stream,
};

use super::{Fit, exponential::gamma_prior};
use crate::{
    Error, PriorChoice,
    counts::require_countable,
    draw,
    numerics::{Map, Mapped, nodes_of},
};

pub(super) fn fit_poisson(fit: &Fit) -> Result<Posterior, Error> {
    let label = fit.label("1/√rate", |rate| -0.5 * rate.ln())?;
    let (added, count) = (gamma_prior(&fit.prior, 0.5, "a Poisson fit")?, fit.sample.count());
    let (shape, exposure) = (fit.sample.moments.sum() + added.0, count + added.1);
    let posterior = Posterior::new(Method::Exact, label).with("rate", Gamma::new(shape, exposure)?);
    let next = || {
        require_countable(shape / exposure)?;
        NegativeBinomial::new(shape, exposure / (exposure + 1.0))
    };
    fit.finish(posterior, next, |rng, given| draw::count(given[0], rng))
}

pub(super) fn fit_negative_binomial(fit: &Fit, failures: f64) -> Result<Posterior, Error> {
    let mut label = fit.label("1/(p·√(1 − p))", |p| -p.ln() - 0.5 * (-p).ln_1p())?;
    let added = match fit.prior.arguments_of(Family::Beta) {
        Some(&[a, b]) => (a, b),
        _ if fit.prior == PriorChoice::Flat => {
            label = PriorLabel::proper("flat", "1").with_curve(|_| 0.0);
            (1.0, 1.0)
        }
        _ if fit.prior.is_objective() => (0.0, 0.5),
        _ => {
            return Err(fit
                .prior
                .unknown("a negative binomial fit", "reference, jeffreys, flat, beta(a, b)"));
        }
    };
    let count = fit.sample.count();
    let (a, b) = (failures * count + added.0, fit.sample.moments.sum() + added.1);
    let p = Beta::new(a, b)?;

    // The tail is a power, which a mixture cuts short, so the moments come from their closed forms.
    let next = || {
        require_countable(failures * b / a)?;
        let nodes = nodes_of(&p)?;
        let mean = failures * b / (a - 1.0);
        Ok(Mapped {
            inner: CountMixture::over(&nodes, |p| NegativeBinomial::new(failures, p))?,
            map: Map::Same,
            shape: Shape::Discrete(
                (((failures - 1.0) * (b - 1.0).max(0.0) / (a + 1.0)).ceil() - 1.0).max(0.0),
            ),
            mean: (a > 1.0).then_some(mean),
            sd: (a > 2.0).then(|| {
                (mean * (failures + a - 1.0) * (a + b - 1.0) / ((a - 1.0) * (a - 2.0))).sqrt()
            }),
        })
    };
    let draw = move |rng: &mut Stream, given: &[f64]| {
        draw::count(draw::gamma(failures, rng) * (1.0 - given[0]) / given[0], rng)
    };
    fit.finish(Posterior::new(Method::Exact, label).with("p", p), next, draw)
}
