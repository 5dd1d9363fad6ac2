//! The series and fractions that the gamma and beta functions share.

use super::Tails;
use crate::special::{LN_SQRT_2PI, ln_1p_minus_x, ln_ratio, normal_cdf, polynomial};

/// Far more terms than any expansion needs where it is used. Reaching it gives NaN.
const MAX_TERMS: u32 = 2000;

/// Returns a ln(a/m) + m − a, given `excess` = m − a to full precision.
#[inline]
pub(super) fn deviance(a: f64, m: f64, excess: f64) -> f64 {
    match excess / a {
        share if (-0.5..=1.0).contains(&share) => -a * ln_1p_minus_x(share),
        _ => excess - a * ln_ratio(m, a),
    }
}

/// Tells whether [`power_series`] suits a point that lies `excess` above the small shape `a`.
///
/// It reaches a little past the mean, where the continued fraction is slow and the upper tail is
/// still large enough to be had by subtraction.
#[inline]
pub(super) fn suits_power_series(a: f64, excess: f64) -> bool {
    a < 10.0 && excess < 1.0 + (2.0 * a).min(1.0)
}

/// Returns the lower tail over the kernel: 1/a + m/(a(a + 1)) + m(m + x)/(a(a + 1)(a + 2)) + …
pub(super) fn power_series(a: f64, m: f64, x: f64) -> f64 {
    let (mut term, mut sum) = (1.0, 1.0);
    for k in (0..MAX_TERMS).map(f64::from) {
        term *= (m + k * x) / (a + 1.0 + k);
        sum += term;
        if term < 0.25 * f64::EPSILON * sum {
            return sum / a;
        }
    }
    f64::NAN
}

/// Returns 1/(`first` + α₁/(β₁ + α₂/(β₂ + …))), where `term(k)` gives (αₖ, βₖ).
#[inline]
pub(super) fn continued_fraction(first: f64, mut term: impl FnMut(f64) -> (f64, f64)) -> f64 {
    // The forward recurrence needs no division, and the gap between convergents is a product.
    let unit = (1.0 + first).recip();
    let (mut tops, mut bottoms, mut gap) = ([0.0, unit], [1.0, first * unit], unit);
    for k in (1..MAX_TERMS).map(f64::from) {
        let (alpha, beta) = term(k);
        let (alpha, beta) = (alpha * unit * unit, beta * unit);
        tops = [tops[1], beta * tops[1] + alpha * tops[0]];
        bottoms = [bottoms[1], beta * bottoms[1] + alpha * bottoms[0]];
        gap *= alpha;
        if gap.abs() <= f64::EPSILON * (tops[1] * bottoms[0]).abs() {
            return tops[1] / bottoms[1];
        }
        if bottoms[1].abs() > 1e100 {
            (tops, bottoms) = (tops.map(|t| t * 1e-100), bottoms.map(|b| b * 1e-100));
            gap *= 1e-200;
        }
    }
    f64::NAN
}

/// Temme's expansion about the normal distribution, for the middle of a bell-shaped kernel.
///
/// The standardised variable u and the signed root t of twice the deviance are tied by
/// u du = (1 + `skew`·u − `bend`·u²) t dt, and the tail is the integral of (t/u) exp(−t²/2).
pub(super) struct NearNormal {
    pub least_shape: f64,
    pub skew: f64,
    pub bend: f64,
    /// The logarithm of the integrand's constant, less that of the normal density.
    pub ln_correction: f64,
}

impl NearNormal {
    /// Tells whether the expansion reaches full precision: at large shapes, within 4σ.
    #[inline]
    pub fn suits(least_shape: f64, deviance: f64) -> bool {
        least_shape >= 100.0 && deviance < 8.0
    }

    pub fn tails(&self, deviance: f64, below_mean: bool) -> Tails {
        let t = -(2.0 * deviance).sqrt();
        let skew = if below_mean { self.skew } else { -self.skew };
        let series = match self.least_shape {
            1e4.. => Self::series::<9>(skew, self.bend, t),
            500.0.. => Self::series::<12>(skew, self.bend, t),
            _ => Self::series::<16>(skew, self.bend, t),
        };
        let density = (self.ln_correction - LN_SQRT_2PI - deviance).exp();
        Tails::new(below_mean, normal_cdf(t) - density * series, 0.0)
    }

    fn series<const N: usize>(skew: f64, bend: f64, t: f64) -> f64 {
        // The Taylor coefficients of u/t, of its square and of its reciprocal.
        let (mut ratio, mut square, mut reciprocal) = ([1.0; N], [1.0; N], [1.0; N]);
        for k in 1..N {
            let earlier = if k > 1 { square[k - 2] } else { 0.0 };
            square[k] = (skew * ratio[k - 1] - bend * earlier) * (2.0 / (k + 2) as f64);
            let (mut cross, mut mixed) = (0.0, 0.0);
            for j in 1..k {
                cross += ratio[j] * ratio[k - j];
                mixed += reciprocal[j] * ratio[k - j];
            }
            ratio[k] = 0.5 * (square[k] - cross);
            reciprocal[k] = -(mixed + ratio[k]);
        }
        // Integration by parts lowers each power by two.
        for k in (1..N - 2).rev() {
            reciprocal[k] += (k + 1) as f64 * reciprocal[k + 2];
        }
        polynomial(&reciprocal[1..], t)
    }
}
