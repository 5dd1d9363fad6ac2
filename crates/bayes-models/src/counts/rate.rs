//! The rate of a Poisson process, from one count over a known background.

use bayes_core::{
    Affine, CountMixture, Interval, Marginal, Method, Posterior, PriorLabel, Univariate,
    dist::{Family, Gamma, NegativeBinomial, Poisson},
    quadrature::Quadrature,
    random::Stream,
    require,
};

use super::{draw_count, excess};
use crate::{Error, PriorChoice, stated::ConfinedPrior};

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
    prior: PriorChoice,
    predict: bool,
}

impl Rate {
    /// Describes an experiment that saw `count` events.
    pub fn new(count: f64) -> Self {
        Self {
            count,
            exposure: 1.0,
            background: 0.0,
            prior: PriorChoice::Reference,
            predict: false,
        }
    }

    /// Sets the exposure, efficiency included; the rate is per unit of it. Default: 1.
    pub fn exposure(self, exposure: f64) -> Self {
        Self { exposure, ..self }
    }

    /// Sets the expected count of background events, known exactly. Default: 0.
    pub fn background(self, background: f64) -> Self {
        Self { background, ..self }
    }

    /// Sets the prior: reference (the default, which is also Jeffreys'), flat, or any distribution.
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
    /// [`Error::Core`] for a negative count or background, or an exposure that is not positive;
    /// [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let rule = "finite and not negative (give a background separately, do not subtract it)";
        require::that(self.count >= 0.0 && self.count.is_finite(), "the count", rule, self.count)?;
        let exposure = require::positive("the exposure", self.exposure)?;
        let background = require::non_negative("the background", self.background)?;

        let (rate, method, label) = self.rate()?;
        let repeat = move |rng: &mut Stream, given: &[f64]| {
            draw_count(given[0] * exposure + background, rng)
        };
        let mut posterior = Posterior::new(method, label).with("rate", rate.clone());
        if self.predict {
            posterior = posterior.with_dependent("next", self.next(rate.distribution())?, repeat);
        }
        let observed = [self.count].into_iter().collect();
        Ok(posterior.with_replicates(observed, move |rng, given, emit| emit(repeat(rng, given))))
    }

    /// The shape and the rate that a prior of gamma form adds to the count and the exposure.
    fn gamma_prior(&self) -> Option<(f64, f64)> {
        match self.prior.arguments_of(Family::Gamma) {
            Some(&[shape, rate]) if self.background == 0.0 => Some((shape, rate)),
            _ if self.prior == PriorChoice::Flat => Some((1.0, 0.0)),
            _ => self.prior.is_objective().then_some((0.5, 0.0)),
        }
    }

    fn rate(&self) -> Result<(Marginal, Method, PriorLabel), Error> {
        let Self { count, exposure, background, .. } = *self;
        let stated = |named| ConfinedPrior::new(named, "a rate", Interval::POSITIVE);
        if let Some((shape, rate)) = self.gamma_prior() {
            let (marginal, method) = excess::over(background, count + shape, exposure + rate)?;
            let label = match &self.prior {
                PriorChoice::Stated(named) => stated(named)?.label(),
                PriorChoice::Flat => PriorLabel::improper("flat", "1").with_curve(|_| 0.0),
                objective => {
                    let formula = if background > 0.0 {
                        "1/√(rate·exposure + background)"
                    } else {
                        "1/√rate"
                    };
                    let label =
                        PriorLabel::improper(objective.name(), formula).citing("Jeffreys (1946)");
                    label.with_curve(move |rate| -0.5 * (rate * exposure + background).ln())
                }
            };
            return Ok((marginal, method, label));
        }
        let PriorChoice::Stated(named) = &self.prior else {
            return Err(self.prior.unknown("rate", "reference, jeffreys, flat, or a distribution"));
        };
        let (prior, likelihood) = (stated(named)?, Gamma::new(count + 1.0, 1.0)?);
        let roughly =
            Affine::new(Gamma::new(count + 1.0, 1.0)?, -background / exposure, exposure.recip())?;
        let table =
            prior.update(&roughly, |rate| likelihood.ln_pdf(rate * exposure + background))?;
        Ok((table.into(), Method::Quadrature, prior.label()))
    }

    fn next(&self, rate: &dyn Univariate) -> Result<Marginal, Error> {
        if let Some((shape, prior_rate)) = self.gamma_prior().filter(|_| self.background == 0.0) {
            let seen = self.exposure + prior_rate;
            return Ok(
                NegativeBinomial::new(self.count + shape, seen / (seen + self.exposure))?.into()
            );
        }
        let nodes = Quadrature::like(rate).depth(45.0).tabulate(|x| rate.ln_pdf(x))?.nodes();
        Ok(CountMixture::over(&nodes, |x| Poisson::new(x * self.exposure + self.background))?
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
    fn a_stated_prior_by_quadrature_matches_the_conjugate_update() {
        let by_table =
            rate(Rate::new(4.0).exposure(2.0).prior("exponential(0.5)".parse().unwrap()));
        assert_close(by_table.median(), Gamma::new(5.0, 2.5).unwrap().quantile(0.5), 1e-9);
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
