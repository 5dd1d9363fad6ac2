//! The rate of a Poisson process, over a background that is known roughly.

use bayes_core::{Affine, Method, Posterior, random::Stream, require};

use super::over_background::OverBackground;
use crate::{Error, PriorChoice, counts::draw_count};

/// A background is taken to be no more precise than this shape makes it: to 3 parts in 1e8.
const SHARPEST: f64 = 1e15;

/// A counting experiment, `count ~ Poisson(rate · exposure + background)`, whose background has a
/// gamma distribution of a given mean and standard deviation.
///
/// The model and its priors are those of [`OnOff`](super::OnOff). For a background that is known
/// exactly, see [`Rate`](crate::counts::Rate).
///
/// ```
/// use bayes_models::sources::RateOverBackground;
///
/// let posterior = RateOverBackground::new(3.0, 1.2, 0.3).posterior()?;
/// assert!((posterior.marginal("rate")?.median() - 2.1505).abs() < 1e-4);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct RateOverBackground {
    count: f64,
    background: f64,
    sd: f64,
    exposure: f64,
    prior: PriorChoice,
    predict: bool,
}

impl RateOverBackground {
    /// Describes `count` events, of which `background ± sd` were expected without a signal.
    pub fn new(count: f64, background: f64, sd: f64) -> Self {
        Self { count, background, sd, exposure: 1.0, prior: PriorChoice::Reference, predict: false }
    }

    /// Sets the exposure, efficiency included; the rate is per unit of it. Default: 1.
    pub fn exposure(self, exposure: f64) -> Self {
        Self { exposure, ..self }
    }

    /// Sets the prior of the rate: reference (the default), Jeffreys', flat, or any distribution.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: the count, background included, in as much exposure again. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of `rate`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a negative count; a background, standard deviation or exposure that is
    /// not positive; or a standard deviation above 30 times the background.
    /// [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let count = require::non_negative("the count", self.count)?;
        let exposure = require::positive("the exposure", self.exposure)?;
        let mean = require::positive("a background that is uncertain", self.background)?;
        let rule = "positive, and at most 30 times the background";
        let sd = require::that(
            self.sd > 0.0 && self.sd <= 30.0 * mean,
            "the background's uncertainty",
            rule,
            self.sd,
        )?;
        let shape = (mean / sd).powi(2).min(SHARPEST);
        let model =
            OverBackground::new("rate", count, [shape, mean / shape], &self.prior, exposure)?;

        let signal = model.signal()?;
        let next = self.predict.then(|| model.next(&signal)).transpose()?;
        let rate = Affine::new(signal, 0.0, exposure.recip())?;
        let mut posterior =
            Posterior::new(Method::Quadrature, model.label(exposure)).with("rate", rate);
        let repeat = move |rng: &mut Stream, given: &[f64]| {
            let signal = given[0] * exposure;
            draw_count(signal + model.draw_background(signal, rng), rng)
        };
        if let Some(next) = next {
            posterior = posterior.with_dependent("next", next, repeat.clone());
        }
        Ok(posterior.with_replicates([count].into_iter().collect(), move |rng, given, emit| {
            emit(repeat(rng, given))
        }))
    }
}
