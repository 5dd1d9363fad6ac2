//! The probabilities of several categories, from how often each came up.

use bayes_core::{
    CountMixture, Discrete, Marginal, Method, Posterior, PriorLabel, Univariate,
    dist::{BetaBinomial, Binomial, Dirichlet, GeneralisedDirichlet, Multinomial},
    random::Stream,
    require,
};

use super::beta_products::{Depth, Shapes};
use crate::{Error, PriorChoice, numerics::nodes_of};

/// The posterior of the probabilities, and each predicted count if those are wanted.
type Solution = (Posterior, Vec<Marginal>);

/// Counts in `k` categories: `counts ~ Multinomial(total, p)`.
///
/// ```text
/// π(p) = Dirichlet(1/k, …, 1/k)    pᵢ | n ~ Beta(nᵢ + 1/k, N − nᵢ + 1 − 1/k)
/// ```
///
/// ```
/// use bayes_models::counts::Categories;
///
/// let posterior = Categories::new([12.0, 0.0, 5.0, 30.0]).posterior()?;
/// assert!((posterior.marginal("p[2]")?.mean().unwrap() - 0.25 / 48.0).abs() < 1e-15);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Categories {
    counts: Vec<f64>,
    prior: PriorChoice,
    sticks: Option<GeneralisedDirichlet>,
    predict: bool,
}

impl Categories {
    /// Describes a sample with these counts.
    pub fn new(counts: impl Into<Vec<f64>>) -> Self {
        Self { counts: counts.into(), prior: PriorChoice::Overall, sticks: None, predict: false }
    }

    /// Sets the prior: overall (the default), which treats all categories alike; reference, which
    /// takes them in order of interest; Jeffreys', whose `k/2` added counts swamp sparse data; or flat.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, sticks: None, ..self }
    }

    /// Sets a generalised Dirichlet prior (Connor and Mosimann 1969), whose means and variances can
    /// be chosen separately. A [`Dirichlet`] dereferences to one.
    pub fn generalised_dirichlet(self, prior: &GeneralisedDirichlet) -> Self {
        Self { sticks: Some(prior.clone()), ..self }
    }

    /// Adds the quantity `next`, the number from 1 of the next event's category; and `next[1]`, `next[2]`
    /// and so on, the counts among as many events again. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of `p[1]`, `p[2]` and so on.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for fewer than two categories; [`Error::Core`] for a negative count;
    /// [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let size = self.counts.len();
        if size < 2 {
            return Err(Error::Input(format!(
                "there must be counts for at least two categories, got {size}"
            )));
        }
        let total: f64 = self
            .counts
            .iter()
            .map(|&count| require::non_negative("each count", count))
            .sum::<Result<_, _>>()?;
        let label = |formula: String| PriorLabel::proper(self.prior.name(), formula);
        let trials = total.round();
        if self.predict {
            super::require_countable(trials)?;
        }
        let (mut posterior, counts) = match (&self.sticks, &self.prior) {
            (Some(prior), _) => {
                self.ordered(prior, PriorLabel::proper("stated", "generalised Dirichlet"), trials)?
            }
            (_, PriorChoice::Overall) => {
                let label =
                    label(format!("Dirichlet(1/{size})")).citing("Berger, Bernardo and Sun (2015)");
                self.symmetric((size as f64).recip(), label, trials)?
            }
            (_, PriorChoice::Jeffreys) => self.symmetric(
                0.5,
                label("Dirichlet(1/2)".into()).citing("Jeffreys (1946)"),
                trials,
            )?,
            (_, PriorChoice::Flat) => self.symmetric(1.0, label("Dirichlet(1)".into()), trials)?,
            (_, PriorChoice::Reference) => {
                let halves = vec![0.5; size - 1];
                let label = label("Π 1/√(pᵢ·(1 − p₁ − … − pᵢ))".into())
                    .citing("Berger and Bernardo (1992)");
                self.ordered(&GeneralisedDirichlet::new(&halves, &halves)?, label, trials)?
            }
            _ => {
                return Err(self.prior.unknown("categories", "overall, reference, jeffreys, flat"));
            }
        };
        if total == 0.0 {
            posterior = posterior.with_warning("there are no events, so the result is the prior");
        }
        let repeat = move |rng: &mut Stream, p: &[f64], counts: &mut [f64]| match Multinomial::new(
            trials,
            &p[..size],
        ) {
            Ok(law) => law.draw(rng, counts),
            Err(_) => counts.fill(f64::NAN),
        };
        if self.predict {
            let means: Vec<f64> = posterior.quantities().filter_map(|(_, p)| p.mean()).collect();

            let draw =
                |rng: &mut Stream, p: &[f64]| category(p).map_or(f64::NAN, |law| law.draw(rng));
            posterior = posterior.with_dependent("next", category(&means)?, draw);
            posterior = with_numbered(posterior, "next", counts).with_joint(move |rng, values| {
                let (given, counts) = values.split_at_mut(size + 1);
                repeat(rng, given, counts);
            });
        }
        Ok(posterior.with_replicates(
            self.counts.iter().copied().collect(),
            move |rng, given, emit| {
                let mut counts = vec![0.0; size];
                repeat(rng, given, &mut counts);
                counts.into_iter().for_each(emit);
            },
        ))
    }

    fn symmetric(&self, added: f64, label: PriorLabel, trials: f64) -> Result<Solution, Error> {
        let law = Dirichlet::new(&vec![added; self.counts.len()])?.updated(&self.counts)?;
        let marginals = law.marginals()?.into_iter().map(Marginal::new).collect();
        let (others, total) =
            (added * (self.counts.len() - 1) as f64, self.counts.iter().sum::<f64>());
        let next = |&count: &f64| {
            Ok(BetaBinomial::new(trials, count + added, total - count + others)?.into())
        };
        let next =
            self.counts.iter().filter(|_| self.predict).map(next).collect::<Result<_, Error>>()?;
        Ok((
            with_numbered(Posterior::new(Method::Exact, label), "p", marginals)
                .with_joint(move |rng, p| law.draw(rng, p)),
            next,
        ))
    }

    /// Each probability is a share of what the earlier ones left, and so a product of betas.
    fn ordered(
        &self,
        prior: &GeneralisedDirichlet,
        label: PriorLabel,
        trials: f64,
    ) -> Result<Solution, Error> {
        let law = prior.updated(&self.counts)?;
        let breaks: Vec<Shapes> = law.sticks().map(|(taken, left)| Shapes(taken, left)).collect();
        let Shapes(taken, left) = breaks[0];
        let mut marginals = vec![Marginal::new(Shapes(taken, left).beta()?)];
        let mut rest = Depth::of(Shapes(left, taken))?;
        for &Shapes(taken, left) in &breaks[1..] {
            marginals.push(rest.times(&Depth::of(Shapes(taken, left))?)?.undo()?.into());
            rest = rest.times(&Depth::of(Shapes(left, taken))?)?;
        }
        let exact = breaks.len() == 1;
        marginals.push(if exact {
            Shapes(left, taken).beta()?.into()
        } else {
            rest.undo()?.into()
        });
        let method = if exact { Method::Exact } else { Method::Quadrature };
        let next = |p: &Marginal| {
            Ok(CountMixture::over(&nodes_of(p.distribution())?, |p| Binomial::new(trials, p))?
                .into())
        };
        let next =
            marginals.iter().filter(|_| self.predict).map(next).collect::<Result<_, Error>>()?;
        Ok((
            with_numbered(Posterior::new(method, label), "p", marginals)
                .with_joint(move |rng, p| law.draw(rng, p)),
            next,
        ))
    }
}

fn with_numbered(posterior: Posterior, name: &str, marginals: Vec<Marginal>) -> Posterior {
    marginals.into_iter().zip(1..).fold(posterior, |posterior, (marginal, i)| {
        posterior.with(format!("{name}[{i}]"), marginal)
    })
}

fn category(probabilities: &[f64]) -> Result<Discrete, bayes_core::Error> {
    Discrete::from_ln_weights(
        probabilities.iter().zip(1..).map(|(p, number)| (f64::from(number), p.ln())),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn ordered_means_are_products_of_the_breaks_means() {
        for counts in [[12.0, 0.0, 5.0, 30.0], [0.0; 4], [3e8, 1.0, 0.0, 7e8], [0.0, 0.0, 1e6, 0.0]]
        {
            let posterior =
                Categories::new(counts).prior(PriorChoice::Reference).posterior().unwrap();
            let mut left = 1.0;
            for (i, (_, p)) in posterior.quantities().enumerate() {
                let remaining: f64 = counts[i..].iter().sum();
                let share = if i == 3 { 1.0 } else { (counts[i] + 0.5) / (remaining + 1.0) };
                assert!(
                    (p.mean().unwrap() - left * share).abs() < 1e-5 * p.sd().unwrap(),
                    "{counts:?}, {i}"
                );
                left *= (remaining - counts[i] + 0.5) / (remaining + 1.0);
            }
        }
    }

    #[test]
    fn a_huge_count_among_empty_ones_leaves_the_later_means_right() {
        let counts = [7.0, 1.0, 1.0, 144_962_727.0, 0.0, 0.0, 0.0, 2.0];
        let posterior = Categories::new(counts).prior(PriorChoice::Reference).posterior().unwrap();
        let mean = |name| posterior.marginal(name).unwrap().mean().unwrap();
        assert_close(mean("p[8]"), 5.0 * mean("p[7]"), 1e-6);
    }

    #[test]
    fn a_generalised_dirichlet_prior_is_updated_share_by_share() {
        let prior = GeneralisedDirichlet::new(&[2.0, 1.0], &[3.0, 4.0]).unwrap();
        let posterior =
            Categories::new([1.0, 5.0, 2.0]).generalised_dirichlet(&prior).posterior().unwrap();
        assert_close(
            posterior.marginal("p[2]").unwrap().mean().unwrap(),
            10.0 / 13.0 * 6.0 / 12.0,
            1e-7,
        );
    }

    #[test]
    fn every_prior_has_joint_draws_and_checks() {
        for prior in [PriorChoice::Overall, PriorChoice::Reference] {
            let posterior =
                Categories::new([12.0, 0.0, 5.0]).prior(prior).predict(true).posterior().unwrap();
            assert_draws_follow_marginals(&posterior);
            let mean = |name| posterior.marginal(name).unwrap().mean().unwrap();
            assert_close(mean("next[3]"), 17.0 * mean("p[3]"), 1e-6);
            assert_eq!(posterior.checks(1).unwrap()[2].probability, 1.0, "the mean count is fixed");
        }
    }
}
