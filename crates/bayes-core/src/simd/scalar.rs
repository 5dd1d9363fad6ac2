//! Elementary functions without branches or tables, so that a loop over them can be vectorised.
//!
//! Each elementary function is within two units in the last place of the standard library's, and treats zero, negative,
//! subnormal, infinite and NaN arguments as it does.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, LOG2_E};

/// ln 2 cut to 32 bits, so that its product with any exponent is exact, and the remainder.
const LN_2_HEAD: f64 = f64::from_bits(LN_2.to_bits() & !0x1f_ffff);
const LN_2_TAIL: f64 = 1.908_214_929_270_587_7e-10;
/// π/2 as a sum. The first three parts have 24 bits, so their products with a whole number are exact.
const QUARTER_TURN: [f64; 4] =
    [1.570796251296997, 7.549789415861596e-08, 5.390302529957765e-15, 3.2820035428735005e-22];
/// Adding 1.5·2⁵² rounds to a whole number, and leaves that number in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Returns eˣ.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // Beyond these the result is 0 or ∞ anyway. NaN passes through.
    let x = x.clamp(-750.0, 710.0);
    let k = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - k * LN_2_HEAD) - k * LN_2_TAIL;
    // (eʳ − 1 − r)/r² by Taylor's series, grouped to shorten the chain of dependent steps.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let first = (1.0 / 2.0 + r * (1.0 / 6.0)) + r2 * (1.0 / 24.0 + r * (1.0 / 120.0));
    let second = (1.0 / 720.0 + r * (1.0 / 5040.0)) + r2 * (1.0 / 40320.0 + r * (1.0 / 362_880.0));
    let third = (1.0 / 3_628_800.0 + r * (1.0 / 39_916_800.0))
        + r2 * (1.0 / 479_001_600.0 + r * (1.0 / 6_227_020_800.0));
    let near_one = 1.0 + (r + r2 * (first + r4 * (second + r4 * third)));
    // 2ᵏ itself may be out of range when the result is not.
    let half = (0.5 * k + ROUNDER) - ROUNDER;
    near_one * power_of_two(half) * power_of_two(k - half)
}

/// Returns ln x.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let subnormal = x < f64::MIN_POSITIVE;
    let (significand, exponent) = split(if subnormal { x * (1_u64 << 54) as f64 } else { x });
    let bias = if subnormal { ROUNDER + 1077.0 } else { ROUNDER + 1023.0 };
    let k = f64::from_bits(ROUNDER.to_bits() | exponent) - bias;
    // ln(1 + f) = 2 atanh s, with the leading term f kept exact.
    let f = significand - 1.0;
    let s = f / (2.0 + f);
    let z = s * s;
    let (z2, z4) = (z * z, (z * z) * (z * z));
    let first = (2.0 / 3.0 + z * (2.0 / 5.0)) + z2 * (2.0 / 7.0 + z * (2.0 / 9.0));
    let second = (2.0 / 11.0 + z * (2.0 / 13.0)) + z2 * (2.0 / 15.0 + z * (2.0 / 17.0));
    let series = z * (first + z4 * (second + z4 * (2.0 / 19.0 + z * (2.0 / 21.0))));
    let ln = k * LN_2_HEAD + (f - (s * (f - series) - k * LN_2_TAIL));
    let not_positive = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let not_finite = if x > 0.0 { x } else { not_positive };
    if (x > 0.0) & (x < f64::INFINITY) { ln } else { not_finite }
}

/// Returns ln(1 + x), which keeps its digits for small x.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = (x - (sum - 1.0)) / sum;
    ln(sum) + if lost.is_nan() { 0.0 } else { lost }
}

/// Returns sin x. Beyond 8e8, it is the sine of a neighbour of x that is within two roundings of it.
#[inline(always)]
pub fn sin(x: f64) -> f64 {
    turned_sin(x, 0)
}

/// Returns cos x, as accurately as [`sin`].
#[inline(always)]
pub fn cos(x: f64) -> f64 {
    turned_sin(x, 1)
}

/// Returns sin(x + quarters·π/2).
#[inline(always)]
fn turned_sin(x: f64, quarters: u64) -> f64 {
    let rounded = x * FRAC_2_PI + ROUNDER;
    let (k, quadrant) = (rounded - ROUNDER, rounded.to_bits().wrapping_add(quarters));
    let [a, b, c, d] = QUARTER_TURN;
    let r = ((((x - k * a) - k * b) - k * c) - k * d).clamp(-1.0, 1.0);
    let (z, z2, z4) = (r * r, (r * r) * (r * r), ((r * r) * (r * r)) * ((r * r) * (r * r)));
    // Taylor's series of (r − sin r)/r³, and of (cos r − 1 + r²/2)/r⁴.
    let odd = ((1.0 / 6.0 - z * (1.0 / 120.0)) + z2 * (1.0 / 5040.0 - z * (1.0 / 362_880.0)))
        + z4 * ((1.0 / 39_916_800.0 - z * (1.0 / 6_227_020_800.0))
            + z2 * (1.0 / 1_307_674_368_000.0 - z * (1.0 / 355_687_428_096_000.0)));
    let even = ((1.0 / 24.0 - z * (1.0 / 720.0)) + z2 * (1.0 / 40320.0 - z * (1.0 / 3_628_800.0)))
        + z4 * ((1.0 / 479_001_600.0 - z * (1.0 / 87_178_291_200.0))
            + z2 * (1.0 / 20_922_789_888_000.0));
    let size = if quadrant & 1 == 0 { r - r * z * odd } else { 1.0 - (0.5 * z - z2 * even) };
    f64::from_bits(size.to_bits() ^ ((quadrant & 2) << 62))
}

/// Returns Σ cₖTₖ(x) and its derivative, by Clenshaw's recurrence.
#[inline]
pub fn chebyshev(series: &[f64], x: f64) -> (f64, f64) {
    let Some((first, rest)) = series.split_first() else { return (0.0, 0.0) };
    let (mut sums, mut slopes) = ([0.0; 2], [0.0; 2]);
    for coefficient in rest.iter().rev() {
        slopes = [2.0 * x * slopes[0] + (2.0 * sums[0] - slopes[1]), slopes[0]];
        sums = [2.0 * x * sums[0] + (coefficient - sums[1]), sums[0]];
    }
    (first + x * sums[0] - sums[1], sums[0] + x * slopes[0] - slopes[1])
}

/// Writes a positive normal number as m·2^(e − 1023) with √½ ≤ m < √2, and returns m and e.
#[inline(always)]
pub(super) fn split(x: f64) -> (f64, u64) {
    const FLOOR: u64 = FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits().wrapping_add(1.0_f64.to_bits() - FLOOR);
    (f64::from_bits((shifted & ((1 << 52) - 1)).wrapping_add(FLOOR)), shifted >> 52)
}

#[inline(always)]
fn power_of_two(k: f64) -> f64 {
    f64::from_bits((k + (ROUNDER + 1023.0)).to_bits() << 52)
}
