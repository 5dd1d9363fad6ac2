//! From a surveyed target to the posterior of every quantity.

use std::{path::Path, sync::Arc};

use bayes_core::{Marginal, Method, Posterior, PriorLabel, model::Model};
use bayes_mcmc::Kernel;

use super::{
    Algorithm,
    integrate::{Integral, MOST_DIMENSIONS, Reach},
    landscape::Landscape,
    observation::Observation,
    predict::Prediction,
    sample::sampler,
    target::{Target, complete},
};
use crate::{Error, Sampling};

/// Three parameters are integrated if named distributions have no more than this many rows, and a marginal
/// takes no more than this many evaluations.
const CHEAP_ROWS: usize = 32;
const CHEAP_BUDGET: usize = 300_000;

/// A function of all the model's parameters.
pub(super) type Formula = Arc<dyn Fn(&[f64]) -> f64 + Send + Sync>;

/// What is asked of a target, and how it is to be found.
#[derive(Clone, Default)]
pub(crate) struct Request {
    pub algorithm: Algorithm,
    pub derived: Vec<(String, Formula)>,
    pub far_tails: Option<bool>,
    pub sampling: Sampling,
    pub checkpoint: Option<Arc<Path>>,
}

/// A request, with the target that it is about.
pub(crate) struct Problem<'a> {
    pub request: &'a Request,
    pub target: &'a Target<'a>,
    /// For each of the model's parameters, the value at which the target holds it, if any.
    pub fixed: &'a [Option<f64>],
    pub label: PriorLabel,
}

impl Problem<'_> {
    /// Returns the posterior of the parameters that vary, the derived quantities, and any `next` observation.
    pub(super) fn solve(&self, next: Option<&Observation<&dyn Model>>) -> Result<Posterior, Error> {
        let (request, target) = (self.request, self.target);
        let dimension = target.dimension();
        if dimension == 0 {
            return Err(Error::Input(
                "there is nothing to fit: the model has no parameter that is free to vary".into(),
            ));
        }
        if request.algorithm == Algorithm::Quadrature && dimension > MOST_DIMENSIONS {
            return Err(Error::Input(format!(
                "quadrature takes at most {MOST_DIMENSIONS} parameters, but there are {dimension}; leave the method out, to sample"
            )));
        }
        let landscape = Landscape::survey(target)?;
        let parameters = |u: &[f64]| self.parameters(u);
        let next = match next {
            Some(observation) => Some(Prediction {
                observation,
                design: observation.design()?,
                parameters: &parameters,
            }),
            None => None,
        };
        // One parameter's far tails cost little.
        let reach =
            Reach { far_tails: request.far_tails.unwrap_or(dimension == 1), ..Reach::default() };
        let is_cheap = dimension == MOST_DIMENSIONS
            && target.likelihood.rows() <= CHEAP_ROWS
            && !target.has_free_density()
            && target.space.is_box()
            && matches!(&landscape.modes[..], [mode] if !mode.has_cliff)
            && request.derived.is_empty()
            && next.is_none();
        let integral = match request.algorithm {
            Algorithm::Nuts | Algorithm::Metropolis => None,
            Algorithm::Auto if is_cheap => {
                Integral::new(target, &landscape, Reach { budget: CHEAP_BUDGET, ..reach }).ok()
            }
            Algorithm::Auto if dimension >= MOST_DIMENSIONS => None,
            _ => Some(Integral::new(target, &landscape, reach)?),
        };
        let posterior = match integral {
            Some(integral) => self.integrated(integral, next.as_ref())?,
            None => self.sampled(&landscape, next.as_ref())?,
        };
        let of_parameters = (0..target.space.dimension())
            .map(|j| landscape.tail_moments(&|u| target.parameters(u)[j]));
        let of_derived = request
            .derived
            .iter()
            .map(|(_, formula)| landscape.moments(target, &|u| formula(&parameters(u))));
        let mut moments = of_parameters
            .chain(of_derived)
            .chain(next.as_ref().map(|next| next.moments(&landscape)));
        let posterior = posterior
            .map_marginals(|_, marginal| marginal.with_moments(moments.next().unwrap_or(2)));
        Ok(landscape.warnings.iter().fold(posterior, Posterior::with_warning))
    }

    /// All the model's parameters, at the target's free coordinates `u`.
    fn parameters(&self, u: &[f64]) -> Vec<f64> {
        complete(self.fixed, &self.target.parameters(u))
    }

    fn integrated(
        &self,
        mut integral: Integral,
        next: Option<&Prediction>,
    ) -> Result<Posterior, Error> {
        let (space, derived) = (self.target.space.clone(), self.request.derived.clone());
        let mut posterior = integral
            .warning()
            .into_iter()
            .fold(Posterior::new(Method::Quadrature, self.label.clone()), Posterior::with_warning);
        for (j, name) in space.names().iter().enumerate() {
            let marginal = match space.is_box() {
                true => (Marginal::shared(integral.marginals[j].clone()), true),
                false => integral.marginal_of(name, &|u| self.target.parameters(u)[j])?,
            };
            posterior = with_quantity(posterior, name, marginal);
        }
        for (name, formula) in &derived {
            posterior = with_quantity(
                posterior,
                name,
                integral.marginal_of(name, &|u| formula(&self.parameters(u)))?,
            );
        }
        let (joint, fixed) = (integral.joint.clone(), self.fixed.to_vec());
        posterior = posterior.with_joint(move |rng, values| {
            let (theta, rest) = values.split_at_mut(space.dimension());
            space.constrain(&joint.draw(rng), theta);
            let theta = complete(&fixed, theta);
            rest.iter_mut()
                .zip(&derived)
                .for_each(|(value, (_, formula))| *value = formula(&theta));
        });
        match next {
            Some(next) => Ok(with_quantity(posterior, "next", next.marginal(&mut integral)?)),
            None => Ok(posterior),
        }
    }

    fn sampled(
        &self,
        landscape: &Landscape,
        next: Option<&Prediction>,
    ) -> Result<Posterior, Error> {
        let Request { algorithm, derived, sampling, checkpoint, .. } = self.request;
        let kernel = match algorithm {
            Algorithm::Nuts => Kernel::Nuts,
            Algorithm::Metropolis => Kernel::Metropolis,
            _ => Kernel::Auto,
        };
        // The error must stay far below that of the draws. A method that is asked for gets none.
        let stand_in = (kernel == Kernel::Auto)
            .then(|| self.target.stand_in(landscape, 0.3 / sampling.ess.max(4000.0).sqrt()))
            .flatten();
        let target = stand_in.as_ref().unwrap_or(self.target);
        let mut sampler = sampler(target, landscape, kernel, sampling, checkpoint.as_deref())?;
        if !derived.is_empty() {
            sampler = sampler.derived(derived.iter().map(|(name, _)| name), |theta, _, values| {
                let theta = complete(self.fixed, theta);
                values
                    .iter_mut()
                    .zip(derived)
                    .for_each(|(value, (_, formula))| *value = formula(&theta));
            });
        }
        if let Some(next) = next {
            sampler = sampler.derived(["next"], |theta, rng, value| {
                value[0] = next.observation.draw(&next.design, &complete(self.fixed, theta), rng);
            });
        }
        let support = next.map(|next| next.observation.support());
        let draws =
            sampler.run()?.with_supports(|name| Some(support.filter(|_| name == "next")?.range));
        Ok(draws.posterior(self.label.clone())?.map_marginals(|name, marginal| {
            let is_whole =
                |values: &Vec<f64>| values.iter().all(|x| x.fract() == 0.0 && x.abs() < 1e9);
            let values = (marginal.median().fract() == 0.0).then(|| draws.get(name).ok()).flatten();
            let counts = values.map(|values| values.into_iter().collect()).filter(is_whole);
            match (
                counts.and_then(|counts| Marginal::from_counts(counts).ok()),
                marginal.convergence(),
            ) {
                (Some(counts), Some(convergence)) => counts.with_convergence(convergence),
                _ => marginal,
            }
        }))
    }
}

fn with_quantity(
    posterior: Posterior,
    name: &str,
    (marginal, is_accurate): (Marginal, bool),
) -> Posterior {
    let posterior = posterior.with(name.to_owned(), marginal);
    match is_accurate {
        true => posterior,
        false => posterior.with_warning(format!(
            "`{name}` has no density that could be integrated, so it comes from draws, and its probabilities are good to about 0.002"
        )),
    }
}
