//! The choice of a route from a model to its prior.

use std::{fmt, sync::Arc};

use bayes_core::model::{self, StatedPrior};
use nalgebra::DMatrix;

use crate::{
    Error, Estimate, Kind, Numeric,
    factor::{Exact, Factor},
    geometry::{self, Geometry},
    matching,
};

/// The way by which a prior was reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Every parameter has a stated prior.
    Stated,
    /// The others are flat.
    Flat,
    /// √det F.
    Fisher,
    /// The ordered reference prior, whose conditional informations factorise.
    Factorised,
    /// The same formula where they do not: an approximation that depends on the anchor.
    Anchored,
    /// The reference prior by simulation, for a parameter that is not regular.
    Numeric,
    /// The same, with the other parameters held at the anchor.
    AnchoredNumeric,
    /// A matching prior, by integrating along the characteristics of its equation.
    Characteristics,
    /// The same, starting from an anchored reference prior.
    AnchoredMatching,
}

impl Route {
    pub(crate) fn citation(self) -> Option<&'static str> {
        Some(match self {
            Self::Stated | Self::Flat => return None,
            Self::Fisher => "Jeffreys (1946)",
            Self::Factorised | Self::Anchored => "Berger and Bernardo (1992)",
            Self::Numeric | Self::AnchoredNumeric => "Berger, Bernardo and Sun (2009)",
            Self::Characteristics | Self::AnchoredMatching => "Datta and Ghosh (1995)",
        })
    }

    pub(crate) fn is_anchored(self) -> bool {
        matches!(self, Self::Anchored | Self::AnchoredNumeric | Self::AnchoredMatching)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Stated => "stated",
            Self::Flat => "flat",
            Self::Fisher => "fisher",
            Self::Factorised => "factorised",
            Self::Anchored => "anchored",
            Self::Numeric => "numeric",
            Self::AnchoredNumeric => "anchored-numeric",
            Self::Characteristics => "characteristics",
            Self::AnchoredMatching => "anchored-matching",
        })
    }
}

/// What every route starts from.
pub(crate) struct Problem<'a, 'm> {
    pub geometry: &'a Arc<Geometry<'m>>,
    pub stated: &'a StatedPrior,
    pub anchor: Option<&'a [f64]>,
}

pub(crate) type Solution<'m> = (Route, Vec<Factor<'m>>);

impl<'m> Problem<'_, 'm> {
    pub fn solve(&self, kind: Kind) -> Result<Solution<'m>, Error> {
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
        let locations = geometry.locations(centre, self.anchor);
        let factors = if geometry.separates(centre, &locations, repeated)? {
            let factor = |&j: &usize| self.lone_factor(j, &locations, centre, volume());
            geometry.derived.iter().map(factor).collect::<Result<_, _>>()?
        } else {
            vec![self.joint_factor(centre, volume())?]
        };
        Ok((Route::Fisher, factors))
    }

    /// The ordered reference prior of Berger and Bernardo (1992), in the product form of Bernardo
    /// and Ramón (1998): exact if each h_j factorises, and otherwise anchored.
    pub fn reference(&self, centre: &[f64]) -> Result<Solution<'m>, Error> {
        let geometry = self.geometry;
        let locations = geometry.locations(centre, self.anchor);
        let (route, centre, tied) =
            if geometry.separates(centre, &locations, |u| geometry.ln_roots(u, 0))? {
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
            factors.push(self.lone_factor(geometry.derived[i], &locations, centre, root)?);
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

    fn lone_factor(
        &self,
        j: usize,
        locations: &[usize],
        centre: &[f64],
        exact: Exact<'m>,
    ) -> Result<Factor<'m>, Error> {
        if locations.contains(&j) {
            Ok(Factor::constant(j, centre))
        } else {
            self.factor(vec![j], centre, exact)
        }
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
        let mut factor =
            Factor::new(self.geometry, coordinates, centre, covariance.as_ref(), exact)?;
        factor.witness = self.anchor.map(<[f64]>::to_vec);
        if self.anchor == Some(centre) {
            // Distances are in units of what one row can detect.
            factor.focus = 20.0 / (self.geometry.design.rows() as f64).sqrt();
        }
        Ok(factor)
    }
}

/// Returns a derived coordinate that is not regular at `u`.
pub(crate) fn irregular(geometry: &Geometry, u: &[f64]) -> Result<Option<usize>, model::Error> {
    let theta = geometry.theta(u);
    for &j in &geometry.derived {
        if !geometry.design.is_regular(&theta, j)? {
            return Ok(Some(j));
        }
    }
    Ok(None)
}
