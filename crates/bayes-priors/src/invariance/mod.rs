//! Priors from symmetry: the Haar measures of a group that maps the model to itself.
//!
//! When the parameters are the group's own coordinates, the *right* measure gives credible sets
//! exact frequentist coverage, and the *left* one is Jeffreys' prior. A location has the flat prior
//! of [`Translation`], a scale the 1/σ of [`Scaling`], and the two together that of [`Affine`]:
//!
//! ```
//! use bayes_core::model::Prior;
//! use bayes_priors::invariance::{Affine, Haar};
//!
//! let at = |prior: Haar<Affine>| prior.ln_density(&[7.0, 4.0], None).map(f64::exp);
//! assert!((at(Haar::right(Affine)?)? - 1.0 / 4.0).abs() < 1e-15);
//! assert!((at(Haar::left(Affine)?)? - 1.0 / 16.0).abs() < 1e-15);
//! # Ok::<(), bayes_priors::Error>(())
//! ```
//!
//! For other coordinates, use [`Reparametrised`](crate::Reparametrised).

mod groups;

use bayes_core::{
    Interval, PriorLabel, Space,
    autodiff::{Dual, Real},
    model::{self, Data, Design, Likelihood, Mass, Model, Prior},
    random,
};
pub use groups::{Affine, PlaneRotation, Rotation, Scaling, Translation, Triangular};
use rand::{Rng, RngExt};

use crate::{
    Error,
    geometry::{constrained, with_differences},
    reparametrise::ln_jacobian,
};

/// Random points at which a rule is checked.
const TRIALS: u64 = 20;
const TOLERANCE: f64 = 1e-7;

/// A continuous group that acts on observations, such that (g∘h)·x = g·(h·x).
pub trait Group: Send + Sync {
    /// Returns the coordinates of its elements.
    fn coordinates(&self) -> Space;

    /// Returns the element that changes nothing.
    fn identity(&self) -> Vec<f64>;

    /// Returns g∘h.
    fn compose<T: Real>(&self, g: &[T], h: &[T]) -> Vec<T>;

    /// Returns g·x, or nothing for an `x` of a dimension on which the group does not act.
    fn act<T: Real>(&self, g: &[f64], x: &[T]) -> Vec<T>;

    /// Tells whether the group is compact, so that its Haar measure is finite.
    fn is_compact(&self) -> bool {
        false
    }
}

/// A Haar measure, as a density in the group's coordinates, derived from its composition law.
#[derive(Debug, Clone)]
pub struct Haar<G> {
    group: G,
    is_right: bool,
    ranges: Vec<Interval>,
}

impl<G: Group> Haar<G> {
    /// Returns the measure that composing on the right leaves unchanged. This is the one to use.
    ///
    /// # Errors
    ///
    /// [`Error::NotInvariant`] if the law is not associative, or the identity is not one.
    pub fn right(group: G) -> Result<Self, Error> {
        check_law(&group)?;
        Ok(Self { ranges: group.coordinates().ranges(), group, is_right: true })
    }

    /// Returns the measure that composing on the left leaves unchanged.
    ///
    /// # Errors
    ///
    /// Those of [`right`](Self::right).
    pub fn left(group: G) -> Result<Self, Error> {
        Ok(Self { is_right: false, ..Self::right(group)? })
    }
}

impl<G: Group> Prior for Haar<G> {
    fn ln_density(&self, g: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, model::Error> {
        with_differences(&self.ranges, g, gradient, |g| {
            let g: Vec<Dual<1>> = g.iter().map(|&g| g.into()).collect();
            let composed = |h: &[Dual<1>]| {
                if self.is_right { self.group.compose(h, &g) } else { self.group.compose(&g, h) }
            };
            Ok(-ln_jacobian(&self.group.identity(), composed)?)
        })
    }

    fn mass(&self) -> Mass {
        if self.group.is_compact() { Mass::Proper } else { Mass::Improper }
    }

    fn label(&self) -> PriorLabel {
        let (name, product) =
            if self.is_right { ("right-haar", "h∘g") } else { ("left-haar", "g∘h") };
        let mut label =
            PriorLabel::proper(name, format!("1/|det ∂({product})/∂h| at the identity"));
        label.proper = self.group.is_compact();
        label
    }
}

/// Checks at random points that `group` maps `model` to itself: p(g·x | g·θ) |∂(g·x)/∂x| = p(x | θ).
///
/// `act_on_parameters` gives g·θ. If the parameters are the group's coordinates, that is
/// [`compose`](Group::compose). If the group cannot reach every θ, it fixes the prior only along its
/// orbits.
///
/// # Errors
///
/// [`Error::NotInvariant`], with the rule that fails; [`Error::Unsupported`] unless the model has a
/// single term; [`Error::Model`] if it has covariates, or cannot be simulated.
pub fn check(
    group: &impl Group,
    model: &dyn Model,
    act_on_parameters: impl Fn(&[f64], &[f64]) -> Vec<f64>,
) -> Result<(), Error> {
    check_law(group)?;
    let design = Design::new(model, Data::new())?;
    let [term] = design.terms() else {
        return Err(Error::Unsupported("invariance is checked for models of one term".into()));
    };
    let names = || term.observed.iter().map(|(name, _)| name);
    let ln_density = |x: &[f64], theta: &[f64]| {
        let data = names().zip(x).fold(Data::new(), |data, (name, &x)| data.number(name, x));
        Likelihood::new(model, data)?.ln(theta)
    };
    for trial in 0..TRIALS {
        let rng = &mut random::stream(random::DEFAULT_SEED, trial);
        let [g, h] = [(); 2].map(|()| anywhere(&group.coordinates(), rng));
        let theta = anywhere(design.space(), rng);
        let data = design.simulate(&theta, rng)?;
        let x: Vec<f64> = names().filter_map(|name| data.get(name)?.first().copied()).collect();
        let acts =
            agree(&group.act(&group.compose(&g, &h), &x), &group.act(&g, &group.act(&h, &x)));
        require(acts, "the rule (g∘h)·x = g·(h·x)", &g)?;
        // An image outside the support or the space is a failure of invariance too.
        let moved =
            ln_density(&group.act(&g, &x), &act_on_parameters(&g, &theta)).unwrap_or(f64::NAN);
        let is_invariant =
            agree(&[moved + ln_jacobian(&x, |x| group.act(&g, x))?], &[ln_density(&x, &theta)?]);
        require(is_invariant, "the model's invariance under the group", &g)?;
    }
    Ok(())
}

fn check_law(group: &impl Group) -> Result<(), Error> {
    let (space, identity) = (group.coordinates(), group.identity());
    space.check()?;
    (0..TRIALS).try_for_each(|trial| {
        let rng = &mut random::stream(random::DEFAULT_SEED, trial);
        let [g, h, k] = [(); 3].map(|()| anywhere(&space, rng));
        let is_neutral =
            agree(&group.compose(&identity, &g), &g) && agree(&group.compose(&g, &identity), &g);
        require(is_neutral, "the rule e∘g = g∘e = g", &g)?;
        let associates = agree(
            &group.compose(&group.compose(&g, &h), &k),
            &group.compose(&g, &group.compose(&h, &k)),
        );
        require(associates, "the rule (g∘h)∘k = g∘(h∘k)", &g)
    })
}

fn anywhere(space: &Space, rng: &mut dyn Rng) -> Vec<f64> {
    let u: Vec<f64> = (0..space.free_dimension()).map(|_| rng.random_range(-1.0..1.0)).collect();
    constrained(space, &u)
}

fn agree(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= TOLERANCE * (1.0 + b.abs()))
}

fn require(holds: bool, rule: &'static str, at: &[f64]) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::NotInvariant { rule, at: at.to_vec() }) }
}
