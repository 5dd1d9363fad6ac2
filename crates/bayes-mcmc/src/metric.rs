//! The linear map x = A·z under which a target looks as much like a standard normal as it can.

use bayes_core::simd::dispatch;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::vector::{add_scaled, combine, dots, project, squared_norm, zip_into};

/// The most dimensions for which d² numbers are kept.
pub(crate) const DENSE_LIMIT: usize = 256;

/// The matrix A, whose square A·Aᵀ is the inverse mass matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Metric {
    /// Stretches along a few orthonormal directions, if any, and then a scale for each coordinate.
    Scaled { scales: Vec<f64>, directions: Vec<f64>, stretches: Vec<f64> },
    /// The columns of A and the rows of its inverse.
    Dense { columns: Vec<f64>, inverse_rows: Vec<f64>, ln_determinant: f64 },
}

/// Which matrix to apply.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Map {
    /// A: from whitened displacements to plain ones.
    Colour,
    /// A⁻¹.
    Whiten,
    /// Aᵀ: from plain gradients to whitened ones.
    Pull,
    /// A⁻ᵀ.
    Push,
}

impl Metric {
    pub fn diagonal(scales: Vec<f64>) -> Self {
        Self::Scaled { scales, directions: Vec::new(), stretches: Vec::new() }
    }

    pub fn dimension(&self) -> usize {
        match self {
            Self::Scaled { scales, .. } => scales.len(),
            Self::Dense { columns, .. } => columns.len().isqrt(),
        }
    }

    /// Tells whether the parts have the sizes that `dimension` calls for.
    pub fn fits(&self, dimension: usize) -> bool {
        match self {
            Self::Scaled { scales, directions, stretches } => {
                scales.len() == dimension && directions.len() == dimension * stretches.len()
            }
            Self::Dense { columns, inverse_rows, .. } => {
                [columns.len(), inverse_rows.len()] == [dimension * dimension; 2]
            }
        }
    }

    pub fn ln_determinant(&self) -> f64 {
        match self {
            Self::Scaled { scales, stretches, .. } => {
                scales.iter().chain(stretches).map(|factor| factor.ln()).sum()
            }
            Self::Dense { ln_determinant, .. } => *ln_determinant,
        }
    }

    /// x += time·A·p.
    #[inline(always)]
    pub fn drift(&self, x: &mut [f64], time: f64, p: &[f64], scratch: &mut [f64]) {
        match self {
            Self::Scaled { scales, stretches, .. } if stretches.is_empty() => {
                for ((x, scale), p) in x.iter_mut().zip(scales).zip(p) {
                    *x += time * scale * p;
                }
            }
            _ => {
                self.apply(Map::Colour, p, scratch);
                add_scaled(x, time, scratch);
            }
        }
    }

    /// out = Aᵀ·gradient.
    #[inline(always)]
    pub fn pull(&self, gradient: &[f64], out: &mut [f64]) {
        match self {
            Self::Scaled { scales, stretches, .. } if stretches.is_empty() => {
                zip_into(out, gradient, scales, |g, scale| g * scale);
            }
            _ => self.apply(Map::Pull, gradient, out),
        }
    }

    pub fn apply(&self, map: Map, v: &[f64], out: &mut [f64]) {
        dispatch(
            #[inline(always)]
            || match self {
                Self::Dense { columns, inverse_rows, .. } => {
                    let matrix =
                        if matches!(map, Map::Colour | Map::Pull) { columns } else { inverse_rows };
                    if matches!(map, Map::Colour | Map::Push) {
                        combine(matrix, v, out);
                    } else {
                        project(matrix, v, out);
                    }
                }
                Self::Scaled { scales, directions, stretches } => {
                    match map {
                        Map::Pull => zip_into(out, v, scales, |v, scale| v * scale),
                        Map::Whiten => zip_into(out, v, scales, |v, scale| v / scale),
                        Map::Colour | Map::Push => out.copy_from_slice(v),
                    }
                    for (direction, &stretch) in directions.chunks_exact(v.len()).zip(stretches) {
                        let forward = matches!(map, Map::Colour | Map::Pull);
                        let factor = if forward { stretch } else { stretch.recip() };
                        add_scaled(out, (factor - 1.0) * dots([direction], out)[0], direction);
                    }
                    match map {
                        Map::Colour => out.iter_mut().zip(scales).for_each(|(v, s)| *v *= s),
                        Map::Push => out.iter_mut().zip(scales).for_each(|(v, s)| *v /= s),
                        Map::Pull | Map::Whiten => {}
                    }
                }
            },
        );
    }

    pub fn mapped(&self, map: Map, v: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; v.len()];
        self.apply(map, v, &mut out);
        out
    }

    /// Applies the map to each column.
    pub fn map_columns(&self, map: Map, matrix: &DMatrix<f64>) -> DMatrix<f64> {
        let (mut out, len) = (matrix.clone(), matrix.nrows());
        let pairs = matrix.as_slice().chunks(len).zip(out.as_mut_slice().chunks_mut(len));
        pairs.for_each(|(column, out)| self.apply(map, column, out));
        out
    }

    /// The displacement that one unit of a whitened coordinate stands for.
    pub fn axis(&self, index: usize) -> Vec<f64> {
        let mut unit = vec![0.0; self.dimension()];
        unit[index] = 1.0;
        self.mapped(Map::Colour, &unit)
    }

    /// A·B, given B, B⁻ᵀ and ln |det B|.
    pub fn then(&self, factor: &DMatrix<f64>, dual: &DMatrix<f64>, ln_determinant: f64) -> Self {
        Self::Dense {
            columns: self.map_columns(Map::Colour, factor).data.into(),
            inverse_rows: self.map_columns(Map::Push, dual).data.into(),
            ln_determinant: self.ln_determinant() + ln_determinant,
        }
    }

    /// The metric for a whitened covariance, or for its inverse if `inverted`. `None` unless the
    /// matrix is positive definite.
    pub fn then_root(&self, matrix: DMatrix<f64>, inverted: bool) -> Option<Self> {
        let identity = DMatrix::identity(matrix.nrows(), matrix.nrows());
        let lower = matrix.cholesky()?.unpack();
        let dual = lower.solve_lower_triangular(&identity)?.transpose();
        let ln_determinant: f64 = lower.diagonal().iter().map(|x| x.ln()).sum();
        ln_determinant.is_finite().then(|| match inverted {
            true => self.then(&dual, &lower, -ln_determinant),
            false => self.then(&lower, &dual, ln_determinant),
        })
    }

    /// About the greatest factor by which the two differ in any direction.
    pub fn distance(&self, other: &Self) -> f64 {
        let norm = |a: &Self, b: &Self| {
            // Power iteration on the square of A⁻¹·B, from a vector that favours no direction.
            let mut v: Vec<f64> = (1..=a.dimension()).map(|i| ((i * i) as f64).sin()).collect();
            let (mut spare, mut growth) = (v.clone(), 1.0);
            for _ in 0..6 {
                b.apply(Map::Colour, &v, &mut spare);
                a.apply(Map::Whiten, &spare, &mut v);
                a.apply(Map::Push, &v, &mut spare);
                b.apply(Map::Pull, &spare, &mut v);
                growth = squared_norm(&v).sqrt();
                v.iter_mut().for_each(|v| *v /= growth);
            }
            if growth.is_nan() { f64::INFINITY } else { growth.sqrt() }
        };
        norm(self, other).max(norm(other, self))
    }
}

#[cfg(test)]
mod tests {
    use bayes_core::simd::dot;

    use super::*;

    #[test]
    fn the_four_maps_are_inverses_and_transposes() {
        let mut direction = vec![0.0; 7];
        (direction[1], direction[6]) = (0.6, 0.8);
        let scales: Vec<f64> = (1..=7).map(f64::from).collect();
        let low_rank = Metric::Scaled { scales, directions: direction, stretches: vec![5.0] };
        let covariance = DMatrix::from_fn(7, 7, |i, j| 0.5_f64.powi(i.abs_diff(j) as i32));
        let dense = low_rank.then_root(covariance, false).unwrap();
        let (u, v) = ([1.0, -2.0, 0.5, 3.0, 0.0, 1.5, 4.0], [0.3, 1.0, -1.0, 2.0, 7.0, 0.1, 0.2]);
        for metric in [&low_rank, &dense] {
            let (x, force) = (metric.mapped(Map::Colour, &u), metric.mapped(Map::Pull, &v));
            assert!((dot(&x, &v) - dot(&u, &force)).abs() < 1e-11);
            let back = [metric.mapped(Map::Whiten, &x), metric.mapped(Map::Push, &force)].concat();
            assert!(back.iter().zip([u, v].concat()).all(|(a, b)| (a - b).abs() < 1e-13));
        }
        let ln_determinant = (5040.0 * 5.0 * 0.75_f64.powi(3)).ln();
        assert!((dense.ln_determinant() - ln_determinant).abs() < 1e-13);
        let plain = Metric::diagonal((1..=7).map(f64::from).collect());
        assert!((plain.distance(&low_rank) - 5.0).abs() < 1e-6);
    }
}
