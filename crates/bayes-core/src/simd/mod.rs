//! Loops over slices, with vector instructions chosen at run time.
//!
//! Every result has the same bits on every processor: nothing uses fused multiply-add, and sums are
//! taken in a fixed order. To fuse several steps into one loop, write it with the [`scalar`] kernels
//! inside [`dispatch`].

pub mod scalar;

/// Partial results that a reduction keeps: enough to hide the latency of an addition.
const LANES: usize = 16;

/// Runs `work`, compiled for the widest vector instructions that this processor has.
///
/// Only code that is inlined into the call is recompiled, so mark the closure, and whatever its
/// loop calls, `#[inline(always)]`.
///
/// ```
/// use bayes_core::simd::{dispatch, scalar};
///
/// let mut values = [0.0, 1.0, 2.0];
/// dispatch(
///     #[inline(always)]
///     || values.iter_mut().for_each(|x| *x = scalar::exp(-*x * *x)),
/// );
/// assert!((values[2] - 0.018_315_638_888_734_18).abs() < 1e-17);
/// ```
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn dispatch<R, F: FnOnce() -> R>(work: F) -> R {
    work()
}

/// Replaces each value by its exponential.
pub fn exp(values: &mut [f64]) {
    map(values, scalar::exp);
}

/// Replaces each value by its natural logarithm.
pub fn ln(values: &mut [f64]) {
    map(values, scalar::ln);
}

/// Returns Σ x.
pub fn sum(values: &[f64]) -> f64 {
    reduce(values, values, |x, _| x)
}

/// Returns Σ x·y, over the length of the shorter slice.
pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    reduce(x, y, |x, y| x * y)
}

/// Returns √Σx², without overflow or underflow.
pub fn norm(values: &[f64]) -> f64 {
    match dot(values, values) {
        square if (1e-280..1e280).contains(&square) || square.is_nan() => square.sqrt(),
        _ => values.iter().filter(|&&x| x != 0.0).fold(0.0, |norm, &x| f64::hypot(norm, x)),
    }
}

/// Adds `factor` times each of `values` to `totals`.
pub fn add_scaled(totals: &mut [f64], factor: f64, values: &[f64]) {
    dispatch(
        #[inline(always)]
        move || totals.iter_mut().zip(values).for_each(|(total, x)| *total += factor * x),
    );
}

/// Returns Σ ln x, many times faster than taking each logarithm: it multiplies the significands and
/// adds the exponents. Each value adds about 1e-16 to the absolute error.
pub fn sum_ln(values: &[f64]) -> f64 {
    // Significands lie within a factor √2 of one, so a product of this many cannot overflow.
    const RUN: usize = 1024;
    values.chunks(RUN).map(|run| ln_product(run).unwrap_or_else(|| sum_each_ln(run))).sum()
}

/// Returns `None` unless every value is positive, normal and finite.
fn ln_product(values: &[f64]) -> Option<f64> {
    const WIDTH: usize = 8;
    let (mut products, mut exponents, mut odd) = ([1.0; WIDTH], [0_u64; WIDTH], [0_u64; WIDTH]);
    let (chunks, rest) = values.as_chunks::<WIDTH>();
    let mut last = [1.0; WIDTH];
    last[..rest.len()].copy_from_slice(rest);
    dispatch(
        #[inline(always)]
        || {
            for chunks in [chunks, &[last]] {
                for chunk in chunks {
                    for lane in 0..WIDTH {
                        let (significand, exponent) = scalar::split(chunk[lane]);
                        products[lane] *= significand;
                        exponents[lane] = exponents[lane].wrapping_add(exponent);
                        // One of these has its top bit set if the value is out of range.
                        let bits = chunk[lane].to_bits();
                        odd[lane] |= bits.wrapping_sub(f64::MIN_POSITIVE.to_bits())
                            | f64::MAX.to_bits().wrapping_sub(bits);
                    }
                }
            }
        },
    );
    let exponent =
        exponents.iter().sum::<u64>() as f64 - (1023 * WIDTH * (chunks.len() + 1)) as f64;
    let ln = scalar::ln(products.iter().product()) + exponent * std::f64::consts::LN_2;
    odd.iter().all(|odd| odd >> 63 == 0).then_some(ln)
}

fn sum_each_ln(values: &[f64]) -> f64 {
    values.iter().map(|&x| scalar::ln(x)).sum()
}

/// Replaces each value by `f` of it.
#[inline(always)]
pub(crate) fn map(values: &mut [f64], f: impl Fn(f64) -> f64) {
    dispatch(
        #[inline(always)]
        || {
            for x in values {
                *x = f(*x);
            }
        },
    );
}

#[inline(always)]
fn reduce(x: &[f64], y: &[f64], f: impl Fn(f64, f64) -> f64) -> f64 {
    let len = x.len().min(y.len());
    let ((x, x_rest), (y, y_rest)) = (x[..len].as_chunks::<LANES>(), y[..len].as_chunks::<LANES>());
    let rest = x_rest.iter().zip(y_rest).fold(0.0, |total, (&x, &y)| total + f(x, y));
    if x.is_empty() {
        return rest;
    }
    let lanes = dispatch(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (x, y) in x.iter().zip(y) {
                for lane in 0..LANES {
                    lanes[lane] += f(x[lane], y[lane]);
                }
            }
            lanes
        },
    );
    let [a, b, c, d] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]));
    (a + c) + (b + d) + rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const EDGES: [f64; 16] = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        5e-324,
        1e-310,
        f64::MIN_POSITIVE,
        f64::MAX,
        709.78,
        709.79,
        -708.5,
        -745.1,
        -745.2,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];

    fn agrees(got: f64, want: f64) -> bool {
        let slack = (2.0 * f64::EPSILON * want.abs()).max(5e-324);
        got == want
            || (want.is_finite() && (got - want).abs() <= slack)
            || (got.is_nan() && want.is_nan())
    }

    fn check_kernels(values: &[f64]) {
        let (mut exps, mut lns) = (values.to_vec(), values.to_vec());
        exp(&mut exps);
        ln(&mut lns);
        for ((&x, exp), ln) in values.iter().zip(exps).zip(lns) {
            assert!(agrees(exp, x.exp()), "exp({x:e}) = {exp:e}");
            assert!(agrees(ln, x.ln()), "ln({x:e}) = {ln:e}");
            assert!(agrees(scalar::ln_1p(x), x.ln_1p()), "ln_1p({x:e})");
            for (got, want) in [(scalar::sin(x), x.sin()), (scalar::cos(x), x.cos())] {
                let is_near = x.abs() > 8e8 && (got - want).abs() <= 2.0 * f64::EPSILON * x.abs();
                assert!(agrees(got, want) || is_near && got.abs() <= 1.0, "{x:e}: {got} vs {want}");
            }
            // The direct calls are compiled without the wider instructions.
            assert!(exp.is_nan() || exp.to_bits() == scalar::exp(x).to_bits());
            assert!(ln.is_nan() || ln.to_bits() == scalar::ln(x).to_bits());
        }
    }

    #[test]
    fn kernels_are_right_at_the_edges() {
        check_kernels(&EDGES);
        check_kernels(&[1.0, 2.0, 3.0, 1e6].map(|turns| turns * std::f64::consts::FRAC_PI_2));
    }

    #[test]
    fn a_sum_of_logarithms_handles_every_kind_of_value() {
        for x in EDGES {
            let mut values = vec![3.0; 21];
            values[9] = x;
            let (got, want) = (sum_ln(&values), 20.0 * 3.0_f64.ln() + x.ln());
            assert!(agrees(got, want) || (got - want).abs() < 1e-12, "{x:e}: {got} vs {want}");
        }
        assert_eq!(sum_ln(&[]), 0.0);
        assert!((sum_ln(&[1.414; 5000]) / (5000.0 * 1.414_f64.ln()) - 1.0).abs() < 1e-14);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn kernels_match_the_standard_library(
            wide in prop::collection::vec(prop::num::f64::ANY, 40),
            moderate in prop::collection::vec(-750.0..750.0_f64, 40),
            small in prop::collection::vec(-1.0..2.0_f64, 40),
        ) {
            check_kernels(&[wide, moderate, small].concat());
        }

        #[test]
        fn reductions_match_plain_loops(x in prop::collection::vec(0.01..9.0_f64, 0..200)) {
            let plain = |f: fn(f64) -> f64| x.iter().map(|&x| f(x)).sum::<f64>();
            prop_assert!((sum(&x) - plain(|x| x)).abs() < 1e-11);
            prop_assert!((dot(&x, &x) - plain(|x| x * x)).abs() < 1e-10);
            prop_assert!((sum_ln(&x) - plain(f64::ln)).abs() < 1e-11);
        }
    }
}
