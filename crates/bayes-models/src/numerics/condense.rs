//! Sums of a smooth function over many points, as sums over a few.
//!
//! Each point is shared among the nodes around it by their interpolation weights, which keeps the
//! sum of any function that those nodes interpolate.

use std::{array::from_fn, collections::BTreeMap, f64::consts::PI};

/// A place below this counts as zero.
const LEAST: f64 = 1e-130;

/// Polynomial interpolation through `N` nodes.
#[derive(Debug, Clone)]
pub struct Lagrange<const N: usize> {
    nodes: [f64; N],
    scales: [f64; N],
}

impl<const N: usize> Lagrange<N> {
    pub fn through(nodes: [f64; N]) -> Self {
        let unscaled = Self { nodes, scales: [1.0; N] };
        Self { nodes, scales: from_fn(|i| unscaled.weights(nodes[i])[i].recip()) }
    }

    /// The weight of each node in the value at `x`.
    #[inline]
    pub fn weights(&self, x: f64) -> [f64; N] {
        let (mut weights, mut before, mut after) = (self.scales, 1.0, 1.0);
        for i in 0..N {
            weights[i] *= before;
            weights[N - 1 - i] *= after;
            before *= x - self.nodes[i];
            after *= x - self.nodes[N - 1 - i];
        }
        weights
    }
}

/// `D` coordinates that are not negative, and `W` weights.
pub type Weighted<const D: usize, const W: usize> = ([f64; D], [f64; W]);

struct Cell<const D: usize, const W: usize> {
    /// Its own points, while they are no more than its nodes.
    points: Vec<Weighted<D, W>>,
    sums: Vec<[f64; W]>,
}

/// Divides space into cells that are `width` wide in each coordinate's logarithm, and replaces the
/// points of each crowded one by `N` Chebyshev nodes along each axis. Some weights are then negative.
pub fn condense<const N: usize, const D: usize, const W: usize>(
    points: impl Iterator<Item = Weighted<D, W>>,
    width: f64,
) -> Vec<Weighted<D, W>> {
    let nodes: [f64; N] = from_fn(|i| 0.5 - 0.5 * (PI * (i as f64 + 0.5) / N as f64).cos());
    let (lagrange, size) = (Lagrange::through(nodes), N.pow(D as u32));
    let along = |node: usize, axis: usize| node / N.pow(axis as u32) % N;
    let mut cells = BTreeMap::<[i32; D], Cell<D, W>>::new();
    for point @ (place, weights) in points {
        let place = place.map(|x| x.max(LEAST).ln() / width);
        let corner = place.map(f64::floor);
        let cell = cells
            .entry(corner.map(|x| x as i32))
            .or_insert_with(|| Cell { points: Vec::new(), sums: vec![[0.0; W]; size] });
        if cell.points.len() <= size {
            cell.points.push(point);
        }
        let shares: [[f64; N]; D] = from_fn(|axis| lagrange.weights(place[axis] - corner[axis]));
        for (row, sums) in cell.sums.chunks_exact_mut(N).enumerate() {
            let across: f64 = (1..D).map(|axis| shares[axis][along(row * N, axis)]).product();
            for (sums, share) in sums.iter_mut().zip(&shares[0]) {
                (0..W).for_each(|k| sums[k] += across * share * weights[k]);
            }
        }
    }
    let finish = |(corner, cell): ([i32; D], Cell<D, W>)| {
        if cell.points.len() <= size {
            return cell.points;
        }
        let place = |node| {
            from_fn(|axis| (width * (f64::from(corner[axis]) + nodes[along(node, axis)])).exp())
        };
        (0..size).map(place).zip(cell.sums).collect()
    };
    cells.into_iter().flat_map(finish).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn a_few_nodes_keep_the_sums_over_many_points() {
        let point = |i: u32| {
            let (sin, cos) = f64::from(i).sin_cos();
            ([(2.0 * sin).exp() * f64::from(i % 2), (1.0 + cos).powi(3)], [1.0, sin])
        };
        let many: Vec<_> = (0..20_000).map(point).collect();
        let few = condense::<10, 2, 2>(many.iter().copied(), 2.0);
        let sum = |points: &[Weighted<2, 2>]| -> f64 {
            points
                .iter()
                .map(|([u, v], [count, x])| count * (0.3 + u + v).ln() + x / (1.0 + u))
                .sum()
        };
        assert_close(sum(&few), sum(&many), 1e-9);
        assert!(few.len() < many.len() / 5);
    }
}
