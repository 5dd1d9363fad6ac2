//! A density in a few characters.

use bayes_core::{Interval, Marginal};

const WIDTH: usize = 20;

/// Draws the probability in each of some equal steps across nearly all of `marginal`.
pub fn sparkline(marginal: &Marginal) -> String {
    let mut range = crate::picture::bulk(marginal);
    let mut steps = WIDTH;
    if marginal.is_discrete() {
        // Each step holds the same number of whole values.
        let count = range.width().round() + 1.0;
        let each = (count / WIDTH as f64).ceil();
        steps = (count / each).ceil() as usize;
        range = Interval::new(range.low - 0.5, range.low - 0.5 + each * steps as f64);
    }
    let edge = |step: usize| range.low + range.width() * step as f64 / steps as f64;
    let mass = |step| marginal.distribution().mass(Interval::new(edge(step), edge(step + 1)));
    let masses: Vec<f64> = (0..steps.min(WIDTH)).map(mass).collect();
    bars(&masses)
}

/// Draws one bar for each of `heights`, which are not negative.
pub fn bars(heights: &[f64]) -> String {
    let highest = heights.iter().copied().fold(0.0, f64::max);
    let bars = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    heights.iter().map(|height| bars[((height / highest * 7.0).round() as usize).min(7)]).collect()
}

#[cfg(test)]
mod tests {
    use bayes_core::dist::{Gamma, Normal};

    use super::*;

    #[test]
    fn the_bars_follow_the_density() {
        let bell = sparkline(&Normal::new(3e-9, 1e-10).unwrap().into());
        assert_eq!(bell, bell.chars().rev().collect::<String>());
        assert!(bell.starts_with('▁') && bell.contains("██"), "{bell}");
        let falling = sparkline(&Gamma::new(1.0, 1.0).unwrap().into());
        assert!(falling.starts_with('█') && falling.chars().rev().is_sorted(), "{falling}");
    }
}
