//! One stretch of the axis, with a Chebyshev interpolant of the integrand's logarithm.

use std::{array::from_fn, f64::consts::PI, num::NonZero, sync::LazyLock};

use gauss_quad::GaussLegendre;

use crate::{Interval, simd};

const DEGREE: usize = 16;
/// The points of the Gauss–Legendre rule on a cell.
const POINTS: usize = 16;
/// The range of the logarithm over which that rule is good to about 1e-13.
const CELL_RANGE: f64 = 8.0;
/// Halvings of a panel into cells, which suffice for any range that a panel is accepted with.
const CELL_HALVINGS: usize = 40;

pub(super) type Samples = [f64; DEGREE + 1];

/// `COSINES[k][j]` is T_k at the `j`th Chebyshev–Lobatto point, counted upwards from −1.
static COSINES: LazyLock<[Samples; DEGREE + 1]> = LazyLock::new(|| {
    from_fn(|k| from_fn(|j| (PI * (k * (DEGREE - j) % (2 * DEGREE)) as f64 / DEGREE as f64).cos()))
});

/// Gauss–Legendre points and weights on (0, 1).
static RULE: LazyLock<[[f64; POINTS]; 2]> = LazyLock::new(|| {
    let rule = GaussLegendre::new(const { NonZero::new(POINTS).unwrap() });
    let pairs = rule.as_node_weight_pairs();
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
        let ends = self.below_top([part.low, part.high]);
        let floor = self.top + ends[0].max(ends[1]) - 36.0;
        let mut mass = 0.0;
        self.cells(part, f64::INFINITY, &|_, top| top > floor, &mut |cell| {
            mass += cell.weights.iter().sum::<f64>()
        });
        mass
    }

    /// Visits the cells of `part`, none wider than `widest`, for which `matters(span, highest
    /// logarithm)` holds.
    pub fn cells(
        &self,
        part: Interval,
        widest: f64,
        matters: &dyn Fn(Interval, f64) -> bool,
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
                    if !matters(span, self.top + most + 0.02 * (most - least)) {
                        continue;
                    }
                    let middle = span.low.midpoint(span.high);
                    let divisible =
                        count + 2 <= CELL_HALVINGS && span.low < middle && middle < span.high;
                    if divisible && (most - least > CELL_RANGE || span.width() > widest) {
                        pending[count] = Interval::new(middle, span.high);
                        pending[count + 1] = Interval::new(span.low, middle);
                        count += 2;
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
