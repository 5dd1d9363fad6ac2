//! A binned Gaussian kernel estimate of the density of draws (Silverman 1986).

use crate::Interval;

const BINS: usize = 512;
/// The grid reaches this many interquartile ranges beyond the quartiles, or to the last draw.
const REACH: f64 = 10.0;

#[derive(Debug)]
pub(super) struct KernelDensity {
    grid: Interval,
    bandwidth: f64,
    heights: Vec<f64>,
}

impl KernelDensity {
    pub fn new(sorted: &[f64], quartiles: Interval, sd: f64) -> Self {
        let spread = if quartiles.is_empty() { sd } else { quartiles.width() };
        let reach = Interval::new(quartiles.low - REACH * spread, quartiles.high + REACH * spread);
        let grid = Interval::new(sorted[0], sorted[sorted.len() - 1]).intersect(reach);
        let bandwidth = 0.9 * sd.min(spread / 1.34) * (sorted.len() as f64).powf(-0.2);
        let mut estimate = Self { grid, bandwidth, heights: vec![0.0; BINS] };
        if grid.is_empty() {
            estimate.heights[0] = f64::INFINITY;
            return estimate;
        }

        let mut counts = vec![0.0; BINS];
        sorted.iter().filter_map(|&x| estimate.bin(x)).for_each(|bin| counts[bin] += 1.0);
        let bins_wide = (bandwidth / estimate.step()).clamp(0.5, BINS as f64 / 5.0);
        let radius = (4.0 * bins_wide) as isize;
        let kernel: Vec<f64> =
            (-radius..=radius).map(|i| (-0.5 * (i as f64 / bins_wide).powi(2)).exp()).collect();
        let total = kernel.iter().sum::<f64>() * sorted.len() as f64;
        // Reflection at the ends keeps the height of a density that stops at a bound.
        let reflected =
            |i: isize| if i < 0 { -1 - i } else { i.min(2 * BINS as isize - 1 - i) } as usize;
        let padded: Vec<f64> =
            (-radius..BINS as isize + radius).map(|i| counts[reflected(i)]).collect();
        let step = estimate.step();
        estimate.heights = padded
            .windows(kernel.len())
            .map(|near| crate::simd::dot(near, &kernel) / total / step)
            .collect();
        estimate
    }

    fn step(&self) -> f64 {
        self.grid.width() / BINS as f64
    }

    fn bin(&self, x: f64) -> Option<usize> {
        self.grid.contains(x).then(|| (((x - self.grid.low) / self.step()) as usize).min(BINS - 1))
    }

    pub fn at(&self, x: f64) -> f64 {
        self.bin(x).map_or(0.0, |bin| self.heights[bin])
    }

    /// The highest point, or the end of `support` if that is within the estimate's resolution.
    pub fn mode(&self, support: Interval) -> f64 {
        let highest =
            (0..BINS).max_by(|&a, &b| self.heights[a].total_cmp(&self.heights[b])).unwrap_or(0);
        let mode = self.grid.low + (highest as f64 + 0.5) * self.step();
        [support.low, support.high]
            .into_iter()
            .find(|end| (mode - end).abs() < self.bandwidth)
            .unwrap_or(mode)
    }

    /// The stretches in which the `count` draws of highest density lie.
    pub fn pieces_holding(&self, sorted: &[f64], count: usize) -> Vec<Interval> {
        let mut heights: Vec<f64> = sorted.iter().map(|&x| self.at(x)).collect();
        let cut = *heights.select_nth_unstable_by(sorted.len() - count, f64::total_cmp).1;
        let mut pieces: Vec<Interval> = Vec::new();
        let mut last_bin = 0;
        for (x, bin) in sorted.iter().filter_map(|&x| Some((x, self.bin(x)?))) {
            if self.heights[bin] < cut {
                continue;
            }
            // A dip that stays above half the cut is taken for noise.
            let joined = self.heights[last_bin..bin].iter().all(|&height| height >= 0.5 * cut);
            match pieces.last_mut() {
                Some(piece) if joined => piece.high = x,
                _ => pieces.push(Interval::new(x, x)),
            }
            last_bin = bin;
        }
        // Where the cut is at the level of single draws, the pieces say nothing.
        let lone_draw = 1.0 / (sorted.len() as f64 * self.bandwidth);
        if cut < 10.0 * lone_draw { Vec::new() } else { pieces }
    }
}
