//! Analyses of counted events. Counts need not be whole.

mod beta_products;
mod categories;
mod efficiency;
mod excess;
mod rate;
mod ratio;

pub use categories::Categories;
pub use efficiency::Efficiency;
pub use rate::Rate;
pub use ratio::Ratio;

/// Refuses to predict a count of about this `size` if doubles cannot tell such whole numbers apart.
pub(crate) fn require_countable(size: f64) -> Result<f64, bayes_core::Error> {
    bayes_core::require::that(size <= 1e15, "the size of a predicted count", "at most 1e15", size)
}
