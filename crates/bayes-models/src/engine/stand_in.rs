//! A polynomial in place of a costly density, where chains spend nearly all their time.

use bayes_core::Patch;

use super::{landscape::Landscape, target::Target};

/// The cost, in rows, from which a fit pays.
const WORTH_A_FIT: usize = 1000;
/// How far the polynomial reaches beyond the usual radius of a draw, in standard deviations.
const MARGIN: f64 = 4.0;

impl<'a> Target<'a> {
    /// Returns this density with a polynomial around its one mode, if that keeps its logarithm within
    /// `tolerance`. Further out it is still computed exactly.
    pub(crate) fn stand_in(&'a self, landscape: &Landscape, tolerance: f64) -> Option<Self> {
        let ([mode], cost) = (&landscape.modes[..], self.likelihood.cost()) else { return None };
        if mode.has_cliff || cost < WORTH_A_FIT || !self.space.is_box() {
            return None;
        }
        let axes = &mode.axes * (MARGIN + (self.dimension() as f64).sqrt());
        let exact = |u: &[f64]| self.ln_density(&self.parameters(u), None).ok();
        let patch = Patch::fit(mode.u.as_slice(), &axes, tolerance, cost, exact)
            .filter(|patch| patch.error() < tolerance)?;
        let ranges = self.axis_ranges();
        let density = move |theta: &[f64], mut gradient: Option<&mut [f64]>| {
            let u: Vec<f64> =
                ranges.iter().zip(theta).map(|(range, &x)| range.unconstrain(x)).collect();
            let Some(value) = patch.value(&u, gradient.as_deref_mut()) else {
                let rough = self.if_negligible(theta, gradient.as_deref_mut());
                return rough.map_or_else(|| self.ln_density(theta, gradient), Ok);
            };
            for ((slope, range), &u) in gradient.into_iter().flatten().zip(&ranges).zip(&u) {
                *slope *= (-range.ln_jacobian(u)).exp();
            }
            Ok(value)
        };
        let mut stand_in = Self::new(self.space.clone(), self.likelihood, density);
        stand_in.summits = vec![mode.clone()];
        Some(stand_in)
    }
}
