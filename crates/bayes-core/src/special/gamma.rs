//! The gamma function, its derivatives, and differences of them that would cancel.

use super::{LN_SQRT_2PI, ln_ratio, polynomial};

/// From here on, eight terms of Stirling's series and of its derivatives reach full precision.
const ASYMPTOTIC: f64 = 10.0;
/// The Bernoulli numbers B₂, B₄, …
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];
/// The coefficients of the series for ψ: B₂ₖ/2k.
const DIGAMMA_SERIES: [f64; 8] = divided(BERNOULLI, 2);
/// The coefficients of the series for ln Γ: B₂ₖ/(2k(2k − 1)).
const STIRLING_SERIES: [f64; 8] = divided(DIGAMMA_SERIES, 1);

/// Divides the terms by `first`, `first + 2`, …
const fn divided(mut terms: [f64; 8], first: usize) -> [f64; 8] {
    let mut k = 0;
    while k < terms.len() {
        terms[k] /= (first + 2 * k) as f64;
        k += 1;
    }
    terms
}

/// Returns ln |Γ(x)|.
#[inline]
pub fn ln_gamma(x: f64) -> f64 {
    xsf::gammaln(x)
}

/// Returns ln n!, for any `n > −1`.
#[inline]
pub fn ln_factorial(n: f64) -> f64 {
    ln_gamma(n + 1.0)
}

/// Returns the logarithm of the binomial coefficient, for any `0 ≤ k ≤ n`.
pub fn ln_choose(n: f64, k: f64) -> f64 {
    if k == 0.0 || k == n { 0.0 } else { -n.ln_1p() - ln_beta(k + 1.0, n - k + 1.0) }
}

/// Returns ln B(a, b) for positive `a` and `b`.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = if a < b { (a, b) } else { (b, a) };
    if !(small > 0.0) {
        return f64::NAN;
    }
    if small < ASYMPTOTIC {
        return ln_gamma(small) - ln_gamma_ratio(large, small);
    }
    let remainders = stirling_remainder(a) + stirling_remainder(b) - stirling_remainder(a + b);
    LN_SQRT_2PI - 0.5 * small.ln() + remainders
        - small * (large / small).ln_1p()
        - (large - 0.5) * (small / large).ln_1p()
}

/// Returns ln Γ(x + step) − ln Γ(x), for positive `x` and `x + step`.
pub fn ln_gamma_ratio(x: f64, step: f64) -> f64 {
    let end = x + step;
    if x.min(end) < ASYMPTOTIC {
        return ln_gamma(end) - ln_gamma(x);
    }
    (x - 0.5) * (step / x).ln_1p()
        + step * (end.ln() - 1.0)
        + (stirling_remainder(end) - stirling_remainder(x))
}

/// Returns ln Γ(x) − (x − ½) ln x + x − ½ ln 2π, which is about 1/(12x), for `x > 0`.
#[inline]
pub fn stirling_remainder(x: f64) -> f64 {
    if x < ASYMPTOTIC {
        return ln_gamma(x) - (x - 0.5) * x.ln() + x - LN_SQRT_2PI;
    }
    let inverse = x.recip();
    inverse * polynomial(&STIRLING_SERIES, inverse * inverse)
}

/// Returns ψ(x), the derivative of [`ln_gamma`].
#[inline]
pub fn digamma(x: f64) -> f64 {
    xsf::digamma(x)
}

/// Returns ln x − ψ(x), which is about 1/(2x), for `x > 0`.
pub(crate) fn ln_minus_digamma(x: f64) -> f64 {
    if x < ASYMPTOTIC {
        return x.ln() - digamma(x);
    }
    let inverse = x.recip();
    inverse * (0.5 + inverse * polynomial(&DIGAMMA_SERIES, inverse * inverse))
}

/// Returns ψ(x + step) − ψ(x), for positive `x` and `x + step`.
pub(crate) fn digamma_difference(x: f64, step: f64) -> f64 {
    let ln_growth = if step.abs() < x { (step / x).ln_1p() } else { ln_ratio(x + step, x) };
    ln_growth + (ln_minus_digamma(x) - ln_minus_digamma(x + step))
}

/// Returns ψ′(x).
pub fn trigamma(x: f64) -> f64 {
    if x > 0.0 {
        return trigamma_excess(x) + x.recip();
    }
    // The reflection formula, with the period taken out so that the poles are exact.
    let pi = std::f64::consts::PI;
    (pi / (pi * x.fract()).sin()).powi(2) - trigamma_excess(1.0 - x) - (1.0 - x).recip()
}

/// Returns ψ′(x) − 1/x, which is about 1/(2x²), for `x > 0`.
pub fn trigamma_excess(mut x: f64) -> f64 {
    if !(x > 0.0) {
        return f64::NAN;
    }
    let mut sum = 0.0;
    while x < ASYMPTOTIC {
        sum += (x * x * (x + 1.0)).recip();
        x += 1.0;
    }
    let inverse = x.recip();
    sum + inverse * inverse * (0.5 + inverse * polynomial(&BERNOULLI, inverse * inverse))
}

/// Returns the derivative of [`digamma`] of the given `order`.
pub fn polygamma(order: u32, x: f64) -> f64 {
    match order {
        0 => digamma(x),
        1 => trigamma(x),
        _ => xsf::polygamma(order, x),
    }
}
