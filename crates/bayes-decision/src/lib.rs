#![doc = include_str!("../README.md")]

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
pub use discrepancy::{Discrepancy, Strength, divergence, intrinsic_distance};
pub use error::Error;
pub use estimate::{Loss, bayes_action, risk};
pub use evidence::{Average, BayesFactor, Evidence, ln_posterior_odds, model_probabilities};
pub use loss_table::{Decision, LossTable};
pub use roc::{Cut, Roc};
pub use scores::Scores;
pub use stakes::Stakes;
