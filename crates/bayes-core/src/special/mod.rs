//! Special functions, in forms that keep their digits in far tails and at large arguments.
//!
//! No other module calls a library of special functions. Every function returns NaN for an argument
//! outside its domain, and none panics.

mod elementary;
mod gamma;
mod incomplete;
mod normal;

pub use elementary::{
    ln_1m_exp, ln_1p_minus_x, ln_add_exp, ln_ratio, ln_sum_exp, logistic, logit, softplus, xlog1py,
    xlogy,
};
pub use gamma::{
    digamma, ln_beta, ln_choose, ln_factorial, ln_gamma, ln_gamma_ratio, polygamma,
    stirling_remainder, trigamma, trigamma_excess,
};
pub use incomplete::{IncompleteBeta, IncompleteGamma, Tails};
pub use normal::{LN_SQRT_2PI, erf, erfc, ln_normal_cdf, normal_cdf, normal_quantile};
pub(crate) use {
    elementary::polynomial,
    gamma::{digamma_difference, ln_minus_digamma},
    normal::normal_deviate,
};
