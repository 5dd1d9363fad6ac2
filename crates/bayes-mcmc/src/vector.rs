//! Loops over short vectors, made to be inlined into a kernel's `simd::dispatch`. The core's own
//! reductions suit long ones. Sums have a fixed order, so results do not depend on the processor.

use bayes_core::random::Stream;
use rand::RngExt;
use rand_distr::StandardNormal;

const LANES: usize = 4;

/// Σ x².
#[inline(always)]
pub(crate) fn squared_norm(x: &[f64]) -> f64 {
    dots([x], x)[0]
}

/// The product of each of `rows` with `y`, in one pass.
#[inline(always)]
pub(crate) fn dots<const N: usize>(rows: [&[f64]; N], y: &[f64]) -> [f64; N] {
    let (chunks, rest) = y.as_chunks::<LANES>();
    let mut row_chunks: [&[[f64; LANES]]; N] = [&[]; N];
    for row in 0..N {
        row_chunks[row] = &rows[row].as_chunks().0[..chunks.len()];
    }
    let mut sums = [[0.0; LANES]; N];
    for (at, y) in chunks.iter().enumerate() {
        for row in 0..N {
            for lane in 0..LANES {
                sums[row][lane] += row_chunks[row][at][lane] * y[lane];
            }
        }
    }
    let mut totals = [0.0; N];
    for row in 0..N {
        // Hiding the sums keeps the compiler from pairing up lanes across the loop above.
        let [a, b, c, d] = std::hint::black_box(sums[row]);
        totals[row] = (a + c) + (b + d);
        for (x, y) in rows[row][y.len() - rest.len()..].iter().zip(rest) {
            totals[row] += x * y;
        }
    }
    totals
}

/// y += a·x.
#[inline(always)]
pub(crate) fn add_scaled(y: &mut [f64], a: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += a * x;
    }
}

/// Sets `out` to `f` of the matching elements of `x` and `y`.
#[inline(always)]
pub(crate) fn zip_into(out: &mut [f64], x: &[f64], y: &[f64], f: impl Fn(f64, f64) -> f64) {
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *out = f(x, y);
    }
}

/// out = M·v, for a square matrix stored by rows.
#[inline(always)]
pub(crate) fn project(rows: &[f64], v: &[f64], out: &mut [f64]) {
    let row = |at: usize| &rows[at * v.len()..][..v.len()];
    let (blocks, rest) = out.as_chunks_mut::<4>();
    for (block, at) in blocks.iter_mut().zip((0..).step_by(4)) {
        *block = dots([row(at), row(at + 1), row(at + 2), row(at + 3)], v);
    }
    for (out, at) in rest.iter_mut().zip(4 * blocks.len()..) {
        [*out] = dots([row(at)], v);
    }
}

/// out = Mᵀ·v, for a square matrix stored by rows.
#[inline(always)]
pub(crate) fn combine(rows: &[f64], v: &[f64], out: &mut [f64]) {
    let len = out.len();
    let row = |at: usize| &rows[at * len..][..len];
    let (blocks, rest) = v.as_chunks::<4>();
    out.fill(0.0);
    for (w, at) in blocks.iter().zip((0..).step_by(4)) {
        let (a, b, c, d) = (row(at), row(at + 1), row(at + 2), row(at + 3));
        for i in 0..len {
            out[i] += (w[0] * a[i] + w[1] * b[i]) + (w[2] * c[i] + w[3] * d[i]);
        }
    }
    for (&weight, at) in rest.iter().zip(4 * blocks.len()..) {
        add_scaled(out, weight, row(at));
    }
}

/// x − y.
pub(crate) fn difference(x: &[f64], y: &[f64]) -> Vec<f64> {
    x.iter().zip(y).map(|(x, y)| x - y).collect()
}

/// The mean of one or more values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    sum / count
}

/// Fills `out` with standard normal draws.
pub(crate) fn fill_normal(out: &mut [f64], rng: &mut Stream) {
    out.fill_with(|| rng.sample(StandardNormal));
}
