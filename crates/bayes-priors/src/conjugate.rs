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

use std::{fmt, sync::OnceLock};

use bayes_core::{
    Interval, PriorLabel, Space,
    autodiff::{Real, chain},
    model::{self, Density, Mass, Prior, Support},
    solve,
    sufficient::{ExponentialFamily, Totals},
};

use crate::{
    Error, Map,
    geometry::{constrained, unconstrained, with, with_differences},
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
            return Err(bayes_core::Error::Inconsistent(message).into());
        }
        tau.iter()
            .try_for_each(|&tau| bayes_core::require::finite("a hyperparameter", tau).map(drop))?;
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
    /// [`Error::Improper`] unless the prior is normalised.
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

/// The model m(x | η) = ∫ p(x | θ) π(θ | τ(η)) dθ, in which each observation has its own θ and the
/// hyperparameters are unknown. A [`Map`] gives τ from the unknowns η.
///
/// It is a [`Density`], so its [`reference`](crate::reference) prior is a hyperprior, and it can be
/// fitted under that or a stated one. The third way is [`empirical_bayes`](Self::empirical_bayes).
pub struct Compound<'f, M> {
    family: &'f dyn ExponentialFamily,
    support: Support,
    map: M,
}

/// Where the marginal likelihood is greatest.
#[derive(Debug, Clone, PartialEq)]
pub enum Maximum {
    /// At these unknowns. Fixing them there ignores their uncertainty.
    At(Vec<f64>),
    /// At a limit of the space, as for counts whose variance is no more than their mean.
    Unbounded,
}

impl<'f, M: Map> Compound<'f, M> {
    /// Describes observations in `support`. Every η must give a proper prior.
    pub fn new(family: &'f dyn ExponentialFamily, support: Support, map: M) -> Self {
        Self { family, support, map }
    }

    /// Returns the conjugate prior that `eta` selects.
    ///
    /// # Errors
    ///
    /// Those of [`Conjugate::new`].
    pub fn prior(&self, eta: &[f64]) -> Result<Conjugate<'f>, Error> {
        Conjugate::new(self.family, &self.map.apply(eta))
    }

    /// Maximises the marginal likelihood of `groups`, each with its own θ, over one or two unknowns.
    /// A maximum more than 10 from `start`, in unconstrained coordinates, counts as unbounded.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for more unknowns; those of [`Conjugate::ln_marginal`] at `start`.
    pub fn empirical_bayes(&self, groups: &[Totals], start: &[f64]) -> Result<Maximum, Error> {
        const REACH: f64 = 10.0;
        let space = self.map.domain();
        let start = unconstrained(&space, start)?;
        if start.len() > 2 {
            return Err(Error::Unsupported("empirical Bayes is for one or two unknowns".into()));
        }
        let ln_marginal = |u: &[f64]| -> Result<f64, Error> {
            let prior = self.prior(&constrained(&space, u))?;
            groups.iter().map(|group| prior.ln_marginal(group)).sum()
        };
        ln_marginal(&start)?;
        let objective = |u: &[f64]| ln_marginal(u).unwrap_or(f64::NAN);
        let (best, height) =
            climb(&start, &(0..start.len()).collect::<Vec<_>>(), 1.2 * REACH, &objective);
        // A ridge that runs off to a limit is too flat for the search to follow it all the way.
        let rivals = |j: usize| {
            let others: Vec<usize> = (0..start.len()).filter(|&k| k != j).collect();
            [-1.0, 1.0].into_iter().any(|step| {
                climb(&with(&best, j, best[j] + step), &others, REACH, &objective).1 > height - 1e-6
            })
        };
        let is_unbounded =
            (0..start.len()).any(|j| (best[j] - start[j]).abs() > REACH || rivals(j));
        Ok(if is_unbounded { Maximum::Unbounded } else { Maximum::At(constrained(&space, &best)) })
    }
}

/// Maximises `f` over the coordinates `over`, within `reach` of `start`.
fn climb(start: &[f64], over: &[usize], reach: f64, f: &dyn Fn(&[f64]) -> f64) -> (Vec<f64>, f64) {
    let [j, ref rest @ ..] = *over else { return (start.to_vec(), f(start)) };
    let profile = |u: f64| climb(&with(start, j, u), rest, 2.0 * reach, f);
    profile(
        solve::maximum(Interval::new(start[j] - reach, start[j] + reach), start[j], 1e-5, |u| {
            profile(u).1
        })
        .0,
    )
}

impl<M: Map> Density for Compound<'_, M> {
    fn parameters(&self) -> Space {
        self.map.domain()
    }

    fn support(&self) -> Support {
        self.support
    }

    fn ln_density<T: Real>(&self, x: f64, eta: &[T]) -> T {
        let (tau, data) = (self.map.apply(eta), Totals::of(self.family, [x]));
        if data.ln_base == f64::NEG_INFINITY {
            return data.ln_base.into();
        }
        let values: Vec<f64> = tau.iter().map(|tau| tau.value()).collect();
        let Ok(posterior) = Conjugate::new(self.family, &values).map(|prior| prior.updated(&data))
        else {
            return f64::NAN.into();
        };
        let Ok(Ok(rule)) = posterior.section().map(|section| section.weighted(&|_| 0.0)) else {
            return f64::NAN.into();
        };
        // The derivative of the integral's logarithm in each τ is the posterior mean of its feature.
        let mut means = vec![0.0; tau.len()];
        for (theta, weight) in &rule.nodes {
            means
                .iter_mut()
                .zip(posterior.features(theta))
                .for_each(|(mean, feature)| *mean += weight * feature);
        }
        tau.into_iter().zip(means).map(|(tau, mean)| (tau - tau.value()) * mean).sum::<T>()
            + data.ln_base
            + rule.ln_total
    }
}
