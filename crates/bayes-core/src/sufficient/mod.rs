//! Sufficient statistics: summaries that keep all that a sample says about a model's parameters.
//!
//! Each takes values one at a time in constant memory, and two of a kind can be merged.

mod co_moments;
mod exponential_family;
mod moments;
mod triangle;

pub use co_moments::CoMoments;
pub use exponential_family::{ExponentialFamily, Standard, Totals};
pub use moments::Moments;
pub use triangle::Triangle;
