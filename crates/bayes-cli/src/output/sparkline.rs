//! A density in a few characters.

use bayes_core::Marginal;

const WIDTH: usize = 20;

/// Draws the probability in each of some equal steps across nearly all of `marginal`.
pub fn sparkline(marginal: &Marginal) -> String {
    let bins = marginal.histogram(marginal.bulk(), WIDTH);
    bars(&bins.iter().map(|bin| bin.1).collect::<Vec<_>>())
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
