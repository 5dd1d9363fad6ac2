//! What all commands share: their options, batches, and the way from a posterior to the output.
//!
//! An analysis flattens [`Options`] into its arguments, and then:
//!
//! ```text
//! let run = self.options.start("ratio")?;
//! let table = run.table(&self.file)?;
//! …
//! run.analyse(|ask| Ok(model.prior(ask.prior()).posterior()?))?.picture(|posterior| …)?.print()
//! ```
//!
//! A command whose result is no posterior flattens [`Common`], and gives [`Session::print`] a
//! [`Document`](crate::output::Document).

mod batch;
mod files;
mod options;
mod progress;
mod results;
mod run;
mod session;

pub use batch::{Batch, Number, Wanted};
pub use options::{Common, Levels, Options, Predict, PredictAt, Randomness, Tests};
pub use progress::Bar;
pub use results::Results;
pub use run::{Ask, Run};
pub use session::Session;
