#![doc = include_str!("../README.md")]

pub mod autodiff;
pub mod contour;
pub mod dist;
mod error;
pub mod files;
pub mod harmonics;
mod interval;
mod marginal;
pub mod model;
mod patch;
mod posterior;
pub mod quadrature;
pub mod random;
pub mod require;
pub mod simd;
pub mod solve;
mod space;
pub mod special;
pub mod sufficient;
pub mod target;
mod univariate;

pub use error::{Error, Fault, abridged};
pub use interval::Interval;
pub use marginal::{
    Affine, Convergence, CountMixture, Discrete, Intervals, Level, Marginal, Region, Summary,
};
pub use patch::Patch;
pub use posterior::{Check, Detail, Hypothesis, Method, Posterior, PriorLabel, Test};
pub use space::Space;
pub use univariate::{Shape, Univariate};
