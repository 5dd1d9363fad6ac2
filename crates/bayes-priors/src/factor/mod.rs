//! One factor of a derived prior: costly to compute exactly, and so tabulated as it is used.

mod ellipsoid;
mod frontier;
mod line;

use std::sync::OnceLock;

use bayes_core::{Interval, model::Error};
use nalgebra::DMatrix;

use crate::{
    Estimate,
    geometry::{Geometry, with},
};
use ellipsoid::Ellipsoid;
use frontier::Frontier;
use line::Line;

/// The logarithm of a factor, as a density in all the unconstrained coordinates.
pub(crate) type Exact<'m> = Box<dyn Fn(&[f64]) -> Result<Estimate, Error> + Send + Sync + 'm>;

/// A function of some coordinates, with the others held at a centre.
pub(crate) struct Factor<'m> {
    pub coordinates: Vec<usize>,
    centre: Vec<f64>,
    at_centre: Estimate,
    /// A point at which a table in one coordinate is held against the exact value.
    pub witness: Option<Vec<f64>>,
    exact: Exact<'m>,
    /// The distance from the centre within which most requests are expected.
    pub focus: f64,
    /// The work in one exact value, counted in rows of a likelihood.
    cost: usize,
    /// For each coordinate, the distance beyond which it is measured in orders of magnitude, if it
    /// is not a logarithm already.
    scales: Vec<Option<f64>>,
    table: Table,
}

enum Table {
    Constant,
    Line(Box<Line>),
    /// Over the posterior, whose covariance has this root.
    Ellipsoid(DMatrix<f64>, OnceLock<Option<Ellipsoid>>),
    None,
}

impl<'m> Factor<'m> {
    /// `covariance` is that of the posterior about `centre`, over all coordinates, if it is known.
    pub fn new(
        geometry: &Geometry,
        coordinates: Vec<usize>,
        centre: &[f64],
        covariance: Option<&DMatrix<f64>>,
        exact: Exact<'m>,
    ) -> Result<Self, Error> {
        let is_unbounded = |&j: &usize| geometry.ranges[j] == Interval::REAL;
        let information = coordinates
            .iter()
            .any(is_unbounded)
            .then(|| geometry.information(centre).ok())
            .flatten();
        let scale = |j: usize| {
            // The change that one row can just detect.
            let resolved = information
                .as_ref()
                .map(|f| (geometry.design.rows() as f64).sqrt() * (-f.ln_root(j)).exp());
            resolved.filter(|scale| scale.is_normal()).unwrap_or(1.0)
        };
        let block =
            covariance.map(|all| all.select_rows(&coordinates).select_columns(&coordinates));
        let table = match block.and_then(DMatrix::cholesky) {
            _ if coordinates.len() == 1 => Table::Line(Box::default()),
            Some(root) => Table::Ellipsoid(root.unpack(), OnceLock::new()),
            None => Table::None,
        };
        let scales = coordinates.iter().map(|j| is_unbounded(j).then(|| scale(*j))).collect();
        Ok(Self {
            at_centre: exact(centre)?,
            witness: None,
            focus: f64::INFINITY,
            centre: centre.to_vec(),
            cost: geometry.design.rows() * (4 + geometry.dimension().pow(2) / 8),
            coordinates,
            exact,
            scales,
            table,
        })
    }

    /// Returns the factor that is flat in the coordinate `j`.
    pub fn constant(j: usize, centre: &[f64]) -> Self {
        Self {
            coordinates: vec![j],
            centre: centre.to_vec(),
            at_centre: 0.0.into(),
            witness: None,
            focus: f64::INFINITY,
            exact: Box::new(|_| Ok(0.0.into())),
            cost: 0,
            scales: vec![None],
            table: Table::Constant,
        }
    }

    /// Tells whether it is computed afresh at each point, for want of a place to tabulate it.
    pub fn is_slow(&self) -> bool {
        matches!(self.table, Table::None)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.table, Table::Constant)
    }

    /// Tells whether a table in one coordinate has the exact value at `u`, if there is one.
    pub fn is_accurate_at(&self, u: &[f64]) -> bool {
        let Table::Line(_) = self.table else { return true };
        let exact = self.sample(&[self.distance(0, u[self.coordinates[0]]).0]);
        let both = exact.ok().zip(self.ln(u, None).ok());
        both.is_none_or(|(exact, value)| !line::is_astray(self, value, exact, 10.0))
    }

    /// Tells whether a factor in one coordinate plainly has no finite integral: a test that is far
    /// cheaper than the integral.
    pub fn fails_to_fall(&self) -> bool {
        let stays_level = |t: f64| {
            let stretch = if self.scales[0].is_some() { t.abs() } else { 0.0 };
            let (near, far) = (self.sample(&[t]).ok()?, self.sample(&[2.0 * t]).ok()?);
            Some(far.value + stretch > near.value - 0.1)
        };
        // A formula may lose its digits before the further pair.
        [-6.0, 6.0]
            .into_iter()
            .any(|t| stays_level(t).or_else(|| stays_level(0.5 * t)) == Some(true))
    }

    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// Picks the factor's own coordinates.
    fn own(&self, u: &[f64]) -> Vec<f64> {
        self.coordinates.iter().map(|&j| u[j]).collect()
    }

    /// Returns the factor at `u`, computed afresh.
    pub fn exact(&self, u: &[f64]) -> Result<Estimate, Error> {
        let mut point = self.centre.clone();
        self.coordinates.iter().for_each(|&j| point[j] = u[j]);
        (self.exact)(&point)
    }

    /// Returns the factor at `u`, and adds to any `gradient`.
    pub fn ln(&self, u: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Error> {
        match &self.table {
            Table::Constant => Ok(0.0),
            Table::Line(line) => {
                let j = self.coordinates[0];
                let (t, stretch) = self.distance(0, u[j]);
                let (value, slope) = line.at(self, t)?;
                gradient.into_iter().for_each(|gradient| gradient[j] += slope * stretch);
                Ok(value)
            }
            Table::Ellipsoid(root, slot) => match filled(slot, || Ellipsoid::fit(self, root)) {
                Some(ellipsoid) => ellipsoid.at(self, u, gradient),
                None => self.untabulated(u, gradient),
            },
            Table::None => self.untabulated(u, gradient),
        }
    }

    fn untabulated(&self, u: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Error> {
        let distances: Vec<_> =
            (0..self.scales.len()).map(|i| self.distance(i, u[self.coordinates[i]])).collect();
        let t: Vec<f64> = distances.iter().map(|distance| distance.0).collect();
        let value = self.sample(&t).map(|sample| sample.value).or_else(|error| {
            let length = t.iter().fold(0.0, |length, t| f64::max(length, t.abs()));
            let along = |distance: f64| {
                self.sample(&t.iter().map(|t| t * distance / length).collect::<Vec<_>>())
            };
            Frontier::find(self, length, along)
                .extrapolate(self, length, error)
                .map(|(value, _)| value)
        })?;
        if let Some(gradient) = gradient {
            let step = self.at_centre.error.sqrt().clamp(1e-7, 1e-3);
            for (i, &j) in self.coordinates.iter().enumerate() {
                if let Ok(moved) = self.sample(&with(&t, i, t[i] + step)) {
                    gradient[j] += (moved.value - value) / step * distances[i].1;
                }
            }
        }
        Ok(value)
    }

    /// Returns the distance `t` of the `i`th coordinate from the centre, and dt/du.
    fn distance(&self, i: usize, u: f64) -> (f64, f64) {
        let offset = u - self.centre[self.coordinates[i]];
        self.scales[i]
            .map_or((offset, 1.0), |scale| ((offset / scale).asinh(), scale.hypot(offset).recip()))
    }

    /// Returns the factor at distances `t`, unless it has lost its digits there.
    fn sample(&self, t: &[f64]) -> Result<Estimate, Error> {
        let mut u = self.centre.clone();
        for ((&j, scale), t) in self.coordinates.iter().zip(&self.scales).zip(t) {
            u[j] += scale.map_or(*t, |scale| scale * t.sinh());
        }
        let sample = (self.exact)(&u)?;
        if sample.value.is_finite() && sample.error < (100.0 * self.at_centre.error).max(1e-6) {
            return Ok(sample);
        }
        Err(bayes_core::Error::NotANumber { what: "the prior".into(), at: u }.into())
    }
}

/// Like `get_or_init`, but never waits: a thread that waits inside rayon may be holding up the very
/// work that it waits for. Threads that race compute the same value.
fn filled<T>(slot: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    slot.get().unwrap_or_else(|| {
        let value = make();
        slot.get_or_init(|| value)
    })
}
