//! A source over a background that is measured beside it.

use bayes_core::{Detail, Method, Posterior, Univariate, require, special::ln_1p_minus_x};

use super::over_background::OverBackground;
use crate::{Error, PriorChoice, counts::Ratio, draw};

/// Two counts: `on ~ Poisson(signal + background)` and `off ~ Poisson(background / alpha)`.
///
/// The off count gives `background ~ Gamma(off + ½, rate 1/alpha)` under every prior, and the on
/// count updates it. The default prior of the signal is the reference prior of the model with the
/// background integrated out, which is finite at zero. The posterior is always proper, and never
/// reaches below zero.
///
/// ```
/// use bayes_models::{Level, sources::OnOff};
///
/// let source = OnOff::new(9.0, 12.0, 0.25).posterior()?;
/// let limit = source.marginal("signal")?.upper_limit(Level::new(0.95)?);
/// assert!((limit - 12.136).abs() < 1e-3);
/// # Ok::<(), bayes_models::Error>(())
/// ```
///
/// # References
///
/// Demortier, Jain and Prosper (2010), Phys. Rev. D 82, 034002. Casadei (2012), JINST 7, P01012.
/// Li and Ma (1983), ApJ 272, 317.
#[derive(Debug, Clone)]
#[must_use]
pub struct OnOff {
    on: f64,
    off: f64,
    alpha: f64,
    prior: PriorChoice,
    predict: bool,
}

impl OnOff {
    /// Describes the counts on and off the source; `alpha` is the on exposure over the off exposure.
    pub fn new(on: f64, off: f64, alpha: f64) -> Self {
        Self { on, off, alpha, prior: PriorChoice::Reference, predict: false }
    }

    /// Sets the prior of the signal: reference (the default); Jeffreys', which is
    /// (signal + background)^(−½); flat; a power above −1; or any distribution.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: the on count, if the observation is repeated. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of `signal` and `background`, both as expected counts in the on region.
    ///
    /// The detail `significance` has two parts, in one-sided Gaussian sigmas and negative for a
    /// deficit: `bayesian`, from the probability that the on rate exceeds the off rate, and `li_ma`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a count that is negative or above 1e12, or an `alpha` that is not
    /// positive; [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let on = require::non_negative("the on count", self.on)?;
        let off = require::non_negative("the off count", self.off)?;
        let alpha = require::positive("alpha", self.alpha)?;
        let model = OverBackground::new("onoff", on, [off + 0.5, alpha], &self.prior, 1.0)?;

        let signal = model.signal()?;
        let background = model.background(signal.quantile(0.5))?;
        let next = self.predict.then(|| model.next(&signal, 1.0)).transpose()?;
        let bayesian = Ratio::new(on, off)
            .exposures(alpha, 1.0)
            .posterior()?
            .marginal("ratio")?
            .sigmas_above(1.0);
        let mut posterior = Posterior::new(Method::Quadrature, model.label(1.0))
            .with("signal", signal)
            .with_dependent("background", background, move |rng, given| {
                model.draw_background(given[0], rng)
            })
            .with_detail(
                "significance",
                Detail::record([("bayesian", bayesian), ("li_ma", self.li_ma())]),
            );
        if let Some(next) = next {
            posterior = posterior
                .with_dependent("next", next, |rng, given| draw::count(given[0] + given[1], rng));
        }
        Ok(posterior.with_replicates([on, off].into_iter().collect(), move |rng, given, emit| {
            emit(draw::count(given[0] + given[1], rng));
            emit(draw::count(given[1] / alpha, rng));
        }))
    }

    /// Li and Ma's equation 17, as a sum of two deviances so that nothing cancels.
    fn li_ma(&self) -> f64 {
        let Self { on, off, alpha, .. } = *self;
        let excess = (on - alpha * off) / (1.0 + alpha);
        let deviance = |count: f64, expected: f64, missing: f64| match missing / count {
            _ if count == 0.0 => expected,
            share if share > -0.5 && share < 1.0 => -count * ln_1p_minus_x(share),
            _ => missing - count * (expected.ln() - count.ln()),
        };
        let expected_off = (on + off) / (1.0 + alpha);
        let total =
            deviance(on, alpha * expected_off, -excess) + deviance(off, expected_off, excess);
        (2.0 * total).abs().sqrt().copysign(excess)
    }
}
