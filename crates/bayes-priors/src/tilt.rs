//! Partial information: the prior nearest an objective one that has stated expectations.

use std::{fmt, sync::Arc};

use nalgebra::{DMatrix, DVector};

use crate::{
    Error,
    geometry::{Geometry, with},
    integrate::Section,
};

const MOST_STEPS: usize = 80;
const MOST_HALVINGS: usize = 40;
/// The Newton decrement at which the expectations hold, in standard deviations.
const TOLERANCE: f64 = 1e-8;
/// The most multipliers that are tried in the search for a proper prior.
const MOST_STARTS: usize = 243;

/// The prior expectation of a function g of the parameters.
///
/// The prior nearest to π₀ in Kullback–Leibler divergence that has such expectations is
/// π₀·exp(Σ λ·g), and a [`Recipe`](crate::Recipe) finds the λ. The functions may involve one or two
/// parameters between them, counting any that π₀ joins to those.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
/// use bayes_priors::{Expectation, Recipe};
///
/// equations!(
///     Count,
///     Space::new().positive("mean"),
///     [Term::family("n", Family::Poisson)],
///     |_, _, theta| [theta[0]]
/// );
///
/// // mean^(-1/2) becomes a gamma density of shape 1/2 and rate 1/6.
/// let recipe = Recipe::default().expecting(Expectation::new("mean", 3.0, |theta| theta[0]));
/// let ratio = recipe.derive(&Design::new(&Count, Data::new())?)?.ln_ratio(&[4.0], &[1.0])?;
/// assert!((ratio.value - (0.5_f64.ln() - 0.5)).abs() < 1e-7);
/// # Ok::<(), bayes_priors::Error>(())
/// ```
#[derive(Clone)]
pub struct Expectation {
    name: String,
    value: f64,
    function: Arc<Function>,
}

type Function = dyn Fn(&[f64]) -> f64 + Send + Sync;

impl Expectation {
    /// States that `function`, which results call `name`, has the expectation `value`.
    pub fn new(
        name: impl Into<String>,
        value: f64,
        function: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), value, function: Arc::new(function) }
    }

    pub(crate) fn excess(&self, theta: &[f64]) -> f64 {
        (self.function)(theta) - self.value
    }
}

impl fmt::Debug for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "E[{}] = {}", self.name, self.value)
    }
}

pub(crate) fn describe<'a>(expectations: impl IntoIterator<Item = &'a Expectation>) -> String {
    expectations
        .into_iter()
        .map(|expectation| format!("{expectation:?}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Returns the coordinates on which any of the functions depends.
pub(crate) fn involved(
    geometry: &Geometry,
    centre: &[f64],
    expectations: &[Expectation],
) -> Vec<usize> {
    let matters = |&j: &usize| {
        (0..24).any(|index| {
            let point = geometry.scattered(centre, index as f64 + 1.0, index);
            let (here, there) =
                (geometry.theta(&point), geometry.theta(&with(&point, j, centre[j])));
            expectations.iter().any(|e| ((e.function)(&here) - (e.function)(&there)).abs() > 0.0)
        })
    };
    (0..centre.len()).filter(matters).collect()
}

/// The convex function D(λ) = ln ∫ π₀ exp(λ·(g − a)), at one λ.
struct Objective {
    multipliers: DVector<f64>,
    value: f64,
    /// E[g] − a.
    gradient: DVector<f64>,
    /// Cov(g).
    hessian: DMatrix<f64>,
}

/// Minimises D by Newton's method.
pub(crate) fn multipliers(
    section: &Section,
    expectations: &[Expectation],
) -> Result<Vec<f64>, Error> {
    let infeasible = || Error::Infeasible { expectations: describe(expectations) };
    let at = |multipliers| Objective::at(section, expectations, multipliers);
    let mut here = starts(expectations).find_map(at).ok_or_else(infeasible)?;
    for _ in 0..MOST_STEPS {
        // Standardised, so that a small pivot means that the functions repeat each other.
        let scales = here.hessian.diagonal().map(|variance| variance.sqrt().recip());
        let correlation = here.hessian.component_mul(&(&scales * scales.transpose()));
        let root = correlation
            .cholesky()
            .filter(|root| root.l_dirty().diagonal().min() > 1e-6)
            .ok_or_else(infeasible)?;
        let step = -root.solve(&here.gradient.component_mul(&scales)).component_mul(&scales);
        let descent = -step.dot(&here.gradient);
        if descent.sqrt() < TOLERANCE {
            return Ok((here.multipliers + step).as_slice().to_vec());
        }
        let lower = |halvings: usize| {
            let share = 0.5_f64.powi(halvings as i32);
            at(&here.multipliers + &step * share)
                .filter(|next| next.value < here.value - 0.1 * share * descent + 1e-8)
        };
        here = (0..MOST_HALVINGS).find_map(lower).ok_or_else(infeasible)?;
    }
    Err(infeasible())
}

/// Multipliers that may make the prior proper: none, and then every pattern of signs, at a few sizes.
fn starts(expectations: &[Expectation]) -> impl Iterator<Item = DVector<f64>> {
    let count = expectations.len();
    let patterns = 3_usize.saturating_pow(count as u32).min(MOST_STARTS);
    let start = move |(size, pattern): (f64, usize)| {
        DVector::from_fn(count, |i, _| {
            let sign =
                [0.0, -1.0, 1.0][pattern / 3_usize.saturating_pow((count - 1 - i) as u32) % 3];
            let value = expectations[i].value.abs();
            sign * size / if value > 0.0 { value } else { 1.0 }
        })
    };
    let signed = [1.0, 30.0, 0.03]
        .into_iter()
        .flat_map(move |size| (1..patterns).map(move |pattern| (size, pattern)));
    [(0.0, 0)].into_iter().chain(signed).map(start)
}

impl Objective {
    /// Returns `None` where D or a moment is infinite.
    fn at(
        section: &Section,
        expectations: &[Expectation],
        multipliers: DVector<f64>,
    ) -> Option<Self> {
        let ln_tilt = |theta: &[f64]| {
            let terms = expectations.iter().zip(&multipliers);
            terms
                .map(|(expectation, &multiplier)| {
                    bayes_core::autodiff::chain(multiplier, expectation.excess(theta))
                })
                .sum()
        };
        let weighted = section.weighted(&ln_tilt).ok()?;
        let count = expectations.len();
        let excess = |theta: &[f64]| DVector::from_fn(count, |i, _| expectations[i].excess(theta));
        let nodes: Vec<_> =
            weighted.nodes.iter().map(|(theta, weight)| (excess(theta), *weight)).collect();
        let gradient = nodes
            .iter()
            .fold(DVector::zeros(count), |sum, (excess, weight)| sum + excess * *weight);
        let mut hessian = DMatrix::zeros(count, count);
        for (excess, weight) in nodes {
            let deviation = excess - &gradient;
            hessian.ger(weight, &deviation, &deviation, 1.0);
        }
        hessian.sum().is_finite().then_some(Self {
            multipliers,
            value: weighted.ln_total,
            gradient,
            hessian,
        })
    }
}
