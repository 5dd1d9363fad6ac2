#![doc = include_str!("../README.md")]

pub mod anisotropy;
pub mod counts;
pub mod coverage;
mod draw;
pub mod engine;
mod error;
pub mod evidence;
pub mod groups;
pub mod hierarchical;
mod misfit;
mod numerics;
mod prior_choice;
pub mod regression;
pub mod samples;
mod sampling;
pub mod sources;
mod stated;
#[cfg(test)]
mod testing;
pub mod unfolding;

pub use bayes_core::{Level, Marginal, Posterior};
pub use engine::fit;
pub use error::Error;
pub use prior_choice::PriorChoice;
pub use sampling::Sampling;
