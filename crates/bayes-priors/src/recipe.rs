//! The entry point: what kind of prior is wanted, and the choice of a route to it.

use std::{fmt, str::FromStr, sync::Arc};

use bayes_core::model::{self, Design, StatedPrior};
use nalgebra::DMatrix;

use crate::{
    Derived, Error, Estimate, Expectation, Numeric, Route,
    factor::{Exact, Factor},
    geometry::{self, Geometry},
    matching,
};

/// The principle by which a prior is derived.
///
/// On a simplex, a ball or an ordered vector, the order of interest is that of the unconstrained
/// coordinates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// The prior that lets the data say the most about each parameter, in order of interest.
    #[default]
    Reference,
    /// √det F, which treats all parameters alike.
    Jeffreys,
    /// A prior whose limits on the first parameter have frequentist coverage to second order.
    Matching,
    /// Constant in the parameters as they are written.
    Flat,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Reference, Self::Jeffreys, Self::Matching, Self::Flat];
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reference => "reference",
            Self::Jeffreys => "jeffreys",
            Self::Matching => "matching",
            Self::Flat => "flat",
        })
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| {
                let known = Self::ALL.map(|kind| kind.to_string()).to_vec();
                bayes_core::Error::Unknown { kind: "prior", name: name.into(), known }.into()
            })
    }
}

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

/// What every route starts from.
pub(crate) struct Problem<'a, 'm> {
    pub geometry: &'a Arc<Geometry<'m>>,
    stated: &'a StatedPrior,
    pub anchor: Option<&'a [f64]>,
}

pub(crate) type Solution<'m> = (Route, Vec<Factor<'m>>);

impl<'m> Problem<'_, 'm> {
    fn solve(&self, kind: Kind) -> Result<Solution<'m>, Error> {
        let geometry = self.geometry;
        let centre = geometry.centre(self.anchor, |u| match irregular(geometry, u) {
            Ok(None) => geometry.ln_volume(u).map(drop),
            outcome => outcome.map(drop),
        })?;
        // A limit may move with a parameter in only part of the space.
        let nearby = (0..3).map(|index| geometry.scattered(&centre, 3.0, index));
        let mut places =
            [centre.clone()].into_iter().chain(self.anchor.map(<[f64]>::to_vec)).chain(nearby);
        if let Some(j) = places.find_map(|u| irregular(geometry, &u).ok().flatten()) {
            if kind != Kind::Reference || geometry.derived.len() > 1 {
                return Err(Error::NotRegular { parameter: geometry.space().names()[j].clone() });
            }
            return self.numeric(&centre);
        }
        match kind {
            Kind::Jeffreys => self.jeffreys(&centre),
            Kind::Matching => matching::construct(self, &centre),
            _ => self.reference(&centre),
        }
    }

    /// If √det F is a product, its factors in the stated parameters are left out, so that these keep
    /// their priors.
    fn jeffreys(&self, centre: &[f64]) -> Result<Solution<'m>, Error> {
        let geometry = self.geometry;
        let volume = || self.exact(|geometry, u| geometry.ln_volume(u));
        let repeated = |u: &[f64]| Ok(vec![geometry.ln_volume(u)?; geometry.derived.len()]);
        let factors = if geometry.separates(centre, &geometry.derived, repeated)? {
            geometry
                .derived
                .iter()
                .map(|&j| self.factor(vec![j], centre, volume()))
                .collect::<Result<_, _>>()?
        } else {
            vec![self.joint_factor(centre, volume())?]
        };
        Ok((Route::Fisher, factors))
    }

    /// The ordered reference prior of Berger and Bernardo (1992), in the product form of Bernardo
    /// and Ramón (1998): exact if each h_j factorises, and otherwise anchored.
    pub fn reference(&self, centre: &[f64]) -> Result<Solution<'m>, Error> {
        let geometry = self.geometry;
        let (route, centre, tied) =
            if geometry.separates(centre, &geometry.derived, |u| geometry.ln_roots(u, 0))? {
                (
                    if geometry.dimension() == 1 { Route::Fisher } else { Route::Factorised },
                    centre,
                    Vec::new(),
                )
            } else {
                let anchor = self.anchor.ok_or(Error::NeedsAnchor)?;
                geometry.ln_volume(anchor)?;
                (
                    Route::Anchored,
                    anchor,
                    geometry::tied(&geometry.precision(anchor, self.stated)?, geometry.dimension()),
                )
            };
        let (together, alone): (Vec<usize>, Vec<usize>) =
            (0..geometry.derived.len()).partition(|&i| tied.contains(&geometry.derived[i]));
        let mut factors = Vec::new();
        for i in alone {
            let root = self.exact(move |geometry, u| Ok(geometry.ln_roots(u, i)?[0]));
            factors.push(self.factor(vec![geometry.derived[i]], centre, root)?);
        }
        if let Some(&first) = together.first() {
            let roots = self.exact(move |geometry, u| {
                let roots = geometry.ln_roots(u, first)?;
                Ok(together.iter().map(|i| roots[i - first]).sum())
            });
            factors.push(self.factor(tied, centre, roots)?);
        }
        Ok((route, factors))
    }

    fn numeric(&self, centre: &[f64]) -> Result<Solution<'m>, Error> {
        let (route, centre) = match self.geometry.dimension() {
            1 => (Route::Numeric, centre),
            _ => (Route::AnchoredNumeric, self.anchor.ok_or(Error::NeedsAnchor)?),
        };
        let exact = Numeric::default().factor(self.geometry, centre)?;
        Ok((route, vec![self.factor(self.geometry.derived.clone(), centre, exact)?]))
    }

    pub fn exact(
        &self,
        f: impl Fn(&Geometry, &[f64]) -> Result<Estimate, model::Error> + Send + Sync + 'm,
    ) -> Exact<'m> {
        let geometry = Arc::clone(self.geometry);
        Box::new(move |u| f(&geometry, u))
    }

    /// Returns a factor in all the coordinates, tabulated about the anchor if there is one.
    pub fn joint_factor(&self, centre: &[f64], exact: Exact<'m>) -> Result<Factor<'m>, Error> {
        self.factor((0..self.geometry.dimension()).collect(), self.anchor.unwrap_or(centre), exact)
    }

    fn factor(
        &self,
        coordinates: Vec<usize>,
        centre: &[f64],
        exact: Exact<'m>,
    ) -> Result<Factor<'m>, Error> {
        let covariance = |anchor| -> Option<DMatrix<f64>> {
            Some(self.geometry.precision(anchor, self.stated).ok()?.matrix().cholesky()?.inverse())
        };
        let covariance = self.anchor.filter(|_| coordinates.len() > 1).and_then(covariance);
        Ok(Factor::new(self.geometry, coordinates, centre, covariance.as_ref(), exact)?)
    }
}

/// Returns a derived coordinate that is not regular at `u`.
fn irregular(geometry: &Geometry, u: &[f64]) -> Result<Option<usize>, model::Error> {
    let theta = geometry.theta(u);
    for &j in &geometry.derived {
        if !geometry.design.is_regular(&theta, j)? {
            return Ok(Some(j));
        }
    }
    Ok(None)
}
