//! Warm-up: windows of draws, after each of which the chains pool what they have seen.
//!
//! The caller advances every [`Walker`] by [`WarmUp::window`] draws, calls [`WarmUp::conclude`], and
//! repeats until [`WarmUp::is_done`]. A stage lasts as long as its estimate keeps changing, up to a
//! cap. Every choice rests on counts, never on the clock, so a seed fixes the outcome.

mod choice;
mod fit;
mod lengths;
mod shape;
mod step_size;
mod walker;
mod window;

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::{Kernel, kernel::MAX_DEPTH, vector::mean};
pub(crate) use walker::Walker;
use window::Window;

/// The most steps of a Hamiltonian trajectory, before any refinement.
const MAX_LENGTH: usize = 256;

/// How much more care than usual a warm-up takes, because earlier ones were not enough.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// Whether to use longer windows.
    pub thorough: bool,
    /// How many times to shorten the step.
    pub caution: u8,
}

impl Attempt {
    pub fn effort(self) -> usize {
        if self.thorough { 4 } else { 1 }
    }

    fn shortening(self) -> usize {
        1 << self.caution
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    /// Each chain finds the bulk of the density, with scales of its own.
    Approach,
    /// The chains learn one metric.
    Shape,
    /// Is a step of this fraction of a quarter turn accepted often enough?
    Angle {
        quarter: usize,
    },
    /// How many such steps are best, and do they beat NUTS?
    Length {
        quarter: usize,
    },
    /// The step of NUTS or of the random walk settles.
    Step,
    /// Do independent proposals pay?
    Independence,
    /// How many transitions should make a draw?
    Pilot,
    Done,
}

/// The angle of each of `quarter` steps that make a quarter turn.
fn angle(quarter: usize) -> f64 {
    FRAC_PI_2 / quarter as f64
}

fn kick(quarter: usize) -> f64 {
    (0.5 * angle(quarter)).tan()
}

/// How the kernel that learned the metric fared in its last window.
#[derive(Debug, Clone, Default)]
struct Baseline {
    chains: Vec<Vec<f64>>,
    centre: Vec<f64>,
    step: f64,
    evaluations: f64,
    diverged: bool,
}

impl Baseline {
    /// The number of steps of [`angle`] that last as long as the mean trajectory of NUTS.
    fn steps(&self, quarter: usize) -> usize {
        ((self.step * self.evaluations / angle(quarter)).ceil() as usize).clamp(1, MAX_LENGTH)
    }
}

/// The plan that all the chains follow.
#[derive(Debug, Clone)]
pub(crate) struct WarmUp {
    kernel: Kernel,
    uses_gradient: bool,
    dimension: usize,
    chains: usize,
    attempt: Attempt,
    stage: Stage,
    /// The windows of this stage so far, and the draws in the next one over all chains.
    windows: usize,
    draws: usize,
    /// The evaluations spent on the metric, over all chains.
    evaluations: usize,
    /// The number of trajectories in each trial of the Hamiltonian kernel.
    trials: usize,
    baseline: Baseline,
}

impl WarmUp {
    pub fn new(kernel: Kernel, walkers: &[Walker], attempt: Attempt) -> Self {
        let tuning = &walkers[0].mover.tuning;
        let (uses_gradient, chains) = (tuning.method.uses_gradient(), walkers.len());
        Self {
            kernel,
            uses_gradient,
            dimension: tuning.metric.dimension(),
            chains,
            attempt,
            stage: Stage::Approach,
            windows: 0,
            draws: chains * if uses_gradient { 8 } else { 30 },
            evaluations: 0,
            trials: 0,
            baseline: Baseline::default(),
        }
    }

    /// Goes straight to the metric, for walkers that have been through a warm-up.
    pub fn skip_approach(&mut self) {
        let draws = if self.uses_gradient { 48 } else { 200 + 40 * self.dimension };
        self.enter(Stage::Shape, draws);
    }

    /// The number of draws that each chain makes in this window.
    pub fn window(&self) -> usize {
        self.draws.div_ceil(self.chains).max(8)
    }

    pub fn has_metric(&self) -> bool {
        !matches!(self.stage, Stage::Approach | Stage::Shape)
    }

    pub fn is_done(&self) -> bool {
        self.stage == Stage::Done
    }

    /// Learns from the window that all the `walkers` have just finished.
    pub fn conclude(&mut self, walkers: &mut [Walker]) {
        self.windows += 1;
        let draws = (self.window() * self.chains) as f64;
        let acceptance = walkers.iter().map(|w| w.window.acceptance).sum::<f64>() / draws;
        match self.stage {
            Stage::Approach => self.conclude_approach(walkers),
            Stage::Shape => self.conclude_shape(walkers),
            Stage::Angle { quarter } => self.conclude_angle(walkers, quarter, acceptance),
            Stage::Length { quarter } => self.conclude_length(walkers, quarter),
            Stage::Step => self.conclude_step(walkers),
            Stage::Independence => self.conclude_independence(walkers, acceptance),
            Stage::Pilot => self.conclude_pilot(walkers),
            Stage::Done => {}
        }
        walkers.iter_mut().for_each(|walker| walker.window = Window::default());
    }

    /// Long trajectories are wasted while the metric is still far off.
    fn max_depth(&self) -> usize {
        match self.stage {
            Stage::Approach => (3 + self.windows / 2).min(6),
            Stage::Shape => (5 + self.windows).min(MAX_DEPTH),
            _ => MAX_DEPTH,
        }
    }

    fn enter(&mut self, stage: Stage, draws: usize) {
        (self.stage, self.windows, self.draws) = (stage, 0, draws * self.attempt.effort());
    }
}

fn settled_step(walkers: &[Walker]) -> f64 {
    mean(walkers.iter().map(|walker| walker.step.settled().ln())).exp()
}
