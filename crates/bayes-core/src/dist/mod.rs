//! Probability distributions.
//!
//! Each distribution of one quantity is a small struct that implements [`Univariate`], rand's
//! `Distribution<f64>` and statrs' traits. [`Family`] names those that a model can use, and adds
//! their scores and Fisher information.
//!
//! ```
//! use bayes_core::{Univariate, dist::{Gamma, Named}};
//!
//! let limit = Gamma::new(0.5, 1.0)?.upper_quantile(0.05);
//! assert!((limit - 1.920_729_410_347_063).abs() < 1e-13);
//!
//! let prior: Named = "gamma(1/2, 1)".parse()?;
//! assert_eq!(prior.distribution()?.upper_quantile(0.05), limit);
//! # Ok::<(), bayes_core::Error>(())
//! ```
//!
//! [`Univariate`]: crate::Univariate

mod beta;
mod beta_binomial;
mod counts;
mod exponential;
mod family;
mod gamma;
mod law;
mod multivariate;
mod named;
mod normal;
mod student;
mod uniform;

pub use beta::{Beta, BetaPrime, F};
pub use beta_binomial::BetaBinomial;
pub use counts::{Bernoulli, Binomial, NegativeBinomial, Poisson};
pub use exponential::{Exponential, Laplace, Pareto, Weibull};
pub use family::{Argument, Domain, Family, MAX_ARGUMENTS, Score};
pub use gamma::{ChiSquared, Gamma, InverseGamma};
pub use multivariate::{
    Dirichlet, GeneralisedDirichlet, Multinomial, MultivariateNormal, MultivariateStudent,
};
pub use named::{Named, parse_number};
pub use normal::{LogNormal, Normal};
pub use student::{Cauchy, Student};
pub use uniform::Uniform;
