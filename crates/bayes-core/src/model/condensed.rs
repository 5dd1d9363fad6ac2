//! A linear model's rows, replaced by a few that have the same mean and covariance.
//!
//! With normal errors of one size, the log-likelihood is quadratic in the row, and with any errors of
//! one size the information is. Two points on each axis of the covariance then stand for all the
//! rows, and the cost of an evaluation no longer grows with the data.

use super::Rows;
use crate::sufficient::{Moments, Triangle};

/// Returns the stand-ins for the `rows` of a term whose model [is linear](super::Model::is_linear),
/// and how many rows each stands for; or nothing, if that would not pay. If the term
/// `is_logarithmic`, it is the logarithm of the observed value that is normal.
pub(super) fn condense(rows: &Rows, is_logarithmic: bool) -> Option<(Rows, f64)> {
    let (count, width) = (rows.len(), rows.columns().len());
    if count < 4 * width {
        return None;
    }
    let mut columns: Vec<&[f64]> = rows.columns().iter().map(Vec::as_slice).collect();
    let logarithms: Vec<f64>;
    if is_logarithmic {
        logarithms = columns[0].iter().map(|x| x.ln()).collect();
        columns[0] = &logarithms;
    }
    let mean = |column: &&[f64]| column.iter().copied().collect::<Moments>().mean();
    let means: Vec<f64> = columns.iter().map(mean).collect();

    let (mut triangle, mut block) = (Triangle::new(width), Vec::new());
    for start in (0..count).step_by(Triangle::BLOCK) {
        block.clear();
        for (column, mean) in columns.iter().zip(&means) {
            block.extend(column[start..].iter().take(Triangle::BLOCK).map(|x| x - mean));
        }
        triangle.absorb(&mut block);
    }
    let reach = (width as f64 / count as f64).sqrt();
    let column = |j: usize| {
        let points = (0..width).flat_map(|i| {
            [-reach, reach].map(|reach| means[j] + reach * triangle.matrix()[(i, j)])
        });
        points.map(|x| if j == 0 && is_logarithmic { x.exp() } else { x }).collect::<Vec<f64>>()
    };
    let columns: Vec<Vec<f64>> = (0..width).map(column).collect();
    let is_sound = columns.iter().flatten().all(|x| x.is_finite())
        && !(is_logarithmic && columns[0].contains(&0.0));
    is_sound.then(|| (Rows::whole(columns), count as f64 / (2 * width) as f64))
}
