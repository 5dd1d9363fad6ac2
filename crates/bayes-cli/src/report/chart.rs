//! Draws a [`Chart`].

use maud::{Markup, html};

use super::{
    axis::Scale,
    svg::{self, GREY, GRID, INK, PALETTE, Size},
};
use crate::picture::{Chart, Layer, Mark, Point};

/// The most dots in a layer.
const MAX_POINTS: usize = 3000;
const SHADE: f64 = 0.2;

/// Returns every point that a mark reaches.
fn extent(mark: &Mark) -> Vec<[f64; 2]> {
    match mark {
        Mark::Line(points) | Mark::Guide(points) => points.clone(),
        Mark::Area(loops) => loops.concat(),
        Mark::Band(slices) => {
            let upper = slices.iter().rev().map(|&[x, _, high]| [x, high]);
            slices.iter().map(|&[x, low, _]| [x, low]).chain(upper).collect()
        }
        Mark::Bars(bars) => {
            bars.iter().flat_map(|&[left, right, height]| [[left, 0.0], [right, height]]).collect()
        }
        Mark::Points(points) => points
            .iter()
            .flat_map(|point| error_bars(point).flatten().chain([[point.x, point.y]]))
            .collect(),
    }
}

fn error_bars(
    &Point { x, y, x_range, y_range }: &Point,
) -> impl Iterator<Item = [[f64; 2]; 2]> + use<> {
    let across = x_range.map(|range| [[range.low, y], [range.high, y]]);
    across.into_iter().chain(y_range.map(|range| [[x, range.low], [x, range.high]]))
}

fn is_shaded(layer: &Layer) -> bool {
    matches!(layer.mark, Mark::Band(_) | Mark::Area(_))
}

/// Curves take the palette's colours first. Shading goes with the curve of its name, or else with the
/// first; and the first dots beside a curve are black.
fn colour_of(chart: &Chart, layer: &Layer) -> &'static str {
    let named = |wanted: fn(&Mark) -> bool| {
        chart.layers.iter().filter(move |it| wanted(&it.mark)).map(|it| it.name.as_str())
    };
    let mut names: Vec<&str> = Vec::new();
    let curves = named(|mark| matches!(mark, Mark::Line(_) | Mark::Bars(_)));
    let has_curves = curves.clone().count() > 0 || chart.layers.iter().any(is_shaded);
    for name in curves.chain(named(|mark| matches!(mark, Mark::Points(_))).skip(has_curves.into()))
    {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match names.iter().position(|name| *name == layer.name) {
        Some(at) => PALETTE[at % PALETTE.len()],
        None if is_shaded(layer) => PALETTE[0],
        None => INK,
    }
}

/// Returns the entries of the legend: one for each name, with all of its marks.
fn swatches(chart: &Chart) -> Vec<(&str, Markup)> {
    let mut entries: Vec<(&str, Markup)> = Vec::new();
    let (line, patch) = ("M-10 0H10", svg::rectangle([-10.0, 10.0], [-6.0, 6.0]));
    let mut shades: Vec<(&str, &str)> = Vec::new();
    for layer in chart.layers.iter().filter(|layer| !layer.name.is_empty()) {
        let colour = colour_of(chart, layer);
        let swatch = match layer.mark {
            Mark::Line(_) => svg::stroke(line, colour, 2.0),
            Mark::Guide(_) => svg::dashes(line),
            Mark::Points(_) => svg::dots([[0.0; 2]], colour, 6.0, 1.0),
            Mark::Bars(_) => svg::fill(&patch, colour, 0.55),
            Mark::Band(_) | Mark::Area(_) if shades.contains(&(&layer.name, colour)) => continue,
            Mark::Band(_) | Mark::Area(_) => {
                // A later shade of a colour lies over the earlier ones.
                shades.push((&layer.name, colour));
                let depth = shades.iter().filter(|shade| shade.1 == colour).count();
                svg::fill(&patch, colour, 1.0 - (1.0 - SHADE).powi(depth as i32))
            }
        };
        match entries.iter_mut().find(|entry| entry.0 == layer.name) {
            Some(entry) => entry.1.0.push_str(&swatch.0),
            None => entries.push((&layer.name, swatch)),
        }
    }
    entries
}

fn draw_mark(mark: &Mark, colour: &str, x: &Scale, y: &Scale) -> Markup {
    let place = |&[a, b]: &[f64; 2]| [x.at(a), y.at(b)];
    let through = |points: &[[f64; 2]]| svg::path(points.iter().map(place));
    let curve = |points: &[[f64; 2]]| {
        svg::path(
            points
                .iter()
                .map(|point| if point[1].is_finite() { place(point) } else { [f64::NAN; 2] }),
        )
    };
    match mark {
        Mark::Line(points) if is_jagged(points) => {
            html! { g opacity="0.7" { (svg::stroke(&curve(points), colour, 0.7)) } }
        }
        Mark::Line(points) => svg::stroke(&curve(points), colour, 2.0),
        Mark::Guide(points) => svg::dashes(&curve(points)),
        Mark::Band(_) => svg::fill(&through(&extent(mark)), colour, SHADE),
        Mark::Area(loops) => {
            let data: String = loops.iter().map(|points| through(points) + "Z").collect();
            html! { (svg::fill(&data, colour, SHADE)) (svg::stroke(&data, colour, 1.0)) }
        }
        Mark::Bars(bars) => {
            let bar = |&[left, right, height]: &[f64; 3]| {
                svg::rectangle([x.at(left), x.at(right)], [y.at(height), y.at(0.0)])
            };
            svg::fill(&bars.iter().map(bar).collect::<String>(), colour, 0.55)
        }
        Mark::Points(points) => {
            let shown = points.iter().step_by(points.len().div_ceil(MAX_POINTS).max(1));
            let bars: String =
                shown.clone().flat_map(error_bars).map(|bar| through(&bar)).collect();
            let (diameter, width) = if points.len() > 200 { (3.0, 0.4) } else { (6.0, 1.3) };
            html! {
                (svg::stroke(&bars, colour, width))
                (svg::dots(shown.map(|point| place(&[point.x, point.y])), colour, diameter, 1.0))
            }
        }
    }
}

/// Tells whether a curve turns as often as a chain's trace, so that a thick line would be a blot.
fn is_jagged(points: &[[f64; 2]]) -> bool {
    points.windows(3).filter(|it| (it[1][1] > it[0][1]) != (it[2][1] > it[1][1])).count() > 50
}

pub fn draw(chart: &Chart, size: Size) -> Markup {
    let points: Vec<[f64; 2]> = chart.layers.iter().flat_map(|layer| extent(&layer.mark)).collect();
    let (right, bottom) = (size.width - 22.0, size.height - 44.0);
    let vertical =
        |top| Scale::new(&chart.y, points.iter().map(|point| point[1]), [bottom, top], 36.0);
    let (legend, top) = svg::legend(&swatches(chart), 56.0, right);
    let y = vertical(top);
    let left = y.ticks.iter().map(|tick| svg::width(&tick.1) + 32.0).fold(56.0, f64::max).round();
    let x = Scale::new(&chart.x, points.iter().map(|point| point[0]), [left, right], 52.0);
    let (width, height) = (right - left, bottom - top);
    let content = html! {
        (legend)
        (x.draw_across(top, bottom))
        @for (value, words) in &y.ticks {
            (svg::stroke(&svg::path([[left, y.at(*value)], [right, y.at(*value)]]), GRID, 1.0))
            (svg::text([left - 6.0, y.at(*value)], "end", words))
        }
        (svg::upright_text([12.0, 0.5 * (top + bottom)], &svg::shorten(&y.label, height + 40.0)))
        // An inner viewport clips the marks, and needs no id that could clash in a page.
        svg x=(left) y=(top) width=(width) height=(height) viewBox={ (left) " " (top) " " (width) " " (height) } {
            @for layer in &chart.layers { (draw_mark(&layer.mark, colour_of(chart, layer), &x, &y)) }
        }
        (svg::stroke(&svg::rectangle([left, right], [top, bottom]), GREY, 1.0))
    };
    svg::document(&chart.title, size, content)
}
