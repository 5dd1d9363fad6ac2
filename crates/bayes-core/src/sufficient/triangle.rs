//! The QR factorisation of a table of any height.

use nalgebra::DMatrix;

use crate::simd;

/// The upper triangle R with RᵀR = AᵀA, for a table A whose rows arrive in blocks.
///
/// It is all that least squares needs of the rows, and holds twice the digits and twice the range of
/// magnitudes that AᵀA does. Its diagonal is not negative. A column that is not finite leaves an
/// entry that is not finite in its own column.
///
/// ```
/// use bayes_core::sufficient::Triangle;
///
/// // The columns (1, 1, 1, 1) and (0, 1, 2, 3). The ratio in the first row is the second's mean.
/// let mut triangle = Triangle::new(2);
/// triangle.absorb(&mut [1.0, 1.0, 0.0, 1.0]);
/// triangle.absorb(&mut [1.0, 1.0, 2.0, 3.0]);
/// let r = triangle.matrix();
/// assert!((r[(0, 1)] / r[(0, 0)] - 1.5).abs() < 1e-15);
/// assert!((r[(1, 1)].powi(2) - 5.0).abs() < 1e-14);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Triangle(DMatrix<f64>);

impl Triangle {
    /// The height of a block that stays in the cache.
    pub const BLOCK: usize = 512;

    /// Starts a table of `width` columns and no rows.
    pub fn new(width: usize) -> Self {
        Self(DMatrix::zeros(width, width))
    }

    /// Factorises a whole table.
    pub fn of(mut table: DMatrix<f64>) -> Self {
        let mut triangle = Self::new(table.ncols());
        triangle.absorb(table.as_mut_slice());
        triangle
    }

    /// Takes in a block of rows, stored column after column, which Householder reflections use up.
    pub fn absorb(&mut self, block: &mut [f64]) {
        let r = &mut self.0;
        let height = block.len() / r.ncols().max(1);
        for j in 0..r.ncols() {
            let (pivot, later) = block[j * height..].split_at_mut(height);
            let (old, added) = (r[(j, j)], simd::norm(pivot));
            if added == 0.0 {
                continue;
            }
            let norm = old.hypot(added);
            r[(j, j)] = norm;
            if !norm.is_normal() {
                continue;
            }
            let cosine = old / norm;
            pivot.iter_mut().for_each(|entry| *entry *= 1.0 / norm);
            for (column, k) in later.chunks_exact_mut(height).zip(j + 1..) {
                let projection = cosine * r[(j, k)] + simd::dot(pivot, column);
                simd::add_scaled(column, -(r[(j, k)] + projection) / (1.0 + cosine), pivot);
                r[(j, k)] = projection;
            }
        }
    }

    /// Takes in the rows of another table of the same width.
    pub fn merge(&mut self, mut other: Self) {
        self.absorb(other.0.as_mut_slice());
    }

    /// Returns R.
    pub fn matrix(&self) -> &DMatrix<f64> {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_cut_into_blocks_keeps_the_products_of_the_columns(
            entries in prop::collection::vec(-1.0..1.0_f64, 60),
            cut in 0..=20_usize,
            exponent in -250..250,
        ) {
            let (table, size) = (DMatrix::from_vec(20, 3, entries), 10.0_f64.powi(exponent));
            let mut triangle = Triangle::of(table.rows(0, cut) * size);
            triangle.merge(Triangle::of(table.rows(cut, 20 - cut) * size));
            let root = triangle.matrix() / size;
            prop_assert!((root.tr_mul(&root) - table.tr_mul(&table)).amax() < 1e-13);
        }
    }
}
