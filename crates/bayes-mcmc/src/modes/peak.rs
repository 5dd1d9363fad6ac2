//! A mode, with its normal approximation.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::climb::{Climber, Foothold};
use crate::{
    metric::{DENSE_LIMIT, Map, Metric},
    vector::{add_scaled, difference, squared_norm},
};

/// It is stored in checkpoints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Peak {
    pub x: Vec<f64>,
    pub ln_density: f64,
    /// Laplace's approximation, less (d/2)·ln 2π.
    pub ln_mass: f64,
    pub metric: Metric,
}

impl Peak {
    /// Measures curvature over the width of the peak, not at its tip, which may be flat or sharp.
    pub(super) fn at(top: Foothold, climber: &mut Climber) -> Self {
        let (dimension, base) = (top.x.len(), climber.metric);
        let width = |axis| climber.density.width(&top.x, top.ln_density, &base.axis(axis));
        let widths: Vec<f64> = (0..dimension).map(width).collect();
        let ln_volume = base.ln_determinant() + widths.iter().map(|width| width.ln()).sum::<f64>();
        let fitted = (dimension <= DENSE_LIMIT)
            .then(|| base.then_root(precision(&top, &widths, climber)?, true))
            .flatten();
        let ln_mass = top.ln_density + fitted.as_ref().map_or(ln_volume, Metric::ln_determinant);
        let metric = fitted.unwrap_or_else(|| base.clone());
        Self { x: top.x, ln_density: top.ln_density, ln_mass, metric }
    }

    /// The logarithm of the normal approximation at `x`.
    fn ln_approximation(&self, x: &[f64]) -> f64 {
        let z = self.metric.mapped(Map::Whiten, &difference(x, &self.x));
        self.ln_density - 0.5 * squared_norm(&z)
    }

    /// The index of the peak to which `x` belongs.
    pub fn owner(peaks: &[Self], x: &[f64]) -> usize {
        let heights = peaks.iter().map(|peak| peak.ln_approximation(x)).enumerate();
        heights.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |highest| highest.0)
    }

    /// Each peak's share of the mass of all of them.
    pub fn shares(peaks: &[Self]) -> Vec<f64> {
        let share = |peak: &Self| {
            peaks.iter().map(|other| (other.ln_mass - peak.ln_mass).exp()).sum::<f64>().recip()
        };
        peaks.iter().map(share).collect()
    }
}

/// Minus the whitened Hessian, by central differences of the slope.
fn precision(top: &Foothold, widths: &[f64], climber: &mut Climber) -> Option<DMatrix<f64>> {
    let mut values = Vec::new();
    for (axis, width) in widths.iter().enumerate() {
        let [below, above] = [-0.5, 0.5].map(|side| {
            let mut x = top.x.clone();
            add_scaled(&mut x, side * width, &climber.metric.axis(axis));
            climber.foothold(x)
        });
        values.extend(difference(&below?.slope, &above?.slope).iter().map(|fall| fall / width));
    }
    Some(DMatrix::from_vec(widths.len(), widths.len(), values).symmetric_part())
}
