//! Targets for samplers. Start at [`LogDensity`], or wrap a closure with [`from_fn`] or
//! [`with_gradient`].

use crate::Space;

/// Why a density could not be evaluated at a point.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The logarithm of a density on ℝⁿ, up to a constant: all that a sampler knows of a problem.
///
/// Each chain works on a clone, so a target may keep scratch space, and should borrow large data.
/// Its value must depend on the point alone.
pub trait LogDensity {
    /// Returns the number of coordinates.
    fn dimension(&self) -> usize;

    /// Tells whether [`ln_density`](Self::ln_density) can give the gradient. If not, it is never
    /// asked to.
    fn has_gradient(&self) -> bool;

    /// Returns the log-density at `x`, which is −∞ outside the support, and overwrites `gradient`
    /// if there is one.
    ///
    /// # Errors
    ///
    /// Whatever prevents the evaluation. A sampler treats it as it does NaN.
    fn ln_density(&mut self, x: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Failure>;
}

/// What a closure may return as its log-density: `f64`, or a `Result` of it.
pub trait Evaluation {
    /// Returns the log-density.
    ///
    /// # Errors
    ///
    /// The closure's own.
    fn into_result(self) -> Result<f64, Failure>;
}

impl Evaluation for f64 {
    #[inline]
    fn into_result(self) -> Result<f64, Failure> {
        Ok(self)
    }
}

impl<E: Into<Failure>> Evaluation for Result<f64, E> {
    #[inline]
    fn into_result(self) -> Result<f64, Failure> {
        self.map_err(Into::into)
    }
}

/// Makes a target without a gradient from a closure that returns the log-density.
///
/// ```
/// use bayes_core::target::{self, LogDensity};
///
/// let mut laplace = target::from_fn(1, |x| -x[0].abs());
/// assert_eq!(laplace.ln_density(&[-2.0], None).unwrap(), -2.0);
/// ```
pub fn from_fn<F, R>(dimension: usize, function: F) -> FromFn<F>
where
    F: FnMut(&[f64]) -> R,
    R: Evaluation,
{
    FromFn { dimension, function }
}

/// Makes a target from a closure that overwrites the gradient and returns the log-density.
///
/// ```
/// use bayes_core::target::{self, LogDensity};
///
/// let mut normal = target::with_gradient(1, |x, gradient| {
///     gradient[0] = -x[0];
///     -0.5 * x[0] * x[0]
/// });
/// let mut gradient = [0.0];
/// assert_eq!(normal.ln_density(&[3.0], Some(&mut gradient)).unwrap(), -4.5);
/// assert_eq!(gradient, [-3.0]);
/// ```
pub fn with_gradient<F, R>(dimension: usize, function: F) -> WithGradient<F>
where
    F: FnMut(&[f64], &mut [f64]) -> R,
    R: Evaluation,
{
    WithGradient { spare: vec![0.0; dimension], function }
}

/// The target that [`from_fn`] makes.
#[derive(Debug, Clone)]
pub struct FromFn<F> {
    dimension: usize,
    function: F,
}

impl<F: FnMut(&[f64]) -> R, R: Evaluation> LogDensity for FromFn<F> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn has_gradient(&self) -> bool {
        false
    }

    fn ln_density(&mut self, x: &[f64], _: Option<&mut [f64]>) -> Result<f64, Failure> {
        (self.function)(x).into_result()
    }
}

/// The target that [`with_gradient`] makes.
#[derive(Debug, Clone)]
pub struct WithGradient<F> {
    /// Takes the gradient when the caller wants none.
    spare: Vec<f64>,
    function: F,
}

impl<F: FnMut(&[f64], &mut [f64]) -> R, R: Evaluation> LogDensity for WithGradient<F> {
    fn dimension(&self) -> usize {
        self.spare.len()
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn ln_density(&mut self, x: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Failure> {
        (self.function)(x, gradient.unwrap_or(&mut self.spare)).into_result()
    }
}

/// A density over the parameters of a [`Space`], seen from its free coordinates.
#[derive(Debug, Clone)]
pub struct Unconstrained<'a, T: ?Sized> {
    space: &'a Space,
    theta: Vec<f64>,
    gradient: Vec<f64>,
    target: Box<T>,
}

impl<'a, T: LogDensity + ?Sized> Unconstrained<'a, T> {
    /// Wraps `target`, which takes the parameters of `space`.
    pub fn new(target: Box<T>, space: &'a Space) -> Self {
        let zeros = vec![0.0; space.dimension()];
        Self { space, theta: zeros.clone(), gradient: zeros, target }
    }
}

impl<T: LogDensity + ?Sized> LogDensity for Unconstrained<'_, T> {
    fn dimension(&self) -> usize {
        self.space.free_dimension()
    }

    fn has_gradient(&self) -> bool {
        self.target.has_gradient()
    }

    fn ln_density(&mut self, u: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Failure> {
        let ln_jacobian = self.space.constrain(u, &mut self.theta);
        let wanted = gradient.is_some().then_some(&mut self.gradient[..]);
        let value = self.target.ln_density(&self.theta, wanted)?;
        if let Some(gradient) = gradient {
            self.space.pull_back(u, &self.theta, &self.gradient, gradient);
        }
        Ok(value + ln_jacobian)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gamma_density_gains_one_power_in_the_logarithm() {
        let space = Space::new().positive("rate");
        let gamma = with_gradient(1, |x, gradient| {
            gradient[0] = 2.0 / x[0] - 1.0;
            2.0 * x[0].ln() - x[0]
        });
        let mut gradient = [0.0];
        let value =
            Unconstrained::new(Box::new(gamma), &space).ln_density(&[0.5], Some(&mut gradient));
        assert!((value.unwrap() - (1.5 - 0.5_f64.exp())).abs() < 1e-15);
        assert!((gradient[0] - (3.0 - 0.5_f64.exp())).abs() < 1e-15);
    }

    #[test]
    fn a_closure_may_fail() {
        let mut target = from_fn(1, |x| if x[0] > 0.0 { Ok(0.0) } else { Err("no solution") });
        assert_eq!(target.ln_density(&[-1.0], None).unwrap_err().to_string(), "no solution");
    }
}
