//! The incomplete gamma and beta functions, and their inverses.
//!
//! Each is a *kernel*, the density of ln x or of the log-odds, times a factor of ordinary size. The
//! kernel comes from deviances about its peak (Loader 2000), so nothing cancels at large shapes.

mod beta;
mod expansions;
mod gamma;
mod inverse;
mod tails;

pub use beta::IncompleteBeta;
pub use gamma::IncompleteGamma;
pub use tails::Tails;
