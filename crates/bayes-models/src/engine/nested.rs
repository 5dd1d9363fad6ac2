//! The marginal of one coordinate, by integrating over the others one inside another.
//!
//! Each line finds its own peak and width, starting from those of its neighbour, so the rule follows
//! ridges and funnels.

use bayes_core::{
    Interval, Univariate,
    quadrature::{Peak, Quadrature, Tabulated},
};
use nalgebra::DMatrix;

use super::{
    crest::crest,
    slice::{Profile, Slice, Slices, Trapezoid},
};

/// The relative error allowed in one dimension, in the outermost of several, and inside that.
const TOLERANCES: [f64; 3] = [1e-9, 1e-6, 1e-7];
const INNER_DEPTH: f64 = 22.0;
/// The doublings of the distance at which a cliff is looked for.
const MOST_STRIDES: usize = 4;

/// How carefully the inner lines are integrated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    /// By the trapezoid rule wherever it converges.
    Quick,
    /// Adaptively, from the peaks that the modes and the neighbouring line suggest.
    Guided,
    /// The same, and from those that a scan of the whole line finds.
    Searching,
}

/// The normal approximation of a mode, as each coordinate given those before it.
#[derive(Debug, Clone)]
pub(super) struct Guide {
    pub centre: Vec<f64>,
    /// The lower Cholesky factor of the covariance.
    pub root: DMatrix<f64>,
}

impl Guide {
    /// Takes any square root of the covariance.
    pub fn new(centre: Vec<f64>, axes: &DMatrix<f64>) -> Self {
        Self { centre, root: axes.transpose().qr().r().transpose() }
    }

    /// Returns the mean of the coordinate that follows those in `x`, of which there are at most three.
    pub fn expected(&self, x: &[f64]) -> f64 {
        let mut scores = [0.0; 3];
        let mean = |i: usize, scores: &[f64]| {
            self.centre[i] + (0..i).map(|k| self.root[(i, k)] * scores[k]).sum::<f64>()
        };
        for (i, x) in x.iter().enumerate() {
            scores[i] = (x - mean(i, &scores)) / self.root[(i, i)];
        }
        mean(x.len(), &scores)
    }

    fn width(&self, level: usize) -> f64 {
        self.root[(level, level)].abs()
    }
}

/// An integrand over free coordinates, the outermost first.
pub(super) struct Nested<'a> {
    ln_f: &'a mut dyn FnMut(&[f64]) -> f64,
    /// The range that each coordinate maps.
    ranges: Vec<Interval>,
    guides: Vec<Guide>,
    care: Care,
    /// The evaluations that are left.
    budget: usize,
    /// For each coordinate, the logarithm of the greatest integral over it so far.
    heaviest: Vec<f64>,
    /// For each parameter, the values at which the integrand has a kink or a jump.
    pub breaks: Vec<&'a [f64]>,
}

impl<'a> Nested<'a> {
    pub fn new(
        ln_f: &'a mut dyn FnMut(&[f64]) -> f64,
        ranges: Vec<Interval>,
        guides: impl IntoIterator<Item = Guide>,
        care: Care,
        budget: usize,
    ) -> Self {
        let (guides, heaviest) =
            (guides.into_iter().collect(), vec![f64::NEG_INFINITY; ranges.len()]);
        Self { breaks: vec![&[]; ranges.len()], ln_f, ranges, guides, care, budget, heaviest }
    }

    /// Returns the marginal of the first parameter, followed to `depth`, and the lines across it.
    pub fn marginal(mut self, depth: f64) -> Result<(Tabulated, Slices), bayes_core::Error> {
        let (range, breaks, limit) = (self.ranges[0], self.breaks[0], self.budget);
        let tolerance = TOLERANCES[usize::from(self.ranges.len() > 1)];
        let hints: Vec<_> =
            self.guides.iter().map(|guide| (guide.centre[0], guide.width(0))).collect();
        let (mut x, mut slices) = (vec![0.0; self.ranges.len()], Slices::default());
        let mut height = |u: f64| self.height(0, u, &mut x, &mut slices, None);
        let quadrature = hinted(range, between_cliffs(range, &hints, &mut height), &hints);
        let table = quadrature
            .kinks(breaks)
            .tolerance(tolerance)
            .depth(depth)
            .tabulate(over_parameter(range, height));
        if self.budget == 0 {
            return Err(bayes_core::Error::NoConvergence { what: "the integral".into(), limit });
        }
        Ok((table?, slices))
    }

    /// The integrand of the coordinate at `level`, at `u`. The line inside it joins `slices`, and starts
    /// like the nearest of them, or of the `cousins` that lie inside the neighbouring line.
    fn height(
        &mut self,
        level: usize,
        u: f64,
        x: &mut [f64],
        slices: &mut Slices,
        cousins: Option<&Slices>,
    ) -> f64 {
        x[level] = u;
        if self.budget == 0 {
            return f64::NAN;
        }
        if level + 1 == x.len() {
            self.budget -= 1;
            return (self.ln_f)(x);
        }
        let like = slices.nearest(u).or_else(|| cousins?.nearest(u));
        let expected = self.guides[0].expected(&x[..=level]);
        // Modes that mirror each other in an outer coordinate put their peaks on this line in one place.
        let coincides = |guide: &Guide| {
            let width = self.guides[0].width(level + 1);
            (guide.expected(&x[..=level]) - expected).abs() < 0.1 * width
                && (guide.width(level + 1) / width).ln().abs() < 0.1
        };
        let has_one_peak = match self.care {
            Care::Quick => true,
            Care::Guided => self.guides.len() > 1 && self.guides.iter().all(coincides),
            Care::Searching => false,
        };
        let quick = (has_one_peak && self.breaks[level + 1].is_empty())
            .then(|| self.smooth_line(level + 1, expected, x, like))
            .flatten();
        match quick.map_or_else(|| self.rough_line(level + 1, expected, x, like), Ok) {
            Ok((ln_mass, slice)) => {
                self.heaviest[level + 1] = self.heaviest[level + 1].max(ln_mass);
                slices.insert(slice);
                ln_mass
            }
            Err(bayes_core::Error::Vanishes { .. }) => f64::NEG_INFINITY,
            Err(_) => f64::NAN,
        }
    }

    fn smooth_line(
        &mut self,
        level: usize,
        expected: f64,
        x: &mut [f64],
        like: Option<&Slice>,
    ) -> Option<(f64, Slice)> {
        let (mut inner, cousins) = (Slices::default(), like.map(|like| &like.inner));
        let (place, scale) =
            like.map_or((expected, self.guides[0].width(level)), |like| like.peaks[0]);
        let shift = like.map_or(0.0, |like| expected - like.expected);
        let mut height = |u: f64| self.height(level, u, x, &mut inner, cousins);
        let mut start = (place + shift, height(place + shift));
        // Far from the mode, the ridge may have left the normal approximation's line.
        if shift.abs() > scale {
            start = Some((place, height(place)))
                .filter(|unmoved| !(unmoved.1 <= start.1))
                .unwrap_or(start);
        }
        let found =
            start.1.is_finite().then(|| crest(start.1, 1e12, |t| height(start.0 + scale * t)))?;
        let (centre, width) =
            (start.0 + scale * found.top, scale * found.width.filter(|_| !found.has_cliff)?);
        let rule = Trapezoid::around(centre, width, height)?;
        let (ln_mass, profile) = (rule.ln_integral(), Profile::Smooth(rule));
        Some((
            ln_mass,
            Slice { at: x[level - 1], expected, peaks: vec![(centre, width)], profile, inner },
        ))
    }

    fn rough_line(
        &mut self,
        level: usize,
        expected: f64,
        x: &mut [f64],
        like: Option<&Slice>,
    ) -> Result<(f64, Slice), bayes_core::Error> {
        let (range, breaks, care, at) =
            (self.ranges[level], self.breaks[level], self.care, x[level - 1]);
        let (mut inner, cousins) = (Slices::default(), like.map(|like| &like.inner));
        let from_modes =
            self.guides.iter().map(|guide| (guide.expected(&x[..level]), guide.width(level)));
        let mut hints: Vec<_> = from_modes
            .chain(like.into_iter().flat_map(|like| like.peaks.iter().copied()))
            .collect();
        let mut height = |u: f64| self.height(level, u, x, &mut inner, cousins);
        hints.retain(|hint| height(hint.0).is_finite());
        // Towards the tip of a wedge of support, only a part of the neighbour's is left.
        if let Some(Profile::Rough(table, _)) =
            like.map(|like| &like.profile).filter(|_| hints.is_empty())
        {
            let shares =
                [0.5, 1e-9, 1.0 - 1e-9].into_iter().chain((1..64).map(|i| f64::from(i) / 64.0));
            let [low, high] = [0.25, 0.75].map(|share| range.unconstrain(table.quantile(share)));
            let mut places = shares.map(|share| range.unconstrain(table.quantile(share)));
            hints.extend(places.find(|&u| height(u).is_finite()).map(|u| (u, 0.1 * (high - low))));
        }
        let free = |peak: &Peak| {
            (
                range.unconstrain(peak.at),
                peak.width / range.ln_jacobian(range.unconstrain(peak.at)).exp(),
            )
        };
        if care == Care::Searching || hints.is_empty() {
            match Quadrature::over(range).peaks(over_parameter(range, &mut height)) {
                Err(error) if hints.is_empty() => return Err(error),
                scanned => hints.extend(scanned.iter().flatten().map(free)),
            }
        }
        let within = between_cliffs(range, &hints, &mut height);
        let mut ln_f = over_parameter(range, height);
        let peaks: Vec<_> =
            hinted(range, within, &hints).peaks(&mut ln_f)?.iter().map(free).collect();
        let table = hinted(range, within, &peaks)
            .kinks(breaks)
            .tolerance(TOLERANCES[2])
            .depth(INNER_DEPTH)
            .tabulate(ln_f);
        let table = table.map_err(|error| {
            // Rounding spoils lines far out, which hold nothing.
            let (place, width) = peaks[0];
            let is_slight = self.height(level, place, x, &mut inner, cousins) + width.ln()
                < self.heaviest[level] - INNER_DEPTH;
            if is_slight {
                bayes_core::Error::Vanishes { low: range.low, high: range.high }
            } else {
                error
            }
        })?;
        let (ln_mass, profile) = (table.ln_integral(), Profile::Rough(Box::new(table), range));
        Ok((ln_mass, Slice { at, expected, peaks, profile, inner }))
    }
}

/// An integration over the part of `range` that is `within`, from peaks in the free coordinate of `range`.
fn hinted(range: Interval, within: Interval, peaks: &[(f64, f64)]) -> Quadrature {
    peaks.iter().fold(Quadrature::over(within), |quadrature, &(u, width)| {
        quadrature.near(range.constrain(u), width * range.ln_jacobian(u).exp())
    })
}

/// Narrows `range` to where the integrand drops to zero beyond the outermost `peaks`. Bisection finds such
/// an edge far sooner than subdivision does, and as an end of the range it may even be a pole.
fn between_cliffs(
    range: Interval,
    peaks: &[(f64, f64)],
    height: &mut impl FnMut(f64) -> f64,
) -> Interval {
    let mut edge = |sign: f64| {
        let &(mut inside, mut stride) =
            peaks.iter().max_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)))?;
        let top = height(inside);
        stride *= 7.0;
        for _ in 0..MOST_STRIDES {
            let mut outside = inside + sign * stride;
            let there = height(outside);
            if there == f64::NEG_INFINITY && top.is_finite() {
                for _ in 0..f64::MANTISSA_DIGITS {
                    let middle = inside.midpoint(outside);
                    match height(middle) {
                        f64::NEG_INFINITY => outside = middle,
                        there
                            if there > top - INNER_DEPTH
                                || (outside - middle).abs() < 1e-2 * stride =>
                        {
                            inside = middle
                        }
                        // It has faded long before it underflows.
                        _ => return None,
                    }
                }
                return Some(range.constrain(outside));
            }
            if !(there > top - INNER_DEPTH) {
                break;
            }
            (inside, stride) = (outside, 2.0 * stride);
        }
        None
    };
    Interval::new(edge(-1.0).unwrap_or(range.low), edge(1.0).unwrap_or(range.high))
}

/// Turns the logarithm of a density of the free coordinate into that of the parameter.
fn over_parameter(range: Interval, mut ln_f: impl FnMut(f64) -> f64) -> impl FnMut(f64) -> f64 {
    move |x| match range.unconstrain(x) {
        u if u.is_finite() => ln_f(u) - range.ln_jacobian(u),
        _ => f64::NEG_INFINITY,
    }
}
