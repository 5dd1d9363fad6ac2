//! Products and quotients of independent beta variables.

use std::sync::Arc;

use bayes_core::{
    Error, Interval, Univariate,
    dist::Beta,
    quadrature::{Peak, Quadrature, Tabulated},
    special::{digamma, trigamma},
};

use crate::numerics::{BetaKernel, Chances, bump, chances};

const TOLERANCE: f64 = 1e-8;
/// Below this log-density a table may be only an extrapolation, which need not have an integral.
const NEGLIGIBLE: f64 = -600.0;

/// The two shapes of a beta distribution.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shapes(pub f64, pub f64);

impl Shapes {
    pub fn beta(self) -> Result<Beta, Error> {
        Beta::new(self.0, self.1)
    }
}

/// The law of −ln X for an X in (0, 1), in which both ends of X keep their digits.
#[derive(Clone)]
pub(super) struct Depth {
    ln_pdf: Arc<dyn Fn(f64) -> f64>,
    mean: f64,
    sd: f64,
}

impl Depth {
    pub fn of(shapes: Shapes) -> Result<Self, Error> {
        let Shapes(a, b) = shapes;
        let (beta, mirrored) = (shapes.beta()?, Beta::new(b, a)?);
        let ln_pdf = move |depth: f64| match depth {
            ..0.7 => mirrored.ln_pdf(-(-depth).exp_m1()) - depth,
            // Beyond this X underflows, and the density is a plain exponential.
            _ => {
                beta.ln_pdf((-depth.min(600.0)).exp())
                    - depth.min(600.0)
                    - a * (depth - 600.0).max(0.0)
            }
        };
        // The differences cancel where b is far below a, and their first-order terms do not.
        let (mean, variance) = if b < 1e-4 * a {
            (b * trigamma(a), b * trigamma(a) / a)
        } else {
            (digamma(a + b) - digamma(a), trigamma(a) - trigamma(a + b))
        };
        Ok(Self { ln_pdf: Arc::new(ln_pdf), mean, sd: variance.sqrt() })
    }

    /// The depth of the product of the two variables.
    pub fn times(&self, other: &Self) -> Result<Self, Error> {
        let (mean, sd) = (self.mean + other.mean, self.sd.hypot(other.sd));
        let table = Quadrature::over(Interval::POSITIVE)
            .near(mean, sd)
            .tolerance(TOLERANCE)
            .tabulate(|sum| {
                // The narrower variable is the one integrated over, so that it keeps its digits.
                let (narrow, wide) =
                    if self.mean < other.mean { (self, other) } else { (other, self) };
                let overlap = narrow.overlap(Interval::new(0.0, sum), sum - wide.mean, wide.sd);
                let ln_f = |depth| (narrow.ln_pdf)(depth) + (wide.ln_pdf)(sum - depth);
                let is_negligible = |peaks: Vec<Peak>| ln_f(peaks[0].at) < NEGLIGIBLE;
                match overlap.ln_inner(ln_f) {
                    failed if failed.is_nan() && overlap.peaks(ln_f).is_ok_and(is_negligible) => {
                        f64::NEG_INFINITY
                    }
                    ln_integral => ln_integral,
                }
            })?;
        Ok(Self { ln_pdf: Arc::new(move |depth| table.ln_pdf(depth)), mean, sd })
    }

    /// The distribution of the variable itself.
    pub fn undo(&self) -> Result<Tabulated, Error> {
        let typical = (-self.mean).exp();
        let quadrature = Quadrature::over(Interval::UNIT).near(typical, typical * self.sd);
        quadrature.tolerance(TOLERANCE).tabulate(|x| (self.ln_pdf)(-x.ln()) - x.ln())
    }

    /// An integral over this density times another with that `centre` and `sd`.
    fn overlap(&self, range: Interval, centre: f64, sd: f64) -> Quadrature {
        let joint = self.sd.hypot(sd);
        let at = self.mean + (centre - self.mean) * (self.sd / joint).powi(2);
        Quadrature::over(range).near(at, self.sd * (sd / joint)).tolerance(0.1 * TOLERANCE)
    }
}

/// The distribution of one beta variable over another.
pub(super) fn quotient(numerator: Shapes, denominator: Shapes) -> Result<Tabulated, Error> {
    let [top, bottom] = [numerator, denominator].map(|Shapes(a, b)| BetaKernel::new(a, b));
    let typical = top.centre[0] / bottom.centre[0];
    let spread = [top, bottom].map(|beta| beta.variance().sqrt() / beta.centre[0]);
    let quadrature =
        Quadrature::over(Interval::POSITIVE).near(typical, typical * spread[0].hypot(spread[1]));
    // At 1 the upper ends of both variables meet, which leaves a kink or a logarithmic spike.
    quadrature.kinks(&[1.0]).tolerance(TOLERANCE).tabulate(|ratio| {
        let gap = (ratio - 1.0).abs().max(f64::EPSILON);
        let ln_overlap = if ratio > 1.0 {
            ln_overlap(top, bottom, [ratio.recip(), gap / ratio])
        } else {
            ln_overlap(bottom, top, [ratio, gap])
        };
        ln_overlap - ratio.ln()
    })
}

/// The log-density of ln(`smaller`/`larger`) where that ratio is `share`, up to a constant: an
/// integral over the log-odds of the larger variable.
fn ln_overlap(larger: BetaKernel, smaller: BetaKernel, [share, gap]: Chances) -> f64 {
    // The odds at the peak are the positive root of a quadratic.
    let (rise, fall) = (larger.shapes[0] + smaller.shapes[0], larger.shapes[1]);
    let pull = (smaller.shapes[1] - 1.0) * share;
    let linear = fall + pull - rise * gap;
    let root = linear.hypot(2.0 * (fall * gap * rise).sqrt());
    let odds = if linear > 0.0 {
        2.0 * rise / (root + linear)
    } else {
        (root - linear) / (2.0 * fall * gap)
    };
    let bend = odds / (1.0 + odds) * (fall + pull / (1.0 + gap * odds).powi(2));
    // Below this the share would underflow, and only multiplies the density by a power of itself.
    let held = share.max(1e-100);
    let ln_integral = bump::ln_integral(
        Peak { at: odds.ln(), width: bend.max(0.25).sqrt().recip() },
        #[inline(always)]
        move |ln_odds| {
            let ([p, q], [below, above]) = chances(ln_odds);
            larger.ln_at([p, q], [0.0; 2])
                + smaller.ln_at([held * p, gap + held * q], [0.0, 1.0])
                + rise * below
                + fall * above
        },
    );
    ln_integral + smaller.shapes[0] * (share / held).ln() - smaller.centre[1].ln()
}
