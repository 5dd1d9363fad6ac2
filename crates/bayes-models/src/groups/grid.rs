//! The posterior of the two scales: their marginals, and a small rule for averaging over them.

use bayes_core::{
    Interval, Univariate,
    quadrature::{Node, Tabulated},
};

use super::hierarchy::{Hierarchy, Scales};
use crate::Error;

/// The relative error allowed in each marginal, and in the mass of a rule.
const TOLERANCE: f64 = 1e-7;
/// A rule reaches to tails of these masses. The upper one matters to variances that barely exist.
const TAILS: [f64; 2] = [1e-11, 1e-24];
const SMOOTH_HALVINGS: i32 = 2;
const MOST_HALVINGS: i32 = 8;
const MOST_POINTS: usize = 1 << 24;

/// The marginals of the scales, in standard units.
pub(super) struct ScaleMarginals {
    pub between: Tabulated,
    /// Absent with known errors.
    pub within: Option<Tabulated>,
}

impl ScaleMarginals {
    pub fn new(model: &Hierarchy) -> Result<Self, Error> {
        let ln_density = |between, within| model.ln_density(Scales { between, within });
        let over_between = model.over_between(model.rough_scales().within);
        if model.layout.within().is_none() {
            return Ok(Self {
                between: over_between.tabulate(|between| ln_density(between, 1.0))?,
                within: None,
            });
        }
        let over_within = model.over_within().tolerance(0.1 * TOLERANCE);
        let (between, within) = rayon::join(
            || {
                over_between
                    .tolerance(TOLERANCE)
                    .tabulate(|between| over_within.ln_inner(|within| ln_density(between, within)))
            },
            || {
                model.over_within().tolerance(TOLERANCE).tabulate(|within| {
                    model
                        .over_between(within)
                        .tolerance(0.1 * TOLERANCE)
                        .ln_inner(|between| ln_density(between, within))
                })
            },
        );
        Ok(Self { between: between?, within: Some(within?) })
    }

    /// Weighted points for averaging smooth functions of the scales.
    ///
    /// The trapezoidal rule in the logarithms converges exponentially, and so needs far fewer points
    /// than the marginals' own rules. Its steps are halved until it has their mass.
    pub fn rule(&self, model: &Hierarchy) -> Result<Vec<(Scales, f64)>, Error> {
        let between = refine(SMOOTH_HALVINGS, |halvings| {
            let nodes = trapezoid(&self.between, halvings);
            (
                nodes.iter().map(|node| node.weight * self.between.pdf(node.x)).sum(),
                nodes.len(),
                nodes,
            )
        });
        // A prior with a kink spoils that, and leaves the marginal's own rule.
        let between = between.unwrap_or_else(|_| {
            let length =
                |node: Node| Node { weight: node.weight / self.between.pdf(node.x), ..node };
            self.between.nodes().into_iter().map(length).filter(|node| node.weight > 0.0).collect()
        });
        let typical = self.between.quantile(0.5);
        refine(MOST_HALVINGS, |halvings| {
            let within = self
                .within
                .as_ref()
                .map_or(vec![Node { x: 1.0, weight: 1.0 }], |within| trapezoid(within, halvings));
            let pairs = between
                .iter()
                .flat_map(|between| within.iter().map(move |within| (between, within)));
            let rule: Vec<(Scales, f64)> = pairs
                .map(|(between, within)| {
                    let scales = Scales { between: between.x, within: within.x };
                    let density = (model.ln_density(scales) - self.between.ln_integral()).exp();
                    (scales, between.weight * within.weight * density)
                })
                .filter(|(scales, weight)| {
                    weight * (1.0 + (scales.between / typical).powi(2)) > 1e-16
                })
                .collect();
            (rule.iter().map(|point| point.1).sum(), between.len() * within.len(), rule)
        })
    }
}

/// Returns the first rule whose mass is one. `rule` gives the mass, the points tried, and the rule.
fn refine<T>(most: i32, rule: impl Fn(i32) -> (f64, usize, T)) -> Result<T, Error> {
    let mut rules = (0..=most).map(rule).take_while(|rule| rule.1 < MOST_POINTS);
    let what = "the grid over the standard deviations".into();
    let stuck = bayes_core::Error::NoConvergence { what, limit: most as usize };
    Ok(rules.find(|rule| (rule.0 - 1.0).abs() < 3.0 * TOLERANCE).ok_or(stuck)?.2)
}

/// Evenly spaced points in the unconstrained coordinate, weighted by the length that each stands for.
fn trapezoid(marginal: &Tabulated, halvings: i32) -> Vec<Node> {
    let range = marginal.support();
    let span = |low: f64, high: f64| {
        let [low, high] =
            [marginal.quantile(low), marginal.upper_quantile(high)].map(|x| range.unconstrain(x));
        // Closer to an end than this, doubles cannot tell points apart.
        let reach = |end: f64| if end == 0.0 || end.is_infinite() { 300.0 } else { 33.0 };
        Interval::new(low.max(-reach(range.low)), high.min(reach(range.high)))
    };
    let sd = span(0.25, 0.25).width() / 1.35;
    let step = (0.8 * sd).min(0.25) * 0.5_f64.powi(halvings);
    let span = span(TAILS[0], TAILS[1]);
    let places = (0..=(span.width() / step).ceil().min(MOST_POINTS as f64) as usize)
        .map(|i| span.low + i as f64 * step);
    places
        .map(|u| Node { x: range.constrain(u), weight: step * range.ln_jacobian(u).exp() })
        .collect()
}
