//! Warm-up: windows of draws, after each of which the chains pool what they have seen.
//!
//! The caller advances every [`Walker`] by [`WarmUp::window`] draws, calls [`WarmUp::conclude`], and
//! repeats until [`WarmUp::is_done`]. A stage lasts as long as its estimate keeps changing, up to a
//! cap. Every choice rests on counts, never on the clock, so a seed fixes the outcome.

mod fit;
mod lengths;
mod step_size;
mod walker;
mod window;

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::{
    Kernel,
    kernel::{MAX_DEPTH, Method},
    metric::{DENSE_LIMIT, Metric},
    vector::mean,
};
use fit::Sample;
use lengths::Jumps;
use step_size::StepSize;
pub(crate) use walker::Walker;
use window::Window;

const MAX_APPROACH_WINDOWS: usize = 60;
const MAX_ANGLE_WINDOWS: usize = 8;
/// The most steps of a Hamiltonian trajectory, before any refinement.
const MAX_LENGTH: usize = 256;
const PILOT_DRAWS: usize = 400;
const MAX_REPEATS: usize = 6;
const HAMILTONIAN_ACCEPTANCE: f64 = 0.85;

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

    fn finish(&mut self, walkers: &mut [Walker], method: &Method, next: Stage, draws: usize) {
        walkers.iter_mut().for_each(|walker| walker.mover.tuning.method = method.clone());
        self.enter(next, draws);
    }

    fn conclude_approach(&mut self, walkers: &mut [Walker]) {
        let mut busy = self.windows < 2;
        for walker in walkers.iter_mut() {
            let moved = walker.window.positions.first() != walker.mover.point.x.first();
            busy |= walker.window.is_climbing() || !moved;
            if self.uses_gradient && moved {
                let sample = Sample::new(&[&walker.window], self.dimension);
                let metric = Metric::diagonal(sample.scales(&walker.mover.tuning.metric));
                if metric.distance(&walker.mover.tuning.metric) > 10.0 {
                    walker.step = StepSize::new(0.5);
                }
                walker.mover.set_metric(metric);
            }
        }
        if !busy || self.windows == MAX_APPROACH_WINDOWS {
            self.skip_approach();
        }
    }

    fn conclude_shape(&mut self, walkers: &mut [Walker]) {
        let windows: Vec<&Window> = walkers.iter().map(|walker| &walker.window).collect();
        let current = &walkers[0].mover.tuning.metric;
        let (metric, misfit) = if self.uses_gradient {
            let sample = Sample::new(&windows, self.dimension);
            let metric = sample.metric(current);
            let misfit = sample.whitened(&metric).misfit();
            (metric, misfit)
        } else {
            (fit::from_positions(&windows, current), 1.0)
        };
        let (change, climbing) =
            (metric.distance(current), windows.iter().any(|w| w.is_climbing()));
        let evaluations: usize = windows.iter().map(|window| window.evaluations).sum();
        self.evaluations += evaluations;
        let chains: Vec<Vec<f64>> = windows.iter().map(|window| window.positions.clone()).collect();
        self.baseline = Baseline {
            centre: window::centre(chains.iter().map(Vec::as_slice), self.dimension),
            chains,
            step: settled_step(walkers),
            evaluations: evaluations as f64 / (self.window() * self.chains) as f64,
            diverged: windows.iter().any(|window| window.divergences > 0),
        };
        for walker in walkers.iter_mut() {
            walker.level = mean(walker.window.ln_densities.iter().copied());
            walker.mover.set_metric(metric.clone());
            let fresh = if self.uses_gradient { 0.5 } else { 2.4 / (self.dimension as f64).sqrt() };
            walker.step = StepSize::new(if change > 4.0 { fresh } else { walker.step.settled() });
        }

        // A dense metric needs more draws than dimensions.
        let dense = matches!(metric, Metric::Dense { .. }) && self.dimension <= DENSE_LIMIT;
        let needed = if dense { 3 * self.dimension } else { 0 };
        // The farther from normal, the noisier every estimate.
        let needed = needed.max(((misfit - 1.0) * 1000.0).min(300.0) as usize);
        let tolerance = if self.uses_gradient { 2.0 } else { 1.5 };
        let settled = self.windows > 1 && change < tolerance && !climbing && self.draws >= needed;
        let per_window = if self.uses_gradient { 400 } else { 2000 + 200 * self.dimension };
        let budget =
            if self.uses_gradient { 200_000 } else { 30 * per_window * self.dimension.max(4) };
        let effort = self.attempt.effort();
        if !settled && self.windows < 30 && self.evaluations < budget * effort {
            // While the metric leaps, frequent changes get farther than careful ones.
            let growth = if change > 10.0 || climbing { 1.2 } else { 1.7 };
            let draws = (self.draws as f64 * growth) as usize;
            self.draws = draws.min(per_window * effort).max(if change < 4.0 { needed } else { 0 });
        } else if self.uses_gradient && self.kernel != Kernel::Nuts {
            let quarter = ((FRAC_PI_2 / (2.5 * self.baseline.step)) as usize).clamp(1, 1 << 20);
            self.trials = (self.draws / effort / 2).clamp(48, 200);
            self.enter(Stage::Angle { quarter }, self.trials);
        } else {
            self.enter(Stage::Step, 160);
        }
    }

    fn conclude_angle(&mut self, walkers: &mut [Walker], quarter: usize, acceptance: f64) {
        if acceptance < HAMILTONIAN_ACCEPTANCE && self.windows < MAX_ANGLE_WINDOWS {
            // The rate of rejection goes as the square of the step.
            let factor = ((1.0 - acceptance) / (1.0 - HAMILTONIAN_ACCEPTANCE)).sqrt();
            self.stage = Stage::Angle { quarter: (quarter as f64 * factor).ceil() as usize };
            return;
        }
        let lengths = (5 * self.baseline.steps(quarter) / 2).min(MAX_LENGTH);
        let jumps = Jumps::new(self.baseline.centre.clone(), lengths);
        walkers.iter_mut().for_each(|walker| walker.jumps = jumps.clone());
        self.enter(Stage::Length { quarter }, self.trials);
    }

    fn conclude_length(&mut self, walkers: &mut [Walker], quarter: usize) {
        let mut jumps = std::mem::take(&mut walkers[0].jumps);
        walkers[1..].iter_mut().for_each(|walker| jumps.merge(&std::mem::take(&mut walker.jumps)));
        let best = jumps.best(quarter);
        // A step of NUTS costs more, and NUTS cannot shorten its steps where it diverges.
        let penalty = if self.baseline.diverged || self.attempt.caution > 0 { 16.0 } else { 3.0 };
        let nuts = penalty * jumps.cost_of(&self.baseline.chains, self.baseline.evaluations);
        if self.kernel == Kernel::Auto && !(best.cost < nuts) {
            return self.enter(Stage::Step, 160);
        }
        let parts = self.attempt.shortening();
        let (shortest, longest) = (best.shortest * parts, best.longest * parts);
        let method = Method::Hamiltonian { kick: kick(quarter * parts), shortest, longest };
        let next = if best.time < 2.0 { Stage::Done } else { Stage::Pilot };
        self.finish(walkers, &method, next, PILOT_DRAWS);
    }

    fn conclude_step(&mut self, walkers: &mut [Walker]) {
        let step = settled_step(walkers) / self.attempt.shortening() as f64;
        if self.uses_gradient {
            return self.finish(
                walkers,
                &Method::Nuts { step, max_depth: MAX_DEPTH },
                Stage::Pilot,
                PILOT_DRAWS,
            );
        }
        let centre = match self.kernel {
            Kernel::Metropolis => None,
            // Their long reach may be what met a failing density.
            Kernel::Auto if self.attempt.caution > 0 => None,
            _ => Some(self.baseline.centre.clone()),
        };
        let next = if centre.is_some() { Stage::Independence } else { Stage::Done };
        self.finish(walkers, &Method::Metropolis { step, centre }, next, 200);
    }

    fn conclude_independence(&mut self, walkers: &mut [Walker], acceptance: f64) {
        // A random walk at its best gives about 0.3/d effective draws a proposal.
        let pays = acceptance > (1.0 / self.dimension as f64).clamp(0.12, 0.4);
        for tuning in walkers.iter_mut().map(|walker| &mut walker.mover.tuning) {
            if pays {
                tuning.repeats = acceptance.recip().round() as usize;
            } else if let Method::Metropolis { centre, .. } = &mut tuning.method {
                centre.take_if(|_| self.kernel == Kernel::Auto);
            }
        }
        self.enter(Stage::Done, 0);
    }

    fn conclude_pilot(&mut self, walkers: &mut [Walker]) {
        let chains: Vec<&[f64]> =
            walkers.iter().map(|walker| &walker.window.positions[..]).collect();
        let time = window::longest_time(&chains, self.dimension);
        let repeats = ((time / 3.0).round() as usize).clamp(1, MAX_REPEATS);
        walkers.iter_mut().for_each(|walker| walker.mover.tuning.repeats *= repeats);
        if repeats < 3 || self.windows == 2 {
            self.enter(Stage::Done, 0);
        }
    }
}

fn settled_step(walkers: &[Walker]) -> f64 {
    mean(walkers.iter().map(|walker| walker.step.settled().ln())).exp()
}
