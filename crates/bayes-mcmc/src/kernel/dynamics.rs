//! The integrator, in whitened coordinates where the mass matrix is the identity.

use bayes_core::simd::dispatch;

use super::Ending;
use crate::{
    density::Density,
    metric::Metric,
    vector::{add_scaled, squared_norm},
};

/// The error in the energy at which a trajectory counts as divergent, as in Stan.
pub(super) const DIVERGENCE: f64 = 1000.0;

#[derive(Debug, Clone, Default)]
pub(crate) struct Point {
    pub x: Vec<f64>,
    /// The whitened gradient.
    pub force: Vec<f64>,
    pub ln_density: f64,
}

impl Point {
    #[inline]
    pub fn set(&mut self, other: &Self) {
        self.x.clone_from(&other.x);
        self.force.clone_from(&other.force);
        self.ln_density = other.ln_density;
    }
}

/// The sizes of the two kicks of a step and of the drift between them. Any pair is reversible and
/// keeps volume.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    pub kick: f64,
    pub drift: f64,
}

impl Step {
    pub fn leapfrog(time: f64) -> Self {
        Self { kick: 0.5 * time, drift: time }
    }

    /// The step with a kick of tan(θ/2) and a drift of sin θ. It turns a unit normal about its mean
    /// through exactly θ, wherever that mean is, and becomes the leapfrog as θ shrinks.
    pub fn harmonic(kick: f64) -> Self {
        Self { kick, drift: 2.0 * kick / (1.0 + kick * kick) }
    }
}

/// A point with its momentum.
#[derive(Debug, Clone)]
pub(super) struct Phase {
    pub point: Point,
    pub momentum: Vec<f64>,
    pub scratch: Vec<f64>,
}

impl Phase {
    pub fn new(dimension: usize) -> Self {
        let zeros = vec![0.0; dimension];
        let point = Point { x: zeros.clone(), force: zeros.clone(), ln_density: 0.0 };
        Self { point, momentum: zeros.clone(), scratch: zeros }
    }

    /// Copies a state, and returns its energy.
    pub fn set(&mut self, point: &Point, momentum: &[f64]) -> f64 {
        self.point.set(point);
        self.momentum.copy_from_slice(momentum);
        dispatch(
            #[inline(always)]
            || 0.5 * squared_norm(momentum) - point.ln_density,
        )
    }

    /// Takes one step, and returns the energy after it.
    #[inline(always)]
    pub fn step(&mut self, step: Step, metric: &Metric, density: &mut Density) -> f64 {
        let Self { point, momentum, scratch } = self;
        add_scaled(momentum, step.kick, &point.force);
        metric.drift(&mut point.x, step.drift, momentum, scratch);
        point.ln_density = density.at(&point.x, Some(scratch));
        metric.pull(scratch, &mut point.force);
        add_scaled(momentum, step.kick, &point.force);
        0.5 * squared_norm(momentum) - point.ln_density
    }

    /// Tells why the energy is out of bounds here.
    #[cold]
    pub fn breakdown(&self, density: &mut Density) -> Ending {
        if self.point.ln_density == f64::NEG_INFINITY {
            Ending::Outside
        } else if self.point.ln_density.is_nan() {
            Ending::Failed
        } else if self.scratch.iter().any(|g| g.is_nan()) {
            density.fail(&self.point.x, &"its gradient is NaN");
            Ending::Failed
        } else {
            Ending::Divergent
        }
    }
}
