//! A finished regression: its posterior, and draws of the whole curve.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use bayes_core::{
    Interval, Marginal, Posterior,
    random::{DEFAULT_SEED, Stream, stream},
};
use nalgebra::DVector;

use super::{basis::Readout, data::Data};
use crate::{Error, draw};

const CURVE_DRAWS: usize = 4000;

/// One value of every parameter, in standard units.
#[derive(Debug, Clone)]
pub(super) struct Curve {
    pub coefficients: DVector<f64>,
    /// How far a point lies from the curve, beyond any error that it carries.
    pub scatter: f64,
    /// The mean and the precision of the true abscissae; zeros if they have no such law.
    pub abscissae: [f64; 2],
}

impl Curve {
    pub fn new(coefficients: DVector<f64>, scatter: f64) -> Self {
        Self { coefficients, scatter, abscissae: [0.0; 2] }
    }

    pub fn read(&self, readout: &Readout, rng: &mut Stream) -> f64 {
        let noise = if readout.scatters { self.scatter * draw::standard_normal(rng) } else { 0.0 };
        readout.origin + readout.unit * (readout.weights.dot(&self.coefficients) + noise)
    }

    /// Measures a row's y again.
    fn replicate(&self, data: &Data, row: &[f64], rng: &mut Stream) -> f64 {
        let (basis, [y_error, x_error]) = (&data.basis, data.errors(row));
        let mut mean = 0.0;
        basis.evaluate(row, |column, value| mean += self.coefficients[column] * value);
        let sd = (y_error * y_error + self.scatter * self.scatter).sqrt();
        if x_error > 0.0 {
            // The true abscissa is drawn too, given both measurements.
            let (slope, [centre, prior]) = (self.coefficients[1], self.abscissae);
            let precision = x_error.powi(-2) + (slope / sd).powi(2) + prior;
            let pull = slope * (basis.y.standard(row[1]) - mean) / (sd * sd)
                + prior * (centre - basis.x[0].standard(row[0]));
            mean += slope * (pull / precision + draw::standard_normal(rng) / precision.sqrt());
        }
        basis.y.centre + basis.y.unit * (mean + sd * draw::standard_normal(rng))
    }
}

type Draw = Arc<dyn Fn(&mut Stream) -> Curve + Send + Sync>;

/// What a method of fitting gives.
pub(super) struct Solution {
    pub posterior: Posterior,
    pub draw: Draw,
}

impl Solution {
    /// Adds the `readouts` with their `marginals` to an empty `posterior`, and any `spread` by its name.
    pub fn new(
        mut posterior: Posterior,
        data: &Data,
        readouts: &[Readout],
        marginals: Vec<Marginal>,
        spread: Option<(&'static str, Marginal)>,
        draw: impl Fn(&mut Stream) -> Curve + Send + Sync + 'static,
    ) -> Self {
        let (size, unit) = (data.form.size(), data.basis.y.unit);
        let mut quantities: Vec<_> = readouts.iter().cloned().map(Some).collect();
        let mut named: Vec<_> =
            readouts.iter().map(|readout| readout.name.clone()).zip(marginals).collect();
        if let Some((name, marginal)) = spread {
            quantities.insert(size, None);
            named.insert(size, (name.into(), marginal));
        }
        posterior = named
            .into_iter()
            .fold(posterior, |posterior, (name, marginal)| posterior.with(name, marginal));
        let draw: Draw = Arc::new(draw);
        let shared = draw.clone();
        let posterior = posterior.with_joint(move |rng, values| {
            let curve = shared(rng);
            for (value, quantity) in values.iter_mut().zip(&quantities) {
                *value = quantity
                    .as_ref()
                    .map_or(unit * curve.scatter, |readout| curve.read(readout, rng));
            }
        });
        Self { posterior, draw }
    }
}

/// The result of [`Regression::fit`](super::Regression::fit).
#[derive(Clone)]
pub struct Fitted {
    posterior: Posterior,
    data: Arc<Data>,
    draw: Draw,
    curves: OnceLock<Vec<Curve>>,
}

impl Fitted {
    pub(super) fn new(Solution { mut posterior, draw }: Solution, data: Arc<Data>) -> Self {
        if data.rows().len() > 0 {
            let observed = data.rows().map(|row| row[data.form.names.len()]).collect();
            let (data, draw) = (data.clone(), draw.clone());
            // The reported coefficients of a polynomial can cancel badly, so each replicate draws its own curve.
            posterior = posterior.with_replicates(observed, move |rng, _, emit| {
                let curve = draw(rng);
                data.rows().for_each(|row| emit(curve.replicate(&data, row, rng)));
            });
        }
        Self { posterior, data, draw, curves: OnceLock::new() }
    }

    /// Returns the posterior of the coefficients and the other quantities.
    pub fn posterior(&self) -> &Posterior {
        &self.posterior
    }

    /// Returns the rows as they were given, or none if they were [not kept](super::Form::keep_rows).
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.data.rows()
    }

    /// Returns the posterior of the curve itself, without scatter, `at` these values of the
    /// predictors. It comes from 4000 draws, the same at every place, and is meant for plots.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] unless there is one finite value for each predictor.
    pub fn curve(&self, at: &[f64]) -> Result<Marginal, Error> {
        let readout = super::readout_at(&self.data, at, false)?;
        let mut rng = stream(DEFAULT_SEED, 0);
        let curves =
            self.curves.get_or_init(|| (0..CURVE_DRAWS).map(|_| (self.draw)(&mut rng)).collect());
        let values = curves.iter().map(|curve| curve.read(&readout, &mut rng)).collect();
        Ok(Marginal::from_draws(values, Interval::REAL)?.with_moments(0))
    }
}

impl fmt::Debug for Fitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fitted").field("posterior", &self.posterior).finish_non_exhaustive()
    }
}
