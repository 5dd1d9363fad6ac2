//! A polynomial that stands in for a costly smooth function, over an ellipsoid.
//!
//! The more data there are, the more a likelihood or a derived prior costs, but the smaller the
//! ellipsoid that holds the posterior is, and the lower the degree that fits.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::{random, simd, sufficient::Triangle};

const MOST_DEGREE: usize = 10;
/// The most terms of a quadratic, and of any higher degree.
const MOST_TERMS: [usize; 2] = [1400, 300];
/// The points beyond one for each term, whose residuals measure the error: the fewest and the most.
const SURPLUS: [usize; 2] = [24, 400];
/// The error that is reported, as a multiple of the residuals' root mean square.
const PEAK_FACTOR: f64 = 5.0;

/// Each monomial after the constant: an earlier one, and the variable that multiplies it.
type Monomials = Vec<(usize, usize)>;

/// A least-squares polynomial over the points `centre + axes·z` with |z| ≤ 1.
///
/// ```
/// use bayes_core::Patch;
/// use nalgebra::DMatrix;
///
/// let f = |x: &[f64]| Some((x[0] * x[1]).exp());
/// let patch = Patch::fit(&[0.0, 0.0], &DMatrix::identity(2, 2), 1e-3, 1000, f).unwrap();
/// assert!(patch.error() < 1e-3);
/// assert!((patch.value(&[0.5, 0.5], None).unwrap() - 0.25_f64.exp()).abs() < patch.error());
/// assert_eq!(patch.value(&[1.0, 1.0], None), None);
/// ```
#[derive(Debug, Clone)]
pub struct Patch {
    centre: Vec<f64>,
    /// The inverse of the axes.
    whitening: DMatrix<f64>,
    monomials: Monomials,
    coefficients: Vec<f64>,
    error: f64,
}

impl Patch {
    /// Raises the degree until the [error](Self::error) is under `tolerance`, or stops falling, or a
    /// fit would take longer than it can save. That depends on the `cost` of `f`, in rows of data.
    ///
    /// Returns nothing if the `axes` are singular, or `f` is undefined at a point.
    pub fn fit(
        centre: &[f64],
        axes: &DMatrix<f64>,
        tolerance: f64,
        cost: usize,
        f: impl Fn(&[f64]) -> Option<f64> + Sync,
    ) -> Option<Self> {
        let k = centre.len();
        let scales =
            DMatrix::from_diagonal(&DVector::from_fn(k, |j, _| axes.row(j).amax().recip()));
        let whitening = (&scales * axes).lu().solve(&scales)?;
        let sample = |index: usize| {
            let z = place(k, index);
            let point = DVector::from_column_slice(centre) + axes * &z;
            Some((z, f(point.as_slice()).filter(|value| value.is_finite())?))
        };
        let (mut samples, mut best) = (Vec::new(), None::<Self>);
        // The factorisation takes the cube of the number of terms.
        for monomials in stages(k, (8000.0 * cost.max(300) as f64).cbrt() as usize) {
            let size = monomials.len() + 1;
            let points = size + (3 * size / 2).clamp(SURPLUS[0], SURPLUS[1]);
            let more = (samples.len()..points).into_par_iter().map(sample);
            samples.extend(more.collect::<Option<Vec<_>>>()?);
            let (coefficients, error) = least_squares(&monomials, &samples)?;
            let is_stuck = best.as_ref().is_some_and(|best| {
                monomials.len() > k * (k + 3) / 2 && !(error < 0.5 * best.error)
            });
            let (centre, whitening) = (centre.to_vec(), whitening.clone());
            best = Some(Self { centre, whitening, monomials, coefficients, error });
            if error < tolerance || is_stuck {
                break;
            }
        }
        best
    }

    /// Returns an error that few points within the ellipsoid exceed: five times the typical residual.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Returns the value at `point` if that is within the ellipsoid. Overwrites any `gradient`, which
    /// beyond the ellipsoid is that at its surface.
    pub fn value(&self, point: &[f64], gradient: Option<&mut [f64]>) -> Option<f64> {
        let offsets = point.iter().zip(&self.centre).map(|(x, centre)| x - centre);
        let z = &self.whitening * DVector::from_iterator(point.len(), offsets);
        let radius = simd::norm(z.as_slice());
        let z = z / radius.max(1.0);
        let terms = terms(&self.monomials, z.as_slice());
        if let Some(gradient) = gradient {
            let (mut adjoints, mut slopes) = (self.coefficients.clone(), DVector::zeros(z.len()));
            for (i, &(parent, variable)) in self.monomials.iter().enumerate().rev() {
                slopes[variable] += adjoints[i + 1] * terms[parent];
                adjoints[parent] += adjoints[i + 1] * z[variable];
            }
            gradient.copy_from_slice(self.whitening.tr_mul(&slopes).as_slice());
        }
        (radius <= 1.0).then(|| simd::dot(&terms, &self.coefficients))
    }
}

/// Returns a point of the unit ball. They crowd towards its surface, where a polynomial would stray.
fn place(dimension: usize, index: usize) -> DVector<f64> {
    let mut rng = random::stream(random::DEFAULT_SEED, index as u64);
    let direction = DVector::from_fn(dimension, |_, _| rng.sample::<f64, _>(StandardNormal));
    direction.normalize() * (1.0 - rng.random::<f64>().powi(3)).sqrt()
}

/// Returns the coefficients, and the error that the residuals suggest.
fn least_squares(
    monomials: &Monomials,
    samples: &[(DVector<f64>, f64)],
) -> Option<(Vec<f64>, f64)> {
    let (size, offset) = (monomials.len() + 1, samples[0].1);
    let mut triangle = Triangle::new(size + 1);
    for block in samples.chunks(Triangle::BLOCK) {
        let row = |(z, value): &(DVector<f64>, f64)| {
            terms(monomials, z.as_slice()).into_iter().chain([value - offset])
        };
        let mut table =
            DMatrix::from_row_iterator(block.len(), size + 1, block.iter().flat_map(row));
        triangle.absorb(table.as_mut_slice());
    }
    let r = triangle.matrix();
    let mut coefficients =
        r.view((0, 0), (size, size)).solve_upper_triangular(&r.column(size).rows(0, size))?;
    coefficients[0] += offset;
    let error = PEAK_FACTOR * r[(size, size)] / ((samples.len() - size) as f64).sqrt();
    Some((coefficients.data.into(), error))
}

/// Lists the bases to try in `k` variables, within `room` terms: in many variables first the squares
/// without products, then every even degree, and an odd one if it is the last that fits.
fn stages(k: usize, room: usize) -> Vec<Monomials> {
    let mut monomials: Monomials = (0..k).map(|variable| (0, variable)).collect();
    let mut stages = Vec::new();
    if k > 6 {
        stages.push(monomials.iter().copied().chain((0..k).map(|j| (j + 1, j))).collect());
    }
    let mut first = 0;
    for degree in 2..=MOST_DEGREE {
        let raised = (first..monomials.len())
            .flat_map(|i| (monomials[i].1..k).map(move |variable| (i + 1, variable)));
        let limit = room.min(MOST_TERMS[usize::from(degree > 2)]);
        let next: Monomials = raised.take(limit).collect();
        if monomials.len() + next.len() >= limit {
            stages.extend((degree > 2 && degree % 2 == 0).then_some(monomials));
            break;
        }
        first = monomials.len();
        monomials.extend(next);
        stages.extend((degree % 2 == 0).then(|| monomials.clone()));
    }
    stages
}

fn terms(monomials: &Monomials, z: &[f64]) -> Vec<f64> {
    let mut terms = Vec::with_capacity(monomials.len() + 1);
    terms.push(1.0);
    for &(parent, variable) in monomials {
        terms.push(terms[parent] * z[variable]);
    }
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_fresh_points_exceed_the_error() {
        let f = |x: &[f64]| 1e6 + (0.3 * x.iter().sum::<f64>()).exp();
        for k in [1, 2, 3, 5, 9, 20] {
            let (centre, axes) = (vec![0.1; k], DMatrix::identity(k, k) * 0.5);
            let patch = Patch::fit(&centre, &axes, 1e-6, 100_000, |x| Some(f(x))).unwrap();
            let miss = |index: usize| {
                let point = place(k, index).map(|z| 0.1 + 0.45 * z);
                (patch.value(point.as_slice(), None).unwrap() - f(point.as_slice())).abs()
            };
            let over = |times: f64| {
                (10_000..10_200).filter(|&i| miss(i) > times * patch.error() + 1e-9).count()
            };
            assert!(over(1.0) <= 4 && over(3.0) == 0, "{k}: {} over {}", over(1.0), patch.error());
        }
    }

    #[test]
    fn a_kink_shows_in_the_error() {
        let f = |x: &[f64]| Some((x[0] - 0.2).abs() + x[1] * x[2]);
        let patch = Patch::fit(&[0.0; 3], &DMatrix::identity(3, 3), 1e-3, 100_000, f).unwrap();
        assert!(patch.error() > 0.03, "{}", patch.error());
    }

    #[test]
    fn the_gradient_is_that_of_the_function() {
        let axes = DMatrix::from_row_slice(2, 2, &[2.0, 0.0, 1.0, 1e-3]);
        let patch = Patch::fit(&[1.0, 2.0], &axes, 1e-9, 0, |x| Some(x[0].powi(3) * x[1])).unwrap();
        let mut gradient = [0.0; 2];
        patch.value(&[2.0, 2.5], Some(&mut gradient)).unwrap();
        assert!((gradient[0] - 30.0).abs() < 1e-8 && (gradient[1] - 8.0).abs() < 1e-8);
    }
}
