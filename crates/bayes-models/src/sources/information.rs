//! The reference prior of a signal over a background that has a gamma distribution.
//!
//! With the background integrated out, the count has probabilities pₙ(signal), and the prior is the
//! root of their Fisher information Σ (pₙ₋₁ − pₙ)²/pₙ (Demortier, Jain and Prosper 2010; Casadei 2012).

use std::array::from_fn;

use bayes_core::special::normal_cdf;
use nalgebra::{SMatrix, SVector};

use super::fold::Fold;
use crate::numerics::Interpolant;

/// Sums of fewer terms than this are as fast as the series.
const SHORT_SUM: f64 = 300.0;
const LONGEST_SUM: f64 = 20_000.0;
/// The number of orthogonal polynomials in the series, the constant included.
const ORDER: usize = 9;

#[derive(Debug)]
pub(super) struct Information {
    shape: f64,
    scale: f64,
    /// The least signal that changes the information.
    pub finest: f64,
    table: Interpolant<f64>,
}

impl Information {
    pub fn new(shape: f64, scale: f64) -> Self {
        Self { shape, scale, finest: shape * (scale / (1.0 + scale)), table: Interpolant::new() }
    }

    /// The root of the information, good to about 1e-7.
    pub fn prior(&self, signal: f64) -> f64 {
        // The information is close to the reciprocal of the variance; only their product is tabulated.
        let ln_product = self.table.at((1.0 + signal / self.finest).ln(), |u| {
            let signal = self.finest * u.exp_m1();
            (self.exact(signal) * self.variance(signal)).ln()
        });
        (ln_product.exp() / self.variance(signal)).sqrt()
    }

    fn variance(&self, signal: f64) -> f64 {
        signal + self.shape * self.scale * (1.0 + self.scale)
    }

    /// A count that is all but never exceeded.
    fn reach(&self, signal: f64) -> f64 {
        signal + (self.shape + 25.0) * self.scale + 8.0 * self.variance(signal).sqrt() + 20.0
    }

    pub fn exact(&self, signal: f64) -> f64 {
        let reach = self.reach(signal);
        match (reach > SHORT_SUM).then(|| self.by_series(signal)).flatten() {
            Some(information) => information,
            None if reach < LONGEST_SUM => self.by_sum(signal, reach, |_| 1.0),
            None => self.by_integral(signal),
        }
    }

    /// Sums the terms up to `last`, each with its `share`, by a recurrence with no subtraction.
    pub fn by_sum(&self, signal: f64, last: f64, share: impl Fn(f64) -> f64) -> f64 {
        const LARGE: f64 = 1e100;
        let odds = self.scale / (1.0 + self.scale);
        let mut ln_unit = -signal - self.shape * self.scale.ln_1p();
        let (mut mass, mut discounted, mut total) = (1.0, 1.0, share(0.0));
        for n in (1..=last as u32).map(f64::from) {
            let next = (signal * mass + self.finest * discounted) * n.recip();
            total += share(n) * (mass - next) * ((mass - next) / next);
            (mass, discounted) = (next, next + odds * discounted);
            if mass > LARGE {
                [mass, discounted, total] = [mass, discounted, total].map(|x| x / LARGE);
                ln_unit += LARGE.ln();
            } else if discounted < 1e-15 * total {
                break;
            }
        }
        (total.ln() + ln_unit).exp()
    }

    /// Expands the score in the count's orthogonal polynomials, if that converges (Jarrett 1984). It
    /// does once the count is nearly normal.
    pub fn by_series(&self, signal: f64) -> Option<f64> {
        const MOMENTS: usize = 2 * ORDER - 1;
        let step = self.variance(signal).sqrt().recip();
        // The moments of the standardised count, from its cumulants. `parts` holds the background's
        // share of a cumulant, by power of its scale; `choose` is a row of Pascal's triangle.
        let [mut parts, mut choose, mut cumulants, mut moments, mut slopes] = [[0.0; MOMENTS]; 5];
        (parts[1], choose[0], choose[1], moments[0]) =
            (self.shape * self.scale * step, 1.0, 1.0, 1.0);
        slopes[1] = 1.0;
        for k in 2..MOMENTS {
            for j in (1..=k).rev() {
                parts[j] =
                    step * (j as f64 * parts[j] + (j - 1) as f64 * self.scale * parts[j - 1]);
            }
            cumulants[k] = signal * step.powi(k as i32) + parts.iter().sum::<f64>();
            moments[k] = (2..=k).map(|j| choose[j - 1] * cumulants[j] * moments[k - j]).sum();
            choose = from_fn(|j| choose[j] + if j > 0 { choose[j - 1] } else { 0.0 });
            // More signal changes an expectation as one more count does.
            slopes[k] = (1..=k).rfold(0.0, |sum, j| sum * step + choose[j] * moments[k - j]);
        }
        let products = SMatrix::<f64, ORDER, ORDER>::from_fn(|i, j| moments[i + j]).cholesky()?;
        let terms = products
            .l_dirty()
            .solve_lower_triangular(&SVector::<f64, ORDER>::from_fn(|k, _| slopes[k]))?;
        (terms.fixed_rows::<2>(ORDER - 2).norm_squared() < 1e-8)
            .then(|| terms.norm_squared() * step * step)
    }

    /// Sums the first terms, and hands over smoothly to an integral over the count.
    pub fn by_integral(&self, signal: f64) -> f64 {
        const STEP: f64 = 0.07;
        let handed = |n: f64| normal_cdf((n - 120.0) / 12.0);
        let width = (signal + 100.0).sqrt();
        let last = ((self.reach(signal) - signal) / width).asinh();
        let places = (-45..=(last / STEP) as i32).map(|i| f64::from(i) * STEP);
        let term = |u: f64| {
            let n = signal + width * u.sinh();
            if n < 20.0 {
                return 0.0;
            }
            let score = |background: f64| (n - signal - background) / (signal + background);
            let (ln_mass, score) =
                Fold::gamma(n, self.shape, self.scale).with_average(signal, signal, score);
            handed(n) * ln_mass.exp() * score * score * STEP * width * u.cosh()
        };
        self.by_sum(signal, 220.0, |n| 1.0 - handed(n)) + places.map(term).sum::<f64>()
    }
}
