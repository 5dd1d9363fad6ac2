//! The pictures that any posterior has.

use std::ops::RangeInclusive;

use bayes_core::{Check, Interval, Level, Marginal, Posterior, contour::Contour};
use rayon::prelude::*;

use super::Section;
use crate::{
    output::Records,
    picture::{Chart, Mark, Picture, Point},
};

const MAX_DENSITIES: usize = 12;
const MAX_PAIRED: usize = 4;
const MAX_TRACES: usize = 6;
const MAX_CHAINS: usize = 8;
/// The draws from which the regions of pairs are found, and the most numbers drawn to get them.
const PAIR_DRAWS: RangeInclusive<usize> = 2000..=20_000;
const PAIR_BUDGET: usize = 4_000_000;
/// The number of points on a curve.
const STEPS: usize = 300;

/// Returns the pictures of the `posteriors`, one under each prior; or, with none, of a batch.
pub fn sections(records: &Records, posteriors: &[Posterior], seed: u64) -> Vec<Section> {
    let section = |heading, note: &str, charts: Vec<Chart>| Section {
        heading,
        note: note.into(),
        pictures: charts.into_iter().map(Picture::from).collect(),
    };
    let Some(first) = posteriors.first() else {
        let note = format!("Medians, with central {} intervals.", records.levels[0]);
        return vec![section("By row", &note, by_row(records))];
    };
    let count = first.quantities().len();
    let densities = (0..count.min(MAX_DENSITIES)).map(|at| density(records, posteriors, at));
    let mut note =
        "Shading marks the shortest regions, which are those of highest posterior density."
            .to_owned();
    if count > MAX_DENSITIES {
        note += &format!(" These are the first {MAX_DENSITIES} of {count} quantities.");
    }
    let checks = records.records[0].checks.iter().map(check).collect();
    vec![
        section("Posterior", &note, densities.collect()),
        section(
            "Pairs",
            "Regions of highest joint density, from smoothed draws.",
            pairs(first, seed),
        ),
        section(
            "Chains",
            "The quantities with the fewest effective draws. Chains that have mixed lie over each other. At most eight are drawn.",
            traces(first),
        ),
        section(
            "Predictive check",
            "Each statistic in data simulated from the posterior. An observed value far out in a tail is one that the model does not explain.",
            checks,
        ),
    ]
}

/// Returns the middles of equal steps across `range`, since a density may be infinite at its ends.
fn grid(range: Interval) -> impl Iterator<Item = f64> + Clone {
    (0..STEPS).map(move |step| range.low + range.width() * (step as f64 + 0.5) / STEPS as f64)
}

fn density(records: &Records, posteriors: &[Posterior], at: usize) -> Chart {
    let (name, first) = posteriors[0].quantities().nth(at).expect("the index is in range");
    let named = posteriors.iter().zip(records.records).filter_map(|(posterior, record)| {
        let label = if posteriors.len() > 1 { record.prior_name() } else { "posterior" };
        Some((label, posterior.marginal(name).ok()?))
    });
    let named: Vec<(&str, &Marginal)> = named.collect();
    let range = named.iter().map(|it| it.1.bulk()).fold(first.bulk(), Interval::hull);
    if first.is_discrete() {
        return masses(name, &named, range);
    }

    let mut chart = Chart::new(name, name, "posterior density");
    let mut levels: Vec<Level> = records.levels.to_vec();
    levels.sort_by(|a, b| a.tail().total_cmp(&b.tail()));
    let curve = |marginal: &Marginal| -> Vec<[f64; 2]> {
        grid(range).map(|x| [x, marginal.pdf(x)]).collect()
    };
    for level in levels {
        for piece in first.hpd(level).pieces.into_iter().map(|piece| piece.intersect(range)) {
            let inside = grid(range).filter(|&x| piece.contains(x));
            let slices = [piece.low]
                .into_iter()
                .chain(inside)
                .chain([piece.high])
                .map(|x| [x, 0.0, first.pdf(x)]);
            chart = chart.with(
                level.to_string(),
                Mark::Band(slices.filter(|_| !piece.is_empty()).collect()),
            );
        }
    }
    let mut heights: Vec<f64> =
        named.iter().flat_map(|it| curve(it.1)).map(|point| point[1]).collect();
    heights.sort_by(|a, b| b.total_cmp(a));
    // A spike at an edge must not flatten the rest.
    let peak = heights[0].min(2.0 * heights[heights.len() / 50]);
    let prior = posteriors[0].prior();
    if let Some(anchor) = prior.curve(first.median()).filter(|_| at == 0 && posteriors.len() == 1) {
        let height = |x| prior.curve(x).map_or(f64::NAN, |ln| 0.25 * peak * (ln - anchor).exp());
        chart = chart
            .with("prior (rescaled)", Mark::Guide(grid(range).map(|x| [x, height(x)]).collect()));
    }
    chart = named
        .iter()
        .fold(chart, |chart, (label, marginal)| chart.with(*label, Mark::Line(curve(marginal))));
    (chart.x.range, chart.y.range) = (Some(range), Some(Interval::new(0.0, 1.08 * peak)));
    chart
}

fn masses(name: &str, named: &[(&str, &Marginal)], range: Interval) -> Chart {
    let mut chart = Chart::new(name, name, "posterior probability");
    let (low, high) = (range.low.floor(), range.high.ceil());
    let stride = ((high - low + 1.0) / STEPS as f64).ceil();
    let values =
        (0..STEPS).map(|step| low + stride * step as f64).take_while(|&value| value <= high);
    let width = 0.8 * stride / named.len() as f64;
    for (index, (label, marginal)) in named.iter().enumerate() {
        let left = width * index as f64 - 0.4 * stride;
        let bars =
            values.clone().map(|value| [value + left, value + left + width, marginal.pdf(value)]);
        chart = chart.with(*label, Mark::Bars(bars.collect()));
    }
    let peak = named.iter().map(|it| it.1.pdf(it.1.mode())).fold(0.0, f64::max);
    (chart.x.whole, chart.y.range) = (true, Some(Interval::new(0.0, 1.08 * peak)));
    chart
}

/// A joint region reaches further than the bulk of either quantity.
fn roomy(marginal: &Marginal) -> Interval {
    let range = marginal.bulk();
    let margin = 0.1 * range.width();
    Interval::new(range.low - margin, range.high + margin)
        .intersect(marginal.distribution().support())
}

fn pairs(posterior: &Posterior, seed: u64) -> Vec<Chart> {
    let continuous =
        posterior.quantities().filter(|it| !it.1.is_discrete() && !it.1.bulk().is_empty());
    let chosen: Vec<_> = continuous.take(MAX_PAIRED).collect();
    let names: Vec<&str> = chosen.iter().map(|it| it.0).collect();
    let count =
        (PAIR_BUDGET / posterior.quantities().len()).clamp(*PAIR_DRAWS.start(), *PAIR_DRAWS.end());
    // A posterior without joint draws has no such picture.
    let Some(draws) =
        (chosen.len() > 1).then(|| posterior.draws_of(&names, count, seed).ok()).flatten()
    else {
        return Vec::new();
    };
    let chart = |(i, j): (usize, usize)| {
        let ((x_name, x), (y_name, y)) = (chosen[i], chosen[j]);
        let points: Vec<_> = draws.rows().into_iter().map(|draw| [draw[i], draw[j]]).collect();
        let mut chart = Chart::new(format!("{y_name} against {x_name}"), x_name, y_name);
        for (name, level) in [("95%", Level::NINETY_FIVE), ("68%", Level::ONE_SIGMA)] {
            // Too few draws, or ones that lie on a line, have no region.
            if let Ok(region) = Contour::from_draws(&points, level) {
                chart = chart.with(name, Mark::Area(rings(&region)));
            }
        }
        (chart.x.range, chart.y.range) = (Some(roomy(x)), Some(roomy(y)));
        (!chart.layers.is_empty()).then_some(chart)
    };
    let pairs: Vec<_> = (0..chosen.len()).flat_map(|j| (0..j).map(move |i| (i, j))).collect();
    pairs.into_par_iter().filter_map(chart).collect()
}

/// Returns the outline of `region` in few points, without the specks around stray draws.
fn rings(region: &Contour) -> Vec<Vec<[f64; 2]>> {
    let rings = region.outline();
    let longest = rings.iter().map(Vec::len).max().unwrap_or(0);
    let thin = |ring: &Vec<_>| ring.iter().step_by(ring.len().div_ceil(STEPS)).copied().collect();
    rings.iter().filter(|ring| 15 * ring.len() > longest).map(thin).collect()
}

fn traces(posterior: &Posterior) -> Vec<Chart> {
    let Some(chains) = posterior.chains() else { return Vec::new() };
    let sampled = posterior.quantities().take(chains.dim().2).enumerate();
    let sampled =
        sampled.filter_map(|(at, (name, marginal))| Some((at, name, marginal.convergence()?)));
    let mut sampled: Vec<_> =
        sampled.map(|(at, name, it)| (at, name, it.ess_bulk.min(it.ess_tail), it.rhat)).collect();
    sampled.sort_by(|a, b| a.2.max(0.0).total_cmp(&b.2.max(0.0)));
    let trace = |(at, name, ess, rhat): (usize, &str, f64, f64)| {
        let title = if rhat.is_nan() {
            format!("Trace of {name}")
        } else {
            format!("Trace of {name}: ESS {ess:.0}, R̂ {rhat:.3}")
        };
        let stride = chains.dim().1.div_ceil(STEPS).max(1);
        (1..).zip(chains.outer_iter().take(MAX_CHAINS)).fold(
            Chart::new(title, "draw", name),
            |chart, (number, chain)| {
                let points = (1..)
                    .zip(chain.column(at))
                    .step_by(stride)
                    .map(|(draw, &value)| [f64::from(draw), value]);
                chart.with(format!("chain {number}"), Mark::Line(points.collect()))
            },
        )
    };
    sampled.into_iter().take(MAX_TRACES).map(trace).collect()
}

fn check(check: &Check) -> Chart {
    const BINS: usize = 40;
    let title = format!("{}: P(replicate ≥ observed) = {:.3}", check.statistic, check.probability);
    let mut chart = Chart::new(title, &check.statistic, "share of replicates");
    let Ok(replicates) = check.distribution() else { return chart };
    let bins = replicates.histogram(replicates.bulk(), BINS).into_iter();
    let bars: Vec<[f64; 3]> = bins.map(|(bin, share)| [bin.low, bin.high, share]).collect();
    let top = 1.08 * bars.iter().map(|bar| bar[2]).fold(0.0, f64::max);
    (chart.x.whole, chart.y.range) = (replicates.is_discrete(), Some(Interval::new(0.0, top)));
    let observed = Mark::Line(vec![[check.observed, 0.0], [check.observed, top]]);
    chart.with("replicates", Mark::Bars(bars)).with("observed", observed)
}

/// Plots each quantity of a batch against the column that labels the rows.
fn by_row(all: &Records) -> Vec<Chart> {
    let places: Vec<_> =
        all.records.iter().step_by(all.priors).filter_map(|it| it.place.as_ref()).collect();
    let numbered: Option<Vec<f64>> = places.iter().map(|place| place.position).collect();
    let is_named = numbered.is_none();
    let positions = numbered.unwrap_or_else(|| (1..=places.len()).map(|row| row as f64).collect());
    let gaps = positions.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let nudge = 0.15 * gaps.reduce(f64::min).unwrap_or(1.0);
    let plot = |at: usize, name: &str| {
        let across = all.label.unwrap_or("line");
        let mut chart = Chart::new(format!("{name} by {across}"), across, name);
        for prior in 0..all.priors {
            let records = all.records[prior..].iter().step_by(all.priors);
            let shift = nudge * (prior as f64 - 0.5 * (all.priors - 1) as f64);
            let points = records.zip(&positions).filter_map(|(record, x)| {
                let summary = &record.quantities.get(at)?.summary;
                Some(Point {
                    y_range: Some(summary.intervals[0].central),
                    ..Point::new(x + shift, summary.median)
                })
            });
            let label = if all.priors > 1 { all.records[prior].prior_name() } else { "" };
            chart = chart.with(label, Mark::Points(points.collect()));
        }
        if is_named {
            chart.x.names =
                places.iter().map(|it| it.label.clone().unwrap_or(it.line.to_string())).collect();
            chart.x.range = Some(Interval::new(0.5, places.len() as f64 + 0.5));
        }
        chart
    };
    let quantities = all.records[0].quantities.iter().enumerate().take(MAX_DENSITIES);
    quantities.map(|(at, quantity)| plot(at, &quantity.name)).collect()
}
