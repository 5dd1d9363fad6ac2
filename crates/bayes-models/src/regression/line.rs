//! A straight line through points with errors in both variables, and no further scatter.

use std::f64::consts::PI;

use bayes_core::{
    Affine, Interval, Marginal, Method, Posterior, PriorLabel, Univariate,
    quadrature::{Peak, Quadrature, Tabulated},
    solve,
    special::LN_SQRT_2PI,
};
use nalgebra::{DVector, Vector3};
use rayon::prelude::*;

use super::{
    basis::Readout,
    data::Data,
    fitted::{Curve, Solution},
};
use crate::{Error, PriorChoice, draw, numerics::Interpolant};

/// The directions that are scanned for minima of χ², in each of two sets of units.
const DIRECTIONS: u32 = 90;
/// How far below its peak a height's density is followed, in its logarithm.
const DEPTH: f64 = 150.0;
/// A slope that is fixed to this share of its distance from every peak counts as known.
const PINNED: f64 = 1e-7;

/// A row in standard units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    pub x_variance: f64,
    pub y_variance: f64,
}

/// The points, and the directions that fit them best.
pub(super) struct Lines {
    pub points: Vec<Point>,
    /// The slope at which errors in x and in y count alike.
    balance: f64,
    /// The slope and the χ² of each local minimum, the lowest first.
    minima: Vec<(f64, f64)>,
}

/// The best line of a given slope.
struct Best {
    /// The weighted centre, through which it passes.
    x: f64,
    y: f64,
    /// The standard deviation of its height.
    sd: f64,
    chi_squared: f64,
}

impl Lines {
    pub fn new(data: &Data) -> Result<Self, Error> {
        let point = |row: &[f64]| {
            let [y_variance, x_variance] = data.errors(row).map(|error| error * error);
            Point {
                x: data.basis.x[0].standard(row[0]),
                y: data.basis.y.standard(row[1]),
                x_variance,
                y_variance,
            }
        };
        let points: Vec<Point> = data.rows().map(point).collect();
        let total = |part: fn(&Point) -> f64| points.iter().map(part).sum::<f64>();
        let balance = (total(|point| point.y_variance) / total(|point| point.x_variance)).sqrt();
        if !(points.iter().all(|point| (1e-200..1e200).contains(&point.y_variance))
            && (1e-200..1e200).contains(&total(|point| point.x_variance)))
        {
            return Err(Error::Input(
                "the errors must be within a factor of 1e100 of the points' spread".into(),
            ));
        }
        let mut lines = Self { points, balance, minima: Vec::new() };
        lines.minima = lines.find_minima();
        Ok(lines)
    }

    fn find_minima(&self) -> Vec<(f64, f64)> {
        let slopes = (0..DIRECTIONS)
            .map(|i| (PI * ((f64::from(i) + 0.5) / f64::from(DIRECTIONS) - 0.5)).tan());
        let mut angles: Vec<f64> =
            slopes.flat_map(|slope| [slope, slope * self.balance].map(f64::atan)).collect();
        angles.sort_by(f64::total_cmp);
        angles.dedup_by(|a, b| *a - *b < 1e-12);
        // Directions wrap around at the vertical.
        let angles = [&[angles[angles.len() - 1] - PI], &angles[..], &[angles[0] + PI]].concat();
        let fitness = |angle: f64| -self.best(angle.tan()).chi_squared;
        let heights: Vec<f64> = angles.par_iter().map(|&angle| fitness(angle)).collect();
        let tops =
            (1..angles.len() - 1).filter(|&i| heights[i] >= heights[i - 1].max(heights[i + 1]));
        let refine = |i: usize| {
            solve::maximum(Interval::new(angles[i - 1], angles[i + 1]), angles[i], 1e-14, fitness)
        };
        let mut minima: Vec<_> =
            tops.map(refine).map(|(angle, height)| (angle.tan(), -height)).collect();
        minima.sort_by(|a, b| a.1.total_cmp(&b.1));
        minima
    }

    /// The least χ² of any line.
    pub fn chi_squared(&self) -> f64 {
        self.minima.first().map_or(f64::NAN, |minimum| minimum.1)
    }

    fn best(&self, slope: f64) -> Best {
        // Distances are taken across the line, so that a steep one does not overflow.
        let cosine = slope.hypot(1.0).recip();
        let sine = slope * cosine;
        let weight = |point: &Point| {
            (point.y_variance * cosine * cosine + point.x_variance * sine * sine).recip()
        };
        let [total, x, y] = self.points.iter().fold([0.0; 3], |[total, x, y], point| {
            let weight = weight(point);
            [total + weight, x + weight * point.x, y + weight * point.y]
        });
        let (x, y) = (x / total, y / total);
        let square =
            |point: &Point| weight(point) * ((point.y - y) * cosine - (point.x - x) * sine).powi(2);
        Best {
            x,
            y,
            sd: (cosine * total.sqrt()).recip(),
            chi_squared: self.points.iter().map(square).sum(),
        }
    }

    fn ln_density(&self, slope: f64, flat_abscissae: bool) -> f64 {
        let ln_sd =
            |point: &Point| point.y_variance.sqrt().hypot(slope * point.x_variance.sqrt()).ln();
        let ln_factor = if flat_abscissae {
            -self.points.iter().map(ln_sd).sum::<f64>()
        } else {
            -3.0 * self.balance.hypot(slope).ln()
        };
        let best = self.best(slope);
        ln_factor + best.sd.ln() - 0.5 * best.chi_squared
    }

    /// Returns the posterior of the slope, and those of its peaks that matter.
    fn slope(&self, flat_abscissae: bool) -> Result<(Tabulated, Vec<Peak>), Error> {
        let mut quadrature = Quadrature::over(Interval::REAL).tolerance(1e-9);
        for &(slope, _) in &self.minima {
            let width = self.best(slope).sd;
            // A steep line's peak runs on through the vertical, to slopes of the other sign.
            let beyond = (1.0 + slope * slope) / width;
            quadrature = quadrature.near(slope, width).near(-beyond.copysign(slope), beyond);
        }
        let ln_density = |slope| self.ln_density(slope, flat_abscissae);
        let table = quadrature.tabulate(ln_density)?;
        let mut peaks = quadrature.peaks(ln_density)?;
        peaks.retain(|peak| table.ln_pdf(peak.at) + peak.width.ln() > -DEPTH);
        Ok((table, peaks))
    }

    /// Returns the posterior of the line's height at `x`: normal given the slope, averaged over that.
    fn height(&self, x: f64, slope: &Tabulated, peaks: &[Peak]) -> Result<Tabulated, Error> {
        // The rows are visited only for a table, since the weights change smoothly with the slope.
        let ratios = self.points.iter().map(|point| (point.y_variance / point.x_variance).sqrt());
        let (gentlest, table) = (ratios.fold(f64::INFINITY, f64::min), Interpolant::new());
        let centre = |slope: f64| {
            <[f64; 3]>::from(table.at((slope / gentlest).abs().asinh(), |u| {
                let best = self.best(gentlest * u.sinh());
                Vector3::new(best.x, best.y, best.sd.ln())
            }))
        };
        // A point with no error in x pins a steep line, whose height then fixes its slope more finely
        // than an integral can resolve.
        let if_pinned = |height: f64| {
            let steep = (0..3).fold(height, |slope, _| {
                let [mean_x, mean_y, _] = centre(slope);
                (height - mean_y) / (x - mean_x)
            });
            let [mean_x, _, ln_sd] = centre(steep);
            let lever = (x - mean_x).abs();
            let is_far = |peak: &Peak| ln_sd.exp() < PINNED * lever * (steep - peak.at).abs();
            peaks.iter().all(is_far).then(|| slope.ln_pdf(steep) - lever.ln() + LN_SQRT_2PI)
        };
        let ln_density = |height: f64| {
            if let Some(ln_density) = if_pinned(height) {
                return ln_density;
            }
            // Far from the data, the height all but fixes the slope. The integral is then over what it leaves.
            let (fixed, rest) = if x.abs() > 100.0 { (height / x, 0.0) } else { (0.0, height) };
            let mut over_slopes =
                Quadrature::over(Interval::REAL).tolerance(1e-8).depth(45.0).near(-fixed, gentlest);
            for peak in peaks {
                let [mean_x, mean_y, _] = centre(peak.at);
                let through = (rest - mean_y + fixed * mean_x) / (x - mean_x);
                let width = centre(fixed + through)[2].exp() / (x - mean_x).abs();
                over_slopes = over_slopes.near(peak.at - fixed, peak.width).near(through, width);
            }
            over_slopes.ln_inner(|more| {
                let [mean_x, mean_y, ln_sd] = centre(fixed + more);
                let miss = rest - mean_y + (fixed + more) * mean_x - more * x;
                slope.ln_pdf(fixed + more) - ln_sd - 0.5 * (miss * (-ln_sd).exp()).powi(2)
            })
        };
        let over_heights =
            peaks.iter().fold(Quadrature::over(Interval::REAL), |quadrature, peak| {
                let best = self.best(peak.at);
                quadrature
                    .near(best.y + peak.at * (x - best.x), best.sd.hypot(peak.width * (x - best.x)))
            });
        Ok(over_heights.tolerance(1e-7).depth(DEPTH).tabulate(ln_density)?)
    }
}

pub(super) fn solve(
    lines: Lines,
    data: &Data,
    readouts: &[Readout],
    prior: &PriorChoice,
    flat_abscissae: bool,
) -> Result<Solution, Error> {
    if *prior != PriorChoice::Reference {
        return Err(prior.unknown("regress with errors in x and no scatter", "reference"));
    }
    let (slope, peaks) = lines.slope(flat_abscissae)?;
    // The slope's tail is its power −2, or 1 − n with flat abscissae.
    let moments = if flat_abscissae { (data.count - 3).min(2) as u32 } else { 0 };
    let marginal = |readout: &Readout| {
        let table = if readout.weights[0] == 0.0 {
            slope.clone()
        } else {
            lines.height(readout.weights[1], &slope, &peaks)?
        };
        Ok(Marginal::new(Affine::new(table, readout.origin, readout.unit)?).with_moments(moments))
    };
    let marginals = readouts.par_iter().map(marginal).collect::<Result<_, Error>>()?;
    let empty = if flat_abscissae {
        Posterior::new(
            Method::Quadrature,
            PriorLabel::improper("flat", "1, in the line and in each true x"),
        )
        .with_warning("flat abscissae shrink the slope, however many points there are")
    } else {
        let formula = "(k² + slope²)^(−3/2), k² = Σ y_error² / Σ x_error²";
        Posterior::new(Method::Quadrature, PriorLabel::improper("invariant", formula))
    };
    Ok(Solution::new(empty, data, readouts, marginals, None, move |rng| {
        let slope = slope.draw(rng);
        let best = lines.best(slope);
        Curve::new(
            DVector::from_vec(vec![
                best.y - slope * best.x + best.sd * draw::standard_normal(rng),
                slope,
            ]),
            0.0,
        )
    }))
}
