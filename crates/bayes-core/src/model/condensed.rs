//! A linear model's rows, replaced by a few that have the same likelihood.
//!
//! With normal errors of one size, the log-likelihood is quadratic in the row, and so depends on the
//! rows only through their mean and covariance. Two points on each axis of the covariance have those
//! too, so the cost of an evaluation no longer grows with the data.

use nalgebra::DMatrix;

use super::{Law, Rows, Term};
use crate::{dist::Family, sufficient::Moments};

/// Rows that enter the factorisation at once.
const CHUNK: usize = 512;

/// Returns the stand-ins for the `rows` of a term whose model [is linear](super::Model::is_linear),
/// and how many rows each stands for; or nothing, if that would not pay.
pub(super) fn condense(term: &Term, rows: &Rows) -> Option<(Rows, f64)> {
    let is_logarithmic = match term.law {
        Law::Family(Family::Normal) => false,
        Law::Family(Family::LogNormal) => true,
        _ => return None,
    };
    let (count, width) = (rows.len(), rows.columns().len());
    if count < 8 * width {
        return None;
    }
    let value = |i: usize, j: usize| {
        if j == 0 && is_logarithmic { rows.columns()[0][i].ln() } else { rows.columns()[j][i] }
    };
    let moments: Vec<Moments> =
        (0..width).map(|j| (0..count).map(|i| value(i, j)).collect()).collect();
    let units: Vec<f64> = moments.iter().map(|column| column.sd().max(f64::MIN_POSITIVE)).collect();

    let mut factor = DMatrix::zeros(width, width);
    for start in (0..count).step_by(CHUNK) {
        let entry = |i: usize, j: usize| match i.checked_sub(width) {
            None => factor[(i, j)],
            Some(i) => (value(start + i, j) - moments[j].mean()) / units[j],
        };
        factor = DMatrix::from_fn(width + CHUNK.min(count - start), width, entry).qr().unpack_r();
    }
    let reach = (width as f64 / count as f64).sqrt();
    let column = |j: usize| {
        let points = (0..width).flat_map(|i| {
            [-reach, reach].map(|reach| moments[j].mean() + reach * factor[(i, j)] * units[j])
        });
        points.map(|x| if j == 0 && is_logarithmic { x.exp() } else { x }).collect::<Vec<f64>>()
    };
    let columns: Vec<Vec<f64>> = (0..width).map(column).collect();
    let is_sound = columns.iter().flatten().all(|x| x.is_finite())
        && !(is_logarithmic && columns[0].contains(&0.0));
    is_sound.then(|| (Rows::whole(columns), count as f64 / (2 * width) as f64))
}
