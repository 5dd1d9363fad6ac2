//! Markov chain Monte Carlo that needs no tuning, and refuses draws that cannot be trusted.
//!
//! - [`Sampler`] runs chains on a log-density until they reach an effective sample size.
//! - [`Gibbs`] does the same for full conditionals.
//! - [`Stepper`] moves one chain a draw at a time.
//! - [`Draws`] holds the result, with its [`Diagnostics`], and reads and writes Stan CSV.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

mod density;
mod diagnostics;
mod draws;
mod error;
mod gibbs;
mod joint;
mod kernel;
mod metric;
mod modes;
mod posterior;
mod problem;
mod run;
mod stan;
mod stepper;
mod vector;
mod warmup;

pub use bayes_core::{Interval, Space, random, target};
pub use diagnostics::{Diagnostics, Summary, ess};
pub use draws::Draws;
pub use error::Error;
pub use gibbs::Gibbs;
pub use joint::Target;
pub use kernel::Kernel;
pub use ndarray;
pub use problem::{Mode, Place, Problem};
pub use run::{Checkpoint, Progress, Sampler};
pub use stepper::Stepper;
