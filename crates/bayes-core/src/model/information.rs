//! Fisher information, for each law.

use nalgebra::DMatrix;

use super::{
    Design, Error, Law, Point,
    design::Site,
    family::{Arguments, Member},
    free::Curve,
    nodes::Rule,
    term::MOST_DIMENSIONS,
};
use crate::{
    autodiff::chain,
    dist::{Family, MAX_ARGUMENTS},
    random, simd,
};

/// The relative error of a closed form, and of an integral.
const ROUNDING: f64 = 1e-14;
const INTEGRATION: f64 = 1e-9;
/// Draws behind the information in an observation of many dimensions.
const DRAWS: usize = 100_000;
const MOST_PASSES: usize = 6;

/// The Fisher information F of an experiment.
///
/// It is kept as a square root, F = AᵀA, which holds twice the digits of F where parameters are
/// nearly tied, and twice its range of magnitudes.
#[derive(Debug, Clone)]
pub struct Information {
    /// The columns of A: one for each parameter.
    columns: Vec<Vec<f64>>,
    error: f64,
}

impl Information {
    /// Returns F.
    pub fn matrix(&self) -> DMatrix<f64> {
        let d = self.columns.len();
        DMatrix::from_fn(d, d, |i, j| simd::dot(&self.columns[i], &self.columns[j]))
    }

    /// Returns an estimate of the relative error in F.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Returns ½ ln F for the parameter at position `j`, with the others known.
    pub fn ln_root(&self, j: usize) -> f64 {
        length(&self.columns[j]).ln()
    }

    /// Returns, for each parameter in `order`, ½ ln of the information about it when those before it
    /// are unknown and all others known. The sum is ½ ln det of their block of F.
    pub fn ln_pivots(&self, order: &[usize]) -> Vec<f64> {
        let root = triangular(order.iter().map(|&j| self.columns[j].clone()).collect());
        root.iter().enumerate().map(|(i, column)| column[i].ln()).collect()
    }

    /// Returns the information about new coordinates φ, given `jacobian` = ∂θ/∂φ.
    pub fn transformed(&self, jacobian: &DMatrix<f64>) -> Self {
        let d = self.columns.len();
        let entry = |row: usize, k: usize| {
            (0..d).map(|j| chain(self.columns[j][row], jacobian[(j, k)])).sum()
        };
        let rows = self.columns.first().map_or(0, Vec::len);
        let columns = (0..jacobian.ncols()).map(|k| (0..rows).map(|row| entry(row, k)).collect());
        Self { columns: columns.collect(), error: self.error }
    }

    /// Adds `curvature`, as from a prior, to the diagonal entry at position `j`.
    pub fn add_curvature(&mut self, j: usize, curvature: f64) {
        for (k, column) in self.columns.iter_mut().enumerate() {
            column.push(if k == j { curvature.sqrt() } else { 0.0 });
        }
    }

    /// Adds rows to A.
    fn absorb(&mut self, more: Vec<Vec<f64>>, error: f64) {
        self.columns.iter_mut().zip(more).for_each(|(column, more)| column.extend(more));
        self.columns = triangular(std::mem::take(&mut self.columns));
        self.error = self.error.max(error);
    }
}

impl Design<'_> {
    /// Returns the Fisher information of the whole experiment at `theta`, as if nothing were
    /// censored. The entries of a parameter that is not [regular](Self::is_regular) mean nothing.
    ///
    /// A named distribution gives it in closed form; a free density or an intensity by integration,
    /// to about 1e-9, or beyond two dimensions from the same random numbers at every `theta`.
    ///
    /// # Errors
    ///
    /// Those of [`Likelihood::ln`](super::Likelihood::ln); [`Error::NotNormalised`] for a false claim
    /// that a density is normalised; [`Error::Information`] if an entry is not finite.
    pub fn information(&self, theta: &[f64]) -> Result<Information, Error> {
        let mut total = Information { columns: vec![Vec::new(); theta.len()], error: ROUNDING };
        for site in self.sites(theta)? {
            if let Law::Family(family) = site.term().law {
                let (columns, error) = of_family(site, family)?;
                total.absorb(columns, error);
                continue;
            }
            for group in &site.distinct()?.groups {
                let (columns, error) =
                    of_curve(&Curve::new(site, &group.covariates)?, group.rows.len())?;
                total.absorb(columns, error);
            }
        }
        match total.columns.iter().position(|column| !simd::sum(column).is_finite()) {
            None => Ok(total),
            Some(j) => {
                let (parameter, at) =
                    (self.space().names()[j].clone(), Point::new(self.space(), theta));
                Err(Error::Information { parameter, at })
            }
        }
    }

    /// Tells whether the parameter at position `j` is regular at `theta`: whether it moves no limit
    /// of a support, and no jump of a density.
    ///
    /// # Errors
    ///
    /// Those of [`Likelihood::ln`](super::Likelihood::ln).
    pub fn is_regular(&self, theta: &[f64], j: usize) -> Result<bool, Error> {
        for site in self.sites(theta)? {
            let (term, distinct) = (site.term(), site.distinct()?);
            let (n, slopes) = (distinct.rows.len(), site.jacobian(&distinct.rows).1);
            let moves = |k: usize| {
                slopes[(k * theta.len() + j) * n..][..n].iter().any(|&slope| slope != 0.0)
            };
            let is_irregular = match term.law {
                Law::Family(family) => {
                    (0..term.outputs()).any(|k| family.arguments()[k].moves_support && moves(k))
                }
                _ if term.has_limits && (moves(1) || moves(2)) => true,
                _ => match distinct.groups.first() {
                    Some(group) if term.observed.len() == 1 => {
                        moves_a_jump(&Curve::new(site, &group.covariates)?, j)?
                    }
                    _ => false,
                },
            };
            if is_irregular {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Returns rows of A, and their error, for F = Σ Jᵀ F_family J.
fn of_family(site: Site, family: Family) -> Result<(Vec<Vec<f64>>, f64), Error> {
    let distinct = site.distinct()?;
    let (n, d, arity) = (distinct.rows.len(), site.theta.len(), site.term().outputs());
    let (values, slopes) = site.jacobian(&distinct.rows);
    let outputs: Vec<&[f64]> = values.chunks(n.max(1)).collect();
    let (mut columns, mut error) = (vec![Vec::with_capacity(n * arity); d], ROUNDING);
    for (i, group) in distinct.groups.iter().enumerate() {
        let slope = |k: usize, j: usize| slopes[(k * d + j) * n + i];
        let mut information =
            Member::at(site, family, &outputs, i).check_strictly(site)?.information();
        // A fixed argument may have no information defined, and a row whose outcome has become
        // certain in rounding has none left to give.
        let is_certain = |k: usize| family.is_discrete() && information[k][k] == f64::INFINITY;
        let idle: [bool; MAX_ARGUMENTS] = std::array::from_fn(|k| {
            k >= arity || (n > 1 && is_certain(k)) || (0..d).all(|j| slope(k, j) == 0.0)
        });
        for k in (0..MAX_ARGUMENTS).filter(|&k| idle[k]) {
            (0..MAX_ARGUMENTS).for_each(|l| (information[k][l], information[l][k]) = (0.0, 0.0));
        }
        let weight = (group.rows.len() as f64).sqrt();
        for (pivot, row) in cholesky(information)[..arity].iter().enumerate() {
            // Digits go by cancellation, or by underflow. A count whose information underflows
            // has none to speak of.
            let size = information[pivot][pivot];
            if !idle[pivot] && (size > 0.0 || !family.is_discrete()) {
                let size = if family.is_discrete() { size } else { size.max(f64::MIN_POSITIVE) };
                error = error.max(f64::EPSILON * (size / row[pivot] / row[pivot]));
            }
            for (j, column) in columns.iter_mut().enumerate() {
                column.push(weight * (0..arity).map(|k| chain(row[k], slope(k, j))).sum::<f64>());
            }
        }
    }
    Ok((columns, error.min(1.0)))
}

/// Returns the rows of the upper triangle R with RᵀR = `matrix`, which may be singular.
fn cholesky(mut matrix: [Arguments; MAX_ARGUMENTS]) -> [Arguments; MAX_ARGUMENTS] {
    for k in 0..MAX_ARGUMENTS {
        let pivot = matrix[k][k];
        let scale = if pivot <= 0.0 { 0.0 } else { pivot.sqrt().recip() };
        let row: Arguments =
            std::array::from_fn(|l| if l < k { 0.0 } else { matrix[k][l] * scale });
        for i in k + 1..MAX_ARGUMENTS {
            (i..MAX_ARGUMENTS).for_each(|l| matrix[i][l] -= row[i] * row[l]);
        }
        matrix[k] = row;
    }
    matrix
}

/// Returns rows of A, and their error, for F = count·Cov(∇ ln f), or F = ∫ λ s sᵀ for an intensity.
fn of_curve(curve: &Curve, count: usize) -> Result<(Vec<Vec<f64>>, f64), Error> {
    let term = curve.site.term();
    let scaled = |mut columns: Vec<Vec<f64>>, factor: f64| {
        columns.iter_mut().flatten().for_each(|entry| *entry *= factor);
        columns
    };
    if term.observed.len() > MOST_DIMENSIONS {
        let points = curve.draw(DRAWS, &mut random::stream(random::DEFAULT_SEED, 0))?;
        let scores = Scores::new(curve, points, &vec![1.0 / DRAWS as f64; DRAWS], None);
        return Ok((scaled(scores.columns, (count as f64).sqrt()), (8.0 / DRAWS as f64).sqrt()));
    }
    let Rule { points, weights, ln_total, .. } =
        curve.rule().map_err(|cause| curve.explain(cause))?;
    if term.is_normalised && !(ln_total.abs() < 1e-6) {
        return Err(Error::NotNormalised {
            term: term.name().into(),
            integral: ln_total.exp(),
            at: curve.site.point(),
        });
    }
    // Far from zero, the doubles are too sparse to resolve a narrow density.
    let mean = simd::dot(&points[0], &weights);
    let width: f64 =
        points[0].iter().zip(&weights).map(|(x, weight)| weight * (x - mean).abs()).sum();
    let sparseness = if curve.supports[0].whole { 0.0 } else { mean.abs() / width };
    // The scores may vary where the density does not, as at a peak of no height, so the rule is made
    // again for the density times the standardised squares of the scores, until their scales settle.
    let mut scores = Scores::new(curve, points, &weights, None);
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
        let rule = Rule::new(&curve.supports, &curve.landmarks, ln_integrand)
            .map_err(|cause| curve.explain(cause))?;
        let next = Scores::new(curve, rule.points, &rule.weights, Some(&scores));
        let is_settled = next
            .spreads
            .iter()
            .zip(&scores.spreads)
            .all(|(new, old)| !(*new > 4.0 * old || *old > 4.0 * new));
        scores = next;
        if is_settled {
            let factor = if term.law == Law::Intensity {
                (0.5 * ln_total).exp()
            } else {
                (count as f64).sqrt()
            };
            let cancelled = scores
                .centres
                .iter()
                .zip(&scores.spreads)
                .filter(|pair| *pair.1 > 0.0)
                .map(|(centre, spread)| (centre / spread).abs());
            let error = INTEGRATION
                + f64::EPSILON * cancelled.fold(ln_total.abs().max(sparseness), f64::max);
            return Ok((scaled(scores.columns, factor), error));
        }
    }
    Err(curve.explain(crate::Error::NoConvergence {
        what: "the Fisher information".into(),
        limit: MOST_PASSES,
    }))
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
    /// Takes a rule for the density, or for the density times the emphasis of `earlier` scores.
    fn new(curve: &Curve, points: Vec<Vec<f64>>, weights: &[f64], earlier: Option<&Self>) -> Self {
        let (n, d) = (weights.len(), curve.site.theta.len());
        let mut slopes = curve.site.jacobian(&curve.rows(points)).1;
        let mut weights = weights.to_vec();
        if let Some(earlier) = earlier {
            weights
                .iter_mut()
                .zip(earlier.emphasis(&slopes, n))
                .for_each(|(w, emphasis)| *w /= emphasis);
        }
        let total = simd::sum(&weights);
        let roots: Vec<f64> = weights.iter().map(|weight| (weight / total).sqrt()).collect();
        let mut scores = Self { columns: Vec::new(), centres: Vec::new(), spreads: Vec::new() };
        for slopes in slopes.chunks_mut(n).take(d) {
            slopes.iter_mut().zip(&roots).for_each(|(slope, &root)| *slope = chain(*slope, root));
            let centre = if curve.site.term().law == Law::Intensity {
                0.0
            } else {
                simd::dot(slopes, &roots)
            };
            let mut column: Vec<f64> =
                slopes.iter().zip(&roots).map(|(slope, root)| slope - centre * root).collect();
            // A score that is constant, up to rounding, only rescales the density.
            if length(&column) < 1e-13 * centre.abs() {
                column.fill(0.0);
            }
            scores.centres.push(centre);
            scores.spreads.push(length(&column));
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

/// Compares the squared Hellinger distance over a short step in one parameter with the F·step²/8
/// of a regular model. A jump that moves makes it of first order in the step.
fn moves_a_jump(curve: &Curve, j: usize) -> Result<bool, Error> {
    let site = curve.site;
    let explain = |cause| curve.explain(cause);
    let here = curve.rule().map_err(explain)?;
    let spread = Scores::new(curve, here.points, &here.weights, None).spreads[j];
    let range = site.design.space().ranges()[j];
    let reach = range.ln_jacobian(range.unconstrain(site.theta[j])).exp();
    let step = 1e-4 * reach.min(spread.recip());
    let mut theta = site.theta.to_vec();
    theta[j] += step;
    let moved = Curve::new(Site { theta: &theta, ..site }, curve.covariates)?;
    let landmarks = [curve.landmarks.as_slice(), &moved.landmarks].concat();
    let overlap = Rule::new(&curve.supports, &landmarks, &mut |points| {
        let pairs = curve.ln_f(points.clone()).into_iter().zip(moved.ln_f(points));
        pairs.map(|(here, there)| here.midpoint(there)).collect()
    });
    let ln_totals = here.ln_total.midpoint(moved.rule().map_err(explain)?.ln_total);
    Ok(ln_totals - overlap.map_err(explain)?.ln_total
        > 10.0 * (spread * step).powi(2) + 100.0 * INTEGRATION)
}

/// Returns the columns of the triangle R in the QR decomposition, by modified Gram–Schmidt.
fn triangular(mut columns: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let d = columns.len();
    let mut root = vec![vec![0.0; d]; d];
    for k in 0..d {
        let (unit, later) = columns[k..].split_first_mut().expect("k is below d");
        root[k][k] = length(unit);
        if root[k][k].is_normal() {
            unit.iter_mut().for_each(|entry| *entry *= 1.0 / root[k][k]);
            for (column, entries) in later.iter_mut().zip(&mut root[k + 1..]) {
                entries[k] = simd::dot(unit, column);
                column
                    .iter_mut()
                    .zip(unit.iter())
                    .for_each(|(entry, unit)| *entry -= entries[k] * unit);
            }
        }
    }
    root
}

/// Returns the Euclidean length, without overflow or underflow.
fn length(vector: &[f64]) -> f64 {
    match simd::dot(vector, vector) {
        square if (1e-280..1e280).contains(&square) || square.is_nan() => square.sqrt(),
        _ => vector.iter().fold(0.0, |length, &entry| f64::hypot(length, entry)),
    }
}
