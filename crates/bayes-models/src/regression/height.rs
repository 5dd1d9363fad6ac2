//! The height of a line through points with errors in both variables, whatever its slope.

use bayes_core::{
    Interval, Univariate,
    quadrature::{Node, Peak, Quadrature, Tabulated},
    special::LN_SQRT_2PI,
};
use nalgebra::Vector3;

use super::line::Lines;
use crate::{Error, numerics::Interpolant};

/// How far below its peak a height's density is followed, in its logarithm.
pub(super) const DEPTH: f64 = 150.0;
/// A slope that is fixed to this share of its distance from every peak counts as known.
const PINNED: f64 = 1e-7;

impl Lines {
    /// Returns the posterior of the line's height at `x`: normal given the slope, averaged over that.
    pub fn height(&self, x: f64, slope: &Tabulated, peaks: &[Peak]) -> Result<Tabulated, Error> {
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
        let of_node = |node: Node| {
            let [mean_x, mean_y, ln_sd] = centre(node.x);
            let (height, sd) = (mean_y + node.x * (x - mean_x), ln_sd.exp());
            Sample { slope: node.x, height, sd, ln_top: slope.ln_pdf(node.x) - ln_sd }
        };
        let nodes = slope.nodes().into_iter().filter(|node| node.weight > 1e-25);
        let samples: Vec<Sample> = nodes.map(of_node).collect();
        let ln_density = |height: f64, depth: f64| {
            if let Some(ln_density) = if_pinned(height) {
                return ln_density;
            }
            // Far from the data, the height all but fixes the slope. The integral is then over what it leaves.
            let (fixed, rest) = if x.abs() > 100.0 { (height / x, 0.0) } else { (0.0, height) };
            let mut over_slopes = Quadrature::over(Interval::REAL)
                .tolerance(1e-8)
                .depth(depth)
                .near(-fixed, gentlest);
            for peak in peaks {
                let [mean_x, mean_y, _] = centre(peak.at);
                let through = (rest - mean_y + fixed * mean_x) / (x - mean_x);
                let width = centre(fixed + through)[2].exp() / (x - mean_x).abs();
                over_slopes = over_slopes.near(peak.at - fixed, peak.width).near(through, width);
            }
            for peak in slopes_that_give(height, &samples) {
                over_slopes = over_slopes.near(peak.at - fixed, peak.width);
            }
            over_slopes.ln_inner(|more| {
                let [mean_x, mean_y, ln_sd] = centre(fixed + more);
                let miss = rest - mean_y + (fixed + more) * mean_x - more * x;
                slope.ln_pdf(fixed + more) - ln_sd - 0.5 * (miss * (-ln_sd).exp()).powi(2)
            })
        };
        let in_tails = [1e-5, 1e-3, 0.03].into_iter().flat_map(|tail| {
            let peak = |at: f64| Peak { at, width: 0.1 * tail / slope.ln_pdf(at).exp() };
            [slope.quantile(tail), slope.upper_quantile(tail)].map(peak)
        });
        // The density is normalised, so its integral shows whether any part of it was missed.
        let thorough = (peaks.iter().copied().chain(in_tails).collect(), f64::MAX);
        for (starts, depth) in [(peaks.to_vec(), 45.0), thorough] {
            let over_heights =
                starts.iter().fold(Quadrature::over(Interval::REAL), |over, start| {
                    let best = self.best(start.at);
                    over.near(
                        best.y + start.at * (x - best.x),
                        best.sd.hypot(start.width * (x - best.x)),
                    )
                });
            let table = over_heights
                .tolerance(1e-7)
                .depth(DEPTH)
                .tabulate(|height| ln_density(height, depth))?;
            if (table.ln_integral() - LN_SQRT_2PI).abs() < 1e-5 {
                return Ok(table);
            }
        }
        Err(Error::Unidentified(
            "the points leave the line's direction so open that its height cannot be integrated; add points".into(),
        ))
    }
}

/// The normal law of the line's height at one slope.
struct Sample {
    slope: f64,
    height: f64,
    sd: f64,
    /// The logarithm of the joint density at that slope and height.
    ln_top: f64,
}

/// Returns the peaks of the joint density along the slopes, at this `height`. A notch can part them,
/// and a climb from afar can leap over one.
fn slopes_that_give(height: f64, samples: &[Sample]) -> Vec<Peak> {
    let miss = |sample: &Sample| (height - sample.height) / sample.sd;
    // The highest that each step between samples can be, with the place.
    let step = |[from, to]: &[Sample; 2]| {
        let (near, far, length) = (miss(from), miss(to), to.slope - from.slope);
        let share = if near * far < 0.0 { near / (near - far) } else { 0.0 };
        let ln_density = from.ln_top - 0.5 * (near + share * (far - near)).powi(2);
        let width = length / (far - near).abs().max(1.0);
        (ln_density, Peak { at: from.slope + share * length, width })
    };
    let steps: Vec<_> = samples.array_windows().map(step).collect();
    let tops = steps.array_windows().filter(|[a, b, c]| a.0 < b.0 && b.0 >= c.0).map(|it| it[1]);
    let highest = tops.clone().map(|top| top.0).fold(f64::MIN, f64::max);
    tops.filter(|top| top.0 > highest - 60.0).map(|top| top.1).collect()
}
