//! Many directions as few: each shared among the points of a grid by sixth-order interpolation.
//!
//! That keeps the sum of any smooth function. The logarithm of the brightness is not smooth where
//! that nears zero, so whoever uses a grid must check it against the directions themselves.

use std::{array::from_fn, f64::consts::PI};

use bayes_core::harmonics::Direction;

use crate::numerics::Lagrange;

/// The grid points, along each angle, among which a direction is shared.
const STENCIL: usize = 6;
/// How many of them come before the one at or below the direction.
const BEFORE: f64 = (STENCIL / 2 - 1) as f64;

/// Shares weighted `points` among a grid of so many `steps` from pole to pole, if that is much smaller.
pub(super) fn share<const W: usize>(
    points: impl ExactSizeIterator<Item = (Direction, [f64; W])>,
    steps: usize,
) -> Option<Vec<(Direction, [f64; W])>> {
    // Rows run on past the poles, where they are still directions, and columns wrap around.
    let (rows, columns, step) = (steps + STENCIL, 2 * steps, PI / steps as f64);
    if points.len() < 2 * rows * columns {
        return None;
    }
    let lagrange = Lagrange::<STENCIL>::through(from_fn(|i| i as f64 - BEFORE));
    let locate = |angle: f64| ((angle / step) as usize, lagrange.weights((angle / step).fract()));
    let mut sums = vec![[0.0; W]; rows * columns];
    for ([x, y, z], weights) in points {
        let ((row, down), (column, along)) =
            (locate(x.hypot(y).atan2(z)), locate(y.atan2(x) + 2.0 * PI));
        let wrapped: [usize; STENCIL] = from_fn(|j| (column + j) % columns);
        for (line, down) in sums[row * columns..].chunks_exact_mut(columns).zip(down) {
            for (column, along) in wrapped.into_iter().zip(along) {
                (0..W).for_each(|k| line[column][k] += down * along * weights[k]);
            }
        }
    }
    let direction = |i: usize| {
        let [(radius, z), (sin, cos)] =
            [i / columns, i % columns].map(|at| ((at as f64 - BEFORE) * step).sin_cos());
        [radius * cos, radius * sin, z]
    };
    Some((0..).map(direction).zip(sums).filter(|point| point.1 != [0.0; W]).collect())
}
