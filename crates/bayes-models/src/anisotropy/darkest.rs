//! The direction in which a sky is darkest: found on a grid, and refined by Newton's method.

use std::f64::consts::PI;

use bayes_core::{
    harmonics::{Direction, Harmonics, direction},
    simd,
};
use nalgebra::{Matrix2, Vector2, Vector3};

use super::basis::Basis;

/// No direction is farther from the grid than this many radians, over the order.
const GAP: f64 = 0.2;
/// The share of the field's range by which it can fall between the grid's directions, by Bernstein's
/// inequality: (1/cos GAP − 1)/2.
const MARGIN: f64 = 0.010_169_422_470_596_4;
/// Directions within this many gaps of a minimum lead to it.
const BASIN: f64 = 3.0;
const MOST_STEPS: usize = 8;

pub(super) struct Darkest {
    harmonics: Harmonics,
    directions: Vec<Direction>,
    grid: Basis,
    /// [`GAP`], in radians.
    gap: f64,
}

impl Darkest {
    pub fn new(order: usize) -> Self {
        let rings = (PI * order as f64 / (GAP * 2.0_f64.sqrt())).ceil() as usize;
        let ring = |i: usize| {
            let (latitude, step) =
                (180.0 * (i as f64 + 0.5) / rings as f64 - 90.0, 180.0 / rings as f64);
            let length = (latitude.abs() - 0.5 * step).max(0.0).to_radians().cos();
            let count = (360.0 / step * length).ceil() as usize;
            (0..count).map(move |j| direction(360.0 * j as f64 / count as f64, latitude))
        };
        let (directions, harmonics): (Vec<_>, _) =
            ((0..rings).flat_map(ring).collect(), Harmonics::up_to(order));
        let fill = |i: usize, values: &mut [f64]| harmonics.fill(directions[i], values);
        let grid = Basis::new(order * (order + 2), directions.len(), fill);
        Self { harmonics, directions, grid, gap: GAP / order as f64 }
    }

    /// Returns how far the darkest direction lies below the mean, and writes the gradient of that; or
    /// returns nothing if it is plainly under `least`.
    pub fn depth(&self, coefficients: &[f64], least: f64, gradient: &mut [f64]) -> Option<f64> {
        let field = self.grid.brightnesses(coefficients);
        let [low, high] = extremes(&field);
        let doubt = MARGIN * (high - low);
        if !(1.0 - low + doubt > least) {
            return None;
        }
        let mut starts: Vec<usize> =
            (0..field.len()).filter(|&i| field[i] <= low + doubt).collect();
        starts.sort_by(|&a, &b| field[a].total_cmp(&field[b]));
        let (mut values, mut minima) = (vec![0.0; coefficients.len() + 1], Vec::new());
        let mut best = (Vector3::z(), f64::INFINITY);
        for i in starts {
            let start = Vector3::from(self.directions[i]);
            let is_near = |known: &Vector3<f64>| (known - start).norm() < BASIN * self.gap;
            if field[i] - 1.0 - doubt < best.1 && !minima.iter().any(is_near) {
                let found = self.descend(start, high - low, |place| {
                    self.harmonics.fill(place.into(), &mut values);
                    simd::dot(coefficients, &values[1..])
                });
                minima.push(found.0);
                best = if found.1 < best.1 { found } else { best };
            }
        }
        self.harmonics.fill(best.0.into(), &mut values);
        gradient.iter_mut().zip(&values[1..]).for_each(|(slope, value)| *slope = -value);
        Some(-best.1)
    }

    /// Returns the minimum near `place` of a `field` that has this `range`, and its value.
    fn descend(
        &self,
        mut place: Vector3<f64>,
        range: f64,
        mut field: impl FnMut(Vector3<f64>) -> f64,
    ) -> (Vector3<f64>, f64) {
        let (mut value, nudge) = (field(place), 1e-3 * self.gap);
        for _ in 0..MOST_STEPS {
            let first = place.cross(&Vector3::ith(place.iamin(), 1.0)).normalize();
            let second = place.cross(&first);
            let moved = |by: Vector2<f64>| (place + first * by.x + second * by.y).normalize();
            let [east, west, north, south, both] =
                [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [1.0, 1.0]]
                    .map(|by| field(moved(nudge * Vector2::from(by))) - value);
            let (slope, mixed) =
                (0.5 * Vector2::new(east - west, north - south), both - east - north);
            let bends = Matrix2::new(east + west, mixed, mixed, north + south);
            // Along a dark band there is no curvature, so some is added.
            let lowest = 0.5 * (bends.trace() - (bends.m11 - bends.m22).hypot(2.0 * mixed));
            let added = (-lowest).max(0.0) + slope.norm() * nudge / self.gap + 1e-13 * range;
            let Some(inverse) = (bends + Matrix2::identity() * added).try_inverse() else { break };
            let next = moved(-nudge * inverse * slope);
            let gain = value - field(next);
            if gain > 0.0 {
                (place, value) = (next, value - gain);
            }
            if !(gain > 1e-6 * range) {
                break;
            }
        }
        (place, value)
    }
}

/// The least and the greatest of the `values`.
fn extremes(values: &[f64]) -> [f64; 2] {
    const LANES: usize = 8;
    let (runs, rest) = values.as_chunks::<LANES>();
    let (mut lows, mut highs) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    for run in runs {
        for i in 0..LANES {
            lows[i] = if run[i] < lows[i] { run[i] } else { lows[i] };
            highs[i] = if run[i] > highs[i] { run[i] } else { highs[i] };
        }
    }
    [
        lows.iter().chain(rest).copied().fold(f64::INFINITY, f64::min),
        highs.iter().chain(rest).copied().fold(f64::NEG_INFINITY, f64::max),
    ]
}
