//! Checks on numbers. Each refuses NaN, and returns the number or an [`Error::Value`] that names it.

use crate::Error;

/// Requires that `holds`; `rule` is worded to follow "must be".
#[inline]
pub fn that(holds: bool, name: &str, rule: &str, value: f64) -> Result<f64, Error> {
    if holds && !value.is_nan() {
        Ok(value)
    } else {
        Err(Error::Value { name: name.into(), rule: rule.into(), value })
    }
}

/// Requires a finite number.
#[inline]
pub fn finite(name: &str, value: f64) -> Result<f64, Error> {
    that(value.is_finite(), name, "a finite number", value)
}

/// Requires `0 < value < ∞`.
#[inline]
pub fn positive(name: &str, value: f64) -> Result<f64, Error> {
    that(value > 0.0 && value.is_finite(), name, "positive and finite", value)
}

/// Requires `0 ≤ value < ∞`.
#[inline]
pub fn non_negative(name: &str, value: f64) -> Result<f64, Error> {
    that(value >= 0.0 && value.is_finite(), name, "finite and not negative", value)
}

/// Requires `0 ≤ value ≤ 1`.
#[inline]
pub fn probability(name: &str, value: f64) -> Result<f64, Error> {
    that((0.0..=1.0).contains(&value), name, "between 0 and 1", value)
}

/// Requires `0 < value < 1`.
#[inline]
pub fn fraction(name: &str, value: f64) -> Result<f64, Error> {
    that(value > 0.0 && value < 1.0, name, "strictly between 0 and 1", value)
}

/// Requires one of 0, 1, 2, …
#[inline]
pub fn whole(name: &str, value: f64) -> Result<f64, Error> {
    that(value >= 0.0 && value.fract() == 0.0, name, "a whole number, zero or more", value)
}

/// Requires that all `values` pass `check`, which is one of the others here.
pub fn each(
    check: impl Fn(&str, f64) -> Result<f64, Error>,
    name: &str,
    values: &[f64],
) -> Result<(), Error> {
    values.iter().try_for_each(|&value| check(name, value).map(drop))
}
