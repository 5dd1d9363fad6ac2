//! Effective sample size and R̂ of chains that are already split and transformed.

use bayes_core::simd;
use ndarray::ArrayView2;
use realfft::RealFftPlanner;

/// Lags up to which direct sums are cheaper than a Fourier transform.
const DIRECT_LAGS: usize = 200;

/// Returns the effective sample size for the mean of `values`, which has a row for each chain. The
/// chains are split in half, but not rank-normalised. NaN for chains of under four draws.
///
/// ```
/// use bayes_mcmc::{ess, ndarray::Array2};
///
/// // Chains that stay at 0 and at 1 are worth about one draw a half.
/// let apart = Array2::from_shape_fn((2, 100), |(chain, _)| chain as f64);
/// assert!(ess(apart.view()) < 4.0);
/// ```
pub fn ess(values: ArrayView2<f64>) -> f64 {
    let len = values.ncols();
    if len < 4 {
        return f64::NAN;
    }
    Halves::new(split(values.iter().copied().collect(), len), len / 2).ess()
}

/// Drops the middle draw of chains of odd length `len`, so that they divide into equal halves.
pub(super) fn split(mut values: Vec<f64>, len: usize) -> Vec<f64> {
    if len % 2 == 1 {
        for chain in 0..values.len() / len {
            let (from, to, half) = (chain * len, chain * (len - 1), len / 2);
            values.copy_within(from..from + half, to);
            values.copy_within(from + half + 1..from + len, to + half);
        }
        values.truncate(values.len() / len * (len - 1));
    }
    values
}

/// The mean, and the unbiased variance.
pub(crate) fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let rough = simd::sum(values) / count;
    let (sum, squares) = (values.iter().map(|x| x - rough))
        .fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    (rough + sum / count, (squares - sum * sum / count).max(0.0) / (count - 1.0))
}

/// Half-chains of equal length, each centred on its own mean.
pub(super) struct Halves {
    centred: Vec<f64>,
    len: usize,
    pub means: Vec<f64>,
    /// The mean of the variances within the halves.
    within: f64,
    /// The estimate of the variance that also counts differences between the halves.
    total: f64,
}

impl Halves {
    pub fn new(mut values: Vec<f64>, len: usize) -> Self {
        let centre = |half: &mut [f64]| {
            let mean = simd::sum(half) / len as f64;
            half.iter_mut().for_each(|x| *x -= mean);
            mean
        };
        let means: Vec<f64> = values.chunks_exact_mut(len).map(centre).collect();
        let spread = simd::dot(&values, &values) / values.len() as f64;
        let within = spread * len as f64 / (len - 1) as f64;
        Self { total: spread + moments(&means).1, within, centred: values, len, means }
    }

    pub fn rhat(&self) -> f64 {
        (self.total / self.within).sqrt()
    }

    /// Geyer's (1992) initial monotone sequence estimator, truncated as in Stan and ArviZ.
    pub fn ess(&self) -> f64 {
        let count = self.centred.len() as f64;
        if self.total == 0.0 {
            return count;
        }
        let mut all_lags = None;
        let mut correlation = |lag: usize| {
            let products = if lag < DIRECT_LAGS {
                self.halves().map(|half| simd::dot(half, &half[lag..])).sum()
            } else {
                all_lags.get_or_insert_with(|| self.lagged_products())[lag]
            };
            1.0 - (self.within - products / count) / self.total
        };
        let (mut even, mut pair) = (1.0, 1.0 + correlation(1));
        let (mut sum, mut least, mut lag) = (0.0, f64::INFINITY, 2);
        while lag + 2 < self.len && pair > 0.0 {
            least = least.min(pair);
            sum += least;
            even = correlation(lag);
            pair = even + correlation(lag + 1);
            lag += 2;
        }
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        count / (2.0 * sum - 1.0 + last).max(1.0 / count.log10())
    }

    fn halves(&self) -> impl Iterator<Item = &[f64]> {
        self.centred.chunks_exact(self.len)
    }

    /// Σ xₜ·xₜ₊ₖ over all the halves, for every lag k.
    fn lagged_products(&self) -> Vec<f64> {
        let size = (2 * self.len).next_power_of_two();
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let mut padded = forward.make_input_vec();
        let (mut spectrum, mut power) = (forward.make_output_vec(), forward.make_output_vec());
        for half in self.halves() {
            padded[..self.len].copy_from_slice(half);
            padded[self.len..].fill(0.0);
            forward.process(&mut padded, &mut spectrum).expect("the plan made the buffers");
            power.iter_mut().zip(&spectrum).for_each(|(p, x)| p.re += x.norm_sqr() / size as f64);
        }
        inverse.process(&mut power, &mut padded).expect("the spectrum is real");
        padded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fourier_transform_gives_the_direct_sums() {
        let halves = Halves::new((0..600).map(|i| f64::from(i * i % 97)).collect(), 300);
        let products = halves.lagged_products();
        for lag in [0, 1, 150, 299] {
            let direct: f64 = halves.halves().map(|half| simd::dot(half, &half[lag..])).sum();
            assert!((products[lag] - direct).abs() < 1e-8, "lag {lag}");
        }
    }

    #[test]
    fn splitting_drops_the_middle_of_each_odd_chain() {
        let values = (0..10).map(f64::from).collect();
        assert_eq!(split(values, 5), [0.0, 1.0, 3.0, 4.0, 5.0, 6.0, 8.0, 9.0]);
    }
}
