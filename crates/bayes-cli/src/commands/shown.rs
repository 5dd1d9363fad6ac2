//! The values that a picture of a sample shows.

use crate::{frame::Run, picture::Point};

/// The label of the axis of [`Shown::shares`].
pub const SHARE: &str = "share at or below";

/// It stays empty, and memory constant, unless pictures are wanted.
pub struct Shown<T> {
    pub items: Vec<T>,
    wanted: bool,
}

impl<T> Shown<T> {
    pub fn new(run: &Run) -> Self {
        Self { items: Vec::new(), wanted: run.wants_pictures() }
    }

    pub fn push(&mut self, item: T) {
        if self.wanted {
            self.items.push(item);
        }
    }
}

impl Shown<f64> {
    /// Returns each distinct value, with the share of the values that do not exceed it.
    pub fn shares(self) -> Vec<Point> {
        let mut values = self.items;
        values.sort_unstable_by(f64::total_cmp);
        let last_of_ties = (0..values.len()).filter(|&i| values.get(i + 1) != Some(&values[i]));
        last_of_ties.map(|i| Point::new(values[i], (i + 1) as f64 / values.len() as f64)).collect()
    }
}
