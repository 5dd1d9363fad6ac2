//! The information in a free density or an intensity, by integrating its scores.

use crate::{
    autodiff::chain,
    model::{Error, Law, design::Site, free::Curve, nodes::Rule, term::MOST_DIMENSIONS},
    random, simd,
};

/// The relative error of an integral.
const INTEGRATION: f64 = 1e-9;
/// Draws behind the information in an observation of many dimensions.
const DRAWS: usize = 100_000;
const MOST_PASSES: usize = 6;

/// Returns the columns of a table A, and their error, for AᵀA = count·Cov(∇ ln f), or F = ∫ λ s sᵀ for an intensity.
pub(super) fn of_curve(curve: &Curve, count: usize) -> Result<(Vec<Vec<f64>>, f64), Error> {
    let term = curve.site.term();
    let scaled = |mut columns: Vec<Vec<f64>>, factor: f64| {
        columns.iter_mut().flatten().for_each(|entry| *entry *= factor);
        columns
    };
    if term.observed.len() > MOST_DIMENSIONS {
        let points = curve.draw(DRAWS, &mut random::stream(random::DEFAULT_SEED, 0))?;
        let scores = Scores::new(curve, &slopes_at(curve, points), &vec![1.0; DRAWS]);
        return Ok((scaled(scores.columns, (count as f64).sqrt()), (8.0 / DRAWS as f64).sqrt()));
    }
    let rule = curve.rule().map_err(|cause| curve.explain(cause))?;
    let ln_total = rule.ln_total;
    if term.is_normalised && !(ln_total.abs() < 1e-6) {
        let (term, integral) = (term.name().into(), ln_total.exp());
        return Err(Error::NotNormalised { term, integral, at: curve.site.point() });
    }
    let (scores, noise) = Scores::settled(curve, &rule)?;

    // Digits go to a large logarithm, to a large mean score, and where the doubles are too sparse
    // for a narrow density.
    let mean = simd::dot(&rule.points[0], &rule.weights);
    let distances: Vec<f64> = rule.points[0].iter().map(|x| (x - mean).abs()).collect();
    let sparseness = if curve.supports[0].whole {
        0.0
    } else {
        mean.abs() / simd::dot(&distances, &rule.weights)
    };
    let varying = scores.centres.iter().zip(&scores.spreads).filter(|pair| *pair.1 > 0.0);
    let loss = varying
        .map(|(centre, spread)| (centre / spread).abs())
        .fold(ln_total.abs().max(sparseness), f64::max);
    let factor =
        if term.law == Law::Intensity { (0.5 * ln_total).exp() } else { (count as f64).sqrt() };
    Ok((scaled(scores.columns, factor), INTEGRATION + noise + f64::EPSILON * loss))
}

/// The scores ∇ ln f at the points of a rule.
struct Scores {
    /// For each parameter: the score less its centre, times the root of the point's probability.
    columns: Vec<Vec<f64>>,
    /// The mean score of a density; zero for an intensity.
    centres: Vec<f64>,
    spreads: Vec<f64>,
}

impl Scores {
    /// Starts from a rule for the density. The scores may vary where that does not, as at a peak of no
    /// height; then the rule is made again for the density times their emphasis, until it settles.
    /// Returns the last rule's error too.
    fn settled(curve: &Curve, rule: &Rule) -> Result<(Self, f64), Error> {
        let slopes = slopes_at(curve, rule.points.clone());
        let mut scores = Self::new(curve, &slopes, &rule.weights);
        let is_finite =
            matches!(curve.supports[..], [only] if !only.whole && only.range.width().is_finite());
        if is_finite
            && rule.error_with(&scores.emphasis(&slopes, rule.weights.len())) < 10.0 * INTEGRATION
        {
            return Ok((scores, rule.error));
        }
        for _ in 0..MOST_PASSES {
            let ln_integrand = &mut |points: Vec<Vec<f64>>| {
                let n = points[0].len();
                let (mut ln_f, slopes) = curve.site.jacobian(&curve.rows(points));
                let mut emphasis = scores.emphasis(&slopes, n);
                simd::ln(&mut emphasis);
                ln_f.truncate(n);
                ln_f.iter_mut().zip(emphasis).for_each(|(ln_f, ln_emphasis)| *ln_f += ln_emphasis);
                ln_f
            };
            let rule = Rule::new(&curve.supports, &curve.landmarks, ln_integrand);
            let Rule { points, mut weights, error, .. } =
                rule.map_err(|cause| curve.explain(cause))?;
            let slopes = slopes_at(curve, points);
            let emphasis = scores.emphasis(&slopes, weights.len());
            weights.iter_mut().zip(emphasis).for_each(|(weight, emphasis)| *weight /= emphasis);
            let next = Self::new(curve, &slopes, &weights);
            let mut spreads = next.spreads.iter().zip(&scores.spreads);
            if !spreads.any(|(new, old)| *new > 4.0 * old || *old > 4.0 * new) {
                return Ok((next, error));
            }
            scores = next;
        }
        let what = "the Fisher information".into();
        Err(curve.explain(crate::Error::NoConvergence { what, limit: MOST_PASSES }))
    }

    fn new(curve: &Curve, slopes: &[f64], weights: &[f64]) -> Self {
        let (n, d) = (weights.len(), curve.site.theta.len());
        let total = simd::sum(weights);
        let roots: Vec<f64> = weights.iter().map(|weight| (weight / total).sqrt()).collect();
        let mut scores = Self { columns: Vec::new(), centres: Vec::new(), spreads: Vec::new() };
        for slopes in slopes.chunks(n).take(d) {
            let mut column: Vec<f64> =
                slopes.iter().zip(&roots).map(|(&slope, &root)| chain(slope, root)).collect();
            let centre = if curve.site.term().law == Law::Intensity {
                0.0
            } else {
                simd::dot(&column, &roots)
            };
            column.iter_mut().zip(&roots).for_each(|(entry, root)| *entry -= centre * root);
            // A score that is constant, up to rounding, only rescales the density.
            if simd::norm(&column) < 1e-13 * centre.abs() {
                column.fill(0.0);
            }
            scores.centres.push(centre);
            scores.spreads.push(simd::norm(&column));
            scores.columns.push(column);
        }
        scores
    }

    /// Returns about 1 + Σ ((score − centre)/spread)² at each of `n` points.
    fn emphasis(&self, slopes: &[f64], n: usize) -> Vec<f64> {
        let mut emphasis = vec![1.0; n];
        for (j, (slopes, spread)) in slopes.chunks(n).zip(&self.spreads).enumerate() {
            let scale = if spread.is_normal() { spread.recip() } else { 0.0 };
            // Off centre, or a score that flips its sign would show no jump.
            let centre = self.centres[j] + spread / (j + 2) as f64;
            for (emphasis, slope) in emphasis.iter_mut().zip(slopes) {
                // Where the density is zero its score is undefined.
                let square = ((slope - centre) * scale).powi(2);
                *emphasis += if square.is_nan() { 0.0 } else { square.min(1e300) };
            }
        }
        emphasis
    }
}

fn slopes_at(curve: &Curve, points: Vec<Vec<f64>>) -> Vec<f64> {
    curve.site.jacobian(&curve.rows(points)).1
}

/// Compares the squared Hellinger distance over a short step in one parameter with the F·step²/8
/// of a regular model. A jump that moves makes it of first order in the step.
pub(super) fn moves_a_jump(curve: &Curve, j: usize) -> Result<bool, Error> {
    let site = curve.site;
    let explain = |cause| curve.explain(cause);
    let here = curve.rule().map_err(explain)?;
    let spread = Scores::new(curve, &slopes_at(curve, here.points), &here.weights).spreads[j];
    let range = site.design.space().ranges()[j];
    let reach = range.ln_jacobian(range.unconstrain(site.theta[j])).exp();
    let step = 1e-4 * reach.min(spread.recip());
    let distance = |step: f64| {
        let mut theta = site.theta.to_vec();
        theta[j] += step;
        let moved = Curve::new(Site { theta: &theta, ..site }, curve.covariates)?;
        let landmarks = [curve.landmarks.as_slice(), &moved.landmarks].concat();
        let overlap = Rule::new(&curve.supports, &landmarks, &mut |points| {
            let pairs = curve.ln_f(points.clone()).into_iter().zip(moved.ln_f(points));
            pairs.map(|(here, there)| here.midpoint(there)).collect()
        });
        let ln_totals = here.ln_total.midpoint(moved.rule().map_err(explain)?.ln_total);
        Ok::<_, Error>(ln_totals - overlap.map_err(explain)?.ln_total)
    };
    // Rounding in a formula can add as much, but that does not shrink in step.
    let whole = distance(step)?;
    Ok(whole > 10.0 * (spread * step).powi(2) + 100.0 * INTEGRATION
        && (2.0..16.0).contains(&(whole / distance(0.25 * step)?)))
}
