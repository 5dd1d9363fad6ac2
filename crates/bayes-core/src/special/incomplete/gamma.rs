//! The regularised incomplete gamma function.

use super::{
    Tails,
    expansions::{NearNormal, continued_fraction, deviance, power_series, suits_power_series},
    inverse::{Probe, ln_below, refine, trivial, wilson_hilferty},
};
use crate::special::{LN_SQRT_2PI, ln_factorial, normal_deviate, stirling_remainder};

/// The regularised incomplete gamma functions P(a, x) and Q(a, x) of one shape `a > 0`.
///
/// Both tails and the inverse are good to 1e-12 for shapes from 0.5 to 1e9 and probabilities down
/// to 1e-300.
///
/// ```
/// let gamma = bayes_core::special::IncompleteGamma::new(1.0);
/// assert!((gamma.tails(2000.0).ln_upper() + 2000.0).abs() < 1e-10);
/// assert!((gamma.inverse(0.5, 0.5) - 2f64.ln()).abs() < 1e-14);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct IncompleteGamma {
    a: f64,
    /// The logarithm of the kernel at x = a.
    ln_peak: f64,
}

impl IncompleteGamma {
    /// Prepares the functions of shape `a`.
    #[inline]
    pub fn new(a: f64) -> Self {
        Self { a, ln_peak: 0.5 * a.ln() - LN_SQRT_2PI - stirling_remainder(a) }
    }

    /// Returns the shape.
    #[inline]
    pub fn shape(&self) -> f64 {
        self.a
    }

    /// Returns ln(xᵃ e⁻ˣ/Γ(a)).
    #[inline]
    pub fn ln_kernel(&self, x: f64) -> f64 {
        if x == f64::INFINITY { -x } else { self.ln_peak - deviance(self.a, x, x - self.a) }
    }

    /// Returns P(a, x) and Q(a, x).
    pub fn tails(&self, x: f64) -> Tails {
        match x {
            _ if x.is_nan() || self.ln_peak.is_nan() => Tails::UNDEFINED,
            ..=0.0 | f64::INFINITY => Tails::all_above(x <= 0.0),
            _ => self.probe(x).tails,
        }
    }

    /// Returns the `x` with P(a, x) = `below` and Q(a, x) = `above`. The two must add to 1, and
    /// the smaller sets the result.
    pub fn inverse(&self, below: f64, above: f64) -> f64 {
        if let Some(x) = trivial(below, above) {
            return x;
        }
        let a = self.a;
        // Near zero, P is a power of x.
        let power = ((ln_below(below, above) + ln_factorial(a)) / a).exp();
        let start = match power / (a + 1.0) {
            ..1e-17 => return power,
            share @ ..0.2 => power * (1.0 + share * (1.0 + 1.4 * share)),
            _ => wilson_hilferty(a, normal_deviate(below, above)).max(power),
        };
        refine(start, below, above, |x| self.probe(x))
    }

    fn probe(&self, x: f64) -> Probe {
        let (a, excess) = (self.a, x - self.a);
        let deviance = deviance(a, x, excess);
        let ln_kernel = self.ln_peak - deviance;
        let tails = if NearNormal::suits(a, deviance) {
            let (skew, ln_correction) = (a.sqrt().recip(), -stirling_remainder(a));
            NearNormal { least_shape: a, skew, bend: 0.0, ln_correction }
                .tails(deviance, excess < 0.0)
        } else if suits_power_series(a, excess) {
            Tails::new(true, power_series(a, x, 0.0), ln_kernel)
        } else if excess < 0.0 {
            let factor = continued_fraction(a / (a + 1.0) * (1.0 - excess), |k| {
                let share = x / (a + 2.0 * k - 1.0);
                let rest = (a + k) / (a + 2.0 * k + 1.0) * (1.0 - excess + 2.0 * k);
                ((a + k - 1.0) * k * share * share, k + k * share + rest)
            });
            Tails::new(true, factor, ln_kernel)
        } else {
            let term = |k| (k * (a - k), excess + 1.0 + 2.0 * k);
            Tails::new(false, continued_fraction(excess + 1.0, term), ln_kernel)
        };
        Probe { tails, ln_kernel, slope: excess, curvature: x, x: 0.0 }
    }
}
