//! Combinations of logarithms and exponentials that lose digits when written plainly.

use std::f64::consts::LN_2;

/// Returns 1/(1 + e⁻ˣ).
#[inline]
pub fn logistic(x: f64) -> f64 {
    let odds = (-x.abs()).exp();
    (if x < 0.0 { odds } else { 1.0 }) / (1.0 + odds)
}

/// Returns ln(p/(1 − p)), the inverse of [`logistic`].
#[inline]
pub fn logit(p: f64) -> f64 {
    xsf::logit(p)
}

/// Returns ln(1 + eˣ).
#[inline]
pub fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// Returns x ln y, which is 0 whenever `x` is.
#[inline]
pub fn xlogy(x: f64, y: f64) -> f64 {
    if x == 0.0 && !y.is_nan() { 0.0 } else { x * y.ln() }
}

/// Returns x ln(1 + y), which is 0 whenever `x` is.
#[inline]
pub fn xlog1py(x: f64, y: f64) -> f64 {
    if x == 0.0 && !y.is_nan() { 0.0 } else { x * y.ln_1p() }
}

/// Returns ln(x/y) for positive numbers, however close together or far apart.
#[inline]
pub fn ln_ratio(x: f64, y: f64) -> f64 {
    match x / y {
        ratio if (0.5..2.0).contains(&ratio) => ((x - y) / y).ln_1p(),
        ratio if ratio.is_normal() => ratio.ln(),
        _ => x.ln() - y.ln(),
    }
}

/// Returns ln(eᵃ + eᵇ).
#[inline]
pub fn ln_add_exp(a: f64, b: f64) -> f64 {
    if a == b { a + LN_2 } else { a.max(b) + softplus(-(a - b).abs()) }
}

/// Returns ln Σ exp(`values`), which is −∞ for no values.
///
/// ```
/// let total = bayes_core::special::ln_sum_exp(&[-1000.0, -1000.0]);
/// assert!((total - (2f64.ln() - 1000.0)).abs() < 1e-12);
/// ```
pub fn ln_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shift = if largest.is_finite() { largest } else { 0.0 };
    shift + values.iter().map(|value| (value - shift).exp()).sum::<f64>().ln()
}

/// Returns ln(1 − eˣ) for `x ≤ 0`.
#[inline]
pub fn ln_1m_exp(x: f64) -> f64 {
    if x > -LN_2 { (-x.exp_m1()).ln() } else { (-x.exp()).ln_1p() }
}

/// Returns ln(1 + x) − x.
#[inline]
pub fn ln_1p_minus_x(x: f64) -> f64 {
    const ODD_RECIPROCALS: [f64; 16] = {
        let (mut terms, mut k) = ([0.0; 16], 0);
        while k < terms.len() {
            terms[k] = 1.0 / (2 * k + 3) as f64;
            k += 1;
        }
        terms
    };
    if !(-0.5..=1.0).contains(&x) {
        return x.ln_1p() - x;
    }
    // ln(1 + x) = 2 artanh v, whose first term is taken from x by hand.
    let v = x / (2.0 + x);
    let series = match v * v {
        square if square < 1e-3 => polynomial(&ODD_RECIPROCALS[..5], square),
        square => polynomial(&ODD_RECIPROCALS, square),
    };
    v * (2.0 * v * v * series - x)
}

/// Evaluates the polynomial whose coefficients start with the constant.
#[inline]
pub(crate) fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    // Two terms at a step halve the chain of dependent operations.
    let pairs = coefficients.chunks_exact(2);
    let top = pairs.remainder().first().copied().unwrap_or(0.0);
    pairs.rev().fold(top, |sum, pair| sum * (x * x) + (pair[0] + pair[1] * x))
}
