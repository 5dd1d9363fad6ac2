//! Numerical tools that several analyses share.

mod interpolant;
mod mapped;

pub use interpolant::Interpolant;
pub use mapped::{Map, Mapped, ln_cosh};
