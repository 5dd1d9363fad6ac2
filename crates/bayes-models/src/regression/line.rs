//! A straight line through points with errors in both variables, and no further scatter.

use std::f64::consts::PI;

use bayes_core::{
    Affine, Interval, Marginal, Method, Posterior, PriorLabel, Shape, Univariate,
    quadrature::{Peak, Quadrature, Tabulated},
    solve,
};
use nalgebra::DVector;
use rayon::prelude::*;

use super::{
    basis::Readout,
    data::Data,
    fitted::{Curve, Solution},
    height::DEPTH,
};
use crate::{Error, PriorChoice, draw};

/// The directions that are scanned for minima of χ², in each set of units.
const DIRECTIONS: u32 = 90;

/// A row in standard units.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    pub x_variance: f64,
    pub y_variance: f64,
}

impl Point {
    pub fn median(points: &[Self], part: fn(&Self) -> f64) -> f64 {
        let mut values: Vec<f64> = points.iter().map(part).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    }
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
pub(super) struct Best {
    /// The weighted centre, through which it passes.
    pub x: f64,
    pub y: f64,
    /// The standard deviation of its height.
    pub sd: f64,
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
        lines.minima = lines.find_minima(&lines.scales(data.least_squares().coefficients()[1]));
        Ok(lines)
    }

    /// Slopes of very different sizes around which directions are scanned. One wild row sets both the
    /// standard units and the balance, but neither the weighted fit nor the typical distances.
    fn scales(&self, fitted: f64) -> Vec<f64> {
        let typical = |part: fn(&Point) -> f64| Point::median(&self.points, part);
        let mut scales = vec![1.0, self.balance];
        for scale in [fitted.abs(), typical(|it| it.y.abs()) / typical(|it| it.x.abs())] {
            if scale.is_normal() && scales.iter().all(|known| (known / scale).ln().abs() > 3.0) {
                scales.push(scale);
            }
        }
        scales
    }

    fn find_minima(&self, scales: &[f64]) -> Vec<(f64, f64)> {
        let tangents = (0..DIRECTIONS)
            .map(|i| (PI * ((f64::from(i) + 0.5) / f64::from(DIRECTIONS) - 0.5)).tan());
        let mut slopes: Vec<f64> =
            tangents.flat_map(|tangent| scales.iter().map(move |scale| scale * tangent)).collect();
        slopes.sort_by(f64::total_cmp);
        slopes.dedup_by(|a, b| *a - *b < 1e-9 * a.abs());
        let fitness = |slope: f64| -self.best(slope).chi_squared;
        let heights: Vec<f64> = slopes.par_iter().map(|&slope| fitness(slope)).collect();
        // Directions wrap around at the vertical, through which the reciprocal slope is smooth.
        let beside = |i: usize| [i + slopes.len() - 1, i + 1].map(|k| k % slopes.len());
        let is_top = |&i: &usize| beside(i).iter().all(|&k| heights[i] >= heights[k]);
        let refine = |i: usize| {
            let turned = |x: f64| if slopes[i].abs() > 1.0 { -x.recip() } else { x };
            let [low, high] = beside(i).map(|k| turned(slopes[k]));
            let (bracket, start) = (Interval::new(low, high), turned(slopes[i]));
            let (place, height) =
                solve::maximum(bracket, start, 1e-12 * bracket.width(), |x| fitness(turned(x)));
            (turned(place), -height)
        };
        let mut minima: Vec<_> = (0..slopes.len()).filter(is_top).map(refine).collect();
        minima.sort_by(|a, b| a.1.total_cmp(&b.1));
        minima
    }

    /// The least χ² of any line.
    pub fn chi_squared(&self) -> f64 {
        self.minima.first().map_or(f64::NAN, |minimum| minimum.1)
    }

    pub fn best(&self, slope: f64) -> Best {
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
        // A climb may have leapt over a lobe that the table found.
        if let Shape::Turns(turns) = table.shape() {
            for (i, &top) in turns.iter().enumerate().step_by(2) {
                let beside =
                    [i.wrapping_sub(1), i + 1].map(|k| turns.get(k).map(|it| (it - top).abs()));
                quadrature = quadrature
                    .near(top, 0.1 * beside.into_iter().flatten().fold(f64::MAX, f64::min));
            }
        }
        let mut peaks = quadrature.peaks(ln_density)?;
        peaks.retain(|peak| table.ln_pdf(peak.at) + peak.width.ln() > -DEPTH);
        Ok((table, peaks))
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
