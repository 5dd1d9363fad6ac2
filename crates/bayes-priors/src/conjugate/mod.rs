//! Conjugate priors of any exponential family, and three ways to treat their hyperparameters.
//!
//! ```
//! use bayes_core::sufficient::{Standard, Totals};
//! use bayes_priors::conjugate::Conjugate;
//!
//! // Flat in p, then 3 successes in 4 trials: Laplace's rule of succession.
//! let coin = Standard::Binomial { trials: 1.0 };
//! let prior = Conjugate::new(&coin, &[0.0, 0.0])?;
//! let posterior = prior.updated(&Totals::of(&coin, [1.0, 1.0, 0.0, 1.0]));
//! assert!((posterior.ln_predictive(1.0)?.exp() - 4.0 / 6.0).abs() < 1e-9);
//! # Ok::<(), bayes_priors::Error>(())
//! ```

mod compound;

use std::{fmt, sync::OnceLock};

use bayes_core::{
    PriorLabel, Space,
    autodiff::chain,
    model::{self, Mass, Prior},
    require,
    sufficient::{ExponentialFamily, Totals},
};
pub use compound::{Compound, Maximum};

use crate::{
    Error,
    geometry::{constrained, with_differences},
    integrate::Section,
};

/// π(θ | τ) ∝ g(θ)^τ₀ exp Σ φⱼ(θ) τⱼ, for the family f(x) g(θ) exp Σ φⱼ(θ) hⱼ(x).
///
/// τ₀ counts imagined observations and the τⱼ are their statistics, so data simply add to them. The
/// density is normalised, by quadrature, if it is proper and has one or two parameters.
#[derive(Clone)]
pub struct Conjugate<'f> {
    family: &'f dyn ExponentialFamily,
    space: Space,
    tau: Vec<f64>,
    ln_integral: OnceLock<Result<f64, Error>>,
}

impl<'f> Conjugate<'f> {
    /// Returns the prior with hyperparameters `tau`: τ₀, and then one for each statistic.
    ///
    /// # Errors
    ///
    /// [`Error::Model`] for too many or too few, or one that is not finite.
    pub fn new(family: &'f dyn ExponentialFamily, tau: &[f64]) -> Result<Self, Error> {
        let space = family.space();
        space.check()?;
        let wanted =
            1 + family.natural(&constrained(&space, &vec![0.0; space.free_dimension()])).len();
        if tau.len() != wanted {
            let message =
                format!("this family has {wanted} hyperparameters, but got {}", tau.len());
            return Err(bayes_core::Error::Input(message).into());
        }
        require::each(require::finite, "each hyperparameter", tau)?;
        Ok(Self { family, space, tau: tau.to_vec(), ln_integral: OnceLock::new() })
    }

    /// Returns the hyperparameters.
    pub fn tau(&self) -> &[f64] {
        &self.tau
    }

    /// Returns the posterior after `data`.
    #[must_use]
    pub fn updated(&self, data: &Totals) -> Self {
        let mut tau = self.tau.clone();
        tau.iter_mut()
            .zip([&data.count].into_iter().chain(&data.sums))
            .for_each(|(tau, more)| *tau += more);
        Self { family: self.family, space: self.space.clone(), tau, ln_integral: OnceLock::new() }
    }

    /// Returns the logarithm of the marginal likelihood of `data`.
    ///
    /// # Errors
    ///
    /// [`Error::ImproperPrior`] unless the prior is normalised.
    pub fn ln_marginal(&self, data: &Totals) -> Result<f64, Error> {
        let before = self.ln_integral()?;
        if data.ln_base == f64::NEG_INFINITY {
            return Ok(data.ln_base);
        }
        Ok(data.ln_base + self.updated(data).ln_integral()? - before)
    }

    /// Returns the logarithm of the density of one more observation, `x`.
    ///
    /// # Errors
    ///
    /// Those of [`ln_marginal`](Self::ln_marginal).
    pub fn ln_predictive(&self, x: f64) -> Result<f64, Error> {
        self.ln_marginal(&Totals::of(self.family, [x]))
    }

    /// The functions of θ that the hyperparameters multiply.
    fn features(&self, theta: &[f64]) -> impl Iterator<Item = f64> {
        [self.family.ln_normaliser(theta)].into_iter().chain(self.family.natural(theta))
    }

    fn ln_kernel(&self, theta: &[f64]) -> f64 {
        self.features(theta).zip(&self.tau).map(|(feature, &tau)| chain(tau, feature)).sum()
    }

    fn section(&self) -> Result<Section<'_>, Error> {
        let dimension = self.space.free_dimension();
        let ln_f = |u: &[f64]| {
            let mut theta = vec![0.0; self.space.dimension()];
            Ok(self.space.constrain(u, &mut theta) + self.ln_kernel(&theta))
        };
        Section::new(&self.space, (0..dimension).collect(), vec![0.0; dimension], Box::new(ln_f))
    }

    fn ln_integral(&self) -> Result<f64, Error> {
        self.ln_integral.get_or_init(|| self.section()?.ln_integral()).clone()
    }
}

impl Prior for Conjugate<'_> {
    fn ln_density(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, model::Error> {
        let ln_kernel = with_differences(&self.space.ranges(), theta, gradient, |theta| {
            Ok(self.ln_kernel(theta))
        })?;
        Ok(ln_kernel - self.ln_integral().unwrap_or(0.0))
    }

    fn mass(&self) -> Mass {
        if self.ln_integral().is_ok() { Mass::Normalised } else { Mass::Improper }
    }

    fn label(&self) -> PriorLabel {
        let mut label = PriorLabel::proper("conjugate", format!("{self:?}"));
        label.proper = self.mass() != Mass::Improper;
        label
    }
}

impl fmt::Debug for Conjugate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "g^τ₀ exp(φ·τ) with τ = {:?}", self.tau)
    }
}
