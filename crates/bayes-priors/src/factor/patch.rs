//! A table in several coordinates: one polynomial over the ellipsoid that holds the posterior.
//!
//! The more data there are, the more the exact factor costs, but the smaller that ellipsoid is, and
//! the better a polynomial fits.

use bayes_core::{dist::Family, model::Error, random};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use super::Factor;

const MOST_TERMS: usize = 130;
const MOST_DEGREE: usize = 10;
/// Points fitted for each term, so that the residuals measure the error.
const SURPLUS: f64 = 2.5;
/// A polynomial that is wrong by less than this still gives a useful gradient.
const LOOSE: f64 = 0.1;

pub(super) struct Patch {
    /// Maps offsets from the centre to the unit ball.
    whitening: DMatrix<f64>,
    /// Each monomial after the constant is an earlier one times a variable.
    monomials: Vec<(usize, usize)>,
    coefficients: DVector<f64>,
    /// Whether the value can be used, and not only the gradient.
    is_accurate: bool,
}

impl Patch {
    /// Fits over the widest of a few ellipsoids on which the fit is accurate.
    pub fn fit(factor: &Factor, root: &DMatrix<f64>) -> Option<Self> {
        let k = factor.coordinates.len();
        let monomials = monomials(k)?;
        // Integration in few dimensions reaches further out, and is more accurate, than sampling.
        let (tolerance, radii): (f64, &[f64]) = match factor.centre.len() {
            ..=2 => (3e-6, &[9.0, 4.0]),
            3 => (1e-4, &[7.0, 3.5]),
            _ => (5e-3, &[4.5, 2.5]),
        };
        let mut loose = None;
        for radius in radii {
            let axes = root * (radius + (k as f64).sqrt());
            let Some((coefficients, error)) = least_squares(factor, &axes, &monomials) else {
                continue;
            };
            let whitening = axes.solve_lower_triangular(&DMatrix::identity(k, k))?;
            let patch = Self {
                whitening,
                monomials: monomials.clone(),
                coefficients,
                is_accurate: error < tolerance,
            };
            if patch.is_accurate {
                return Some(patch);
            }
            loose = loose.or((error < LOOSE).then_some(patch));
        }
        loose
    }

    /// Returns the factor at `u`, and adds to any `gradient`.
    pub fn at(
        &self,
        factor: &Factor,
        u: &[f64],
        gradient: Option<&mut [f64]>,
    ) -> Result<f64, Error> {
        let offsets = factor.coordinates.iter().map(|&j| u[j] - factor.centre[j]);
        let z = &self.whitening * DVector::from_iterator(factor.coordinates.len(), offsets);
        if !(z.norm_squared() <= 1.0) {
            return factor.untabulated(u, gradient);
        }
        let terms = terms(&self.monomials, z.as_slice());
        if let Some(gradient) = gradient {
            let (mut adjoints, mut slopes) = (self.coefficients.clone(), DVector::zeros(z.len()));
            for (i, &(parent, variable)) in self.monomials.iter().enumerate().rev() {
                slopes[variable] += adjoints[i + 1] * terms[parent];
                adjoints[parent] += adjoints[i + 1] * z[variable];
            }
            let slopes = self.whitening.tr_mul(&slopes);
            factor.coordinates.iter().zip(&slopes).for_each(|(&j, slope)| gradient[j] += slope);
        }
        if self.is_accurate {
            Ok(bayes_core::simd::dot(&terms, self.coefficients.as_slice()))
        } else {
            factor.untabulated(u, None)
        }
    }
}

/// Returns the coefficients, and the largest residual, over the ellipsoid with these `axes`.
fn least_squares(
    factor: &Factor,
    axes: &DMatrix<f64>,
    monomials: &[(usize, usize)],
) -> Option<(DVector<f64>, f64)> {
    let (k, size) = (axes.nrows(), monomials.len() + 1);
    let points = (SURPLUS * size as f64) as usize;
    let mut rng = random::stream(random::DEFAULT_SEED, 0);
    let (mut matrix, mut values) = (DMatrix::zeros(points, size), DVector::zeros(points));
    for row in 0..points {
        let direction =
            DVector::from_fn(k, |_, _| Family::Normal.draw(&[0.0, 1.0], &mut rng)).normalize();
        // Crowded towards the surface, where a polynomial would stray.
        let z = direction * (1.0 - rng.random::<f64>().powi(3)).sqrt();
        let mut u = factor.centre.clone();
        factor.coordinates.iter().zip(&(axes * &z)).for_each(|(&j, offset)| u[j] += offset);
        values[row] = factor.exact(&u).ok()?.value;
        matrix.row_mut(row).copy_from_slice(&terms(monomials, z.as_slice()));
    }
    let (q, r) = matrix.clone().qr().unpack();
    let coefficients = r.solve_upper_triangular(&q.tr_mul(&values))?;
    let error = (matrix * &coefficients - values).amax();
    Some((coefficients, 2.0 * error))
}

/// Lists the monomials in `k` variables up to the highest degree that there is room for, if that is
/// two or more.
fn monomials(k: usize) -> Option<Vec<(usize, usize)>> {
    let mut monomials: Vec<(usize, usize)> = (0..k).map(|variable| (0, variable)).collect();
    let mut first = 0;
    for degree in 2..=MOST_DEGREE {
        let raised = (first..monomials.len())
            .flat_map(|i| (monomials[i].1..k).map(move |variable| (i + 1, variable)));
        let next: Vec<_> = raised.collect();
        if monomials.len() + next.len() >= MOST_TERMS {
            return (degree > 2).then_some(monomials);
        }
        first = monomials.len();
        monomials.extend(next);
    }
    Some(monomials)
}

fn terms(monomials: &[(usize, usize)], z: &[f64]) -> Vec<f64> {
    let mut terms = Vec::with_capacity(monomials.len() + 1);
    terms.push(1.0);
    for &(parent, variable) in monomials {
        terms.push(terms[parent] * z[variable]);
    }
    terms
}
