//! Choosing the metric from a window of draws.
//!
//! With gradients, the metric is the one that minimises the Fisher divergence from a standard normal
//! (Seyboldt, Carlson and Carpenter 2026): it gives whitened draws and whitened gradients the same
//! covariance. For a normal target that is exact from d + 1 points, in equilibrium or not.

use nalgebra::{DMatrix, DVector};

use super::window::{Window, deviations};
use crate::metric::{DENSE_LIMIT, Map, Metric};

/// A scale may exceed the spread of the draws by this factor, where the density is almost flat.
const MAX_REACH: f64 = 10.0;

/// Added to both covariances, relative to their mean variance, so that unseen directions keep their
/// scale.
const RIDGE: f64 = 1e-6;

/// The most draws that are searched for directions, and the most directions kept, in high dimensions.
const MAX_BASIS_DRAWS: usize = 64;
const MAX_RANK: usize = 32;

/// Centred draws and their gradients, a column for each.
pub(super) struct Sample {
    positions: DMatrix<f64>,
    gradients: DMatrix<f64>,
}

impl Sample {
    pub fn new(windows: &[&Window], dimension: usize) -> Self {
        Self {
            positions: deviations(windows.iter().map(|w| &w.positions[..]), dimension),
            gradients: deviations(windows.iter().map(|w| &w.gradients[..]), dimension),
        }
    }

    /// The best scale for each coordinate. One that did not move keeps its scale in `current`.
    pub fn scales(&self, current: &Metric) -> Vec<f64> {
        let (spreads, slopes) = (row_sizes(&self.positions), row_sizes(&self.gradients));
        let scale = |at: usize| {
            let reach = if slopes[at] > 0.0 { MAX_REACH } else { 2.0 };
            let scale = (spreads[at] / slopes[at]).sqrt().min(reach * spreads[at]);
            if scale.is_normal() {
                return scale;
            }
            let mut unit = vec![0.0; spreads.len()];
            unit[at] = 1.0;
            DVector::from(current.mapped(Map::Pull, &unit)).norm()
        };
        (0..spreads.len()).map(scale).collect()
    }

    /// The best metric of the simplest form that will do.
    pub fn metric(&self, current: &Metric) -> Metric {
        let scales = self.scales(current);
        let diagonal = Metric::diagonal(scales.clone());
        let white = self.whitened(&diagonal);
        if !white.may_be_correlated() {
            return diagonal;
        }
        // Building on a dense metric reaches conditioning that one estimate cannot resolve.
        if matches!(current, Metric::Dense { .. }) {
            let whiter = self.whitened(current);
            if 3.0 * (whiter.misfit() - 1.0) < white.misfit() - 1.0 {
                return whiter.axes().map_or_else(|| current.clone(), |axes| axes.after(current));
            }
        }
        let Some(axes) = white.axes() else { return diagonal };
        let (metric, range) = (axes.simplest(scales), axes.stretches.max() / axes.stretches.min());
        // Far from normal, a mild correlation in the bulk misleads in the tails.
        let explained = (white.misfit() - 1.0) / (self.whitened(&metric).misfit() - 1.0).abs();
        if explained > 5.0 || range > 10.0 { metric } else { diagonal }
    }

    pub fn whitened(&self, metric: &Metric) -> Self {
        Self {
            positions: metric.map_columns(Map::Whiten, &self.positions),
            gradients: metric.map_columns(Map::Pull, &self.gradients),
        }
    }

    /// 1 for a normal target of equal variance in all directions, and otherwise more.
    pub fn misfit(&self) -> f64 {
        self.positions.norm() * self.gradients.norm() / self.positions.dot(&self.gradients).abs()
    }

    /// A coordinate that is normal and independent of the rest determines its own gradient.
    fn may_be_correlated(&self) -> bool {
        let (spreads, slopes) = (row_sizes(&self.positions), row_sizes(&self.gradients));
        let products = self.positions.component_mul(&self.gradients).column_mean();
        let fits = -products.component_div(&spreads.component_mul(&slopes));
        let least = if fits.len() <= 16 { 0.99 } else { 0.75 };
        fits.iter().any(|&fit| !(fit > least)) || fits.mean() < 0.93
    }

    /// The principal axes of the best metric. Unless draws are plentiful, some find the directions
    /// and the rest measure them, so that a direction that is only noise gets no stretch.
    fn axes(&self) -> Option<Axes> {
        let (dimension, count) = self.positions.shape();
        let held_out = if count >= 12 * dimension { 0 } else { count / 3 };
        let mut search = self.columns(0, count - held_out, 1);
        let mut basis = None;
        if dimension > DENSE_LIMIT {
            search =
                self.columns(0, count - held_out, (count - held_out).div_ceil(MAX_BASIS_DRAWS));
            let both = [search.positions.as_slice(), search.gradients.as_slice()].concat();
            let span = DMatrix::from_vec(dimension, 2 * search.positions.ncols(), both).qr().q();
            search = self.columns(0, count - held_out, 1).along(&span);
            basis = Some(span);
        }
        let [spread, slope] = [&search.positions, &search.gradients].map(ridged_covariance);
        // With slope = L·Lᵀ, the best covariance is L⁻ᵀ·√(Lᵀ·spread·L)·L⁻¹.
        let lower = slope.cholesky()?.unpack();
        let upper = lower.transpose();
        let (values, mut root) = eigen(&upper * spread * lower)?;
        root.column_iter_mut().zip(&values).for_each(|(mut c, v)| c *= v.abs().sqrt().sqrt());
        let root = upper.solve_upper_triangular(&root)?;
        let (variances, mut directions) = eigen(&root * root.transpose())?;
        if let Some(basis) = basis {
            directions = basis * directions;
        }
        let mut stretches = variances.map(|variance| variance.abs().sqrt());
        if held_out > 0 {
            let test = self.columns(count - held_out, count, 1).along(&directions);
            let (spreads, slopes) = (row_sizes(&test.positions), row_sizes(&test.gradients));
            stretches = spreads.zip_map(&slopes, |spread, slope| (spread / slope).sqrt());
        }
        Some(Axes { directions, stretches: stretches.map(tame) })
    }

    fn columns(&self, from: usize, to: usize, stride: usize) -> Self {
        let chosen: Vec<usize> = (from..to).step_by(stride).collect();
        Self {
            positions: self.positions.select_columns(&chosen),
            gradients: self.gradients.select_columns(&chosen),
        }
    }

    fn along(&self, directions: &DMatrix<f64>) -> Self {
        let onto = directions.transpose();
        Self { positions: &onto * &self.positions, gradients: onto * &self.gradients }
    }
}

/// The stretch that is worth the cost of departing from a diagonal metric.
fn notable(dimension: usize) -> f64 {
    if dimension <= 8 { 1.05 } else { 1.5 }
}

fn tame(stretch: f64) -> f64 {
    if stretch.is_normal() { stretch.clamp(1e-3, 1e3) } else { 1.0 }
}

/// Orthonormal directions, as columns, with the factor by which to stretch each.
struct Axes {
    directions: DMatrix<f64>,
    stretches: DVector<f64>,
}

impl Axes {
    /// These stretches after `scales`, keeping all, a few or none of them.
    fn simplest(&self, scales: Vec<f64>) -> Metric {
        let (dimension, stretches) = (scales.len(), &self.stretches);
        let mut ranked: Vec<usize> = (0..stretches.len()).collect();
        ranked.sort_by(|&a, &b| stretches[a].total_cmp(&stretches[b]));
        // One strong direction distorts every scale, and so leaves the others a stretch in common.
        let common = stretches[ranked[ranked.len() / 2]];
        let strength = |at: usize| (stretches[at] / common).max(common / stretches[at]);
        ranked.retain(|&at| strength(at) > notable(dimension));
        ranked.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        let Some(&strongest) = ranked.first() else { return Metric::diagonal(scales) };
        let few = 16 * ranked.len() <= dimension && strength(strongest) < 10.0;
        if !few && dimension <= DENSE_LIMIT {
            return self.after(&Metric::diagonal(scales));
        }
        ranked.truncate(MAX_RANK);
        Metric::Scaled {
            scales: scales.iter().map(|scale| scale * common).collect(),
            directions: self.directions.select_columns(&ranked).data.into(),
            stretches: ranked.iter().map(|&at| stretches[at] / common).collect(),
        }
    }

    fn after(&self, metric: &Metric) -> Metric {
        let (mut factor, mut dual) = (self.directions.clone(), self.directions.clone());
        for (at, &stretch) in self.stretches.iter().enumerate() {
            factor.column_mut(at).scale_mut(stretch);
            dual.column_mut(at).unscale_mut(stretch);
        }
        metric.then(&factor, &dual, self.stretches.iter().map(|stretch| stretch.ln()).sum())
    }
}

/// The metric from draws alone, each worth about a third of an independent one. Correlations are
/// shrunk towards those of `current`.
pub(super) fn from_positions(windows: &[&Window], current: &Metric) -> Metric {
    let dimension = current.dimension();
    let plain = deviations(windows.iter().map(|w| &w.positions[..]), dimension);
    let white = current.map_columns(Map::Whiten, &plain);
    let spreads = row_sizes(&white);
    if !spreads.iter().all(|spread| spread.is_normal()) {
        return current.clone();
    }
    if dimension > DENSE_LIMIT {
        return Metric::diagonal(row_sizes(&plain).data.into());
    }
    let shrinkage = dimension as f64 / (dimension + white.ncols() / 3) as f64;
    let mut covariance = &white * white.transpose() * ((1.0 - shrinkage) / white.ncols() as f64);
    covariance.set_diagonal(&spreads.component_mul(&spreads));
    current.then_root(covariance, false).unwrap_or_else(|| current.clone())
}

/// The root mean square of each row.
fn row_sizes(matrix: &DMatrix<f64>) -> DVector<f64> {
    let mut sums = vec![0.0; matrix.nrows()];
    for column in matrix.as_slice().chunks_exact(matrix.nrows()) {
        sums.iter_mut().zip(column).for_each(|(sum, x)| *sum += x * x);
    }
    DVector::from(sums).map(|sum| (sum / matrix.ncols() as f64).sqrt())
}

fn ridged_covariance(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let mut covariance = matrix * matrix.transpose();
    let ridge = RIDGE * covariance.trace() / matrix.nrows() as f64;
    covariance.set_diagonal(&covariance.diagonal().add_scalar(ridge));
    covariance
}

fn eigen(matrix: DMatrix<f64>) -> Option<(DVector<f64>, DMatrix<f64>)> {
    let limit = 100 * matrix.nrows();
    let finite = matrix.iter().all(|x| x.is_finite()).then_some(matrix)?;
    let eigen = finite.try_symmetric_eigen(f64::EPSILON, limit)?;
    Some((eigen.eigenvalues, eigen.eigenvectors))
}

#[cfg(test)]
mod tests {
    use bayes_core::random::stream;

    use super::*;
    use crate::vector::fill_normal;

    /// Fits points scattered with no regard to a normal target of this metric.
    fn refit(truth: &Metric, count: usize) -> Metric {
        let dimension = truth.dimension();
        let mut positions = vec![0.0; dimension * count];
        fill_normal(&mut positions, &mut stream(1, 0));
        let gradient = |x| truth.mapped(Map::Push, &truth.mapped(Map::Whiten, x));
        let gradients = positions.chunks(dimension).flat_map(gradient).map(|g| -g).collect();
        let window = Window { positions: positions.clone(), gradients, ..Window::default() };
        Sample::new(&[&window], dimension).metric(&Metric::diagonal(vec![1.0; dimension]))
    }

    #[test]
    fn a_normal_target_is_recovered_from_points_that_are_not_its_draws() {
        let diagonal = Metric::diagonal(vec![1e-9, 1.0, 3.0, 0.2, 5.0, 1.0]);
        assert!(refit(&diagonal, 4).distance(&diagonal) < 4.0);
        assert!(refit(&diagonal, 12).distance(&diagonal) < 1.0 + 1e-9);
        let covariance = DMatrix::from_fn(6, 6, |i, j| 0.99_f64.powi(i.abs_diff(j) as i32));
        let dense = Metric::diagonal(vec![1.0; 6]).then_root(covariance, false).unwrap();
        assert!(refit(&dense, 20).distance(&dense) < 1.05);
    }

    #[test]
    fn high_dimensions_get_a_low_rank_metric() {
        let directions = vec![300_f64.sqrt().recip(); 300];
        let truth = Metric::Scaled { scales: vec![1.0; 300], directions, stretches: vec![0.05] };
        let fitted = refit(&truth, 120);
        assert!(matches!(&fitted, Metric::Scaled { stretches, .. } if !stretches.is_empty()));
        assert!(fitted.distance(&truth) < 2.0, "{}", fitted.distance(&truth));
    }
}
