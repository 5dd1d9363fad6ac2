//! Transitions that leave the target invariant, given their tuning.

mod dynamics;
mod hamiltonian;
mod metropolis;
mod nuts;

use std::str::FromStr;

use bayes_core::random::Stream;
use serde::{Deserialize, Serialize};

use crate::{
    Error,
    density::Density,
    metric::{Map, Metric},
};
pub(crate) use dynamics::Step;
use dynamics::{Phase, Point};
pub(crate) use metropolis::accepts;
pub(crate) use nuts::MAX_DEPTH;

/// A way of moving a chain. Each tunes itself during warm-up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// Whichever does best in warm-up: [`Nuts`](Self::Nuts) or [`Hamiltonian`](Self::Hamiltonian)
    /// with a gradient, and one of the other two without.
    #[default]
    Auto,
    /// The multinomial No-U-Turn sampler (Hoffman and Gelman 2014; Betancourt 2017).
    Nuts,
    /// Hamiltonian trajectories of random length, exact for a normal target, whose steps shrink
    /// wherever they are unstable.
    Hamiltonian,
    /// Random-walk Metropolis with a learned covariance. It uses no gradient.
    Metropolis,
    /// Metropolis with proposals from a fitted Student t, and some random-walk steps between them.
    /// It uses no gradient.
    Independence,
}

impl Kernel {
    const NAMES: [(&str, Self); 5] = [
        ("auto", Self::Auto),
        ("nuts", Self::Nuts),
        ("hamiltonian", Self::Hamiltonian),
        ("metropolis", Self::Metropolis),
        ("independence", Self::Independence),
    ];

    /// Whether this kernel will use the gradient, given whether the target has one.
    pub(crate) fn uses_gradient(self, offered: bool) -> Result<bool, Error> {
        match self {
            Self::Metropolis | Self::Independence => Ok(false),
            Self::Nuts | Self::Hamiltonian if !offered => Err(Error::input(format!(
                "the {self:?} kernel needs a gradient, and the target has none"
            ))),
            _ => Ok(offered),
        }
    }
}

impl FromStr for Kernel {
    type Err = Error;

    /// Reads a variant's name, in lower case.
    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::NAMES.iter().find(|known| known.0 == name).map(|known| known.1);
        let known = Self::NAMES.iter().map(|known| known.0.into()).collect();
        found.ok_or(bayes_core::Error::Unknown { kind: "kernel", name: name.into(), known }.into())
    }
}

/// All that warm-up learns. It is stored in checkpoints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub metric: Metric,
    pub method: Method,
    /// The number of transitions that make a draw. Keeping and checking draws that are much alike
    /// would cost more than making them.
    pub repeats: usize,
}

/// A kernel with its settings, in whitened units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Method {
    Nuts {
        step: f64,
        max_depth: usize,
    },
    /// From `shortest` to `longest` [harmonic](Step::harmonic) steps.
    Hamiltonian {
        kick: f64,
        shortest: usize,
        longest: usize,
    },
    /// With a `centre`, most proposals are independent ones.
    Metropolis {
        step: f64,
        centre: Option<Vec<f64>>,
    },
}

impl Tuning {
    /// Tells whether a stored tuning can drive a chain of this kind.
    pub fn fits(&self, dimension: usize, uses_gradient: bool) -> bool {
        let valid = match &self.method {
            Method::Nuts { max_depth, .. } => (1..=MAX_DEPTH).contains(max_depth),
            Method::Hamiltonian { shortest, longest, .. } => shortest <= longest,
            Method::Metropolis { centre, .. } => centre.iter().all(|c| c.len() == dimension),
        };
        valid
            && self.repeats > 0
            && self.metric.fits(dimension)
            && self.method.uses_gradient() == uses_gradient
    }
}

impl Method {
    pub fn uses_gradient(&self) -> bool {
        !matches!(self, Self::Metropolis { .. })
    }
}

/// How a trajectory or a proposal ended, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    #[default]
    Fine,
    /// It left the support.
    Outside,
    /// Its energy ran away.
    Divergent,
    /// The density failed, and holds the incident.
    Failed,
}

/// What happened in one transition.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Transition {
    pub acceptance: f64,
    pub step: f64,
    pub depth: usize,
    pub evaluations: usize,
    pub energy: f64,
    pub ending: Ending,
}

/// A chain's current point, with the memory that moving it takes.
#[derive(Debug, Clone)]
pub(crate) struct Mover {
    pub tuning: Tuning,
    pub point: Point,
    ends: [Phase; 2],
    momentum: Vec<f64>,
    tree: nuts::Tree,
}

impl Mover {
    /// The mover is ready once it has been [placed](Self::place).
    pub fn new(tuning: Tuning) -> Self {
        let dimension = tuning.metric.dimension();
        let phase = Phase::new(dimension);
        Self {
            tuning,
            point: phase.point.clone(),
            momentum: phase.momentum.clone(),
            ends: [phase.clone(), phase],
            tree: nuts::Tree::default(),
        }
    }

    /// Moves to `x`, and tells whether the density and its gradient are finite there.
    pub fn place(&mut self, density: &mut Density, x: &[f64]) -> bool {
        let gradient = &mut self.momentum;
        gradient.fill(0.0);
        let wanted = self.tuning.method.uses_gradient().then_some(&mut gradient[..]);
        self.point.x.copy_from_slice(x);
        self.point.ln_density = density.at(x, wanted);
        if self.point.ln_density.is_finite() && !gradient.iter().all(|g| g.is_finite()) {
            self.point.ln_density = density.fail(x, &"its gradient is not finite");
        }
        self.tuning.metric.pull(gradient, &mut self.point.force);
        self.point.ln_density.is_finite()
    }

    pub fn gradient(&self) -> Vec<f64> {
        self.tuning.metric.mapped(Map::Push, &self.point.force)
    }

    pub fn set_metric(&mut self, metric: Metric) {
        metric.pull(&self.gradient(), &mut self.point.force);
        self.tuning.metric = metric;
    }

    /// Makes one draw.
    pub fn advance(&mut self, density: &mut Density, rng: &mut Stream) -> Transition {
        let mut report = self.transition(density, rng);
        for _ in 1..self.tuning.repeats {
            let latest = self.transition(density, rng);
            report = Transition {
                acceptance: report.acceptance + latest.acceptance,
                evaluations: report.evaluations + latest.evaluations,
                ending: report.ending.max(latest.ending),
                ..latest
            };
        }
        Transition { acceptance: report.acceptance / self.tuning.repeats as f64, ..report }
    }

    fn transition(&mut self, density: &mut Density, rng: &mut Stream) -> Transition {
        match self.tuning.method {
            Method::Nuts { step, max_depth } => self.nuts(step, max_depth, density, rng),
            Method::Hamiltonian { kick, shortest, longest } => {
                self.hamiltonian(kick, shortest..=longest, density, rng)
            }
            Method::Metropolis { step, .. } => self.metropolis(step, density, rng),
        }
    }
}
