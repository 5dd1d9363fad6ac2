//! The table of each operation's value and derivative.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::{
    simd::scalar::{cos, exp, ln, ln_1p, sin},
    special,
};

/// A function of one number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unary {
    /// −x.
    Neg,
    /// x².
    Square,
    /// 1/x.
    Recip,
    /// √x.
    Sqrt,
    /// |x|, whose slope at zero is taken as zero.
    Abs,
    /// eˣ.
    Exp,
    /// eˣ − 1.
    ExpM1,
    /// ln x.
    Ln,
    /// ln(1 + x).
    Ln1p,
    /// sin x.
    Sin,
    /// cos x.
    Cos,
    /// tan x.
    Tan,
    /// arctan x.
    Atan,
    /// tanh x.
    Tanh,
    /// The error function.
    Erf,
    /// 1/(1 + e⁻ˣ).
    Logistic,
    /// ln |Γ(x)|.
    LnGamma,
}

/// A function of two numbers. Comparisons give 1 or 0; for the other direction, swap the operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Binary {
    /// a + b.
    Add,
    /// a − b.
    Sub,
    /// a·b.
    Mul,
    /// a/b.
    Div,
    /// aᵇ. The base may be negative if the exponent is whole.
    Pow,
    /// The lesser, or NaN if either is.
    Min,
    /// The greater, or NaN if either is.
    Max,
    /// ln(eᵃ + eᵇ), without overflow.
    LnAddExp,
    /// a < b.
    Less,
    /// a ≤ b.
    LessOrEqual,
    /// a = b.
    Equal,
    /// a ≠ b.
    NotEqual,
}

/// Defines `specialise`, which hoists the choice of operation out of a loop.
macro_rules! specialise {
    ($($variant:ident)*) => {
        /// Calls `work` with this operation as a constant, under
        /// [`dispatch`](crate::simd::dispatch), so that a loop in it compiles to vector code for the
        /// one operation. Mark the closure `#[inline(always)]`.
        #[inline(always)]
        pub fn specialise<R>(self, work: impl FnOnce(Self) -> R) -> R {
            crate::simd::dispatch(
                #[inline(always)]
                || match self {
                    $(Self::$variant => work(Self::$variant),)*
                },
            )
        }
    };
}

impl Unary {
    /// Returns the value at `x`.
    #[inline(always)]
    pub fn value(self, x: f64) -> f64 {
        match self {
            Self::Neg => -x,
            Self::Square => x * x,
            Self::Recip => 1.0 / x,
            Self::Sqrt => x.sqrt(),
            Self::Abs => x.abs(),
            Self::Exp => exp(x),
            Self::ExpM1 => x.exp_m1(),
            Self::Ln => ln(x),
            Self::Ln1p => ln_1p(x),
            Self::Sin => sin(x),
            Self::Cos => cos(x),
            Self::Tan => x.tan(),
            Self::Atan => x.atan(),
            Self::Tanh => x.tanh(),
            Self::Erf => special::erf(x),
            Self::Logistic => 1.0 / (1.0 + exp(-x)),
            Self::LnGamma => special::ln_gamma(x),
        }
    }

    /// Returns the derivative at `x`, where the value is `y`.
    #[inline(always)]
    pub fn slope(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Neg => -1.0,
            Self::Square => 2.0 * x,
            Self::Recip => -y * y,
            Self::Sqrt => 0.5 / y,
            Self::Abs => truth(x > 0.0) - truth(x < 0.0),
            Self::Exp => y,
            Self::ExpM1 => exp(x),
            Self::Ln => 1.0 / x,
            Self::Ln1p => 1.0 / (1.0 + x),
            Self::Sin => cos(x),
            Self::Cos => -sin(x),
            Self::Tan => 1.0 + y * y,
            Self::Atan => 1.0 / (1.0 + x * x),
            Self::Tanh => 4.0 * logistic_slope(2.0 * x),
            Self::Erf => FRAC_2_SQRT_PI * exp(-x * x),
            Self::Logistic => logistic_slope(x),
            Self::LnGamma => special::digamma(x),
        }
    }

    specialise!(
        Neg Square Recip Sqrt Abs Exp ExpM1 Ln Ln1p Sin Cos Tan Atan Tanh Erf Logistic LnGamma
    );
}

impl Binary {
    /// Returns the value at `a` and `b`.
    #[inline(always)]
    pub fn value(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Pow => a.powf(b),
            Self::Min => pick((a < b) | a.is_nan(), a, b),
            Self::Max => greater(a, b),
            Self::LnAddExp => greater(a, b) + ln_1p(exp(pick(a == b, 0.0, -(a - b).abs()))),
            Self::Less => truth(a < b),
            Self::LessOrEqual => truth(a <= b),
            Self::Equal => truth(a == b),
            Self::NotEqual => truth(a != b),
        }
    }

    /// Returns the derivatives with respect to `a` and `b`, where the value is `y`.
    #[inline(always)]
    pub fn slopes(self, a: f64, b: f64, y: f64) -> [f64; 2] {
        match self {
            Self::Add => [1.0, 1.0],
            Self::Sub => [1.0, -1.0],
            Self::Mul => [b, a],
            Self::Div => [1.0 / b, -y / b],
            Self::Pow => {
                let lowered = if y.is_normal() && a != 0.0 { y / a } else { a.powf(b - 1.0) };
                [chain(b, lowered), chain(y, ln(a))]
            }
            Self::Min => [truth(a < b), truth(!(a < b))],
            Self::Max => [truth(a > b), truth(!(a > b))],
            Self::LnAddExp => [pick(a == b, 0.5, exp(a - y)), pick(a == b, 0.5, exp(b - y))],
            Self::Less | Self::LessOrEqual | Self::Equal | Self::NotEqual => [0.0, 0.0],
        }
    }

    specialise!(Add Sub Mul Div Pow Min Max LnAddExp Less LessOrEqual Equal NotEqual);
}

/// Multiplies two factors of the chain rule. Zero times anything is zero here, so that an infinite
/// or undefined slope does no harm along a path that contributes nothing.
#[inline(always)]
pub fn chain(a: f64, b: f64) -> f64 {
    pick((a == 0.0) | (b == 0.0), 0.0, a * b)
}

/// Returns Σ weight·slope by [`chain`]: a row of zero weight adds nothing, whatever its slope.
#[inline]
pub fn weighted_sum(weights: &[f64], slopes: &[f64]) -> f64 {
    match crate::simd::dot(weights, slopes) {
        sum if sum.is_nan() => weights.iter().zip(slopes).map(|(&w, &s)| chain(w, s)).sum(),
        sum => sum,
    }
}

/// Not y(1 − y), which loses every digit as y nears one.
#[inline(always)]
fn logistic_slope(x: f64) -> f64 {
    let odds = exp(-x.abs());
    odds / ((1.0 + odds) * (1.0 + odds))
}

#[inline(always)]
fn pick(first: bool, a: f64, b: f64) -> f64 {
    if first { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    pick((a > b) | a.is_nan(), a, b)
}

#[inline(always)]
fn truth(holds: bool) -> f64 {
    pick(holds, 1.0, 0.0)
}
