//! The entry point: what prior is wanted. Start at [`Recipe`].

use std::sync::Arc;

use bayes_core::model::{Design, StatedPrior};

use crate::{
    Derived, Error, Expectation, Kind, Route,
    geometry::Geometry,
    routes::{Problem, irregular},
};

/// How to make the prior of a model: stated priors for some parameters, a [`Kind`] for the rest,
/// and any [`Expectation`]s.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Data, Design, Term}};
/// use bayes_priors::{Error, Kind, Recipe};
///
/// equations!(
///     OnOff,
///     Space::new().positive("signal").positive("background"),
///     ["on", "off"].map(|name| Term::family(name, Family::Poisson)),
///     |term, _, theta| [if term == 0 { theta[0] + theta[1] } else { theta[1] }]
/// );
///
/// let design = Design::new(&OnOff, Data::new())?;
/// let recipe = Recipe::new(Kind::Reference);
/// assert_eq!(recipe.derive(&design).err(), Some(Error::NeedsAnchor));
///
/// // Anchored at a background of 2, the signal's prior is (signal + 4)^(-1/2).
/// let prior = recipe.derive_at(&design, &[5.0, 2.0])?;
/// let ratio = prior.ln_ratio(&[12.0, 2.0], &[5.0, 2.0])?.value.exp();
/// assert!((ratio - 0.75).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Recipe {
    kind: Kind,
    stated: Option<StatedPrior>,
    expectations: Vec<Expectation>,
}

impl Recipe {
    /// Derives a prior of this kind for every parameter.
    pub fn new(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Keeps these priors, and derives one only for the other parameters, given the stated ones.
    pub fn stated(self, stated: StatedPrior) -> Self {
        Self { stated: Some(stated), ..self }
    }

    /// Tilts the prior as little as possible, so that it has this expectation too.
    pub fn expecting(mut self, expectation: Expectation) -> Self {
        self.expectations.push(expectation);
        self
    }

    /// Returns the kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Returns the stated priors, if any were given.
    pub fn stated_prior(&self) -> Option<&StatedPrior> {
        self.stated.as_ref()
    }

    /// Derives the prior for an experiment, without reference to its outcome.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsAnchor`] if there is no such prior, and otherwise as
    /// [`derive_at`](Self::derive_at).
    pub fn derive<'m>(&self, design: &Design<'m>) -> Result<Derived<'m>, Error> {
        self.build(design, None)
    }

    /// Derives the prior, anchored at the parameters `anchor` if it has to be. Any other prior is
    /// only tabulated there. A fit anchors at the highest mode, in unconstrained coordinates, of
    /// likelihood × stated priors × [√det F](Self::ln_root_information).
    ///
    /// # Errors
    ///
    /// [`Error::Model`] for a parameter that is not identified, a density that is negative or cannot
    /// be normalised, or an anchor outside the space; [`Error::NotRegular`];
    /// [`Error::Infeasible`] expectations; [`Error::Unsupported`] for stated priors on a simplex,
    /// a ball or an ordered vector beside derived ones.
    pub fn derive_at<'m>(&self, design: &Design<'m>, anchor: &[f64]) -> Result<Derived<'m>, Error> {
        self.build(design, Some(anchor))
    }

    /// Returns ½ ln det F at `theta`, over the parameters that have no stated prior, or 0 if one of
    /// them is not regular.
    ///
    /// # Errors
    ///
    /// [`Error::Model`] if F is singular there, or cannot be computed.
    pub fn ln_root_information(&self, design: &Design, theta: &[f64]) -> Result<f64, Error> {
        let (geometry, _) = self.geometry(design)?;
        let u = geometry.coordinates(theta)?;
        match geometry.ln_volume(&u) {
            Ok(volume) => Ok(volume.value - geometry.ln_jacobian(&u)),
            Err(_) if matches!(irregular(&geometry, &u), Ok(Some(_))) => Ok(0.0),
            Err(error) => Err(error.into()),
        }
    }

    fn geometry<'m>(&self, design: &Design<'m>) -> Result<(Geometry<'m>, StatedPrior), Error> {
        let space = design.space();
        let mut stated = self.stated.clone().unwrap_or_else(|| StatedPrior::new(space));
        if stated.space() != space {
            return Err(Error::Unsupported(
                "the stated priors are for other parameters than the model's".into(),
            ));
        }
        if self.kind == Kind::Flat {
            stated = stated.rest_flat()?;
        }
        let (mut geometry, unstated) = (Geometry::new(design), stated.unstated());
        if space.is_box() || unstated.is_empty() {
            geometry.derived = unstated;
        } else if unstated.len() < space.dimension() {
            let message = "with a simplex, a ball or an ordered vector, state the priors of all parameters or of none";
            return Err(Error::Unsupported(message.into()));
        }
        Ok((geometry, stated))
    }

    fn build<'m>(&self, design: &Design<'m>, anchor: Option<&[f64]>) -> Result<Derived<'m>, Error> {
        let (geometry, stated) = self.geometry(design)?;
        let geometry = Arc::new(geometry);
        let (route, factors) = if geometry.derived.is_empty() {
            let is_flat = self.stated.as_ref().is_none_or(|stated| !stated.unstated().is_empty());
            (
                if is_flat && geometry.dimension() > 0 { Route::Flat } else { Route::Stated },
                Vec::new(),
            )
        } else {
            let anchor = anchor.map(|theta| geometry.coordinates(theta)).transpose()?;
            Problem { geometry: &geometry, stated: &stated, anchor: anchor.as_deref() }
                .solve(self.kind)?
        };
        Derived::new(self.kind, route, geometry, stated, factors).tilted(&self.expectations)
    }
}

impl From<Kind> for Recipe {
    fn from(kind: Kind) -> Self {
        Self::new(kind)
    }
}
