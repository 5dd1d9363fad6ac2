//! How well data with known errors fit a model that has no scatter.

use bayes_core::{Posterior, Univariate, dist::ChiSquared};

/// A χ² that is less likely than this shows that the errors are too small.
const UNLIKELY: f64 = 1e-3;

/// Adds the details `chi2` and `dof`, and a warning if the errors were `trusted` and should not be.
pub(crate) fn report(
    posterior: Posterior,
    chi_squared: f64,
    dof: usize,
    trusted: bool,
) -> Posterior {
    let posterior = posterior.with_detail("chi2", chi_squared).with_detail("dof", dof);
    if trusted && ChiSquared::new(dof as f64).is_ok_and(|law| law.sf(chi_squared) < UNLIKELY) {
        return posterior.with_warning("the points scatter by more than their errors allow, so these intervals are too narrow; fit a scatter");
    }
    posterior
}
