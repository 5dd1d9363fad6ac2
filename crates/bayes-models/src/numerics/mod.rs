//! Numerical tools that several analyses share.

mod beta_kernel;
pub mod bump;
mod condense;
mod interpolant;
mod mapped;

use bayes_core::{
    Error, Univariate,
    quadrature::{Node, Quadrature},
};

pub use beta_kernel::{BetaKernel, Chances, chances};
pub use condense::{Lagrange, condense};
pub use interpolant::Interpolant;
pub use mapped::{Map, Mapped, ln_cosh};

/// Returns a rule for averaging a predicted count's law over a continuous posterior.
pub fn nodes_of(law: &dyn Univariate) -> Result<Vec<Node>, Error> {
    Ok(Quadrature::like(law).depth(45.0).tabulate(|x| law.ln_pdf(x))?.nodes())
}
