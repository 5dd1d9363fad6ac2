//! The error function and the standard normal distribution.

/// ½ ln 2π.
pub const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_8;

/// Returns the error function.
#[inline]
pub fn erf(x: f64) -> f64 {
    xsf::erf(x)
}

/// Returns 1 − erf x.
#[inline]
pub fn erfc(x: f64) -> f64 {
    xsf::erfc(x)
}

/// Returns Φ(z), the probability that a standard normal variable is below `z`.
#[inline]
pub fn normal_cdf(z: f64) -> f64 {
    xsf::ndtr(z)
}

/// Returns ln Φ(z), which stays finite where Φ underflows.
#[inline]
pub fn ln_normal_cdf(z: f64) -> f64 {
    xsf::log_ndtr(z)
}

/// Returns the `z` with Φ(z) = `p`.
#[inline]
pub fn normal_quantile(p: f64) -> f64 {
    xsf::ndtri(p)
}

/// Returns the `z` that has these probabilities on its two sides, from the smaller of them.
#[inline]
pub(crate) fn normal_deviate(below: f64, above: f64) -> f64 {
    if below <= above { normal_quantile(below) } else { -normal_quantile(above) }
}
