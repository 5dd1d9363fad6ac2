//! One sample from a named family. Start at [`Fit`].

use bayes_core::{
    Interval, Marginal, Posterior, PriorLabel, random::Stream, require, special::ln_ratio,
    sufficient::Moments,
};

use super::{
    GammaInterest, NormalGamma, counted, exponential, gamma, lifetimes::Lifetimes, normal, uniform,
    weibull,
};
use crate::{
    Error, PriorChoice,
    stated::{ConfinedPrior, power_label},
};

/// Times enough to show how a sample was censored.
const KEPT_TIMES: usize = 1 << 16;

/// The family from which a sample is drawn. Each has the reference prior and Jeffreys'; the other
/// priors and the quantities are listed here.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Population {
    /// `mean` and `sd`. Also flat and matching priors, a power of the sd, and [`Fit::normal_gamma`].
    Normal,
    /// `sd`, about this known mean. Also a flat prior, a power, or a gamma prior on 1/sd².
    NormalWithMean(f64),
    /// `mean`, under this known sd. Also a flat or a normal prior.
    NormalWithSd(f64),
    /// `rate` and its inverse, `lifetime`. Also a flat or a gamma prior on the rate.
    Exponential,
    /// `index`, where P(X > x) = (minimum/x)^index. Also a flat or a gamma prior.
    Pareto {
        /// The least possible value.
        minimum: f64,
    },
    /// `upper`, the end of a range that starts at zero. Also a flat or a Pareto prior.
    Uniform,
    /// `rate`, the mean count. Also a flat or a gamma prior.
    Poisson,
    /// `p`, the probability of a failure, from counts of successes. Also a flat or a beta prior.
    NegativeBinomial {
        /// The number of failures that ends each count.
        failures: f64,
    },
    /// `shape` and `rate`. Also a matching prior.
    Gamma(GammaInterest),
    /// `shape` and `scale`. The reference prior is a matching one too.
    Weibull,
}

/// Values from a [`Population`], checked as they arrive.
///
/// Memory is constant, except that the Weibull family keeps its values.
#[derive(Debug, Clone)]
pub struct Sample {
    population: Population,
    pub(super) moments: Moments,
    /// For Pareto's family, those of ln(value/minimum).
    pub(super) logarithms: Moments,
    pub(super) imbalance: gamma::Imbalance,
    pub(super) kept: Lifetimes,
}

impl Sample {
    /// Starts an empty sample.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a known mean that is not finite, or another known number that is not positive.
    pub fn new(population: Population) -> Result<Self, Error> {
        match population {
            Population::NormalWithMean(mean) => require::finite("the known mean", mean)?,
            Population::NormalWithSd(sd) => require::positive("the known sd", sd)?,
            Population::Pareto { minimum } => require::positive("the minimum", minimum)?,
            Population::NegativeBinomial { failures } => {
                require::positive("the number of failures", failures)?
            }
            _ => 0.0,
        };
        Ok(Self {
            population,
            moments: Moments::default(),
            logarithms: Moments::default(),
            imbalance: gamma::Imbalance::default(),
            kept: Lifetimes::keeping(if population == Population::Weibull {
                usize::MAX
            } else {
                KEPT_TIMES
            }),
        })
    }

    /// Gathers `values`.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new) and [`push`](Self::push).
    pub fn from_values(
        population: Population,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<Self, Error> {
        let mut sample = Self::new(population)?;
        values.into_iter().try_for_each(|value| sample.push(value))?;
        Ok(sample)
    }

    /// Adds a value.
    ///
    /// # Errors
    ///
    /// [`Error::Core`] for a value that the family cannot give.
    #[inline]
    pub fn push(&mut self, value: f64) -> Result<(), Error> {
        match self.population {
            Population::Normal | Population::NormalWithMean(_) | Population::NormalWithSd(_) => {
                require::finite("a value", value)?;
            }
            Population::Uniform | Population::Poisson | Population::NegativeBinomial { .. } => {
                require::non_negative("a value", value)?;
            }
            Population::Pareto { minimum } => {
                let possible = value >= minimum && value.is_finite();
                require::that(possible, "a value", "finite and at least the minimum", value)?;
                self.logarithms.push(ln_ratio(value, minimum));
            }
            Population::Exponential => {
                self.kept.failures.push(require::non_negative("a value", value)?)
            }
            Population::Gamma(_) => self.imbalance.push(require::positive("a value", value)?),
            Population::Weibull => self.kept.failures.push(require::positive("a value", value)?),
        }
        self.moments.push(value);
        Ok(())
    }

    /// Adds a unit that had not failed by `time`: a right-censored value.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] unless the family is exponential or Weibull; [`Error::Core`] for a negative time.
    pub fn push_censored(&mut self, time: f64) -> Result<(), Error> {
        if !matches!(self.population, Population::Exponential | Population::Weibull) {
            return Err(Error::Input(
                "only the exponential and Weibull families take censored values".into(),
            ));
        }
        self.kept.survivors.push(require::non_negative("a censored time", time)?);
        self.moments.push(time);
        Ok(())
    }

    /// The number of values, censored ones included.
    pub(super) fn count(&self) -> f64 {
        self.moments.count() as f64
    }
}

/// The parameters of a family, from independent values.
///
/// ```
/// use bayes_models::samples::{Fit, Population, Sample};
///
/// // Two units failed, and a third was still running at 500 hours.
/// let mut hours = Sample::from_values(Population::Exponential, [120.0, 340.0])?;
/// hours.push_censored(500.0)?;
/// let posterior = Fit::new(&hours).posterior()?;
/// let lifetime = posterior.marginal("lifetime")?;
/// assert!((lifetime.mean().unwrap() - 960.0).abs() < 1e-9);
/// assert_eq!(lifetime.sd(), None);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Fit<'a> {
    pub(super) sample: &'a Sample,
    pub(super) prior: PriorChoice,
    pub(super) normal_gamma: Option<NormalGamma>,
    pub(super) predict: bool,
}

impl<'a> Fit<'a> {
    /// Describes a fit to `sample`.
    pub fn new(sample: &'a Sample) -> Self {
        Self { sample, prior: PriorChoice::Reference, normal_gamma: None, predict: false }
    }

    /// Sets the prior, from those that [`Population`] lists. Default: reference.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, normal_gamma: None, ..self }
    }

    /// Sets the prior of a normal population to its conjugate one.
    pub fn normal_gamma(self, prior: NormalGamma) -> Self {
        Self { normal_gamma: Some(prior), ..self }
    }

    /// Adds the quantity `next`: one more value, never censored. Default: no.
    pub fn predict(self, predict: bool) -> Self {
        Self { predict, ..self }
    }

    /// Returns the posterior of the quantities that [`Population`] lists.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for an empty sample; [`Error::Improper`] for too few values or failures, or
    /// values that do not vary; [`Error::UnknownPrior`] for a prior that is not listed.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        if self.sample.count() == 0.0 {
            return Err(Error::Input("the sample is empty".into()));
        }
        match self.sample.population {
            Population::Normal => normal::fit(self),
            _ if self.normal_gamma.is_some() => Err(Error::Input(
                "a normal-gamma prior needs a normal population of unknown mean and sd".into(),
            )),
            Population::NormalWithMean(mean) => normal::fit_sd(self, mean),
            Population::NormalWithSd(sd) => normal::fit_mean(self, sd),
            Population::Exponential => exponential::fit(self),
            Population::Pareto { minimum } => exponential::fit_pareto(self, minimum),
            Population::Uniform => uniform::fit(self),
            Population::Poisson => counted::fit_poisson(self),
            Population::NegativeBinomial { failures } => {
                counted::fit_negative_binomial(self, failures)
            }
            Population::Gamma(interest) => gamma::fit(self, interest),
            Population::Weibull => weibull::fit(self),
        }
    }

    /// Describes the prior of one parameter: a stated one, flat, or else the `objective` formula,
    /// whose logarithm is `curve`.
    pub(super) fn label(
        &self,
        objective: &'static str,
        curve: fn(f64) -> f64,
    ) -> Result<PriorLabel, Error> {
        Ok(match &self.prior {
            PriorChoice::Stated(named) => {
                ConfinedPrior::new(named, "the parameter", Interval::REAL)?.label()
            }
            PriorChoice::Power(power) => power_label("sd", *power),
            PriorChoice::Flat => PriorLabel::improper("flat", "1").with_curve(|_| 0.0),
            kind => PriorLabel::improper(kind.name(), objective)
                .citing("Jeffreys (1961)")
                .with_curve(curve),
        })
    }

    /// Completes `posterior` from a way to `draw` one value given its quantities: with the
    /// prediction whose marginal `next` makes, and with replicates, censored as the sample was.
    pub(super) fn finish<M: Into<Marginal>>(
        &self,
        mut posterior: Posterior,
        next: impl FnOnce() -> Result<M, bayes_core::Error>,
        draw: impl Fn(&mut Stream, &[f64]) -> f64 + Clone + Send + Sync + 'static,
    ) -> Result<Posterior, Error> {
        if self.predict {
            posterior = posterior.with_dependent("next", next()?, draw.clone());
        }
        let (count, censoring) = (self.sample.moments.count(), self.sample.kept.censoring());
        Ok(posterior.with_replicates(self.sample.moments, move |rng, given, emit| {
            (0..count).for_each(|_| emit(censoring.cut(draw(rng, given), rng)));
        }))
    }
}
