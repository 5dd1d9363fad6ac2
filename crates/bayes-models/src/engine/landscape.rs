//! Where a posterior's mass lies, and whether there is a finite amount of it.

use bayes_core::{Interval, model};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::{
    climb::Climber,
    mode::Mode,
    ridge::{Fate, LN_EXCUSED, Ridge, Stop},
    search::{Search, THOROUGH},
    target::{Surface, Target, Vector},
};
use crate::Error;

/// The work, in rows times parameters, from which threads pay.
const WORTH_THREADS: usize = 20_000;
/// A combination of parameters this much better known than each of them leaves the rest to rounding.
const DEGENERATE: f64 = 1e-11;
/// How often a walk may find a higher mode.
const MOST_SURPRISES: usize = 4;
/// The depths under the mode, in the logarithm, within which a density must not be negative, the
/// arguments of a distribution must be allowed, and the model must be computable.
const POSITIVE: f64 = 700.0;
const MEANINGFUL: f64 = 40.0;
const COMPUTABLE: f64 = 12.0;

/// The modes and the tails of a density that looks proper.
#[derive(Debug, Clone)]
pub(crate) struct Landscape {
    /// The modes that hold any mass, the heaviest first.
    pub modes: Vec<Mode>,
    /// For each free coordinate, the range outside which there is only an excused plateau.
    pub fence: Vec<Interval>,
    pub warnings: Vec<String>,
    pub(super) ridges: Vec<Ridge>,
}

impl Landscape {
    /// Finds the modes of `target`, which has at least one free coordinate, and checks its integral.
    /// No finite computation proves that finite, but this one finds the usual ways of failing.
    pub fn survey(target: &Target) -> Result<Self, Error> {
        let mut search = Search::begin(target)?;
        search.widen();
        search.require_resolved()?;
        let mut surprises = 0;
        let mut landscape = loop {
            let held = search.modes[0].runaways.clone();
            if !held.is_empty() {
                search.modes = vec![tether(&mut search, &held)?];
            }
            let mode = &search.modes[0];
            require_identified(target, mode)?;
            let ridges = walk(&mut search.surface, mode, &held);
            let stops = || ridges.iter().flat_map(|ridge| &ridge.stops);
            let higher = stops().filter(|stop| {
                held.is_empty() && stop.height > mode.height + 1.0 && stop.ln_mass > 0.0
            });
            let (higher, ln_mass) =
                (higher.max_by(|a, b| a.ln_mass.total_cmp(&b.ln_mass)).cloned(), mode.ln_mass);
            let landscape = Self::judge(target, search.modes.clone(), ridges)?;
            let Some(Stop { u, height, .. }) = higher.filter(|_| surprises < MOST_SURPRISES) else {
                break landscape;
            };
            search.follow(u, height);
            surprises += 1;
            if !(search.modes[0].is_peak() && search.modes[0].ln_mass > ln_mass) {
                break landscape;
            }
            search.widen();
        };
        landscape.require_no_pole(&mut search.surface)?;
        landscape.require_sound(&mut search.surface)?;
        landscape.modes.retain(Mode::is_peak);
        Ok(landscape)
    }

    fn judge(target: &Target, modes: Vec<Mode>, ridges: Vec<Ridge>) -> Result<Self, Error> {
        let (mut fence, mut warnings) = (vec![Interval::REAL; target.dimension()], Vec::new());
        for ridge in &ridges {
            let fate = ridge.fate(0.0, |_| 0.0);
            let Some(last) = ridge.stops.last().filter(|_| fate != Fate::Converges) else {
                continue;
            };
            let (name, end) = heading(target, &modes[0], ridge.axis, &last.u);
            let edge = ridge.stops.iter().find(|stop| stop.ln_mass < LN_EXCUSED);
            let Some(edge) = edge.filter(|_| fate == Fate::Excused) else {
                return Err(Error::Improper(format!(
                    "its mass does not fall off as `{name}` goes to {end}, by way of {}; give `{name}` a \
                     proper prior or tighter limits, or add data that measure it",
                    target.point(&ridge.stops[ridge.stops.len() / 2].u)
                )));
            };
            let range = &mut fence[ridge.axis];
            *(if ridge.sign > 0.0 { &mut range.high } else { &mut range.low }) = edge.u[ridge.axis];
            let reach = if target.is_linear[ridge.adrift.unwrap_or(ridge.axis)] {
                "a million widths"
            } else {
                "the range of a double"
            };
            let need = ridge.adrift.map_or("it needs a limit there".into(), |j| {
                format!("`{}` needs limits", target.space.names()[j])
            });
            warnings.push(format!(
                "the posterior levels off as `{name}` goes to {end}, so {need}; the plateau \
                 is so low that any limit within {reach} gives these results"
            ));
        }
        Ok(Self { modes, fence, warnings, ridges })
    }

    /// Refuses a density that goes as 1/|x| or worse, at the summit or where a parameter is zero.
    fn require_no_pole(&self, surface: &mut Surface) -> Result<(), Error> {
        let (target, mode) = (surface.target, &self.modes[0]);
        for (axis, range) in target.axis_ranges().into_iter().enumerate() {
            let zero = (range.low < 0.0 && range.high > 0.0).then(|| range.unconstrain(0.0));
            for place in zero.into_iter().chain([mode.u[axis]]) {
                let nearest =
                    (1e-12 * place.abs()).max(if target.is_linear[axis] { 1e-100 } else { 1e-12 });
                let mut u = mode.u.clone();
                u[axis] = place + nearest;
                if target.if_negligible(&target.parameters(u.as_slice()), None).is_some() {
                    continue;
                }
                let [near, middle, far] = [1.0, 1e2, 1e4].map(|times| {
                    u[axis] = place + times * nearest;
                    surface.try_height(u.as_slice()).unwrap_or(f64::NAN)
                });
                let powers = [near - middle, middle - far].map(|fall| fall / 1e2_f64.ln());
                let is_pole = powers[0] > 0.98 && (powers[0] - powers[1]).abs() < 0.1;
                let ln_held = near
                    + (nearest / mode.width(axis)).ln()
                    + 500.0 * (powers[0] - 1.0).max(0.0)
                    + 6.0;
                if is_pole && ln_held - mode.height > LN_EXCUSED {
                    let (name, x) = (&target.space.names()[axis], range.constrain(place) as f32);
                    return Err(Error::Improper(format!(
                        "it has a pole of infinite mass at `{name}` = {x}; give `{name}` a proper prior, or \
                         limits that leave that value out"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Passes on the error of a place where `surface` has failed, if the failures begin close enough to
    /// the mass.
    pub fn require_sound(&self, surface: &mut Surface) -> Result<(), Error> {
        let mode = &self.modes[0];
        let mut faults: Vec<_> = surface.faults.drain(..).map(|u| (mode.distance(&u), u)).collect();
        faults.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (distance, fault) in faults.into_iter().filter(|fault| fault.0.is_finite()).take(3) {
            let at = |radius: f64| &mode.u + (&fault - &mode.u) * (radius.sinh() / distance);
            let (mut sound, mut failing, mut depth) = (0.0_f64, distance.asinh(), 0.0);
            let mut error = surface.try_height(fault.as_slice()).err();
            for _ in 0..16 {
                let middle = sound.midpoint(failing);
                match surface.try_height(at(middle).as_slice()) {
                    Ok(height) => (sound, depth) = (middle, mode.height - height),
                    Err(nearer) => (failing, error) = (middle, Some(nearer)),
                }
            }
            // A single point, such as the pole of a prior, holds no mass.
            let is_region = surface.try_height(at(1.01 * failing).as_slice()).is_err();
            let moved = at(failing) - &mode.u;
            let is_ordinary = moved
                .iter()
                .zip(&surface.target.is_linear)
                .all(|(by, &is_linear)| is_linear || by.abs() < 12.0);
            let limit = match error {
                Some(Error::Model(model::Error::Negative { .. }))
                    if is_ordinary && failing.sinh() < 40.0 =>
                {
                    POSITIVE
                }
                Some(Error::Model(
                    model::Error::Negative { .. } | model::Error::Argument { .. },
                )) if is_ordinary => MEANINGFUL,
                _ => COMPUTABLE,
            };
            if let Some(error) = error.filter(|_| is_region && depth < limit) {
                return Err(error);
            }
        }
        Ok(())
    }
}

/// Walks both ways along every coordinate.
fn walk(surface: &mut Surface, mode: &Mode, held: &[usize]) -> Vec<Ridge> {
    let target = surface.target;
    let one = |index: usize| {
        let mut surface = target.surface();
        (Ridge::walk(&mut surface, mode, held, index / 2, [1.0, -1.0][index % 2]), surface.faults)
    };
    let all = 0..2 * target.dimension();
    let walks: Vec<_> = match target.likelihood.cost() * target.dimension() {
        ..WORTH_THREADS => all.map(one).collect(),
        _ => all.into_par_iter().map(one).collect(),
    };
    let (ridges, faults): (_, Vec<_>) = walks.into_iter().unzip();
    surface.faults.extend(faults.into_iter().flatten());
    ridges
}

/// Finds a centre for a density that has no mode, because it rises without end as the `held`
/// coordinates run away. Its mass may still be finite, as in the funnel of a hierarchical model. The
/// held coordinates take the last of the axes.
fn tether(search: &mut Search, held: &[usize]) -> Result<Mode, Error> {
    let dimension = search.start.len();
    let order: Vec<usize> =
        (0..dimension).filter(|j| !held.contains(j)).chain(held.iter().copied()).collect();
    let units = DMatrix::from_fn(dimension, dimension, |j, k| f64::from(j == order[k]));
    let varying = dimension - held.len();
    let settle = |surface: &mut Surface, u: Vector| {
        let height = surface.height(u.as_slice());
        let mut climber = Climber::new(u, height, units.columns(0, varying).into_owned());
        climber.climb(surface, THOROUGH);
        let mut axes = units.clone();
        axes.columns_mut(0, varying).copy_from(&climber.axes);
        Mode::at(Climber { axes, ..climber })
    };
    let mut mode = settle(&mut search.surface, search.start.clone());
    require_identified(search.surface.target, &mode)?;
    for &axis in held {
        let ridges = Vec::from(
            [1.0, -1.0].map(|sign| Ridge::walk(&mut search.surface, &mode, held, axis, sign)),
        );
        let stops = ridges.iter().flat_map(|ridge| &ridge.stops).filter(|stop| stop.ln_mass > 0.0);
        let heaviest = stops.max_by(|a, b| a.ln_mass.total_cmp(&b.ln_mass)).cloned();
        Landscape::judge(search.surface.target, vec![mode.clone()], ridges)?;
        if let Some(stop) = heaviest {
            mode = settle(&mut search.surface, stop.u);
        }
    }
    Ok(mode)
}

/// Refuses a summit from which the density does not fall in some direction.
fn require_identified(target: &Target, mode: &Mode) -> Result<(), Error> {
    let dimension = mode.u.len();
    let correlations =
        DMatrix::from_fn(dimension, dimension, |j, k| mode.axes[(j, k)] / mode.width(j));
    let shares: Vec<f64> = match &mode.flat {
        Some(direction) => (0..dimension).map(|j| direction[j].abs() / mode.width(j)).collect(),
        None if !correlations.sum().is_finite() => vec![1.0; dimension],
        None if dimension == 1 => return Ok(()),
        None => {
            let parts = correlations.svd(true, false);
            let (least, size) = parts.singular_values.argmin();
            let Some(combinations) = parts.u.filter(|_| size < DEGENERATE) else { return Ok(()) };
            combinations.column(least).abs().data.into()
        }
    };
    let most = shares.iter().copied().fold(0.0, f64::max);
    let names = (0..dimension)
        .filter(|&j| shares[j] >= 0.1 * most)
        .map(|j| format!("`{}`", target.space.names()[j]));
    Err(Error::Improper(match &names.collect::<Vec<_>>()[..] {
        [name] => format!(
            "the data set no limit to {name}, which is not identified; give it a proper prior, or add data that measure it"
        ),
        names => format!(
            "the data set no limit to a combination of {}, which are not identified; remove one, give them \
             proper priors, or add data that tell them apart",
            names.join(" and ")
        ),
    }))
}

/// Names the parameter that leads the way from `mode` to `u` along a free coordinate, and its limit.
fn heading<'a>(target: &'a Target, mode: &Mode, axis: usize, u: &Vector) -> (&'a str, String) {
    let mut moved = mode.u.clone();
    moved[axis] = u[axis];
    let [from, to] = [&mode.u, &moved].map(|u| target.parameters(u.as_slice()));
    let j = (axis..from.len()).find(|&j| from[j] != to[j]).unwrap_or(axis);
    let range = target.space.ranges()[j];
    let end = if to[j] > from[j] { range.high } else { range.low };
    (&target.space.names()[j], end.to_string().replace("inf", "infinity"))
}
