//! The probability of passing a selection, from how many passed.

use bayes_core::{
    CountMixture, Interval, Marginal, Method, Posterior, PriorLabel, Univariate,
    dist::{Beta, BetaBinomial, Binomial, Family},
    random::Stream,
    require,
};

use super::{
    beta_products::{self, Shapes},
    require_countable,
};
use crate::{Error, PriorChoice, stated::ConfinedPrior};

/// A selection that `passed` of `total` events survive: `passed ~ Binomial(total, efficiency)`.
///
/// ```text
/// π(ε) = Beta(½, ½)    ε | k, n ~ Beta(k + ½, n − k + ½)
/// ```
///
/// ```
/// use bayes_models::{Level, counts::Efficiency};
///
/// let posterior = Efficiency::new(0.0, 10.0).posterior()?;
/// let limit = posterior.marginal("efficiency")?.upper_limit(Level::new(0.95)?);
/// assert!((limit - 0.170773).abs() < 1e-6);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Efficiency {
    passed: f64,
    total: f64,
    squares: Option<(f64, f64)>,
    versus: Option<(f64, f64)>,
    prior: PriorChoice,
    predict: bool,
    next_total: Option<f64>,
}

impl Efficiency {
    /// Describes a selection that `passed` of `total` events survived.
    pub fn new(passed: f64, total: f64) -> Self {
        Self {
            passed,
            total,
            squares: None,
            versus: None,
            prior: PriorChoice::Reference,
            predict: false,
            next_total: None,
        }
    }

    /// Treats the counts as sums of weights, whose squares sum to these. The events then count as
    /// the number of unweighted ones that has the same variance.
    pub fn squares(self, passed: f64, total: f64) -> Self {
        Self { squares: Some((passed, total)), ..self }
    }

    /// Adds the quantity `scale_factor`: this efficiency over that of another, independent sample.
    pub fn versus(self, passed: f64, total: f64) -> Self {
        Self { versus: Some((passed, total)), ..self }
    }

    /// Sets the prior: reference (the default, which is also Jeffreys'), flat, or any distribution.
    /// A scale factor needs a beta.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: how many of as many new events pass. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Adds the quantity `next`: how many of `total` new events pass.
    pub fn predict_for(self, total: u64) -> Self {
        Self { predict: true, next_total: Some(total as f64), ..self }
    }

    /// Returns the posterior of `efficiency`. With no events it is the prior, and says so.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] unless `0 ≤ passed ≤ total < ∞`, and likewise for the squares;
    /// [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let (passed, total) = self.effective_counts()?;
        let trials = total.round();
        let next_trials = self.next_total.unwrap_or(trials);
        if self.predict {
            require_countable(next_trials)?;
        }
        let (mut posterior, next) = match (self.conjugate(), &self.prior) {
            (Some((prior, label)), _) => self.by_update(prior, label, passed, total)?,
            (None, PriorChoice::Stated(named)) if self.versus.is_none() => {
                let prior = ConfinedPrior::new(named, "an efficiency", Interval::UNIT)?;
                let likelihood = Beta::new(passed + 1.0, total - passed + 1.0)?;
                let table = prior
                    .quadrature()
                    .near_bulk_of(&likelihood)
                    .tabulate(|p| prior.law.ln_pdf(p) + likelihood.ln_pdf(p))?;
                let next = self
                    .predict
                    .then(|| CountMixture::over(&table.nodes(), |p| Binomial::new(next_trials, p)));
                let next = next.transpose()?.map(Marginal::new);
                (Posterior::new(Method::Quadrature, prior.label()).with("efficiency", table), next)
            }
            _ => {
                let known = "reference, jeffreys, flat, beta(a, b), or without a scale factor any distribution";
                return Err(self.prior.unknown("efficiency", known));
            }
        };
        if total == 0.0 {
            posterior = posterior.with_warning("there are no events, so the result is the prior");
        }
        let repeat = |trials: f64| {
            move |rng: &mut Stream, given: &[f64]| Family::Binomial.draw(&[trials, given[0]], rng)
        };
        if let Some(next) = next {
            posterior = posterior.with_dependent("next", next, repeat(next_trials));
        }
        let observed = [passed].into_iter().collect();
        Ok(posterior
            .with_replicates(observed, move |rng, given, emit| emit(repeat(trials)(rng, given))))
    }

    fn conjugate(&self) -> Option<(Shapes, PriorLabel)> {
        let name = self.prior.name();
        let (shapes, label) = match self.prior.arguments_of(Family::Beta) {
            Some(&[a, b]) => (Shapes(a, b), PriorLabel::proper(name, self.prior.to_string())),
            _ if self.prior == PriorChoice::Flat => {
                (Shapes(1.0, 1.0), PriorLabel::proper(name, "Beta(1, 1)"))
            }
            _ if self.prior.is_objective() => (
                Shapes(0.5, 0.5),
                PriorLabel::proper(name, "Beta(1/2, 1/2)").citing("Jeffreys (1946)"),
            ),
            _ => return None,
        };
        Some((shapes, label.with_curve(move |x| Family::Beta.ln_pdf(x, &[shapes.0, shapes.1]))))
    }

    /// The posterior under a beta prior, and the prediction if it is wanted.
    fn by_update(
        &self,
        prior: Shapes,
        label: PriorLabel,
        passed: f64,
        total: f64,
    ) -> Result<(Posterior, Option<Marginal>), Error> {
        let update = |passed: f64, total: f64| Shapes(prior.0 + passed, prior.1 + (total - passed));
        let shapes = update(passed, total);
        let next = self.predict.then(|| {
            BetaBinomial::new(self.next_total.unwrap_or(total.round()), shapes.0, shapes.1)
        });
        let method = if self.versus.is_some() { Method::Quadrature } else { Method::Exact };
        let mut posterior = Posterior::new(method, label).with("efficiency", shapes.beta()?);
        if let Some((passed, total)) = self.versus {
            check_part(
                "the other sample's passed count",
                passed,
                "the other sample's total",
                total,
            )?;
            let other = update(passed, total);
            let larger = total.max(shapes.0 + shapes.1);
            require::that(larger <= 1e18, "each total of a scale factor", "at most 1e18", larger)?;
            let denominator = other.beta()?;
            let factor = beta_products::quotient(shapes, other)?;
            posterior = posterior.with_dependent("scale_factor", factor, move |rng, given| {
                given[0] / denominator.draw(rng)
            });
        }
        Ok((posterior, next.transpose()?.map(Marginal::new)))
    }

    fn effective_counts(&self) -> Result<(f64, f64), Error> {
        let (passed, total) = (self.passed, self.total);
        check_part("the passed count", passed, "the total", total)?;
        let Some((passed_squares, total_squares)) = self.squares.filter(|_| total > 0.0) else {
            return Ok((passed, total));
        };
        check_part(
            "the passed sum of squares",
            passed_squares,
            "the total sum of squares",
            total_squares,
        )?;
        require::positive("the total sum of squares", total_squares)?;
        let (share, rest) = (passed / total, (total - passed) / total);
        let variance = if share * rest == 0.0 {
            total_squares
        } else {
            require::positive("the passed sum of squares", passed_squares)?;
            let failed_squares = require::positive(
                "the failed events' sum of squares",
                total_squares - passed_squares,
            )?;
            passed_squares * rest / share + failed_squares * share / rest
        };
        let count = total / variance * total;
        Ok((share * count, count))
    }
}

fn check_part(part_name: &str, part: f64, whole_name: &str, whole: f64) -> Result<(), Error> {
    if require::non_negative(part_name, part)? > require::non_negative(whole_name, whole)? {
        return Err(Error::Input(format!(
            "{part_name}, {part}, must not exceed {whole_name}, {whole}"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::*;

    fn marginal(analysis: Efficiency, name: &str) -> Marginal {
        analysis.posterior().unwrap().marginal(name).unwrap().clone()
    }

    #[test]
    fn equal_weights_count_as_plain_events() {
        let weighted = marginal(Efficiency::new(7.5, 10.0).squares(18.75, 25.0), "efficiency");
        assert_close(weighted.mean().unwrap(), 3.5 / 5.0, 1e-14);
    }

    #[test]
    fn any_stated_prior_agrees_with_the_conjugate_route() {
        let under =
            |prior: &str| Efficiency::new(3.0, 7.0).prior(prior.parse().unwrap()).predict(true);
        let (uniform, flat) = (under("uniform(-1, 2)"), under("flat"));
        assert_close(
            marginal(uniform.clone(), "efficiency").median(),
            marginal(flat.clone(), "efficiency").median(),
            1e-9,
        );
        assert_close(marginal(uniform, "next").pdf(2.0), marginal(flat, "next").pdf(2.0), 1e-8);
    }

    #[test]
    fn a_scale_factor_and_a_prediction_have_joint_draws() {
        assert_draws_follow_marginals(
            &Efficiency::new(9.0, 10.0).versus(40.0, 40.0).predict(true).posterior().unwrap(),
        );
    }

    #[test]
    fn two_empty_samples_give_a_factor_that_is_its_own_inverse() {
        let factor = marginal(Efficiency::new(0.0, 0.0).versus(0.0, 0.0), "scale_factor");
        assert_close(factor.quantile(0.1) * factor.quantile(0.9), 1.0, 1e-6);
    }

    #[test]
    fn impossible_counts_are_refused() {
        for analysis in [
            Efficiency::new(51.0, 50.0),
            Efficiency::new(1.0, f64::NAN),
            Efficiency::new(1.0, 2.0).squares(3.0, 2.0),
            Efficiency::new(1.0, 2.0).versus(3.0, 2.0),
            Efficiency::new(1.0, 2.0).versus(3.0, 1e300),
        ] {
            assert!(analysis.posterior().unwrap_err().to_string().contains("total"));
        }
    }

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn a_scale_factor_has_the_moments_of_a_quotient(
            ln_totals in [1.5..18.0_f64, 1.5..18.0_f64], shares in [0.0..1.3_f64, 0.7..1.3_f64],
        ) {
            let [(k, n), (j, m)] = [0, 1].map(|i| (shares[i].min(1.0) * ln_totals[i].exp(), ln_totals[i].exp()));
            let factor = marginal(Efficiency::new(k, n).versus(j, m), "scale_factor");
            let mean = (k + 0.5) / (n + 1.0) * m / (j - 0.5);
            prop_assert!((factor.mean().unwrap() - mean).abs() < 1e-5 * factor.sd().unwrap());
        }
    }
}
