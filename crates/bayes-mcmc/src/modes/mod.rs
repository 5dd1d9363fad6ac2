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
    /// Each chain that should start again, with the index of the peak to start from.
    pub moves: Vec<(usize, usize)>,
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

    let held = &summits[..walkers.len()];
    let is_home = |top: &Foothold| {
        held.contains(&Some(0)) && walkers.iter().all(|walker| is_near(walker, top.ln_density))
    };
    if tops.is_empty() || matches!(&tops[..], [top] if is_home(top)) {
        return Survey::default();
    }
    let peaks: Vec<Peak> = tops.into_iter().map(|top| Peak::at(top, &mut climber)).collect();
    assign(&peaks, walkers, held)
}

/// Tells whether a chain can be in equilibrium around a peak of this height, about d/2 below it.
fn is_near(walker: &Walker, height: f64) -> bool {
    walker.level > height - 2.0 * walker.mover.point.x.len() as f64 - 20.0
}

/// Picks the peaks that matter, and the chains to move, given the peak that each has `held`, if any.
fn assign(peaks: &[Peak], walkers: &[Walker], held: &[Option<usize>]) -> Survey {
    // The mass around a chain, as if it were normal there, is rough by a share of the dimension.
    let margin = 0.25 * walkers[0].mover.point.x.len() as f64;
    let around = |w: &Walker| w.level + 2.0 * margin + w.mover.tuning.metric.ln_determinant();
    let heaviest = peaks.iter().map(|peak| peak.ln_mass).fold(f64::NEG_INFINITY, f64::max);
    // Peaks that are slight beside the chains' own mass, as in a funnel's neck, tell nothing.
    if !(heaviest > mean(walkers.iter().map(around)) - margin + 2.0 * LN_LEAST_SHARE) {
        return Survey::default();
    }
    let matters = |ln_mass: f64| ln_mass > heaviest + LN_LEAST_SHARE;
    let mut kept: Vec<usize> = (0..peaks.len()).filter(|&at| matters(peaks[at].ln_mass)).collect();
    kept.sort_by(|&a, &b| peaks[b].ln_mass.total_cmp(&peaks[a].ln_mass));

    // One chain stays wherever there is mass, with or without a peak, for R̂ to compare with the rest.
    let (mut covered, mut stranded, mut spare) = (Vec::new(), Vec::new(), Vec::new());
    for (chain, walker) in walkers.iter().enumerate() {
        let peak = held[chain].filter(|&at| is_near(walker, peaks[at].ln_density));
        if !matters(peak.map_or(around(walker) + margin, |at| peaks[at].ln_mass)) {
            stranded.push(chain);
        } else if covered.contains(&peak) {
            spare.push(chain);
        } else {
            covered.push(peak);
        }
    }
    let vacant: Vec<usize> =
        (0..kept.len()).filter(|&at| !covered.contains(&Some(kept[at]))).collect();
    spare.truncate(vacant.len().saturating_sub(stranded.len()));
    let destinations = vacant.into_iter().chain((0..kept.len()).cycle());
    Survey {
        moves: stranded.into_iter().chain(spare).zip(destinations).collect(),
        peaks: kept.iter().map(|&at| peaks[at].clone()).collect(),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The moves for three chains of unit width at `level`, and unit peaks of these heights.
    fn moves(level: f64, held: [Option<usize>; 3], heights: &[f64]) -> Vec<(usize, usize)> {
        let mut walker = Walker::new(vec![1.0], true);
        walker.level = level;
        let metric = walker.mover.tuning.metric.clone();
        let peak = |&ln_mass: &f64| Peak {
            x: vec![0.0],
            ln_density: ln_mass,
            ln_mass,
            metric: metric.clone(),
        };
        assign(&heights.iter().map(peak).collect::<Vec<_>>(), &vec![walker; 3], &held).moves
    }

    #[test]
    fn only_chains_that_are_stranded_or_spare_are_moved() {
        assert_eq!(moves(0.0, [Some(0), Some(1), Some(0)], &[0.5, 0.4]), []);
        assert_eq!(moves(0.0, [Some(0); 3], &[0.5, 0.4]), [(1, 1)]);
        assert_eq!(moves(0.0, [Some(0), Some(1), Some(0)], &[0.5, -9.0]), [(1, 0)]);
        assert_eq!(moves(-50.0, [Some(0); 3], &[0.5]), [(0, 0), (1, 0), (2, 0)]);
        // Chains with no peak of their own, as in a funnel, are not all given up for a lesser one.
        assert_eq!(moves(0.0, [None; 3], &[-5.0]), [(1, 0)]);
    }
}
