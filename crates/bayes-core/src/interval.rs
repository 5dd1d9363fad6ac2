//! A range of real numbers, and its map from the whole line.

use serde::{Deserialize, Serialize};

/// The numbers from `low` to `high`, either of which may be infinite.
///
/// The unconstrained coordinate `u` of a point is the point itself on the whole line, the logarithm
/// of its distance from the end on a half-line (negated for an upper end, so that the map always
/// rises), and its log-odds between two ends.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// A point of an [`Interval`], with the derivatives of the map that led to it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mapped {
    pub value: f64,
    /// dx/du.
    pub slope: f64,
    /// d ln(dx/du) / du.
    pub bend: f64,
}

impl Interval {
    /// The whole line.
    pub const REAL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    /// From zero upwards.
    pub const POSITIVE: Self = Self::new(0.0, f64::INFINITY);
    /// From zero to one.
    pub const UNIT: Self = Self::new(0.0, 1.0);

    /// Returns the interval from `low` to `high`.
    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// Returns `high - low`.
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Tells whether `x` lies in the interval, ends included.
    pub fn contains(self, x: f64) -> bool {
        self.low <= x && x <= self.high
    }

    /// Tells whether nothing lies strictly between the ends, or an end is NaN.
    pub fn is_empty(self) -> bool {
        !(self.low < self.high)
    }

    /// Returns the part that lies in `other` too, which may be empty.
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// Returns the smallest interval that holds `other` too.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Returns the point whose unconstrained coordinate is `u`.
    #[inline]
    pub fn constrain(self, u: f64) -> f64 {
        self.map(u).value
    }

    /// Returns the unconstrained coordinate of `x`: infinite at an end, NaN outside.
    #[inline]
    pub fn unconstrain(self, x: f64) -> f64 {
        match (self.low.is_finite(), self.high.is_finite()) {
            (false, false) => x,
            (true, false) => (x - self.low).ln(),
            (false, true) => -(self.high - x).ln(),
            (true, true) => ((x - self.low) / (self.high - x)).ln(),
        }
    }

    /// Returns ln(dx/du) at the unconstrained coordinate `u`.
    #[inline]
    pub fn ln_jacobian(self, u: f64) -> f64 {
        match (self.low.is_finite(), self.high.is_finite()) {
            (false, false) => 0.0,
            (true, false) => u,
            (false, true) => -u,
            (true, true) => self.width().ln() - u.abs() - 2.0 * (-u.abs()).exp().ln_1p(),
        }
    }

    #[inline]
    pub(crate) fn map(self, u: f64) -> Mapped {
        match (self.low.is_finite(), self.high.is_finite()) {
            (false, false) => Mapped { value: u, slope: 1.0, bend: 0.0 },
            (true, false) => {
                let slope = u.exp();
                Mapped { value: self.low + slope, slope, bend: 1.0 }
            }
            (false, true) => {
                let slope = (-u).exp();
                Mapped { value: self.high - slope, slope, bend: -1.0 }
            }
            (true, true) => {
                // Measured from the nearer end, which keeps the digits of points close to it.
                let odds = (-u.abs()).exp();
                let share = odds / (1.0 + odds);
                let gap = self.width() * share;
                Mapped {
                    value: if u < 0.0 { self.low + gap } else { self.high - gap },
                    slope: gap * (1.0 - share),
                    bend: (1.0 - 2.0 * share).copysign(-u),
                }
            }
        }
    }
}

impl From<[f64; 2]> for Interval {
    fn from([low, high]: [f64; 2]) -> Self {
        Self { low, high }
    }
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.low, interval.high]
    }
}
