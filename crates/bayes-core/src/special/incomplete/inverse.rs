//! Inverts a tail in the logarithm of a gamma variable, or of the odds of a beta variable.
//!
//! There the kernel is log-concave, so Newton's method on the log-tail converges from anywhere.
//! Close to the root, six terms of the inverse's own Taylor series finish in one step.

use super::Tails;
use crate::special::polynomial;

/// Far more steps than the worst start needs. Reaching it gives NaN.
const MAX_STEPS: usize = 200;

/// What one evaluation tells about the neighbourhood of a point.
pub(super) struct Probe {
    pub tails: Tails,
    pub ln_kernel: f64,
    /// The first derivative of −ln kernel.
    pub slope: f64,
    /// Its second derivative.
    pub curvature: f64,
    /// The beta variable, from which the higher derivatives follow; 0 in the gamma limit.
    pub x: f64,
}

/// Returns the positive number at which the tails are `below` and `above`.
#[inline]
pub(super) fn refine(start: f64, below: f64, above: f64, probe: impl Fn(f64) -> Probe) -> f64 {
    let (sign, target) = if below <= above { (1.0, below) } else { (-1.0, above) };
    let mut point = start.clamp(1e-300, 1e300);
    for _ in 0..MAX_STEPS {
        let here = probe(point);
        let tails = if below <= above { here.tails } else { here.tails.mirrored() };
        let newton = sign * (target - tails.lower()) / here.ln_kernel.exp();
        // The ratio of successive terms of the Taylor series, roughly.
        let ratio = newton.abs() * (here.slope.abs() + here.curvature.sqrt() + 0.3);
        let (step, error) = if ratio < 0.5 && target > f64::MIN_POSITIVE {
            (here.taylor_step(newton), 0.1 * newton.abs() * ratio.powi(6))
        } else {
            let step = here.logarithmic_step(tails.ln_lower(), target.ln());
            (sign * step, 0.01 * step.abs())
        };
        point *= step.clamp(-200.0, 200.0).exp();
        if error < 2.0 * f64::EPSILON || !point.is_normal() {
            return point;
        }
    }
    f64::NAN
}

impl Probe {
    fn taylor_step(&self, newton: f64) -> f64 {
        // The derivatives of −ln kernel, each times the matching power of the step.
        let (spread, square) = (self.x * (1.0 - self.x), newton * newton);
        let g = self.slope * newton;
        let g1 = self.curvature * square;
        let g2 = g1 * (1.0 - 2.0 * self.x) * newton;
        let g3 = g1 * (1.0 - 6.0 * spread) * square;
        let g4 = g2 * (1.0 - 12.0 * spread) * square;
        let by_power_of_g = [
            1.0 + g1 / 6.0
                + g2 / 24.0
                + (g3 + 7.0 * g1 * g1) / 120.0
                + (g4 + 25.0 * g1 * g2) / 720.0,
            0.5 + (210.0 * g1 + 66.0 * g2 + 16.0 * g3 + 127.0 * g1 * g1) / 720.0,
            (240.0 + 276.0 * g1 + 101.0 * g2) / 720.0,
            (180.0 + 326.0 * g1) / 720.0,
            1.0 / 5.0,
            1.0 / 6.0,
        ];
        newton * polynomial(&by_power_of_g, g)
    }

    /// The step towards the middle. One into the tail is shortened by the curvature, since the
    /// log-tail may be almost level here.
    fn logarithmic_step(&self, ln_tail: f64, ln_target: f64) -> f64 {
        let (rise, hazard) = (ln_target - ln_tail, (self.ln_kernel - ln_tail).exp());
        2.0 * rise / (hazard + hazard.hypot((2.0 * self.curvature * (-rise).max(0.0)).sqrt()))
    }
}

/// Returns the inverse at probabilities that are invalid or at an end, where no search is needed.
#[inline]
pub(super) fn trivial(below: f64, above: f64) -> Option<f64> {
    match (below, above) {
        _ if !(below >= 0.0 && above >= 0.0) => Some(f64::NAN),
        (0.0, _) => Some(0.0),
        (_, 0.0) => Some(f64::INFINITY),
        _ => None,
    }
}

/// Returns Wilson and Hilferty's approximation to the gamma quantile at the normal deviate `z`.
pub(super) fn wilson_hilferty(shape: f64, z: f64) -> f64 {
    let variance = (9.0 * shape).recip();
    shape * (1.0 - variance + z * variance.sqrt()).max(0.1).powi(3)
}

/// Returns ln `below`, from whichever of the two tails keeps its digits.
pub(super) fn ln_below(below: f64, above: f64) -> f64 {
    if below <= above { below.ln() } else { (-above).ln_1p() }
}
