//! Draws a [`Forest`] plot.

use bayes_core::Interval;
use maud::{Markup, html};

use super::{
    axis::Scale,
    svg::{self, GREY, INK, PALETTE, Size},
};
use crate::picture::{Axis, Forest};

const MAX_ROWS: usize = 200;

pub fn draw(forest: &Forest) -> Markup {
    let rows = &forest.rows[..forest.rows.len().min(MAX_ROWS)];
    let [blue, red, ..] = PALETTE;
    let observation = |centre: [f64; 2], bar: &str| html! { (svg::stroke(bar, GREY, 1.0)) (svg::dots([centre], INK, 4.5, 1.0)) };
    let estimate = |centre: [f64; 2], inner: &str, outer: &str| {
        html! { (svg::stroke(outer, blue, 1.3)) (svg::stroke(inner, blue, 3.5)) (svg::dots([centre], blue, 8.0, 1.0)) }
    };
    let mut entries = Vec::new();
    if rows.iter().any(|row| row.estimate.is_some()) {
        entries.push(("posterior: median, 68%, 95%", estimate([0.0; 2], "M-7 0H7", "M-11 0H11")));
    }
    if rows.iter().any(|row| row.observed.is_some()) {
        entries.push(("observed ± standard error", observation([0.0; 2], "M-10 0H10")));
    }
    let patch = svg::rectangle([-10.0, 10.0], [-6.0, 6.0]);
    entries.extend(
        forest.overall.iter().map(|(name, _)| (name.as_str(), svg::fill(&patch, red, 0.2))),
    );

    let width = Size::LARGE.width;
    let left = rows
        .iter()
        .map(|row| svg::width(&row.label).min(180.0) + 16.0)
        .fold(56.0, f64::max)
        .round();
    let (legend, top) = svg::legend(&entries, left, width - 22.0);
    let pitch = if rows.len() > 30 { 16.0 } else { 30.0 };
    let bottom = top + pitch * rows.len() as f64 + 8.0;
    let estimates =
        rows.iter().filter_map(|row| row.estimate).flat_map(|it| [it.outer.low, it.outer.high]);
    let observed = rows
        .iter()
        .filter_map(|row| row.observed)
        .flat_map(|(value, error)| [value - error, value + error]);
    let overall = forest.overall.iter().flat_map(|(_, it)| [it.inner.low, it.inner.high]);
    let cut = (rows.len() < forest.rows.len())
        .then(|| format!(", for the first {MAX_ROWS} of {}", forest.rows.len()));
    let axis = Axis {
        label: format!("{}{}", forest.quantity, cut.unwrap_or_default()),
        ..Axis::default()
    };
    let x = Scale::new(&axis, estimates.chain(observed).chain(overall), [left, width - 22.0], 60.0);
    let ends =
        |range: Interval| [range.low, range.high].map(|end| x.at(end).clamp(x.ends[0], x.ends[1]));
    let bar = |range: Interval, y: f64| svg::path(ends(range).map(|end| [end, y]));

    let content = html! {
        (legend)
        (x.draw_across(top, bottom))
        @if let Some((_, overall)) = &forest.overall {
            @for range in [overall.outer, overall.inner] { (svg::fill(&svg::rectangle(ends(range), [top, bottom]), red, 0.09)) }
            (svg::stroke(&svg::path([top, bottom].map(|y| [x.at(overall.centre), y])), red, 1.0))
        }
        @for (index, row) in rows.iter().enumerate() {
            @let y = top + 4.0 + pitch * (index as f64 + 0.5);
            @let apart = if row.estimate.is_some() && row.observed.is_some() { 0.17 * pitch } else { 0.0 };
            (svg::text([left - 8.0, y], "end", &svg::shorten(&row.label, 180.0)))
            @if let Some((value, error)) = row.observed {
                (observation([x.at(value), y - apart], &bar(Interval::new(value - error, value + error), y - apart)))
            }
            @if let Some(it) = row.estimate {
                (estimate([x.at(it.centre), y + apart], &bar(it.inner, y + apart), &bar(it.outer, y + apart)))
            }
        }
        (svg::stroke(&svg::rectangle(x.ends, [top, bottom]), GREY, 1.0))
    };
    svg::document(&forest.title, Size { width, height: bottom + 44.0 }, content)
}
