//! A polynomial that stands in for the logarithm of a costly density of two parameters. The more
//! data there are, the closer that is to a parabola, and the fewer evaluations fix it.

use std::f64::consts::PI;

use nalgebra::{DMatrix, Matrix2, Vector2};

use super::{mode::Mode, target::Surface};

const DEGREES: [usize; 3] = [8, 16, 32];
const TOLERANCE: f64 = 1e-6;
/// The half-widths of the box that are tried, as multiples of what a normal density would need.
const REACHES: [f64; 5] = [1.04, 1.2, 1.4, 1.75, 2.2];
/// The share of the depth that every point on the box's edge must reach.
const LEAST_SHARE: f64 = 0.62;

/// A Chebyshev series over a box in whitened coordinates, for the departure from a normal density.
#[derive(Debug, Clone)]
pub(super) struct Surrogate {
    centre: Vector2<f64>,
    height: f64,
    whitener: Matrix2<f64>,
    middle: Vector2<f64>,
    half: Vector2<f64>,
    /// The coefficients for each degree in the first coordinate, as far as they matter.
    series: Vec<Vec<f64>>,
}

impl Surrogate {
    /// Fits the density around `mode`, if a polynomial is accurate in a box at the middle of whose sides
    /// the logarithm has fallen by `wanted`.
    pub fn fit(surface: &mut Surface, mode: &Mode, wanted: f64) -> Option<Self> {
        let (centre, axes) =
            (mode.u.fixed_rows::<2>(0).into_owned(), mode.axes.fixed_view::<2, 2>(0, 0));
        let mut depth =
            |z: Vector2<f64>| mode.height - surface.height((centre + axes * z).as_slice());
        let mut reach = |side: Vector2<f64>| {
            REACHES
                .into_iter()
                .map(|times| times * (2.0 * wanted).sqrt())
                .find(|&reach| depth(reach * side) > wanted)
        };
        let high = Vector2::new(reach(Vector2::x())?, reach(Vector2::y())?);
        let low = -Vector2::new(reach(-Vector2::x())?, reach(-Vector2::y())?);
        let (middle, half) = (0.5 * (high + low), 0.5 * (high - low));
        // What rounding the parameters and the sum over rows adds to the last coefficients.
        let rounding = (100.0
            * f64::EPSILON
            * (mode.height.abs() + (mode.whitener.abs() * mode.u.abs()).sum()))
        .min(1e-3);
        let mut known: Option<DMatrix<f64>> = None;
        for degree in DEGREES {
            let angle = |i: usize| PI * i as f64 / degree as f64;
            let is_end = |i: usize| i.is_multiple_of(degree);
            let values = DMatrix::from_fn(degree + 1, degree + 1, |i, k| match &known {
                Some(coarse) if i % 2 == 0 && k % 2 == 0 => coarse[(i / 2, k / 2)],
                _ => {
                    let z =
                        middle + half.component_mul(&Vector2::new(angle(i).cos(), angle(k).cos()));
                    let depth = depth(z);
                    if (is_end(i) || is_end(k)) && depth < LEAST_SHARE * wanted {
                        f64::NAN
                    } else {
                        0.5 * z.norm_squared() - depth
                    }
                }
            });
            let weight = |i: usize| if is_end(i) { 0.5 } else { 1.0 };
            let transform = DMatrix::from_fn(degree + 1, degree + 1, |i, k| {
                2.0 / degree as f64 * weight(i) * weight(k) * angle(i * k).cos()
            });
            let series = &transform * &values * &transform;
            let error =
                series.rows(degree - 1, 2).abs().sum() + series.columns(degree - 1, 2).abs().sum();
            if error < TOLERANCE + rounding {
                let kept = |row: Vec<f64>| {
                    row[..row
                        .iter()
                        .rposition(|c| c.abs() > 1e-3 * TOLERANCE)
                        .map_or(0, |last| last + 1)]
                        .to_vec()
                };
                let series =
                    series.row_iter().map(|row| kept(row.iter().copied().collect())).collect();
                let whitener = mode.whitener.fixed_view::<2, 2>(0, 0).into_owned();
                return Some(Self { centre, height: mode.height, whitener, middle, half, series });
            }
            if !(error < if degree == DEGREES[0] { 300.0 } else { 0.3 }) {
                break;
            }
            known = Some(values);
        }
        None
    }

    /// Returns the logarithm of the density. Outside the box it goes on falling from its value at the edge.
    pub fn height(&self, u: &[f64]) -> f64 {
        let z = self.whitener * (Vector2::from_column_slice(u) - self.centre);
        let t = (z - self.middle).component_div(&self.half).map(|t| t.clamp(-1.0, 1.0));
        let mut powers = [Vector2::repeat(1.0); DEGREES[2] + 1];
        powers[1] = t;
        for i in 2..self.series.len() {
            powers[i] = 2.0 * t.component_mul(&powers[i - 1]) - powers[i - 2];
        }
        let row = |(row, power): (&Vec<f64>, &Vector2<f64>)| {
            power.x * row.iter().zip(&powers).map(|(c, power)| c * power.y).sum::<f64>()
        };
        self.height - 0.5 * z.norm_squared() + self.series.iter().zip(&powers).map(row).sum::<f64>()
    }
}
