//! The simplest way to write a model.

use super::{Equations, Outputs, Row, Support, Term};
use crate::{Space, autodiff::Real};

/// Independent draws of one quantity, named `x`, from a density or mass that you write.
///
/// Every `Density` is a [`Model`](super::Model). It is normalised numerically and differentiated
/// automatically.
///
/// ```
/// use bayes_core::{
///     Space,
///     autodiff::Real,
///     model::{Density, Likelihood, Support},
/// };
///
/// /// The angular law 3(1 + x²)/8 + ax.
/// struct Asymmetry;
///
/// impl Density for Asymmetry {
///     fn parameters(&self) -> Space {
///         Space::new().bounded("a", -0.75, 0.75)
///     }
///
///     fn support(&self) -> Support {
///         Support::between(-1.0, 1.0)
///     }
///
///     fn ln_density<T: Real>(&self, x: f64, theta: &[T]) -> T {
///         (theta[0] * x + 0.375 * (1.0 + x * x)).ln()
///     }
/// }
///
/// let likelihood = Likelihood::new(&Asymmetry, [0.0, 1.0])?;
/// assert!((likelihood.ln(&[0.25])? - 0.375_f64.ln()).abs() < 1e-12);
/// # Ok::<(), bayes_core::model::Error>(())
/// ```
pub trait Density: Send + Sync {
    /// Returns the parameters, in order of interest.
    fn parameters(&self) -> Space;

    /// Returns the values that the observation can take.
    fn support(&self) -> Support;

    /// Returns ln f(x | θ), up to a constant that may depend on θ.
    ///
    /// Rows are evaluated with vector instructions when this is inlined into the loop over them, so
    /// mark a long one `#[inline(always)]`.
    fn ln_density<T: Real>(&self, x: f64, theta: &[T]) -> T;

    /// Returns lower and upper limits within the support, if they depend on the parameters.
    fn limits<T: Real>(&self, _theta: &[T]) -> Option<[T; 2]> {
        None
    }

    /// Returns the places of any kinks, jumps and narrow peaks: see
    /// [`Model::landmarks`](super::Model::landmarks).
    fn landmarks(&self, _theta: &[f64]) -> Vec<f64> {
        Vec::new()
    }
}

impl<D: Density> Equations for D {
    fn unknowns(&self) -> Space {
        self.parameters()
    }

    fn observations(&self) -> Vec<Term> {
        let term = Term::density("x", self.support());
        let anywhere = vec![0.5; self.parameters().dimension()];
        vec![if self.limits(&anywhere).is_some() { term.with_limits() } else { term }]
    }

    #[inline(always)]
    fn outputs<T: Real>(&self, _term: usize, row: Row, theta: &[T]) -> Outputs<T> {
        let ln_density = self.ln_density(row[0], theta);
        match self.limits(theta) {
            Some([low, high]) => [ln_density, low, high].into(),
            None => [ln_density].into(),
        }
    }

    fn landmarks_of(&self, _term: usize, theta: &[f64], _covariates: &[f64]) -> Vec<f64> {
        self.landmarks(theta)
    }
}
