//! A table in one coordinate: Chebyshev cells, made and halved only where they are asked for.
//!
//! The cells depend on the factor alone, so values do not depend on the order of the requests.

use std::{f64::consts::PI, sync::OnceLock};

use bayes_core::{Interval, model::Error, simd::scalar::chebyshev};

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
        let (value, slope) =
            side.at(factor, t.abs(), &|distance| factor.sample(&[sign * distance]))?;
        Ok((value, sign * slope))
    }
}

type Along<'a> = dyn Fn(f64) -> Result<Estimate, Error> + 'a;

impl Side {
    fn at(&self, factor: &Factor, distance: f64, along: &Along) -> Result<(f64, f64), Error> {
        let reach =
            if factor.at_centre.error > ROUGH { ROUGH_REACH } else { f64::from(1 << CELLS) };
        let frontier = || *filled(&self.frontier, || Frontier::find(factor, reach, along));
        if !(distance < reach) {
            let error =
                bayes_core::Error::NotANumber { what: "the prior".into(), at: vec![distance] };
            return frontier().extrapolate(factor, distance, error.into());
        }
        let index = (distance as u32).max(1).ilog2();
        let high = f64::from(2 << index);
        let mut span = Interval::new(if index == 0 { 0.0 } else { 0.5 * high }, high);
        let (mut slot, mut parent_error) = (&self.cells[index as usize], f64::INFINITY);
        for halvings in 0.. {
            match filled(slot, || Cell::fit(factor, span, along, halvings, parent_error)) {
                Cell::Series(series) => {
                    let stretch = 2.0 / span.width();
                    let (value, slope) = chebyshev(series, (distance - span.low) * stretch - 1.0);
                    return Ok((value, slope * stretch));
                }
                Cell::Untabulated => break,
                Cell::Halves(halves, error) => {
                    let middle = span.low.midpoint(span.high);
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

impl Cell {
    fn fit(
        factor: &Factor,
        span: Interval,
        along: &Along,
        halvings: u32,
        parent_error: f64,
    ) -> Self {
        let halves = |error| {
            if halvings < MOST_HALVINGS {
                Self::Halves(Box::default(), error)
            } else {
                Self::Untabulated
            }
        };
        let degrees = if factor.at_centre.error > ROUGH { &DEGREES[..1] } else { &DEGREES };
        let tolerance = TOLERANCES[usize::from(factor.centre.len() > 3)];
        let (mut samples, mut series, mut error) = (Vec::new(), Vec::new(), 0.0);
        for &degree in degrees {
            // From the far end inwards, since that is where a failure is likely.
            let sample = |i: usize| match samples.get(i / 2).filter(|_| i.is_multiple_of(2)) {
                Some(&known) => Ok(known),
                None => along(
                    span.low + span.width() * (0.5 + 0.5 * (PI * i as f64 / degree as f64).cos()),
                ),
            };
            let Ok(finer) = (0..=degree).map(sample).collect::<Result<Vec<_>, _>>() else {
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
