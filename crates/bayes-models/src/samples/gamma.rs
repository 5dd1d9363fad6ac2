//! A gamma population of shape `b` and rate `a`, under priors of the form `g(b)/a` (Sun and Ye 1996).
//!
//! Given the shape, `a ~ Gamma(nb, Σx)`. The logarithms of the rate and of a prediction have tails
//! that fall only as powers, so those are what is tabulated.

use bayes_core::{
    Affine, Interval, Method, Posterior, PriorLabel, Univariate,
    quadrature::Quadrature,
    random::Stream,
    special::{
        LN_SQRT_2PI, ln_1p_minus_x, ln_ratio, softplus, stirling_remainder, trigamma,
        trigamma_excess,
    },
    sufficient::Moments,
};

use super::{Fit, inner, needs, no_spread, outer};
use crate::{
    Error, PriorChoice, draw,
    numerics::{Map, Mapped},
};

/// How far down the shape's logarithm follows that of the rate. Below it the two part company.
const ORIGIN_REACH: f64 = 100.0;

/// The parameter of a gamma population for which the reference and matching priors are made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GammaInterest {
    /// The shape, whose reference prior is also a matching one.
    #[default]
    Shape,
    /// The rate.
    Rate,
}

/// Returns eˣ − 1 − x.
fn exp_excess(x: f64) -> f64 {
    if x.abs() < 0.5 { -ln_1p_minus_x(x.exp_m1()) } else { x.exp_m1() - x }
}

/// The log-density at `x` of ln(G/shape), for a gamma variable G of rate 1.
pub(super) fn ln_pdf_of_logarithm(shape: f64, x: f64) -> f64 {
    0.5 * shape.ln() - LN_SQRT_2PI - stirling_remainder(shape) - shape * exp_excess(x)
}

/// The logarithm of the arithmetic mean over the geometric one, from sums about the first value.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Imbalance {
    first: Option<f64>,
    /// The sums of z = ln(value/first), of eᶻ − 1, and of their difference.
    logarithms: f64,
    changes: f64,
    excesses: f64,
}

impl Imbalance {
    #[inline]
    pub fn push(&mut self, value: f64) {
        let first = *self.first.get_or_insert(value);
        let (z, change) = (ln_ratio(value, first), (value - first) / first);
        self.logarithms += z;
        self.changes += change;
        self.excesses += if change.abs() < 0.1 { -ln_1p_minus_x(change) } else { change - z };
    }

    /// The first form does not cancel where the values are close together, nor the second elsewhere.
    fn of(&self, values: &Moments) -> f64 {
        let count = values.count() as f64;
        match self.first {
            Some(first) if !(self.excesses < count) => {
                ln_ratio(values.mean(), first) - self.logarithms / count
            }
            _ => self.excesses / count + ln_1p_minus_x(self.changes / count),
        }
    }
}

/// The prior's formula, and ln g.
type ShapePrior = (&'static str, fn(f64) -> f64);

fn prior(choice: &PriorChoice, interest: GammaInterest) -> Result<ShapePrior, Error> {
    // Both functions go as 1/b² near zero, where they would overflow.
    fn ln_root(f: fn(f64) -> f64, b: f64) -> f64 {
        if b < 1e-100 { -b.ln() } else { 0.5 * f(b).ln() }
    }
    Ok(match (choice, interest) {
        (PriorChoice::Jeffreys, _) => {
            ("√(shape·ψ′(shape) − 1)/rate", |b| 0.5 * b.ln() + ln_root(trigamma_excess, b))
        }
        (PriorChoice::Reference | PriorChoice::Matching, GammaInterest::Shape) => {
            ("√(ψ′(shape) − 1/shape)/rate", |b| ln_root(trigamma_excess, b))
        }
        (PriorChoice::Reference, GammaInterest::Rate) => {
            ("√ψ′(shape)/rate", |b| ln_root(trigamma, b))
        }
        (PriorChoice::Matching, GammaInterest::Rate) => {
            ("√(ψ′(shape)·(shape·ψ′(shape) − 1))/rate", |b| {
                0.5 * b.ln() + ln_root(trigamma, b) + ln_root(trigamma_excess, b)
            })
        }
        _ => return Err(choice.unknown("a gamma fit", "reference, jeffreys, matching")),
    })
}

pub(super) fn fit(fit: &Fit, interest: GammaInterest) -> Result<Posterior, Error> {
    let (formula, ln_prior) = prior(&fit.prior, interest)?;
    let (values, n) = (&fit.sample.moments, fit.sample.count());
    needs("a gamma fit", 2.0, "values", n)?;
    let mean = values.mean();
    let imbalance = fit.sample.imbalance.of(values);
    if values.min() == values.max() || imbalance <= 0.0 {
        return Err(no_spread("the values of a gamma fit"));
    }

    // The shape is in units of a rough estimate, which keeps these terms small at any sample size.
    let rough = (3.0 + (9.0 + 12.0 * imbalance).sqrt()) / (12.0 * imbalance);
    let ln_posterior = |b: f64| {
        let remainders =
            stirling_remainder(n * b) - n * (stirling_remainder(b) - stirling_remainder(rough));
        ln_prior(b) + 0.5 * (n - 1.0) * ln_ratio(b, rough) + remainders
            - n * imbalance * (b - rough)
    };
    let shape = Quadrature::over(Interval::POSITIVE)
        .near(rough, rough / n.sqrt())
        .tabulate(ln_posterior)?;
    let (typical, width) = (shape.quantile(0.5), n.sqrt().recip());
    let over_shape = |b: f64, given: f64| match shape.ln_pdf(b) {
        height if height.is_finite() && b > 0.0 && (n * b).is_finite() => height + b.ln() + given,
        _ => f64::NEG_INFINITY,
    };

    // With v = ln(b/typical) and z = ln(a·x̄/typical), z − v is the logarithm of a gamma variable.
    let ln_rate = outer(0.0, width.hypot(width / typical.sqrt())).tabulate(|z| {
        let origin =
            if z > 0.0 || typical > 1.0 { z.clamp(-ORIGIN_REACH, f64::INFINITY) } else { 0.0 };
        inner(0.0, width / (typical * origin.exp()).sqrt().max(1.0)).ln_inner(|v| {
            let b = typical * (origin + v).exp();
            over_shape(b, ln_pdf_of_logarithm(n * b, (z - origin) - v))
        })
    })?;
    let (centre, spread) =
        (shape.mean().unwrap_or(f64::NAN) / typical, shape.sd().unwrap_or(f64::NAN) / typical);
    let sd = (centre / (n * typical) + spread * spread).sqrt();
    let rate = Mapped { mean: Some(centre), sd: Some(sd), ..Mapped::table(ln_rate, Map::Exp) };

    // Given the shape, next/Σx is a beta prime variable of shapes b and nb.
    let next = || {
        let ln_next = outer(0.0, typical.recip().hypot(typical.sqrt().recip())).tabulate(|z| {
            let distance = if z.abs() < 0.5 {
                exp_excess(z) + (n + 1.0) * ln_1p_minus_x(z.exp_m1() / (n + 1.0))
            } else {
                (n + 1.0) * (softplus(z - n.ln()) - n.recip().ln_1p()) - z
            };
            inner(0.0, width).ln_inner(|v| {
                let b = typical * v.exp();
                let remainders = stirling_remainder((n + 1.0) * b)
                    - stirling_remainder(n * b)
                    - stirling_remainder(b);
                over_shape(b, 0.5 * b.ln() + remainders - b * distance)
            })
        })?;
        Affine::new(Mapped::table(ln_next, Map::Exp), 0.0, mean)
    };
    let label = PriorLabel::improper(fit.prior.name(), formula)
        .citing("Sun and Ye (1996)")
        .with_curve(ln_prior);
    let posterior = Posterior::new(Method::Quadrature, label)
        .with("shape", shape.clone())
        .with_dependent("rate", Affine::new(rate, 0.0, typical / mean)?, move |rng, given| {
            (draw::gamma(n * given[0], rng) / n / mean).max(f64::MIN_POSITIVE)
        });
    fit.finish(posterior, next, |rng: &mut Stream, given: &[f64]| {
        draw::gamma(given[0], rng) / given[1]
    })
}
