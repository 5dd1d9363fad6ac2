//! The pieces that every plot is made of. Styles are attributes, so a saved plot stands alone.

use std::fmt::Write;

use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;

use crate::output::printable;

/// Colours that stay apart for colour-blind readers (Okabe and Ito 2008).
pub const PALETTE: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
pub const INK: &str = "#1f2933";
pub const GREY: &str = "#7b8794";
pub const GRID: &str = "#e4e7eb";

#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

impl Size {
    pub const LARGE: Self = Self { width: 720.0, height: 380.0 };
    pub const SMALL: Self = Self { width: 460.0, height: 290.0 };
}

pub fn document(title: &str, size: Size, content: Markup) -> Markup {
    let Size { width, height } = size;
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } font-family="Helvetica, Arial, sans-serif" font-size="12" fill=(INK) {
            title { (printable(title)) }
            rect width=(width) height=(height) fill="#fff" {}
            (content)
        }
    }
}

/// Rounds a coordinate, and keeps one that is far outside the plot within a renderer's range.
pub fn pixel(value: f64) -> f64 {
    (value.clamp(-1e5, 1e5) * 10.0).round() / 10.0
}

/// Returns the data of a path through `points`, which is broken where one is not a number.
pub fn path(points: impl IntoIterator<Item = [f64; 2]>) -> String {
    let (mut data, mut command) = (String::new(), 'M');
    for [x, y] in points {
        if x.is_nan() || y.is_nan() {
            command = 'M';
        } else {
            let _ = write!(data, "{command}{} {}", pixel(x), pixel(y));
            command = 'L';
        }
    }
    data
}

pub fn stroke(data: &str, colour: &str, width: f64) -> Markup {
    html! { path d=(data) fill="none" stroke=(colour) stroke-width=(width) stroke-linejoin="round" {} }
}

pub fn dashes(data: &str) -> Markup {
    html! { path d=(data) fill="none" stroke=(GREY) stroke-width="1.5" stroke-dasharray="6 4" {} }
}

pub fn fill(data: &str, colour: &str, opacity: f64) -> Markup {
    html! { path d=(data) fill=(colour) fill-opacity=(opacity) fill-rule="evenodd" {} }
}

pub fn rectangle([left, right]: [f64; 2], [top, bottom]: [f64; 2]) -> String {
    path([[left, top], [right, top], [right, bottom], [left, bottom]]) + "Z"
}

/// Draws dots as lines of no length with round ends, which takes a fifth of the bytes of circles.
pub fn dots(
    centres: impl IntoIterator<Item = [f64; 2]>,
    colour: &str,
    diameter: f64,
    opacity: f64,
) -> Markup {
    let centres = centres.into_iter().filter(|[x, y]| x.is_finite() && y.is_finite());
    let data: String = centres.map(|centre| path([centre]) + "h0").collect();
    html! { path d=(data) stroke=(colour) stroke-width=(diameter) stroke-opacity=(opacity) stroke-linecap="round" {} }
}

/// Writes `words` with their `anchor` (start, middle or end) at `x`, and their middle at `y`.
pub fn text([x, y]: [f64; 2], anchor: &str, words: &str) -> Markup {
    html! { text x=(pixel(x)) y=(pixel(y + 4.0)) text-anchor=(anchor) { (printable(words)) } }
}

/// Writes `words` upwards, centred on a point.
pub fn upright_text([x, y]: [f64; 2], words: &str) -> Markup {
    html! { g transform={ "translate(" (pixel(x)) " " (pixel(y)) ") rotate(-90)" } { (text([0.0; 2], "middle", words)) } }
}

/// Returns roughly how wide `words` are drawn.
pub fn width(words: &str) -> f64 {
    let each = |c: char| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | ':' | '(' | ')' | '[' | ']' => 3.6,
        'm' | 'w' | '%' | 'M' | 'W' => 10.5,
        'A'..='Z' => 8.4,
        _ => 6.7 * c.width().unwrap_or(1) as f64,
    };
    words.chars().map(each).sum()
}

/// Cuts `words` to about `room` pixels.
pub fn shorten(words: &str, room: f64) -> String {
    if width(words) <= room {
        return words.into();
    }
    let fitting =
        words.char_indices().take_while(|(at, _)| width(&words[..*at]) <= room - 10.0).last();
    format!("{}…", &words[..fitting.map_or(0, |(at, _)| at)])
}

/// Lays out named swatches, each drawn within 20 × 12 pixels about the origin, in rows from the top.
/// Returns them with their height.
pub fn legend(entries: &[(&str, Markup)], left: f64, right: f64) -> (Markup, f64) {
    let (mut x, mut y, mut drawn) = (left, 14.0, Vec::new());
    for (name, swatch) in entries {
        let name = shorten(name, right - left - 26.0);
        if x > left && x + 26.0 + width(&name) > right {
            (x, y) = (left, y + 17.0);
        }
        drawn.push(html! {
            g transform={ "translate(" (pixel(x + 10.0)) " " (y) ")" } { (swatch) (text([15.0, 0.0], "start", &name)) }
        });
        x += 36.0 + width(&name);
    }
    (html! { @for entry in &drawn { (entry) } }, if entries.is_empty() { 10.0 } else { y + 14.0 })
}
