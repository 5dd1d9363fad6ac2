//! Outlines the densest part of a cloud of points.

use std::collections::BTreeMap;

use bayes_core::Interval;

const CELLS: usize = 64;

/// A smoothed histogram in two dimensions. It is sheared along the trend of the points, since
/// smoothing would otherwise fatten a thin, slanted cloud.
pub struct Cloud {
    x: Interval,
    residual: Interval,
    slope: f64,
    counts: Vec<f64>,
    total: f64,
}

impl Cloud {
    /// Bins the `points` within the ranges `x` and `y`; the others only count in the total.
    pub fn new(points: &[[f64; 2]], x: Interval, y: Interval) -> Self {
        let share = |range: Interval, value: f64| (value - range.low) / range.width();
        let inside = points.iter().filter(|point| x.contains(point[0]) && y.contains(point[1]));
        let inside: Vec<[f64; 2]> =
            inside.map(|point| [share(x, point[0]), share(y, point[1])]).collect();
        let mean = |of: &dyn Fn(&[f64; 2]) -> f64| {
            inside.iter().map(of).sum::<f64>() / inside.len() as f64
        };
        let centre = [0, 1].map(|axis| mean(&|point| point[axis]));
        let moment =
            |a: usize, b: usize| mean(&|point| (point[a] - centre[a]) * (point[b] - centre[b]));
        let is_slanted = moment(0, 1).powi(2) > 0.5 * moment(0, 0) * moment(1, 1);
        let slope = if is_slanted { moment(0, 1) / moment(0, 0) } else { 0.0 };
        let residuals = || inside.iter().map(|point| point[1] - slope * point[0]);
        let low = residuals().fold(f64::INFINITY, f64::min);
        let residual = Interval::new(low, residuals().fold(low + 1e-9, f64::max));

        let cell = |share: f64| ((share * CELLS as f64) as usize).min(CELLS - 1);
        let mut counts = vec![0.0; CELLS * CELLS];
        for (point, value) in inside.iter().zip(residuals()) {
            counts[cell(point[0]) * CELLS + cell(share(residual, value))] += 1.0;
        }
        // Each pass blurs along one axis, with the edges as mirrors, and swaps the axes.
        for _ in 0..12 {
            let at = |i: usize, j: usize| counts[i * CELLS + j];
            let blurred = |(j, i): (usize, usize)| {
                0.25 * (at(i, j.max(1) - 1) + 2.0 * at(i, j) + at(i, (j + 1).min(CELLS - 1)))
            };
            counts =
                (0..CELLS * CELLS).map(|index| blurred((index / CELLS, index % CELLS))).collect();
        }
        let residual =
            Interval::new(y.low + y.width() * residual.low, y.low + y.width() * residual.high);
        Self { x, residual, slope: slope * y.width(), counts, total: points.len() as f64 }
    }

    /// Returns the loops around the densest region that holds this share of the points, or none if
    /// too few of them were within range.
    pub fn outline(&self, probability: f64) -> Vec<Vec<[f64; 2]>> {
        let mut falling = self.counts.clone();
        falling.sort_by(|a, b| b.total_cmp(a));
        let mut held = 0.0;
        let Some(threshold) = falling.into_iter().find(|count| {
            held += count;
            held >= probability * self.total
        }) else {
            return Vec::new();
        };
        // A border of empty nodes closes every loop.
        let is_cell = |at: usize| (1..=CELLS).contains(&at);
        let excess = |[i, j]: [usize; 2]| {
            (if is_cell(i) && is_cell(j) { self.counts[(i - 1) * CELLS + j - 1] } else { 0.0 })
                - threshold
        };
        // Marching squares: each side where a loop enters a square leads to the one where it leaves.
        let mut next = BTreeMap::new();
        for (i, j) in (0..=CELLS).flat_map(|i| (0..=CELLS).map(move |j| (i, j))) {
            let corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
            let side = |at: usize| (corners[at % 4], corners[(at + 1) % 4]);
            let leaves = |&(from, to): &(_, _)| excess(from) >= 0.0 && excess(to) < 0.0;
            for at in (0..4).filter(|&at| leaves(&side(at))) {
                let mut reversed = (1..4).map(|step| side(at + step)).map(|(from, to)| (to, from));
                next.extend(reversed.find(leaves).map(|exit| (side(at), exit)));
            }
        }
        let crossing = |(inner, outer): ([usize; 2], [usize; 2])| {
            let along = if outer.into_iter().all(is_cell) {
                excess(inner) / (excess(inner) - excess(outer))
            } else {
                0.5
            };
            let [a, b] = [0, 1].map(|k| {
                (inner[k] as f64 + along * (outer[k] as f64 - inner[k] as f64) - 0.5) / CELLS as f64
            });
            [
                self.x.low + a * self.x.width(),
                self.residual.low + b * self.residual.width() + self.slope * a,
            ]
        };
        let mut loops = Vec::new();
        while let Some((_, start)) = next.pop_first() {
            loops.push(
                std::iter::successors(Some(start), |side| next.remove(side))
                    .map(crossing)
                    .collect(),
            );
        }
        loops
    }
}

#[cfg(test)]
mod tests {
    use bayes_core::{Univariate, dist::Normal, random::stream};

    use super::*;

    #[test]
    fn a_thin_normal_cloud_has_the_area_of_its_ellipse() {
        let (normal, mut rng) = (Normal::new(0.0, 1.0).unwrap(), stream(1, 0));
        let mut point = || {
            let x = normal.draw(&mut rng);
            [x, 5.0 - 2.0 * x + 0.01 * normal.draw(&mut rng)]
        };
        let points: Vec<_> = (0..20_000).map(|_| point()).collect();
        let loops =
            Cloud::new(&points, Interval::new(-3.5, 3.5), Interval::new(-2.0, 12.0)).outline(0.68);
        let [ring] = &loops[..] else { panic!("{} loops", loops.len()) };
        let sides = ring.iter().zip(ring.iter().cycle().skip(1));
        let area = 0.5 * sides.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>().abs();
        let ellipse = -2.0 * std::f64::consts::PI * 0.32_f64.ln() * 0.01;
        assert!((area / ellipse - 1.0).abs() < 0.08, "{area} against {ellipse}");
    }
}
