//! The coefficients that keep the brightness positive, as the image of all of ℝⁿ.
//!
//! They form a convex body, `depth(a) < 1`, where the depth is how far the darkest direction lies
//! below the mean. Depth is proportional to length along any ray, so a = u · tanh(depth u)/depth u
//! maps ℝⁿ onto the body, and no sampler ever meets its wall.

use std::f64::consts::PI;

use bayes_core::{
    harmonics::{Harmonics, direction},
    simd,
    special::{ln_gamma, softplus},
};

use super::basis::Basis;

/// No direction is farther from the grid than this many radians, over the order.
const GAP: f64 = 0.2;

pub(super) struct Positive {
    pub size: usize,
    /// The directions that are searched for the darkest. A dipole needs none.
    grid: Option<Basis>,
}

impl Positive {
    pub fn new(order: usize) -> Self {
        let size = (order + 1).pow(2) - 1;
        let grid = (order > 1).then(|| {
            let rings = (PI * order as f64 / (GAP * 2.0_f64.sqrt())).ceil() as usize;
            let ring = |i: usize| {
                let (latitude, step) =
                    (180.0 * (i as f64 + 0.5) / rings as f64 - 90.0, 180.0 / rings as f64);
                let count = (360.0 / step
                    * (latitude.abs() - 0.5 * step).max(0.0).to_radians().cos())
                .ceil() as usize;
                (0..count).map(move |j| direction(360.0 * j as f64 / count as f64, latitude))
            };
            let (points, harmonics): (Vec<_>, _) =
                ((0..rings).flat_map(ring).collect(), Harmonics::up_to(order));
            Basis::new(size, points.len(), |i, values| harmonics.fill(points[i], values))
        });
        Self { size, grid }
    }

    /// Returns the depth, and writes its gradient.
    ///
    /// Beyond a dipole it is that on the grid, plus a margin of about 1% of the field's range. By
    /// Bernstein's inequality the field cannot fall by more than that in between.
    fn depth(&self, coefficients: &[f64], gradient: &mut [f64]) -> f64 {
        let depth = match &self.grid {
            Some(grid) => {
                let mut brightest = vec![0.0; self.size];
                let [least, most] = grid.extremes(coefficients, [gradient, &mut brightest]);
                let margin = 0.5 * (GAP.cos().recip() - 1.0);
                gradient
                    .iter_mut()
                    .zip(brightest)
                    .for_each(|(slope, bright)| *slope = margin * (bright - *slope) - *slope);
                margin * (most - least) - least
            }
            None => {
                let length = simd::dot(coefficients, coefficients).sqrt().max(1e-150);
                gradient
                    .iter_mut()
                    .zip(coefficients)
                    .for_each(|(slope, a)| *slope = DIPOLE * a / length);
                DIPOLE * length
            }
        };
        depth.max(1e-150)
    }

    /// The logarithm of the body's volume, where it has a closed form.
    pub fn ln_volume(&self) -> Option<f64> {
        self.grid.is_none().then(|| 1.5 * PI.ln() - ln_gamma(2.5) - 3.0 * DIPOLE.ln())
    }

    /// Replaces free coordinates by their coefficients.
    pub fn constrain(&self, point: &mut [f64]) {
        let depth = self.depth(&point[..self.size], &mut vec![0.0; self.size]);
        point[..self.size].iter_mut().for_each(|u| *u *= depth.tanh() / depth);
    }

    /// Returns a log-density of the coefficients, and of any parameters after them, as one of free
    /// coordinates with its Jacobian.
    pub fn pull_back<'a>(
        &'a self,
        ln_density: impl Fn(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync + 'a,
    ) -> impl FnMut(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync + 'a {
        let (size, mut parameters, mut normal) = (self.size, Vec::new(), vec![0.0; self.size]);
        move |point, gradient| {
            let depth = self.depth(&point[..size], &mut normal);
            let (tanh, across) = (depth.tanh(), (size - 1) as f64);
            let shrink = tanh / depth;
            point.clone_into(&mut parameters);
            parameters[..size].iter_mut().for_each(|u| *u *= shrink);
            let ln_density = ln_density(&parameters, gradient);

            // d shrink / d depth, by its series where the difference cancels.
            let change = if depth < 1e-4 {
                -2.0 / 3.0 * depth
            } else {
                (1.0 - tanh * tanh - shrink) / depth
            };
            let radial = change * (simd::dot(&gradient[..size], &point[..size]) + across / shrink)
                - 2.0 * tanh;
            gradient
                .iter_mut()
                .zip(&normal)
                .for_each(|(slope, normal)| *slope = shrink * *slope + radial * normal);
            let ln_jacobian =
                across * shrink.ln() + 2.0 * (2.0_f64.ln() - depth - softplus(-2.0 * depth));
            // At the wall, rounding can leave a brightness of zero or just below.
            (ln_density + ln_jacobian).max(f64::NEG_INFINITY)
        }
    }
}

/// √(3/4π), which turns the coefficients of order 1 into a dipole.
pub(super) const DIPOLE: f64 = 0.488_602_511_902_919_9;
