//! Climbing to the nearest peak by limited-memory BFGS, in whitened coordinates.

use std::collections::VecDeque;

use bayes_core::simd::dot;

use crate::{
    density::Density,
    metric::{Map, Metric},
    vector::{add_scaled, difference, squared_norm},
};

const MAX_STEPS: usize = 150;
const MAX_LINE_STEPS: usize = 40;
const MEMORY: usize = 6;
/// A rise in the log-density that is too small to go on for.
const NEGLIGIBLE: f64 = 1e-3;

/// A point on the way up.
#[derive(Debug, Clone)]
pub(super) struct Foothold {
    pub x: Vec<f64>,
    pub ln_density: f64,
    /// The whitened gradient.
    pub slope: Vec<f64>,
}

/// Where a climb ends.
pub(super) enum Summit {
    /// Close to the peak that was already known.
    Known,
    New(Foothold),
    /// Nowhere: it was still rising, as it does down a funnel, or had no start.
    None,
}

pub(super) struct Climber<'a, 'b> {
    pub density: Density<'b>,
    pub metric: &'a Metric,
}

impl Climber<'_, '_> {
    /// `None` unless the density and its slope are finite. Differences stand in for a gradient.
    pub fn foothold(&mut self, x: Vec<f64>) -> Option<Foothold> {
        let mut gradient = vec![0.0; x.len()];
        let exact = self.density.has_gradient();
        let ln_density = self.density.at(&x, exact.then_some(&mut gradient));
        if !ln_density.is_finite() {
            return None;
        }
        let difference = |axis: usize| {
            let (mut moved, nudge) = (x.clone(), 1e-4);
            add_scaled(&mut moved, nudge, &self.metric.axis(axis));
            let slope = (self.density.at(&moved, None) - ln_density) / nudge;
            if slope.is_finite() { slope } else { 0.0 }
        };
        let slope = match exact {
            true => self.metric.mapped(Map::Pull, &gradient),
            false => (0..x.len()).map(difference).collect(),
        };
        squared_norm(&slope).is_finite().then_some(Foothold { x, ln_density, slope })
    }

    /// The whitened distance between two points.
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let z = self.metric.mapped(Map::Whiten, &difference(a, b));
        squared_norm(&z).sqrt()
    }

    /// Climbs from `start`, or from the first point with a density on the way to `home`.
    pub fn climb(&mut self, start: &[f64], home: &[f64], known: Option<&Foothold>) -> Summit {
        let towards_home = |halvings: i32| {
            let mut x = home.to_vec();
            add_scaled(&mut x, 0.5_f64.powi(halvings), &difference(start, home));
            self.foothold(x)
        };
        let Some(mut here) = (0..8).find_map(towards_home) else { return Summit::None };
        let mut history: VecDeque<[Vec<f64>; 2]> = VecDeque::new();
        let (mut reach, mut stalls) = (3.0 + self.distance(&here.x, home), 0);
        for _ in 0..MAX_STEPS {
            let is_near = |peak: &Foothold| {
                here.ln_density > peak.ln_density - 2.0 && self.distance(&here.x, &peak.x) < 2.0
            };
            if known.is_some_and(is_near) {
                return Summit::Known;
            }
            let mut step = direction(&here.slope, &history);
            let shrink = (reach / squared_norm(&step).sqrt()).min(1.0);
            step.iter_mut().for_each(|step| *step *= shrink);
            let Some((next, length)) = self.search(&here, &step) else {
                if history.is_empty() {
                    return Summit::New(here);
                }
                history.clear();
                continue;
            };
            step.iter_mut().for_each(|step| *step *= length);
            reach = reach.max(2.0 * squared_norm(&step).sqrt());
            let bend = difference(&here.slope, &next.slope);
            if dot(&step, &bend) > 0.0 {
                history.truncate(MEMORY - 1);
                history.push_front([step, bend]);
            }
            stalls = if next.ln_density - here.ln_density < NEGLIGIBLE { stalls + 1 } else { 0 };
            here = next;
            if stalls == 2 {
                return Summit::New(here);
            }
        }
        Summit::None
    }

    /// Finds a higher point, and its multiple of `step`, by bisection on the Wolfe conditions.
    fn search(&mut self, from: &Foothold, step: &[f64]) -> Option<(Foothold, f64)> {
        let (rise, move_by) = (dot(&from.slope, step), self.metric.mapped(Map::Colour, step));
        let (mut low, mut high, mut length, mut best) = (0.0, f64::INFINITY, 1.0, None);
        for _ in 0..MAX_LINE_STEPS {
            if !(length * rise > 1e-12) || high < 1.2 * low {
                break;
            }
            let mut x = from.x.clone();
            add_scaled(&mut x, length, &move_by);
            match self
                .foothold(x)
                .filter(|to| to.ln_density > from.ln_density + 1e-4 * length * rise)
            {
                Some(to) if dot(&to.slope, step) < 0.9 * rise => return Some((to, length)),
                Some(to) => (low, best) = (length, Some((to, length))),
                None => high = length,
            }
            length = if high.is_finite() { low + 0.3 * (high - low) } else { 4.0 * length };
        }
        best
    }
}

/// The two-loop recursion of Nocedal (1980), over steps and the falls in slope along them, newest first.
fn direction(slope: &[f64], history: &VecDeque<[Vec<f64>; 2]>) -> Vec<f64> {
    let (mut direction, mut weights) = (slope.to_vec(), [(0.0, 0.0); MEMORY]);
    for ([step, bend], (weight, curvature)) in history.iter().zip(&mut weights) {
        *curvature = dot(step, bend);
        *weight = dot(step, &direction) / *curvature;
        add_scaled(&mut direction, -*weight, bend);
    }
    if let Some([_, bend]) = history.front() {
        let scale = weights[0].1 / squared_norm(bend);
        direction.iter_mut().for_each(|x| *x *= scale);
    }
    for ([step, bend], (weight, curvature)) in history.iter().zip(weights).rev() {
        let correction = weight - dot(bend, &direction) / curvature;
        add_scaled(&mut direction, correction, step);
    }
    direction
}
