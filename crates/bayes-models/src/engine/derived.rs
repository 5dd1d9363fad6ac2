//! The distribution of a function of integrated parameters.
//!
//! The quantity takes the place of one coordinate, the pivot, which is solved for. The same nested
//! integration then gives its density, and must give the same total. Around a quantity's extremum,
//! as for a radius, the pivot is the distance from that.

use std::f64::consts::PI;

use bayes_core::{Interval, Marginal, Univariate, random::stream, special::ln_add_exp};
use nalgebra::DMatrix;

use super::{
    integrate::{ACCURATE, Integral},
    level_set::{monotone_pieces, solutions},
    nested::{Guide, Nested},
    target::Vector,
};
use crate::Error;

/// The evaluations that a pivot may take before another is tried.
const BUDGET: usize = 1_500_000;
/// The draws that stand in for a density where there is none.
const DRAWS: usize = 1 << 18;
/// An extremum matters within this many standard deviations of the mode.
const NEAR: f64 = 12.0;
/// Distances from the centre, in standard deviations, between which a quantity turns at most once.
const RUNGS: [f64; 17] =
    [0.3, 1.0, 1.8, 2.7, 4.0, 6.0, 9.0, 15.0, 30.0, 1e2, 1e3, 1e5, 1e8, 1e12, 1e20, 1e40, 1e100];

/// A function of the free coordinates.
pub(super) type Quantity<'a> = dyn Fn(&[f64]) -> f64 + 'a;

/// Writes the free coordinates of a place on the line that the other values select, and returns the
/// logarithm of the Jacobian.
type Chart<'a> = dyn Fn(f64, &[f64], &mut [f64]) -> f64 + 'a;

/// A family of lines that fills the space.
struct Lines<'a> {
    chart: &'a Chart<'a>,
    /// The ranges that those values map, and the modes among the quantity and them.
    ranges: Vec<Interval>,
    guides: Vec<Guide>,
    /// Places that span a line, and the distance over which the posterior changes along it.
    ladder: &'a [f64],
    width: f64,
}

impl Integral<'_> {
    /// Returns the marginal of `quantity`, and whether it is as accurate as those of the parameters.
    pub(super) fn marginal_of(
        &mut self,
        name: &str,
        quantity: &Quantity,
    ) -> Result<(Marginal, bool), Error> {
        let dimension = self.marginals.len();
        let ladders: Vec<_> = (0..dimension).map(|axis| self.ladder(axis)).collect();
        let (range, extremum) = self.range_of(quantity, &ladders);
        let (mut pivots, mode): (Vec<_>, _) = ((0..dimension).collect(), &self.landscape.modes[0]);
        let change = |&axis: &usize| {
            let at = |side: f64| {
                quantity(
                    (&mode.u
                        + Vector::from_fn(dimension, |j, _| {
                            f64::from(j == axis) * side * mode.width(j)
                        }))
                    .as_slice(),
                )
            };
            (at(1.0) - at(-1.0)).abs()
        };
        pivots.sort_by(|a, b| change(b).total_cmp(&change(a)));
        let mut rng = stream(0, 0);
        let mut trial: Vec<f64> = (0..256).map(|_| quantity(&self.joint.draw(&mut rng))).collect();
        trial.sort_by(f64::total_cmp);
        let has_density =
            trial.iter().all(|x| x.is_finite()) && trial.windows(2).all(|pair| pair[0] < pair[1]);
        if has_density
            && let Some(marginal) =
                extremum.and_then(|at| self.by_rays(quantity, range, &at, &trial))
        {
            return Ok((marginal, true));
        }
        for pivot in pivots.into_iter().filter(|_| has_density) {
            if let Some(marginal) = self.by_pivot(quantity, range, pivot, &ladders[pivot], &trial) {
                return Ok((marginal, true));
            }
        }
        let draw = |i: usize| {
            quantity(
                &self
                    .joint
                    .draw_at(self.marginals[0].quantile((i as f64 + 0.5) / DRAWS as f64), &mut rng),
            )
        };
        Ok((of_draws(name, (0..DRAWS).map(draw).collect(), range)?, dimension == 1))
    }

    /// Values of a free coordinate that span the posterior, in ascending order.
    fn ladder(&self, axis: usize) -> Vec<f64> {
        let (law, target) = (&self.marginals[axis], self.integrand.surface.target);
        let [low, centre, high] =
            [0.16, 0.5, 0.84].map(|p| target.axis_ranges()[axis].unconstrain(law.quantile(p)));
        let furthest = if target.is_linear[axis] { f64::INFINITY } else { 200.0 };
        // Off centre, so that a symmetric quantity never ties on both sides of its turn.
        let place = |rungs: f64| {
            centre + (0.5 * (high - low) * (rungs + 0.0137)).clamp(-furthest, furthest)
        };
        let mut ladder: Vec<f64> =
            RUNGS.iter().rev().map(|rungs| place(-rungs)).chain(RUNGS.map(place)).collect();
        ladder.dedup();
        ladder
    }

    /// The limits of a quantity, by pushing one coordinate at a time. A limit is infinite if the quantity
    /// is still changing at the end of a ladder. Also returns where one is reached, if that is near the mass.
    fn range_of(&self, quantity: &Quantity, ladders: &[Vec<f64>]) -> (Interval, Option<Vector>) {
        let (mode, mut extremum) = (&self.landscape.modes[0], None);
        let (_, spread) = self.landscape.bulk(quantity);
        let mut limit = |sign: f64| {
            let mut u = mode.u.as_slice().to_vec();
            let mut best = sign * quantity(&u);
            for axis in (0..3 * u.len()).map(|turn| turn % ladders.len()) {
                let mut point = u.clone();
                let mut line = |x: f64| {
                    point[axis] = x;
                    sign * quantity(&point)
                };
                let rungs = monotone_pieces(&ladders[axis], &mut line);
                let Some(&(place, value)) = rungs.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else {
                    continue;
                };
                let is_end =
                    ladders[axis].first() == Some(&place) || ladders[axis].last() == Some(&place);
                if value > best + 1e6 * spread
                    || (is_end && !((line(0.9 * place) - value).abs() < 1e-9 * spread))
                {
                    return sign * f64::INFINITY;
                }
                if value > best {
                    (u[axis], best) = (place, value);
                }
            }
            extremum =
                Some(Vector::from(u)).filter(|u| mode.distance(u) < NEAR).or(extremum.take());
            if best.abs() < 1e-8 * spread { 0.0 } else { sign * best }
        };
        let range = Interval::new(limit(-1.0), limit(1.0));
        (if range.is_empty() { Interval::REAL } else { range }, extremum)
    }

    /// Tabulates the density of a quantity of two parameters along the rays from its `extremum`, which
    /// cross its contours squarely where parallel lines would graze them.
    fn by_rays(
        &mut self,
        quantity: &Quantity,
        range: Interval,
        extremum: &Vector,
        trial: &[f64],
    ) -> Option<Marginal> {
        let [mode] = &self.landscape.modes[..] else { return None };
        if mode.u.len() != 2 {
            return None;
        }
        let (towards, angles) = (&mode.whitener * (&mode.u - extremum), Interval::new(-PI, PI));
        let (distance, heading) = (towards.norm(), towards[1].atan2(towards[0]));
        let (axes, ln_area) = (mode.axes.clone(), mode.axes.determinant().abs().ln());
        let chart = |radius: f64, angle: &[f64], u: &mut [f64]| {
            let (sine, cosine) = (heading + angles.constrain(angle[0])).sin_cos();
            (0..2).for_each(|j| {
                u[j] = extremum[j] + radius * (axes[(j, 0)] * cosine + axes[(j, 1)] * sine)
            });
            radius.ln() + ln_area + angles.ln_jacobian(angle[0])
        };
        let [low, median, high] = sixths(trial, range);
        let widths = Vector::from(vec![0.5 * (high - low), (1.0 + distance).recip()]);
        let guides = vec![Guide::new(vec![median, 0.0], &DMatrix::from_diagonal(&widths))];
        let ladder: Vec<f64> = [0.0].into_iter().chain(RUNGS).collect();
        self.along(
            quantity,
            Lines {
                chart: &chart,
                ranges: vec![range, angles],
                guides,
                ladder: &ladder,
                width: 1.0,
            },
        )
    }

    /// Tabulates the density with the quantity in place of the coordinate `pivot`. `trial` holds some
    /// draws of it, in order.
    fn by_pivot(
        &mut self,
        quantity: &Quantity,
        range: Interval,
        pivot: usize,
        ladder: &[f64],
        trial: &[f64],
    ) -> Option<Marginal> {
        let dimension = self.marginals.len();
        let others: Vec<usize> = (0..dimension).filter(|&j| j != pivot).collect();
        let free = |u: Vector| range.unconstrain(quantity(u.as_slice()));
        let [low, median, high] = sixths(trial, range);
        let guides = self.landscape.modes.iter().map(|mode| {
            let mut axes = DMatrix::from_fn(dimension, dimension, |row, k| match row {
                0 => {
                    50.0 * (free(&mode.u + 0.01 * mode.axes.column(k))
                        - free(&mode.u - 0.01 * mode.axes.column(k)))
                }
                _ => mode.axes[(others[row - 1], k)],
            });
            let mut centre: Vec<f64> = [free(mode.u.clone())]
                .into_iter()
                .chain(others.iter().map(|&j| mode.u[j]))
                .collect();
            // At a turn or a pole of the quantity, its tangent says nothing.
            let width = axes.row(0).norm();
            let bends = mode.axes.column_iter().map(|axis| {
                free(&mode.u + 0.1 * axis) + free(&mode.u - 0.1 * axis) - 2.0 * centre[0]
            });
            if !(bends.map(f64::abs).sum::<f64>() < 0.1 * width && width < 2.0 * (high - low)) {
                let scale =
                    |j: usize| if j == 0 { 0.5 * (high - low) } else { mode.width(others[j - 1]) };
                (centre[0], axes) =
                    (median, DMatrix::from_diagonal(&Vector::from_fn(dimension, |j, _| scale(j))));
            }
            Guide::new(centre, &axes)
        });
        let (guides, axis_ranges) =
            (guides.collect::<Vec<_>>(), self.integrand.surface.target.axis_ranges());
        let ranges = [range].into_iter().chain(others.iter().map(|&j| axis_ranges[j])).collect();
        let chart = |place: f64, values: &[f64], u: &mut [f64]| {
            others.iter().zip(values).for_each(|(&j, &x)| u[j] = x);
            u[pivot] = place;
            0.0
        };
        let width = self.landscape.modes[0].width(pivot);
        self.along(quantity, Lines { chart: &chart, ranges, guides, ladder, width })
    }

    /// Tabulates the density by solving for the quantity along each of the `lines`, if that gives the right total.
    fn along(&mut self, quantity: &Quantity, lines: Lines) -> Option<Marginal> {
        let Lines { chart, ranges, guides, ladder, width } = lines;
        let (mut u, range) = (vec![0.0; ranges.len()], ranges[0]);
        let ln_f = &mut |x: &[f64]| {
            let mut line = |place: f64| {
                chart(place, &x[1..], &mut u);
                quantity(&u)
            };
            let mut total = f64::NEG_INFINITY;
            for (place, slope) in solutions(ladder, width, range.constrain(x[0]), &mut line) {
                let ln_jacobian = chart(place, &x[1..], &mut u) - slope.abs().ln();
                total = ln_add_exp(total, self.integrand.height(&u) + ln_jacobian);
            }
            total + range.ln_jacobian(x[0])
        };
        let (table, _) =
            Nested::new(ln_f, ranges, guides, self.care, BUDGET).marginal(self.depth).ok()?;
        ((table.ln_integral() - self.ln_total).abs() < ACCURATE + 2.0 * self.error)
            .then(|| Marginal::new(table))
    }
}

/// Returns the first, third and fifth sixths of sorted draws, in the free coordinate of their `range`.
fn sixths(draws: &[f64], range: Interval) -> [f64; 3] {
    [1, 3, 5].map(|sixths| range.unconstrain(draws[sixths * draws.len() / 6]))
}

/// Summarises the draws of a quantity, which may take only whole values.
pub(super) fn of_draws(name: &str, draws: Vec<f64>, range: Interval) -> Result<Marginal, Error> {
    if !draws.iter().all(|draw| draw.is_finite()) {
        return Err(Error::Unidentified(format!(
            "`{name}` is undefined or infinite over part of the posterior; change its formula, or limit the parameters"
        )));
    }
    if draws.iter().all(|draw| draw.fract() == 0.0 && draw.abs() < 1e9) {
        return Ok(Marginal::from_counts(draws)?);
    }
    let range = if draws.iter().all(|&draw| range.contains(draw)) { range } else { Interval::REAL };
    Ok(Marginal::from_draws(draws, range)?)
}
