//! The coefficients that keep the brightness positive, as the image of all of ℝⁿ.
//!
//! They form a convex body, `depth(a) < 1`, where the depth is how far the darkest direction lies
//! below the mean. Depth is proportional to length along any ray, so bending it towards 1 with a
//! tanh maps ℝⁿ onto the body, and no sampler ever meets its wall.

use std::f64::consts::PI;

use bayes_core::{
    harmonics::{Harmonics, direction},
    simd,
    special::softplus,
};

use super::{HIGHEST_ORDER, basis::Basis};
use crate::evidence::Estimate;

/// No direction is farther from the grid than this many radians, over the order.
const GAP: f64 = 0.2;
/// The depth up to which the map is the identity, so that far from the wall the grid is not searched.
const KNEE: f64 = 0.75;

/// The share of the field's range by which it can fall between the grid's directions, by Bernstein's
/// inequality: (1/cos GAP − 1)/2.
const MARGIN: f64 = 0.010_169_422_470_596_4;
/// The logarithm of the body's volume at each order, with its error. That of a dipole is a ball's. The
/// others are the evidence that one event gives when they are set to zero, as tests show to order 4.
const LN_VOLUMES: [(f64, f64); HIGHEST_ORDER] = [
    (3.581_029_895_752_953, 0.0),
    (6.474, 0.0031),
    (7.782, 0.0089),
    (7.098, 0.023),
    (3.811, 0.043),
    (-2.106, 0.081),
];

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

    /// Returns the depth, and writes its gradient; or returns nothing if it is below the knee.
    ///
    /// Beyond a dipole it is that on the grid, plus the margin.
    fn depth(&self, coefficients: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let amplitude = |l: usize| {
            let own = &coefficients[l * l - 1..l * (l + 2)];
            ((2 * l + 1) as f64 / (4.0 * PI) * simd::dot(own, own)).sqrt()
        };
        if (1.0 + 2.0 * MARGIN) * (1..=self.size.isqrt()).map(amplitude).sum::<f64>() <= KNEE {
            return None;
        }
        let depth = match &self.grid {
            Some(grid) => {
                let mut brightest = vec![0.0; self.size];
                let [least, most] = grid.extremes(coefficients, [gradient, &mut brightest]);

                gradient
                    .iter_mut()
                    .zip(brightest)
                    .for_each(|(slope, bright)| *slope = MARGIN * (bright - *slope) - *slope);
                MARGIN * (most - least) - least
            }
            None => {
                let length = simd::dot(coefficients, coefficients).sqrt();
                gradient
                    .iter_mut()
                    .zip(coefficients)
                    .for_each(|(slope, a)| *slope = DIPOLE * a / length);
                DIPOLE * length
            }
        };
        (depth > KNEE).then_some(depth)
    }

    /// How far a depth lies beyond the knee, and the factor by which the map shrinks it.
    fn bend(depth: f64) -> (f64, f64) {
        let beyond = (depth - KNEE) / (1.0 - KNEE);
        (beyond, (KNEE + (1.0 - KNEE) * beyond.tanh()) / depth)
    }

    /// The logarithm of the volume over which the prior is spread.
    pub fn ln_volume(&self) -> Estimate {
        let (ln, error) = LN_VOLUMES[self.size.isqrt() - 1];
        Estimate { ln, error }
    }

    /// Replaces free coordinates by their coefficients.
    pub fn constrain(&self, point: &mut [f64]) {
        let shrink = self
            .depth(&point[..self.size], &mut vec![0.0; self.size])
            .map_or(1.0, |depth| Self::bend(depth).1);
        point[..self.size].iter_mut().for_each(|u| *u *= shrink);
    }

    /// Returns a log-density of the coefficients, and of any parameters after them, as one of free
    /// coordinates with its Jacobian.
    pub fn pull_back<'a>(
        &'a self,
        ln_density: impl Fn(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync + 'a,
    ) -> impl FnMut(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync + 'a {
        let (size, mut parameters, mut normal) = (self.size, Vec::new(), vec![0.0; self.size]);
        move |point, gradient| {
            let Some(depth) = self.depth(&point[..size], &mut normal) else {
                return ln_density(point, gradient).max(f64::NEG_INFINITY);
            };
            let (beyond, shrink) = Self::bend(depth);
            let (tanh, across) = (beyond.tanh(), (size - 1) as f64);
            point.clone_into(&mut parameters);
            parameters[..size].iter_mut().for_each(|u| *u *= shrink);
            let ln_density = ln_density(&parameters, gradient);

            // d shrink / d depth.
            let change = (1.0 - tanh * tanh - shrink) / depth;
            let radial = change * (simd::dot(&gradient[..size], &point[..size]) + across / shrink)
                - 2.0 * tanh / (1.0 - KNEE);
            gradient
                .iter_mut()
                .zip(&normal)
                .for_each(|(slope, normal)| *slope = shrink * *slope + radial * normal);
            let ln_jacobian =
                across * shrink.ln() + 2.0 * (2.0_f64.ln() - beyond - softplus(-2.0 * beyond));
            // At the wall, rounding can leave a brightness of zero or just below.
            (ln_density + ln_jacobian).max(f64::NEG_INFINITY)
        }
    }
}

/// √(3/4π), which turns the coefficients of order 1 into a dipole.
pub(super) const DIPOLE: f64 = 0.488_602_511_902_919_9;
