//! The rate of a Poisson process, from one count over a background.

use bayes_core::{
    Affine, CountMixture, Interval, Marginal, Method, Posterior, PriorLabel, Univariate,
    dist::{Family, Gamma, NegativeBinomial, Poisson},
    quadrature::Quadrature,
    random::Stream,
    require,
};

use super::{excess, require_countable};
use crate::{
    Error, PriorChoice, draw,
    numerics::nodes_of,
    sources::OverBackground,
    stated::{ConfinedPrior, power_label, require_integrable},
};

/// A background is taken to be no more precise than this shape makes it: to 3 parts in 1e8.
const SHARPEST: f64 = 1e15;

/// A counting experiment: `count ~ Poisson(rate · exposure + background)`.
///
/// ```text
/// π(λ) ∝ (λT + B)^(−½)    λT + B | n ~ Gamma(n + ½, 1), cut at B
/// ```
///
/// The prior is improper; the posterior is proper, even for a count of zero.
///
/// ```
/// use bayes_models::{Level, PriorChoice, counts::Rate};
///
/// // Kraft, Burrows and Nousek (1991): 5 events over a background of 2.5.
/// let posterior = Rate::new(5.0).background(2.5).prior(PriorChoice::Flat).posterior()?;
/// let shortest = posterior.marginal("rate")?.hpd(Level::new(0.99)?).pieces[0];
/// assert!(shortest.low == 0.0 && (shortest.high - 10.67).abs() < 0.005);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Rate {
    count: f64,
    exposure: f64,
    background: f64,
    background_sd: f64,
    prior: PriorChoice,
    predict: bool,
    next_exposure: Option<f64>,
}

impl Rate {
    /// Describes an experiment that saw `count` events.
    pub fn new(count: f64) -> Self {
        Self {
            count,
            exposure: 1.0,
            background: 0.0,
            background_sd: 0.0,
            prior: PriorChoice::Reference,
            predict: false,
            next_exposure: None,
        }
    }

    /// Sets the exposure, efficiency included; the rate is per unit of it. Default: 1.
    pub fn exposure(self, exposure: f64) -> Self {
        Self { exposure, ..self }
    }

    /// Sets the expected count of background events. Default: 0.
    pub fn background(self, background: f64) -> Self {
        Self { background, ..self }
    }

    /// Gives the background a gamma distribution of this standard deviation. The model and its
    /// priors are then those of [`OnOff`](crate::sources::OnOff). Default: 0, for a known background.
    ///
    /// ```
    /// use bayes_models::counts::Rate;
    ///
    /// let posterior = Rate::new(3.0).background(1.2).background_sd(0.3).posterior()?;
    /// assert!((posterior.marginal("rate")?.median() - 2.1505).abs() < 1e-4);
    /// # Ok::<(), bayes_models::Error>(())
    /// ```
    pub fn background_sd(self, background_sd: f64) -> Self {
        Self { background_sd, ..self }
    }

    /// Sets the prior: reference (the default), Jeffreys', flat, a power, or any distribution.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: the count, background included, in as much exposure again. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Adds the quantity `next`: the count in this `exposure`, with the background in proportion.
    pub fn predict_for(self, exposure: f64) -> Self {
        Self { predict: true, next_exposure: Some(exposure), ..self }
    }

    /// Returns the posterior of `rate`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a negative count or background, an exposure that is not positive, or a
    /// background whose sd is over 30 times its mean; [`Error::Improper`] for too low a power;
    /// [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let rule = "finite and not negative (give a background separately, do not subtract it)";
        require::that(self.count >= 0.0 && self.count.is_finite(), "the count", rule, self.count)?;
        let exposure = require::positive("the exposure", self.exposure)?;
        let background = require::non_negative("the background", self.background)?;

        let stretch = require::positive(
            "the exposure of a prediction",
            self.next_exposure.unwrap_or(exposure),
        )? / exposure;
        if self.predict {
            require_countable(stretch * self.count.max(background))?;
        }
        if self.background_sd != 0.0 {
            return self.over_uncertain_background(stretch);
        }
        let (rate, method, label) = self.rate()?;
        let next = self.predict.then(|| self.next(rate.distribution(), stretch)).transpose()?;
        let posterior = Posterior::new(method, label).with("rate", rate);
        Ok(self.finish(posterior, next, stretch, move |rate, _| rate * exposure + background))
    }

    fn over_uncertain_background(&self, stretch: f64) -> Result<Posterior, Error> {
        let Self { count, exposure, background_sd: sd, .. } = *self;
        let mean = require::positive("a background that is uncertain", self.background)?;
        let rule = "positive, and at most 30 times the background";
        require::that(sd > 0.0 && sd <= 30.0 * mean, "the background's uncertainty", rule, sd)?;
        let shape = (mean / sd).powi(2).min(SHARPEST);
        let model =
            OverBackground::new("rate", count, [shape, mean / shape], &self.prior, exposure)?;

        let signal = model.signal()?;
        let next = self.predict.then(|| model.next(&signal, stretch)).transpose()?;
        let rate = Affine::new(signal, 0.0, exposure.recip())?;
        let posterior =
            Posterior::new(Method::Quadrature, model.label(exposure)).with("rate", rate);
        Ok(self.finish(posterior, next, stretch, move |rate, rng| {
            rate * exposure + model.draw_background(rate * exposure, rng)
        }))
    }

    /// Adds any prediction, and the replicates, from a way to draw the `expected` count given the rate.
    fn finish(
        &self,
        mut posterior: Posterior,
        next: Option<Marginal>,
        stretch: f64,
        expected: impl Fn(f64, &mut Stream) -> f64 + Clone + Send + Sync + 'static,
    ) -> Posterior {
        if let Some(next) = next {
            let expected = expected.clone();
            posterior = posterior.with_dependent("next", next, move |rng, given| {
                draw::count(stretch * expected(given[0], rng), rng)
            });
        }
        posterior.with_replicates([self.count].into_iter().collect(), move |rng, given, emit| {
            emit(draw::count(expected(given[0], rng), rng))
        })
    }

    /// The shape and the rate that a prior of gamma form adds to the count and the exposure.
    fn gamma_prior(&self) -> Option<(f64, f64)> {
        match (&self.prior, self.prior.arguments_of(Family::Gamma)) {
            (_, Some(&[shape, rate])) if self.background == 0.0 => Some((shape, rate)),
            (PriorChoice::Power(power), _) if self.background == 0.0 => Some((power + 1.0, 0.0)),
            (PriorChoice::Flat, _) => Some((1.0, 0.0)),
            (prior, _) => prior.is_objective().then_some((0.5, 0.0)),
        }
    }

    fn rate(&self) -> Result<(Marginal, Method, PriorLabel), Error> {
        let Self { count, exposure, background, .. } = *self;
        let mut quadrature = Quadrature::over(Interval::POSITIVE);
        let label = match &self.prior {
            PriorChoice::Flat => PriorLabel::improper("flat", "1").with_curve(|_| 0.0),
            PriorChoice::Power(power) => power_label(
                "rate",
                require_integrable(*power, if background > 0.0 { 0.0 } else { count })?,
            ),
            PriorChoice::Stated(named) => {
                let prior = ConfinedPrior::new(named, "a rate", Interval::POSITIVE)?;
                quadrature = prior.quadrature();
                prior.label()
            }
            objective if objective.is_objective() => {
                let formula = if background > 0.0 {
                    "1/√(rate·exposure + background)"
                } else {
                    "1/√rate"
                };
                let label =
                    PriorLabel::improper(objective.name(), formula).citing("Jeffreys (1946)");
                label.with_curve(move |rate| -0.5 * (rate * exposure + background).ln())
            }
            other => {
                return Err(
                    other.unknown("rate", "reference, jeffreys, flat, power(p), or a distribution")
                );
            }
        };
        if let Some((shape, rate)) = self.gamma_prior() {
            let (marginal, method) = excess::over(background, count + shape, exposure + rate)?;
            return Ok((marginal, method, label));
        }
        let likelihood = Gamma::new(count + 1.0, 1.0)?;
        let roughly = Affine::new(likelihood, -background / exposure, exposure.recip())?;
        let table = quadrature.near_bulk_of(&roughly).tabulate(|rate| {
            label.curve(rate).unwrap_or(f64::NAN) + likelihood.ln_pdf(rate * exposure + background)
        })?;
        Ok((table.into(), Method::Quadrature, label))
    }

    fn next(&self, rate: &dyn Univariate, stretch: f64) -> Result<Marginal, Error> {
        if let Some((shape, prior_rate)) = self.gamma_prior().filter(|_| self.background == 0.0) {
            let seen = self.exposure + prior_rate;
            return Ok(NegativeBinomial::new(
                self.count + shape,
                seen / (seen + stretch * self.exposure),
            )?
            .into());
        }
        let nodes = nodes_of(rate)?;
        Ok(CountMixture::over(&nodes, |x| {
            Poisson::new(stretch * (x * self.exposure + self.background))
        })?
        .into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::*;

    fn rate(analysis: Rate) -> Marginal {
        analysis.posterior().unwrap().marginal("rate").unwrap().clone()
    }

    #[test]
    fn no_events_under_a_flat_prior_give_a_unit_exponential_over_any_background() {
        for background in [0.0, 0.3, 6.0, 1e3, 1e9] {
            let rate = rate(Rate::new(0.0).background(background).prior(PriorChoice::Flat));
            assert_close(rate.upper_limit(level(0.95)), 20.0_f64.ln(), 1e-10);
            assert_close(rate.mean().unwrap(), 1.0, 1e-10);
            assert_close(rate.sd().unwrap(), 1.0, 1e-10);
        }
    }

    #[test]
    fn a_prediction_has_the_mean_of_the_expected_count() {
        for background in [0.0, 2.5] {
            let posterior = Rate::new(7.0)
                .exposure(3.0)
                .background(background)
                .predict(true)
                .posterior()
                .unwrap();
            let mean = |name| posterior.marginal(name).unwrap().mean().unwrap();
            assert_close(mean("next"), 3.0 * mean("rate") + background, 1e-9);
            assert_draws_follow_marginals(&posterior);
        }
    }

    #[test]
    fn a_count_beyond_the_whole_doubles_is_not_predicted() {
        assert!(Rate::new(1e17).background(5e16).predict(true).posterior().is_err());
        assert!(Rate::new(1e3).predict_for(1e14).posterior().is_err());
        assert!(crate::counts::Efficiency::new(1e308, 1e308).predict(true).posterior().is_err());
    }

    #[test]
    fn a_stated_prior_by_quadrature_matches_the_conjugate_update() {
        let by_table =
            rate(Rate::new(4.0).exposure(2.0).prior("exponential(0.5)".parse().unwrap()));
        assert_close(by_table.median(), Gamma::new(5.0, 2.5).unwrap().quantile(0.5), 1e-9);
    }

    #[test]
    fn a_power_prior_adds_to_the_shape_unless_a_background_leaves_it_improper() {
        let under = |power, background| {
            Rate::new(3.0).background(background).prior(PriorChoice::Power(power))
        };
        assert_close(rate(under(-1.0, 0.0)).mean().unwrap(), 3.0, 1e-14);
        // Expanding (rate + 1)³ gives the moments of gamma variables.
        assert_close(
            rate(under(1.0, 1.0)).mean().unwrap(),
            (120.0 + 72.0 + 18.0 + 2.0) / (24.0 + 18.0 + 6.0 + 1.0),
            1e-8,
        );
        assert!(matches!(under(-1.0, 1.0).posterior(), Err(Error::Improper(_))));
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn changing_the_unit_of_time_rescales_the_limit(count in 0.0..1e3, background in 0.0..1e3, ln_unit in -300.0..300.0_f64) {
            let limit = |exposure| rate(Rate::new(count).background(background).exposure(exposure)).upper_limit(level(0.95));
            assert_close(ln_unit.exp() * limit(ln_unit.exp()), limit(1.0), 1e-13);
        }
    }
}
