//! Changes of variables.

use bayes_core::{
    Interval, PriorLabel, Space,
    autodiff::{Dual, Real},
    model::{self, Mass, Prior},
};
use nalgebra::DMatrix;

use crate::geometry::with_differences;

/// A smooth function from one set of parameters to another.
pub trait Map: Send + Sync {
    /// Returns the parameters that it takes.
    fn domain(&self) -> Space;

    /// Returns the other parameters.
    fn apply<T: Real>(&self, phi: &[T]) -> Vec<T>;
}

/// A prior on θ, as a density in new parameters φ, given a one-to-one [`Map`] from φ to θ.
///
/// ```
/// use bayes_core::{Space, autodiff::Real, model::{Prior, StatedPrior}};
/// use bayes_priors::{Map, Reparametrised};
///
/// struct Lifetime;
///
/// impl Map for Lifetime {
///     fn domain(&self) -> Space {
///         Space::new().positive("lifetime")
///     }
///
///     fn apply<T: Real>(&self, phi: &[T]) -> Vec<T> {
///         vec![phi[0].recip()]
///     }
/// }
///
/// // Flat in the rate is 1/lifetime².
/// let flat = StatedPrior::new(&Space::new().positive("rate")).rest_flat()?;
/// let ln_density = Reparametrised::new(flat, Lifetime).ln_density(&[2.0], None)?;
/// assert!((ln_density.exp() - 0.25).abs() < 1e-15);
/// # Ok::<(), bayes_priors::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Reparametrised<P, M> {
    prior: P,
    map: M,
    ranges: Vec<Interval>,
}

impl<P: Prior, M: Map> Reparametrised<P, M> {
    /// Expresses `prior` in the parameters of `map`'s domain.
    pub fn new(prior: P, map: M) -> Self {
        Self { prior, ranges: map.domain().ranges(), map }
    }
}

impl<P: Prior, M: Map> Prior for Reparametrised<P, M> {
    fn ln_density(&self, phi: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, model::Error> {
        with_differences(&self.ranges, phi, gradient, |phi| {
            let ln_jacobian = ln_jacobian(phi, |phi| self.map.apply(phi))?;
            Ok(self.prior.ln_density(&self.map.apply(phi), None)? + ln_jacobian)
        })
    }

    fn mass(&self) -> Mass {
        self.prior.mass()
    }

    fn label(&self) -> PriorLabel {
        let mut label = self.prior.label();
        label.formula =
            format!("{}, carried over to {}", label.formula, self.map.domain().names().join(", "))
                .into();
        label
    }
}

/// Returns ln |det ∂f/∂x| at `point`.
pub(crate) fn ln_jacobian(
    point: &[f64],
    f: impl Fn(&[Dual<1>]) -> Vec<Dual<1>>,
) -> Result<f64, model::Error> {
    let n = point.len();
    let mut jacobian = DMatrix::zeros(n, n);
    for j in 0..n {
        let seeded =
            point.iter().enumerate().map(|(i, &value)| Dual { value, slopes: [f64::from(i == j)] });
        let image = f(&seeded.collect::<Vec<_>>());
        if image.len() != n {
            return Err(bayes_core::Error::Input(format!(
                "a one-to-one map cannot take {n} values to {}",
                image.len()
            ))
            .into());
        }
        image.iter().enumerate().for_each(|(i, value)| jacobian[(i, j)] = value.slopes[0]);
    }
    Ok(jacobian.lu().u().diagonal().iter().map(|pivot: &f64| pivot.abs().ln()).sum())
}
