//! Roots and maxima of functions of one variable.
//!
//! The searches fall back on halving a bracket, so they end within a fixed number of steps at any
//! scale from 1e-300 to 1e300, and cannot fail.

mod maximum;
mod root;
mod whole;

pub use maximum::maximum;
pub use root::{rising_root, root};
pub(crate) use whole::{least_whole, least_whole_near};
