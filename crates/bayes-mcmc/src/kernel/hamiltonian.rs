//! Hamiltonian trajectories of random length, with steps that shrink where they must.
//!
//! A trajectory whose energy strays is run again from the same state with shorter steps. Its end is
//! accepted only if the way back would have needed the same refinement, so that the proposal is an
//! involution and the usual Metropolis rule applies. This is delayed rejection (Modi, Barnett and
//! Carpenter 2024) with a deterministic rule for retrying.

use std::{mem::swap, ops::RangeInclusive};

use bayes_core::{random::Stream, simd::dispatch};
use rand::RngExt;

use super::{
    Ending, Mover, Step, Transition, accepts,
    dynamics::{DIVERGENCE, Phase},
};
use crate::{density::Density, metric::Metric, vector::fill_normal};

/// The number of parts into which each try divides a step.
const REFINEMENTS: [usize; 3] = [1, 3, 9];

/// The range of energies beyond which a trajectory is tried again.
const STABLE_RANGE: f64 = 6.0;

/// The share by which the step varies between draws, so that no orbit closes on itself.
const JITTER: f64 = 0.1;

/// One draw's trajectory, at any refinement.
struct Path<'a, 'b> {
    kick: f64,
    steps: usize,
    metric: &'a Metric,
    density: &'a mut Density<'b>,
    evaluations: usize,
}

impl Path<'_, '_> {
    /// Follows the path from `phase`, which has `energy`, and returns the energy at its end.
    fn follow(&mut self, phase: &mut Phase, energy: f64, level: usize) -> Result<f64, Ending> {
        let parts = REFINEMENTS[level];
        let step = Step::harmonic(self.kick / parts as f64);
        let limit = if level + 1 < REFINEMENTS.len() { STABLE_RANGE } else { DIVERGENCE };
        dispatch(
            #[inline(always)]
            || {
                let (mut lowest, mut highest, mut latest) = (energy, energy, energy);
                for _ in 0..self.steps * parts {
                    latest = phase.step(step, self.metric, self.density);
                    self.evaluations += 1;
                    if !(latest - lowest < limit && highest - latest < limit) {
                        return Err(phase.breakdown(self.density));
                    }
                    (lowest, highest) = (lowest.min(latest), highest.max(latest));
                }
                Ok(latest)
            },
        )
    }
}

fn calls_for_refinement(outcome: Result<f64, Ending>) -> bool {
    matches!(outcome, Err(Ending::Divergent | Ending::Failed))
}

impl Mover {
    pub(super) fn hamiltonian(
        &mut self,
        kick: f64,
        lengths: RangeInclusive<usize>,
        density: &mut Density,
        rng: &mut Stream,
    ) -> Transition {
        let kick = kick * (1.0 + JITTER * (2.0 * rng.random::<f64>() - 1.0));
        let steps = rng.random_range(lengths);
        let mut path = Path { kick, steps, metric: &self.tuning.metric, density, evaluations: 0 };
        let [end, back] = &mut self.ends;
        fill_normal(&mut self.momentum, rng);

        let mut level = 0;
        let (initial, outcome) = loop {
            let initial = end.set(&self.point, &self.momentum);
            let outcome = path.follow(end, initial, level);
            if !calls_for_refinement(outcome) || level + 1 == REFINEMENTS.len() {
                break (initial, outcome);
            }
            level += 1;
        };
        let step = 2.0 * kick / REFINEMENTS[level] as f64;
        let mut report = Transition { step, energy: initial, ..Transition::default() };
        match outcome {
            Err(ending) => report.ending = ending,
            Ok(energy) => {
                path.kick = -kick;
                let reversible = (0..level).all(|coarser| {
                    back.set(&end.point, &end.momentum);
                    calls_for_refinement(path.follow(back, energy, coarser))
                });
                if reversible && accepts(initial - energy, &mut report.acceptance, rng) {
                    swap(&mut self.point, &mut end.point);
                    report.energy = energy;
                }
            }
        }
        Transition { evaluations: path.evaluations, ..report }
    }

    /// Follows one unrefined trajectory, and shows `watch` the start, each point and the chance that
    /// it would be accepted, until the energy strays. The chain may move to one chosen at random.
    pub(crate) fn survey(
        &mut self,
        kick: f64,
        steps: usize,
        density: &mut Density,
        rng: &mut Stream,
        mut watch: impl FnMut(&[f64], &[f64], f64),
    ) {
        let metric = &self.tuning.metric;
        let mut path = Path { kick, steps: 1, metric, density, evaluations: 0 };
        let [end, kept] = &mut self.ends;
        fill_normal(&mut self.momentum, rng);
        let initial = end.set(&self.point, &self.momentum);
        let (chosen, mut moved, mut energy) = (rng.random_range(0..steps), false, initial);
        for index in 0..steps {
            let Ok(next) = path.follow(end, energy, 0) else { break };
            energy = next;
            let acceptance = (initial - energy).min(0.0).exp();
            watch(&self.point.x, &end.point.x, acceptance);
            if index == chosen && rng.random::<f64>() < acceptance {
                kept.point.set(&end.point);
                moved = true;
            }
        }
        if moved {
            swap(&mut self.point, &mut kept.point);
        }
    }
}

#[cfg(test)]
mod tests {
    use bayes_core::{random::stream, target};

    use super::*;
    use crate::kernel::{Method, Tuning};

    #[test]
    fn refinement_keeps_the_target_when_it_is_needed_often() {
        // The logarithm of an exponential, with a step far too long for its steep side.
        let mut target = target::with_gradient(1, |x, gradient| {
            gradient[0] = 1.0 - x[0].exp();
            x[0] - x[0].exp()
        });
        let (mut density, mut rng) = (Density::new(&mut target), stream(1, 0));
        let method = Method::Hamiltonian { kick: 1.0, shortest: 1, longest: 3 };
        let mut mover =
            Mover::new(Tuning { metric: Metric::diagonal(vec![2.5]), method, repeats: 1 });
        mover.place(&mut density, &[0.0]);
        let (count, mut refined, mut sum) = (200_000, 0, 0.0);
        for _ in 0..count {
            refined += u32::from(mover.advance(&mut density, &mut rng).evaluations > 3);
            sum += mover.point.x[0].exp();
        }
        assert!(refined > count / 4, "{refined}");
        assert!((sum / f64::from(count) - 1.0).abs() < 0.02, "{sum}");
    }
}
