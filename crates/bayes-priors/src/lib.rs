#![doc = include_str!("../README.md")]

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
mod kind;
mod large_sample;
pub mod matching;
mod numeric;
mod recipe;
mod reparametrise;
mod routes;
mod tilt;

use bayes_core::model::{Data, Design, Model};

pub use derived::Derived;
pub use error::Error;
pub use estimate::Estimate;
pub use kind::Kind;
pub use large_sample::{data_translated, normal_approximation};
pub use numeric::Numeric;
pub use recipe::Recipe;
pub use reparametrise::{Map, Reparametrised};
pub use routes::Route;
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
