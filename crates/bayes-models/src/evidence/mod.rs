//! The evidence for any model: its likelihood, averaged over its prior.

pub(crate) mod bridge;
mod importance;
mod proposal;

use bayes_core::{
    Method, Space,
    model::{Data, Likelihood, Mass, Model, Prior},
    require,
    target::Unconstrained,
};
use bayes_decision::Evidence;
use bayes_mcmc::Kernel;
use bayes_priors::Recipe;

use crate::{
    Error, Sampling,
    engine::{
        anchor::Derivation,
        integrate::{Integral, Reach},
        landscape::Landscape,
        mode::Mode,
        sample::sampler,
        target::Target,
    },
};

/// Sampling goes on until the standard error of the logarithm is under this.
const TARGET_ERROR: f64 = 0.004;
/// How often the chains may be run again, longer.
const ROUNDS: usize = 4;

/// The logarithm of an integral, with its standard error.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Estimate {
    pub ln: f64,
    pub error: f64,
}

/// A model's evidence, and how it was found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Weight {
    /// The evidence, with its error, for [`bayes_decision`] to compare.
    pub evidence: Evidence,
    /// [`Method::Mcmc`] stands for any Monte Carlo.
    pub method: Method,
    /// What the reader must know.
    pub warnings: Vec<String>,
}

/// The computation of a model's evidence. Likelihoods keep their constants, and priors are normalised.
///
/// Up to two parameters are integrated by quadrature. More are integrated by importance sampling from
/// the modes, or where that is unreliable by bridge sampling from chains, to 0.004 in the logarithm.
///
/// ```
/// use bayes_core::{Space, autodiff::Real, dist::Family, model::{Equations, Outputs, Row, Term}};
/// use bayes_models::evidence::Weighing;
///
/// struct Coin;
///
/// impl Equations for Coin {
///     fn unknowns(&self) -> Space {
///         Space::new().bounded("p", 0.0, 1.0)
///     }
///
///     fn observations(&self) -> Vec<Term> {
///         vec![Term::family("heads", Family::Bernoulli)]
///     }
///
///     fn outputs<T: Real>(&self, _term: usize, _row: Row, theta: &[T]) -> Outputs<T> {
///         [theta[0]].into()
///     }
/// }
///
/// // The derived prior is Beta(½, ½), under which two heads have a chance of ⅜.
/// let weight = Weighing::new(&Coin, [1.0, 1.0]).weight()?;
/// assert!((weight.evidence.ln().exp() - 0.375).abs() < 1e-6);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Weighing<'a> {
    model: &'a dyn Model,
    data: Data,
    recipe: Recipe,
    prior: Option<&'a dyn Prior>,
    fraction: Option<f64>,
    sampling: Sampling,
}

impl<'a> Weighing<'a> {
    /// Prepares to weigh `model`, which may have no parameters, against `data`.
    pub fn new(model: &'a dyn Model, data: impl Into<Data>) -> Self {
        Self {
            model,
            data: data.into(),
            recipe: Recipe::default(),
            prior: None,
            fraction: None,
            sampling: Sampling::default(),
        }
    }

    /// Says how to derive the prior from the model. Default: the reference prior.
    pub fn recipe(self, recipe: Recipe) -> Self {
        Self { recipe, ..self }
    }

    /// Uses `prior`, and derives none.
    pub fn prior(self, prior: &'a dyn Prior) -> Self {
        Self { prior: Some(prior), ..self }
    }

    /// Spends this fraction of the likelihood on making the prior proper (O'Hagan 1995). It is usually
    /// the least number of rows that gives proper posteriors, over the number of rows.
    pub fn fraction(self, fraction: f64) -> Self {
        Self { fraction: Some(fraction), ..self }
    }

    /// Sets the seed and the least length of any sampling.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Returns the evidence.
    ///
    /// # Errors
    ///
    /// [`Error::Decision`] for an improper prior without a [`fraction`](Self::fraction), or one that
    /// is anchored to the data; otherwise as for [`Fit::posterior`](crate::engine::Fit::posterior).
    pub fn weight(&self) -> Result<Weight, Error> {
        let likelihood = Likelihood::new(self.model, &self.data)?;
        let undefined =
            |cause: String| Error::Decision(bayes_decision::Error::ImproperPrior(cause));
        if let Some(prior) = self.prior {
            return self.weigh(likelihood.space().clone(), &likelihood, prior, &[]);
        }
        let Derivation { mut prior, anchor, space, summits } =
            Derivation::new(&self.recipe, &likelihood)?;
        if anchor.is_some() {
            return Err(Error::Unidentified(
                "this model's derived prior is anchored to the data, so it gives no evidence, not even a fractional one; state proper priors".into(),
            ));
        }
        if self.fraction.is_none() {
            let formula = prior.label().formula;
            prior = prior.normalised().map_err(|_| undefined(formula.into()))?;
        }
        self.weigh(space, &likelihood, &prior, &summits)
    }

    fn weigh(
        &self,
        space: Space,
        likelihood: &Likelihood,
        prior: &dyn Prior,
        summits: &[Mode],
    ) -> Result<Weight, Error> {
        if let Some(fraction) = self.fraction {
            require::fraction("the training fraction", fraction)?;
        } else if prior.mass() == Mass::Improper {
            return Err(bayes_decision::Error::ImproperPrior(prior.label().formula.into()).into());
        }
        let (mut method, mut warnings) = (Method::Exact, Vec::new());
        let mut integral = |power: f64| {
            let mut target = Target::posterior(space.clone(), likelihood, prior, power);
            if power == 1.0 {
                target.summits = summits.to_vec();
            }
            let (estimate, used) = integrate(&target, &self.sampling, &mut warnings)?;
            method = method.max(used);
            Ok::<_, Error>(estimate)
        };
        let whole = integral(1.0)?;
        let evidence = match self.fraction {
            Some(fraction) => {
                let part = integral(fraction).map_err(|error| match error {
                    Error::Improper(cause) => Error::Improper(format!(
                        "a training fraction of {fraction} is too small, since {cause}"
                    )),
                    other => other,
                })?;
                Evidence::fractional(whole.ln, part.ln, fraction, whole.error + part.error)?
            }
            None => {
                // With no weight on the likelihood, the integral is the prior's own.
                let mass = if prior.mass() == Mass::Normalised {
                    Estimate { ln: 0.0, error: 0.0 }
                } else {
                    integral(0.0)?
                };
                Evidence::new(whole.ln - mass.ln, whole.error + mass.error, &prior.label())?
            }
        };
        warnings.dedup();
        Ok(Weight { evidence, method, warnings })
    }
}

fn integrate(
    target: &Target,
    sampling: &Sampling,
    warnings: &mut Vec<String>,
) -> Result<(Estimate, Method), Error> {
    if target.dimension() == 0 {
        return Ok((Estimate { ln: target.ln_density(&[], None)?, error: 0.0 }, Method::Exact));
    }
    let landscape = Landscape::survey(target)?;
    warnings.extend(landscape.warnings.iter().cloned());
    if target.dimension() <= 2 {
        let integral = Integral::new(target, &landscape, Reach::default())?;
        return Ok((Estimate { ln: integral.ln_total, error: integral.error }, Method::Quadrature));
    }
    let stand_in = target.stand_in(&landscape, 0.5 * TARGET_ERROR);
    let target = stand_in.as_ref().unwrap_or(target);
    let estimate = match importance::ln_integral(target, &landscape.modes, sampling.seed) {
        Some(estimate) => estimate,
        None => from_chains(target, &landscape, sampling.clone())?,
    };
    Ok((estimate, Method::Mcmc))
}

fn from_chains(
    target: &Target,
    landscape: &Landscape,
    mut sampling: Sampling,
) -> Result<Estimate, Error> {
    for _ in 0..ROUNDS {
        let draws = sampler(target, landscape, Kernel::Auto, &sampling, None)?.run()?.to_array();
        let mut free = ndarray::Array3::zeros((draws.dim().0, draws.dim().1, target.dimension()));
        let mut u = vec![0.0; target.dimension()];
        for (theta, mut row) in draws.rows().into_iter().zip(free.rows_mut()) {
            target.space.unconstrain(&theta.to_vec(), &mut u);
            row.assign(&ndarray::aview1(&u));
        }
        let estimate = bridge::ln_integral(
            free.view(),
            || Unconstrained::new(Box::new(target), &target.space),
            sampling.seed,
        )?;
        if estimate.error <= TARGET_ERROR {
            return Ok(estimate);
        }
        sampling.ess *= (1.3 * (estimate.error / TARGET_ERROR).powi(2)).min(16.0);
    }
    Err(bayes_core::Error::NoConvergence { what: "the evidence".into(), limit: ROUNDS }.into())
}

#[cfg(test)]
mod tests;
