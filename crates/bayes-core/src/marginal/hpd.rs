//! Highest-density regions and modes of a continuous distribution.
//!
//! Between turning points the density is monotone, so it crosses a given height at most once. The
//! region is found by Newton's method on that height, each crossing starting from its last place.

use super::Level;
use crate::{Interval, Shape, Univariate, solve};

/// An infinite spike counts only if it holds this much probability.
const LEAST_SPIKE: f64 = 1e-4;
/// A piece narrower than this share of the interquartile range belongs to a spike.
const NEEDLE: f64 = 1e-3;
/// Newton's steps are stopped at this relative size, which leaves an error of about its square.
const LAST_STEP: f64 = 1e-7;

/// The pieces of the region at `level`, for a density that is monotone between `turns`.
pub(super) fn pieces(law: &dyn Univariate, turns: &[f64], level: Level) -> Vec<Interval> {
    let support = law.support();
    match *turns {
        [mode] if mode <= support.low => {
            return vec![Interval::new(mode, law.upper_quantile(level.tail()))];
        }
        [mode] if mode >= support.high => {
            return vec![Interval::new(law.quantile(level.tail()), mode)];
        }
        _ => {}
    }
    let mut profile = Profile::new(law, turns);
    let mut is_exact = profile.solve(level);
    if profile.drop_light_spikes() {
        is_exact = profile.solve(level);
    }
    if !is_exact {
        // The doubles may be too coarse to show how so narrow a density falls.
        let tail = 0.5 * level.tail();
        let central = Interval::new(law.quantile(tail), law.upper_quantile(tail));
        let length: f64 = profile.pieces.iter().map(|piece| piece.width()).sum();
        if profile.pieces.is_empty() || central.width() < length {
            return vec![central];
        }
    }
    profile.pieces
}

pub(super) fn mode(law: &dyn Univariate) -> f64 {
    let turns = match law.shape() {
        Shape::Peak(mode) | Shape::Discrete(mode) => return mode,
        Shape::Flat => return law.quantile(0.5),
        Shape::Turns(turns) => turns,
    };
    let mut profile = Profile::new(law, &turns);
    let summit = profile.summit().height;
    let lower_tops =
        profile.slopes.iter().map(|slope| slope.top.height).filter(|&height| height < summit);
    if let Some(height) = lower_tops.reduce(f64::max) {
        profile.cut(height - 0.01, 1.0);
        profile.drop_light_spikes();
    }
    profile.summit().x
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    /// The logarithm of the density.
    height: f64,
}

/// A stretch over which the density is monotone.
struct Slope {
    foot: Point,
    top: Point,
    /// The last crossing, and the derivative of the height there.
    last: Option<(Point, f64)>,
}

impl Slope {
    fn rises(&self) -> bool {
        self.foot.x < self.top.x
    }

    /// Where the density falls to `height`, and how fast that place moves with the height.
    /// `reach` is a first guess at its distance from the top.
    fn crossing(&mut self, law: &dyn Univariate, height: f64, reach: f64) -> (f64, f64) {
        let (foot, top) = (self.foot.x, self.top.x);
        if height <= self.foot.height {
            return (foot, 0.0);
        }
        let sign = if self.rises() { 1.0 } else { -1.0 };
        let span = Interval::new(foot.min(top), foot.max(top));
        let room = |x: f64| (x - span.low).min(span.high - x);
        let guesses = match self.last {
            Some((point, slope)) => [point.x + (height - point.height) / slope, point.x],
            None => [top - sign * reach, foot + 0.2 * (top - foot)],
        };
        let guess = guesses.into_iter().find(|&x| room(x) > 0.0).unwrap_or(top);

        // Near an end a density goes as a power of the distance, so the search is in its logarithm.
        let pole = [foot, top].into_iter().zip([self.foot.height, self.top.height]);
        let pole =
            pole.filter(|(x, height)| x.is_finite() && height.is_infinite()).map(|(x, _)| x).next();
        let (mut slope, mut last_step) = (f64::NAN, 0.0);
        let x = solve::rising_root(span, guess, 0.0, |x| {
            let here = law.ln_pdf(x);
            let step = 1e-6 * room(x);
            slope = law
                .ln_pdf_slope(x)
                .unwrap_or_else(|| (law.ln_pdf(x + step) - law.ln_pdf(x - step)) / (2.0 * step));
            let newton = (height - here) / slope;
            let step = pole.map_or(newton, |pole| (x - pole) * (newton / (x - pole)).exp_m1());
            if slope.is_finite() && step.abs() < LAST_STEP * room(x) {
                last_step = step;
                return (0.0, None);
            }
            (sign * (here - height), Some(sign * (height - here) / step))
        }) + last_step;
        self.last = Some((Point { x, height }, slope));
        (x, if slope.abs() > 0.0 { slope.abs().recip() } else { 0.0 })
    }
}

struct Profile<'a> {
    law: &'a dyn Univariate,
    slopes: Vec<Slope>,
    /// The region above the height last cut at.
    pieces: Vec<Interval>,
}

impl<'a> Profile<'a> {
    fn new(law: &'a dyn Univariate, turns: &[f64]) -> Self {
        let support = law.support();
        let point = |x: f64| Point {
            x,
            height: if x.is_finite() { law.ln_pdf(x) } else { f64::NEG_INFINITY },
        };
        let mut before = point(support.low);
        let slopes = turns.iter().chain([&support.high]).map(|&x| {
            let (left, right) = (before, point(x));
            before = right;
            let (mut foot, mut top) =
                if left.height < right.height { (left, right) } else { (right, left) };
            // A pole at an end may lie so far out that the shape has no valley before it.
            let is_end = top.x == support.low || top.x == support.high;
            if is_end
                && foot.height.is_finite()
                && law.ln_pdf(top.x.midpoint(foot.x)) < foot.height - 1e-3
            {
                (foot, top) = (Point { height: f64::NEG_INFINITY, ..top }, foot);
            }
            Slope { foot, top, last: None }
        });
        Self { law, slopes: slopes.collect(), pieces: Vec::with_capacity(1) }
    }

    fn summit(&self) -> Point {
        let higher = |best: Point, slope: &Slope| {
            if slope.top.height > best.height { slope.top } else { best }
        };
        self.slopes.iter().fold(self.slopes[0].top, higher)
    }

    /// Sets `pieces` to where the density exceeds `height`, and returns the rate at which their
    /// length falls as it rises.
    fn cut(&mut self, height: f64, sigmas: f64) -> f64 {
        self.pieces.clear();
        let mut shrinking = 0.0;
        for slope in self.slopes.iter_mut().filter(|slope| slope.top.height > height) {
            let sd_if_normal = 0.4 * (-slope.top.height).exp();
            let (end, speed) = slope.crossing(self.law, height, sigmas * sd_if_normal);
            shrinking += speed;
            let piece = Interval::new(end.min(slope.top.x), end.max(slope.top.x));
            match self.pieces.last_mut() {
                Some(last) if last.high >= piece.low => last.high = piece.high,
                _ => self.pieces.push(piece),
            }
        }
        shrinking
    }

    fn outside(&self) -> f64 {
        let (Some(first), Some(last)) = (self.pieces.first(), self.pieces.last()) else {
            return 1.0;
        };
        let gaps = self
            .pieces
            .windows(2)
            .map(|pair| self.law.mass(Interval::new(pair[0].high, pair[1].low)));
        self.law.cdf(first.low) + gaps.sum::<f64>() + self.law.sf(last.high)
    }

    /// Sets `pieces` to the region at `level`, and tells whether one height bounds it.
    fn solve(&mut self, level: Level) -> bool {
        let (summit, sigmas) = (self.summit().height, level.sigmas());
        let guess = if summit.is_finite() {
            summit - 0.5 * sigmas * sigmas
        } else {
            self.law.ln_pdf(self.law.upper_quantile(0.5 * level.tail()))
        };
        let mut miss = 0.0;
        let tolerance = LAST_STEP * (sigmas * sigmas).min(1.0);
        let height = solve::rising_root(
            Interval::new(f64::NEG_INFINITY, summit),
            guess,
            tolerance,
            |height| {
                let shrinking = self.cut(height, sigmas);
                let outside = self.outside();
                miss = (outside / level.tail()).ln();
                (miss, Some(height.exp() * shrinking / outside))
            },
        );
        if miss.abs() < 1e-5 {
            self.cut(height, sigmas);
        } else {
            self.cut(height - 4.0 * LAST_STEP, sigmas);
            self.trim(level.tail() - self.outside());
        }
        miss.abs() < 1e-5
    }

    /// A plateau at the cut brings in more than is needed; gives back the `excess` probability at
    /// the end where that saves most length.
    fn trim(&mut self, excess: f64) {
        let law = self.law;
        let trimmed = self.pieces.iter().enumerate().flat_map(|(i, &Interval { low, high })| {
            let (new_low, new_high) =
                (law.quantile(law.cdf(low) + excess), law.upper_quantile(law.sf(high) + excess));
            [
                (i, Interval::new(new_low, high), new_low - low),
                (i, Interval::new(low, new_high), high - new_high),
            ]
        });
        let best =
            trimmed.filter(|(_, piece, _)| !piece.is_empty()).max_by(|a, b| a.2.total_cmp(&b.2));
        if let Some((i, piece, _)) = best {
            self.pieces[i] = piece;
        }
    }

    /// Forgets each spike whose piece holds next to nothing, and tells whether there was one.
    fn drop_light_spikes(&mut self) -> bool {
        if self.pieces.len() < 2 {
            return false;
        }
        let (law, count) = (self.law, self.slopes.len());
        // A table shows an infinite spike inside its support as a finite needle.
        let needle = NEEDLE * (law.quantile(0.75) - law.quantile(0.25));
        let is_light = |slope: &Slope| {
            let piece = self.pieces.iter().find(|piece| piece.contains(slope.top.x));
            piece.is_some_and(|&piece| {
                (slope.top.height == f64::INFINITY || piece.width() < needle)
                    && law.mass(piece) < LEAST_SPIKE
            })
        };
        if !self.slopes.iter().all(is_light) {
            self.slopes.retain(|slope| !is_light(slope));
        }
        self.slopes.len() < count
    }
}
