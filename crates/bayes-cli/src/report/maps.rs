//! Draws the pictures that show values as colours: a [`Matrix`] and a [`Sky`].

use std::collections::BTreeMap;

use bayes_core::Interval;
use maud::{Markup, html};

use super::{
    axis::Scale,
    svg::{self, GREY, INK, PALETTE, Size},
};
use crate::picture::{Axis, Matrix, Sky};

/// The number of shades on each side of white.
const SHADES: f64 = 24.0;

/// Returns a colour from blue through white to red, for a `share` from 0 to 1.
fn colour(share: f64) -> String {
    let depth = ((2.0 * share - 1.0).clamp(-1.0, 1.0) * SHADES).round() / SHADES;
    let full = if depth < 0.0 { [33.0, 102.0, 172.0] } else { [200.0, 55.0, 45.0] };
    let [red, green, blue] = full.map(|part: f64| (250.0 + (part - 250.0) * depth.abs()) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Fills outlines by their shares of the colour scale, with one path for each shade.
fn paint(cells: impl Iterator<Item = (f64, String)>) -> Markup {
    let mut shades = BTreeMap::<String, String>::new();
    for (share, outline) in cells.filter(|cell| cell.0.is_finite()) {
        shades.entry(colour(share)).or_default().push_str(&outline);
    }
    html! { @for (colour, data) in &shades { path d=(data) fill=(colour) stroke=(colour) stroke-width="0.6" {} } }
}

/// Draws the colour scale from `top` down.
fn colour_bar(label: &str, range: Interval, ends: [f64; 2], top: f64) -> Markup {
    let axis = Axis { label: label.into(), range: Some(range), ..Axis::default() };
    let scale = Scale::new(&axis, std::iter::empty(), ends, 60.0);
    let edge = |step: i32| ends[0] + (ends[1] - ends[0]) * f64::from(step) / 49.0;
    let steps = (0..49).map(|step| {
        (f64::from(step) / 48.0, svg::rectangle([edge(step), edge(step + 1)], [top, top + 10.0]))
    });
    html! { (scale.draw_across(top + 10.0, top + 14.0)) (paint(steps)) }
}

pub fn matrix(matrix: &Matrix) -> Markup {
    const SIDE: f64 = 380.0;
    const MAX_CELLS: usize = 190;
    // Cells under two pixels wide cannot be told apart, so only every so many rows and columns are drawn.
    let stride = matrix.rows.len().div_ceil(MAX_CELLS).max(1);
    let (left, top, cell) = (70.0, 10.0, SIDE / matrix.rows.len().max(1) as f64);
    let span = |start: f64, at: usize| {
        [start + cell * at as f64, start + (cell * (at + stride) as f64).min(SIDE)]
    };
    let entries = || {
        let rows = matrix.rows.iter().enumerate().step_by(stride);
        rows.flat_map(|(i, row)| {
            row.iter()
                .enumerate()
                .step_by(stride)
                .map(move |(j, &value)| (value, span(left, j), span(top, i)))
        })
    };
    let middle = |[low, high]: [f64; 2]| 0.5 * (low + high);
    let widest =
        matrix.labels.iter().map(|label| svg::width(label).min(62.0) + 6.0).fold(16.0, f64::max);
    let labels = |room: f64| {
        matrix
            .labels
            .iter()
            .map(|label| svg::shorten(label, 62.0))
            .enumerate()
            .step_by((room / cell).ceil() as usize)
    };
    let content = html! {
        (paint(entries().map(|(value, across, down)| (0.5 * (value + 1.0), svg::rectangle(across, down)))))
        @for (value, across, down) in entries().filter(|entry| cell > 36.0 && entry.0.is_finite()) {
            g fill=[(value.abs() > 0.7).then_some("#fff")] {
                (svg::text([middle(across), middle(down)], "middle", &format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0).replace('-', "−")))
            }
        }
        @for (at, label) in labels(15.0) { (svg::text([left - 6.0, middle(span(top, at))], "end", &label)) }
        @for (at, label) in labels(widest) { (svg::text([middle(span(left, at)), top + SIDE + 13.0], "middle", &label)) }
        (svg::stroke(&svg::rectangle([left, left + SIDE], [top, top + SIDE]), GREY, 1.0))
        (colour_bar("correlation", Interval::new(-1.0, 1.0), [left, left + SIDE], top + SIDE + 32.0))
    };
    svg::document(
        &matrix.title,
        Size { width: left + SIDE + 22.0, height: top + SIDE + 90.0 },
        content,
    )
}

/// Hammer's projection, which keeps areas. Longitude rises to the left from 0 to 360, as on the sky.
fn project([longitude, latitude]: [f64; 2], top: f64) -> [f64; 2] {
    const RADIUS: f64 = 160.0;
    let (half, latitude) = (0.5 * (180.0 - longitude).to_radians(), latitude.to_radians());
    let reach = RADIUS / (1.0 + latitude.cos() * half.cos()).sqrt();
    [360.0 + 2.0 * reach * latitude.cos() * half.sin(), top + RADIUS - reach * latitude.sin()]
}

pub fn sky(sky: &Sky) -> Markup {
    const MAX_DOTS: usize = 5000;
    let cross = |[x, y]: [f64; 2]| {
        let data =
            svg::path([[x - 7.0, y], [x + 7.0, y]]) + &svg::path([[x, y - 7.0], [x, y + 7.0]]);
        html! { (svg::stroke(&data, "#fff", 4.5)) (svg::stroke(&data, INK, 2.0)) }
    };
    let entries = [
        (!sky.events.is_empty()).then(|| ("events", svg::dots([[0.0; 2]], INK, 4.0, 1.0))),
        (!sky.draws.is_empty()).then(|| {
            ("posterior draws of the direction", svg::dots([[0.0; 2]], PALETTE[2], 4.0, 1.0))
        }),
        sky.best.map(|_| ("best direction", cross([0.0; 2]))),
    ];
    let (legend, top) =
        svg::legend(&entries.into_iter().flatten().collect::<Vec<_>>(), 56.0, 700.0);
    let at = |direction| project(direction, top + 6.0);
    let wrapped = |&[longitude, latitude]: &[f64; 2]| at([longitude.rem_euclid(360.0), latitude]);
    let scatter = |all: &[[f64; 2]], colour, diameter| {
        svg::dots(
            all.iter().step_by(all.len().div_ceil(MAX_DOTS).max(1)).map(wrapped),
            colour,
            diameter,
            0.7,
        )
    };
    let meridian =
        |longitude: i32| svg::path((-30..=30).map(|step| at([longitude, 3 * step].map(f64::from))));
    let parallel =
        |latitude: i32| svg::path((0..=72).map(|step| at([5 * step, latitude].map(f64::from))));

    let values = || sky.field.iter().flatten().copied().filter(|value| value.is_finite());
    let range = Interval::new(
        values().fold(f64::INFINITY, f64::min),
        values().fold(f64::NEG_INFINITY, f64::max),
    );
    let cells = sky.field.iter().enumerate().flat_map(|(i, row)| {
        row.iter().enumerate().map(move |(j, value)| {
            let corner = |[right, up]: [usize; 2]| {
                at([
                    360.0 * (j + right) as f64 / row.len() as f64,
                    180.0 * (i + up) as f64 / sky.field.len() as f64 - 90.0,
                ])
            };
            (
                (value - range.low) / range.width(),
                svg::path([[0, 0], [1, 0], [1, 1], [0, 1]].map(corner)) + "Z",
            )
        })
    });
    let grid: String =
        (1..6).flat_map(|step| [meridian(60 * step), parallel(30 * step - 90)]).collect();
    let content = html! {
        (legend)
        (paint(cells))
        (svg::stroke(&grid, GREY, 0.5))
        (svg::stroke(&(meridian(0) + &meridian(360)), GREY, 1.2))
        (scatter(&sky.events, INK, if sky.events.len() > 500 { 2.0 } else { 4.0 }))
        (scatter(&sky.draws, PALETTE[2], 2.5))
        @if let Some(best) = &sky.best { (cross(wrapped(best))) }
        @for latitude in [-60.0, -30.0, 0.0, 30.0, 60.0] {
            @let [x, y] = at([360.0, latitude]);
            (svg::text([x - 6.0, y - latitude / 7.0], "end", &format!("{latitude}°").replace('-', "−")))
        }
        @for longitude in [60.0, 120.0, 180.0, 240.0, 300.0] {
            @let [x, y] = at([longitude, 0.0]);
            g stroke="#fff" stroke-width="3" paint-order="stroke" { (svg::text([x, y + 10.0], "middle", &format!("{longitude}°"))) }
        }
        @if !range.is_empty() { (colour_bar(&sky.quantity, range, [180.0, 540.0], top + 342.0)) }
    };
    let height = top + if range.is_empty() { 336.0 } else { 400.0 };
    svg::document(&sky.title, Size { width: 720.0, height }, content)
}
