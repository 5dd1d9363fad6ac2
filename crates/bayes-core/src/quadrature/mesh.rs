//! Laying panels outwards from the peaks, and dividing them until they are accurate.

use super::{
    Peak,
    axis::Axis,
    panel::{Panel, Samples, UNSEEN},
};
use crate::{Error, Interval};

const MOST_PANELS: usize = 20_000;
/// The relative accuracy of far tails, where they are kept.
const TAIL_ERROR: f64 = 1e-6;
/// Errors under this that halving does not lower are the integrand's own noise.
const NOISE: f64 = 1e-4;
const WIDEST: f64 = 64.0;

#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub tolerance: f64,
    pub depth: f64,
    /// Whether tails must be accurate relative to themselves, and not only to the total.
    pub keep_tails: bool,
}

/// Returns the panels in order. The integrand is zero in any gap between them.
pub(super) fn build(
    axis: Axis,
    peaks: &[Peak],
    kinks: &[f64],
    goal: Goal,
    ln_f: &mut dyn FnMut(f64) -> f64,
) -> Result<Vec<Panel>, Error> {
    let limits = axis.limits();
    let mut starts: Vec<(f64, f64)> = peaks
        .iter()
        .map(|peak| {
            let u = axis.coordinate(peak.at).clamp(limits.low, limits.high);
            (u, (peak.width / axis.at(u).1).max(16.0 * axis.resolution(u)))
        })
        .collect();
    let mut mesh = Mesh {
        axis,
        goal,
        top: axis.ln_integrand(0.0, ln_f),
        ln_f,
        kinks: kinks.iter().map(|&x| axis.coordinate(x)).collect(),
        ln_mass: f64::NEG_INFINITY,
        panels: Vec::new(),
        fits: 0,
    };
    mesh.ln_mass = mesh.top + starts[0].1.ln();
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (i, &(u, width)) in starts.iter().enumerate() {
        for (neighbour, limit) in [(i.wrapping_sub(1), limits.low), (i + 1, limits.high)] {
            let halfway = starts.get(neighbour).map(|next| u.midpoint(next.0));
            mesh.walk(u, width, halfway.unwrap_or(limit), halfway.is_none())?;
        }
    }
    mesh.panels.sort_by(|a, b| a.span.low.total_cmp(&b.span.low));
    Ok(mesh.panels)
}

/// How a panel came about: the halvings so far, and the roughness before the last.
#[derive(Clone, Copy)]
struct Lineage {
    halvings: u32,
    roughness: f64,
}

struct Mesh<'a> {
    axis: Axis,
    goal: Goal,
    ln_f: &'a mut dyn FnMut(f64) -> f64,
    kinks: Vec<f64>,
    /// The highest logarithm seen so far.
    top: f64,
    /// A rough logarithm of the total.
    ln_mass: f64,
    panels: Vec<Panel>,
    fits: usize,
}

impl Mesh<'_> {
    /// Covers the way from a peak to `end` with ever wider panels. The way `outwards` from the
    /// outermost peak stops where the rest can be extrapolated.
    fn walk(&mut self, mut u: f64, width: f64, end: f64, outwards: bool) -> Result<(), Error> {
        let sign = (end - u).signum();
        let mut stride = 3.0 * width;
        let mut height = self.top;
        while sign * (end - u) > 2.0 * f64::MIN_POSITIVE {
            let ahead = |place: f64| sign * (place - u);
            let mut next = if ahead(end) < 1.25 * stride { end } else { u + sign * stride };
            let nearest_kink = self
                .kinks
                .iter()
                .copied()
                .filter(|&b| ahead(b) > 0.0)
                .min_by(|a, b| ahead(*a).total_cmp(&ahead(*b)));
            let uncut = ahead(next);
            next = nearest_kink.filter(|&b| ahead(b) < uncut).unwrap_or(next);

            let may_overflow = self.top - height > UNSEEN;
            let (panel, samples) =
                self.fit(Interval::new(u.min(next), u.max(next)), may_overflow)?;
            let outer = samples[if sign > 0.0 { samples.len() - 1 } else { 0 }];
            let (drop, depth) = (height - outer, self.top - outer);
            let straight = panel.bend() < 1e-9 && panel.span.width() > 8.0 && drop > 1.0;
            self.refine(
                panel,
                &samples,
                Lineage { halvings: 0, roughness: f64::INFINITY },
                may_overflow,
            )?;
            // The integrand may come back after a declared jump.
            let may_return =
                nearest_kink.is_some_and(|b| ahead(b) < ahead(end)) && outer.is_infinite();
            if outwards && !may_return && (depth > self.goal.depth || (straight && depth > UNSEEN))
            {
                break;
            }
            if ahead(next) == uncut {
                let growth = if drop.abs() < 1e-3 { 30.0 } else { 2.5 };
                // A concave logarithm reaches the full depth no later than its last slope would.
                let enough = uncut * (self.goal.depth + 1.0 - depth) / drop;
                let cap = if outwards && enough > 0.0 { enough.max(0.2 * uncut) } else { WIDEST };
                stride = (growth * stride).min(cap).min(WIDEST);
            }
            (u, height) = (next, outer);
        }
        Ok(())
    }

    fn fit(&mut self, span: Interval, may_overflow: bool) -> Result<(Panel, Samples), Error> {
        self.fits += 1;
        if self.fits > MOST_PANELS {
            return Err(Error::NoConvergence { what: "the integral".into(), limit: MOST_PANELS });
        }
        let mut places = Panel::places(span);
        for (end, inwards) in [(0, 1.0), (places.len() - 1, -1.0)] {
            if self.kinks.contains(&places[end]) {
                places[end] +=
                    inwards * (4.0 * self.axis.resolution(places[end])).min(0.005 * span.width());
            }
        }
        let mut samples = places.map(|u| self.axis.ln_integrand(u, self.ln_f));
        for (sample, u) in samples.iter_mut().zip(places) {
            if !(*sample < f64::INFINITY) {
                if !may_overflow {
                    let at = vec![self.axis.at(u).0];
                    return Err(Error::NotANumber { what: "the integrand".into(), at });
                }
                *sample = f64::NEG_INFINITY;
            }
        }
        let panel = Panel::fit(span, &samples);
        self.top = self.top.max(panel.top);
        Ok((panel, samples))
    }

    /// Keeps `panel`, or its halves, or their halves.
    fn refine(
        &mut self,
        panel: Panel,
        samples: &Samples,
        lineage: Lineage,
        may_overflow: bool,
    ) -> Result<(), Error> {
        let span = panel.span;
        if panel.top == f64::NEG_INFINITY {
            return Ok(());
        }
        let share = (panel.top + span.width().ln() - self.ln_mass).exp().min(1.0);
        let resolution = self.axis.resolution(span.low).max(self.axis.resolution(span.high));
        let steepness =
            (samples[0] - samples[samples.len() - 1]).abs().max(1.0) / span.width() + 1.0;
        let rounding = 4.0 * f64::EPSILON * panel.top.abs();
        let noise = (rounding + resolution * steepness).min(0.01);
        let loosest = if self.goal.keep_tails { TAIL_ERROR.max(self.goal.tolerance) } else { 0.01 };
        // A panel's mass is sought from its higher end, so a peak that towers inside it is cut open.
        let hides_peak = panel.top - samples[0].max(samples[samples.len() - 1]) > UNSEEN;
        if panel.error <= noise + (self.goal.tolerance / share).min(loosest) && !hides_peak {
            self.keep(panel);
            return Ok(());
        }
        let too_deep = panel.top < self.top - self.goal.depth;
        let unseen =
            share < 0.1 * self.goal.tolerance && (lineage.halvings >= 8 || !self.goal.keep_tails);
        if too_deep || unseen || span.width() < 8.0 * resolution || rounding > 0.01 {
            self.panels.extend((!too_deep).then(|| panel.flatten(samples)));
            return Ok(());
        }
        let middle = span.low.midpoint(span.high);
        let halves = [
            self.fit(Interval::new(span.low, middle), may_overflow)?,
            self.fit(Interval::new(middle, span.high), may_overflow)?,
        ];
        // Two halvings lower the roughness from kinks fourfold, and that from noise not at all.
        // Coarser noise passes where it cannot show in the total.
        let loudest = (0.1 * self.goal.tolerance / share).clamp(NOISE, 1.0);
        let is_noise =
            |half: &Panel| half.error < loudest && half.roughness() > 0.5 * lineage.roughness;
        let noisy = !hides_peak && halves.iter().all(|(half, _)| is_noise(half));
        let lineage = Lineage { halvings: lineage.halvings + 1, roughness: panel.roughness() };
        for (half, samples) in halves {
            if noisy {
                self.keep(half);
            } else {
                self.refine(half, &samples, lineage, may_overflow)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, panel: Panel) {
        let middle = panel.span.low.midpoint(panel.span.high);
        self.ln_mass = self.ln_mass.max(panel.at(middle) + panel.span.width().ln() - 1.0);
        self.panels.push(panel);
    }
}
