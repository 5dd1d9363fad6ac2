//! Scouting for modes that the chains have missed, or should leave.
//!
//! Once the metric is known, a climb from anywhere takes few evaluations. Climbs start from each
//! chain and from points scattered far and wide. Only if they disagree are the peaks weighed.

mod climb;
mod peak;

use bayes_core::{random::Stream, target::LogDensity};
use rand::RngExt;
use rayon::prelude::*;

use crate::{
    density::Density,
    metric::{Map, Metric},
    vector::{add_scaled, difference, fill_normal, mean},
    warmup::Walker,
};
use climb::{Climber, Foothold, Summit};
pub(crate) use peak::Peak;

/// The logarithm of the least share of the heaviest mode's mass that matters: a thousandth.
const LN_LEAST_SHARE: f64 = -6.9;

/// Makes a copy of the target, over free coordinates.
pub(crate) type Factory<'a> = dyn Fn() -> Box<dyn LogDensity + Send + 'a> + Sync + 'a;

/// What the scouts found.
#[derive(Default)]
pub(crate) struct Survey {
    /// The modes that matter, heaviest first; none if there is no choice to be made.
    pub peaks: Vec<Peak>,
    /// Whether the chains should start again from the peaks, because one lies where there is no
    /// mass, or a peak has no chain.
    pub relocate: bool,
}

/// Sends out `count` scouts, of which half start around `origin`.
pub(crate) fn survey(
    target: &Factory,
    walkers: &[Walker],
    origin: &[f64],
    count: usize,
    rng: &mut Stream,
) -> Survey {
    let (metric, home) = (&walkers[0].mover.tuning.metric, &walkers[0].mover.point.x);
    let mut own = target();
    let mut climber = Climber { density: Density::new(&mut *own), metric };
    let mut tops = Vec::new();
    let mut summits = vec![match climber.climb(home, home, None) {
        Summit::New(top) => Some(register(top, &mut tops, &mut climber)),
        _ => None,
    }];
    let mut starts: Vec<_> = walkers[1..].iter().map(|w| w.mover.point.x.clone()).collect();
    starts.extend(scatter(origin, home, metric, count, rng));
    let climb = |target: &mut Box<dyn LogDensity + Send + '_>, start: &Vec<f64>| {
        Climber { density: Density::new(&mut **target), metric }.climb(start, home, tops.first())
    };
    for summit in starts.par_iter().map_init(target, climb).collect::<Vec<_>>() {
        summits.push(match summit {
            Summit::Known => Some(0),
            Summit::New(top) => Some(register(top, &mut tops, &mut climber)),
            Summit::None => None,
        });
    }

    // In equilibrium a chain lies about d/2 below its peak.
    let dimension = home.len() as f64;
    let is_below = |walker: &Walker, height: f64| walker.level < height - 2.0 * dimension - 20.0;
    let all_at_home = |top: &Foothold| {
        summits[..walkers.len()].contains(&Some(0))
            && !walkers.iter().any(|w| is_below(w, top.ln_density))
    };
    if tops.is_empty() || matches!(&tops[..], [top] if all_at_home(top)) {
        return Survey::default();
    }
    let peaks: Vec<Peak> = tops.into_iter().map(|top| Peak::at(top, &mut climber)).collect();
    // The mass around the chains, with a margin, shows up the peak in a funnel's neck as slight.
    let sampled =
        mean(walkers.iter().map(|w| w.level)) + 0.25 * dimension + metric.ln_determinant();
    let heaviest = peaks.iter().map(|peak| peak.ln_mass).fold(f64::NEG_INFINITY, f64::max);
    if !(heaviest > sampled + 2.0 * LN_LEAST_SHARE) {
        return Survey::default();
    }
    let matters = |at: &usize| peaks[*at].ln_mass > heaviest + LN_LEAST_SHARE;
    let mut kept: Vec<usize> = (0..peaks.len()).filter(matters).collect();
    kept.sort_by(|&a, &b| peaks[b].ln_mass.total_cmp(&peaks[a].ln_mass));
    let lowest = kept.iter().map(|&at| peaks[at].ln_density).fold(f64::INFINITY, f64::min);
    let held = &summits[..walkers.len()];
    let stranded = held.iter().flatten().any(|at| !matters(at))
        || walkers.iter().any(|walker| is_below(walker, lowest));
    let unheld = kept.iter().take(walkers.len()).any(|&at| !held.contains(&Some(at)));
    Survey {
        peaks: kept.iter().map(|&at| peaks[at].clone()).collect(),
        relocate: stranded || unheld,
    }
}

/// Returns the index of `top` among `tops`, adding it if a valley parts it from each of them.
fn register(top: Foothold, tops: &mut Vec<Foothold>, climber: &mut Climber) -> usize {
    let joined = |other: &Foothold| {
        let (floor, way) =
            (top.ln_density.min(other.ln_density) - 1.0, difference(&other.x, &top.x));
        [0.5, 0.23, 0.79, 0.07, 0.94].iter().all(|&share| {
            let mut x = top.x.clone();
            add_scaled(&mut x, share, &way);
            climber.density.at(&x, None) > floor
        })
    };
    let at = tops.iter().position(joined).unwrap_or(tops.len());
    if at == tops.len() {
        tops.push(top);
    } else if top.ln_density > tops[at].ln_density {
        tops[at] = top;
    }
    at
}

/// Starts in opposite pairs, so that a mode's mirror image is as sure to be found as the mode:
/// alternately within some units of `origin`, and some standard deviations from `home`.
fn scatter(
    origin: &[f64],
    home: &[f64],
    metric: &Metric,
    count: usize,
    rng: &mut Stream,
) -> Vec<Vec<f64>> {
    let mut starts = vec![home.iter().map(|x| -x).collect()];
    for pair in 0..count / 2 {
        let mut offset = vec![0.0; home.len()];
        let (centre, reach) = if pair % 2 == 0 {
            offset.fill_with(|| rng.random_range(-1.0..1.0));
            (origin, [2.0, 4.0, 2.0, 8.0][pair / 2 % 4])
        } else {
            fill_normal(&mut offset, rng);
            offset = metric.mapped(Map::Colour, &offset);
            (home, [10.0, 30.0, 4.0, 100.0][pair / 2 % 4])
        };
        for reach in [reach, -reach] {
            starts.push(centre.iter().zip(&offset).map(|(x, offset)| x + reach * offset).collect());
        }
    }
    starts.truncate(count);
    starts
}
