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
