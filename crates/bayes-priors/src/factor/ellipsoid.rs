//! A table in several coordinates: one polynomial over the ellipsoid that holds the posterior.

use bayes_core::{Patch, model::Error};
use nalgebra::DMatrix;

use super::Factor;

/// A polynomial that is wrong by less than this still gives a useful gradient.
const LOOSE: f64 = 0.5;
/// In more coordinates than this, differences cost too much for a gradient that may be rough.
const MOST_DIFFERENCES: usize = 5;

pub(super) struct Ellipsoid {
    patch: Patch,
    /// Whether the value can be used, and not only the gradient.
    is_accurate: bool,
}

impl Ellipsoid {
    /// Fits over the wider of two ellipsoids on which the fit is accurate. `root` is that of the
    /// posterior's covariance.
    pub fn fit(factor: &Factor, root: &DMatrix<f64>) -> Option<Self> {
        // Integration in few dimensions reaches further out, and is more accurate, than sampling.
        let (tolerance, margins) = match factor.centre.len() {
            ..=2 => (3e-6, [9.0, 4.0]),
            3 => (1e-4, [7.0, 3.5]),
            4..=12 => (5e-3, [4.5, 2.5]),
            _ => (3e-2, [3.5, 2.5]),
        };
        let exact = |point: &[f64]| {
            let mut u = factor.centre.clone();
            factor.coordinates.iter().zip(point).for_each(|(&j, &x)| u[j] = x);
            Some(factor.exact(&u).ok()?.value)
        };
        let (centre, mut loose) = (factor.own(&factor.centre), None);
        for margin in margins {
            let axes = root * (margin + (centre.len() as f64).sqrt());
            match Patch::fit(&centre, &axes, tolerance, factor.cost, exact) {
                Some(patch) if patch.error() < tolerance => {
                    return Some(Self { patch, is_accurate: true });
                }
                patch => loose = loose.or(patch.filter(|patch| patch.error() < LOOSE)),
            }
        }
        loose.map(|patch| Self { patch, is_accurate: false })
    }

    /// Returns the factor at `u`, and adds to any `gradient`.
    pub fn at(
        &self,
        factor: &Factor,
        u: &[f64],
        gradient: Option<&mut [f64]>,
    ) -> Result<f64, Error> {
        let point = factor.own(u);
        let mut slopes = vec![0.0; point.len()];
        let value = self.patch.value(&point, gradient.is_some().then_some(&mut slopes));
        if value.is_none() && point.len() <= MOST_DIFFERENCES {
            return factor.untabulated(u, gradient);
        }
        if let Some(gradient) = gradient {
            factor.coordinates.iter().zip(slopes).for_each(|(&j, slope)| gradient[j] += slope);
        }
        value.filter(|_| self.is_accurate).map_or_else(|| factor.untabulated(u, None), Ok)
    }
}
