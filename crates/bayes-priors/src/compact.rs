//! The ordered reference prior of two parameters, as a limit over compact sets (Berger and Bernardo
//! 1992).
//!
//! This is the definition that [`Recipe`](crate::Recipe) takes a short cut through. The limit may
//! depend on the sets, and for a signal over a background it is flat in the signal, so it is never
//! the default. Only a set's *slices* matter: the range of the second parameter, given the first.
//!
//! ```
//! use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
//!
//! equations!(
//!     Normal,
//!     Space::new().real("mean").positive("sd"),
//!     [Term::family("x", Family::Normal)],
//!     |_, _, theta| [theta[0], theta[1]]
//! );
//!
//! let design = Design::new(&Normal, Data::new())?;
//! let limit = bayes_priors::compact::over_boxes(&design, [3.0, 4.0], [0.0, 1.0])?;
//! assert!((limit.ln_ratio.value.exp() - 0.25).abs() < 1e-6);
//! assert!(!limit.depends_on_sets);
//! # Ok::<(), bayes_priors::Error>(())
//! ```

use bayes_core::{Interval, model::Design, quadrature::Quadrature};

use crate::{Error, Estimate, geometry::Geometry};

const MOST_SETS: u32 = 24;
/// The change in a log-ratio, from one set to the next, at which it has settled.
const SETTLED: f64 = 1e-3;

/// The limit over boxes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limit {
    /// ln π(θ) − ln π(base).
    pub ln_ratio: Estimate,
    /// Whether lopsided boxes gave another limit, or none. Agreement is no proof that all sets agree.
    pub depends_on_sets: bool,
}

/// Takes the limit over boxes in unconstrained coordinates, centred on `base`, that double in width,
/// and again over lopsided ones.
///
/// # Errors
///
/// Those of [`over_sets`].
pub fn over_boxes(design: &Design, theta: [f64; 2], base: [f64; 2]) -> Result<Limit, Error> {
    let geometry = pair(design)?;
    let (range, centre) = (geometry.ranges[1], geometry.coordinates(&base)?[1]);
    let least = 1.0 + (geometry.coordinates(&theta)?[1] - centre).abs();
    let boxes = |[below, above]: [f64; 2]| {
        over_sets(design, theta, base, |set, _| {
            let end =
                |stretch: f64| range.constrain(centre + stretch * least * 2.0_f64.powi(set as i32));
            Interval::new(end(-below), end(above))
        })
    };
    let ln_ratio = boxes([1.0, 1.0])?;
    let differs =
        |shape| !boxes(shape).is_ok_and(|other| (other - ln_ratio).value.abs() < 5.0 * SETTLED);
    Ok(Limit { ln_ratio, depends_on_sets: differs([1.0, 3.0]) || differs([3.0, 1.0]) })
}

/// Returns the limit of ln π(`theta`) − ln π(`base`) over growing sets. `slice(set, first)` is the
/// range of the second parameter in set number 0, 1, 2 and so on.
///
/// # Errors
///
/// Those of [`on_set`], and [`Error::Model`] if the ratio does not settle.
pub fn over_sets(
    design: &Design,
    theta: [f64; 2],
    base: [f64; 2],
    slice: impl Fn(u32, f64) -> Interval,
) -> Result<Estimate, Error> {
    let mut earlier = [f64::NAN, on_set(design, theta, base, |first| slice(0, first))?];
    let mut limit = MOST_SETS;
    for set in 1..MOST_SETS {
        // The sets have outgrown the doubles.
        let Ok(value) = on_set(design, theta, base, |first| slice(set, first)) else {
            limit = set;
            break;
        };
        let error = (value - earlier[1]).abs();
        if error < SETTLED && (earlier[1] - earlier[0]).abs() < 30.0 * SETTLED {
            return Ok(Estimate { value, error });
        }
        earlier = [earlier[1], value];
    }
    let what = "the reference prior over growing sets".into();
    Err(bayes_core::Error::NoConvergence { what, limit: limit as usize }.into())
}

/// Returns ln π(`theta`) − ln π(`base`) on one set, in which `slice(first)` is the range of the second
/// parameter.
///
/// # Errors
///
/// [`Error::Unsupported`] unless the model has two parameters, each with its own range;
/// [`Error::Model`] for a slice that reaches a limit of the space, or a model that fails within it.
pub fn on_set(
    design: &Design,
    theta: [f64; 2],
    base: [f64; 2],
    slice: impl Fn(f64) -> Interval,
) -> Result<f64, Error> {
    let geometry = pair(design)?;
    let ln_prior = |theta: [f64; 2]| -> Result<f64, Error> {
        let (u, Interval { low, high }) = (geometry.coordinates(&theta)?, slice(theta[0]));
        let end = |second: f64| geometry.coordinates(&[theta[0], second]).map(|u| u[1]);
        let within =
            Quadrature::over(Interval::new(end(low)?, end(high)?)).near(u[1], 1.0).tolerance(1e-8);
        let root = |second: f64| {
            geometry.ln_roots(&[u[0], second], 1).map_or(f64::NAN, |roots| roots[0].value)
        };
        let conditional = within.depth(40.0).tabulate(root)?;
        let mut marginal = 0.0;
        for node in conditional.nodes().into_iter().filter(|node| node.weight > 1e-12) {
            marginal += node.weight * geometry.ln_roots(&[u[0], node.x], 0)?[0].value;
        }
        Ok(marginal + geometry.ln_roots(&u, 1)?[0].value
            - conditional.ln_integral()
            - geometry.ln_jacobian(&u))
    };
    Ok(ln_prior(theta)? - ln_prior(base)?)
}

fn pair<'m>(design: &Design<'m>) -> Result<Geometry<'m>, Error> {
    let space = design.space();
    if space.is_box() && space.dimension() == 2 {
        return Ok(Geometry::new(design));
    }
    Err(Error::Unsupported("compact sets are for two parameters, each with its own range".into()))
}
