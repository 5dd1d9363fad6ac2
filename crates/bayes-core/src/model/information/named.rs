//! The information in a named distribution, by the chain rule.

use super::ROUNDING;
use crate::{
    autodiff::chain,
    dist::{Family, MAX_ARGUMENTS},
    model::{
        Error,
        design::Site,
        family::{Arguments, Member},
    },
};

/// Returns rows of A, and their error, for F = Σ Jᵀ F_family J.
pub(super) fn of_family(site: Site, family: Family) -> Result<(Vec<Vec<f64>>, f64), Error> {
    let distinct = site.distinct()?;
    let (n, d, arity) = (distinct.rows.len(), site.theta.len(), site.term().outputs());
    let (values, slopes) = site.jacobian(&distinct.rows);
    let outputs: Vec<&[f64]> = values.chunks(n.max(1)).collect();
    let (mut columns, mut error) = (vec![Vec::with_capacity(n * arity); d], ROUNDING);
    for (i, group) in distinct.groups.iter().enumerate() {
        let slope = |k: usize, j: usize| slopes[(k * d + j) * n + i];
        let mut information =
            Member::at(site, family, &outputs, i).check_strictly(site)?.information();
        // A fixed argument may have no information defined, and a row whose outcome has become
        // certain in rounding has none left to give.
        let is_certain = |k: usize| family.is_discrete() && information[k][k] == f64::INFINITY;
        let idle: [bool; MAX_ARGUMENTS] = std::array::from_fn(|k| {
            k >= arity || (n > 1 && is_certain(k)) || (0..d).all(|j| slope(k, j) == 0.0)
        });
        for k in (0..MAX_ARGUMENTS).filter(|&k| idle[k]) {
            (0..MAX_ARGUMENTS).for_each(|l| (information[k][l], information[l][k]) = (0.0, 0.0));
        }
        let weight = (group.rows.len() as f64).sqrt();
        for (pivot, row) in cholesky(information)[..arity].iter().enumerate() {
            // Digits go by cancellation, or by underflow. A count whose information underflows
            // has none to speak of.
            let size = information[pivot][pivot];
            if !idle[pivot] && (size > 0.0 || !family.is_discrete()) {
                let size = if family.is_discrete() { size } else { size.max(f64::MIN_POSITIVE) };
                error = error.max(f64::EPSILON * (size / row[pivot] / row[pivot]));
            }
            for (j, column) in columns.iter_mut().enumerate() {
                column.push(weight * (0..arity).map(|k| chain(row[k], slope(k, j))).sum::<f64>());
            }
        }
    }
    Ok((columns, error.min(1.0)))
}

/// Returns the rows of the upper triangle R with RᵀR = `matrix`, which may be singular.
fn cholesky(mut matrix: [Arguments; MAX_ARGUMENTS]) -> [Arguments; MAX_ARGUMENTS] {
    for k in 0..MAX_ARGUMENTS {
        let pivot = matrix[k][k];
        let scale = if pivot <= 0.0 { 0.0 } else { pivot.sqrt().recip() };
        let row: Arguments =
            std::array::from_fn(|l| if l < k { 0.0 } else { matrix[k][l] * scale });
        for i in k + 1..MAX_ARGUMENTS {
            (i..MAX_ARGUMENTS).for_each(|l| matrix[i][l] -= row[i] * row[l]);
        }
        matrix[k] = row;
    }
    matrix
}
