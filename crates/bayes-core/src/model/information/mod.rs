//! Fisher information, for each law.

mod named;
mod scores;

use nalgebra::DMatrix;

use super::{Design, Error, Law, Point, Rows, design::Site, free::Curve};
use crate::{autodiff::chain, simd, sufficient::Triangle};
pub(super) use named::Block;
use named::add_family;
use scores::{moves_a_jump, of_curve};

/// The relative error of a closed form.
const ROUNDING: f64 = 1e-14;

/// The Fisher information F of an experiment.
///
/// It is kept as a square root, F = RᵀR, which holds twice the digits of F where parameters are
/// nearly tied, and twice its range of magnitudes.
#[derive(Debug, Clone)]
pub struct Information {
    root: Triangle,
    error: f64,
}

impl Information {
    fn none(dimension: usize) -> Self {
        Self { root: Triangle::new(dimension), error: ROUNDING }
    }

    /// Returns F.
    pub fn matrix(&self) -> DMatrix<f64> {
        self.root.matrix().tr_mul(self.root.matrix())
    }

    /// Returns an estimate of the relative error in F.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Returns ½ ln F for the parameter at position `j`, with the others known.
    pub fn ln_root(&self, j: usize) -> f64 {
        simd::norm(self.root.matrix().column(j).as_slice()).ln()
    }

    /// Returns, for each parameter in `order`, ½ ln of the information about it when those before it
    /// are unknown and all others known. The sum is ½ ln det of their block of F.
    pub fn ln_pivots(&self, order: &[usize]) -> Vec<f64> {
        let root = Triangle::of(self.root.matrix().select_columns(order));
        root.matrix().diagonal().iter().map(|pivot| pivot.ln()).collect()
    }

    /// Returns the information about new coordinates φ, given `jacobian` = ∂θ/∂φ.
    pub fn transformed(&self, jacobian: &DMatrix<f64>) -> Self {
        let root = self.root.matrix();
        let mut product = DMatrix::zeros(root.nrows(), jacobian.ncols());
        for (mut column, slopes) in product.column_iter_mut().zip(jacobian.column_iter()) {
            for (old, &slope) in root.column_iter().zip(&slopes).filter(|pair| *pair.1 != 0.0) {
                column.zip_apply(&old, |entry, old| *entry += chain(old, slope));
            }
        }
        Self { root: Triangle::of(product), error: self.error }
    }

    /// Adds `curvature`, as from a prior, to the diagonal entry at position `j`.
    pub fn add_curvature(&mut self, j: usize, curvature: f64) {
        let mut row = vec![0.0; self.root.matrix().ncols()];
        row[j] = curvature.sqrt();
        self.root.absorb(&mut row);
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
        let mut total = Information::none(theta.len());
        for site in self.sites(theta)? {
            if let Law::Family(family) = site.term().law {
                add_family(&mut total, site, family)?;
                continue;
            }
            for group in site.groups()? {
                let (columns, error) =
                    of_curve(&Curve::new(site, &group.covariates)?, group.rows.len())?;
                total.root.absorb(&mut columns.concat());
                total.error = total.error.max(error);
            }
        }
        match total.root.matrix().column_iter().position(|column| !column.sum().is_finite()) {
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
            if is_irregular(site, j)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn is_irregular(site: Site, j: usize) -> Result<bool, Error> {
    let term = site.term();
    let moves = |rows: &Rows, limits: &[usize]| {
        let (n, slopes) = (rows.len(), site.jacobian(rows).1);
        let slopes_of = |k: &usize| &slopes[(k * site.theta.len() + j) * n..][..n];
        limits.iter().flat_map(slopes_of).any(|&slope| slope != 0.0)
    };
    if let Law::Family(family) = term.law {
        let limits: Vec<usize> =
            (0..term.outputs()).filter(|&k| family.arguments()[k].moves_support).collect();
        let blocks = if limits.is_empty() { &[] } else { site.blocks(family)? };
        return Ok(blocks.iter().any(|block| moves(&block.rows, &limits)));
    }
    let groups = site.groups()?;
    for group in groups.iter().filter(|_| term.has_limits) {
        if moves(&Curve::new(site, &group.covariates)?.rows(vec![vec![0.0]]), &[1, 2]) {
            return Ok(true);
        }
    }
    match groups.first() {
        Some(group) if term.observed.len() == 1 => {
            moves_a_jump(&Curve::new(site, &group.covariates)?, j)
        }
        _ => Ok(false),
    }
}
