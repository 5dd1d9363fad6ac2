//! The prior that a recipe yields.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use bayes_core::{
    Interval, PriorLabel,
    model::{self, Mass, Prior, StatedPrior},
};

use crate::{
    Error, Estimate, Expectation, Kind, Route,
    factor::Factor,
    formula,
    geometry::{Geometry, with_differences},
    integrate::{self, Section},
    tilt,
};

/// A parameter that has rounded to its limit is taken to be this far out, beyond every double.
const FURTHEST: f64 = 750.0;

/// A prior derived from a model, times any stated priors and any tilt.
///
/// As a [`Prior`] it tabulates itself where it is used: each factor of one parameter to about 1e-8, or
/// to 1e-4 in a model of more than three, and a factor of several by a polynomial about the anchor.
/// Where the information overflows or loses its digits, far out, it continues along a straight line in
/// unconstrained coordinates. Values do not depend on the order in which they are asked for. A prior
/// that joins several parameters counts as improper until it has been [`normalised`](Self::normalised).
pub struct Derived<'m> {
    kind: Kind,
    route: Route,
    geometry: Arc<Geometry<'m>>,
    stated: StatedPrior,
    factors: Vec<Factor<'m>>,
    /// Each expectation, with its multiplier.
    tilts: Vec<(Expectation, f64)>,
    ln_total: OnceLock<Result<f64, Error>>,
    /// The logarithm of the integral, once it has been divided out.
    divisor: Option<f64>,
}

impl<'m> Derived<'m> {
    pub(crate) fn new(
        kind: Kind,
        route: Route,
        geometry: Arc<Geometry<'m>>,
        stated: StatedPrior,
        factors: Vec<Factor<'m>>,
    ) -> Self {
        Self {
            kind,
            route,
            geometry,
            stated,
            factors,
            tilts: Vec::new(),
            ln_total: OnceLock::new(),
            divisor: None,
        }
    }

    pub(crate) fn tilted(mut self, expectations: &[Expectation]) -> Result<Self, Error> {
        if !expectations.is_empty() {
            let involved = tilt::involved(&self.geometry, &self.centre(), expectations);
            let coordinates = self
                .blocks()
                .into_iter()
                .filter(|block| block.iter().any(|j| involved.contains(j)))
                .flatten();
            let multipliers =
                tilt::multipliers(&self.section(coordinates.collect())?, expectations)?;
            self.tilts = expectations.iter().cloned().zip(multipliers).collect();
        }
        Ok(self)
    }

    /// Returns the route that was taken.
    pub fn route(&self) -> Route {
        self.route
    }

    /// Tells whether the prior depends on its anchor. If that came from the data, the prior must be
    /// derived afresh for each data set, and cannot be used for evidence.
    pub fn is_anchored(&self) -> bool {
        self.route.is_anchored()
    }

    /// Tells whether the prior is computed afresh at each point. The same prior from
    /// [`derive_at`](crate::Recipe::derive_at) the posterior's mode is tabulated, and much faster.
    pub fn is_slow(&self) -> bool {
        self.factors.iter().any(Factor::is_slow)
    }

    /// Tells whether the tables hold at `theta`. They can step over a feature that is far narrower than
    /// a parameter's range, unless the prior comes from [`derive_at`](crate::Recipe::derive_at) a point
    /// on it.
    pub fn is_accurate_at(&self, theta: &[f64]) -> bool {
        let is_checked = matches!(self.route, Route::Fisher | Route::Factorised);
        let Some(u) = self.geometry.coordinates(theta).ok().filter(|_| is_checked) else {
            return true;
        };
        let constants = self.factors.iter().filter(|factor| factor.is_constant());
        let locations: Vec<usize> = constants.map(|factor| factor.coordinates[0]).collect();
        self.factors.iter().all(|factor| factor.is_accurate_at(&u))
            && (locations.is_empty()
                || self.geometry.ignores(&locations, self.factors[0].centre(), u))
    }

    /// Returns what a reader of the result should know about this prior.
    pub fn warnings(&self) -> Vec<String> {
        let simulated = matches!(self.route, Route::Numeric | Route::AnchoredNumeric);
        let warnings = [
            (
                self.is_anchored(),
                "the prior is an approximation that depends on its anchor, and so on the data; check its coverage",
            ),
            (
                simulated,
                "a parameter moves a limit of the density, so its prior comes from simulation, and is good to about 2%",
            ),
        ];
        warnings.into_iter().filter(|warning| warning.0).map(|warning| warning.1.into()).collect()
    }

    /// Returns ln π(`theta`) − ln π(`base`), computed afresh, with its error.
    ///
    /// # Errors
    ///
    /// [`Error::Model`] for a point that is not strictly inside the space, or at which the model is
    /// invalid or not identified.
    pub fn ln_ratio(&self, theta: &[f64], base: &[f64]) -> Result<Estimate, Error> {
        let at = |theta: &[f64]| -> Result<Estimate, Error> {
            let u = self.geometry.coordinates(theta)?;
            let factors: Result<Estimate, _> =
                self.factors.iter().map(|factor| factor.exact(&u)).sum();
            Ok(factors?
                + (self.stated.ln_density(theta, None)? + self.ln_tilt(theta)
                    - self.ln_jacobian(&u))
                .into())
        };
        if theta == base { at(base).map(|_| 0.0.into()) } else { Ok(at(theta)? - at(base)?) }
    }

    /// Divides the prior by its integral, as evidence requires.
    ///
    /// # Errors
    ///
    /// [`Error::ImproperPrior`] if the integral is infinite, if the prior is anchored, or if it joins more
    /// than two parameters.
    pub fn normalised(self) -> Result<Self, Error> {
        Ok(Self { divisor: Some(self.ln_total().clone()?), ..self })
    }

    fn ln_total(&self) -> &Result<f64, Error> {
        self.ln_total.get_or_init(|| {
            if self.is_anchored() {
                return Err(Error::ImproperPrior(
                    "it is anchored, and so depends on the data".into(),
                ));
            }
            if self.tilts.is_empty() && self.stated.stated_mass() == Mass::Improper {
                return Err(Error::ImproperPrior("a stated or flat prior is improper".into()));
            }
            if self.is_stated() && self.stated.stated_mass() == Mass::Normalised {
                return Ok(0.0);
            }
            // The prior is a product over blocks, each integrated with the others at the centre.
            let at_centre = self.ln_free(&self.centre())?;
            let ln_block = |block| Ok(self.section(block)?.ln_integral()? - at_centre);
            Ok(at_centre + self.blocks().into_iter().map(ln_block).sum::<Result<f64, Error>>()?)
        })
    }

    /// Tells whether the integral is cheap, and worth taking just to learn whether it is finite.
    fn may_be_proper(&self) -> bool {
        let is_hopeless = |factor: &Factor| factor.coordinates.len() > 1 || factor.fails_to_fall();
        !self.is_anchored() && (!self.tilts.is_empty() || !self.factors.iter().any(is_hopeless))
    }

    fn is_stated(&self) -> bool {
        self.factors.is_empty() && self.tilts.is_empty()
    }

    /// A point at which the prior is positive.
    fn centre(&self) -> Vec<f64> {
        let mut centre = self
            .factors
            .first()
            .map_or_else(|| vec![0.0; self.geometry.dimension()], |f| f.centre().to_vec());
        if self.geometry.space().is_box() {
            for ((u, range), support) in
                centre.iter_mut().zip(&self.geometry.ranges).zip(self.stated.supports())
            {
                *u = if support == *range { *u } else { range.unconstrain(support.constrain(0.0)) };
            }
        }
        centre
    }

    fn blocks(&self) -> Vec<Vec<usize>> {
        integrate::blocks(&self.geometry, &self.centre(), &|u| self.ln_free(u))
    }

    fn section(&self, coordinates: Vec<usize>) -> Result<Section<'_>, Error> {
        Section::new(
            self.geometry.space(),
            coordinates,
            self.centre(),
            Box::new(|u| self.ln_free(u)),
        )
    }

    /// The logarithm of the density in unconstrained coordinates, not normalised.
    fn ln_free(&self, u: &[f64]) -> Result<f64, model::Error> {
        let mut theta = vec![0.0; self.geometry.space().dimension()];
        let ln_jacobian = self.geometry.space().constrain(u, &mut theta) - self.ln_jacobian(u);
        Ok(self.ln_factors(u, None)?
            + self.stated.ln_density(&theta, None)?
            + self.ln_tilt(&theta)
            + ln_jacobian)
    }

    fn ln_jacobian(&self, u: &[f64]) -> f64 {
        if self.factors.is_empty() { 0.0 } else { self.geometry.ln_jacobian(u) }
    }

    fn ln_factors(&self, u: &[f64], mut gradient: Option<&mut [f64]>) -> Result<f64, model::Error> {
        self.factors.iter().map(|factor| factor.ln(u, gradient.as_deref_mut())).sum()
    }

    fn ln_tilt(&self, theta: &[f64]) -> f64 {
        self.tilts
            .iter()
            .map(|(expectation, multiplier)| multiplier * expectation.excess(theta))
            .sum()
    }

    /// The logarithm of the derived part as a density in the parameters, which adds to `gradient`.
    fn ln_derived(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, model::Error> {
        let geometry = &self.geometry;
        let mut u = vec![0.0; geometry.dimension()];
        geometry.space().unconstrain(theta, &mut u);
        for (u, range) in u.iter_mut().zip(&geometry.ranges) {
            *u = if *range == Interval::REAL { *u } else { u.clamp(-FURTHEST, FURTHEST) };
        }
        if u.iter().any(|u| u.is_nan()) {
            return Ok(f64::NEG_INFINITY);
        }
        let Some(gradient) = gradient else {
            return Ok(self.ln_factors(&u, None)? - self.ln_jacobian(&u));
        };
        let mut slopes = vec![0.0; u.len()];
        let value = self.ln_factors(&u, Some(&mut slopes))? - self.ln_jacobian(&u);
        for (j, &range) in geometry.ranges.iter().enumerate() {
            // ln(dθ/du) is the sum of the logarithms of the distances to the finite ends.
            let of_jacobian = (theta[j] - range.low).recip() - (range.high - theta[j]).recip();
            let of_factors =
                if slopes[j] == 0.0 { 0.0 } else { slopes[j] * (-range.ln_jacobian(u[j])).exp() };
            gradient[j] +=
                of_factors - if geometry.derived.contains(&j) { of_jacobian } else { 0.0 };
        }
        Ok(value)
    }
}

impl Prior for Derived<'_> {
    fn ln_density(
        &self,
        theta: &[f64],
        mut gradient: Option<&mut [f64]>,
    ) -> Result<f64, model::Error> {
        let space = self.geometry.space();
        let mut total =
            self.stated.ln_density(theta, gradient.as_deref_mut())? - self.divisor.unwrap_or(0.0);
        if total == f64::NEG_INFINITY || self.is_stated() {
            return Ok(total);
        }
        if space.is_box() {
            total += self.ln_derived(theta, gradient.as_deref_mut())?;
        }
        if !(space.is_box() && self.tilts.is_empty()) {
            let rest = |theta: &[f64]| {
                Ok(self.ln_tilt(theta)
                    + if space.is_box() { 0.0 } else { self.ln_derived(theta, None)? })
            };
            let mut slopes = vec![0.0; theta.len()];
            total += with_differences(
                &space.ranges(),
                theta,
                gradient.is_some().then_some(&mut slopes),
                rest,
            )?;
            gradient.into_iter().flatten().zip(slopes).for_each(|(total, slope)| *total += slope);
        }
        if total.is_nan() {
            Err(model::Error::Prior { at: model::Point::new(space, theta) })
        } else {
            Ok(total)
        }
    }

    fn mass(&self) -> Mass {
        match self.divisor {
            Some(_) => Mass::Normalised,
            None if self.is_stated() => self.stated.mass(),
            None if self.may_be_proper() && self.ln_total().is_ok() => Mass::Proper,
            None => Mass::Improper,
        }
    }

    fn label(&self) -> PriorLabel {
        let name = match self.route {
            Route::Stated => "stated".into(),
            route if route.is_anchored() => format!("anchored-{}", self.kind),
            _ => self.kind.to_string(),
        };
        let tilt = (!self.tilts.is_empty()).then(|| {
            format!("tilted to {}", tilt::describe(self.tilts.iter().map(|tilt| &tilt.0)))
        });
        let parts = [
            formula::describe(&self.geometry, self.route, &self.factors),
            self.stated.label().formula.into_owned(),
        ];
        let parts: Vec<String> =
            parts.into_iter().chain(tilt).filter(|part| !part.is_empty()).collect();
        let mut label = PriorLabel::proper(name, parts.join("; "));
        label.proper = self.mass() != Mass::Improper;
        label.citation = self.route.citation().map(Into::into);
        label
    }
}

impl fmt::Debug for Derived<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Derived")
            .field("kind", &self.kind)
            .field("route", &self.route)
            .finish_non_exhaustive()
    }
}
