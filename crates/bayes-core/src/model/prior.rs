//! What every prior can tell.

use super::Error;
use crate::PriorLabel;

/// What is known of a prior's integral. The order is that of falling usefulness for evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mass {
    /// It is one.
    Normalised,
    /// It is finite, but has not been divided out.
    Proper,
    /// It is infinite, or has not been shown to be finite.
    Improper,
}

/// A density over the parameters of a model.
pub trait Prior: Send + Sync {
    /// Returns ln π(θ), and overwrites the `gradient` if one is asked for. The gradient may be
    /// approximate, which leaves Hamiltonian sampling exact.
    ///
    /// # Errors
    ///
    /// [`Error::Prior`] where the density is negative or undefined. A derived prior also fails
    /// where its model does.
    fn ln_density(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Error>;

    /// Returns what is known of the integral.
    fn mass(&self) -> Mass;

    /// Returns the name, the formula and the source.
    fn label(&self) -> PriorLabel;
}
