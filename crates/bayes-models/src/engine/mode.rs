//! A peak of a density, with its normal approximation.

use bayes_core::special::LN_SQRT_2PI;
use nalgebra::DMatrix;

use super::{
    climb::Climber,
    target::{Surface, Target, Vector},
};

/// In a logarithm or log-odds, a summit that is wider or further out than this has run away.
const WIDEST_LOG: f64 = 30.0;
const FURTHEST_LOG: f64 = 200.0;
/// The width, relative to a coordinate, under which rounding shows.
const RESOLUTION: f64 = 2e-14;

/// A peak in free coordinates, with its normal approximation.
#[derive(Debug, Clone)]
pub(crate) struct Mode {
    pub u: Vector,
    /// The logarithm of the density there.
    pub height: f64,
    /// A square root of the covariance: `u + axes·z` for standard normal `z`.
    pub axes: DMatrix<f64>,
    /// The inverse of `axes`.
    pub whitener: DMatrix<f64>,
    /// The logarithm of its mass, by Laplace's approximation.
    pub ln_mass: f64,
    /// Whether the density drops to zero nearby.
    pub has_cliff: bool,
    /// A direction along which the density does not fall.
    pub(super) flat: Option<Vector>,
    /// Coordinates that the climb drove to an end. The place is then no mode.
    pub(super) runaways: Vec<usize>,
}

impl Mode {
    /// Describes the end of a climb, which may be no summit.
    pub(super) fn reached(surface: &Surface, climber: Climber) -> Self {
        let (target, axes) = (surface.target, &climber.axes);
        let is_runaway = |&j: &usize| {
            let (u, width) = (climber.u[j], axes.row(j).norm());
            !target.is_linear[j]
                && (u.abs() > FURTHEST_LOG || width > WIDEST_LOG || !target.resolves(j, u))
        };
        let mut runaways: Vec<usize> = (0..target.dimension()).filter(is_runaway).collect();
        if !is_resolved(&climber) {
            // A funnel has closed. Its scale is the logarithm that has gone furthest.
            let logs = (0..target.dimension())
                .filter(|&j| !target.is_linear[j] && climber.u[j].abs() > 15.0);
            runaways
                .extend(logs.max_by(|&a, &b| climber.u[a].abs().total_cmp(&climber.u[b].abs())));
            runaways.dedup();
        }
        Self { runaways, ..Self::at(climber) }
    }

    /// Describes the summit at which a climb has ended.
    pub(super) fn at(climber: Climber) -> Self {
        let Climber { u, height, axes, ln_volume, flat, has_cliff } = climber;
        let scales =
            DMatrix::from_diagonal(&Vector::from_fn(u.len(), |j, _| axes.row(j).norm().recip()));
        let whitener = (&scales * &axes).lu().solve(&scales).unwrap_or(scales);
        let ln_mass = height + ln_volume + u.len() as f64 * LN_SQRT_2PI;
        Self { u, height, axes, whitener, ln_mass, has_cliff, flat, runaways: Vec::new() }
    }

    /// Returns a mode at the same place, with `factor` times the width.
    pub(super) fn narrowed(&self, factor: f64) -> Self {
        let ln_mass = self.ln_mass + self.u.len() as f64 * factor.ln();
        Self {
            axes: &self.axes * factor,
            whitener: &self.whitener / factor,
            ln_mass,
            ..self.clone()
        }
    }

    /// Returns a climber at this place, on a density that has this `height` there.
    pub(super) fn climber(&self, height: f64) -> Climber {
        let ln_volume = self.ln_mass - self.height - self.u.len() as f64 * LN_SQRT_2PI;
        Climber { ln_volume, ..Climber::new(self.u.clone(), height, self.axes.clone()) }
    }

    /// Returns the standard deviation of a coordinate.
    pub fn width(&self, axis: usize) -> f64 {
        self.axes.row(axis).norm()
    }

    /// Returns how far `u` lies from the mode, in standard deviations.
    pub fn distance(&self, u: &Vector) -> f64 {
        (&self.whitener * (u - &self.u)).norm()
    }

    pub(super) fn is_peak(&self) -> bool {
        self.flat.is_none() && self.runaways.is_empty()
    }

    pub(super) fn holds(&self, u: &Vector, height: f64) -> bool {
        self.is_peak() && (height - self.height).abs() < 1.0 && self.distance(u) < 1.0
    }
}

/// Tells whether a step along each axis survives rounding.
pub(super) fn is_resolved(climber: &Climber) -> bool {
    let moves = |(step, u): (&f64, &f64)| step.abs() > RESOLUTION * u.abs();
    let scales = climber.axes.row_iter().map(|row| row.norm());
    climber.axes.column_iter().all(|axis| axis.iter().zip(&climber.u).any(moves))
        && scales.zip(&climber.u).all(|(scale, u)| scale == 0.0 || moves((&scale, u)))
}

impl Target<'_> {
    /// Tells whether the parameter of a free coordinate keeps some digits of its distance from its limits.
    pub(super) fn resolves(&self, axis: usize, u: f64) -> bool {
        let range = self.axis_ranges()[axis];
        let x = range.constrain(u);
        let is_apart = |end: f64| end.is_infinite() || (x - end).abs() > 1e-12 * end.abs();
        is_apart(range.low)
            && is_apart(range.high)
            && (self.is_linear[axis] || self.space.is_box() || u.abs() < 14.0)
    }
}
