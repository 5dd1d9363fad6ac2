//! A fine scan of a bounded parameter whose likelihood has many narrow peaks, as that of a frequency or
//! of a line's position has.

use bayes_core::Interval;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::{
    climb::Climber,
    mode::Mode,
    ridge::split,
    target::{Surface, Target, Vector, with},
};

/// The points that tell whether a line is rough, and the bumps among them that say so.
const PROBES: usize = 32;
const ROUGH: usize = 5;
/// A line that is smooth over most of its range is probed again within this many widths of the mode.
const NEARBY: f64 = 500.0;
/// The points across a peak's half-width at its base.
const TEETH_PER_PEAK: f64 = 2.0;
/// The work, in rows, that one scan may take, and the least that an evaluation counts for.
const BUDGET: usize = 150_000_000;
const LEAST_COST: usize = 200;
/// The most peaks that are offered, and the values tried of each other bounded parameter at them.
const MOST_PEAKS: usize = 12;
const SETTINGS: usize = 8;

/// The line through a mode along one bounded coordinate.
pub(super) struct Comb<'a> {
    target: &'a Target<'a>,
    mode: Mode,
    axis: usize,
    range: Interval,
    /// The mode's width, in the parameter.
    width: f64,
}

/// What a scan found.
pub(super) struct Combing {
    /// Places from which to climb, the most promising first.
    pub starts: Vec<Vector>,
    /// Whether the budget allowed steps about as fine as the peaks.
    pub is_resolved: bool,
}

impl<'a> Comb<'a> {
    /// Returns nothing unless the coordinate's limits have room for more peaks like `mode` than an
    /// ordinary scan would see.
    pub fn new(target: &'a Target<'a>, mode: &Mode, axis: usize) -> Option<Self> {
        let (range, centre) = (target.axis_ranges()[axis], mode.u[axis]);
        if !(mode.is_peak() && range.width().is_finite()) {
            return None;
        }
        // A climb may have taken the ripples of many peaks for the sides of one.
        let (mut surface, nudge) = (target.surface(), 1e-6 * mode.width(axis));
        let mut slope = |by: f64| Some(surface.slope(&with(&mode.u, axis, centre + by))?.1[axis]);
        let conditional = (2.0 * nudge / (slope(-nudge)? - slope(nudge)?).abs()).sqrt();
        let width = range.ln_jacobian(centre).exp() * mode.width(axis).min(2.0 * conditional);
        (range.width() > 2.0 * PROBES as f64 * width).then(|| Self {
            target,
            mode: mode.clone(),
            axis,
            range,
            width,
        })
    }

    /// Scans the line in steps as fine as its peaks, if it is rough.
    pub fn scan(&self) -> Option<Combing> {
        let spans = self.steps()?;
        let needed: f64 = spans.iter().map(|(span, step)| span.width() / step).sum();
        let most = BUDGET / self.target.likelihood.cost().max(LEAST_COST);
        let share = (most as f64 / needed).min(1.0);
        let teeth = |&(span, step): &(Interval, f64)| {
            evenly(span, (share * span.width() / step).ceil() as usize)
        };
        let (peaks, across) = self.peaks(&spans.iter().flat_map(teeth).collect::<Vec<_>>());
        Some(Combing {
            starts: peaks.into_iter().take(MOST_PEAKS).map(|x| self.settled(x, &across)).collect(),
            is_resolved: share > 0.5,
        })
    }

    fn at(&self, x: f64) -> Vector {
        with(&self.mode.u, self.axis, self.range.unconstrain(x))
    }

    /// Returns pieces of the range, each with its step; or nothing, if the line is smooth.
    fn steps(&self) -> Option<Vec<(Interval, f64)>> {
        let (range, width, mut surface) = (self.range, self.width, self.target.surface());
        let mut probe = |span: Interval| -> Vec<f64> {
            evenly(span, PROBES).map(|x| surface.height(self.at(x).as_slice())).collect()
        };
        let x = range.constrain(self.mode.u[self.axis]);
        let nearby = range.intersect(Interval::new(x - NEARBY * width, x + NEARBY * width));
        let mut probes = [range, nearby].into_iter().map(&mut probe);
        let mut heights = probes.find(|heights| tops(heights).count() >= ROUGH)?;
        heights.sort_by(f64::total_cmp);
        let depth = (self.mode.height - heights[PROBES / 2]).clamp(2.0, 1e8);
        let step = width * (2.0 * depth).sqrt() / TEETH_PER_PEAK;

        // Peaks are evenly wide in a frequency, but in a period they widen as its square.
        let with_step = |span: Interval| {
            let widened = if range.low > 0.0 { step * (span.low / x).powi(2) } else { step };
            let (fine, coarse) = (step.min(widened), step.max(widened));
            let trial = Interval::new(span.low, span.low + 0.25 * PROBES as f64 * coarse);
            let is_coarse_enough = coarse > 2.0 * fine
                && trial.high < range.high
                && tops(&probe(trial)).count() < ROUGH - 1;
            (span, if is_coarse_enough { coarse } else { fine })
        };
        Some(pieces(range).map(with_step).collect())
    }

    /// Returns the peaks among ascending `places`, the highest first, and the axes of the other coordinates.
    ///
    /// Those suit only this mode, so each place is credited with what one step of Newton's method in
    /// them would gain. For a sinusoid, that makes the scan a periodogram.
    fn peaks(&self, places: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
        let across = split(&self.mode, &[], self.axis).1;
        let promise = |surface: &mut Surface, &x: &f64| match surface.slope(&self.at(x)) {
            Some((height, slope)) => height + 0.5 * across.tr_mul(&slope).norm_squared(),
            None => f64::NEG_INFINITY,
        };
        let tasks = places.par_iter().with_min_len(2 * PROBES);
        let promises: Vec<f64> = tasks.map_init(|| self.target.surface(), promise).collect();
        let mut peaks: Vec<usize> = tops(&promises).collect();
        peaks.sort_by(|&a, &b| promises[b].total_cmp(&promises[a]));
        (peaks.into_iter().map(|i| places[i]).collect(), across)
    }

    /// Fits the other coordinates to `x`, from the best of a few values of each that is bounded, as a
    /// phase is.
    fn settled(&self, x: f64, across: &DMatrix<f64>) -> Vector {
        let (mut surface, u) = (self.target.surface(), self.at(x));
        let mut best = (surface.height(u.as_slice()), u);
        let others = self.target.axis_ranges().into_iter().enumerate();
        for (j, range) in others.filter(|(j, range)| *j != self.axis && range.width().is_finite()) {
            for x in evenly(range, SETTINGS) {
                let u = with(&best.1, j, range.unconstrain(x));
                let height = surface.height(u.as_slice());
                best = if height > best.0 { (height, u) } else { best };
            }
        }
        let mut climber = Climber::new(best.1, best.0, across.clone());
        climber.ascend(&mut surface, 20, |_, _, gain| gain < 0.1);
        climber.u
    }
}

/// Cuts a positive range into pieces that each span a factor of about 1.4, and leaves any other whole.
fn pieces(range: Interval) -> impl Iterator<Item = Interval> {
    let ratio = if range.low > 0.0 { range.high / range.low } else { 1.0 };
    let count = (2.0 * ratio.log2()).ceil().clamp(1.0, 100.0) as i32;
    let edge = move |i: i32| match i == count {
        true => range.high,
        false => range.low * ratio.powf(f64::from(i) / f64::from(count)),
    };
    (0..count).map(move |i| Interval::new(edge(i), edge(i + 1)))
}

fn evenly(range: Interval, count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |i| range.low + range.width() * (i as f64 + 0.5) / count as f64)
}

/// The positions of the values that are above both their neighbours.
fn tops(values: &[f64]) -> impl Iterator<Item = usize> {
    let is_top = |(_, [a, b, c]): &(usize, &[f64; 3])| *b > a.max(*c) + 1e-6;
    values.array_windows().enumerate().filter(is_top).map(|top| top.0 + 1)
}
