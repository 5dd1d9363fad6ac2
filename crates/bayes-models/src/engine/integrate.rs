//! Posteriors of up to three parameters, by quadrature.

use std::sync::Arc;

use bayes_core::{Interval, Univariate, quadrature::Tabulated, random::Stream};
use rayon::prelude::*;

use super::{
    landscape::Landscape,
    nested::{Care, Guide, Nested},
    slice::Slices,
    surrogate::Surrogate,
    target::{Surface, Target},
};
use crate::Error;

/// The most free coordinates that are integrated over.
pub(crate) const MOST_DIMENSIONS: usize = 3;
/// How far a marginal is followed, in its logarithm: about 9 standard deviations, or as far as doubles go.
const BULK_DEPTH: f64 = 42.0;
pub(super) const FULL_DEPTH: f64 = 700.0;
/// The number of rows from which a polynomial is cheaper than the density.
const WORTH_A_SURROGATE: usize = 100;

/// The relative disagreement between orders of integration that is accurate, and that is of any use.
pub(super) const ACCURATE: f64 = 5e-6;
const USABLE: f64 = 3e-3;

/// How far an integration goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reach {
    /// Whether tail probabilities under 1e-18 keep their relative accuracy.
    pub far_tails: bool,
    /// The most evaluations for each marginal.
    pub budget: usize,
}

impl Default for Reach {
    fn default() -> Self {
        Self { far_tails: false, budget: 30_000_000 }
    }
}

/// The density that is integrated: the target within its fence, or a polynomial around each mode.
pub(super) struct Integrand<'a> {
    pub surface: Surface<'a>,
    fence: &'a [Interval],
    surrogates: Option<Vec<Surrogate>>,
}

impl Integrand<'_> {
    pub fn height(&mut self, u: &[f64]) -> f64 {
        match &self.surrogates {
            Some(all) => all.iter().map(|one| one.height(u)).fold(f64::NEG_INFINITY, f64::max),
            None if self.fence.iter().zip(u).all(|(fence, &u)| fence.contains(u)) => {
                self.surface.height(u)
            }
            None => f64::NEG_INFINITY,
        }
    }
}

/// A density that has been integrated.
pub(crate) struct Integral<'a> {
    /// The logarithm of the integral.
    pub ln_total: f64,
    /// An estimate of its error: how far the orders of integration disagree, or else the tolerance.
    pub error: f64,
    /// The distribution of each parameter of a box, or else of each free coordinate.
    pub marginals: Vec<Arc<Tabulated>>,
    pub(super) joint: Arc<Joint>,
    pub(super) landscape: &'a Landscape,
    pub(super) integrand: Integrand<'a>,
    pub(super) care: Care,
    pub(super) depth: f64,
}

impl<'a> Integral<'a> {
    /// Integrates with each coordinate outermost in turn, and with more care until the results agree.
    pub fn new(
        target: &'a Target<'a>,
        landscape: &'a Landscape,
        reach: Reach,
    ) -> Result<Self, Error> {
        let (dimension, ranges, modes) =
            (target.dimension(), target.axis_ranges(), &landscape.modes);
        let mut integrand =
            Integrand { surface: target.surface(), fence: &landscape.fence, surrogates: None };
        let is_costly = target.likelihood.rows() >= WORTH_A_SURROGATE || target.has_free_density();
        let is_simple = modes.len() == 1 && !modes[0].has_cliff;
        let depth = if reach.far_tails { FULL_DEPTH } else { BULK_DEPTH };
        if dimension == 2 && is_costly {
            integrand.surrogates = modes
                .iter()
                .map(|mode| Surrogate::fit(&mut integrand.surface, mode, depth))
                .collect();
        }
        let cares: &[Care] = match modes.len() {
            _ if dimension == 1 => &[Care::Quick],
            1 => &[Care::Quick, Care::Guided, Care::Searching],
            _ => &[Care::Guided, Care::Searching],
        };
        let breaks: Vec<_> =
            (0..dimension).map(|axis| integrand.surface.breaks(&modes[0], axis)).collect();
        let mut failure = None;
        for (attempt, &care) in cares.iter().enumerate() {
            let Integrand { ref surrogates, fence, .. } = integrand;
            let marginal = |axis: usize| {
                let order: Vec<usize> = (axis..dimension).chain(0..axis).collect();
                let guides = modes.iter().map(|mode| {
                    Guide::new(
                        order.iter().map(|&j| mode.u[j]).collect(),
                        &mode.axes.select_rows(&order),
                    )
                });
                let mut u = vec![0.0; dimension];
                let mut own =
                    Integrand { surface: target.surface(), surrogates: surrogates.clone(), fence };
                let ln_f = &mut |x: &[f64]| {
                    order.iter().zip(x).for_each(|(&j, &x)| u[j] = x);
                    own.height(&u)
                };
                let ranges = order.iter().map(|&j| ranges[j]).collect();
                let mut nested = Nested::new(ln_f, ranges, guides, care, reach.budget);
                nested.breaks = order.iter().map(|&j| &breaks[j][..]).collect();
                (nested.marginal(depth).map_err(|cause| (axis, cause)), own.surface.faults)
            };
            let (outcomes, faults): (Vec<_>, Vec<_>) =
                (0..dimension).into_par_iter().map(marginal).unzip();
            let outcome: Result<Vec<_>, _> = outcomes.into_iter().collect();
            integrand.surface.faults.extend(faults.into_iter().flatten());
            landscape.require_sound(&mut integrand.surface)?;
            let (tables, slices): (Vec<_>, Vec<_>) = match outcome {
                Ok(marginals) => marginals.into_iter().unzip(),
                Err((axis, cause)) => {
                    let is_final = matches!(cause, bayes_core::Error::NoConvergence { .. });
                    failure = Some(explain(&target.space.names()[axis], &cause));
                    if is_final { break } else { continue }
                }
            };
            let totals = || tables.iter().map(Tabulated::ln_integral);
            let ln_total = totals().sum::<f64>() / dimension as f64;
            let error = totals().map(|total| 2.0 * (total - ln_total).abs()).fold(0.0, f64::max);
            if error < ACCURATE || (attempt + 1 == cares.len() && error < USABLE) {
                let marginals: Vec<_> = tables.into_iter().map(Arc::new).collect();
                let joint = Arc::new(Joint {
                    first: marginals[0].clone(),
                    range: ranges[0],
                    slices: slices.into_iter().next().unwrap_or_default(),
                    guide: is_simple
                        .then(|| Guide::new(modes[0].u.as_slice().to_vec(), &modes[0].axes)),
                });
                let error = error.max(if dimension == 1 { 1e-8 } else { 1e-6 });
                return Ok(Self {
                    ln_total,
                    error,
                    marginals,
                    joint,
                    landscape,
                    integrand,
                    care,
                    depth,
                });
            }
        }
        Err(failure
            .unwrap_or_else(|| too_rough("its integral depends on the order of integration")))
    }

    /// Returns what the reader must know of the accuracy.
    pub fn warning(&self) -> Option<String> {
        (self.error >= ACCURATE).then(|| {
            format!(
                "the posterior is so rough that its probabilities are good only to about {:.0e}",
                self.error
            )
        })
    }
}

fn explain(name: &str, cause: &bayes_core::Error) -> Error {
    match cause {
        bayes_core::Error::Diverges { towards } => Error::Improper(format!(
            "as `{name}` goes to {towards}, its mass does not fall off within the range of a double; give `{name}` a proper prior or tighter limits"
        )),
        cause => too_rough(&format!("over `{name}`, {cause}")),
    }
}

fn too_rough(cause: &str) -> Error {
    Error::Unidentified(format!(
        "the posterior cannot be integrated: {cause}; check that it is proper, narrow the parameters' limits, or sample it"
    ))
}

/// What is kept of an integral to draw from it.
#[derive(Debug)]
pub(super) struct Joint {
    first: Arc<Tabulated>,
    range: Interval,
    slices: Slices,
    guide: Option<Guide>,
}

impl Joint {
    /// Draws free coordinates.
    pub fn draw(&self, rng: &mut Stream) -> Vec<f64> {
        self.draw_at(self.first.draw(rng), rng)
    }

    /// Draws free coordinates, given the first parameter.
    pub fn draw_at(&self, first: f64, rng: &mut Stream) -> Vec<f64> {
        let mut u = vec![self.range.unconstrain(first).clamp(f64::MIN, f64::MAX)];
        self.slices.draw(&mut u, &|outer| Some(self.guide.as_ref()?.expected(outer)), rng);
        u
    }
}
