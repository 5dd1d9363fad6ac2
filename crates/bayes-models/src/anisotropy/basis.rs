//! The harmonics at many points, laid out for sums over them.

use bayes_core::simd;
use rayon::prelude::*;

/// Points in a block, which stays in the fastest cache.
const BLOCK: usize = 256;
/// Blocks that one thread sums. It is fixed, so that the sum does not depend on the threads.
const BLOCKS_PER_TASK: usize = 128;

#[derive(Debug, Clone)]
pub(super) struct Basis {
    /// The number of harmonics, without the constant one.
    size: usize,
    points: usize,
    /// By block, then harmonic, then point.
    values: Vec<f64>,
}

impl Basis {
    /// `fill` writes all the harmonics of a point, the constant one included.
    pub fn new(size: usize, points: usize, fill: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        let mut values = vec![0.0; size * points];
        values.par_chunks_mut(size * BLOCK).enumerate().for_each(|(block, values)| {
            let (length, mut point) = (values.len() / size, vec![0.0; size + 1]);
            for i in 0..length {
                fill(block * BLOCK + i, &mut point);
                (0..size).for_each(|c| values[c * length + i] = point[c + 1]);
            }
        });
        Self { size, points, values }
    }

    /// Sums a function of the brightness over the points, and writes its gradient in the
    /// `coefficients`.
    ///
    /// `terms` gets the number of a block's first point, and the brightnesses. It replaces them with
    /// the derivatives of their terms, and returns the terms' sum and one more sum of its choice.
    pub fn sum(
        &self,
        coefficients: &[f64],
        gradient: &mut [f64],
        terms: impl Fn(usize, &mut [f64]) -> [f64; 2] + Sync,
    ) -> [f64; 2] {
        let task = |(task, values): (usize, &[f64])| {
            let (mut sums, mut buffer) = (vec![0.0; self.size + 2], [0.0; BLOCK]);
            for (block, values) in values.chunks(self.size * BLOCK).enumerate() {
                let field = &mut buffer[..values.len() / self.size];
                combine(coefficients, values, field);
                let more = terms((task * BLOCKS_PER_TASK + block) * BLOCK, field);
                let slopes =
                    values.chunks_exact(field.len()).map(|column| simd::dot(column, field));
                sums.iter_mut()
                    .zip(more.into_iter().chain(slopes))
                    .for_each(|(sum, more)| *sum += more);
            }
            sums
        };
        let add = |sums: Vec<f64>, more: Vec<f64>| {
            sums.iter().zip(more).map(|(sum, more)| sum + more).collect()
        };
        let sums = if self.points <= BLOCK * BLOCKS_PER_TASK {
            task((0, &self.values))
        } else {
            let parts: Vec<_> = self
                .values
                .par_chunks(self.size * BLOCK * BLOCKS_PER_TASK)
                .enumerate()
                .map(task)
                .collect();
            parts.into_iter().fold(vec![0.0; self.size + 2], add)
        };
        gradient.copy_from_slice(&sums[2..]);
        [sums[0], sums[1]]
    }

    /// Returns the brightness at each point.
    pub fn brightnesses(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.points];
        for (values, field) in self.values.chunks(self.size * BLOCK).zip(all.chunks_mut(BLOCK)) {
            combine(coefficients, values, field);
        }
        all
    }
}

fn combine(coefficients: &[f64], columns: &[f64], field: &mut [f64]) {
    // So many sums stay in registers while the harmonics go by.
    const RUN: usize = 32;
    let length = field.len();
    let (runs, rest) = field.as_chunks_mut::<RUN>();
    simd::dispatch(
        #[inline(always)]
        || {
            for (number, run) in runs.iter_mut().enumerate() {
                let mut sums = [1.0; RUN];
                for (column, coefficient) in columns.chunks_exact(length).zip(coefficients) {
                    let values = &column[number * RUN..][..RUN];
                    (0..RUN).for_each(|i| sums[i] += coefficient * values[i]);
                }
                *run = sums;
            }
            rest.fill(1.0);
            for (column, coefficient) in columns.chunks_exact(length).zip(coefficients) {
                let values = &column[length - length % RUN..];
                rest.iter_mut().zip(values).for_each(|(sum, value)| *sum += coefficient * value);
            }
        },
    );
}
