//! Powers of a probability and of its complement, in a form that can be vectorised.

use bayes_core::simd::scalar;

/// Beyond these log-odds a probability is held still, so that it is never quite 0 or 1.
const FARTHEST: f64 = 200.0;

/// A probability and its complement, each with all its digits.
pub type Chances = [f64; 2];

/// Returns the chances with these log-odds, and the logarithms of the factors by which each would
/// be smaller if it were not held still.
#[inline(always)]
pub fn chances(ln_odds: f64) -> (Chances, [f64; 2]) {
    let held = ln_odds.clamp(-FARTHEST, FARTHEST);
    let odds = scalar::exp(held);
    let rest = (1.0 + odds).recip();
    ([odds * rest, rest], [(ln_odds - held).min(0.0), (held - ln_odds).min(0.0)])
}

/// pᵃ(1 − p)ᵇ, relative to its peak, with no cancellation however large the shapes are.
#[derive(Debug, Clone, Copy)]
pub struct BetaKernel {
    pub shapes: [f64; 2],
    /// The mean of the beta distribution of these shapes, which is where the kernel peaks.
    pub centre: Chances,
    inverses: [f64; 2],
}

impl BetaKernel {
    pub fn new(a: f64, b: f64) -> Self {
        let centre = [a, b].map(|shape| shape / (a + b));
        Self { shapes: [a, b], centre, inverses: centre.map(f64::recip) }
    }

    /// The variance of the beta distribution.
    pub fn variance(&self) -> f64 {
        self.centre[0] * self.centre[1] / (self.shapes[0] + self.shapes[1] + 1.0)
    }

    /// The kernel's logarithm, with each of its two powers lowered by `less`.
    #[inline(always)]
    pub fn ln_at(&self, [p, q]: Chances, less: [f64; 2]) -> f64 {
        let miss = if self.centre[0] < 0.5 { p - self.centre[0] } else { self.centre[1] - q };
        (self.shapes[0] - less[0]) * ln_ratio(p * self.inverses[0], miss * self.inverses[0])
            + (self.shapes[1] - less[1]) * ln_ratio(q * self.inverses[1], -miss * self.inverses[1])
    }
}

/// The logarithm of a `ratio`, corrected near 1 by its `excess` over 1, which has more digits.
#[inline(always)]
fn ln_ratio(ratio: f64, excess: f64) -> f64 {
    let lost = (excess - (ratio - 1.0)) * (2.0 - ratio);
    scalar::ln(ratio.max(f64::MIN_POSITIVE)) + if (ratio - 1.0).abs() < 0.1 { lost } else { 0.0 }
}
