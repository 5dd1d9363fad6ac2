//! The probability of a count whose mean is the sum of a known part and an unknown one.

use bayes_core::{Univariate, dist::Gamma, quadrature::Peak, special::IncompleteGamma};

/// The share of an integral that may be left out.
const NEGLIGIBLE: f64 = 1e-10;
/// Enough steps to cross the logarithms of all doubles.
const MOST_STEPS: usize = 8000;

/// ∫ Poisson(count | known + t) · weight(t) dt over t > 0, for any count above −1.
///
/// The trapezoidal rule in ln t, centred on the peak, converges exponentially. It is good to about
/// 1e-9 with 15 to 100 points, whatever the size of the counts.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fold {
    count: f64,
    poisson: IncompleteGamma,
    shape: f64,
    /// The weight's rate, plus one for the Poisson's own exponential.
    decay: f64,
    weight: Option<Gamma>,
}

impl Fold {
    /// Takes the weight to be the density of a gamma distribution.
    pub fn gamma(count: f64, shape: f64, scale: f64) -> Self {
        let weight = Gamma::new(shape, scale.recip()).ok();
        Self { shape, decay: 1.0 + scale.recip(), weight, ..Self::flat(count) }
    }

    /// Takes the weight to be one.
    pub fn flat(count: f64) -> Self {
        Self {
            count,
            poisson: IncompleteGamma::new(count + 1.0),
            shape: 1.0,
            decay: 1.0,
            weight: None,
        }
    }

    /// The top of the integrand in ln t, which is the root of a quadratic.
    pub fn peak(&self, known: f64) -> Peak {
        let Self { count, shape, decay, .. } = *self;
        let linear = decay * known - shape - count;
        let root = linear.hypot(2.0 * (decay * shape).sqrt() * known.sqrt());
        let at = if linear > 0.0 {
            2.0 * shape * (known / (root + linear))
        } else {
            (root - linear) / (2.0 * decay)
        };
        Peak { at, width: at / (shape + count * (at / (known + at)).powi(2)).sqrt() }
    }

    pub fn ln_integrand(&self, known: f64, t: f64) -> f64 {
        let ln_weight = self.weight.map_or(0.0, |weight| weight.ln_pdf(t));
        self.poisson.ln_kernel(known + t) - (known + t).ln() + ln_weight
    }

    pub fn ln_integral(&self, known: f64) -> f64 {
        self.with_average(known, f64::INFINITY, |_| 1.0).0
    }

    /// Returns the logarithm of the integral, and the average under its integrand of a smooth
    /// `factor` that is nearly constant for t well below `finest`. Both are NaN if the rule fails.
    pub fn with_average(&self, known: f64, finest: f64, factor: impl Fn(f64) -> f64) -> (f64, f64) {
        let Self { count, shape, decay, .. } = *self;
        let Peak { at, width } = self.peak(known);
        let step = 0.9 / ((at / width).powi(2) + 12.0).sqrt();
        let steepest = decay + count.abs() / known + finest.recip();
        // Towards t = 0 the terms become a geometric series, which is summed in closed form.
        let rest = (shape * step).exp_m1().recip();
        let (mut mass, mut weighted) = (1.0, factor(at));
        for step in [step, -step] {
            let growth = step.exp_m1();
            // Both t and t − at are followed, as each keeps digits where the other loses them.
            let (mut t, mut offset) = (at, 0.0);
            let finished = (1..MOST_STEPS).any(|i| {
                (t, offset) = (t + t * growth, offset + t * growth);
                let change = offset / (known + at);
                let ln_mean =
                    if change > -0.5 { change.ln_1p() } else { ((known + t) / (known + at)).ln() };
                let term = (shape * step * i as f64 + count * ln_mean - decay * offset).exp();
                let doubt =
                    if step > 0.0 { term } else { term * (1.0 + rest) * (t * steepest).min(1.0) };
                let done = doubt < NEGLIGIBLE * mass;
                let term = if done && step < 0.0 { term * (1.0 + rest) } else { term };
                (mass, weighted) = (mass + term, weighted + term * factor(t));
                done
            });
            if !finished {
                return (f64::NAN, f64::NAN);
            }
        }
        (self.ln_integrand(known, at) + (at * step * mass).ln(), weighted / mass)
    }
}

/// Σₖ Poisson(k | known) · wₙ₋ₖ: the same integral for a small whole count n, as a polynomial.
#[derive(Debug, Clone)]
pub(super) struct FoldedSum {
    /// Those of the powers of `known / unit`, with the unit that makes the first and last equal.
    coefficients: Vec<f64>,
    ln_unit: f64,
    unit: f64,
}

impl FoldedSum {
    /// Up to here the coefficients cannot overflow, and the sum is faster than [`Fold`].
    pub const LARGEST_COUNT: f64 = 200.0;

    /// Takes the ratios wⱼ₊₁/wⱼ for j from 0 to n − 1, which fix the sum up to a constant.
    pub fn new(ratios: impl DoubleEndedIterator<Item = f64>) -> Self {
        let falls: Vec<f64> =
            ratios.rev().zip(1..).map(|(ratio, k)| ratio * f64::from(k)).collect();
        let ln_unit = bayes_core::simd::sum_ln(&falls) / falls.len().max(1) as f64;
        let unit = ln_unit.exp();
        let mut coefficients = vec![1.0];
        falls
            .iter()
            .enumerate()
            .for_each(|(k, fall)| coefficients.push(coefficients[k] * (unit / fall)));
        Self { coefficients, ln_unit, unit }
    }

    pub fn ln_sum(&self, known: f64) -> f64 {
        let horner = |x: f64| move |sum: f64, coefficient: &f64| sum * x + coefficient;
        if known <= self.unit {
            return self.coefficients.iter().rfold(0.0, horner(known / self.unit)).ln() - known;
        }
        let ln_top = (self.coefficients.len() - 1) as f64 * (known.ln() - self.ln_unit);
        self.coefficients.iter().fold(0.0, horner(self.unit / known)).ln() + ln_top - known
    }
}
