//! One line of a nested integral: its rule, and what is kept of it.

use bayes_core::{Interval, Univariate, quadrature::Tabulated, random::Stream};
use rand::RngExt;

/// The trapezoid's first step, in widths, and how often it may be halved.
const STEP: f64 = 0.55;
const HALVINGS: usize = 2;
/// The steps are even for this many widths, and grow exponentially beyond.
const EVEN_WIDTHS: f64 = 3.0;
/// The rule's error is about the square of its difference from the rule of twice the step.
const AGREEMENT: f64 = 5e-4;
/// The share of the sum under which a falling term ends it.
const LAST_TERM: f64 = 3e-8;
const MOST_TERMS: usize = 300;

/// The trapezoid rule on the whole line, which converges exponentially for a smooth peak (Trefethen
/// and Weideman 2014).
#[derive(Debug, Clone)]
pub(super) struct Trapezoid {
    centre: f64,
    width: f64,
    first: f64,
    step: f64,
    /// The logarithm of the integrand, times the stretch of the axis, at each step from `first`.
    heights: Vec<f64>,
    top: f64,
}

impl Trapezoid {
    /// Integrates `exp(ln_f)`, unless it proves not to be smooth.
    pub fn around(centre: f64, width: f64, mut ln_f: impl FnMut(f64) -> f64) -> Option<Self> {
        let mut height = |t: f64| {
            let (offset, stretch) = stretched(t);
            ln_f(centre + width * offset) + stretch.ln()
        };
        let top = height(0.0);
        let (mut heights, mut sum, mut first) = (Vec::with_capacity(40), 1.0, 0.0);
        heights.push(top);
        for sign in [-1.0, 1.0] {
            let mut last = 1.0;
            for count in 1.. {
                let t = sign * STEP * count as f64;
                let next = height(t);
                let term = (next - top).exp();
                if count == MOST_TERMS
                    || !term.is_finite()
                    || (next.is_infinite() && last > 1e-6 * sum)
                {
                    return None;
                }
                heights.push(next.max(top - 700.0));
                (sum, first) = (sum + term, t.min(first));
                // What is left, if the terms go on falling as they do now.
                if term < last && term * term / (last - term) < LAST_TERM * sum && term < 1e-4 * sum
                {
                    break;
                }
                last = term;
            }
            if sign < 0.0 {
                heights.reverse();
            }
        }
        let mut rule = Self { centre, width, first, step: STEP, heights, top };
        for halvings in 0..=HALVINGS {
            let alternating = rule.terms().fold(0.0, |sum, term| term - sum);
            // A kink gains only a factor of four from each halving, which must not pass for convergence.
            if alternating.abs()
                < AGREEMENT / 10.0_f64.powi(halvings as i32) * rule.terms().sum::<f64>()
            {
                return Some(rule);
            }
            if halvings < HALVINGS {
                rule.step /= 2.0;
                let between = |(i, &known): (usize, &f64)| {
                    [known, height(first + rule.step * (2 * i + 1) as f64).max(top - 700.0)]
                };
                rule.heights = rule.heights.iter().enumerate().flat_map(between).collect();
            }
        }
        None
    }

    fn terms(&self) -> impl Iterator<Item = f64> {
        self.heights.iter().map(|height| (height - self.top).exp())
    }

    pub fn ln_integral(&self) -> f64 {
        self.top + (self.terms().sum::<f64>() * self.step * self.width).ln()
    }

    /// Draws by rejection from the parabolas through neighbouring heights.
    fn draw(&self, rng: &mut Stream) -> f64 {
        let bound = |near: &[f64]| (near[0].max(near[1]).max(near[2]) + 0.2 - self.top).exp();
        let total: f64 = self.heights.windows(3).map(bound).sum();
        for _ in 0..MOST_TERMS {
            let mut left = total * rng.random::<f64>();
            let is_chosen = |(_, near): &(usize, &[f64])| {
                left -= bound(near);
                left <= 0.0
            };
            let Some((i, near)) = self.heights.windows(3).enumerate().find(is_chosen) else {
                continue;
            };
            let s = rng.random::<f64>() - 0.5;
            let height =
                near[1] + 0.5 * s * (near[2] - near[0] + s * (near[2] - 2.0 * near[1] + near[0]));
            if rng.random::<f64>() * bound(near) < (height - self.top).exp() {
                return self.centre
                    + self.width * stretched(self.first + self.step * (i as f64 + 1.0 + s)).0;
            }
        }
        self.centre
    }
}

/// Returns the offset at `t`, in widths, and its derivative.
fn stretched(t: f64) -> (f64, f64) {
    let growth = (t / EVEN_WIDTHS).exp();
    (0.5 * EVEN_WIDTHS * (growth - 1.0 / growth), 0.5 * (growth + 1.0 / growth))
}

/// The distribution of a free coordinate along a line.
#[derive(Debug, Clone)]
pub(super) enum Profile {
    Smooth(Trapezoid),
    /// Tabulated in the parameter, which has this range.
    Rough(Box<Tabulated>, Interval),
}

/// The integral over one coordinate and all those inside it, at fixed values of those outside.
#[derive(Debug, Clone)]
pub(super) struct Slice {
    /// The value of the coordinate just outside.
    pub at: f64,
    /// Where the normal approximation puts the peak.
    pub expected: f64,
    /// The places and widths of the peaks, the highest first.
    pub peaks: Vec<(f64, f64)>,
    pub profile: Profile,
    pub inner: Slices,
}

/// Slices in the order of their places.
#[derive(Debug, Clone, Default)]
pub(super) struct Slices(Vec<Slice>);

impl Slices {
    pub fn insert(&mut self, slice: Slice) {
        self.0.insert(self.0.partition_point(|other| other.at < slice.at), slice);
    }

    /// The slices on either side of `at`, which are the same one beyond the ends.
    fn around(&self, at: f64) -> Option<[&Slice; 2]> {
        let after = self.0.partition_point(|slice| slice.at < at);
        Some([self.0.get(after.saturating_sub(1))?, &self.0[after.min(self.0.len() - 1)]])
    }

    pub fn nearest(&self, at: f64) -> Option<&Slice> {
        self.around(at)
            .map(|[below, above]| if at - below.at < above.at - at { below } else { above })
    }

    /// Draws the coordinates after those in `x`, from a mixture of the slices on either side. Each is
    /// moved by as much as `expected(x)` differs from what it was for that slice.
    pub fn draw(
        &self,
        x: &mut Vec<f64>,
        expected: &dyn Fn(&[f64]) -> Option<f64>,
        rng: &mut Stream,
    ) {
        let (mut slices, mut at) = (self, x[0]);
        while let Some([below, above]) = slices.around(at) {
            let slice = if rng.random::<f64>() * (above.at - below.at) < at - below.at {
                above
            } else {
                below
            };
            at = match &slice.profile {
                Profile::Smooth(rule) => rule.draw(rng),
                Profile::Rough(table, range) => {
                    range.unconstrain(table.draw(rng)).clamp(f64::MIN, f64::MAX)
                }
            };
            x.push(at + expected(x).map_or(0.0, |expected| expected - slice.expected));
            slices = &slice.inner;
        }
    }
}
