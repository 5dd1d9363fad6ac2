//! What the QR factorisation of a fit's columns says of its coefficients.

use bayes_core::{random::Stream, sufficient::Triangle};
use nalgebra::{DMatrix, DVector};

use crate::draw;

/// The factor R of the columns `[X y]`. Its diagonal is not negative.
#[derive(Debug, Clone)]
pub(super) struct LeastSquares(pub DMatrix<f64>);

impl LeastSquares {
    pub fn new(triangle: &Triangle) -> Self {
        Self(triangle.matrix().clone())
    }

    fn size(&self) -> usize {
        self.0.nrows() - 1
    }

    pub fn is_finite(&self) -> bool {
        self.0.iter().all(|value| value.is_finite())
    }

    /// Solves the triangular system of the first columns.
    fn solve(&self, mut right: DVector<f64>) -> DVector<f64> {
        self.0
            .view((0, 0), (right.len(), right.len()))
            .solve_upper_triangular_unchecked_mut(&mut right);
        right
    }

    /// The best coefficients of the columns before `column`, to explain it.
    fn explaining(&self, column: usize) -> DVector<f64> {
        self.solve(self.0.column(column).rows(0, column).into())
    }

    /// Tells whether the columns before `column` explain it up to rounding: that of the data, which
    /// moves each column by its `grain`, and that of factorising so many `rows` of this total `weight`.
    pub fn explains(&self, column: usize, grains: &[f64], rows: usize, weight: f64) -> bool {
        let arithmetic =
            f64::EPSILON * (16.0 + (rows as f64 / Triangle::BLOCK as f64).sqrt() * 4.0);
        let coefficients = self.explaining(column);
        let noise = coefficients
            .iter()
            .chain(&[1.0])
            .zip(grains)
            .map(|(c, grain)| c.abs() * (0.5 * grain + arithmetic));
        self.0[(column, column)] <= noise.sum::<f64>() * weight.sqrt()
    }

    pub fn coefficients(&self) -> DVector<f64> {
        self.explaining(self.size())
    }

    /// The root of the residual sum of squares.
    pub fn residual(&self) -> f64 {
        self.0[(self.size(), self.size())]
    }

    /// ½ ln det XᵀX.
    pub fn ln_volume(&self) -> f64 {
        (0..self.size()).map(|j| self.0[(j, j)].ln()).sum()
    }

    /// The standard deviation of `weights`·coefficients, if the rows have unit variance.
    pub fn sd_of(&self, weights: &DVector<f64>) -> f64 {
        let solved = self
            .0
            .view((0, 0), (self.size(), self.size()))
            .tr_solve_upper_triangular_unchecked(weights);
        solved.iter().fold(0.0, |norm, value| value.hypot(norm))
    }

    /// Draws the coefficients, if the rows have this standard deviation.
    pub fn draw(&self, sd: f64, rng: &mut Stream) -> DVector<f64> {
        let size = self.size();
        self.solve(DVector::from_fn(size, |j, _| {
            self.0[(j, size)] + sd * draw::standard_normal(rng)
        }))
    }
}
