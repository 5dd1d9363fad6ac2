//! The ratio of two Poisson rates.

use bayes_core::{
    CountMixture, Method, Posterior, PriorLabel, Univariate,
    dist::{Beta, BetaPrime, Gamma, NegativeBinomial},
    random::Stream,
    require,
};

use crate::{Error, PriorChoice, draw, numerics::nodes_of};

/// Two counts: `first ~ Poisson(ratio · φ · T₁)` and `second ~ Poisson(φ · T₂)`.
///
/// ```text
/// π(θ, φ) ∝ [φθ(1 + aθ)]^(−½), a = T₁/T₂    aθ/(1 + aθ) | n₁, n₂ ~ Beta(n₁ + ½, n₂ + ½)
/// ```
///
/// The ratio has a mean only if the second count is above ½, and a variance only above 1½.
///
/// ```
/// use bayes_models::counts::Ratio;
///
/// let posterior = Ratio::new(5.0, 0.0).posterior()?;
/// assert!((posterior.test(&"ratio>1".parse()?)?.probability - 0.99313).abs() < 1e-5);
/// assert_eq!(posterior.marginal("ratio")?.mean(), None);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Ratio {
    counts: [f64; 2],
    exposures: [f64; 2],
    prior: PriorChoice,
    predict: bool,
}

impl Ratio {
    /// Describes two experiments that saw these counts.
    pub fn new(first: f64, second: f64) -> Self {
        Self {
            counts: [first, second],
            exposures: [1.0; 2],
            prior: PriorChoice::Reference,
            predict: false,
        }
    }

    /// Sets the exposures, efficiencies included. Default: equal.
    pub fn exposures(self, first: f64, second: f64) -> Self {
        Self { exposures: [first, second], ..self }
    }

    /// Sets the prior: reference (the default); Jeffreys', which gives the ratio the same
    /// posterior; or flat in the ratio and the second rate.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: the first count, if the experiment is repeated. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of `ratio`.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a negative count, or an exposure that is not positive;
    /// [`Error::Improper`] for a flat prior with a second count of zero; [`Error::UnknownPrior`]
    /// for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let first = require::non_negative("the first count", self.counts[0])?;
        let second = require::non_negative("the second count", self.counts[1])?;
        let exposure = require::positive("the first exposure", self.exposures[0])?
            / require::positive("the second exposure", self.exposures[1])?;

        // What the prior adds to the first count, to the second, and to their total.
        let (added, formula) = match self.prior {
            PriorChoice::Reference => ([0.5, 0.5, 0.5], "1/√(rate₂·ratio·(1 + ratio·T₁/T₂))"),
            PriorChoice::Jeffreys => ([0.5, 0.5, 1.0], "1/√ratio"),
            PriorChoice::Flat if second > 0.0 => ([1.0, 0.0, 1.0], "1"),
            PriorChoice::Flat => {
                let cause = "a flat prior needs a second count above zero; use the reference prior";
                return Err(Error::Improper(cause.into()));
            }
            _ => return Err(self.prior.unknown("ratio", "reference, jeffreys, flat")),
        };
        let (a, b, total_shape) = (first + added[0], second + added[1], first + second + added[2]);
        let mut label = PriorLabel::improper(self.prior.name(), formula).with_curve(move |ratio| {
            (added[0] - 1.0) * ratio.ln()
                + (added[2] - added[0] - added[1]) * (exposure * ratio).ln_1p()
        });
        if self.prior == PriorChoice::Reference {
            label = label.citing("Berger and Bernardo (1992)");
        }
        let mut posterior = Posterior::new(Method::Exact, label)
            .with("ratio", BetaPrime::new(a, b, exposure.recip())?);

        let total = Gamma::new(total_shape, 1.0)?;
        let repeat = move |rng: &mut Stream, given: &[f64]| {
            let (odds, total) = (exposure * given[0], total.draw(rng));
            [total / (1.0 + odds.recip()), total / (1.0 + odds)].map(|mean| draw::count(mean, rng))
        };
        if self.predict {
            super::require_countable(first)?;
            // The smaller share keeps its digits.
            let nodes = nodes_of(&Beta::new(a.min(b), a.max(b))?)?;
            let next = CountMixture::over(&nodes, |smaller| {
                let share = if a < b { smaller } else { 1.0 - smaller };
                NegativeBinomial::new(total_shape, (1.0 + share).recip())
            })?;
            posterior =
                posterior.with_dependent("next", next, move |rng, given| repeat(rng, given)[0]);
        }
        let observed = self.counts.into_iter().collect();
        Ok(posterior.with_replicates(observed, move |rng, given, emit| {
            repeat(rng, given).into_iter().for_each(emit)
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::*;

    #[test]
    fn moments_exist_as_the_second_count_allows() {
        let moments = |second| {
            let posterior = Ratio::new(5.0, second).exposures(1.0, 4.0).posterior().unwrap();
            let ratio = posterior.marginal("ratio").unwrap();
            (ratio.mean(), ratio.sd().is_some())
        };
        assert_eq!(moments(0.0), (None, false));
        assert_eq!(moments(1.0), (Some(44.0), false));
        assert!(moments(2.0).1);
    }

    #[test]
    fn a_prediction_follows_the_joint_draws() {
        assert_draws_follow_marginals(
            &Ratio::new(12.0, 3.0).exposures(2.0, 1.0).predict(true).posterior().unwrap(),
        );
    }

    #[test]
    fn a_source_shows_once_its_rate_is_a_quarter_above_the_backgrounds() {
        // Rates of 4, 5 and 6 for a time of 50, beside one of 4 for 200. The sigmas are SciPy's.
        for (count, sigmas) in [(200.0, 0.00791), (250.0, 3.02600), (300.0, 5.80309)] {
            let posterior = Ratio::new(count, 800.0).exposures(50.0, 200.0).posterior().unwrap();
            assert!((posterior.marginal("ratio").unwrap().sigmas_above(1.0) - sigmas).abs() < 1e-5);
        }
    }

    #[test]
    fn a_flat_prior_needs_a_second_count() {
        assert!(matches!(
            Ratio::new(3.0, 0.0).prior(PriorChoice::Flat).posterior(),
            Err(Error::Improper(_))
        ));
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn swapping_the_counts_inverts_the_limits(first in 0.0..1e4, second in 0.0..1e4, exposure in 1e-3..1e3) {
            let ratio = |analysis: Ratio| analysis.posterior().unwrap().marginal("ratio").unwrap().clone();
            let upper = ratio(Ratio::new(first, second).exposures(exposure, 1.0)).upper_limit(level(0.999));
            let lower = ratio(Ratio::new(second, first).exposures(1.0, exposure)).lower_limit(level(0.999));
            assert_close(upper * lower, 1.0, 1e-11);
        }
    }
}
