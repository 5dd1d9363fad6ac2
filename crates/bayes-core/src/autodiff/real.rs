//! The scalar type that densities are written in.

use std::{
    fmt::Debug,
    iter::Sum,
    ops::{Add, AddAssign, Div, Mul, Neg, Sub},
};

use super::{Binary, Unary};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident => $operation:ident,)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        fn $name(self) -> Self {
            self.unary(Unary::$operation)
        }
    )*};
}

/// A number that may carry derivatives.
///
/// An `f64` can stand on the right of any operator; on the left, write `T::from(1.0) - p`. To
/// branch, compare [`value`](Self::value)s.
pub trait Real:
    Copy
    + Debug
    + From<f64>
    + Sum
    + AddAssign
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// Returns the number without its derivatives.
    fn value(self) -> f64;

    /// Applies a function of one number.
    fn unary(self, operation: Unary) -> Self;

    /// Applies a function of two numbers, of which this is the first.
    fn binary(self, operation: Binary, other: Self) -> Self;

    functions! {
        /// Returns x².
        square => Square,
        /// Returns 1/x.
        recip => Recip,
        /// Returns √x.
        sqrt => Sqrt,
        /// Returns |x|.
        abs => Abs,
        /// Returns eˣ.
        exp => Exp,
        /// Returns eˣ − 1.
        exp_m1 => ExpM1,
        /// Returns ln x.
        ln => Ln,
        /// Returns ln(1 + x).
        ln_1p => Ln1p,
        /// Returns sin x.
        sin => Sin,
        /// Returns cos x.
        cos => Cos,
        /// Returns tan x.
        tan => Tan,
        /// Returns arctan x.
        atan => Atan,
        /// Returns tanh x.
        tanh => Tanh,
        /// Returns the error function.
        erf => Erf,
        /// Returns 1/(1 + e⁻ˣ).
        logistic => Logistic,
        /// Returns ln |Γ(x)|.
        ln_gamma => LnGamma,
    }

    /// Raises to a power that may carry derivatives.
    #[inline(always)]
    fn pow(self, exponent: Self) -> Self {
        self.binary(Binary::Pow, exponent)
    }

    /// Raises to a constant power.
    #[inline(always)]
    fn powf(self, exponent: f64) -> Self {
        self.pow(exponent.into())
    }

    /// Raises to a whole power.
    #[inline(always)]
    fn powi(self, exponent: i32) -> Self {
        match exponent {
            2 => self.square(),
            3 => self.square() * self,
            4 => self.square().square(),
            _ => self.powf(exponent.into()),
        }
    }

    /// Returns the lesser of the two.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.binary(Binary::Min, other)
    }

    /// Returns the greater of the two.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.binary(Binary::Max, other)
    }

    /// Returns ln(eˣ + eʸ) without overflow: the way to add densities that are kept in logs.
    #[inline(always)]
    fn ln_add_exp(self, other: Self) -> Self {
        self.binary(Binary::LnAddExp, other)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn value(self) -> f64 {
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unary(self, operation: Unary) -> Self {
        operation.value(self)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn binary(self, operation: Binary, other: Self) -> Self {
        operation.value(self, other)
    }
}

/// Gives a type the operators that [`Real`] needs, from its `unary` and `binary`.
macro_rules! operators {
    ([$($generics:tt)*] $type:ty) => {
        operators!([$($generics)*] $type, Add add);
        operators!([$($generics)*] $type, Sub sub);
        operators!([$($generics)*] $type, Mul mul);
        operators!([$($generics)*] $type, Div div);

        impl<$($generics)*> std::ops::Neg for $type {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                self.unary(Unary::Neg)
            }
        }

        impl<$($generics)*> std::ops::AddAssign for $type {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl<$($generics)*> std::iter::Sum for $type {
            #[inline(always)]
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                terms.fold(0.0.into(), |total, term| total + term)
            }
        }
    };
    ([$($generics:tt)*] $type:ty, $operator:ident $method:ident) => {
        impl<$($generics)*, Other: Into<$type>> std::ops::$operator<Other> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                self.binary(Binary::$operator, other.into())
            }
        }
    };
}
pub(super) use operators;
