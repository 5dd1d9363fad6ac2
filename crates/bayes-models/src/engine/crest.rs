//! The top and the width of a density along a line, from values alone and at any scale.

/// Enough steps to grow across all the doubles, and to shrink again.
const MOST_STEPS: usize = 400;
/// The falls in the logarithm from which a width is read.
const TELLING: std::ops::RangeInclusive<f64> = 0.1..=4.0;
/// A rise that is too small to move for.
const LEAST_RISE: f64 = 1e-6;

/// What lies along the line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Crest {
    /// The highest place that was seen.
    pub at: f64,
    pub height: f64,
    /// An estimate of the top, which is closer if the density is smooth.
    pub top: f64,
    /// The standard deviation of a normal density that falls as fast; none if it never falls.
    pub width: Option<f64>,
    /// Whether the density drops to zero within a few widths.
    pub has_cliff: bool,
}

/// Climbs `f` from 0, where it has a finite `height`, in steps that start at 1 and end at `longest`.
pub(super) fn crest(mut height: f64, longest: f64, mut f: impl FnMut(f64) -> f64) -> Crest {
    let (mut at, mut step) = (0.0, 1.0);
    let (mut too_short, mut too_long) = (0.0, f64::INFINITY);
    for _ in 0..MOST_STEPS {
        if step > longest {
            break;
        }
        let (left, right) = (f(at - step), f(at + step));
        if left.max(right) > height + LEAST_RISE + 1e-14 * height.abs() {
            let mut stride = if right > left { step } else { -step };
            (at, height) = (at + stride, left.max(right));
            while stride.abs() < longest {
                let further = f(at + 2.0 * stride);
                if !(further > height + LEAST_RISE) {
                    break;
                }
                stride *= 2.0;
                (at, height) = (at + stride, further);
            }
            (step, too_short, too_long) = (stride.abs(), 0.0, f64::INFINITY);
            continue;
        }
        let has_cliff = !(left + right).is_finite();
        let fall = height - if has_cliff { left.max(right) } else { left.midpoint(right) };
        if TELLING.contains(&fall) {
            let top = if has_cliff { at } else { at + 0.25 * step * (right - left) / fall };
            return Crest { at, height, top, width: Some(step / (2.0 * fall).sqrt()), has_cliff };
        }
        *(if fall < 1.0 { &mut too_short } else { &mut too_long }) = step;
        if too_long < 1.5 * too_short || at + step == at {
            return Crest { at, height, top: at, width: Some(0.5 * step), has_cliff: true };
        }
        step = match too_short * too_long {
            product if product > 0.0 && product.is_finite() => product.sqrt(),
            _ => step * (0.5 / fall.max(0.0)).sqrt().clamp(0.05, 100.0),
        };
    }
    Crest { at, height, top: at, width: None, has_cliff: false }
}
