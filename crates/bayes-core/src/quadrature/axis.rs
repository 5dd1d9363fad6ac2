//! The coordinate `u` of integration: unconstrained, and zero at a peak so that it keeps the digits
//! of a narrow one.

use super::Peak;
use crate::Interval;

/// The greatest |u|, which keeps `exp` finite.
const REACH: f64 = 700.0;
const SMALLEST: f64 = 1e-306;
const LARGEST: f64 = 1e307;
/// The least distance from an end, relative to it, that rounding leaves a few digits of.
const CLOSEST: f64 = 1e-13;
/// On the whole line, `u` is linear for this many widths, and logarithmic beyond.
const LINEAR_WIDTHS: f64 = 8.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub range: Interval,
    pub peak: Peak,
}

impl Axis {
    pub fn centred(range: Interval, peak: Peak) -> Self {
        Self { range, peak }
    }

    /// The distances from the peak down and up to the ends.
    fn gaps(self) -> (f64, f64) {
        (self.peak.at - self.range.low, self.range.high - self.peak.at)
    }

    fn scale(self) -> f64 {
        LINEAR_WIDTHS * self.peak.width
    }

    /// Returns x and dx/du.
    pub fn at(self, u: f64) -> (f64, f64) {
        let (below, above) = self.gaps();
        match (below.is_finite(), above.is_finite()) {
            (false, false) => (self.peak.at + self.scale() * u.sinh(), self.scale() * u.cosh()),
            (true, false) => {
                let gap = below * u.exp();
                (self.range.low + gap, gap)
            }
            (false, true) => {
                let gap = above * (-u).exp();
                (self.range.high - gap, gap)
            }
            (true, true) => {
                let odds = below / above * u.exp();
                let share = if odds < 1.0 { odds / (1.0 + odds) } else { 1.0 / (1.0 + odds) };
                let gap = self.range.width() * share;
                let x = if odds < 1.0 { self.range.low + gap } else { self.range.high - gap };
                (x, gap * (1.0 - share))
            }
        }
    }

    /// Returns d ln(dx/du) / du.
    pub fn bend(self, u: f64) -> f64 {
        let (below, above) = self.gaps();
        match (below.is_finite(), above.is_finite()) {
            (false, false) => u.tanh(),
            (true, false) => 1.0,
            (false, true) => -1.0,
            (true, true) => 2.0 / (1.0 + below / above * u.exp()) - 1.0,
        }
    }

    pub fn coordinate(self, x: f64) -> f64 {
        let (below, above) = self.gaps();
        if below.is_infinite() && above.is_infinite() {
            return ((x - self.peak.at) / self.scale()).asinh();
        }
        let ln_ratio =
            |gap: f64, at_peak: f64| if at_peak.is_finite() { (gap / at_peak).ln() } else { 0.0 };
        ln_ratio(x - self.range.low, below) - ln_ratio(self.range.high - x, above)
    }

    /// Returns ln(f · dx/du).
    pub fn ln_integrand(self, u: f64, ln_f: &mut dyn FnMut(f64) -> f64) -> f64 {
        let (x, slope) = self.at(u);
        ln_f(x) + slope.ln()
    }

    /// The change in `u` that rounding x amounts to.
    pub fn resolution(self, u: f64) -> f64 {
        let (x, slope) = self.at(u);
        f64::EPSILON * (x.abs() / slope + 1.0 + u.abs())
    }

    /// The end against which the peak is pressed, as it is by a pole that has no integral.
    pub fn crowded_end(self) -> Option<f64> {
        let ends = [self.range.low, self.range.high].into_iter();
        ends.filter(|end| end.is_finite())
            .find(|end| (self.peak.at - end).abs() < 2.0 * CLOSEST * end.abs())
    }

    /// The range of `u` over which doubles resolve the distance to the ends well enough.
    pub fn limits(self) -> Interval {
        let (below, above) = self.gaps();
        let margin = |end: f64, gap: f64| {
            (1e-6 * gap).min(1e-9 * end.abs()).max(CLOSEST * end.abs()).max(SMALLEST)
        };
        let Interval { low, high } = self.range;
        let first = if low.is_finite() { low + margin(low, below) } else { -LARGEST };
        let last = if high.is_finite() { high - margin(high, above) } else { LARGEST };
        let reach = |u: f64| if u > 0.0 { u.min(REACH) } else { f64::MIN_POSITIVE };
        Interval::new(-reach(-self.coordinate(first)), reach(self.coordinate(last)))
    }
}
