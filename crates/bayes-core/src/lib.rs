//! The ideas that every part of `bayes` shares.

pub mod autodiff;
pub mod dist;
mod error;
mod interval;
pub mod model;
pub mod random;
pub mod simd;
pub mod solve;
mod space;
pub mod special;
pub mod sufficient;
pub mod target;
mod univariate;

pub use error::{Error, Fault, require};
pub use interval::Interval;
pub use space::Space;
pub use univariate::{Shape, Univariate};
