//! Priors whose one-sided credible bounds have frequentist coverage, up to terms of order 1/n.
//!
//! The condition is ∇·(πη) = 0, with η = F⁻¹∇t/√(∇tᵀF⁻¹∇t) for the quantity of interest t, which
//! here is the first parameter. To be interested in a function of the parameters, write the model
//! in terms of it.
//!
//! ```
//! use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
//! use bayes_priors::{Kind, Recipe, matching};
//!
//! equations!(
//!     Gamma,
//!     Space::new().positive("rate").positive("shape"),
//!     [Term::family("x", Family::Gamma)],
//!     |_, _, theta| [theta[1], theta[0]]
//! );
//!
//! let design = Design::new(&Gamma, Data::new())?;
//! let residual = |kind| matching::residual(&design, &Recipe::new(kind).derive(&design)?, &[2.0, 3.0]);
//! assert!(residual(Kind::Reference)?.abs() > 0.5);
//! assert!(residual(Kind::Matching)?.abs() < matching::TOLERANCE);
//! # Ok::<(), bayes_priors::Error>(())
//! ```

use bayes_core::{
    Interval,
    model::{self, Design, Likelihood, Prior},
    quadrature::Quadrature,
    random, require,
};
use nalgebra::DVector;
use rayon::prelude::*;

use crate::{
    Error, Estimate, Route,
    geometry::{Geometry, with},
    routes::{Problem, Solution},
};

/// The residual below which a prior is taken to match.
pub const TOLERANCE: f64 = 1e-4;
/// The error allowed in each step along a characteristic.
const STEP_ERROR: f64 = 1e-7;
const MOST_STEPS: usize = 500;

/// Returns the residual ∇·η + η·∇ln π of the matching condition at `theta`, for one row of data. It
/// has no dimension, and is zero everywhere if `prior` is matching for the first parameter.
///
/// # Errors
///
/// [`Error::Model`] for a point outside the space, or where the model or the prior fails.
pub fn residual(design: &Design, prior: &dyn Prior, theta: &[f64]) -> Result<f64, Error> {
    let geometry = Geometry::new(design);
    let ln_prior =
        |u: &[f64]| Ok(prior.ln_density(&geometry.theta(u), None)? + geometry.ln_jacobian(u));
    Ok(residual_at(&geometry, &geometry.coordinates(theta)?, ln_prior)?)
}

/// Returns the largest absolute [`residual`] over a grid of points, to compare with [`TOLERANCE`].
///
/// # Errors
///
/// Those of [`residual`].
pub fn largest_residual(
    design: &Design,
    prior: &dyn Prior,
    grid: &[impl AsRef<[f64]>],
) -> Result<f64, Error> {
    grid.iter().try_fold(0.0, |largest, theta| {
        Ok(residual(design, prior, theta.as_ref())?.abs().max(largest))
    })
}

/// Simulates experiments at `theta`, and returns from each the posterior probability that the first
/// parameter is below its true value. Under a matching prior these are nearly uniform.
///
/// # Errors
///
/// [`Error::Unsupported`] unless there are one or two parameters, each with its own range;
/// [`Error::Model`] if an experiment fails, as it does if its posterior is improper.
pub fn posterior_ranks(
    design: &Design,
    prior: &dyn Prior,
    theta: &[f64],
    experiments: usize,
    seed: u64,
) -> Result<Vec<f64>, Error> {
    let (space, ranges) = (design.space(), design.space().ranges());
    if !(space.is_box() && (1..=2).contains(&ranges.len())) {
        return Err(Error::Unsupported(
            "ranks are for one or two parameters, each with its own range".into(),
        ));
    }
    let information = design.information(theta)?;
    let over = |j: usize| {
        Quadrature::over(ranges[j])
            .near(theta[j], (-information.ln_root(j)).exp())
            .tolerance(1e-5)
            .depth(16.0)
    };
    let one = |index: u64| {
        let likelihood = Likelihood::new(
            design.model(),
            design.simulate(theta, &mut random::stream(seed, index))?,
        )?;
        let ln_posterior = |theta: &[f64]| {
            likelihood.ln(theta).unwrap_or(f64::NAN)
                + prior.ln_density(theta, None).unwrap_or(f64::NAN)
        };
        let marginal = over(0).tabulate(|first| match ranges.len() {
            1 => ln_posterior(&[first]),
            _ => over(1).ln_inner(|second| ln_posterior(&[first, second])),
        })?;
        Ok(bayes_core::Univariate::cdf(&marginal, theta[0]))
    };
    (0..experiments as u64).into_par_iter().map(one).collect::<Vec<_>>().into_iter().collect()
}

/// Returns ln π(`theta`) for the matching prior that equals `exp(ln_given)` wherever the first
/// parameter is `surface`. Any positive function will do, so there are many matching priors; a
/// [`Recipe`](crate::Recipe) starts from the reference prior.
///
/// # Errors
///
/// [`Error::Unsupported`] unless each parameter has its own range; [`Error::Model`] for a point or a
/// surface outside the space, a characteristic that leaves it, or a function that is not finite.
pub fn from_surface(
    design: &Design,
    surface: f64,
    ln_given: impl Fn(&[f64]) -> f64,
    theta: &[f64],
) -> Result<Estimate, Error> {
    if !design.space().is_box() || theta.is_empty() {
        return Err(Error::Unsupported("there must be parameters, each with its own range".into()));
    }
    let geometry = Geometry::new(design);
    let (u, start) =
        (geometry.coordinates(theta)?, geometry.coordinates(&with(theta, 0, surface))?);
    let ln_given = |end: &[f64]| {
        let ln =
            require::finite("the logarithm of the given function", ln_given(&geometry.theta(end)))?;
        Ok((ln + geometry.ln_jacobian(end)).into())
    };
    Ok(carry(&geometry, &u, start[0], false, ln_given)? - geometry.ln_jacobian(&u).into())
}

/// Keeps the reference prior if it matches, and otherwise carries it along the characteristics from
/// the surface on which the first parameter has its central value.
pub(crate) fn construct<'m>(
    problem: &Problem<'_, 'm>,
    centre: &[f64],
) -> Result<Solution<'m>, Error> {
    let geometry = problem.geometry;
    let (route, reference) = problem.reference(centre)?;
    let grid: Vec<_> =
        (0..6).map(|index| geometry.scattered(reference[0].centre(), 2.0, index)).collect();
    let tabulated = |u: &[f64]| reference.iter().map(|factor| factor.ln(u, None)).sum();
    let matches =
        |u: &Vec<f64>| residual_at(geometry, u, tabulated).is_ok_and(|r| r.abs() < TOLERANCE);
    if grid.iter().all(matches) {
        return Ok((route, reference));
    }
    // If the first parameter is orthogonal to the others, the characteristics run along its axis, and
    // the prior is √F₁₁ times a function of the others (Tibshirani 1989).
    let is_orthogonal = |u: &Vec<f64>| Flow::at(geometry, u).is_ok_and(|flow| flow.is_orthogonal);
    let is_orthogonal = grid.iter().all(is_orthogonal);
    let surface = reference[0].centre()[geometry.derived[0]];
    let exact = problem.exact(move |geometry, u| {
        let ln_reference = |end: &[f64]| reference.iter().map(|factor| factor.exact(end)).sum();
        carry(geometry, u, surface, is_orthogonal, ln_reference)
    });
    let route = if route.is_anchored() { Route::AnchoredMatching } else { Route::Characteristics };
    Ok((route, vec![problem.joint_factor(centre, exact)?]))
}

/// The matching prior at `u` that is `ln_given` where the first coordinate is `surface`. Both are
/// densities in unconstrained coordinates.
fn carry(
    geometry: &Geometry,
    u: &[f64],
    surface: f64,
    is_orthogonal: bool,
    ln_given: impl Fn(&[f64]) -> Result<Estimate, model::Error>,
) -> Result<Estimate, model::Error> {
    let (end, spread) = match is_orthogonal {
        true => (with(u, geometry.derived[0], surface), Estimate::default()),
        false => characteristic(geometry, u, surface)?,
    };
    // π/√h is conserved, as the density of a fluid is, by the flow along the characteristics.
    Ok(ln_given(&end)? - geometry.ln_roots(&end, 0)?[0] + spread + geometry.ln_roots(u, 0)?[0])
}

/// The direction of η at one point, over the derived coordinates.
struct Flow {
    /// η/η₁: how each coordinate changes with the first.
    velocity: DVector<f64>,
    /// η₁, the standard error of the first coordinate.
    speed: f64,
    /// A step in each coordinate for central differences.
    steps: Vec<f64>,
    is_orthogonal: bool,
}

impl Flow {
    fn at(geometry: &Geometry, u: &[f64]) -> Result<Self, model::Error> {
        let derived = &geometry.derived;
        let per_row = geometry.information(u)?.matrix() / geometry.design.rows() as f64;
        let block = per_row.select_rows(derived).select_columns(derived);
        let scales = block.diagonal().map(|entry| entry.sqrt().recip());
        let Some(root) = block.component_mul(&(&scales * scales.transpose())).cholesky() else {
            let (parameter, at) = (
                geometry.space().names()[derived[0]].clone(),
                model::Point::new(geometry.space(), &geometry.theta(u)),
            );
            return Err(model::Error::Unidentified { parameter, at });
        };
        let column = root.solve(&DVector::from_fn(derived.len(), |i, _| f64::from(i == 0)));
        let step = |(&j, scale): (&usize, &f64)| {
            2e-4 * if geometry.ranges[j] == Interval::REAL { *scale } else { scale.min(1.0) }
        };
        Ok(Self {
            velocity: column.component_mul(&scales) / (column[0] * scales[0]),
            speed: column[0].sqrt() * scales[0],
            steps: derived.iter().zip(&scales).map(step).collect(),
            is_orthogonal: column.iter().skip(1).all(|entry| entry.abs() < 1e-8),
        })
    }

    /// Returns Σ ∂f(u, i)/∂u_i over the derived coordinates from the one at position `first`.
    fn divergence(
        &self,
        geometry: &Geometry,
        u: &[f64],
        first: usize,
        f: impl Fn(&[f64], usize) -> Result<f64, model::Error>,
    ) -> Result<f64, model::Error> {
        let term = |i: usize| {
            let (j, step) = (geometry.derived[i], self.steps[i]);
            Ok((f(&with(u, j, u[j] + step), i)? - f(&with(u, j, u[j] - step), i)?) / (2.0 * step))
        };
        (first..self.steps.len()).map(term).sum()
    }
}

/// Returns ∇·(πη)/π, for a density π in unconstrained coordinates.
fn residual_at(
    geometry: &Geometry,
    u: &[f64],
    ln_prior: impl Fn(&[f64]) -> Result<f64, model::Error>,
) -> Result<f64, model::Error> {
    let here = ln_prior(u)?;
    Flow::at(geometry, u)?.divergence(geometry, u, 0, |u, i| {
        let flow = Flow::at(geometry, u)?;
        Ok((ln_prior(u)? - here).exp() * flow.speed * flow.velocity[i])
    })
}

/// Follows the flow from `start` until the first coordinate is `surface`, by the Runge–Kutta method
/// with step doubling. Returns the end, and the integral of the flow's divergence on the way.
fn characteristic(
    geometry: &Geometry,
    start: &[f64],
    surface: f64,
) -> Result<(Vec<f64>, Estimate), model::Error> {
    let (first, d) = (geometry.derived[0], start.len());
    // The state is the coordinates, and then the integral.
    let rate = |state: &DVector<f64>| -> Result<DVector<f64>, model::Error> {
        let u = &state.as_slice()[..d];
        let (flow, mut rate) = (Flow::at(geometry, u)?, DVector::zeros(d + 1));
        geometry.derived.iter().zip(&flow.velocity).for_each(|(&j, velocity)| rate[j] = *velocity);
        rate[d] = flow.divergence(geometry, u, 1, |u, i| Ok(Flow::at(geometry, u)?.velocity[i]))?;
        Ok(rate)
    };
    let advance = |state: &DVector<f64>,
                   k1: &DVector<f64>,
                   step: f64|
     -> Result<DVector<f64>, model::Error> {
        let k2 = rate(&(state + k1 * (0.5 * step)))?;
        let k3 = rate(&(state + &k2 * (0.5 * step)))?;
        let k4 = rate(&(state + &k3 * step))?;
        Ok(state + (k1 + (k2 + k3) * 2.0 + k4) * (step / 6.0))
    };
    let mut state = DVector::from_iterator(d + 1, start.iter().copied().chain([0.0]));
    let (mut stride, mut error) = (0.5_f64, 0.0);
    for _ in 0..MOST_STEPS {
        let left = surface - state[first];
        if left.abs() <= 1e-12 * (1.0 + surface.abs()) {
            return Ok((state.as_slice()[..d].to_vec(), Estimate { value: state[d], error }));
        }
        let (step, slope) = (left.clamp(-stride, stride), rate(&state)?);
        let doubled = advance(&state, &slope, 0.5 * step)
            .and_then(|half| advance(&half, &rate(&half)?, 0.5 * step));
        let (Ok(fine), Ok(coarse)) = (doubled, advance(&state, &slope, step)) else {
            stride = 0.25 * step.abs();
            continue;
        };
        let correction = (&fine - coarse) / 15.0;
        let size =
            correction.zip_map(&fine, |change, value| change / (1.0 + 1e-3 * value.abs())).amax();
        if size < STEP_ERROR {
            (state, error) = (fine + correction, error + 0.1 * size);
        }
        stride = step.abs() * (0.8 * (STEP_ERROR / size).powf(0.2)).clamp(0.2, 4.0);
    }
    let what = "the characteristic of the matching prior, which may leave the space,".into();
    Err(bayes_core::Error::NoConvergence { what, limit: MOST_STEPS }.into())
}
