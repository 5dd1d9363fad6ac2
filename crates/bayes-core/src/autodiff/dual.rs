//! Forward mode.

// Iterator adaptors are not always inlined in time for these loops to unroll, and unless they do, a
// loop over rows cannot be vectorised.
#![allow(clippy::needless_range_loop)]

use super::{Binary, Real, Unary, chain, real::operators};

/// A number with its derivatives along `N` directions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dual<const N: usize> {
    /// The number.
    pub value: f64,
    /// Its derivative along each direction.
    pub slopes: [f64; N],
}

impl<const N: usize> Dual<N> {
    /// Returns the first `N` of `values` as independent variables, padded with zeros.
    #[inline(always)]
    pub fn variables(values: &[f64]) -> [Self; N] {
        let mut variables = [Self::from(0.0); N];
        for j in 0..N {
            variables[j].value = if j < values.len() { values[j] } else { 0.0 };
            variables[j].slopes[j] = 1.0;
        }
        variables
    }
}

impl<const N: usize> From<f64> for Dual<N> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self { value, slopes: [0.0; N] }
    }
}

impl<const N: usize> Real for Dual<N> {
    #[inline(always)]
    fn value(self) -> f64 {
        self.value
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unary(mut self, operation: Unary) -> Self {
        let value = operation.value(self.value);
        let outer = operation.slope(self.value, value);
        for j in 0..N {
            self.slopes[j] = chain(self.slopes[j], outer);
        }
        Self { value, ..self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn binary(mut self, operation: Binary, other: Self) -> Self {
        let value = operation.value(self.value, other.value);
        let [left, right] = operation.slopes(self.value, other.value, value);
        for j in 0..N {
            let (slope, other) = (self.slopes[j], other.slopes[j]);
            self.slopes[j] = match operation {
                Binary::Add => slope + other,
                Binary::Sub => slope - other,
                _ => chain(slope, left) + chain(other, right),
            };
        }
        Self { value, ..self }
    }
}

operators!([const N: usize] Dual<N>);
