//! The posterior of any model. Start at [`fit`], or at [`Fit`] for every option.
//!
//! The engine finds the modes from nothing, checks that the posterior is proper and which moments
//! exist, then integrates one or two parameters (three where that is cheap) and samples more.

mod algorithm;
pub(crate) mod anchor;
mod checkpoint;
mod climb;
mod comb;
mod crest;
mod derived;
pub(crate) mod integrate;
mod jumps;
pub(crate) mod landscape;
mod level_set;
pub(crate) mod mode;
mod moments;
mod nested;
mod observation;
mod pilot;
mod predict;
mod prior_curve;
mod ridge;
pub(crate) mod sample;
mod search;
mod sketch;
mod slice;
mod solution;
mod stand_in;
mod starts;
mod surrogate;
pub(crate) mod target;

use std::{path::Path, sync::Arc};

use bayes_core::{
    Detail, Posterior, Space,
    model::{Data, Design, Likelihood, Model, Point, Prior},
    require,
};
use bayes_priors::{Derived, Kind, Recipe};

use crate::{Error, Sampling};
pub use algorithm::Algorithm;
use anchor::Derivation;
use integrate::{FULL_DEPTH, MOST_DIMENSIONS};
use mode::Mode;
use observation::{Observation, main_term};
use solution::{Problem, Request};
use target::{Target, complete};

/// Returns the posterior of the parameters of `model`, under `prior`, given `data`: a plain sample, or
/// [`Data`] with named columns.
///
/// ```
/// use bayes_core::{Space, autodiff::Real, model::{Density, Support}};
///
/// /// The angular law 3(1 + x²)/8 + ax.
/// struct Asymmetry;
///
/// impl Density for Asymmetry {
///     fn parameters(&self) -> Space {
///         Space::new().bounded("a", -0.75, 0.75)
///     }
///
///     fn support(&self) -> Support {
///         Support::between(-1.0, 1.0)
///     }
///
///     fn ln_density<T: Real>(&self, x: f64, theta: &[T]) -> T {
///         (theta[0] * x + 0.375 * (1.0 + x * x)).ln()
///     }
/// }
///
/// let angles = vec![-0.9, -0.3, 0.3, 0.9];
/// let prior = bayes_priors::reference(&Asymmetry)?;
/// let posterior = bayes_models::fit(&Asymmetry, &prior, &angles)?;
/// assert!(posterior.marginal("a")?.median().abs() < 1e-5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// Those of [`Fit::posterior`].
pub fn fit(
    model: &dyn Model,
    prior: &dyn Prior,
    data: impl Into<Data>,
) -> Result<Posterior, Error> {
    Fit::new(model, data).prior(prior).posterior()
}

#[derive(Clone)]
enum Held<'a> {
    Borrowed(&'a dyn Model),
    Shared(Arc<dyn Model>),
}

/// A fit of any model, with every option.
///
/// ```
/// use bayes_core::{Space, autodiff::Real, dist::Family, model::{Data, Equations, Outputs, Row, Term}};
/// use bayes_models::engine::Fit;
///
/// struct Decay;
///
/// impl Equations for Decay {
///     fn unknowns(&self) -> Space {
///         Space::new().positive("rate")
///     }
///
///     fn observations(&self) -> Vec<Term> {
///         vec![Term::family("time", Family::Exponential)]
///     }
///
///     fn outputs<T: Real>(&self, _term: usize, _row: Row, theta: &[T]) -> Outputs<T> {
///         [theta[0]].into()
///     }
/// }
///
/// let posterior = Fit::new(&Decay, [1.0, 5.0]).derived("lifetime", |theta| 1.0 / theta[0]).posterior()?;
/// let lifetime = posterior.marginal("lifetime")?;
/// assert!((lifetime.mean().unwrap() - 6.0).abs() < 1e-4);
/// assert_eq!(lifetime.sd(), None);
/// # Ok::<(), bayes_models::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Fit<'a> {
    model: Held<'a>,
    data: Data,
    recipe: Recipe,
    prior: Option<&'a dyn Prior>,
    given: Vec<(String, f64)>,
    predict_at: Option<Vec<(String, f64)>>,
    request: Request,
}

impl<'a> Fit<'a> {
    /// Prepares to fit `model` to `data`: a plain sample, or [`Data`] with named columns.
    pub fn new(model: &'a dyn Model, data: impl Into<Data>) -> Self {
        Self::holding(Held::Borrowed(model), data.into())
    }

    /// Does the same with a model that the posterior may keep, and so simulate. That gives it
    /// [predictive checks](Posterior::checks), and joint draws that include `next`.
    pub fn shared(model: Arc<dyn Model>, data: impl Into<Data>) -> Self {
        Self::holding(Held::Shared(model), data.into())
    }

    fn holding(model: Held<'a>, data: Data) -> Self {
        let recipe = Recipe::new(Kind::Reference);
        Self {
            model,
            data,
            recipe,
            prior: None,
            given: Vec::new(),
            predict_at: None,
            request: Request::default(),
        }
    }

    /// Says how to derive the prior from the model: its kind, any stated priors, and any expectations.
    /// If it needs an anchor, the fit finds one. Default: the reference prior.
    pub fn recipe(self, recipe: Recipe) -> Self {
        Self { recipe, ..self }
    }

    /// Uses `prior` as it is, and derives none. Many fits may share it.
    pub fn prior(self, prior: &'a dyn Prior) -> Self {
        Self { prior: Some(prior), ..self }
    }

    /// Chooses how to compute the posterior. Default: [`Algorithm::Auto`].
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.request.algorithm = algorithm;
        self
    }

    /// Adds a quantity that `formula` computes from all the parameters, in the model's order.
    pub fn derived(
        mut self,
        name: impl Into<String>,
        formula: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.request.derived.push((name.into(), Arc::new(formula)));
        self
    }

    /// Conditions the posterior on a value of the parameter `name`, which leaves the result. The prior
    /// is still that of the whole model.
    pub fn given(mut self, name: impl Into<String>, value: f64) -> Self {
        self.given.push((name.into(), value));
        self
    }

    /// Adds the quantity `next`: one more row of the observation that has the most rows. `at` gives the
    /// value of each covariate that varies from row to row.
    pub fn predict(self, at: impl IntoIterator<Item = (String, f64)>) -> Self {
        Self { predict_at: Some(at.into_iter().collect()), ..self }
    }

    /// Integrates tails down to probabilities of 1e-180 at least, which takes longer. Otherwise those
    /// under 1e-11 may be extrapolated. Default: true if there is only one parameter; but only when it
    /// is set are minor modes sought that far down.
    pub fn far_tails(mut self, far_tails: bool) -> Self {
        self.request.far_tails = Some(far_tails);
        self
    }

    /// Sets the seed and the length of any sampling.
    pub fn sampling(mut self, sampling: Sampling) -> Self {
        self.request.sampling = sampling;
        self
    }

    /// Saves any sampling to the file `path` as it goes, and resumes from that file if it exists, to the
    /// same draws as a run that never stopped.
    pub fn checkpoint(mut self, path: impl AsRef<Path>) -> Self {
        self.request.checkpoint = Some(path.as_ref().into());
        self
    }

    /// Returns the posterior of the parameters, then the derived quantities, then `next`. If the prior
    /// needed an anchor, that is the detail `anchor`.
    ///
    /// # Errors
    ///
    /// [`Error::Improper`] if the posterior has no finite integral, or a parameter is not identified;
    /// [`Error::Model`] for data that do not fit the model, or a density that is negative near the
    /// posterior's mass; [`Error::Prior`] if the prior cannot be derived; [`Error::Sampler`] if the
    /// chains do not converge, or the checkpoint is of another run; [`Error::Unidentified`] if no
    /// parameters explain the data, or the posterior is too rough to integrate; [`Error::Input`] and
    /// [`Error::Core`] for options that do not fit the model.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        let model = match &self.model {
            Held::Borrowed(model) => *model,
            Held::Shared(model) => model.as_ref(),
        };
        let likelihood = Likelihood::new(model, &self.data)?;
        let fixed = self.fixed(likelihood.space())?;
        self.require_new_names(likelihood.space())?;
        let next = self
            .predict_at
            .as_ref()
            .map(|at| Observation::new(model, likelihood.design(), at))
            .transpose()?;
        let solve = |space: Space, prior: &dyn Prior, summits: Vec<Mode>, is_anchored: bool| {
            let stated = anchor::stated_part(&self.recipe, &space);
            let mut target = Target::posterior(space, &likelihood, prior, 1.0);
            let anchor = summits.first().filter(|_| is_anchored);
            target.sketch = anchor.and_then(|at| target.sketched(prior, &stated, at));
            target.summits = summits;
            let mut target = target.given(&fixed);
            if self.request.far_tails == Some(true) && target.dimension() < MOST_DIMENSIONS {
                target.depth = FULL_DEPTH;
            }
            Problem { request: &self.request, target: &target, fixed: &fixed, label: prior.label() }
                .solve(next.as_ref())
                .map(|posterior| match fixed.len() {
                    1 => prior_curve::attach(posterior, prior),
                    _ => posterior,
                })
        };
        let posterior = match self.prior {
            Some(prior) => {
                let space = likelihood.space();
                solve(space.clone(), prior, pilot::summits(space, &likelihood, prior), false)?
            }
            None => {
                let Derivation { mut prior, anchor, space, summits } =
                    Derivation::new(&self.recipe, &likelihood)?;
                let mut posterior = solve(space.clone(), &prior, summits, anchor.is_some())?;
                let misfit = |prior: &Derived, posterior: &Posterior| {
                    bulk(posterior, &fixed)
                        .find(|theta| space.is_box() && !prior.is_accurate_at(theta))
                };
                // A table may have stepped over a narrow feature of the prior.
                if let Some(theta) = misfit(&prior, &posterior) {
                    prior = self.recipe.derive_at(likelihood.design(), &theta)?;
                    posterior = solve(space.clone(), &prior, Vec::new(), false)?;
                    if let Some(theta) = misfit(&prior, &posterior) {
                        return Err(Error::Unidentified(format!(
                            "the prior changes too abruptly near {} to be tabulated; state one",
                            Point::new(&space, &theta)
                        )));
                    }
                }
                let posterior =
                    prior.warnings().into_iter().fold(posterior, Posterior::with_warning);
                let anchor = anchor
                    .map(|anchor| Detail::record(likelihood.space().names().iter().zip(anchor)));
                anchor
                    .into_iter()
                    .fold(posterior, |posterior, anchor| posterior.with_detail("anchor", anchor))
            }
        };
        match &self.model {
            Held::Borrowed(_) => Ok(posterior),
            Held::Shared(model) => {
                self.with_simulation(posterior, model, likelihood.design(), fixed.clone())
            }
        }
    }

    /// The value of each parameter that is given.
    fn fixed(&self, space: &Space) -> Result<Vec<Option<f64>>, Error> {
        let mut fixed = vec![None; space.dimension()];
        for (name, value) in &self.given {
            let unknown = || bayes_core::Error::Unknown {
                kind: "parameter",
                name: name.clone(),
                known: space.names().to_vec(),
            };
            let j = space.names().iter().position(|known| known == name).ok_or_else(unknown)?;
            if !space.is_box() {
                return Err(Error::Input(format!(
                    "`{name}` cannot be given, since some parameters constrain each other"
                )));
            }
            let is_inside = value.is_finite() && space.ranges()[j].contains(*value);
            fixed[j] = Some(require::that(is_inside, name, "within its limits", *value)?);
        }
        Ok(fixed)
    }

    fn require_new_names(&self, space: &Space) -> Result<(), Error> {
        let added = self
            .request
            .derived
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(self.predict_at.as_ref().map(|_| "next"));
        let mut names: std::collections::HashSet<&str> =
            space.names().iter().map(String::as_str).collect();
        match added.into_iter().find(|name| !names.insert(name)) {
            Some(name) => Err(Error::Input(format!("two quantities are named `{name}`"))),
            None => Ok(()),
        }
    }

    /// Tells the posterior how to simulate the next observation, and the whole experiment.
    fn with_simulation(
        &self,
        mut posterior: Posterior,
        model: &Arc<dyn Model>,
        design: &Design,
        fixed: Vec<Option<f64>>,
    ) -> Result<Posterior, Error> {
        if let Some(at) = self.predict_at.as_ref().filter(|_| posterior.chains().is_none()) {
            let (next, fixed) = (Observation::new(model.clone(), design, at)?, fixed.clone());
            posterior = posterior.with_joint(move |rng, values| {
                let theta = complete(&fixed, values);
                values[values.len() - 1] =
                    next.design().map_or(f64::NAN, |design| next.draw(&design, &theta, rng));
            });
        }
        let Some(name) = main_term(design).map(|index| design.terms()[index].name().to_owned())
        else {
            return Ok(posterior);
        };
        let (model, data) = (model.clone(), design.data().clone());
        let observed = data.get(&name).into_iter().flatten().copied().collect();
        Ok(posterior.with_replicates(observed, move |rng, values, emit| {
            let replicate = Design::new(model.as_ref(), &data)
                .and_then(|design| design.simulate(&complete(&fixed, values), rng));
            replicate
                .iter()
                .filter_map(|replicate| replicate.get(&name))
                .flatten()
                .for_each(|&x| emit(x));
        }))
    }
}

/// Returns all the parameters at a few places across the posterior of those that are not `fixed`.
fn bulk(posterior: &Posterior, fixed: &[Option<f64>]) -> impl Iterator<Item = Vec<f64>> {
    let varying = fixed.iter().filter(|value| value.is_none()).count();
    [0.5, 0.1, 0.9, 0.005, 0.995].into_iter().map(move |p| {
        let marginals = posterior.quantities().take(varying);
        complete(fixed, &marginals.map(|(_, marginal)| marginal.quantile(p)).collect::<Vec<_>>())
    })
}

#[cfg(test)]
mod tests;
