//! Which moments of a quantity exist. Draws and truncated tables give numbers for all of them.

use bayes_core::{Interval, solve};

use super::{
    landscape::Landscape,
    ridge::{Fate, LN_EXCUSED, Stop},
    target::{Target, Vector},
};

/// The steps to each side in the search for poles, which reach 40 standard deviations.
const STEPS: i32 = 44;

impl Landscape {
    /// Returns the order of the highest moment of `quantity` that the tails allow, up to 2. It takes
    /// free coordinates.
    pub(super) fn tail_moments(&self, quantity: &dyn Fn(&[f64]) -> f64) -> u32 {
        let (centre, spread) = self.bulk(quantity);
        let ln_size = |stop: &Stop| {
            ((quantity(stop.u.as_slice()) - centre).abs() / spread).min(f64::MAX).ln_1p()
        };
        let exists = |&order: &u32| {
            self.ridges.iter().all(|ridge| {
                ridge.fate(0.0, |stop| f64::from(order) * ln_size(stop)) != Fate::Diverges
            })
        };
        (1..=2).take_while(exists).count() as u32
    }

    /// Returns the same for a quantity that may also have poles, as a ratio has.
    pub(super) fn moments(&self, target: &Target, quantity: &dyn Fn(&[f64]) -> f64) -> u32 {
        let (centre, _) = self.bulk(quantity);
        let mut highest = self.tail_moments(quantity);
        let mut surface = target.surface();
        for (mode, axis) in
            self.modes.iter().flat_map(|mode| (0..mode.u.len()).map(move |axis| (mode, axis)))
        {
            let heading = &mode.axes * mode.axes.row(axis).transpose().normalize();
            let at = |t: f64| &mode.u + t * &heading;
            let size = |t: f64| (quantity(at(t).as_slice()) - centre).abs();
            let places: Vec<_> = (-STEPS..=STEPS)
                .map(|i| (0.1 * f64::from(i) + 0.01).sinh())
                .map(|t| (t, size(t)))
                .collect();
            for near in places.windows(3).filter(|near| near[1].1 > near[0].1.max(near[2].1)) {
                let (t, _) =
                    solve::maximum(Interval::new(near[0].0, near[2].0), near[1].0, 1e-9, size);
                let both_sides = |gap: f64| size(t - gap) * size(t + gap);
                let power = (both_sides(1e-5) / both_sides(1e-3)).ln() / 1e4_f64.ln();
                let depth = self.modes[0].height - surface.height(at(t + 1e-5).as_slice());
                // Like a plateau, a pole is excused if it holds nothing within the limits of a double.
                let is_held = |&order: &u32| {
                    let excess = f64::from(order) * power - 1.0;
                    excess > -0.02
                        && 700.0 * (excess - 0.02).max(0.0) + 700.0_f64.ln() - depth > LN_EXCUSED
                };
                highest = (1..=highest).find(is_held).map_or(highest, |order| order - 1);
            }
        }
        highest
    }

    /// The value of a quantity near the mode, and roughly its spread.
    pub(super) fn bulk(&self, quantity: &dyn Fn(&[f64]) -> f64) -> (f64, f64) {
        let mode = &self.modes[0];
        let at = |u: Vector| quantity(u.as_slice());
        let centre = at(&mode.u + 1e-3 * mode.axes.column_sum());
        let changes = mode
            .axes
            .column_iter()
            .flat_map(|axis| [-1.0, 1.0].map(|side| at(&mode.u + side * axis) - centre));
        let spread = changes.filter(|change| change.is_finite()).fold(0.0, f64::hypot)
            / std::f64::consts::SQRT_2;
        (centre, spread.max(f64::MIN_POSITIVE))
    }
}
