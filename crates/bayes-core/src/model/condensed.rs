//! Rows replaced by a few that have the same sufficient statistics, so that the cost of an evaluation
//! no longer grows with the data.

use super::Rows;
use crate::{
    dist::Family,
    sufficient::{Moments, Triangle},
};

/// The relative error allowed in a sufficient statistic.
const ROUNDING: f64 = 1e-14;

/// Returns two values that, each counted for half of `values`, have the same likelihood under every
/// member of `family`, if there are such. Values that nearly coincide would lose their spread to rounding.
pub(super) fn equivalent_pair(family: Family, values: &[f64]) -> Option<[f64; 2]> {
    let least = || values.iter().copied().reduce(f64::min);
    let mean = |values: &[f64], f: &dyn Fn(f64) -> f64| {
        values.iter().map(|&x| f(x)).collect::<Moments>().mean()
    };
    match family {
        Family::Uniform => Some([least()?, values.iter().copied().reduce(f64::max)?]),
        Family::Pareto => {
            let least = least()?;
            let excess = mean(values, &|x| ((x - least) / least).ln_1p());
            Some([least, least * (2.0 * excess).exp()])
                .filter(|pair| pair[1].is_finite() && excess > 1e-3)
        }
        Family::Beta => {
            let statistics = |values| [mean(values, &f64::ln), mean(values, &|x| (-x).ln_1p())];
            let wanted = statistics(values);
            // The product of the pair is known, and so is that of their complements.
            let product = (2.0 * wanted[0]).exp();
            let middle = 0.5 * (product - (2.0 * wanted[1]).exp_m1());
            let high = middle + (middle * middle - product).sqrt();
            let pair = [product / high, high];
            let is_close = |(got, wanted): (f64, f64)| (got / wanted - 1.0).abs() < ROUNDING;
            let is_apart = high - pair[0] > 0.01 * high.min(1.0 - pair[0]);
            (is_apart && statistics(&pair).into_iter().zip(wanted).all(is_close)).then_some(pair)
        }
        _ => None,
    }
}

/// Returns the stand-ins for the `rows` of a term whose model [is linear](super::Model::is_linear),
/// and how many rows each stands for; or nothing, if that would not pay. If the term
/// `is_logarithmic`, it is the logarithm of the observed value that is normal.
///
/// With normal errors of one size, the log-likelihood is quadratic in the row, and with any errors of
/// one size the information is. So two points on each axis of the covariance stand for all the rows.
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
