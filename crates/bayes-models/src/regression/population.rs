//! A straight line with errors in both variables and an intrinsic scatter (Kelly 2007, with one normal
//! for the true abscissae).
//!
//! The two means integrate out, and three coordinates are sampled: the logarithms of the scatter and of
//! the abscissae's spread ω, and the slope times ω/√(ω² + a typical variance of x). The last is the
//! slope where x is well measured, and stays finite as ω → 0, where the slope's own tail is heavy.
//!
//! The likelihood is quadratic in each point, and smooth in its two variances. So however many points
//! there are, it needs only their sums at some hundreds of pairs of variances.

use std::{array::from_fn, sync::Arc};

use bayes_core::{Interval, PriorLabel, random::Stream, simd, target};
use bayes_mcmc::Sampler;
use nalgebra::DVector;
use rand::RngExt;

use super::{
    basis::Readout,
    data::Data,
    fitted::{Curve, Solution},
    line::Point,
};
use crate::{Error, PriorChoice, Sampling, draw, numerics::condense};

/// The quantities that follow the line's two coefficients.
const OTHERS: [&str; 3] = ["scatter", "true_x_mean", "true_x_sd"];

pub(super) fn solve(
    points: &[Point],
    data: &Data,
    readouts: &[Readout],
    prior: &PriorChoice,
    sampling: &Sampling,
) -> Result<Solution, Error> {
    if !matches!(prior, PriorChoice::Reference | PriorChoice::Flat) {
        return Err(prior.unknown("regress with errors in x and scatter", "flat"));
    }
    let (model, x, y) = (Model::new(points), data.basis.x[0], data.basis.y);
    let (line, next) = readouts.split_at(2);
    let names = line
        .iter()
        .map(|it| it.name.as_str())
        .chain(OTHERS)
        .chain(next.iter().map(|it| it.name.as_str()));
    let record = |u: &[f64], rng: &mut Stream, values: &mut [f64]| {
        let curve = model.given(u).draw(&model, rng);
        let [mean, precision] = curve.abscissae;
        values[2..5].copy_from_slice(&[
            y.unit * curve.scatter,
            x.centre + x.unit * mean,
            x.unit / precision.sqrt(),
        ]);
        [0, 1, 5]
            .into_iter()
            .zip(readouts)
            .for_each(|(at, readout)| values[at] = curve.read(readout, rng));
    };
    let sampler = Sampler::new(target::from_fn(3, |u| model.given(u).ln_density))
        .derived(names, record)
        .only_derived();
    let draws = sampling.run(sampler)?.with_supports(|name| {
        matches!(name, "scatter" | "true_x_sd").then_some(Interval::POSITIVE)
    });
    let label = PriorLabel::improper("flat", "1, in the line, scatter, true_x_mean and true_x_sd²")
        .citing("Kelly (2007)");
    // The tails are the slope's power −2 and the others' power 2 − n.
    let posterior = draws.posterior(label)?.map_marginals(|name, marginal| {
        marginal.with_moments(if OTHERS.contains(&name) {
            (points.len() - 4).min(2) as u32
        } else {
            0
        })
    });
    let chains = draws.to_array();
    let draw = move |rng: &mut Stream| {
        let (chain, at) =
            (rng.random_range(0..chains.dim().0), rng.random_range(0..chains.dim().1));
        let [intercept, slope, scatter, mean, sd] = from_fn(|j| chains[[chain, at, j]]);
        let coefficients = DVector::from_vec(vec![
            y.standard(intercept + slope * x.centre),
            slope * x.unit / y.unit,
        ]);
        Curve {
            coefficients,
            scatter: scatter / y.unit,
            abscissae: [x.standard(mean), (x.unit / sd).powi(2)],
        }
    };
    Ok(Solution { posterior, draw: Arc::new(draw) })
}

/// The points that are summed side by side.
const LANES: usize = 16;

/// The variances of x and y; then the sums of 1, x, r, x², x·r and r² over the points that have them,
/// where x is about its centre, and r about the rough line.
type Block = [[f64; LANES]; 8];

/// The points, with rough values that put the coordinates near zero.
struct Model {
    blocks: Vec<Block>,
    centre: [f64; 2],
    x_variance: f64,
    spread: f64,
    scatter: f64,
    tilt: f64,
    tilt_sd: f64,
}

/// The posterior at one value of the coordinates. The means are those of y − tilt·x, and of x.
struct Given {
    ln_density: f64,
    tilt: f64,
    slope: f64,
    scatter: f64,
    spread: f64,
    /// The Cholesky factor of the means' precision, by rows, and the means multiplied by its transpose.
    factor: [f64; 3],
    pulls: [f64; 2],
}

impl Model {
    fn new(points: &[Point]) -> Self {
        let typical = |part: fn(&Point) -> f64| Point::median(points, part);
        let (x_variance, y_variance) = (typical(|it| it.x_variance), typical(|it| it.y_variance));
        // A point with a wild error says nothing, and must not set the rough values.
        let x_limit = 1e4 * (typical(|it| it.x * it.x) + x_variance);
        let y_limit = 1e4 * (typical(|it| it.y * it.y) + y_variance);
        let is_tame =
            |it: &&Point| (it.x_variance <= x_limit || x_limit == 0.0) && it.y_variance <= y_limit;
        let count = points.iter().filter(is_tame).count() as f64;
        let mean = |points: &[Point], part: &dyn Fn(&Point) -> f64| {
            points.iter().filter(is_tame).map(part).sum::<f64>() / count
        };
        let centre = [mean(points, &|it| it.x), mean(points, &|it| it.y)];
        let points: Vec<Point> = points
            .iter()
            .map(|&it| Point { x: it.x - centre[0], y: it.y - centre[1], ..it })
            .collect();
        let spread = mean(&points, &|it| it.x * it.x).sqrt();
        let tilt = mean(&points, &|it| it.x * it.y) / (spread * spread);
        let scatter = (mean(&points, &|it| (it.y - tilt * it.x).powi(2)) + y_variance).sqrt();
        let sums = |&Point { x, y, x_variance, y_variance }: &Point| {
            let r = y - tilt * x;
            ([x_variance, y_variance], [1.0, x, r, x * x, x * r, r * r])
        };
        let block = |points: &[([f64; 2], [f64; 6])]| {
            let lane = |lane: usize| points.get(lane).copied().unwrap_or((points[0].0, [0.0; 6]));
            from_fn(|k| from_fn(|i| if k < 2 { lane(i).0[k] } else { lane(i).1[k - 2] }))
        };
        Self {
            blocks: condense::<10, 2, 6>(points.iter().map(sums), 2.0)
                .chunks(LANES)
                .map(block)
                .collect(),
            centre,
            x_variance,
            spread,
            scatter,
            tilt,
            tilt_sd: scatter / (spread * count.sqrt()),
        }
    }

    fn given(&self, u: &[f64]) -> Given {
        let tilt = self.tilt + self.tilt_sd * u[0];
        let (scatter, spread) = (self.scatter * u[1].exp(), self.spread * u[2].exp());
        let seen_spread = (spread * spread + self.x_variance).sqrt();
        // The standard deviation that the line gives the true ordinates, with the slope's sign.
        let rise = tilt * seen_spread;
        let rough_tilt = self.tilt;
        let sums = simd::dispatch(
            #[inline(always)]
            move || {
                let mut sums = [[0.0; LANES]; 7];
                for [x_errors, y_errors, count, x, r, xx, xr, rr] in &self.blocks {
                    for i in 0..LANES {
                        // Each point is a normal x, and a normal y given x.
                        let x_variance = spread * spread + x_errors[i];
                        let x_weight = x_variance.recip();
                        let y_variance =
                            scatter * scatter + y_errors[i] + rise * rise * x_errors[i] * x_weight;
                        let (y_weight, gradient) = (y_variance.recip(), rise * spread * x_weight);
                        let (lever, turn) = (tilt - gradient, rough_tilt - gradient);
                        let misses = r[i] + turn * x[i];
                        let squares = rr[i] + turn * (2.0 * xr[i] + turn * xx[i]);
                        sums[0][i] += count[i] * y_weight;
                        sums[1][i] += count[i] * y_weight * lever;
                        sums[2][i] += count[i] * (y_weight * lever * lever + x_weight);
                        sums[3][i] += y_weight * misses;
                        sums[4][i] += y_weight * misses * lever + x_weight * x[i];
                        sums[5][i] += y_weight * squares + x_weight * xx[i];
                        sums[6][i] += count[i] * simd::scalar::ln(x_variance * y_variance);
                    }
                }
                sums
            },
        );
        let [yy, xy, xx, y_pull, x_pull, squares, ln_variances] =
            sums.map(|lanes| simd::sum(&lanes));
        let factor = [yy.sqrt(), xy / yy.sqrt(), (xx - xy * xy / yy).sqrt()];
        let pulls = [y_pull / factor[0], (x_pull - factor[1] * y_pull / factor[0]) / factor[2]];
        let chi_squared = squares - pulls[0].powi(2) - pulls[1].powi(2);
        // Flat in the slope and ω² is flat in the rise and ω.
        let ln_jacobian = seen_spread.ln() + u[1] + u[2];
        let ln_density =
            ln_jacobian - 0.5 * (ln_variances + chi_squared) - (factor[0] * factor[2]).ln();
        let ln_density = if ln_density.is_finite() { ln_density } else { f64::NEG_INFINITY };
        Given { ln_density, tilt, slope: rise / spread, scatter, spread, factor, pulls }
    }
}

impl Given {
    fn draw(&self, model: &Model, rng: &mut Stream) -> Curve {
        let x = (self.pulls[1] + draw::standard_normal(rng)) / self.factor[2];
        let y = (self.pulls[0] + draw::standard_normal(rng) - self.factor[1] * x) / self.factor[0]
            + self.tilt * x;
        let (x, y) = (model.centre[0] + x, model.centre[1] + y);
        let coefficients = DVector::from_vec(vec![y - self.slope * x, self.slope]);
        Curve { coefficients, scatter: self.scatter, abscissae: [x, self.spread.powi(-2)] }
    }
}
