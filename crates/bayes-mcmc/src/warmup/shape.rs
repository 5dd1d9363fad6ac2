//! The stages of warm-up that find the bulk of the density, and its metric.

use super::{
    Baseline, Walker, WarmUp,
    fit::{self, Sample},
    settled_step,
    step_size::StepSize,
    window::{self, Window},
};
use crate::{metric::Metric, vector::mean};

const MAX_APPROACH_WINDOWS: usize = 60;
const MAX_SHAPE_WINDOWS: usize = 30;

/// When to stop learning the metric.
struct Limits {
    /// The factor by which a metric that has settled may still change.
    change: f64,
    /// The most draws in a window, and the most evaluations in all, over all chains.
    draws: usize,
    evaluations: usize,
}

impl WarmUp {
    pub(super) fn conclude_approach(&mut self, walkers: &mut [Walker]) {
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

    pub(super) fn conclude_shape(&mut self, walkers: &mut [Walker]) {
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
        let is_close = change < 4.0;
        self.note_baseline(walkers);
        for walker in walkers.iter_mut() {
            walker.level = mean(walker.window.ln_densities.iter().copied());
            walker.mover.set_metric(metric.clone());
            let fresh = if self.uses_gradient { 0.5 } else { 2.4 / (self.dimension as f64).sqrt() };
            walker.step = StepSize::new(if is_close { walker.step.settled() } else { fresh });
        }

        // A dense metric needs more draws than dimensions, and the farther a target is from normal,
        // the noisier is every estimate.
        let for_density =
            if matches!(metric, Metric::Dense { .. }) { 3 * self.dimension } else { 0 };
        let needed = for_density.max((1000.0 * (misfit - 1.0)).min(300.0) as usize);
        let limits = self.limits();
        let settled =
            self.windows > 1 && change < limits.change && !climbing && self.draws >= needed;
        if settled || self.windows == MAX_SHAPE_WINDOWS || self.evaluations >= limits.evaluations {
            return self.begin_choice();
        }
        // While the metric leaps, frequent changes get farther than careful ones.
        let growth = if change > 10.0 || climbing { 1.2 } else { 1.7 };
        let draws = ((self.draws as f64 * growth) as usize).min(limits.draws);
        self.draws = draws.max(if is_close { needed } else { for_density });
    }

    fn limits(&self) -> Limits {
        let effort = self.attempt.effort();
        if self.uses_gradient {
            return Limits { change: 2.0, draws: 400 * effort, evaluations: 200_000 * effort };
        }
        let draws = (2000 + 200 * self.dimension) * effort;
        Limits {
            change: 1.5,
            draws,
            evaluations: MAX_SHAPE_WINDOWS * draws * self.dimension.max(4),
        }
    }

    fn note_baseline(&mut self, walkers: &[Walker]) {
        let windows = walkers.iter().map(|walker| &walker.window);
        let evaluations: usize = windows.clone().map(|window| window.evaluations).sum();
        let chains: Vec<Vec<f64>> =
            windows.clone().map(|window| window.positions.clone()).collect();
        self.evaluations += evaluations;
        self.baseline = Baseline {
            centre: window::centre(chains.iter().map(Vec::as_slice), self.dimension),
            chains,
            step: settled_step(walkers),
            evaluations: evaluations as f64 / (self.window() * self.chains) as f64,
            diverged: windows.clone().any(|window| window.divergences > 0),
        };
    }
}
