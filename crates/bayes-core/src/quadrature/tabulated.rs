//! A distribution known through a table of its log-density.

use std::sync::OnceLock;

use super::{
    Node,
    panel::{Grain, Panel},
    table::{LEAST_DECAY, Table},
};
use crate::{
    Interval, Shape, Univariate, marginal::running_masses, solve, special::normal_quantile,
};

/// A continuous distribution made by [`Quadrature::tabulate`](super::Quadrature::tabulate).
///
/// Whether a moment exists is read from the power of the tail, with a margin of 0.001.
#[derive(Debug, Clone)]
pub struct Tabulated {
    table: Table,
    /// `below[i]` is the mass before panel `i`, and `above[i]` that from panel `i` on.
    below: Vec<f64>,
    above: Vec<f64>,
    moments: OnceLock<[Option<f64>; 2]>,
    shape: OnceLock<Shape>,
}

impl Tabulated {
    pub(super) fn new(table: Table) -> Self {
        let beyond = table.tails.map(|tail| tail.mass_beyond(tail.start));
        let (below, above) = running_masses(beyond, table.masses.iter().copied());
        Self { table, below, above, moments: OnceLock::new(), shape: OnceLock::new() }
    }

    /// Returns the logarithm of the integral by which the density was divided.
    pub fn ln_integral(&self) -> f64 {
        self.table.ln_total
    }

    /// Returns a rule, of some hundreds of points, for the expectation of any smooth function that
    /// grows slowly. The weights sum to one.
    pub fn nodes(&self) -> Vec<Node> {
        self.nodes_for(0.0, 0.0)
    }

    fn nodes_for(&self, power: f64, coarsening: f64) -> Vec<Node> {
        let mut nodes = self.table.nodes(power, coarsening);
        nodes.extend(self.table.tails.map(|tail| Node {
            x: self.table.axis.at(tail.start).0,
            weight: tail.mass_beyond(tail.start),
        }));
        nodes
    }

    fn moments(&self) -> [Option<f64>; 2] {
        *self.moments.get_or_init(|| {
            let axis = self.table.axis;
            let ends = [axis.range.low, axis.range.high];
            let open =
                || self.table.tails.into_iter().zip(ends).filter(|(_, end)| end.is_infinite());
            let exists = |power: f64| open().all(|(tail, _)| tail.decay > power + 1e-3);
            if !exists(1.0) {
                return [None, None];
            }
            // Scaled by the peak's width, so that squares neither overflow nor underflow.
            let nodes = self.nodes_for(if exists(2.0) { 2.0 } else { 1.0 }, Grain::SUM.coarsening);
            let moment = |centre: f64, power: i32| {
                let term = |x: f64, weight: f64| {
                    let distance = (x - centre) / axis.peak.width;
                    weight * distance * distance.powi(power - 1)
                };
                // The rule holds each tail's mass at its start; this is what lies further out adds.
                let further = open().map(|(tail, _)| {
                    let gain = f64::from(power) / (tail.decay - f64::from(power));
                    term(axis.at(tail.start).0, tail.mass_beyond(tail.start) * gain)
                });
                nodes.iter().map(|node| term(node.x, node.weight)).chain(further).sum::<f64>()
            };
            let mean = axis.peak.at + axis.peak.width * moment(axis.peak.at, 1);
            [Some(mean), exists(2.0).then(|| axis.peak.width * moment(mean, 2).sqrt())]
        })
    }

    fn ln_pdf_at(&self, u: f64) -> f64 {
        self.table.at(u) - self.table.axis.at(u).1.ln()
    }

    /// Follows the density over the panels' samples, and refines each reversal that is above the noise.
    fn find_shape(&self) -> Shape {
        let seen = self.table.panels.iter().filter(|panel| panel.top > -45.0);
        let mut points: Vec<(f64, f64, f64)> = Vec::new();
        for panel in seen {
            let noise = 1e-7 + if panel.error.is_finite() { 20.0 * panel.error } else { 0.0 };
            if let Some(&(end, ..)) = points.last().filter(|last| last.0 < panel.span.low) {
                let gap = end.midpoint(panel.span.low);
                points.push((gap, self.ln_pdf_at(gap), noise));
            }
            let samples = Panel::places(panel.span).into_iter().zip(panel.at_places()).skip(1);
            points.extend(samples.map(|(u, log)| (u, log - self.table.axis.at(u).1.ln(), noise)));
        }

        let (mut direction, mut first_direction, mut extreme) = (0.0, 0.0, 0);
        let mut turns = Vec::new();
        for (i, &(_, height, noise)) in points.iter().enumerate() {
            let change = height - points[extreme].1;
            if direction * change > 0.0 {
                extreme = i;
            } else if change.abs() > noise + points[extreme].2 {
                if direction == 0.0 {
                    first_direction = change.signum();
                } else {
                    let bracket = Interval::new(points[extreme - 1].0, points[extreme + 1].0);
                    let (u, _) =
                        solve::maximum(bracket, points[extreme].0, 1e-7 * bracket.width(), |u| {
                            direction * self.ln_pdf_at(u)
                        });
                    turns.push(self.table.axis.at(u).0);
                }
                (direction, extreme) = (change.signum(), i);
            }
        }
        let range = self.table.axis.range;
        match turns[..] {
            [] if direction == 0.0 => Shape::Flat,
            [] => Shape::Peak(if direction < 0.0 { range.low } else { range.high }),
            [mode] if first_direction > 0.0 => Shape::Peak(mode),
            _ => Shape::Turns(turns),
        }
    }

    /// The mass below `u`, or above it.
    fn tail_mass(&self, u: f64, upper: bool) -> f64 {
        let [low, high] = self.table.tails;
        let i = self.table.locate(u);
        let mass = match self.table.panels.get(i) {
            None if upper => high.mass_beyond(u),
            None => 1.0 - high.mass_beyond(u),
            Some(_) if u < low.start && upper => 1.0 - low.mass_beyond(u),
            Some(_) if u < low.start => low.mass_beyond(u),
            Some(panel) if upper => {
                self.above[i + 1]
                    + panel.mass(Interval::new(u.max(panel.span.low), panel.span.high))
            }
            Some(panel) => {
                self.below[i] + panel.mass(Interval::new(panel.span.low, u.max(panel.span.low)))
            }
        };
        mass.min(1.0)
    }

    fn probability(&self, x: f64, upper: bool) -> f64 {
        let range = self.table.axis.range;
        match x {
            x if x.is_nan() => x,
            x if x <= range.low => f64::from(upper),
            x if x >= range.high => f64::from(!upper),
            x => self.tail_mass(self.table.axis.coordinate(x), upper),
        }
    }

    /// The point with `mass` below it, or above it.
    fn point(&self, mass: f64, upper: bool) -> f64 {
        if !(0.0..=1.0).contains(&mass) {
            return f64::NAN;
        }
        if mass > 0.5 {
            return self.point(1.0 - mass, !upper);
        }
        let (sign, tail) =
            if upper { (-1.0, self.table.tails[1]) } else { (1.0, self.table.tails[0]) };
        let outermost = tail.mass_beyond(tail.start);
        let u = if mass == 0.0 {
            -sign * f64::INFINITY
        } else if mass <= outermost {
            tail.start + sign * (mass / outermost).ln() / tail.decay
        } else {
            let after = if upper {
                self.above.partition_point(|&above| above >= mass)
            } else {
                self.below.partition_point(|&below| below < mass)
            };
            self.point_in(after.clamp(1, self.table.panels.len()) - 1, mass, upper)
        };
        self.table.axis.at(u).0
    }

    /// The coordinate of that point, which lies in panel `i`.
    fn point_in(&self, i: usize, mass: f64, upper: bool) -> f64 {
        let (panel, sign) = (&self.table.panels[i], if upper { -1.0 } else { 1.0 });
        let (span, masses) = (panel.span, if upper { &self.above } else { &self.below });
        // In normal scores, a tail is nearly a straight line.
        let [first, last, wanted] = [masses[i], masses[i + 1], mass].map(normal_quantile);
        let guess = span.low + span.width() * (wanted - first) / (last - first);
        let mut known: Option<(f64, f64)> = None;
        solve::rising_root(span, guess, 1e-8 * span.width(), |u| {
            // A short step is cheaper to add than the tail is to integrate, unless it cancels.
            let stepped = known.and_then(|(from, beyond)| {
                let step = panel.mass(Interval::new(from.min(u), from.max(u)));
                Some(beyond + sign * step.copysign(u - from)).filter(|&now| now > 0.3 * beyond)
            });
            let beyond = stepped.unwrap_or_else(|| self.tail_mass(u, upper));
            known = Some((u, beyond));
            (sign * (beyond / mass).ln(), Some(panel.at(u).exp() / beyond))
        })
    }
}

impl Univariate for Tabulated {
    fn support(&self) -> Interval {
        self.table.axis.range
    }

    fn shape(&self) -> Shape {
        self.shape.get_or_init(|| self.find_shape()).clone()
    }

    fn is_discrete(&self) -> bool {
        false
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        let range = self.support();
        if x.is_nan() {
            return x;
        }
        if !range.contains(x) || x.is_infinite() {
            return f64::NEG_INFINITY;
        }
        if x > range.low && x < range.high {
            return self.ln_pdf_at(self.table.axis.coordinate(x));
        }
        // At an end the density goes as the distance to the power `decay - 1`.
        let tail = self.table.tails[usize::from(x == range.high)];
        let power = tail.decay - 1.0;
        if power.abs() < 10.0 * LEAST_DECAY {
            self.ln_pdf_at(tail.start)
        } else {
            -power * f64::INFINITY
        }
    }

    fn ln_pdf_slope(&self, x: f64) -> Option<f64> {
        let (axis, u) = (self.table.axis, self.table.axis.coordinate(x));
        let panel = self.table.panels.get(self.table.locate(u)).filter(|it| it.span.contains(u))?;
        Some((panel.slope(u) - axis.bend(u)) / axis.at(u).1)
    }

    fn cdf(&self, x: f64) -> f64 {
        self.probability(x, false)
    }

    fn sf(&self, x: f64) -> f64 {
        self.probability(x, true)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.point(p, false)
    }

    fn upper_quantile(&self, tail: f64) -> f64 {
        self.point(tail, true)
    }

    fn mean(&self) -> Option<f64> {
        self.moments()[0]
    }

    fn sd(&self) -> Option<f64> {
        self.moments()[1]
    }
}
