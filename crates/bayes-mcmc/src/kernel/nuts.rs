//! The No-U-Turn sampler, without recursion or allocation.
//!
//! Points are drawn from the trajectory in proportion to their density (Betancourt 2017). A stretch
//! has turned once the momentum at either end points against the line between its ends (Hoffman and
//! Gelman 2014). As in Stan, two stretches that join are also tested across the seam.

use std::mem::swap;

use bayes_core::{random::Stream, simd::dispatch};
use rand::RngExt;

use super::{
    Mover, Step, Transition,
    dynamics::{DIVERGENCE, Point},
};
use crate::{
    density::Density,
    vector::{dots, fill_normal, zip_into},
};

/// A trajectory has fewer than 2 to this power steps.
pub(crate) const MAX_DEPTH: usize = 10;

/// What the test for a turn needs of a state.
#[derive(Debug, Clone, Default)]
struct Mark {
    /// Whitened, from the start of the trajectory.
    displacement: Vec<f64>,
    momentum: Vec<f64>,
}

/// Memory for building a trajectory.
#[derive(Debug, Clone, Default)]
pub(super) struct Tree {
    marks: Vec<Mark>,
    candidate: Point,
    gap: Vec<f64>,
}

/// Where the marks of a stretch's two ends are kept, in the order in which it was built.
#[derive(Clone, Copy, Default)]
struct Stretch {
    first: usize,
    last: usize,
}

impl Tree {
    /// Tells whether joining `new` to `old` makes a turn. `sign` is the direction of time.
    #[inline(always)]
    fn turns(&mut self, old: Stretch, new: Stretch, sign: f64) -> bool {
        let pairs = [(old.first, new.last), (old.last, new.last), (old.first, new.first)];
        for &(from, to) in &pairs[..if new.first == new.last { 1 } else { 3 }] {
            let (from, to) = (&self.marks[from], &self.marks[to]);
            zip_into(&mut self.gap, &to.displacement, &from.displacement, |to, from| to - from);
            let [start, end] = dots([&from.momentum, &to.momentum], &self.gap);
            if sign * start <= 0.0 || sign * end <= 0.0 {
                return true;
            }
        }
        false
    }

    /// Returns a mark outside the set of bits `used`.
    #[inline(always)]
    fn spare(&mut self, used: u64) -> usize {
        let at = used.trailing_ones() as usize;
        if at == self.marks.len() {
            self.marks.push(Mark { displacement: self.gap.clone(), momentum: self.gap.clone() });
        }
        at
    }
}

impl Stretch {
    fn bits(self) -> u64 {
        1 << self.first | 1 << self.last
    }
}

impl Mover {
    pub(super) fn nuts(
        &mut self,
        step: f64,
        max_depth: usize,
        density: &mut Density,
        rng: &mut Stream,
    ) -> Transition {
        fill_normal(&mut self.momentum, rng);
        self.ends[0].set(&self.point, &self.momentum);
        let energy = self.ends[1].set(&self.point, &self.momentum);
        self.tree.gap.resize(self.momentum.len(), 0.0);
        let origin = self.tree.spare(0);
        self.tree.marks[origin].displacement.fill(0.0);
        self.tree.marks[origin].momentum.copy_from_slice(&self.momentum);

        let mut report = Transition { step, energy, ..Transition::default() };
        let (mut tips, mut weight) = ([origin; 2], 1.0);
        while report.depth < max_depth {
            let side = usize::from(rng.random::<bool>());
            let old = Stretch { first: tips[1 - side], last: tips[side] };
            let doubled = dispatch(
                #[inline(always)]
                || self.double(old, side, energy, &mut report, density, rng),
            );
            let Some(Doubling { tip, added, candidate_energy, turned }) = doubled else { break };
            // Favouring the new half moves the chain farther, and leaves the target invariant.
            if added >= weight || rng.random::<f64>() * weight < added {
                swap(&mut self.point, &mut self.tree.candidate);
                report.energy = candidate_energy;
            }
            (tips[side], weight, report.depth) = (tip, weight + added, report.depth + 1);
            if turned {
                break;
            }
        }
        report.acceptance /= report.evaluations as f64;
        report
    }

    /// Extends the trajectory `old` by its own length. `None` if the new half is unfit for use.
    #[inline(always)]
    fn double(
        &mut self,
        old: Stretch,
        side: usize,
        initial: f64,
        report: &mut Transition,
        density: &mut Density,
        rng: &mut Stream,
    ) -> Option<Doubling> {
        let (tree, end, sign) = (&mut self.tree, &mut self.ends[side], [-1.0, 1.0][side]);
        let step = Step::leapfrog(sign * report.step);
        // Like the digits of a binary counter: the finished stretch of each length that awaits its twin.
        let mut waiting = [Stretch::default(); MAX_DEPTH];
        let (mut new, mut used) = (Stretch { first: old.last, last: old.last }, old.bits());
        let (mut added, mut candidate_energy) = (0.0, initial);
        for leaf in 0..1_usize << report.depth {
            let energy = end.step(step, &self.tuning.metric, density);
            report.evaluations += 1;
            if !(energy - initial < DIVERGENCE) {
                report.ending = end.breakdown(density);
                return None;
            }
            // The cap, which only matters far from equilibrium, keeps the sum finite.
            let weight = (initial - energy).min(600.0).exp();
            report.acceptance += weight.min(1.0);
            added += weight;
            if leaf == 0 || rng.random::<f64>() * added < weight {
                tree.candidate.set(&end.point);
                candidate_energy = energy;
            }

            let at = tree.spare(used);
            let [mark, before] = tree.marks.get_disjoint_mut([at, new.last]).expect("it is spare");
            let states = before.displacement.iter().zip(&end.momentum).zip(&end.point.force);
            let outs = mark.displacement.iter_mut().zip(&mut mark.momentum);
            for ((displacement, momentum), ((before, &p), force)) in outs.zip(states) {
                (*displacement, *momentum) = (before + step.drift * (p - step.kick * force), p);
            }
            new = Stretch { first: at, last: at };
            let level = leaf.trailing_ones() as usize;
            for &twin in &waiting[..level] {
                if tree.turns(twin, new, sign) {
                    return None;
                }
                used &= !twin.bits();
                new.first = twin.first;
            }
            (waiting[level], used) = (new, used | new.bits());
        }
        Some(Doubling {
            tip: new.last,
            added,
            candidate_energy,
            turned: tree.turns(old, new, sign),
        })
    }
}

/// The new half of a trajectory, whose candidate point is in the tree.
struct Doubling {
    tip: usize,
    /// Its total weight, that of the first point being 1.
    added: f64,
    candidate_energy: f64,
    /// Whether the whole trajectory has now turned.
    turned: bool,
}
