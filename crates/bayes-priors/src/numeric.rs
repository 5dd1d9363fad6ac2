//! The reference prior of one parameter by simulation (Berger, Bernardo and Sun 2009).

use std::{num::NonZero, ops::Range, sync::Arc};

use bayes_core::{
    Interval,
    autodiff::chain,
    model::{self, Design, Law, Likelihood},
    random,
    special::ln_sum_exp,
};
use gauss_quad::GaussLegendre;
use rayon::prelude::*;

use crate::{
    Error, Estimate,
    factor::Exact,
    geometry::{Geometry, with},
};

/// A posterior is followed until its logarithm is this far below that at the true value.
const DEPTH: f64 = 12.0;
/// The points of the rule over a posterior.
const POINTS: NonZero<usize> = NonZero::new(16).unwrap();
/// Halvings that place the edge of a posterior, which may be a cliff.
const HALVINGS: usize = 8;
/// Steps, each by a factor of four, that cover every size of double.
const MOST_STEPS: usize = 540;
/// The experiments of a pilot run, and the standard error that it plans for.
const PILOT: usize = 32;
const PLANNED_ERROR: f64 = 0.01;

/// The definition of the reference prior, evaluated directly, for a model of one parameter that need
/// not be regular.
///
/// ln π(θ) is minus the expected entropy of the posterior after many observations at θ. Every θ uses
/// the same random numbers, so most of the noise cancels in a ratio. Experiments run in parallel, and
/// the result does not depend on the number of threads.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
///
/// equations!(
///     Endpoint,
///     Space::new().positive("upper"),
///     [Term::family("x", Family::Uniform)],
///     |_, _, theta| [T::from(0.0), theta[0]]
/// );
///
/// let design = Design::new(&Endpoint, Data::new())?;
/// let ratios = bayes_priors::Numeric::default().ln_ratios(&design, &[5.0], 1.0)?;
/// assert!((ratios[0].value.exp() - 0.2).abs() < 1e-3);
/// # Ok::<(), bayes_priors::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Numeric {
    rows: usize,
    experiments: Option<usize>,
    seed: u64,
}

impl Default for Numeric {
    fn default() -> Self {
        Self { rows: 160, experiments: None, seed: random::DEFAULT_SEED }
    }
}

impl Numeric {
    /// Sets the observations in each experiment. The bias falls as they grow. Default: 160.
    pub fn rows(self, rows: usize) -> Self {
        Self { rows: rows.max(4), ..self }
    }

    /// Sets the number of experiments. Default: enough for a standard error of about 0.01, up to
    /// 2048.
    pub fn experiments(self, experiments: usize) -> Self {
        Self { experiments: Some(experiments.max(2)), ..self }
    }

    /// Sets the seed. Default: [`DEFAULT_SEED`](random::DEFAULT_SEED).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Returns ln π(θ) − ln π(`base`) at each θ in `points`. The error is the standard error plus
    /// the change from a quarter as many rows, which exposes the bias.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] unless the model has one parameter; [`Error::Model`] for a point outside
    /// the space, or a model that cannot be simulated or is not identified.
    pub fn ln_ratios(
        self,
        design: &Design,
        points: &[f64],
        base: f64,
    ) -> Result<Vec<Estimate>, Error> {
        let geometry = Arc::new(Geometry::new(design));
        if geometry.space().dimension() != 1 {
            return Err(Error::Unsupported(
                "the numeric reference prior is for models of one parameter".into(),
            ));
        }
        let base = geometry.coordinates(&[base])?;
        let (full, quarter) =
            (self.factor(&geometry, &base)?, self.rows(self.rows / 4).factor(&geometry, &base)?);
        let one = |&theta: &f64| {
            let u = geometry.coordinates(&[theta])?;
            let Estimate { value, error } = full(&u)?;
            let bias = (value - quarter(&u)?.value).abs();
            Ok(Estimate {
                value: value - geometry.ln_jacobian(&u) + geometry.ln_jacobian(&base),
                error: error + bias,
            })
        };
        points.iter().map(one).collect()
    }

    /// Returns the prior of the one derived coordinate, relative to `centre`.
    pub(crate) fn factor<'m>(
        self,
        geometry: &Arc<Geometry<'m>>,
        centre: &[f64],
    ) -> Result<Exact<'m>, model::Error> {
        let j = geometry.derived[0];
        let experiment = Experiment::new(geometry, self.rows, self.seed)?;
        let mut at_centre = experiment.run(centre, 0..self.experiments.unwrap_or(PILOT))?;
        let mut least_error = 0.0;
        if self.experiments.is_none() {
            let pilot =
                |step: f64| experiment.run(&with(centre, j, centre[j] + step), 0..PILOT).ok();
            let errors = [-2.0, 2.0]
                .into_iter()
                .filter_map(pilot)
                .map(|there| difference(&there, &at_centre).error);
            let error = errors.fold(0.0, f64::max);
            let needed =
                ((PILOT as f64 * (error / PLANNED_ERROR).powi(2)) as usize).clamp(PILOT, 2048);
            at_centre.extend(experiment.run(centre, PILOT..needed)?);
            // The centre is exact by definition, but its neighbours are not; nor is the edge's place.
            least_error = (0.25 * error * (PILOT as f64 / needed as f64).sqrt()).max(2e-4);
        }
        let (centre, geometry) = (centre.to_vec(), Arc::clone(geometry));
        Ok(Box::new(move |u| {
            let Estimate { value, error } = match u == centre {
                true => Estimate::default(),
                false => difference(&experiment.run(u, 0..at_centre.len())?, &at_centre),
            };
            // The posterior is narrower than the distance to a limit by about the number of rows.
            let rounding = 1e4 * geometry.rounding(&geometry.theta(u));
            Ok(Estimate { value, error: error.max(least_error) + rounding })
        }))
    }
}

/// The mean of the paired differences, with its standard error.
fn difference(here: &[f64], there: &[f64]) -> Estimate {
    let moments: bayes_core::sufficient::Moments =
        here.iter().zip(there).map(|(here, there)| here - there).collect();
    Estimate { value: moments.mean(), error: moments.sd() / (here.len() as f64).sqrt() }
}

/// Many observations of a model.
struct Experiment<'m> {
    geometry: Arc<Geometry<'m>>,
    design: Design<'m>,
    rows: usize,
    seed: u64,
    rule: GaussLegendre,
}

impl<'m> Experiment<'m> {
    fn new(geometry: &Arc<Geometry<'m>>, rows: usize, seed: u64) -> Result<Self, model::Error> {
        let has_events = geometry.design.terms().iter().any(|term| term.law == Law::Intensity);
        let design =
            if has_events { geometry.design.clone() } else { geometry.design.replicated(rows)? };
        Ok(Self {
            geometry: Arc::clone(geometry),
            design,
            rows,
            seed,
            rule: GaussLegendre::new(POINTS),
        })
    }

    /// Returns minus the entropy of each of these experiments' posteriors.
    fn run(&self, u: &[f64], experiments: Range<usize>) -> Result<Vec<f64>, model::Error> {
        let results: Vec<_> = experiments
            .into_par_iter()
            .map(|index| self.negative_entropy(u, index as u64))
            .collect();
        results.into_iter().collect()
    }

    fn negative_entropy(&self, u: &[f64], index: u64) -> Result<f64, model::Error> {
        let (geometry, j) = (&self.geometry, self.geometry.derived[0]);
        let (mut rng, theta) = (random::stream(self.seed, index), geometry.theta(u));
        // The events of a process cannot be multiplied within one data set, so it is observed again.
        let repeats = self.rows.div_ceil(self.design.rows().max(1));
        let observe =
            |_| Likelihood::new(self.design.model(), self.design.simulate(&theta, &mut rng)?);
        let likelihoods: Vec<Likelihood> = (0..repeats).map(observe).collect::<Result<_, _>>()?;
        // The posterior is that of a prior flat in θ, and is integrated in u.
        let range = geometry.ranges[j];
        let ln_stretch = |step: f64| range.ln_jacobian(u[j] + step) - range.ln_jacobian(u[j]);
        let ln_posterior = |step: f64| -> Result<f64, model::Error> {
            let theta = geometry.theta(&with(u, j, u[j] + step));
            let terms = likelihoods.iter().map(|likelihood| likelihood.ln(&theta));
            Ok(terms.sum::<Result<f64, _>>()? + ln_stretch(step))
        };
        let floor = ln_posterior(0.0)? - DEPTH;
        // A likelihood that lasts until the parameter overflows has no edge.
        let longest = if range == Interval::REAL { 1e290 } else { 100.0 };
        let reach = |sign: f64| {
            edge(|step| ln_posterior(sign * step).is_ok_and(|ln| ln > floor))
                .filter(|&reach| reach < longest)
        };
        let (Some(below), Some(above)) = (reach(-1.0), reach(1.0)) else {
            let (parameter, at) =
                (geometry.space().names()[j].clone(), model::Point::new(geometry.space(), &theta));
            return Err(model::Error::Unidentified { parameter, at });
        };
        let half = below.midpoint(above);
        let (mut ln_masses, mut ln_likelihoods) = (Vec::new(), Vec::new());
        for (x, weight) in self.rule.as_node_weight_pairs() {
            let step = half * (x + 1.0) - below;
            let height = ln_posterior(step)?;
            ln_masses.push(height + (half * weight).ln());
            ln_likelihoods.push(height - ln_stretch(step));
        }
        let ln_total = ln_sum_exp(&ln_masses);
        let terms = ln_masses.into_iter().zip(ln_likelihoods);
        Ok(terms.map(|(ln_mass, ln)| chain((ln_mass - ln_total).exp(), ln - ln_total)).sum())
    }
}

/// Returns the distance at which `is_inside` stops holding, if it does.
fn edge(is_inside: impl Fn(f64) -> bool) -> Option<f64> {
    let mut distance = 0.01;
    let starts_inside = is_inside(distance);
    let factor = if starts_inside { 4.0 } else { 0.25 };
    (0..MOST_STEPS).find(|_| {
        distance *= factor;
        is_inside(distance) != starts_inside
    })?;
    let (mut inside, mut outside) =
        if starts_inside { (0.25 * distance, distance) } else { (distance, 4.0 * distance) };
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(inside, outside);
        *(if is_inside(middle) { &mut inside } else { &mut outside }) = middle;
    }
    Some(inside)
}
