//! Products and quotients of independent beta variables, as convolutions of their logarithms.

use std::sync::Arc;

use bayes_core::{
    Error, Interval, Univariate,
    dist::Beta,
    quadrature::{Quadrature, Tabulated},
    special::{digamma, trigamma},
};

const TOLERANCE: f64 = 1e-8;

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
                narrow
                    .overlap(Interval::new(0.0, sum), narrow.mean, sum - wide.mean, wide.sd)
                    .ln_inner(|depth| (narrow.ln_pdf)(depth) + (wide.ln_pdf)(sum - depth))
            })?;
        Ok(Self { ln_pdf: Arc::new(move |depth| table.ln_pdf(depth)), mean, sd })
    }

    /// The distribution of the variable itself.
    pub fn undo(&self) -> Result<Tabulated, Error> {
        let typical = (-self.mean).exp();
        let quadrature = Quadrature::over(Interval::UNIT).near(typical, typical * self.sd);
        quadrature.tolerance(TOLERANCE).tabulate(|x| (self.ln_pdf)(-x.ln()) - x.ln())
    }

    /// An integral over this density, centred at `own`, times another with that `centre` and `sd`.
    fn overlap(&self, range: Interval, own: f64, centre: f64, sd: f64) -> Quadrature {
        let joint = self.sd.hypot(sd);
        let at = own + (centre - own) * (self.sd / joint).powi(2);
        Quadrature::over(range).near(at, self.sd * (sd / joint)).tolerance(0.1 * TOLERANCE)
    }
}

/// The distribution of one beta variable over another.
pub(super) fn quotient(numerator: Shapes, denominator: Shapes) -> Result<Tabulated, Error> {
    let (top, bottom) = (Depth::of(numerator)?, Depth::of(denominator)?);
    let typical = (bottom.mean - top.mean).exp();
    let quadrature =
        Quadrature::over(Interval::POSITIVE).near(typical, typical * top.sd.hypot(bottom.sd));
    // At 1 the upper ends of both variables meet, which leaves a kink or a logarithmic spike.
    quadrature.kinks(&[1.0]).tolerance(TOLERANCE).tabulate(|ratio| {
        let (shallow, deep) = if ratio > 1.0 { (&top, &bottom) } else { (&bottom, &top) };
        let gap = ratio.ln().abs().max(f64::EPSILON);
        let overlap = shallow.overlap(Interval::POSITIVE, shallow.mean, deep.mean - gap, deep.sd);
        overlap.ln_inner(|depth| (shallow.ln_pdf)(depth) + (deep.ln_pdf)(depth + gap)) - ratio.ln()
    })
}
