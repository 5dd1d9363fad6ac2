//! Fisher information, for each law.

mod named;
mod scores;

use nalgebra::DMatrix;

use super::{Design, Error, Law, Point, free::Curve};
use crate::{autodiff::chain, simd};
use named::of_family;
use scores::{moves_a_jump, of_curve};

/// The relative error of a closed form.
const ROUNDING: f64 = 1e-14;

/// The Fisher information F of an experiment.
///
/// It is kept as a square root, F = AᵀA, which holds twice the digits of F where parameters are
/// nearly tied, and twice its range of magnitudes.
#[derive(Debug, Clone)]
pub struct Information {
    /// The columns of A: one for each parameter.
    columns: Vec<Vec<f64>>,
    error: f64,
}

impl Information {
    /// Returns F.
    pub fn matrix(&self) -> DMatrix<f64> {
        let d = self.columns.len();
        DMatrix::from_fn(d, d, |i, j| simd::dot(&self.columns[i], &self.columns[j]))
    }

    /// Returns an estimate of the relative error in F.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Returns ½ ln F for the parameter at position `j`, with the others known.
    pub fn ln_root(&self, j: usize) -> f64 {
        length(&self.columns[j]).ln()
    }

    /// Returns, for each parameter in `order`, ½ ln of the information about it when those before it
    /// are unknown and all others known. The sum is ½ ln det of their block of F.
    pub fn ln_pivots(&self, order: &[usize]) -> Vec<f64> {
        let root = triangular(order.iter().map(|&j| self.columns[j].clone()).collect());
        root.iter().enumerate().map(|(i, column)| column[i].ln()).collect()
    }

    /// Returns the information about new coordinates φ, given `jacobian` = ∂θ/∂φ.
    pub fn transformed(&self, jacobian: &DMatrix<f64>) -> Self {
        let d = self.columns.len();
        let entry = |row: usize, k: usize| {
            (0..d).map(|j| chain(self.columns[j][row], jacobian[(j, k)])).sum()
        };
        let rows = self.columns.first().map_or(0, Vec::len);
        let columns = (0..jacobian.ncols()).map(|k| (0..rows).map(|row| entry(row, k)).collect());
        Self { columns: columns.collect(), error: self.error }
    }

    /// Adds `curvature`, as from a prior, to the diagonal entry at position `j`.
    pub fn add_curvature(&mut self, j: usize, curvature: f64) {
        for (k, column) in self.columns.iter_mut().enumerate() {
            column.push(if k == j { curvature.sqrt() } else { 0.0 });
        }
    }

    /// Adds rows to A.
    fn absorb(&mut self, more: Vec<Vec<f64>>, error: f64) {
        self.columns.iter_mut().zip(more).for_each(|(column, more)| column.extend(more));
        self.columns = triangular(std::mem::take(&mut self.columns));
        self.error = self.error.max(error);
    }
}

impl Design<'_> {
    /// Returns the Fisher information of the whole experiment at `theta`, as if nothing were
    /// censored. The entries of a parameter that is not [regular](Self::is_regular) mean nothing.
    ///
    /// A named distribution gives it in closed form; a free density or an intensity by integration,
    /// to about 1e-9, or beyond two dimensions from the same random numbers at every `theta`.
    ///
    /// # Errors
    ///
    /// Those of [`Likelihood::ln`](super::Likelihood::ln); [`Error::NotNormalised`] for a false claim
    /// that a density is normalised; [`Error::Information`] if an entry is not finite.
    pub fn information(&self, theta: &[f64]) -> Result<Information, Error> {
        let mut total = Information { columns: vec![Vec::new(); theta.len()], error: ROUNDING };
        for site in self.sites(theta)? {
            if let Law::Family(family) = site.term().law {
                let (columns, error) = of_family(site, family)?;
                total.absorb(columns, error);
                continue;
            }
            for group in &site.distinct()?.groups {
                let (columns, error) =
                    of_curve(&Curve::new(site, &group.covariates)?, group.rows.len())?;
                total.absorb(columns, error);
            }
        }
        match total.columns.iter().position(|column| !simd::sum(column).is_finite()) {
            None => Ok(total),
            Some(j) => {
                let (parameter, at) =
                    (self.space().names()[j].clone(), Point::new(self.space(), theta));
                Err(Error::Information { parameter, at })
            }
        }
    }

    /// Tells whether the parameter at position `j` is regular at `theta`: whether it moves no limit
    /// of a support, and no jump of a density.
    ///
    /// # Errors
    ///
    /// Those of [`Likelihood::ln`](super::Likelihood::ln).
    pub fn is_regular(&self, theta: &[f64], j: usize) -> Result<bool, Error> {
        for site in self.sites(theta)? {
            let (term, distinct) = (site.term(), site.distinct()?);
            let (n, slopes) = (distinct.rows.len(), site.jacobian(&distinct.rows).1);
            let moves = |k: usize| {
                slopes[(k * theta.len() + j) * n..][..n].iter().any(|&slope| slope != 0.0)
            };
            let is_irregular = match term.law {
                Law::Family(family) => {
                    (0..term.outputs()).any(|k| family.arguments()[k].moves_support && moves(k))
                }
                _ if term.has_limits && (moves(1) || moves(2)) => true,
                _ => match distinct.groups.first() {
                    Some(group) if term.observed.len() == 1 => {
                        moves_a_jump(&Curve::new(site, &group.covariates)?, j)?
                    }
                    _ => false,
                },
            };
            if is_irregular {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Returns the columns of the triangle R in the QR decomposition, by modified Gram–Schmidt.
fn triangular(mut columns: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let d = columns.len();
    let mut root = vec![vec![0.0; d]; d];
    for k in 0..d {
        let (unit, later) = columns[k..].split_first_mut().expect("k is below d");
        root[k][k] = length(unit);
        if root[k][k].is_normal() {
            unit.iter_mut().for_each(|entry| *entry *= 1.0 / root[k][k]);
            for (column, entries) in later.iter_mut().zip(&mut root[k + 1..]) {
                entries[k] = simd::dot(unit, column);
                column
                    .iter_mut()
                    .zip(unit.iter())
                    .for_each(|(entry, unit)| *entry -= entries[k] * unit);
            }
        }
    }
    root
}

/// Returns the Euclidean length, without overflow or underflow.
fn length(vector: &[f64]) -> f64 {
    match simd::dot(vector, vector) {
        square if (1e-280..1e280).contains(&square) || square.is_nan() => square.sqrt(),
        _ => vector.iter().fold(0.0, |length, &entry| f64::hypot(length, entry)),
    }
}
