//! Objective priors, derived from a model's own density.
//!
//! Write ln p(x | θ) once, as a [`Density`](bayes_core::model::Density), and ask for its prior:
//!
//! ```
//! use bayes_core::{Space, autodiff::Real, model::{Density, Prior, Support}};
//!
//! struct Decay;
//!
//! impl Density for Decay {
//!     fn parameters(&self) -> Space {
//!         Space::new().positive("rate")
//!     }
//!
//!     fn support(&self) -> Support {
//!         Support::POSITIVE
//!     }
//!
//!     fn ln_density<T: Real>(&self, time: f64, theta: &[T]) -> T {
//!         theta[0] * -time
//!     }
//! }
//!
//! let prior = bayes_priors::reference(&Decay)?;
//! assert_eq!(prior.label().formula, "1/rate");
//! # Ok::<(), bayes_priors::Error>(())
//! ```
//!
//! A [`Recipe`] does the same with covariates, stated priors, expectations and anchors, and picks the
//! route. The other families have a module each:
//!
//! | Module | For |
//! |---|---|
//! | [`invariance`] | Location, scale, and the Haar measures of any group |
//! | [`matching`] | Checking any prior's frequentist coverage |
//! | [`compact`] | The reference prior of two parameters as a limit over compact sets |
//! | [`conjugate`] | Exponential families, and their hyperparameters |
//! | [`discrete`] | Parameters that are whole numbers |

pub mod compact;
pub mod conjugate;
mod derived;
pub mod discrete;
mod error;
mod estimate;
mod factor;
mod formula;
mod geometry;
mod integrate;
pub mod invariance;
pub mod matching;
mod numeric;
mod recipe;
mod reparametrise;
mod tilt;

use bayes_core::model::{Data, Design, Model};

pub use derived::{Derived, Route};
pub use error::Error;
pub use estimate::Estimate;
pub use numeric::Numeric;
pub use recipe::{Kind, Recipe};
pub use reparametrise::{Map, Reparametrised, data_translated};
pub use tilt::Expectation;

/// Returns the reference prior of a model without covariates, for its parameters in their order of
/// interest. This is the prior to use unless there is a reason for another.
///
/// # Errors
///
/// Those of [`Design::new`] and [`Recipe::derive`].
pub fn reference(model: &dyn Model) -> Result<Derived<'_>, Error> {
    Recipe::new(Kind::Reference).derive(&Design::new(model, Data::new())?)
}

/// Returns Jeffreys' prior, √det F, of a model without covariates.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Prior, Term}};
///
/// equations!(
///     Normal,
///     Space::new().real("mean").positive("sd"),
///     [Term::family("x", Family::Normal)],
///     |_, _, theta| [theta[0], theta[1]]
/// );
///
/// assert_eq!(bayes_priors::jeffreys(&Normal)?.label().formula, "sd^(-2)");
/// assert_eq!(bayes_priors::reference(&Normal)?.label().formula, "1/sd");
/// # Ok::<(), bayes_priors::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`Design::new`] and [`Recipe::derive`].
pub fn jeffreys(model: &dyn Model) -> Result<Derived<'_>, Error> {
    Recipe::new(Kind::Jeffreys).derive(&Design::new(model, Data::new())?)
}
