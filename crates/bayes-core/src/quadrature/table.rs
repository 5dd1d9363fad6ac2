//! A finished mesh: normalised panels, their masses, and the tails beyond them.

use super::{
    Node,
    axis::Axis,
    panel::{Grain, Panel, UNSEEN},
};
use crate::{Error, Interval};

/// A tail that falls more slowly than this in `u` counts as not falling.
pub(super) const LEAST_DECAY: f64 = 1e-4;

/// The depth to which a panel is summed that shows only in far tails, which need fewer digits.
const FAR_DEPTH: f64 = 24.0;

/// An exponential in `u` that continues the outermost panel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tail {
    pub start: f64,
    /// The logarithm of the integrand at the start; −∞ if there is no tail.
    pub height: f64,
    /// The fall of that logarithm for each unit outwards.
    pub decay: f64,
    /// How much the decay is still changing.
    drift: f64,
}

impl Tail {
    fn beyond(panel: &Panel, start: f64, inwards: f64) -> Self {
        if panel.error.is_infinite() {
            return Self { start, height: f64::NEG_INFINITY, decay: f64::INFINITY, drift: 0.0 };
        }
        let step = (0.25 * panel.span.width()).min(1.0);
        let [height, first, second] = [0.0, 1.0, 2.0].map(|i| panel.at(start + inwards * i * step));
        let drift = (second - 2.0 * first + height).abs() / (step * step);
        Self { start, height, decay: (first - height) / step, drift }
    }

    /// The logarithm of the integrand at `u`, which lies beyond the start.
    pub fn at(self, u: f64) -> f64 {
        if self.height.is_finite() {
            self.height - self.decay * (u - self.start).abs()
        } else {
            self.height
        }
    }

    /// The mass beyond `u`.
    pub fn mass_beyond(self, u: f64) -> f64 {
        self.at(u).exp() / self.decay
    }
}

#[derive(Debug, Clone)]
pub(super) struct Table {
    pub axis: Axis,
    pub panels: Vec<Panel>,
    pub masses: Vec<f64>,
    /// The lower tail, then the upper.
    pub tails: [Tail; 2],
    /// The logarithm of the integral, by which everything else has been divided.
    pub ln_total: f64,
}

impl Table {
    pub fn new(axis: Axis, mut panels: Vec<Panel>) -> Result<Self, Error> {
        let Interval { low, high } = axis.range;
        let top = panels
            .iter()
            .map(|panel| panel.top)
            .reduce(f64::max)
            .ok_or(Error::Vanishes { low, high })?;
        panels.iter_mut().for_each(|panel| panel.top -= top);
        let sizes = panels.iter().map(|panel| panel.top + panel.span.width().ln());
        let far = sizes.fold(f64::NEG_INFINITY, f64::max) - UNSEEN;
        let mass = |panel: &Panel| {
            panel.mass_to(panel.span, if panel.top < far { FAR_DEPTH } else { UNSEEN })
        };
        let mut masses: Vec<f64> = panels.iter().map(mass).collect();
        let inner: f64 = masses.iter().sum();

        let (first, last) = (&panels[0], &panels[panels.len() - 1]);
        let mut tails =
            [Tail::beyond(first, first.span.low, 1.0), Tail::beyond(last, last.span.high, -1.0)];
        for (tail, towards) in tails.iter_mut().zip([low, high]) {
            tail.decay = tail.decay.max(0.1 * LEAST_DECAY);
            let share = tail.mass_beyond(tail.start) / inner;
            let doubt =
                if tail.decay < LEAST_DECAY { 1e6 } else { tail.drift / tail.decay.powi(2) };
            if share * doubt > 1e-6 {
                return Err(Error::Diverges { towards });
            }
        }

        let total = inner + tails.iter().map(|tail| tail.mass_beyond(tail.start)).sum::<f64>();
        masses.iter_mut().for_each(|mass| *mass /= total);
        panels.iter_mut().for_each(|panel| panel.top -= total.ln());
        tails.iter_mut().for_each(|tail| tail.height -= total.ln());
        Ok(Self { axis, panels, masses, tails, ln_total: top + total.ln() })
    }

    /// The first panel that ends at or after `u`.
    pub fn locate(&self, u: f64) -> usize {
        self.panels.partition_point(|panel| panel.span.high < u)
    }

    /// The logarithm of the normalised integrand at `u`.
    pub fn at(&self, u: f64) -> f64 {
        match self.panels.get(self.locate(u)) {
            None => self.tails[1].at(u),
            Some(panel) if u >= panel.span.low => panel.at(u),
            Some(_) if u < self.tails[0].start => self.tails[0].at(u),
            Some(_) => f64::NEG_INFINITY,
        }
    }

    /// A rule over the panels, for functions that grow no faster than |x|^`power`.
    pub fn nodes(&self, power: f64, coarsening: f64) -> Vec<Node> {
        let peak = self.axis.peak;
        let reach = |u: f64| ((self.axis.at(u).0 - peak.at).abs() / peak.width).ln_1p();
        let floor = |span: Interval| {
            let growth =
                if power > 0.0 { power * reach(span.low).max(reach(span.high)) } else { 0.0 };
            -UNSEEN - span.width().ln() - growth
        };
        let mut nodes = Vec::with_capacity(256);
        for panel in self.panels.iter().filter(|panel| panel.top + 1.0 > floor(panel.span)) {
            panel.cells(panel.span, Grain { widest: 6.0, coarsening }, &floor, &mut |cell| {
                let pairs = cell.places.iter().zip(cell.weights);
                nodes.extend(pairs.map(|(&u, weight)| Node { x: self.axis.at(u).0, weight }));
            });
        }
        nodes
    }
}
