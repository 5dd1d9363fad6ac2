//! What the Fisher information says about the posterior of a large sample, under any smooth prior.

use bayes_core::{
    Interval,
    dist::MultivariateNormal,
    model::{self, Design},
    quadrature::Quadrature,
};

use crate::{Error, geometry::unconstrained};

/// Returns the normal distribution about `estimate` whose covariance is the inverse of the Fisher
/// information of all the rows there. With the maximum of the likelihood or of the posterior as the
/// estimate, a posterior tends to this. It does so soonest in the [`data_translated`] coordinate.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
///
/// equations!(Count, Space::new().positive("mean"), [Term::family("n", Family::Poisson)], |_, _, theta| [theta[0]]);
///
/// // A hundred counts that average 4.
/// let normal = bayes_priors::normal_approximation(&Design::sized(&Count, Data::new(), 100)?, &[4.0])?;
/// assert!((normal.covariance()[(0, 0)].sqrt() - 0.2).abs() < 1e-12);
/// # Ok::<(), bayes_priors::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::NotRegular`]; [`Error::Unsupported`] unless each parameter has its own range;
/// [`Error::Model`] for an estimate outside the space, or a parameter that is not identified.
pub fn normal_approximation(
    design: &Design,
    estimate: &[f64],
) -> Result<MultivariateNormal, Error> {
    if !design.space().is_box() {
        return Err(Error::Unsupported("each parameter must have its own range".into()));
    }
    require_regular(design, estimate)?;
    let information = design.information(estimate)?.matrix();
    let unidentified = || model::Error::Unidentified {
        parameter: design.space().names().join("` or `"),
        at: model::Point::new(design.space(), estimate),
    };
    // Rounding can leave a singular matrix a tiny pivot.
    let root = information.clone().cholesky().filter(|root| {
        (0..estimate.len()).all(|j| root.l_dirty()[(j, j)] > 1e-6 * information[(j, j)].sqrt())
    });
    Ok(MultivariateNormal::new(
        estimate,
        root.ok_or_else(unidentified)?.inverse().symmetric_part(),
    )?)
}

/// Returns φ(`theta`) − φ(`base`) for φ = ∫√F dθ, in a model of one parameter.
///
/// In φ the likelihood has unit width wherever the data put it, so that they only translate it, and
/// Jeffreys' prior is flat.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
///
/// equations!(Count, Space::new().positive("mean"), [Term::family("n", Family::Poisson)], |_, _, theta| [theta[0]]);
///
/// // For a count, φ = 2√mean.
/// let distance = bayes_priors::data_translated(&Design::new(&Count, Data::new())?, 9.0, 1.0)?;
/// assert!((distance - 4.0).abs() < 1e-8);
/// # Ok::<(), bayes_priors::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::NotRegular`]; [`Error::Model`] for a model of more parameters, a point outside the space,
/// or a model that fails between the two points.
pub fn data_translated(design: &Design, theta: f64, base: f64) -> Result<f64, Error> {
    [theta, base].into_iter().try_for_each(|end| require_regular(design, &[end]))?;
    if theta == base {
        return Ok(0.0);
    }
    let between = Quadrature::over(Interval::new(theta.min(base), theta.max(base)));
    let ln_root =
        |x: f64| design.information(&[x]).map_or(f64::NAN, |information| information.ln_root(0));
    let length =
        between.near(theta.midpoint(base), 0.25 * (theta - base).abs()).ln_integral(ln_root)?.exp();
    Ok(length.copysign(theta - base))
}

fn require_regular(design: &Design, theta: &[f64]) -> Result<(), Error> {
    unconstrained(design.space(), theta)?;
    for (j, name) in design.space().names().iter().enumerate() {
        if !design.is_regular(theta, j)? {
            return Err(Error::NotRegular { parameter: name.clone() });
        }
    }
    Ok(())
}
