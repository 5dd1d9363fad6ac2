//! A table in one coordinate: Chebyshev cells, made and halved only where they are asked for.
//!
//! The cells depend on the factor alone, so values do not depend on the order of the requests.

use std::{f64::consts::PI, sync::OnceLock};

use bayes_core::{Interval, model::Error, simd::scalar::chebyshev};
use rayon::prelude::*;

use super::{Factor, Frontier, filled};
use crate::Estimate;

/// Cells on each side of the centre. They end at distances 2, 4, 8 and so on, beyond any double.
const CELLS: usize = 10;
/// The error allowed where a posterior can be integrated, and where it has too many parameters.
const TOLERANCES: [f64; 2] = [1e-8, 1e-4];
/// The degrees that are tried in a cell. Each uses the points of the one before.
const DEGREES: [usize; 3] = [4, 8, 16];
/// With a greater error, halving a cell is cheaper than doubling its degree again.
const HOPELESS: f64 = 1e-2;
/// The first cell that is searched for noise.
const FIRST_NOISY: usize = 3;
/// The cost of a value, in rows, from which threads pay.
const WORTH_THREADS: usize = 50_000;
const MOST_HALVINGS: u32 = 12;
/// A factor with a larger error is a Monte Carlo estimate: costly, and not worth many points.
const ROUGH: f64 = 1e-4;
const ROUGH_REACH: f64 = 8.0;

#[derive(Default)]
pub(super) struct Line {
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    cells: [OnceLock<Cell>; CELLS],
    frontier: OnceLock<Frontier>,
    /// Where in each cell, if anywhere, rounding takes over.
    noise: [OnceLock<Option<Frontier>>; CELLS],
}

enum Cell {
    Series(Vec<f64>),
    /// The halves, and the error that made them necessary.
    Halves(Box<[OnceLock<Cell>; 2]>, f64),
    /// Too rough, or not defined throughout.
    Untabulated,
}

impl Line {
    /// Returns the factor and its slope at the distance `t`.
    pub fn at(&self, factor: &Factor, t: f64) -> Result<(f64, f64), Error> {
        let (side, sign) = if t < 0.0 { (&self.sides[0], -1.0) } else { (&self.sides[1], 1.0) };
        let (value, slope) = side.at(factor, sign, t.abs())?;
        Ok((value, sign * slope))
    }
}

type Along<'a> = dyn Fn(f64) -> Result<Estimate, Error> + Sync + 'a;

impl Side {
    fn at(&self, factor: &Factor, sign: f64, distance: f64) -> Result<(f64, f64), Error> {
        let along: &Along = &|distance| factor.sample(&[sign * distance]);
        let reach =
            if factor.at_centre.error > ROUGH { ROUGH_REACH } else { f64::from(1 << CELLS) };
        let frontier = || *filled(&self.frontier, || Frontier::find(factor, reach, along));
        let mut quiet = f64::INFINITY;
        let cells = FIRST_NOISY..(distance as u32).max(1).ilog2() as usize + 1;
        for index in cells.filter(|&index| index < CELLS && factor.at_centre.error <= ROUGH) {
            match *filled(&self.noise[index], || onset_of_noise(factor, index, along)) {
                Some(onset) if distance >= onset.distance => return Ok(onset.beyond(distance)),
                Some(onset) => quiet = onset.distance,
                None => {}
            }
        }
        if !(distance < reach) {
            let error =
                bayes_core::Error::NotANumber { what: "the prior".into(), at: vec![distance] };
            return frontier().extrapolate(factor, distance, error.into());
        }
        let index = (distance as u32).max(1).ilog2();
        let high = f64::from(2 << index);
        let mut span = Interval::new(if index == 0 { 0.0 } else { 0.5 * high }, high);
        let (mut slot, mut parent_error) = (&self.cells[index as usize], f64::INFINITY);
        let mut halvings = 0;
        loop {
            // A narrow cell around a narrow posterior needs only a low degree.
            let is_too_wide = span.low == 0.0 && span.high > factor.focus;
            let fit = || match span.high > quiet || is_too_wide {
                true => Cell::Halves(Box::default(), f64::INFINITY),
                false => Cell::fit(factor, span, along, halvings, parent_error)
                    .witnessed(factor, sign, span, halvings),
            };
            match filled(slot, fit) {
                Cell::Series(series) => {
                    let stretch = 2.0 / span.width();
                    let (value, slope) = chebyshev(series, (distance - span.low) * stretch - 1.0);
                    return Ok((value, slope * stretch));
                }
                Cell::Untabulated => break,
                Cell::Halves(halves, error) => {
                    let middle = span.low.midpoint(span.high);
                    halvings += u32::from(!is_too_wide);
                    *(if distance < middle { &mut span.high } else { &mut span.low }) = middle;
                    (slot, parent_error) = (&halves[usize::from(distance >= middle)], *error);
                }
            }
        }
        const STEP: f64 = 1e-6;
        match along(distance) {
            Ok(here) => Ok((
                here.value,
                along(distance + STEP).map_or(0.0, |next| (next.value - here.value) / STEP),
            )),
            Err(error) => frontier().extrapolate(factor, distance, error),
        }
    }
}

/// Far out, a formula such as 1 − exp(−x) loses its digits, and leaves a factor that is plausible but
/// wrong. Returns the last quarter-mark of the cell at `index` before that starts, if it does.
fn onset_of_noise(factor: &Factor, index: usize, along: &Along) -> Option<Frontier> {
    let is_noisy = |distance: f64| {
        let at = |back: f64| along(distance - back).ok();
        let [a, b, c, d] = [at(0.0)?, at(0.01)?, at(0.02)?, at(0.03)?];
        let third = (a - d) - (b - c) - (b - c) - (b - c);
        Some(
            third.value.abs()
                > 1e-4 * (1.0 + (a.value - factor.at_centre.value).abs()) + third.error,
        )
    };
    let low = f64::from(1 << index);
    let step = 0.25 * low;
    // A kink would show in only one of the two places.
    let is_lost = |mark: f64| Some((mark, is_noisy(mark + step)? && is_noisy(mark + step - 0.25)?));
    let marks = (0..4).map(|quarter| low + step * f64::from(quarter));
    let (distance, _) = marks.map_while(is_lost).find(|mark| mark.1)?;
    let [value, inner] = [distance, distance - 1.0].map(|at| along(at).ok().map(|it| it.value));
    Some(Frontier { distance, value: value?, slope: value? - inner?, is_abrupt: false })
}

fn tolerance(factor: &Factor) -> f64 {
    TOLERANCES[usize::from(factor.centre.len() > 3)]
}

/// Tells whether a table's `value` misses by `times` more than its own errors could explain.
pub(super) fn is_astray(factor: &Factor, value: f64, exact: Estimate, times: f64) -> bool {
    (value - exact.value).abs() > times * (2e-6 + 10.0 * (tolerance(factor) + exact.error))
}

impl Cell {
    fn halves(halvings: u32, error: f64) -> Self {
        if halvings < MOST_HALVINGS {
            Self::Halves(Box::default(), error)
        } else {
            Self::Untabulated
        }
    }

    /// Halves a cell that holds the factor's witness, and is wrong there.
    fn witnessed(self, factor: &Factor, sign: f64, span: Interval, halvings: u32) -> Self {
        let (Self::Series(series), Some(witness)) = (&self, &factor.witness) else { return self };
        let t = factor.distance(0, witness[factor.coordinates[0]]).0;
        let value = chebyshev(series, 2.0 * (sign * t - span.low) / span.width() - 1.0).0;
        let is_wrong = span.contains(sign * t)
            && t != 0.0
            && factor.sample(&[t]).is_ok_and(|exact| is_astray(factor, value, exact, 1.0));
        if is_wrong { Self::halves(halvings, f64::INFINITY) } else { self }
    }

    fn fit(
        factor: &Factor,
        span: Interval,
        along: &Along,
        halvings: u32,
        parent_error: f64,
    ) -> Self {
        let halves = |error| Self::halves(halvings, error);
        let degrees = if factor.at_centre.error > ROUGH { &DEGREES[..1] } else { &DEGREES };
        let tolerance = tolerance(factor);
        let (mut samples, mut series, mut error) = (Vec::new(), Vec::new(), 0.0);
        for &degree in degrees {
            // From the far end inwards, since that is where a failure is likely.
            let sample = |i: usize| match samples.get(i / 2).filter(|_| i.is_multiple_of(2)) {
                Some(&known) => Ok(known),
                None => along(
                    span.low + span.width() * (0.5 + 0.5 * (PI * i as f64 / degree as f64).cos()),
                ),
            };
            let finer: Result<Vec<_>, _> = match factor.cost {
                ..WORTH_THREADS => (0..=degree).map(sample).collect(),
                _ => (0..=degree).into_par_iter().map(sample).collect(),
            };
            let Ok(finer) = finer else {
                let is_partly_defined = halvings < 4 && along(span.low).is_ok();
                return if is_partly_defined { halves(f64::INFINITY) } else { Self::Untabulated };
            };
            samples = finer;
            series = chebyshev_series(&samples);
            error = series[degree].abs() + series[degree - 1].abs();
            if error
                < tolerance + 2.0 * samples.iter().map(|sample| sample.error).fold(0.0, f64::max)
            {
                return Self::Series(series);
            }
            if degree > DEGREES[0] && error > HOPELESS {
                break;
            }
        }
        // An error that halving does not lower is noise too. Far out it can be loud, since a formula
        // such as 1 − p loses a digit for each order of magnitude; but a wide cell may hide a bend.
        let rounding =
            if span.width() <= 2.0 { 100.0 * f64::EPSILON * span.high.exp() } else { 0.0 };
        let is_stuck = error < rounding.clamp(1e-6, 1.0) && error > 0.7 * parent_error;
        if is_stuck { Self::Series(series) } else { halves(error) }
    }
}

/// Returns the series through values at the extrema of its last polynomial, from 1 down to −1.
fn chebyshev_series(samples: &[Estimate]) -> Vec<f64> {
    let degree = samples.len() - 1;
    let halved = |i: usize| if i.is_multiple_of(degree) { 0.5 } else { 1.0 };
    let coefficient = |k: usize| {
        let term = |(i, sample): (usize, &Estimate)| {
            halved(i) * sample.value * (PI * (i * k) as f64 / degree as f64).cos()
        };
        2.0 * halved(k) * samples.iter().enumerate().map(term).sum::<f64>() / degree as f64
    };
    (0..=degree).map(coefficient).collect()
}
