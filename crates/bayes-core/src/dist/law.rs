//! What each distribution states for itself, and the public traits that are built from it.

use rand::Rng;

use super::MAX_ARGUMENTS;
use crate::{Interval, Shape, solve::least_whole_near, special::Tails};

/// A distribution's own formulas, free of the special cases that all distributions share.
pub(super) trait Law {
    fn range(&self) -> Interval;
    fn outline(&self) -> Shape;
    /// For a finite `x` in the range, ends included.
    fn ln_density(&self, x: f64) -> f64;
    /// For `x` strictly inside the range; if discrete, for a whole `x` below its upper end.
    fn tails(&self, x: f64) -> Tails;
    fn expectation(&self) -> Option<f64>;
    fn deviation(&self) -> Option<f64>;
    fn generate<R: Rng + ?Sized>(&self, rng: &mut R) -> f64;
    /// The derivative of `ln_density`.
    fn slope(&self, x: f64) -> f64;
    /// The point with two positive probabilities on its sides; if discrete, a first guess at it.
    fn inverse(&self, below: f64, above: f64) -> f64 {
        let z = crate::special::normal_deviate(below, above);
        self.expectation().unwrap_or(0.0) + z * self.deviation().unwrap_or(0.0)
    }
}

/// One number for each argument of a family, padded with zeros.
pub(super) type Gradient = [f64; MAX_ARGUMENTS];

/// How a distribution depends on the arguments of its family.
pub(super) trait Parametric {
    fn score(&self, x: f64) -> Gradient;
    fn information(&self) -> [Gradient; MAX_ARGUMENTS];
    /// The gradient of P(X > x) over the density at `x`, where it has a closed form.
    fn drift(&self, x: f64) -> [Option<f64>; MAX_ARGUMENTS];
}

/// The symmetric information matrix of up to two arguments.
pub(super) fn matrix(first: f64, mixed: f64, second: f64) -> [Gradient; MAX_ARGUMENTS] {
    [[first, mixed, 0.0], [mixed, second, 0.0], [0.0; 3]]
}

/// Returns `x/y`, which is 0 whenever `x` is: the derivative of `xlogy`.
#[inline]
pub(super) fn quotient(x: f64, y: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x / y }
}

#[inline]
pub(super) fn ln_pdf(law: &impl Law, x: f64) -> f64 {
    match x {
        _ if x.is_finite() && law.range().contains(x) => law.ln_density(x),
        _ if x.is_nan() => x,
        _ => f64::NEG_INFINITY,
    }
}

#[inline]
pub(super) fn tails(law: &impl Law, discrete: bool, x: f64) -> Tails {
    let Interval { low, high } = law.range();
    match x {
        _ if x.is_nan() => Tails::UNDEFINED,
        _ if x >= high => Tails::all_above(false),
        _ if x < low || (x == low && !discrete) => Tails::all_above(true),
        _ => law.tails(if discrete { x.floor() } else { x }),
    }
}

/// The quantile at probability `p` of the lower tail, or else of the upper.
#[inline]
pub(super) fn quantile(law: &impl Law, discrete: bool, p: f64, lower: bool) -> f64 {
    let range = law.range();
    let (below, above) = if lower { (p, 1.0 - p) } else { (1.0 - p, p) };
    match (below, above) {
        _ if !(0.0..=1.0).contains(&p) => f64::NAN,
        (0.0, _) => range.low,
        (_, 0.0) => range.high,
        _ if discrete => least_whole_near(range, law.inverse(below, above), |k| {
            let tails = tails(law, true, k);
            if lower { tails.lower() >= p } else { tails.upper() <= p }
        }),
        _ => law.inverse(below, above).clamp(range.low, range.high),
    }
}

/// Implements `Univariate` and the traits of rand and statrs, from a type's own [`Law`] or from that
/// of the general distribution in its field.
macro_rules! distribution {
    (continuous $name:ident $(. $field:tt)?) => {
        distribution!(@shared $name $(. $field)?, false, f64, ContinuousCDF);
        distribution!(@density $name, f64, Continuous, pdf, ln_pdf);
    };
    (discrete $name:ident $(. $field:tt)?) => {
        distribution!(@shared $name $(. $field)?, true, u64, DiscreteCDF);
        distribution!(@density $name, u64, Discrete, pmf, ln_pmf);
    };
    (@density $name:ident, $value:ty, $density:ident, $plain:ident, $ln:ident) => {
        impl statrs::distribution::$density<$value, f64> for $name {
            fn $plain(&self, x: $value) -> f64 {
                $crate::Univariate::pdf(self, x as f64)
            }
            fn $ln(&self, x: $value) -> f64 {
                $crate::Univariate::ln_pdf(self, x as f64)
            }
        }
    };
    (@shared $name:ident $(. $field:tt)?, $discrete:literal, $value:ty, $cdf:ident) => {
        const _: () = {
            use $crate::{Univariate, dist::law};

            impl Univariate for $name {
                #[inline]
                fn support(&self) -> $crate::Interval {
                    self$(.$field)?.range()
                }
                fn shape(&self) -> $crate::Shape {
                    self$(.$field)?.outline()
                }
                #[inline]
                fn ln_pdf(&self, x: f64) -> f64 {
                    law::ln_pdf(&(*self)$(.$field)?, x)
                }
                fn ln_pdf_slope(&self, x: f64) -> Option<f64> {
                    (!$discrete).then(|| self$(.$field)?.slope(x))
                }
                fn cdf(&self, x: f64) -> f64 {
                    law::tails(&(*self)$(.$field)?, $discrete, x).lower()
                }
                fn sf(&self, x: f64) -> f64 {
                    law::tails(&(*self)$(.$field)?, $discrete, x).upper()
                }
                fn ln_cdf(&self, x: f64) -> f64 {
                    law::tails(&(*self)$(.$field)?, $discrete, x).ln_lower()
                }
                fn ln_sf(&self, x: f64) -> f64 {
                    law::tails(&(*self)$(.$field)?, $discrete, x).ln_upper()
                }
                fn quantile(&self, p: f64) -> f64 {
                    law::quantile(&(*self)$(.$field)?, $discrete, p, true)
                }
                fn upper_quantile(&self, tail: f64) -> f64 {
                    law::quantile(&(*self)$(.$field)?, $discrete, tail, false)
                }
                fn mean(&self) -> Option<f64> {
                    self$(.$field)?.expectation()
                }
                fn sd(&self) -> Option<f64> {
                    self$(.$field)?.deviation()
                }
                fn draw(&self, rng: &mut dyn rand::Rng) -> f64 {
                    self$(.$field)?.generate(rng)
                }
            }

            impl rand::distr::Distribution<f64> for $name {
                #[inline]
                fn sample<R: rand::Rng + ?Sized>(&self, rng: &mut R) -> f64 {
                    self$(.$field)?.generate(rng)
                }
            }

            impl statrs::distribution::$cdf<$value, f64> for $name {
                fn cdf(&self, x: $value) -> f64 {
                    Univariate::cdf(self, x as f64)
                }
                fn sf(&self, x: $value) -> f64 {
                    Univariate::sf(self, x as f64)
                }
                fn inverse_cdf(&self, p: f64) -> $value {
                    self.quantile(p) as $value
                }
            }

            impl statrs::statistics::Min<$value> for $name {
                fn min(&self) -> $value {
                    self.support().low as $value
                }
            }

            impl statrs::statistics::Max<$value> for $name {
                fn max(&self) -> $value {
                    self.support().high as $value
                }
            }

            impl statrs::statistics::Distribution<f64> for $name {
                fn mean(&self) -> Option<f64> {
                    Univariate::mean(self)
                }
                fn variance(&self) -> Option<f64> {
                    self.sd().map(|sd| sd * sd)
                }
            }
        };
    };
}
pub(super) use distribution;
