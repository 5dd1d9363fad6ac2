//! The distribution of a function of integrated parameters.
//!
//! The quantity takes the place of one coordinate, the pivot, which is solved for. The same nested
//! integration then gives its density, and must give the same total.

use bayes_core::{Interval, Marginal, Univariate, random::stream, solve};
use nalgebra::DMatrix;

use super::{
    integrate::{ACCURATE, Integral},
    nested::{Guide, Nested},
    target::Vector,
};
use crate::Error;

/// The evaluations that a pivot may take before another is tried.
const BUDGET: usize = 1_500_000;
/// The draws that stand in for a density where there is none.
const DRAWS: usize = 1 << 18;
/// Distances from the centre, in standard deviations, between which a quantity turns at most once.
const RUNGS: [f64; 17] =
    [0.3, 1.0, 1.8, 2.7, 4.0, 6.0, 9.0, 15.0, 30.0, 1e2, 1e3, 1e5, 1e8, 1e12, 1e20, 1e40, 1e100];

/// A function of the free coordinates.
pub(super) type Quantity<'a> = dyn Fn(&[f64]) -> f64 + 'a;

impl Integral<'_> {
    /// Returns the marginal of `quantity`, and whether it is as accurate as those of the parameters.
    pub(super) fn marginal_of(
        &mut self,
        name: &str,
        quantity: &Quantity,
    ) -> Result<(Marginal, bool), Error> {
        let dimension = self.marginals.len();
        let ladders: Vec<_> = (0..dimension).map(|axis| self.ladder(axis)).collect();
        let range = self.range_of(quantity, &ladders);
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
    /// is still changing at the end of a ladder.
    fn range_of(&self, quantity: &Quantity, ladders: &[Vec<f64>]) -> Interval {
        let (_, spread) = self.landscape.bulk(quantity);
        let limit = |sign: f64| {
            let mut u = self.landscape.modes[0].u.as_slice().to_vec();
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
            if best.abs() < 1e-12 * spread { 0.0 } else { sign * best }
        };
        Some(Interval::new(limit(-1.0), limit(1.0)))
            .filter(|range| !range.is_empty())
            .unwrap_or(Interval::REAL)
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
        let [low, median, high] =
            [1, 3, 5].map(|sixths| range.unconstrain(trial[sixths * trial.len() / 6]));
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
        let (mut u, width) = (vec![0.0; dimension], self.landscape.modes[0].width(pivot));
        let ln_f = &mut |x: &[f64]| {
            others.iter().zip(&x[1..]).for_each(|(&j, &x)| u[j] = x);
            let mut line = |place: f64| {
                u[pivot] = place;
                quantity(&u)
            };
            let mut total = f64::NEG_INFINITY;
            for (place, slope) in solutions(ladder, width, range.constrain(x[0]), &mut line) {
                u[pivot] = place;
                total = bayes_core::special::ln_add_exp(
                    total,
                    self.integrand.height(&u) - slope.abs().ln(),
                );
            }
            total + range.ln_jacobian(x[0])
        };
        let (table, _) =
            Nested::new(ln_f, ranges, guides, self.care, BUDGET).marginal(self.depth).ok()?;
        ((table.ln_integral() - self.ln_total).abs() < ACCURATE + 2.0 * self.error)
            .then(|| Marginal::new(table))
    }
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

/// Returns places and values of `f` between which it is monotone: the rungs of the `ladder` at which
/// it is defined, and its turning points.
fn monotone_pieces(ladder: &[f64], f: &mut dyn FnMut(f64) -> f64) -> Vec<(f64, f64)> {
    let mut rungs: Vec<_> =
        ladder.iter().map(|&x| (x, f(x))).filter(|rung| !rung.1.is_nan()).collect();
    let mut turns = Vec::new();
    for near in rungs.windows(3) {
        let (rise, fall) = (near[1].1 - near[0].1, near[1].1 - near[2].1);
        if rise * fall > 0.0 && rise.abs().max(fall.abs()) > 1e-12 * near[1].1.abs() {
            let (sign, bracket) = (rise.signum(), Interval::new(near[0].0, near[2].0));
            let (place, value) =
                solve::maximum(bracket, near[1].0, 1e-9 * bracket.width(), |x| sign * f(x));
            turns.push((place, sign * value));
        }
    }
    if !turns.is_empty() {
        rungs.extend(turns);
        rungs.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    rungs
}

/// Returns each place at which `f` is `value`, with its slope there. It changes over about `width`.
fn solutions(
    ladder: &[f64],
    width: f64,
    value: f64,
    f: &mut dyn FnMut(f64) -> f64,
) -> Vec<(f64, f64)> {
    let rungs = monotone_pieces(ladder, f);
    let solve = |pair: &[(f64, f64)]| {
        let bracket = Interval::new(pair[0].0, pair[1].0);
        let place = solve::root(bracket, |x| f(x) - value)?;
        let slope_over = |f: &mut dyn FnMut(f64) -> f64, step: f64| {
            (f(place + step) - f(place - step)) / ((place + step) - (place - step))
        };
        let mut step =
            (1e-4 * width).max(1e-3 * bracket.width().min(place.abs()).min(1e-3 * place.abs()));
        // The slope vanishes at a turn, where a long step would lose its digits.
        for turn in [bracket.low, bracket.high].into_iter().filter(|end| !ladder.contains(end)) {
            step = step.min(0.01 * (place - turn).abs());
        }
        let mut slope = slope_over(f, step);
        // Near a pole the step must shrink, and across one there is no solution.
        for _ in 0..8 {
            let finer = slope_over(f, step / 16.0);
            if (finer - slope).abs()
                <= 1e-4 * slope.abs() + 64.0 * f64::EPSILON * value.abs() / step
            {
                return (slope != 0.0 && slope.is_finite()).then_some((place, slope));
            }
            (step, slope) = (step / 16.0, finer);
        }
        None
    };
    rungs
        .windows(2)
        .filter(|pair| (pair[0].1 < value) != (pair[1].1 < value))
        .filter_map(solve)
        .collect()
}
