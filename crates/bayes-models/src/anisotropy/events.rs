//! The likelihood of arrival directions: Π brightness, over the exposure's mean brightness.

use std::{array::from_fn, f64::consts::PI};

use bayes_core::{
    harmonics::{Direction, Harmonics},
    simd,
};

use super::{Exposure, Likelihood, basis::Basis};
use crate::Error;

/// The grid points, along each angle, among which an event is shared.
const STENCIL: usize = 6;
/// The grid's steps from pole to pole, for a dipole and for each order above.
const STEPS: [usize; 2] = [30, 12];

pub(super) struct Events {
    basis: Basis,
    /// How many events each point stands for, unless they are the events themselves.
    weights: Option<Vec<f64>>,
    count: f64,
    exposed_means: Vec<f64>,
}

impl Events {
    pub fn new(
        events: &[Direction],
        exposure: &Exposure,
        harmonics: &Harmonics,
    ) -> Result<Self, Error> {
        let exposed_means = exposure.means(harmonics)?;
        let basis = Basis::new(exposed_means.len(), events.len(), |i, values| {
            harmonics.fill(events[i], values)
        });
        Ok(Self { basis, weights: None, count: events.len() as f64, exposed_means })
    }

    /// The same events shared among the points of a grid, if that is much smaller.
    ///
    /// The shares are Lagrange's interpolation weights, so the sum of any smooth function is kept
    /// to sixth order. It is not smooth where the brightness nears zero, so the caller must check.
    pub fn gridded(
        &self,
        events: &[Direction],
        harmonics: &Harmonics,
        order: usize,
    ) -> Option<Self> {
        let steps = STEPS[0] + STEPS[1] * (order - 1);
        // Rows run on past the poles, where they are still directions, and columns wrap around.
        let (rows, columns, step) = (steps + STENCIL, 2 * steps, PI / steps as f64);
        if events.len() < 3 * rows * columns {
            return None;
        }
        let mut weights = vec![0.0; rows * columns];
        for &[x, y, z] in events {
            let (row, down) = lagrange(x.hypot(y).atan2(z) / step);
            let (column, along) = lagrange((y.atan2(x) + 2.0 * PI) / step);
            for (i, down) in down.into_iter().enumerate() {
                let line = &mut weights[(row + i) * columns..][..columns];
                along
                    .iter()
                    .enumerate()
                    .for_each(|(j, along)| line[(column + j) % columns] += down * along);
            }
        }
        let angle = |place: usize| (place as f64 - (STENCIL / 2 - 1) as f64) * step;
        let basis = Basis::new(self.exposed_means.len(), weights.len(), |i, values| {
            let ((radius, z), (sin, cos)) =
                (angle(i / columns).sin_cos(), angle(i % columns).sin_cos());
            harmonics.fill([radius * cos, radius * sin, z], values);
        });
        Some(Self {
            basis,
            weights: Some(weights),
            count: self.count,
            exposed_means: self.exposed_means.clone(),
        })
    }
}

/// The whole part of a `place`, and the weights of the whole numbers from two below that to three above.
fn lagrange(place: f64) -> (usize, [f64; STENCIL]) {
    let offset = place.fract() + (STENCIL / 2 - 1) as f64;
    let weight = |i: usize| {
        let others = (0..STENCIL).filter(|&j| j != i);
        others.clone().map(|j| offset - j as f64).product::<f64>()
            / others.map(|j| i as f64 - j as f64).product::<f64>()
    };
    (place as usize, from_fn(weight))
}

impl Likelihood for Events {
    fn extras(&self) -> Vec<f64> {
        Vec::new()
    }

    fn ln_ratio(&self, coefficients: &[f64], gradient: &mut [f64]) -> f64 {
        let [ln_product, _] = self.basis.sum(coefficients, gradient, |first, field| {
            let Some(weights) = &self.weights else {
                let ln_product = simd::sum_ln(field);
                simd::dispatch(
                    #[inline(always)]
                    || field.iter_mut().for_each(|brightness| *brightness = brightness.recip()),
                );
                return [ln_product, 0.0];
            };
            let (weights, mut logs) = (&weights[first..][..field.len()], field.to_vec());
            simd::ln(&mut logs);
            field
                .iter_mut()
                .zip(weights)
                .for_each(|(brightness, weight)| *brightness = weight / *brightness);
            [simd::dot(&logs, weights), 0.0]
        });
        let excess = simd::dot(coefficients, &self.exposed_means);
        gradient
            .iter_mut()
            .zip(&self.exposed_means)
            .for_each(|(slope, mean)| *slope -= self.count * mean / (1.0 + excess));
        ln_product - self.count * excess.ln_1p()
    }
}
