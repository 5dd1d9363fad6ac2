//! Conjugate priors whose hyperparameters are unknown.

use bayes_core::{
    Interval, Space,
    autodiff::Real,
    model::{Density, Support},
    solve,
    sufficient::{ExponentialFamily, Totals},
};

use super::Conjugate;
use crate::{
    Error, Map,
    geometry::{constrained, unconstrained, with},
};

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
