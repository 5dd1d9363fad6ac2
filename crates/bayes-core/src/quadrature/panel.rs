//! One stretch of the axis, with a Chebyshev interpolant of the integrand's logarithm.

use std::{array::from_fn, f64::consts::PI, num::NonZero, sync::LazyLock};

use gauss_quad::GaussLegendre;

use crate::{Interval, simd};

const DEGREE: usize = 16;
/// The points of the Gauss–Legendre rule on a cell.
const POINTS: usize = 16;
/// The range of the logarithm over which that rule is good to about 1e-13.
const CELL_RANGE: f64 = 8.0;
/// What lies this far below the rest, in the logarithm, is lost in its rounding.
pub(super) const UNSEEN: f64 = 36.0;
/// Halvings of a panel into cells, which suffice for any range that a panel is accepted with.
const CELL_HALVINGS: usize = 40;

pub(super) type Samples = [f64; DEGREE + 1];

/// `COSINES[k][j]` is T_k at the `j`th Chebyshev–Lobatto point, counted upwards from −1.
static COSINES: LazyLock<[Samples; DEGREE + 1]> = LazyLock::new(|| {
    from_fn(|k| from_fn(|j| (PI * (k * (DEGREE - j) % (2 * DEGREE)) as f64 / DEGREE as f64).cos()))
});

/// Gauss–Legendre points, in ascending order, and weights on (0, 1).
static RULE: LazyLock<[[f64; POINTS]; 2]> = LazyLock::new(|| {
    let rule = GaussLegendre::new(const { NonZero::new(POINTS).unwrap() });
    let mut pairs = rule.as_node_weight_pairs().to_vec();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    [from_fn(|i| 0.5 + 0.5 * pairs[i].0), from_fn(|i| 0.5 * pairs[i].1)]
});

#[derive(Debug, Clone)]
pub(super) struct Panel {
    pub span: Interval,
    /// The highest sample. The series is relative to it.
    pub top: f64,
    series: Samples,
    /// An estimate of the interpolant's error.
    pub error: f64,
}

/// A piece of a panel over which one Gauss–Legendre rule is accurate.
pub(super) struct Cell {
    pub places: [f64; POINTS],
    pub weights: [f64; POINTS],
}

/// How finely a panel is cut into cells.
#[derive(Clone, Copy)]
pub(super) struct Grain {
    pub widest: f64,
    /// The range that a cell may add for each unit by which it lies nearer to the floor.
    pub coarsening: f64,
}

impl Grain {
    /// For a sum alone, in which a cell that adds little needs few digits.
    pub const SUM: Self = Self { widest: f64::INFINITY, coarsening: 1.5 };
}

impl Panel {
    /// Where a panel over `span` needs samples.
    pub fn places(span: Interval) -> Samples {
        let mut places = COSINES[1].map(|t| span.low + span.width() * (0.5 + 0.5 * t));
        places[DEGREE] = span.high;
        places
    }

    /// Interpolates `samples`. The error is infinite if any is −∞.
    pub fn fit(span: Interval, samples: &Samples) -> Self {
        let top = samples.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let halved_at_ends = |i: usize| if i.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
        let weighted: Samples =
            from_fn(|j| (samples[j] - top) * halved_at_ends(j) * (2.0 / DEGREE as f64));
        let cosines = &*COSINES;
        let series: Samples = from_fn(|k| {
            halved_at_ends(k) * cosines[k].iter().zip(&weighted).map(|(c, w)| c * w).sum::<f64>()
        });
        let error = series[DEGREE].abs() + series[DEGREE - 1].abs();
        Self { span, top, series, error: if error.is_nan() { f64::INFINITY } else { error } }
    }

    /// A constant with about the mass of `samples`, for a sliver that no polynomial fits.
    pub fn flatten(self, samples: &Samples) -> Self {
        let mean = samples.iter().map(|s| (s - self.top).exp()).sum::<f64>() / samples.len() as f64;
        Self { top: self.top + mean.ln(), series: [0.0; DEGREE + 1], error: f64::INFINITY, ..self }
    }

    /// How far the logarithm is from a straight line.
    pub fn bend(&self) -> f64 {
        self.series[2].abs() + self.series[3].abs() + self.error
    }

    /// The size of the series' upper half: a steadier measure of noise than the error.
    pub fn roughness(&self) -> f64 {
        self.series[DEGREE / 2 + 1..].iter().map(|coefficient| coefficient.abs()).sum()
    }

    /// The logarithm of the integrand at `u`.
    pub fn at(&self, u: f64) -> f64 {
        self.top + self.below_top([u])[0]
    }

    /// The same at each of the panel's [`places`](Self::places).
    pub fn at_places(&self) -> Samples {
        self.below_top(Self::places(self.span)).map(|log| self.top + log)
    }

    /// The derivative of that logarithm.
    pub fn slope(&self, u: f64) -> f64 {
        let stretch = 2.0 / self.span.width();
        stretch * simd::scalar::chebyshev(&self.series, (u - self.span.low) * stretch - 1.0).1
    }

    /// Clenshaw's recurrence, on several points at once.
    #[inline(always)]
    fn below_top<const N: usize>(&self, places: [f64; N]) -> [f64; N] {
        let stretch = 2.0 / self.span.width();
        let (mut t, mut next, mut after) = (places, [0.0; N], [0.0; N]);
        t.iter_mut().for_each(|u| *u = (*u - self.span.low) * stretch - 1.0);
        for coefficient in self.series[1..].iter().rev() {
            for i in 0..N {
                (next[i], after[i]) = (2.0 * t[i] * next[i] + (coefficient - after[i]), next[i]);
            }
        }
        (0..N).for_each(|i| next[i] = t[i] * next[i] + (self.series[0] - after[i]));
        next
    }

    /// The integral over `part` of the panel.
    pub fn mass(&self, part: Interval) -> f64 {
        self.mass_to(part, UNSEEN)
    }

    /// The same, but for what lies more than `depth` below the higher end.
    pub fn mass_to(&self, part: Interval, depth: f64) -> f64 {
        let ends = self.below_top([part.low, part.high]);
        let floor = self.top + ends[0].max(ends[1]) - depth;
        let mut mass = 0.0;
        self.cells(part, Grain::SUM, &|_| floor, &mut |cell| {
            mass += cell.weights.iter().sum::<f64>()
        });
        mass
    }

    /// Visits the cells of `part` in which the logarithm rises above the `floor` for their span.
    pub fn cells(
        &self,
        part: Interval,
        grain: Grain,
        floor: &dyn Fn(Interval) -> f64,
        visit: &mut dyn FnMut(&Cell),
    ) {
        let [points, weights] = &*RULE;
        let mut pending = [part; CELL_HALVINGS];
        let mut count = 1;
        simd::dispatch(
            #[inline(always)]
            || {
                while count > 0 {
                    count -= 1;
                    let span = pending[count];
                    let mut cell = Cell { places: *points, weights: *weights };
                    cell.places.iter_mut().for_each(|t| *t = span.low + span.width() * *t);
                    let logs = self.below_top(cell.places);
                    let (least, most) =
                        logs.iter().fold((logs[0], logs[0]), |(a, b), &x| (a.min(x), b.max(x)));
                    // The outermost points lie a little inside, so the true top may be higher.
                    let floor = floor(span) - self.top;
                    let height = most + 0.02 * (most - least) - floor;
                    if !(height > 0.0) {
                        continue;
                    }
                    let range = CELL_RANGE + grain.coarsening * (UNSEEN - height).max(0.0);
                    let middle = span.low.midpoint(span.high);
                    let divisible =
                        count + 2 <= CELL_HALVINGS && span.low < middle && middle < span.high;
                    if divisible && (most - least > range || span.width() > grain.widest) {
                        let seen = above(floor, span, &cell.places, &logs);
                        if seen.width() < 0.7 * span.width() {
                            pending[count] = seen;
                            count += 1;
                        } else {
                            let middle = seen.low.midpoint(seen.high);
                            pending[count] = Interval::new(middle, seen.high);
                            pending[count + 1] = Interval::new(seen.low, middle);
                            count += 2;
                        }
                    } else {
                        for (weight, log) in cell.weights.iter_mut().zip(&logs) {
                            *weight *= span.width() * simd::scalar::exp(self.top + log);
                        }
                        visit(&cell);
                    }
                }
            },
        );
    }
}

/// The part of `span` between the nearest `places` on each side at which `logs` is under `floor`.
#[inline(always)]
fn above(floor: f64, span: Interval, places: &[f64; POINTS], logs: &[f64; POINTS]) -> Interval {
    let is_seen = |log: &f64| *log > floor;
    let (Some(first), Some(last)) = (logs.iter().position(is_seen), logs.iter().rposition(is_seen))
    else {
        return span;
    };
    let place = |at: usize, end: f64| places.get(at).copied().unwrap_or(end);
    Interval::new(place(first.wrapping_sub(1), span.low), place(last + 1, span.high))
}
