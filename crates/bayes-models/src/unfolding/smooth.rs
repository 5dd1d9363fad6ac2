//! A Gaussian prior on the curvature of the spectrum's logarithm, whose strength is inferred.
//!
//! With the axis scaled to (0, 1), the density is κ^((bins − 2)/2) · exp(−½κ∫(y″)²), and the curvature
//! scale τ = 1/√κ is half-Cauchy. The level has Jeffreys' prior, and the slope a very wide normal.
//!
//! Sampled as it stands, this is a funnel in τ. So the likelihood's Gaussian approximation and the
//! penalty are diagonalised together, and each mode is sampled in units of its width at that τ. The
//! change of variables is exact; the approximation only decides how round the result is.

use bayes_core::{Interval, PriorLabel, simd, target};
use bayes_mcmc::{Draws, Sampler};
use nalgebra::{DMatrix, DVector, DVectorView};

use super::{Shares, Unfolding, folding::Folding, roughness::second_difference};
use crate::Error;

/// The scale of τ's prior: that of a bump of a factor of two over a tenth of the axis.
const CURVATURE_SCALE: f64 = 50.0;
/// The prior sd of the logarithm's rise from the first bin to the last.
const RISE_SD: f64 = 100.0;
/// Steps of the rough fit, which needs no more accuracy than they give.
const FIT_STEPS: usize = 40;

pub(super) fn sample(
    unfolding: &Unfolding,
    folding: &Folding,
    bins: &[Interval],
) -> Result<(Draws, PriorLabel), Error> {
    if unfolding.shares()? != Shares::Jeffreys || unfolding.multinomial {
        return Err(Error::Input(
            "inferred smoothing is itself the prior, and takes no other".into(),
        ));
    }
    let logarithmic = bins[0].low > 0.0 && bins[bins.len() - 1].high >= 10.0 * bins[0].low;
    let on_axis = |bin: &Interval| {
        if logarithmic { Interval::new(bin.low.ln(), bin.high.ln()) } else { *bin }
    };
    let bins: Vec<Interval> = bins.iter().map(on_axis).collect();
    let modes = Modes::new(folding, &bins)?;
    let (size, sampling) = (bins.len(), &unfolding.sampling);

    let mut start = vec![0.0; size + 1];
    start[size] = modes.ln_scale;
    let sampler = Sampler::new(target::with_gradient(size + 1, modes.density(folding)))
        .start(&start)
        .scouts(0);
    let sampler = sampler.only_derived().derived(folding.names(), |point, _, counts| {
        modes.truth(point, &mut Work::new(size), &mut counts[..size]);
        counts[size] = counts[..size].iter().sum();
    });
    let draws = sampling.run(sampler)?;
    let axis = if logarithmic { "ln x" } else { "x" };
    let formula = format!(
        "normal curvature of ln(truth/width) against {axis}, of half-Cauchy({CURVATURE_SCALE}) scale"
    );
    Ok((draws, PriorLabel::improper("smooth", formula)))
}

/// Coordinates m with y = basis · m, in which the approximate posterior has independent parts of
/// precision `data + κ · penalty`.
struct Modes {
    basis: DMatrix<f64>,
    data: Vec<f64>,
    penalty: Vec<f64>,
    /// Each part's precision times its mean, which does not depend on κ.
    pulls: Vec<f64>,
    ln_widths: Vec<f64>,
    /// ln τ at the rough fit.
    ln_scale: f64,
}

/// Each mode's value, mean and sd.
#[derive(Clone)]
struct Work {
    values: Vec<f64>,
    means: Vec<f64>,
    sds: Vec<f64>,
}

impl Work {
    fn new(size: usize) -> Self {
        Self { values: vec![0.0; size], means: vec![0.0; size], sds: vec![0.0; size] }
    }
}

impl Modes {
    fn new(folding: &Folding, bins: &[Interval]) -> Result<Self, Error> {
        let size = bins.len();
        let singular = || {
            Error::Unidentified(
                "the counts do not fix the level and the slope of a smooth spectrum".into(),
            )
        };
        let (penalty, ln_widths) = (
            curvature(bins),
            DVector::from_iterator(size, bins.iter().map(|bin| bin.width().ln())),
        );
        let mut rise = DVector::zeros(size);
        (rise[0], rise[size - 1]) = (-RISE_SD.recip(), RISE_SD.recip());
        let rise = &rise * rise.transpose();

        // Fisher scoring for y, and Wood and Fasiolo's (2017) update for κ.
        let mut y = DVector::from_vec(folding.rough_truth()).map(f64::ln) - &ln_widths;
        let (mut strength, mut likelihood) = (CURVATURE_SCALE.powi(-2), folding.likelihood());
        let mut linearise = |y: &DVector<f64>| {
            let (truth, mut slopes) = ((y + &ln_widths).map(f64::exp), DVector::zeros(size));
            likelihood(truth.as_slice(), slopes.as_mut_slice());
            let information =
                folding.information(truth.as_slice()).component_mul(&(&truth * truth.transpose()))
                    + &rise;
            let seen = truth.component_mul(&DVectorView::from(&folding.efficiencies[..]));
            let pull = slopes.component_mul(&truth) + &seen * (0.5 / seen.sum()) - &rise * y
                + &information * y;
            (information, pull)
        };
        for _ in 0..FIT_STEPS {
            let (information, pull) = linearise(&y);
            let precision = (&information + &penalty * strength).cholesky().ok_or_else(singular)?;
            let step = precision.solve(&pull) - &y;
            y += &step / step.amax().max(1.0);
            let freedom = precision.solve(&information).trace() - 3.0;
            let wanted = freedom.max(0.5) / y.dot(&(&penalty * &y)).max(f64::MIN_POSITIVE);
            strength = wanted.clamp(0.5 * strength, 2.0 * strength).clamp(1e-8, 1e2);
        }

        let (information, pull) = linearise(&y);
        let factor = (&information + &penalty * strength).cholesky().ok_or_else(singular)?.unpack();
        let whitening =
            factor.solve_lower_triangular(&DMatrix::identity(size, size)).ok_or_else(singular)?;
        let parts = (&whitening * &penalty * whitening.transpose()).symmetric_eigen();
        let basis = whitening.transpose() * parts.eigenvectors;
        let diagonal = |matrix: &DMatrix<f64>| {
            (matrix * &basis).component_mul(&basis).row_sum().iter().map(|x| x.max(0.0)).collect()
        };
        Ok(Self {
            data: diagonal(&information),
            penalty: diagonal(&penalty),
            pulls: (basis.transpose() * pull).data.into(),
            ln_widths: ln_widths.data.into(),
            ln_scale: -0.5 * strength.ln(),
            basis,
        })
    }

    /// Writes the true counts at a `point` of standardised modes followed by ln τ, and returns the
    /// rise of y from the first bin to the last.
    fn truth(&self, point: &[f64], work: &mut Work, truth: &mut [f64]) -> f64 {
        let size = truth.len();
        let strength = (-2.0 * point[size]).exp();
        truth.fill(0.0);
        simd::dispatch(
            #[inline(always)]
            || {
                for (m, column) in self.basis.as_slice().chunks_exact(size).enumerate() {
                    let variance = (self.data[m] + strength * self.penalty[m]).recip();
                    (work.means[m], work.sds[m]) = (self.pulls[m] * variance, variance.sqrt());
                    let value = work.means[m] + work.sds[m] * point[m];
                    work.values[m] = value;
                    truth.iter_mut().zip(column).for_each(|(y, entry)| *y += entry * value);
                }
            },
        );
        let rise = truth[size - 1] - truth[0];
        truth.iter_mut().zip(&self.ln_widths).for_each(|(y, ln_width)| *y += ln_width);
        simd::exp(truth);
        rise
    }

    fn density(
        &self,
        folding: &Folding,
    ) -> impl FnMut(&[f64], &mut [f64]) -> f64 + Clone + Send + Sync {
        let size = self.pulls.len();
        let (mut likelihood, mut work) = (folding.likelihood(), Work::new(size));
        let (mut truth, mut slopes) = (vec![0.0; size], vec![0.0; size]);
        move |point, gradient| {
            let rise = self.truth(point, &mut work, &mut truth) / RISE_SD;
            let seen = simd::dot(&truth, &folding.efficiencies);
            let mut ln_density = likelihood(&truth, &mut slopes) + 0.5 * (seen.ln() - rise * rise);
            for ((slope, truth), efficiency) in
                slopes.iter_mut().zip(&truth).zip(&folding.efficiencies)
            {
                *slope = truth * (*slope + 0.5 * efficiency / seen);
            }
            slopes[0] += rise / RISE_SD;
            slopes[size - 1] -= rise / RISE_SD;

            let (ln_scale, strength) = (point[size], (-2.0 * point[size]).exp());
            let relative = (strength * CURVATURE_SCALE * CURVATURE_SCALE).recip();
            ln_density +=
                (3.0 - size as f64) * ln_scale - relative.ln_1p() + simd::sum_ln(&work.sds);
            gradient[size] = 3.0 - size as f64 - 2.0 * relative / (1.0 + relative);
            for (m, column) in self.basis.as_slice().chunks_exact(size).enumerate() {
                let (value, stiffness, sd) =
                    (work.values[m], strength * self.penalty[m], work.sds[m]);
                let slope = simd::dot(column, &slopes) - stiffness * value;
                ln_density -= 0.5 * stiffness * value * value;
                gradient[m] = slope * sd;
                gradient[size] +=
                    stiffness * (value * value + sd * sd * (1.0 + slope * (value + work.means[m])));
            }
            // Only overflow, far out, leaves it undefined.
            ln_density.max(f64::NEG_INFINITY)
        }
    }
}

/// The matrix K for which yᵀKy approximates ∫(y″)² over an axis scaled to length one.
fn curvature(bins: &[Interval]) -> DMatrix<f64> {
    let length = bins[bins.len() - 1].high - bins[0].low;
    let mut differences = DMatrix::zeros(bins.len() - 2, bins.len());
    for (j, near) in bins.windows(3).enumerate() {
        let places = [0, 1, 2].map(|i| (near[i].low.midpoint(near[i].high) - near[0].low) / length);
        let weights = second_difference(places);
        let scale = (-2.0 / weights[1]).sqrt() / (weights[0] * weights[2]);
        (0..3).for_each(|i| differences[(j, j + i)] = scale * weights[i]);
    }
    differences.transpose() * differences
}
