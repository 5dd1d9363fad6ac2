//! Single draws from the laws that replicates and predictions need.

use bayes_core::{
    Univariate,
    dist::{Family, Poisson},
    random::Stream,
};
use rand::RngExt;
use rand_distr::StandardNormal;

/// Draws a Poisson count of the given mean, which may be zero.
pub fn count(mean: f64, rng: &mut Stream) -> f64 {
    Poisson::new(mean).map_or(mean, |law| law.draw(rng))
}

/// Draws a gamma variable of rate 1.
pub fn gamma(shape: f64, rng: &mut Stream) -> f64 {
    Family::Gamma.draw(&[shape, 1.0], rng)
}

/// Draws a normal variable, whose `sd` may be zero.
#[inline]
pub fn normal(mean: f64, sd: f64, rng: &mut Stream) -> f64 {
    mean + sd * standard_normal(rng)
}

#[inline]
pub fn standard_normal(rng: &mut Stream) -> f64 {
    rng.sample(StandardNormal)
}
