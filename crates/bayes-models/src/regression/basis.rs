//! Standard units, in which every variable spans a width of 2 and powers give way to Chebyshev
//! polynomials. They keep the digits of data with a large offset, an extreme scale or a high degree.

use bayes_core::Interval;
use nalgebra::{DMatrix, DVector};

use super::Form;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Scale {
    pub centre: f64,
    /// Zero while all values are equal.
    pub unit: f64,
    /// The largest magnitude.
    reach: f64,
}

impl Scale {
    fn new(Interval { low, high }: Interval) -> Self {
        Self { centre: low.midpoint(high), unit: 0.5 * high - 0.5 * low, reach: high.max(-low) }
    }

    pub fn standard(self, x: f64) -> f64 {
        share(x - self.centre, self.unit)
    }

    /// The rounding of a value as it was given, in standard units.
    fn grain(self) -> f64 {
        f64::EPSILON * share(self.reach, self.unit)
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// The columns of a fit, with y as the last. With an intercept they are 1 and T₁(z), T₂(z), … of each
/// standardised predictor z; without, they are x·T₀(z), x·T₁(z), ….
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Basis {
    pub x: Vec<Scale>,
    pub y: Scale,
    degree: usize,
    intercept: bool,
}

/// A reported quantity that is linear in the basis' coefficients γ: `origin + unit · weights·γ`.
#[derive(Debug, Clone)]
pub(super) struct Readout {
    pub name: String,
    pub weights: DVector<f64>,
    pub origin: f64,
    pub unit: f64,
    /// Whether it is a new point, which has scatter of its own.
    pub scatters: bool,
}

impl Basis {
    /// `ranges` are those of the predictors and then of y, whose unit is no less than `least_unit`.
    pub fn new(form: &Form, ranges: &[Interval], least_unit: f64) -> Self {
        let mut x: Vec<Scale> = ranges.iter().map(|&range| Scale::new(range)).collect();
        let mut y = x.remove(form.names.len());
        if !form.intercept {
            (y.centre, y.unit) = (0.0, y.reach);
        }
        y.unit = y.unit.max(least_unit);
        Self { x, y, degree: form.degree, intercept: form.intercept }
    }

    /// Moves the origin to a `row` whose digits must be kept, where ranges that a row with a huge error
    /// has set would round them away. Higher polynomials need the middle of their range.
    pub fn centred_on(mut self, row: &[f64]) -> Self {
        if self.intercept {
            self.y.centre = row[self.x.len()];
            let linear = self.x.iter_mut().filter(|_| self.degree == 1);
            linear.zip(row).for_each(|(scale, &x)| scale.centre = x);
        }
        self
    }

    /// The number of coefficients.
    pub fn size(&self) -> usize {
        self.first() + self.x.len() * self.degree
    }

    /// The first column after the intercept, and the lowest order of a predictor's own polynomials.
    fn first(&self) -> usize {
        usize::from(self.intercept)
    }

    /// The column of a predictor's polynomial of this order.
    fn column(&self, predictor: usize, order: usize) -> usize {
        if self.intercept && order == 0 { 0 } else { predictor * self.degree + order }
    }

    /// Hands `put` each column before y's, with its value at these predictors.
    #[inline]
    pub fn evaluate(&self, at: &[f64], mut put: impl FnMut(usize, f64)) {
        if self.intercept {
            put(0, 1.0);
        }
        for (predictor, (scale, &x)) in self.x.iter().zip(at).enumerate() {
            let z = scale.standard(x);
            let factor = share(x, scale.reach);
            let (mut previous, mut current) =
                if self.intercept { (1.0, z) } else { (factor * z, factor) };
            for k in 0..self.degree {
                put(self.first() + predictor * self.degree + k, current);
                (previous, current) = (current, 2.0 * z * current - previous);
            }
        }
    }

    /// Writes all the columns of `rows` one after another, each row times its `weight`.
    pub fn fill<'a>(
        &self,
        rows: impl ExactSizeIterator<Item = &'a [f64]>,
        weight: impl Fn(&[f64]) -> f64,
        columns: &mut Vec<f64>,
    ) {
        let (height, size) = (rows.len(), self.size());
        columns.resize(height * (size + 1), 0.0);
        for (i, row) in rows.enumerate() {
            let weight = weight(row);
            self.evaluate(row, |column, value| columns[column * height + i] = weight * value);
            columns[size * height + i] = weight * self.y.standard(row[self.x.len()]);
        }
    }

    /// The coefficients of T₀, T₁, … of `stretch · t + shift`, given how to multiply a series by t.
    fn expand(
        &self,
        stretch: f64,
        shift: f64,
        times_t: impl Fn(&[f64], usize) -> f64,
    ) -> Vec<Vec<f64>> {
        let orders = self.first() + self.degree;
        let mut series = vec![vec![0.0; orders + 1]; orders];
        series[0][0] = 1.0;
        for k in 1..orders {
            for j in 0..=k {
                let product = stretch * times_t(&series[k - 1], j) + shift * series[k - 1][j];
                series[k][j] = if k == 1 { product } else { 2.0 * product - series[k - 2][j] };
            }
        }
        series
    }

    /// The triangular matrix that turns these columns into those of a basis over `wider` ranges.
    /// Its entries are small, so the change loses no digits.
    pub fn change_to(&self, wider: &Self) -> DMatrix<f64> {
        let size = self.size();
        let mut change = DMatrix::identity(size + 1, size + 1);
        let times_z = |series: &[f64], j: usize| match j {
            0 => 0.5 * series[1],
            1 => series[0] + 0.5 * series[2],
            _ => 0.5 * (series[j - 1] + series[j + 1]),
        };
        for (predictor, (old, new)) in self.x.iter().zip(&wider.x).enumerate() {
            let factor = if self.intercept { 1.0 } else { share(old.reach, new.reach) };
            let all = self.expand(share(old.unit, new.unit), new.standard(old.centre), times_z);
            for (k, series) in all.iter().enumerate() {
                (0..=k).for_each(|j| {
                    change[(self.column(predictor, j), self.column(predictor, k))] =
                        factor * series[j]
                });
            }
        }
        change[(size, size)] = share(self.y.unit, wider.y.unit);
        change[(0, size)] = wider.y.standard(self.y.centre);
        change
    }

    /// How far the rounding of the data can move each column.
    pub fn grains(&self) -> Vec<f64> {
        let orders = self.first()..self.first() + self.degree;
        let terms = self
            .x
            .iter()
            .flat_map(|scale| orders.clone().map(|order| (order * order) as f64 * scale.grain()));
        self.intercept.then_some(0.0).into_iter().chain(terms).chain([self.y.grain()]).collect()
    }

    /// The fitted curve at these predictors.
    pub fn value_at(&self, name: &str, at: &[f64], scatters: bool) -> Readout {
        let mut weights = DVector::zeros(self.size());
        self.evaluate(at, |column, value| weights[column] = value);
        Readout { name: name.into(), weights, origin: self.y.centre, unit: self.y.unit, scatters }
    }

    /// The intercept, and the coefficient of each plain power.
    pub fn coefficients(&self, form: &Form) -> Vec<Readout> {
        let slope = |term @ (predictor, power): (usize, usize)| {
            let scale = self.x[predictor];
            // In powers of x/unit, of which a basis without an intercept has one in its factor.
            let all =
                self.expand(
                    1.0,
                    scale.standard(0.0),
                    |series, j| if j > 0 { series[j - 1] } else { 0.0 },
                );
            let order = power + self.first() - 1;
            let mut weights = DVector::zeros(self.size());
            (order..all.len()).for_each(|k| weights[self.column(predictor, k)] = all[k][order]);
            let unit = if self.intercept { self.y.unit } else { self.y.unit / scale.reach };
            let unit = (0..order).fold(unit, |unit, _| unit / scale.unit);
            Readout {
                name: format!("slope[{}]", form.term_name(term)),
                weights,
                origin: 0.0,
                unit,
                scatters: false,
            }
        };
        let intercept =
            self.intercept.then(|| self.value_at("intercept", &vec![0.0; self.x.len()], false));
        intercept.into_iter().chain(form.terms().map(slope)).collect()
    }
}
