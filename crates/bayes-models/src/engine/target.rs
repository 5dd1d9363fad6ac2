//! A density over parameters, and its view from their free coordinates.

use bayes_core::{
    Interval, Space,
    model::{self, Law, Likelihood, Point, Prior},
};
use nalgebra::DVector;

use super::{mode::Mode, search::NEGLIGIBLE, sketch::Sketch, starts::Landmarks};
use crate::Error;

/// How many places of failure a surface remembers.
const MOST_FAULTS: usize = 4096;

/// A point in free coordinates.
pub(crate) type Vector = DVector<f64>;

type Value = Result<f64, model::Error>;
type LnDensity<'a> = dyn Fn(&[f64], Option<&mut [f64]>) -> Value + Send + Sync + 'a;

/// An unnormalised density over the parameters of a space.
pub(crate) struct Target<'a> {
    pub space: Space,
    pub likelihood: &'a Likelihood<'a>,
    /// Whether the prior is known to have a finite integral.
    pub has_proper_prior: bool,
    /// For each free coordinate, whether it is a parameter itself, and not a logarithm or log-odds.
    pub is_linear: Vec<bool>,
    /// The modes of a like density, the main one first, if a search has been made already.
    pub summits: Vec<Mode>,
    pub(super) sketch: Option<Box<Sketch<'a>>>,
    /// How far under the main mode, in the logarithm of the mass, others are kept.
    pub(super) depth: f64,
    pub(super) landmarks: Landmarks,
    ranges: Vec<Interval>,
    density: Box<LnDensity<'a>>,
}

impl<'a> Target<'a> {
    /// Returns prior × likelihood^`power` over `space`: the model's, or the part of it in which the
    /// prior is positive.
    pub fn posterior(
        space: Space,
        likelihood: &'a Likelihood<'a>,
        prior: &'a dyn Prior,
        power: f64,
    ) -> Self {
        let density = move |theta: &[f64], gradient: Option<&mut [f64]>| {
            let mut of_prior = gradient.as_ref().map(|gradient| vec![0.0; gradient.len()]);
            let ln_prior = prior.ln_density(theta, of_prior.as_deref_mut())?;
            if ln_prior == f64::NEG_INFINITY {
                return Ok(ln_prior);
            }
            let Some((gradient, of_prior)) = gradient.zip(of_prior) else {
                return Ok(ln_prior + power * likelihood.ln(theta)?);
            };
            let ln_likelihood = likelihood.ln_with_gradient(theta, gradient)?;
            gradient.iter_mut().zip(of_prior).for_each(|(all, prior)| *all = power * *all + prior);
            Ok(ln_prior + power * ln_likelihood)
        };
        let has_proper_prior = prior.mass() != model::Mass::Improper;
        Self { has_proper_prior, ..Self::new(space, likelihood, density) }
    }

    /// Returns any density that resembles `likelihood` in its cost and its scales.
    pub fn new(
        space: Space,
        likelihood: &'a Likelihood<'a>,
        density: impl Fn(&[f64], Option<&mut [f64]>) -> Value + Send + Sync + 'a,
    ) -> Self {
        let (dimension, mut theta) = (space.free_dimension(), vec![0.0; space.dimension()]);
        let mut ln_jacobian = |axis: usize, u: f64| {
            space.constrain(
                Vector::from_fn(dimension, |i, _| f64::from(i == axis) * u).as_slice(),
                &mut theta,
            )
        };
        Self {
            is_linear: (0..dimension).map(|j| ln_jacobian(j, 0.0) == ln_jacobian(j, 3.0)).collect(),
            landmarks: Landmarks::of(likelihood),
            ranges: space.ranges(),
            has_proper_prior: false,
            summits: Vec::new(),
            sketch: None,
            depth: NEGLIGIBLE,
            density: Box::new(density),
            space,
            likelihood,
        }
    }

    /// Returns the density of the other parameters, when those with a value in `fixed` have it.
    pub fn given(self, fixed: &'a [Option<f64>]) -> Self {
        if fixed.iter().all(Option::is_none) {
            return self;
        }
        let varying = || (0..fixed.len()).filter(|&j| fixed[j].is_none());
        let space = box_of(varying().map(|j| (&self.space.names()[j], self.ranges[j])));
        let density = move |theta: &[f64], gradient: Option<&mut [f64]>| {
            let mut of_all = gradient.is_some().then(|| vec![0.0; fixed.len()]);
            let value = (self.density)(&complete(fixed, theta), of_all.as_deref_mut())?;
            if let Some((gradient, of_all)) = gradient.zip(of_all) {
                gradient.iter_mut().zip(varying()).for_each(|(slope, j)| *slope = of_all[j]);
            }
            Ok(value)
        };
        Self {
            has_proper_prior: self.has_proper_prior,
            ..Self::new(space, self.likelihood, density)
        }
    }

    /// Returns the logarithm of the density at the parameters `theta`. It is −∞ where rounding has
    /// put one on a limit, and never NaN.
    pub fn ln_density(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> Value {
        if !theta.iter().zip(&self.ranges).all(|(&x, range)| range.low < x && x < range.high) {
            return Ok(f64::NEG_INFINITY);
        }
        match (self.density)(theta, gradient)? {
            value if value < f64::INFINITY => Ok(value),
            _ => {
                let what = "the posterior density".into();
                Err(bayes_core::Error::NotANumber { what, at: theta.to_vec() }.into())
            }
        }
    }

    /// Returns the number of free coordinates.
    pub fn dimension(&self) -> usize {
        self.is_linear.len()
    }

    /// Tells whether the model has a density that is integrated, which is mostly a mixture.
    pub fn has_free_density(&self) -> bool {
        let mut terms = self.likelihood.design().terms().iter();
        terms.any(|term| !matches!(term.law, Law::Family(_)) && !term.is_normalised)
    }

    /// Returns the range that each free coordinate maps: its parameter's, if it has one to itself.
    pub fn axis_ranges(&self) -> Vec<Interval> {
        if self.space.is_box() {
            self.ranges.clone()
        } else {
            vec![Interval::REAL; self.dimension()]
        }
    }

    /// Returns the parameters at the free coordinates `u`.
    pub fn parameters(&self, u: &[f64]) -> Vec<f64> {
        let mut theta = vec![0.0; self.ranges.len()];
        self.space.constrain(u, &mut theta);
        theta
    }

    /// Names the parameters at `u`, for a message.
    pub fn point(&self, u: &Vector) -> Point {
        Point::new(&self.space, &self.parameters(u.as_slice()))
    }

    /// Returns a view from the free coordinates, for one thread.
    pub fn surface(&self) -> Surface<'_> {
        let zeros = vec![0.0; self.ranges.len()];
        Surface {
            target: self,
            theta: zeros.clone(),
            gradient: zeros,
            faults: Vec::new(),
            evaluations: 0,
        }
    }
}

/// Returns `u` with one coordinate changed.
pub(super) fn with(u: &Vector, axis: usize, value: f64) -> Vector {
    Vector::from_fn(u.len(), |j, _| if j == axis { value } else { u[j] })
}

/// Returns the space of parameters with these names and ranges.
pub(super) fn box_of<'a>(parameters: impl Iterator<Item = (&'a String, Interval)>) -> Space {
    parameters.fold(Space::new(), |space, (name, range)| space.bounded(name, range.low, range.high))
}

/// Returns all the parameters: the `fixed` ones, and in the gaps between them the `varying` ones.
pub(super) fn complete(fixed: &[Option<f64>], varying: &[f64]) -> Vec<f64> {
    let mut varying = varying.iter().copied();
    fixed.iter().filter_map(|fixed| fixed.or_else(|| varying.next())).collect()
}

/// A [`Target`] over its free coordinates, Jacobian included.
///
/// Searches go where formulas overflow, so a failure counts as a density of zero. Its place is kept
/// in `faults`, to be judged once it is known where the mass lies.
pub(crate) struct Surface<'a> {
    pub target: &'a Target<'a>,
    pub faults: Vec<Vector>,
    pub evaluations: usize,
    theta: Vec<f64>,
    gradient: Vec<f64>,
}

impl Surface<'_> {
    /// Returns the logarithm of the density, or why there is none.
    pub fn try_height(&mut self, u: &[f64]) -> Result<f64, Error> {
        self.evaluations += 1;
        let ln_jacobian = self.target.space.constrain(u, &mut self.theta);
        let value = self.target.ln_density(&self.theta, None)?;
        Ok(if value.is_finite() { value + ln_jacobian } else { value })
    }

    /// Returns the logarithm of the density.
    pub fn height(&mut self, u: &[f64]) -> f64 {
        self.try_height(u).unwrap_or_else(|_| self.fault(u))
    }

    /// Returns the logarithm of the density and its gradient, if both are finite.
    pub fn slope(&mut self, u: &Vector) -> Option<(f64, Vector)> {
        self.evaluations += 1;
        let (space, u) = (&self.target.space, u.as_slice());
        let ln_jacobian = space.constrain(u, &mut self.theta);
        let value = self.target.ln_density(&self.theta, Some(&mut self.gradient));
        let height = value.unwrap_or_else(|_| self.fault(u)) + ln_jacobian;
        let mut slope = Vector::zeros(u.len());
        space.pull_back(u, &self.theta, &self.gradient, slope.as_mut_slice());
        (height + slope.sum()).is_finite().then_some((height, slope))
    }

    fn fault(&mut self, u: &[f64]) -> f64 {
        if self.faults.len() < MOST_FAULTS {
            self.faults.push(Vector::from_column_slice(u));
        }
        f64::NEG_INFINITY
    }
}
