//! One chain during warm-up.

use bayes_core::random::Stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Stage, WarmUp, lengths::Jumps, step_size::StepSize, window::Window};
use crate::{
    density::Density,
    kernel::{Method, Mover, Transition, Tuning, accepts},
    metric::Metric,
};

/// The rates of acceptance at which NUTS, and a random walk in one and in many dimensions, do best.
const NUTS_ACCEPTANCE: f64 = 0.8;
const WALK_ACCEPTANCE: [f64; 2] = [0.44, 0.234];

#[derive(Debug, Clone)]
#[repr(align(128))] // As for `Chain`.
pub(crate) struct Walker {
    pub mover: Mover,
    /// The mean log-density in the latest window that shaped the metric.
    pub level: f64,
    pub(super) step: StepSize,
    pub(super) window: Window,
    pub(super) jumps: Jumps,
}

impl Walker {
    /// A walker that takes steps of about these `scales`, once its mover is placed.
    pub fn new(scales: Vec<f64>, uses_gradient: bool) -> Self {
        let method = match uses_gradient {
            true => Method::Nuts { step: 1.0, max_depth: 1 },
            false => Method::Metropolis { step: 1.0, centre: None },
        };
        Self::with(Tuning { metric: Metric::diagonal(scales), method, repeats: 1 })
    }

    pub fn with(tuning: Tuning) -> Self {
        let (step, window, jumps) = (StepSize::new(0.5), Window::default(), Jumps::default());
        Self { mover: Mover::new(tuning), level: 0.0, step, window, jumps }
    }

    /// Guesses the scales from the gradient, as if the start were one unit from a normal peak.
    pub fn guess_scales(&mut self) {
        let scale = |gradient: f64| gradient.abs().sqrt().recip().min(1.0);
        let scales = self.mover.gradient().into_iter().map(scale).collect();
        self.mover.set_metric(Metric::diagonal(scales));
    }

    /// Makes one draw of the stage that `plan` has reached.
    pub fn advance(&mut self, plan: &WarmUp, density: &mut Density, rng: &mut Stream) {
        let transition = match plan.stage {
            Stage::Approach if !plan.uses_gradient => self.sweep(density, rng),
            Stage::Approach | Stage::Shape | Stage::Step => self.adapt(plan, density, rng),
            Stage::Angle { quarter } => self.try_angle(plan, quarter, density, rng),
            Stage::Length { quarter } => {
                let (jumps, mut index) = (&mut self.jumps, 0);
                jumps.trajectories += 1;
                let lengths = jumps.lengths();
                self.mover.survey(
                    super::kick(quarter),
                    lengths,
                    density,
                    rng,
                    |from, to, chance| {
                        jumps.add(index, from, to, chance);
                        index += 1;
                    },
                );
                Transition::default()
            }
            Stage::Independence | Stage::Pilot | Stage::Done => self.mover.advance(density, rng),
        };
        self.window.record(&self.mover, &transition);
    }

    fn adapt(&mut self, plan: &WarmUp, density: &mut Density, rng: &mut Stream) -> Transition {
        let (step, dimension) = (self.step.current(), self.mover.point.x.len());
        let [single, many] = WALK_ACCEPTANCE;
        let (method, target) = if plan.uses_gradient {
            (Method::Nuts { step, max_depth: plan.max_depth() }, NUTS_ACCEPTANCE)
        } else {
            let method = Method::Metropolis { step, centre: None };
            (method, many + (single - many) / dimension as f64)
        };
        self.mover.tuning.method = method;
        self.mover.tuning.repeats = if plan.uses_gradient { 1 } else { dimension.max(4) };
        let transition = self.mover.advance(density, rng);
        self.step.update(transition.acceptance, target);
        transition
    }

    /// Reports the mean acceptance over the later half of a trial trajectory.
    fn try_angle(
        &mut self,
        plan: &WarmUp,
        quarter: usize,
        density: &mut Density,
        rng: &mut Stream,
    ) -> Transition {
        let steps = quarter.min(plan.baseline.steps(quarter));
        let (mut index, mut total) = (0, 0.0);
        self.mover.survey(super::kick(quarter), steps, density, rng, |_, _, chance| {
            total += if index >= steps / 2 { chance } else { 0.0 };
            index += 1;
        });
        Transition { acceptance: total / steps.div_ceil(2) as f64, ..Transition::default() }
    }

    /// Metropolis on each coordinate in turn, which finds scales many decades apart.
    fn sweep(&mut self, density: &mut Density, rng: &mut Stream) -> Transition {
        let point = &mut self.mover.point;
        if let Metric::Scaled { scales, .. } = &mut self.mover.tuning.metric {
            for (at, scale) in scales.iter_mut().enumerate() {
                let (old, mut acceptance) = (point.x[at], 0.0);
                point.x[at] += 2.4 * *scale * rng.sample::<f64, _>(StandardNormal);
                let ln_density = density.at(&point.x, None);
                if accepts(ln_density - point.ln_density, &mut acceptance, rng) {
                    point.ln_density = ln_density;
                } else {
                    point.x[at] = old;
                }
                *scale = (*scale * (acceptance - WALK_ACCEPTANCE[0]).exp()).clamp(1e-150, 1e150);
            }
        }
        Transition::default()
    }
}
