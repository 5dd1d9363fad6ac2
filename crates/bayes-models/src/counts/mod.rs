//! Analyses of counted events. Counts need not be whole.

mod beta_products;
mod categories;
mod efficiency;
mod excess;
mod rate;
mod ratio;

use bayes_core::{Univariate, dist::Poisson, random::Stream};

pub use categories::Categories;
pub use efficiency::Efficiency;
pub use rate::Rate;
pub use ratio::Ratio;

/// Draws a count of the given mean, which may be zero.
pub(crate) fn draw_count(mean: f64, rng: &mut Stream) -> f64 {
    Poisson::new(mean).map_or(mean, |law| law.draw(rng))
}
