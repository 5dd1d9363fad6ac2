//! The coefficients that keep the brightness positive, as the image of all of ℝⁿ.
//!
//! They form a convex body, `depth(a) < 1`, where the depth is how far the darkest direction lies
//! below the mean. Depth is proportional to length along any ray, so bending it towards 1 with a
//! tanh maps ℝⁿ onto the body, and no sampler ever meets its wall.

use std::f64::consts::PI;

use bayes_core::{simd, special::softplus};

use super::{HIGHEST_ORDER, darkest::Darkest};
use crate::evidence::Estimate;

/// The depth up to which the map is the identity, so that far from the wall the grid is not searched.
const KNEE: f64 = 0.75;

/// The logarithm of the body's volume at each order, with its error. That of a dipole is a ball's. The
/// others are the evidence that one event gives when they are set to zero, as tests show to order 4.
const LN_VOLUMES: [(f64, f64); HIGHEST_ORDER] = [
    (3.581_029_895_752_953, 0.0),
    (6.650, 0.0032),
    (8.156, 0.0091),
    (7.756, 0.024),
    (4.833, 0.044),
    (-0.628, 0.082),
];

pub(super) struct Positive {
    pub size: usize,
    /// A dipole needs no search.
    darkest: Option<Darkest>,
}

impl Positive {
    pub fn new(order: usize) -> Self {
        Self { size: order * (order + 2), darkest: (order > 1).then(|| Darkest::new(order)) }
    }

    /// Returns the depth, and writes its gradient; or returns nothing if it is below the knee.
    fn depth(&self, coefficients: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let amplitude = |l: usize| {
            let own = &coefficients[l * l - 1..l * (l + 2)];
            ((2 * l + 1) as f64 / (4.0 * PI) * simd::dot(own, own)).sqrt()
        };
        if (1..=self.size.isqrt()).map(amplitude).sum::<f64>() <= KNEE {
            return None;
        }
        let depth = match &self.darkest {
            Some(darkest) => darkest.depth(coefficients, KNEE, gradient)?,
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
