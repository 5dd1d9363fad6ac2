//! The stages of warm-up that choose the kernel and its settings, given the metric.

use std::f64::consts::FRAC_PI_2;

use super::{MAX_LENGTH, Stage, Walker, WarmUp, kick, lengths::Jumps, settled_step, window};
use crate::{
    Kernel,
    kernel::{MAX_DEPTH, Method},
};

const MAX_ANGLE_WINDOWS: usize = 8;
/// The draws of each stage, over all chains.
const STEP_DRAWS: usize = 160;
const INDEPENDENCE_DRAWS: usize = 200;
const PILOT_DRAWS: usize = 400;
/// The autocorrelation time that the pilot aims for, in draws.
const TIME_PER_DRAW: f64 = 3.0;
/// The most by which one window of the pilot multiplies the transitions in a draw.
const MAX_REPEATS: usize = 6;
/// A draw that takes this many evaluations is cheap to keep, by comparison.
const MAX_DRAW_EVALUATIONS: usize = 300;
const HAMILTONIAN_ACCEPTANCE: f64 = 0.85;

impl WarmUp {
    pub(super) fn begin_choice(&mut self) {
        if !self.uses_gradient || self.kernel == Kernel::Nuts {
            return self.enter(Stage::Step, STEP_DRAWS);
        }
        // Near a normal target the harmonic step can be much longer than the leapfrog.
        let quarter = ((FRAC_PI_2 / (2.5 * self.baseline.step)) as usize).clamp(1, 1 << 20);
        self.trials = (self.draws / self.attempt.effort() / 2).clamp(48, 200);
        self.enter(Stage::Angle { quarter }, self.trials);
    }

    pub(super) fn conclude_angle(
        &mut self,
        walkers: &mut [Walker],
        quarter: usize,
        acceptance: f64,
    ) {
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

    pub(super) fn conclude_length(&mut self, walkers: &mut [Walker], quarter: usize) {
        let mut jumps = std::mem::take(&mut walkers[0].jumps);
        walkers[1..].iter_mut().for_each(|walker| jumps.merge(&std::mem::take(&mut walker.jumps)));
        let best = jumps.best(quarter);
        // A step of NUTS costs more, and NUTS cannot shorten its steps where it diverges.
        let penalty = if self.baseline.diverged || self.attempt.caution > 0 { 16.0 } else { 3.0 };
        let nuts = penalty * jumps.cost_of(&self.baseline.chains, self.baseline.evaluations);
        if self.kernel == Kernel::Auto && !(best.cost < nuts) {
            return self.enter(Stage::Step, STEP_DRAWS);
        }
        let parts = self.attempt.shortening();
        let (shortest, longest) = (best.shortest * parts, best.longest * parts);
        let method = Method::Hamiltonian { kick: kick(quarter * parts), shortest, longest };
        self.adopt(walkers, &method, (shortest + longest) / 2, best.time > TIME_PER_DRAW - 1.0);
    }

    pub(super) fn conclude_step(&mut self, walkers: &mut [Walker]) {
        let step = settled_step(walkers) / self.attempt.shortening() as f64;
        if self.uses_gradient {
            let method = Method::Nuts { step, max_depth: MAX_DEPTH };
            return self.adopt(walkers, &method, self.baseline.evaluations as usize, true);
        }
        let centre = match self.kernel {
            Kernel::Metropolis => None,
            // Their long reach may be what met a failing density.
            Kernel::Auto if self.attempt.caution > 0 => None,
            _ => Some(self.baseline.centre.clone()),
        };
        let next = if centre.is_some() { Stage::Independence } else { Stage::Done };
        self.finish(walkers, &Method::Metropolis { step, centre }, next, INDEPENDENCE_DRAWS);
    }

    pub(super) fn conclude_independence(&mut self, walkers: &mut [Walker], acceptance: f64) {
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

    pub(super) fn conclude_pilot(&mut self, walkers: &mut [Walker]) {
        let chains: Vec<&[f64]> =
            walkers.iter().map(|walker| &walker.window.positions[..]).collect();
        let time = window::longest_time(&chains, self.dimension);
        let evaluations: usize = walkers.iter().map(|walker| walker.window.evaluations).sum();
        let affordable = MAX_DRAW_EVALUATIONS * self.window() * self.chains / evaluations;
        let repeats =
            ((time / TIME_PER_DRAW).round() as usize).min(affordable).clamp(1, MAX_REPEATS);
        walkers.iter_mut().for_each(|walker| walker.mover.tuning.repeats *= repeats);
        if repeats < 3 || self.windows == 2 {
            self.enter(Stage::Done, 0);
        }
    }

    fn finish(&mut self, walkers: &mut [Walker], method: &Method, next: Stage, draws: usize) {
        walkers.iter_mut().for_each(|walker| walker.mover.tuning.method = method.clone());
        self.enter(next, draws);
    }

    /// Settles on a gradient kernel of about this many `steps`, with a pilot if it may be `slow`.
    fn adopt(&mut self, walkers: &mut [Walker], method: &Method, steps: usize, slow: bool) {
        let next =
            if slow && 2 * steps < MAX_DRAW_EVALUATIONS { Stage::Pilot } else { Stage::Done };
        self.finish(walkers, method, next, PILOT_DRAWS / self.attempt.effort());
    }
}
