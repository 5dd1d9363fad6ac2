//! Ready objective Bayesian analyses, and an engine that fits any model.
//!
//! Each analysis is a builder: the data go to `new`, everything else has a default, and `posterior`
//! checks the input and returns a [`Posterior`].
//!
//! ```
//! use bayes_models::{Level, counts::Rate};
//!
//! // No events in two years limits the rate to 0.96 a year, at 95%.
//! let posterior = Rate::new(0.0).exposure(2.0).posterior()?;
//! let limit = posterior.marginal("rate")?.upper_limit(Level::new(0.95)?);
//! assert!((limit - 0.9604).abs() < 1e-4);
//! # Ok::<(), bayes_models::Error>(())
//! ```

pub mod anisotropy;
pub mod counts;
pub mod coverage;
pub mod engine;
mod error;
pub mod evidence;
pub mod groups;
pub mod hierarchical;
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
