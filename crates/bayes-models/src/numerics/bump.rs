//! The integral of a smooth function with one peak, for the innermost loops.
//!
//! The trapezoidal rule converges exponentially on such a function, and its points can be evaluated
//! side by side. Its terms' Fourier sums tell whether it has converged. Where it has not, adaptive
//! quadrature takes over.

use std::sync::LazyLock;

use bayes_core::{
    Interval,
    quadrature::{Peak, Quadrature},
    simd,
};

const MOST_POINTS: usize = 128;
const NEWTON_STEPS: usize = 20;
/// The relative error of a rule that passes its test, and of the quadrature that stands in for it.
const TOLERANCE: f64 = 5e-9;

/// Places and weights, in widths of the peak.
struct Rule {
    offsets: Vec<f64>,
    weights: Vec<f64>,
}

/// Rules for peaks that are ever more skewed, with their long tail to the left, and one for two long
/// tails. Their steps are even near the peak, and grow exponentially along a tail.
static RULES: LazyLock<[Rule; 4]> = LazyLock::new(|| {
    // The points, their step, the last of them, and the scale and the sizes of the two tails.
    let rules = [
        (32, 0.42, 7.0, 2.0, [0.3, 0.0]),
        (40, 0.36, 6.5, 1.0, [0.1, 0.0]),
        (64, 0.2, 7.0, 1.0, [0.3, 0.0]),
        (MOST_POINTS, 0.15, 9.5, 1.5, [0.1, 0.1]),
    ];
    rules.map(|(points, step, last, scale, [left, right])| {
        let point = |i: usize| {
            let t: f64 = last - step * i as f64;
            let (down, up) = (left * (-t / scale).exp(), right * (t / scale).exp());
            (t - (down - left) + (up - right), step * (1.0 + (down + up) / scale))
        };
        let (offsets, weights) = (0..points).map(point).unzip();
        Rule { offsets, weights }
    })
});

/// A peak that has been found.
#[derive(Clone, Copy)]
struct Summit {
    at: f64,
    /// Negative if the long tail is to the right.
    width: f64,
    height: f64,
}

/// Returns the logarithm of the integral of `exp(ln_f)` over the whole line, or NaN if it fails.
///
/// The variable is a logarithm or log-odds, so that a peak well under 1 wide is nearly normal. To be
/// vectorised, `ln_f` must be `#[inline(always)]`, own what it uses, and be built of [`simd::scalar`] kernels.
pub fn ln_integral(near: Peak, ln_f: impl Fn(f64) -> f64 + Copy) -> f64 {
    let evaluate = |values: &mut [f64]| {
        simd::dispatch(
            #[inline(always)]
            || {
                // A copy cannot alias the values, so its fields stay in registers.
                let own = ln_f;
                for value in values {
                    *value = own(*value);
                }
            },
        )
    };
    let by_rule = |summit: Summit| {
        let first = [0.11, 0.3].iter().filter(|&&width| summit.width.abs() > width).count();
        RULES[first..].iter().find_map(|rule| rule.ln_integral(summit, &evaluate))
    };
    climb(near, &evaluate).and_then(by_rule).unwrap_or_else(|| {
        let adaptive = Quadrature::over(Interval::REAL).near(near.at, near.width);
        adaptive.tolerance(TOLERANCE).depth(25.0).ln_inner(ln_f)
    })
}

/// Finds the peak and its height by parabolas through three points.
fn climb(mut peak: Peak, evaluate: &dyn Fn(&mut [f64])) -> Option<Summit> {
    for _ in 0..NEWTON_STEPS {
        let mut heights = [-1.0, 0.0, 1.0, 2.0].map(|side| peak.at + side * peak.width);
        evaluate(&mut heights);
        let [left, top, right, beyond] = heights;
        let bend = Some(2.0 * top - left - right).filter(|bend| *bend > 0.0 && bend.is_finite())?;
        let (step, width) =
            (0.5 * (right - left) / bend * peak.width, (peak.width / bend.sqrt()).min(2.0));
        let settled = step.abs() < 0.5 * width && (0.6..1.6).contains(&(width / peak.width));
        peak = Peak { at: peak.at + step.clamp(-2.0, 2.0), width };
        if settled {
            let skew = left - 3.0 * (top - right) - beyond;
            return Some(Summit { at: peak.at, width: width.copysign(skew), height: top });
        }
    }
    None
}

impl Rule {
    fn ln_integral(&self, summit: Summit, evaluate: &dyn Fn(&mut [f64])) -> Option<f64> {
        let terms = &mut [0.0; MOST_POINTS][..self.offsets.len()];
        terms
            .iter_mut()
            .zip(&self.offsets)
            .for_each(|(u, offset)| *u = summit.at + summit.width * offset);
        evaluate(terms);
        terms.iter_mut().for_each(|term| *term -= summit.height);
        simd::exp(terms);
        let mut sums = [0.0; 6];
        for (terms, weights) in terms.chunks(6).zip(self.weights.chunks(6)) {
            sums.iter_mut()
                .zip(terms)
                .zip(weights)
                .for_each(|((sum, term), weight)| *sum += term * weight);
        }
        // The errors of rules with twice and three times the step. Either may vanish by chance.
        let total: f64 = sums.iter().sum();
        let halved = (sums[0] + sums[2] + sums[4]) - (sums[1] + sums[3] + sums[5]);
        let thirds = (0..3).map(|i| (3.0 * (sums[i] + sums[i + 3]) - total).abs()).sum::<f64>();
        let ends =
            terms[0] * self.weights[0] + terms[terms.len() - 1] * self.weights[terms.len() - 1];
        let converged =
            halved.abs() < 1e-5 * total && thirds < 0.02 * total && ends < TOLERANCE * total;
        converged.then(|| summit.height + (summit.width.abs() * total).ln())
    }
}

#[cfg(test)]
mod tests {
    use bayes_core::special::{ln_beta, softplus};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(400))]

        #[test]
        fn the_beta_function_is_found_from_a_rough_start(ln_shapes in [-2.0..9.0_f64, -2.0..9.0_f64], miss in -3.0..3.0_f64) {
            let [a, b] = ln_shapes.map(f64::exp);
            let near = Peak { at: (a / b).ln() + miss, width: 0.1 * miss.exp() };
            let got = ln_integral(near, |u| -a * softplus(-u) - b * softplus(u));
            prop_assert!((got - ln_beta(a, b)).abs() < 1e-8, "{got} vs {}", ln_beta(a, b));
        }
    }
}
