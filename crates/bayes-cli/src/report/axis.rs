//! Maps values to pixels, with ticks that stay readable at any offset and magnitude.

use bayes_core::Interval;
use maud::{Markup, html};

use super::svg::{self, GRID};
use crate::{output::digits, picture::Axis};

pub struct Scale {
    range: Interval,
    logarithmic: bool,
    /// The pixels of the lower and the upper end.
    pub ends: [f64; 2],
    /// The axis' label, with any offset and factor that the ticks leave out.
    pub label: String,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Fits `axis` to `values`, with ticks about `spacing` pixels apart.
    pub fn new(
        axis: &Axis,
        values: impl Iterator<Item = f64>,
        ends: [f64; 2],
        spacing: f64,
    ) -> Self {
        let logarithmic = axis.logarithmic;
        let usable = |value: &f64| value.is_finite() && (!logarithmic || *value > 0.0);
        let stated =
            axis.range.filter(|it| usable(&it.low) && usable(&it.high) && it.low < it.high);
        let range = stated.unwrap_or_else(|| around(values.filter(usable), logarithmic));
        let most = ((ends[1] - ends[0]).abs() / spacing).max(2.0);
        let (ticks, label) = if !axis.names.is_empty() {
            (named_ticks(&axis.names, (ends[1] - ends[0]).abs()), axis.label.clone())
        } else if logarithmic && range.high > 8.0 * range.low {
            (decade_ticks(range, most), axis.label.clone())
        } else {
            even_ticks(range, most, axis)
        };
        Self { range, logarithmic, ends, label, ticks }
    }

    pub fn at(&self, value: f64) -> f64 {
        let warp = |value: f64| if self.logarithmic { value.max(1e-320).ln() } else { value };
        let (low, high) = (warp(self.range.low), warp(self.range.high));
        let share = if value.is_nan() { value } else { (warp(value) - low) / (high - low) };
        self.ends[0] + share * (self.ends[1] - self.ends[0])
    }

    /// Draws this as the horizontal axis of a plot between the heights `top` and `bottom`.
    pub fn draw_across(&self, top: f64, bottom: f64) -> Markup {
        let [left, right] = self.ends;
        html! {
            @for (value, words) in &self.ticks {
                @let x = self.at(*value);
                (svg::stroke(&svg::path([[x, top], [x, bottom]]), GRID, 1.0))
                (svg::text([x, bottom + 13.0], "middle", words))
            }
            (svg::text([0.5 * (left + right), bottom + 33.0], "middle", &svg::shorten(&self.label, right - left)))
        }
    }
}

/// Returns the range of `values`, with a margin.
fn around(values: impl Iterator<Item = f64>, logarithmic: bool) -> Interval {
    let (low, high) = values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    let (low, high) = if low <= high { (low, high) } else { (1.0, 1.0) };
    if logarithmic {
        let margin = (0.04 * (high.ln() - low.ln())).exp().max(if low == high { 2.0 } else { 1.0 });
        return Interval::new(low / margin, high * margin);
    }
    let lone = if low == 0.0 { 1.0 } else { 0.1 * low.abs() };
    let margin = if low < high { 0.04 * high - 0.04 * low } else { lone };
    Interval::new(low - margin, high + margin)
}

fn power_of_ten(power: i32) -> f64 {
    digits::shifted(1.0, -power)
}

fn superscript(power: i32) -> String {
    let raised = |c: char| {
        c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
    };
    power.to_string().chars().map(raised).collect()
}

fn even_ticks(range: Interval, most: f64, axis: &Axis) -> (Vec<(f64, String)>, String) {
    let least = (range.width() / most).max(if axis.whole { 1.0 } else { f64::MIN_POSITIVE });
    let power = digits::exponent(least, 17);
    let leading = digits::shifted(least, power);
    let (multiple, place) = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|&it| it >= leading)
        .map_or((1.0, power + 1), |it| (it, power));
    let step = multiple * power_of_ten(place);

    // Digits that all the ticks share go into the label, as does a long run of zeros.
    let largest = range.low.abs().max(range.high.abs());
    let coarse = digits::exponent(range.width(), 17) + 1;
    let shared = digits::exponent(largest, 17) - place > 5;
    let offset = if shared {
        (range.low.midpoint(range.high) / power_of_ten(coarse)).round() * power_of_ten(coarse)
    } else {
        0.0
    };
    let size = digits::exponent((range.low - offset).abs().max((range.high - offset).abs()), 17);
    let factor = if (-3..6).contains(&size) { 0 } else { size };
    let mut label = axis.label.clone();
    if shared {
        label += &format!(
            " {} {}",
            if offset < 0.0 { '+' } else { '−' },
            digits::to_place(offset.abs(), coarse)
        );
    }
    if factor != 0 {
        label += &format!("  (×10{})", superscript(factor));
    }

    let first = ((range.low - offset) / step - 1e-9).ceil();
    let ticks = (0..40).map(|index| (first + f64::from(index)) * step);
    let ticks = ticks.take_while(|tick| *tick <= range.high - offset + 1e-9 * step).map(|tick| {
        let words =
            format!("{:.*}", (factor - place).max(0) as usize, digits::shifted(tick, factor) + 0.0);
        (offset + tick, words.replace('-', "−"))
    });
    (ticks.collect(), label)
}

fn decade_ticks(range: Interval, most: f64) -> Vec<(f64, String)> {
    let decades = range.high.log10() - range.low.log10();
    let multiples: &[f64] =
        if 3.0 * decades <= most + 1.0 || decades < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = (decades / most).ceil().max(1.0) as i32;
    let plain = range.low > 5e-4 && range.high < 2e5;
    let powers = (range.low.log10().floor() as i32..=range.high.log10().ceil() as i32)
        .filter(|it| it % stride == 0);
    let ticks = powers.flat_map(|power| {
        multiples.iter().map(move |&multiple| {
            let value = digits::shifted(multiple, -power);
            let prefix = if multiple == 1.0 { String::new() } else { format!("{multiple}×") };
            (
                value,
                if plain { value.to_string() } else { format!("{prefix}10{}", superscript(power)) },
            )
        })
    });
    ticks.filter(|tick| range.contains(tick.0)).collect()
}

/// Shows every name that there is room for.
fn named_ticks(names: &[String], length: f64) -> Vec<(f64, String)> {
    let each = length / names.len() as f64;
    let room = each.max(70.0);
    let widest = names.iter().map(|name| svg::width(name).min(room)).fold(0.0, f64::max);
    let stride = (widest / each).ceil().max(1.0) as usize;
    let ticks = (1..).zip(names).step_by(stride);
    ticks.map(|(at, name)| (f64::from(at), svg::shorten(name, room))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(low: f64, high: f64, logarithmic: bool) -> (String, String) {
        let range = Some(Interval::new(low, high));
        let axis = Axis { label: "x".into(), logarithmic, range, ..Axis::default() };
        let scale = Scale::new(&axis, std::iter::empty(), [0.0, 400.0], 70.0);
        let words: Vec<_> = scale.ticks.into_iter().map(|tick| tick.1).collect();
        (words.join(" "), scale.label)
    }

    #[test]
    fn ticks_stay_short_and_distinct() {
        for (low, high, logarithmic, words, label) in [
            (-0.25, 0.7, false, "−0.2 0.0 0.2 0.4 0.6", "x"),
            (1.000_000_9, 1.000_003_3, false, "1.0 1.5 2.0 2.5 3.0", "x − 1.00000  (×10⁻⁶)"),
            (2.6e-9, 3.4e-9, false, "2.6 2.8 3.0 3.2 3.4", "x  (×10⁻⁹)"),
            (1e300, 5e300, false, "1 2 3 4 5", "x  (×10³⁰⁰)"),
            (0.8, 30.0, true, "1 2 5 10 20", "x"),
            (1e-9, 1.0, true, "10⁻⁸ 10⁻⁶ 10⁻⁴ 10⁻² 10⁰", "x"),
        ] {
            assert_eq!(ticks(low, high, logarithmic), (words.into(), label.into()));
        }
    }
}
