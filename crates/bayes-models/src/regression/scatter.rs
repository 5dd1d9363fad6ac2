//! Known errors in y, and an intrinsic scatter beyond them. Given the scatter the coefficients are
//! normal, so one quadrature remains.

use bayes_core::{
    Affine, Interval, Marginal, Method, Posterior, PriorLabel, Univariate,
    quadrature::{Quadrature, Tabulated},
    simd,
    sufficient::Triangle,
};
use nalgebra::{DMatrix, Vector2};
use rayon::prelude::*;

use super::{
    basis::Readout,
    data::Data,
    fitted::{Curve, Solution},
    least_squares::LeastSquares,
};
use crate::{Error, PriorChoice, numerics::Interpolant};

pub(super) fn solve(
    data: &Data,
    readouts: &[Readout],
    prior: &PriorChoice,
) -> Result<Solution, Error> {
    let (flat, formula, because) = match prior {
        PriorChoice::Reference => (false, "scatter·√Σ(error² + scatter²)⁻²", " with scatter"),
        PriorChoice::Flat => (true, "1", " with scatter, under a flat prior,"),
        other => return Err(other.unknown("regress with scatter", "reference, flat")),
    };
    let least = data.form.size() + 1 + usize::from(flat);
    data.form.require_rows(data.count, least, because)?;
    data.require_full_rank()?;

    let model = Model::new(data, flat);
    let quadrature = Quadrature::over(Interval::POSITIVE)
        .near(1.0, 1.0)
        .near(model.least_error, model.least_error);
    let scatter = quadrature.tolerance(1e-9).tabulate(|scatter| model.exactly(scatter).1)?;
    // The scatter's density falls as its power −(spare + 2).
    let spare = data.count - least;
    let moments = spare.min(2) as u32;
    let marginal = |readout| Ok(model.marginal(readout, &scatter, spare)?.with_moments(moments));
    let marginals = readouts.par_iter().map(marginal).collect::<Result<_, Error>>()?;
    let spread =
        Marginal::new(Affine::new(scatter.clone(), 0.0, data.basis.y.unit)?).with_moments(moments);
    let empty = Posterior::new(Method::Quadrature, PriorLabel::improper(prior.name(), formula));
    Ok(Solution::new(empty, data, readouts, marginals, Some(("scatter", spread)), move |rng| {
        let scatter = scatter.draw(rng);
        Curve::new(model.given(scatter).draw(model.row_sd(scatter), rng), scatter)
    }))
}

/// The data in standard units.
struct Model {
    /// The columns of each block of rows, and their errors.
    blocks: Vec<(Vec<f64>, Vec<f64>)>,
    size: usize,
    least_error: f64,
    flat: bool,
    /// The fit changes smoothly with the scatter, so most uses need not visit the rows.
    fits: Interpolant<DMatrix<f64>>,
}

impl Model {
    fn new(data: &Data, flat: bool) -> Self {
        let block = |start: usize| {
            let (rows, mut columns) = (data.rows().skip(start).take(Triangle::BLOCK), Vec::new());
            data.basis.fill(rows.clone(), |_| 1.0, &mut columns);
            (columns, rows.map(|row| data.errors(row)[0]).collect())
        };
        let least_error = data.rows().map(|row| data.errors(row)[0]).fold(f64::INFINITY, f64::min);
        Self {
            blocks: (0..data.count).step_by(Triangle::BLOCK).map(block).collect(),
            size: data.form.size(),
            least_error,
            flat,
            fits: Interpolant::new(),
        }
    }

    /// The standard deviation of a weighted row. Weights are relative to the greatest, so that none overflows.
    fn row_sd(&self, scatter: f64) -> f64 {
        self.least_error.hypot(scatter)
    }

    /// The fit at one value of the scatter.
    fn given(&self, scatter: f64) -> LeastSquares {
        LeastSquares(self.fits.at((scatter / self.least_error).asinh(), |u| {
            self.exactly(self.least_error * u.sinh()).0.0
        }))
    }

    /// The same from the rows, with the logarithm of the scatter's posterior up to a constant.
    fn exactly(&self, scatter: f64) -> (LeastSquares, f64) {
        let row_sd = self.row_sd(scatter);
        let (inverse, floor) = (row_sd.recip(), (scatter / row_sd).powi(2));
        let (mut triangle, mut weights, mut weighted) =
            (Triangle::new(self.size + 1), Vec::new(), Vec::new());
        let (mut rows, mut ln_weights, mut fourth_powers) = (0, 0.0, 0.0);
        for (columns, errors) in &self.blocks {
            weights.clear();
            weights.extend(
                errors.iter().map(|error| ((error * inverse).powi(2) + floor).sqrt().recip()),
            );
            weighted.clear();
            for column in columns.chunks_exact(errors.len()) {
                weighted.extend(column.iter().zip(&weights).map(|(value, weight)| value * weight));
            }
            triangle.absorb(&mut weighted);
            rows += errors.len();
            ln_weights += simd::sum_ln(&weights);
            weights.iter_mut().for_each(|weight| *weight *= *weight);
            fourth_powers += simd::dot(&weights, &weights);
        }
        let ln_prior = if self.flat {
            0.0
        } else {
            scatter.ln() + 0.5 * fourth_powers.ln() - 2.0 * row_sd.ln()
        };
        let fit = LeastSquares::new(&triangle);
        let ln_norm = ln_weights - fit.ln_volume() - (rows - self.size) as f64 * row_sd.ln();
        let ln_density = ln_prior + ln_norm - 0.5 * (fit.residual() * inverse).powi(2);
        (fit, ln_density)
    }

    /// Averages the readout's normal law over the `scatter`.
    fn marginal(
        &self,
        readout: &Readout,
        scatter: &Tabulated,
        spare: usize,
    ) -> Result<Marginal, Error> {
        let normal = |scatter: f64| {
            let (fit, row_sd) = (self.given(scatter), self.row_sd(scatter));
            [readout.weights.dot(&fit.coefficients()), row_sd * fit.sd_of(&readout.weights)]
        };
        let own = |scatter: f64| if readout.scatters { scatter } else { 0.0 };
        let [centre, sd] = normal(scatter.quantile(0.5));
        let width = sd.hypot(own(scatter.quantile(0.5)));

        let table = Interpolant::new();
        let standard = |scatter: f64| {
            let [mean, ln_sd] = table
                .at((scatter / self.least_error).asinh(), |u| {
                    let [mean, sd] = normal(self.least_error * u.sinh());
                    Vector2::new((mean - centre) / width, (sd / width).max(1e-150).ln())
                })
                .into();
            (mean, ln_sd.exp().hypot(own(scatter) / width))
        };
        let over_scatter = Quadrature::like(scatter).tolerance(1e-8).depth(45.0);
        // With few points the tail soon becomes a power law, which is extrapolated.
        let depth = (60.0 + 20.0 * spare as f64).min(600.0);
        let table =
            Quadrature::over(Interval::REAL).near(0.0, 1.0).tolerance(1e-7).depth(depth).tabulate(
                |z| {
                    over_scatter.ln_inner(|s| {
                        let (mean, sd) = standard(s);
                        scatter.ln_pdf(s) - sd.ln() - 0.5 * ((z - mean) / sd).powi(2)
                    })
                },
            )?;
        Ok(Affine::new(table, readout.origin + readout.unit * centre, readout.unit * width)?.into())
    }
}
