//! Climbing to a summit, while learning the scales and the correlations around it.

use nalgebra::DMatrix;

use super::{
    crest::crest,
    target::{Surface, Target, Vector},
};

const MOST_BACKTRACKS: usize = 16;
/// The longest step in a logarithm or in log-odds, which keeps a climb from leaping onto a plateau.
const LONGEST_LOG_STEP: f64 = 4.0;
/// The step of the differences that give the curvature, in widths. It is long enough to see past kinks.
const NUDGE: f64 = 0.25;
/// The least curvature that one round resolves, relative to that along the axes.
const LEAST_CURVATURE: f64 = 1e-9;

/// How hard a climb tries.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effort {
    pub rounds: usize,
    /// A direction is flat if the density does not fall within this many times its last width.
    pub growth: f64,
    /// The height that may be left unclimbed.
    pub shortfall: f64,
    /// The longest step in a logarithm or in log-odds. Formulas are slow and fragile far out.
    pub log_reach: f64,
}

/// A point on the way up, with the directions in which it may move.
#[derive(Debug, Clone)]
pub(super) struct Climber {
    pub u: Vector,
    pub height: f64,
    /// A column for each direction. At a summit, each is one standard deviation of an independent part.
    pub axes: DMatrix<f64>,
    /// The logarithm of the factor by which the volume of the axes has grown.
    pub ln_volume: f64,
    /// A direction along which the density never fell.
    pub flat: Option<Vector>,
    pub has_cliff: bool,
}

impl Climber {
    pub fn new(u: Vector, height: f64, axes: DMatrix<f64>) -> Self {
        Self { u, height, axes, ln_volume: 0.0, flat: None, has_cliff: false }
    }

    /// Alternates searches along the axes, which need no smoothness, with Newton's method, and tells
    /// whether it came to rest.
    pub fn climb(&mut self, surface: &mut Surface, effort: Effort) -> bool {
        let mut idle = 0;
        for _ in 0..effort.rounds {
            let before = self.height;
            self.sweep(surface, effort);
            let was_white = self.whiten(surface);
            if !self.has_cliff {
                let steps = 20 + 2 * self.axes.ncols();
                self.ascend(surface, steps, |_, _, gain| gain < effort.shortfall);
            }
            let gain = self.height - before;
            idle = if gain < 0.01 { idle + 1 } else { 0 };
            if (was_white && gain < 0.3) || idle == 5 {
                return true;
            }
        }
        false
    }

    /// Moves to the crest along each axis in turn, and scales the axis to its width.
    fn sweep(&mut self, surface: &mut Surface, effort: Effort) {
        (self.flat, self.has_cliff) = (None, false);
        let mut trial = self.u.clone();
        for mut axis in self.axes.column_iter_mut() {
            let longest = effort
                .growth
                .min(effort.log_reach / longest_log(surface.target, axis.as_slice()))
                .max(1.0);
            let found = crest(self.height, longest, |t| {
                trial.copy_from(&self.u);
                trial.axpy(t, &axis, 1.0);
                surface.height(trial.as_slice())
            });
            self.u.axpy(found.at, &axis, 1.0);
            self.height = found.height;
            self.has_cliff |= found.has_cliff;
            match found.width {
                Some(width) => {
                    axis *= width;
                    self.ln_volume += width.ln();
                }
                None => self.flat = Some(axis.clone_owned()),
            }
        }
    }

    /// Turns the axes to those of the curvature, and tells whether they were close to them already.
    fn whiten(&mut self, surface: &mut Surface) -> bool {
        let count = self.axes.ncols();
        let mut curvature = DMatrix::zeros(count, count);
        for (k, axis) in self.axes.column_iter().enumerate() {
            let [below, above] = [-NUDGE, NUDGE].map(|t| surface.slope(&(&self.u + t * axis)));
            if let Some((below, above)) = below.zip(above) {
                curvature.set_column(k, &self.axes.tr_mul(&((below.1 - above.1) / (2.0 * NUDGE))));
            }
        }
        // Where the gradient disagrees with the fall in height, as on a plateau, the height is right.
        let diagonal = curvature.diagonal();
        let correlations = DMatrix::from_fn(count, count, |i, k| {
            let is_curved = [i, k].iter().all(|&j| (0.02..50.0).contains(&diagonal[j]));
            let entry =
                curvature[(i, k)].midpoint(curvature[(k, i)]) / (diagonal[i] * diagonal[k]).sqrt();
            if i != k && is_curved && entry.is_finite() {
                entry.clamp(-2.0, 2.0)
            } else {
                f64::from(i == k)
            }
        });
        let scales =
            diagonal.map(|c| if (0.1..10.0).contains(&c) { c.sqrt().recip() } else { 1.0 });
        let mut turn = DMatrix::from_diagonal(&scales);
        self.ln_volume += scales.map(f64::ln).sum();
        let mut was_white = true;
        if count > 1 {
            let eigen = correlations.symmetric_eigen();
            let stretches = eigen.eigenvalues.map(|c| c.abs().max(LEAST_CURVATURE).sqrt().recip());
            turn *= eigen.eigenvectors * DMatrix::from_diagonal(&stretches);
            self.ln_volume += stretches.map(f64::ln).sum();
            was_white = eigen.eigenvalues.min() > 0.3;
        }
        self.axes *= turn;
        was_white
    }

    /// Takes quasi-Newton (BFGS) steps until `enough(place, height, expected gain)`, and tells whether
    /// that happened. The axes give the first curvature, and do not change.
    pub fn ascend(
        &mut self,
        surface: &mut Surface,
        steps: usize,
        enough: impl Fn(&Vector, f64, f64) -> bool,
    ) -> bool {
        let Some((_, slope)) = surface.slope(&self.u) else { return false };
        let mut slope = self.axes.tr_mul(&slope);
        let mut inverse = DMatrix::identity(slope.len(), slope.len());
        for _ in 0..steps {
            let direction = &inverse * &slope;
            let rise = direction.dot(&slope);
            if enough(&self.u, self.height, 0.5 * rise) {
                return true;
            }
            let Some((length, next)) = self.advance(surface, &(&self.axes * &direction), rise)
            else {
                return false;
            };
            let (step, next) = (direction * length, self.axes.tr_mul(&next));
            let bend = &slope - &next;
            let curvature = step.dot(&bend);
            if curvature > 0.01 * length * rise {
                let mapped = &inverse * &bend;
                inverse.ger((1.0 + bend.dot(&mapped) / curvature) / curvature, &step, &step, 1.0);
                inverse.ger(-1.0 / curvature, &mapped, &step, 1.0);
                inverse.ger(-1.0 / curvature, &step, &mapped, 1.0);
            } else {
                inverse.ger(4.0 / (length * rise), &step, &step, 1.0);
            }
            slope = next;
        }
        false
    }

    /// Moves by as much of `step` as gives a fair part of its `rise`. Returns that share, and the slope there.
    fn advance(
        &mut self,
        surface: &mut Surface,
        step: &Vector,
        rise: f64,
    ) -> Option<(f64, Vector)> {
        let mut length = (LONGEST_LOG_STEP / longest_log(surface.target, step.as_slice())).min(1.0);
        for _ in 0..MOST_BACKTRACKS {
            let expected = length * rise;
            if !(expected > 1e-15 * self.height.abs() + 1e-12) {
                break;
            }
            let u = &self.u + length * step;
            length *= match surface.slope(&u) {
                Some((height, slope)) if height > self.height + 1e-4 * expected => {
                    (self.u, self.height) = (u, height);
                    return Some((length, slope));
                }
                Some((height, _)) => {
                    (0.5 * expected / (expected + self.height - height)).clamp(0.02, 0.5)
                }
                None => 0.2,
            };
        }
        None
    }
}

/// The greatest part of `step` that is in a logarithm or in log-odds.
pub(super) fn longest_log(target: &Target, step: &[f64]) -> f64 {
    let logs = step.iter().zip(&target.is_linear).filter(|(_, is_linear)| !**is_linear);
    logs.fold(0.0, |longest, (step, _)| step.abs().max(longest))
}
