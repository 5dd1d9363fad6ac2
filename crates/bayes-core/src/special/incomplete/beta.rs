//! The regularised incomplete beta function.

use super::{
    Tails,
    expansions::{NearNormal, continued_fraction, deviance, power_series, suits_power_series},
    inverse::{Probe, ln_below, refine, trivial, wilson_hilferty},
};
use crate::special::{LN_SQRT_2PI, ln_beta, normal_deviate, stirling_remainder};

/// The regularised incomplete beta function Iₓ(a, b) of two positive shapes, and its complement.
///
/// A point is given as `x` or as its odds x/(1 − x), which keep their digits near both ends. Both
/// tails and the inverse are good to 1e-12 for shapes from 0.5 to 1e9 and probabilities down to
/// 1e-300.
///
/// ```
/// let beta = bayes_core::special::IncompleteBeta::new(1e8, 1e8);
/// assert!((beta.tails(0.5).lower() - 0.5).abs() < 1e-14);
/// assert!((beta.inverse(0.5, 0.5) - 0.5).abs() < 1e-14);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IncompleteBeta {
    a: f64,
    b: f64,
    /// What Stirling's formula leaves out of −ln B(a, b).
    ln_correction: f64,
    /// The logarithm of the kernel at x = a/(a + b).
    ln_peak: f64,
}

/// A point with `x + y = 1`, and its `excess` bx − ay over the mean, each to full precision.
#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
    excess: f64,
}

impl IncompleteBeta {
    /// Prepares the function of shapes `a` and `b`.
    #[inline]
    pub fn new(a: f64, b: f64) -> Self {
        let ln_correction =
            stirling_remainder(a + b) - stirling_remainder(a) - stirling_remainder(b);
        let ln_peak = 0.5 * (a / (a + b) * b).ln() - LN_SQRT_2PI + ln_correction;
        Self { a, b, ln_correction, ln_peak }
    }

    /// Returns `(a, b)`.
    #[inline]
    pub fn shapes(&self) -> (f64, f64) {
        (self.a, self.b)
    }

    /// Returns ln(xᵃ (1 − x)ᵇ/B(a, b)).
    #[inline]
    pub fn ln_kernel(&self, x: f64) -> f64 {
        self.ln_peak - self.deviance(self.point(x))
    }

    /// Returns [`ln_kernel`](Self::ln_kernel) at the point with these `odds`.
    #[inline]
    pub fn ln_kernel_at_odds(&self, odds: f64) -> f64 {
        if odds == f64::INFINITY {
            return -odds;
        }
        self.ln_peak - self.deviance(self.point_at_odds(odds))
    }

    /// Returns Iₓ(a, b) and its complement.
    pub fn tails(&self, x: f64) -> Tails {
        match x {
            ..=0.0 | 1.0.. => Tails::all_above(x <= 0.0),
            _ => self.probe(self.point(x)).tails,
        }
    }

    /// Returns [`tails`](Self::tails) at the point with these `odds`.
    pub fn tails_at_odds(&self, odds: f64) -> Tails {
        match odds {
            ..=0.0 | f64::INFINITY => Tails::all_above(odds <= 0.0),
            _ => self.probe(self.point_at_odds(odds)).tails,
        }
    }

    /// Returns the `x` with Iₓ(a, b) = `below` and 1 − Iₓ(a, b) = `above`. The two must add to 1,
    /// and the smaller sets the result.
    pub fn inverse(&self, below: f64, above: f64) -> f64 {
        let odds = self.inverse_odds(below, above);
        if odds < 1.0 { odds / (1.0 + odds) } else { 1.0 - (1.0 + odds).recip() }
    }

    /// Returns the odds of [`inverse`](Self::inverse).
    pub fn inverse_odds(&self, below: f64, above: f64) -> f64 {
        trivial(below, above).unwrap_or_else(|| {
            let start = if self.a <= self.b {
                starting_odds(self.a, self.b, below, above)
            } else {
                starting_odds(self.b, self.a, above, below).recip()
            };
            // Odds so extreme come from the power law at an end, which is then exact.
            if !(1e-300..1e300).contains(&start) {
                return start;
            }
            refine(start, below, above, |odds| self.probe(self.point_at_odds(odds)))
        })
    }

    #[inline]
    fn point(&self, x: f64) -> Point {
        let Self { a, b, .. } = *self;
        let (total, y) = (a + b, 1.0 - x);
        let rounding = a.min(b) - (total - a.max(b));
        let excess = if x < 0.5 {
            total.mul_add(x, -a) + rounding * x
        } else {
            total.mul_add(-y, b) - rounding * y
        };
        Point { x, y, excess }
    }

    #[inline]
    fn point_at_odds(&self, odds: f64) -> Point {
        let y = (1.0 + odds).recip();
        let x = odds * y;
        let excess = match self.b.mul_add(odds, -self.a) {
            f64::INFINITY => self.b * x - self.a * y,
            scaled => scaled * y,
        };
        Point { x, y, excess }
    }

    #[inline]
    fn deviance(&self, Point { x, y, excess }: Point) -> f64 {
        let total = self.a + self.b;
        deviance(self.a, total * x, excess) + deviance(self.b, total * y, -excess)
    }

    fn probe(&self, point: Point) -> Probe {
        let (Self { a, b, ln_correction, .. }, Point { x, y, excess }) = (*self, point);
        let (total, least_shape, deviance) = (a + b, a.min(b), self.deviance(point));
        let ln_kernel = self.ln_peak - deviance;
        let tails = if ln_kernel.is_nan() {
            Tails::UNDEFINED
        } else if NearNormal::suits(least_shape, deviance) {
            let bend = total.recip();
            let skew = (b - a) * bend / (a * bend * b).sqrt();
            NearNormal { least_shape, skew, bend, ln_correction }.tails(deviance, excess < 0.0)
        } else if x < 0.2 && suits_power_series(a, excess) {
            Tails::new(true, power_series(a, total * x, x), ln_kernel)
        } else if y < 0.2 && suits_power_series(b, -excess) {
            Tails::new(false, power_series(b, total * y, y), ln_kernel)
        } else if excess < 0.0 {
            Tails::new(true, fraction(a, b, point), ln_kernel)
        } else {
            Tails::new(false, fraction(b, a, Point { x: y, y: x, excess: -excess }), ln_kernel)
        };
        Probe { tails, ln_kernel, slope: excess, curvature: total * x * y, x }
    }
}

/// The lower tail over the kernel, below the mean (DiDonato and Morris 1992, equation 40).
fn fraction(a: f64, b: f64, Point { x, y, excess }: Point) -> f64 {
    let mut inverse = (a + 1.0).recip();
    continued_fraction(a * inverse * (1.0 - excess), |k| {
        let (shared, before) = (k * (b - k) * x * inverse, a + (k - 1.0));
        let alpha = before * inverse * (before + b) * x * shared;
        inverse = (a + 2.0 * k + 1.0).recip();
        (alpha, k + shared + (a + k) * inverse * (1.0 - excess + k * (1.0 + y)))
    })
}

/// Approximates the odds of the inverse, for `a ≤ b`.
fn starting_odds(a: f64, b: f64, below: f64, above: f64) -> f64 {
    if a < 5.0 || below.min(above) < 1e-10 {
        // Near each end, the tail is a power of the distance from it.
        let ln_beta = ln_beta(a, b);
        let power_law = |a: f64, b: f64, ln_tail: f64| {
            let power = ((ln_tail + a.ln() + ln_beta) / a).exp();
            let share = power * (a + b) / (a + 1.0);
            (share < 0.2).then_some(power * (1.0 + share * (1.0 + 1.2 * share)))
        };
        if let Some(odds) = power_law(a, b, ln_below(below, above)) {
            return odds;
        }
        if let Some(odds) = power_law(b, a, ln_below(above, below)) {
            return odds.recip();
        }
    }
    let z = normal_deviate(below, above);
    let ln_odds = if a > 1.0 && z * z < 9.0 * a {
        // Abramowitz and Stegun 26.5.22.
        let (r, s) = ((2.0 * a - 1.0).recip(), (2.0 * b - 1.0).recip());
        let (mean, lambda) = (0.5 * (r + s), (z * z - 3.0) * (1.0 / 6.0));
        let shift = (r - s) * (lambda + 5.0 / 6.0 - 2.0 / 3.0 * mean);
        2.0 * (z * (mean + lambda * mean * mean).sqrt() - shift)
    } else {
        // −ln(1 − x) is close to a gamma variable.
        let scaled = wilson_hilferty(a, z) / (b + 0.5 * (a - 1.0)).max(0.5 * b);
        return scaled.min(600.0).exp_m1().max(1e-290);
    };
    a / b * ln_odds.exp()
}
