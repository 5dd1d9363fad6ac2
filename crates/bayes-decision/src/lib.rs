//! From a posterior to a decision.
//!
//! - [`LossTable`] chooses among a few actions; [`Loss`] and [`bayes_action`] give point estimates.
//! - [`Evidence`] and [`BayesFactor`] compare models, and refuse to do so under an improper prior.
//!   [`Stakes`] turns a Bayes factor into a choice; [`Discrepancy`] tests without one.
//! - [`Classes`] and [`Scores`] separate signal from background, and trace the [`Roc`] curve.
//!
//! ```
//! use std::sync::Arc;
//!
//! use bayes_core::dist::Normal;
//! use bayes_decision::{Classes, Stakes};
//!
//! // Helium-3 against helium-4 by mass, when 15% of nuclei are helium-3.
//! let (light, heavy) = (Normal::new(2.81, 0.28)?, Normal::new(3.73, 0.37)?);
//! let accept = Classes::new(Arc::new(light), Arc::new(heavy))?.accept(Stakes::new(0.15)?);
//! assert!((accept.pieces[0].high - 3.0332).abs() < 1e-4);
//! # Ok::<(), bayes_decision::Error>(())
//! ```

mod classes;
mod discrepancy;
mod error;
mod estimate;
mod evidence;
mod loss_table;
mod roc;
mod scores;
mod stakes;

pub use classes::{Acceptance, Classes};
pub use discrepancy::{Discrepancy, Strength};
pub use error::Error;
pub use estimate::{Loss, bayes_action, risk};
pub use evidence::{Average, BayesFactor, Evidence, ln_posterior_odds, model_probabilities};
pub use loss_table::{Decision, LossTable};
pub use roc::{Cut, Roc};
pub use scores::Scores;
pub use stakes::Stakes;
