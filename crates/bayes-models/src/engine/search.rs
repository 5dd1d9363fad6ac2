//! Finding the modes of a density from nothing.

use std::cell::Cell;

use bayes_core::random::{Stream, stream};
use nalgebra::DMatrix;

use super::{
    climb::{Climber, Effort, longest_log},
    comb::{Comb, Combing},
    mode::Mode,
    target::{Surface, Target, Vector, with},
};
use crate::Error;

pub(super) const THOROUGH: Effort =
    Effort { rounds: 40, growth: 1e60, shortfall: 1e-7, log_reach: 1e4 };
/// A climb that has not passed the best summit so far gets less.
const BRIEF: Effort = Effort { rounds: 4, growth: 1e4, shortfall: 1e-4, log_reach: 6.0 };
/// The points that are tried for one at which the density is positive.
const MOST_TRIES: usize = 3000;
/// The evaluations, for each coordinate, after which no new climb starts from a random point.
const PATIENCE: usize = 2500;
const MOST_MODES: usize = 64;
const MOST_COMBINGS: usize = 4;
/// The bumps of a scan that are usually followed, however low they are.
pub(super) const FEWEST_BUMPS: usize = 3;
/// A mode with less than the exponential of minus this of the mass of the heaviest matters only to far tails.
pub(super) const NEGLIGIBLE: f64 = 24.0;
/// A climb in search of a peak has run away if it moves a logarithm or log-odds further than this.
const FURTHEST_MOVE: f64 = 25.0;

/// A search in progress.
pub(super) struct Search<'a> {
    pub surface: Surface<'a>,
    /// The summits so far, the heaviest first.
    pub modes: Vec<Mode>,
    /// Where climbs came to rest too low to be kept.
    pub lesser: Vec<Vector>,
    /// How many bumps of a scan are followed, however low they are.
    fewest_bumps: usize,
    /// A coordinate with more peaks than could be scanned.
    unresolved: Option<usize>,
    /// The point from which the first climb began.
    pub start: Vector,
    /// Whether a climb has ended anywhere but at the best summit.
    has_strayed: bool,
    /// Whether to pass over climbs that run away, however high they go.
    wants_peak: bool,
    rng: Stream,
}

impl<'a> Search<'a> {
    /// Climbs once, from the best of a few points. The search takes no seed: a posterior that is
    /// integrated must not depend on one.
    pub fn begin(target: &'a Target<'a>) -> Result<Self, Error> {
        let (surface, start) = (target.surface(), Vector::zeros(target.dimension()));
        let mut search = Self {
            surface,
            modes: Vec::new(),
            lesser: Vec::new(),
            fewest_bumps: FEWEST_BUMPS,
            unresolved: None,
            start,
            has_strayed: false,
            wants_peak: false,
            rng: stream(0, 0),
        };
        if let Some(summit) = target.summits.first() {
            search.start = summit.u.clone();
            let height = search.surface.height(summit.u.as_slice());
            if height.is_finite() {
                search.finish(summit.climber(height));
                return Ok(search);
            }
        }
        let mut height = search.surface.height(search.start.as_slice());
        for tried in 0..MOST_TRIES {
            if (tried >= 6 || !target.summits.is_empty()) && height.is_finite() {
                search.climb_from(search.start.clone(), height);
                return Ok(search);
            }
            let u = target.random_start(tried > 100 && tried % 2 == 0, &mut search.rng);
            let trial = search.surface.height(u.as_slice());
            if trial > height {
                (search.start, height) = (u, trial);
            }
        }
        Err(search.nowhere())
    }

    /// Searches for the peaks of `target`, or else the end of the first climb, following at least the
    /// `fewest_bumps` of each scan.
    pub fn for_peaks(target: &'a Target<'a>, fewest_bumps: usize) -> Result<Self, Error> {
        let mut search = Self { wants_peak: true, fewest_bumps, ..Self::begin(target)? };
        search.widen();
        search.require_resolved()?;
        Ok(search)
    }

    /// Refuses a search that may have stepped over the highest of many peaks.
    pub fn require_resolved(&self) -> Result<(), Error> {
        let Some(axis) = self.unresolved else { return Ok(()) };
        Err(Error::Unidentified(format!(
            "`{}` has more peaks within its limits than can be searched; narrow them",
            self.surface.target.space.names()[axis]
        )))
    }

    /// Looks for further modes, and the harder the more it finds.
    pub fn widen(&mut self) {
        let target = self.surface.target;
        if target.summits.is_empty() || target.depth > NEGLIGIBLE {
            self.explore();
            self.comb();
        }
        for summit in target.summits.iter().skip(1) {
            let height = self.surface.height(summit.u.as_slice());
            self.follow(summit.u.clone(), height);
        }
        let mut rank = 0..;
        self.modes.retain(|mode| rank.next() == Some(0) || mode.is_peak());
    }

    fn explore(&mut self) {
        let (dimension, cost) = (self.start.len(), self.surface.target.likelihood.cost());
        let (mut scanned, mut starts) = (f64::NEG_INFINITY, 0);
        // Free densities are mostly mixtures, in which one part can take over from another.
        let is_mixture = self.surface.target.has_free_density() && cost <= 100_000 && dimension > 2;
        let few = if dimension == 1 {
            0
        } else if is_mixture {
            16
        } else {
            4
        };
        let many = if cost > 100_000 { 12 } else { (16 * dimension).min(96) };
        for round in 0..8 {
            let is_rough = self.modes.len() > 1 || !self.modes[0].is_peak();
            while starts < few
                || starts < many
                    && (is_rough || self.has_strayed)
                    && self.surface.evaluations < PATIENCE * dimension
            {
                self.try_elsewhere(starts);
                starts += 1;
            }
            let best = self.modes[0].clone();
            if round == 1 && (is_rough || self.has_strayed && dimension <= 3)
                || best.ln_mass > scanned + 0.1
            {
                let count = match dimension {
                    1 if cost <= 100_000 => 48,
                    1..=6 => 12,
                    _ => 4,
                };
                let is_dense =
                    (is_rough || self.has_strayed) && dimension <= 3 || is_rough && round == 1;
                self.scan(&best, if is_dense && cost <= 100_000 { 12 * count } else { count });
                scanned = best.ln_mass;
            } else if round > 0 {
                break;
            }
        }
    }

    /// Scans each rough coordinate finely, and again from any better mode that this finds.
    fn comb(&mut self) {
        for _ in 0..MOST_COMBINGS {
            let heaviest = self.modes[0].ln_mass;
            self.unresolved = None;
            (0..self.start.len()).for_each(|axis| self.comb_along(axis));
            if !(self.modes[0].ln_mass > heaviest + 0.1) {
                break;
            }
            self.scan(&self.modes[0].clone(), 12);
        }
    }

    fn comb_along(&mut self, axis: usize) {
        let target = self.surface.target;
        let comb = self.modes.iter().find_map(|mode| Comb::new(target, mode, axis));
        let Some(Combing { starts, is_resolved }) = comb.and_then(|comb| comb.scan()) else {
            return;
        };
        self.unresolved = self.unresolved.or((!is_resolved).then_some(axis));
        for u in starts {
            let height = self.surface.height(u.as_slice());
            self.follow(u, height);
        }
    }

    /// Climbs from the best mode turned round, as happens to the parts of a mixture, or from a random
    /// point.
    fn try_elsewhere(&mut self, count: usize) {
        let best = &self.modes[0].u;
        let points = match count {
            0 => vec![-best, Vector::from_iterator(best.len(), best.iter().rev().copied())],
            _ => vec![self.surface.likely_start(count % 5, &mut self.rng)],
        };
        let heights = points.into_iter().map(|u| (self.surface.height(u.as_slice()), u));
        if let Some((height, u)) = heights.max_by(|a, b| a.0.total_cmp(&b.0)) {
            self.follow(u, height);
        }
    }

    /// Follows up every bump on the lines through `mode` along the coordinates.
    fn scan(&mut self, mode: &Mode, count: usize) {
        for axis in 0..mode.u.len() {
            let places = self.surface.target.scan(axis, mode.u[axis], mode.width(axis), count);
            let point = |place: f64| with(&mode.u, axis, place);
            let heights: Vec<f64> =
                places.iter().map(|&u| self.surface.height(point(u).as_slice())).collect();
            let is_bump = |&i: &usize| {
                let neighbours = [i.wrapping_sub(1), i + 1]
                    .map(|k| heights.get(k).copied().unwrap_or(f64::NEG_INFINITY));
                neighbours.iter().all(|neighbour| heights[i] > neighbour + 1e-6)
            };
            let mut bumps: Vec<usize> = (0..places.len()).filter(is_bump).collect();
            bumps.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
            let high =
                bumps.partition_point(|&i| heights[i] > mode.height - self.surface.target.depth);
            for &i in bumps.iter().take(high.max(self.fewest_bumps).min(MOST_MODES)) {
                self.follow(point(places[i]), heights[i]);
            }
        }
    }

    /// Climbs from `u`, cheaply for as long as that may lead to a known mode.
    pub fn follow(&mut self, u: Vector, height: f64) {
        let is_known =
            |u: &Vector, height: f64| self.modes.iter().any(|mode| mode.holds(u, height));
        if !height.is_finite() || is_known(&u, height) {
            return;
        }
        let mut climber = Climber::new(u.clone(), height, self.modes[0].axes.clone());
        let (target, wants_peak) = (self.surface.target, self.wants_peak);
        let is_lost = |place: &Vector| {
            wants_peak && longest_log(target, (place - &u).as_slice()) > FURTHEST_MOVE
        };
        let (best, last_gain) = (&self.modes[0], Cell::new(0.0));
        let floor = if best.is_peak() && !best.has_cliff {
            best.height - target.depth
        } else {
            f64::NEG_INFINITY
        };
        if floor.is_finite() {
            let steps = 30 + 2 * climber.u.len();
            climber.ascend(&mut self.surface, steps, |u, height, gain| {
                last_gain.set(gain);
                gain < 1e-4 * (floor - height).clamp(1.0, 90.0) || is_known(u, height) || is_lost(u)
            });
        }
        if is_lost(&climber.u) {
            self.has_strayed = true;
        } else if !is_known(&climber.u, climber.height) {
            self.has_strayed |= climber.height < floor && last_gain.get() < 0.01;
            if climber.height >= floor {
                self.climb_from(climber.u, climber.height);
            } else {
                self.lesser.push(climber.u);
            }
        }
    }

    fn climb_from(&mut self, u: Vector, height: f64) {
        let is_linear = &self.surface.target.is_linear;
        let scales =
            Vector::from_fn(
                u.len(),
                |j, _| if is_linear[j] { (1e-3 * u[j].abs()).max(1.0) } else { 1.0 },
            );
        let ln_volume = scales.map(f64::ln).sum();
        self.finish(Climber {
            ln_volume,
            ..Climber::new(u, height, DMatrix::from_diagonal(&scales))
        });
    }

    /// Climbs on, and keeps the summit if it is new and holds any mass.
    fn finish(&mut self, mut climber: Climber) {
        let best = self.modes.first().filter(|best| best.is_peak() || !self.wants_peak);
        let rival = best.map(|best| (best.height, best.ln_mass));
        let (start, depth) = (climber.u.clone(), self.surface.target.depth);
        let is_at_rest = rival.is_some() && climber.climb(&mut self.surface, BRIEF);
        if self.wants_peak
            && longest_log(self.surface.target, (&climber.u - start).as_slice()) > FURTHEST_MOVE
        {
            self.has_strayed = true;
            return;
        }
        // A spike may be higher than the best summit, and still hold nothing.
        let ln_mass = Mode::at(climber.clone()).ln_mass;
        if rival.is_none_or(|(height, heaviest)| {
            climber.height > height + 0.01 && ln_mass > heaviest - 3.0 || ln_mass > heaviest + 0.1
        }) {
            climber.climb(&mut self.surface, THOROUGH);
        } else if !is_at_rest || climber.flat.is_some() {
            self.has_strayed = true;
            self.lesser.push(climber.u);
            return;
        }
        let mode = Mode::reached(&self.surface, climber);
        if self.wants_peak && mode.is_peak() {
            self.modes.retain(Mode::is_peak);
        }
        let is_unwanted = self.wants_peak && !mode.is_peak();
        if self
            .modes
            .first()
            .is_some_and(|best| is_unwanted || !(mode.ln_mass > best.ln_mass - depth))
        {
            self.has_strayed = true;
            self.lesser.push(mode.u);
            return;
        }
        if self.modes.iter().any(|known| known.holds(&mode.u, mode.height)) {
            return;
        }
        let rank = self.modes.partition_point(|known| known.ln_mass >= mode.ln_mass);
        self.has_strayed |= !self.modes.is_empty();
        self.modes.insert(rank, mode);
        let least = self.modes[0].ln_mass - depth;
        self.lesser.extend(self.modes.extract_if(.., |mode| mode.ln_mass < least).map(|it| it.u));
        self.modes.truncate(MOST_MODES);
    }

    /// Explains a density that is nowhere positive.
    fn nowhere(&mut self) -> Error {
        let target = self.surface.target;
        let fault = self.surface.faults.first().cloned();
        if let Some(Err(error)) = fault.map(|u| self.surface.try_height(u.as_slice())) {
            return error;
        }
        let theta = target.parameters(self.start.as_slice());
        let is_whole = theta.len() == target.likelihood.space().dimension();
        let culprit = is_whole.then(|| target.likelihood.impossible(&theta)).flatten();
        let example = culprit.map_or(String::new(), |(name, x)| {
            format!(", as `{name}` = {x} is at {}", target.point(&self.start))
        });
        Error::Unidentified(format!(
            "the data are impossible at all {MOST_TRIES} values of the parameters that were tried{example}; \
             check the limits of the observations and of the parameters"
        ))
    }
}
