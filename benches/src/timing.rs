//! Clocks, and fair comparison on a machine whose speed drifts.

use std::time::Instant;

use cpu_time::ProcessTime;

use crate::Outcome;

/// Returns the result of `work` and the wall-clock seconds that it took.
pub fn seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    (result, start.elapsed().as_secs_f64())
}

/// Returns the result of `work` and the CPU seconds that this process spent on it, over all threads.
pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    let result = std::hint::black_box(work());
    (result, start.elapsed().as_secs_f64())
}

/// Runs the two sides in turn, `rounds` times, and returns the median cost that each reported. The
/// round's number, from 1, can serve as a seed.
pub fn alternate(
    rounds: u64,
    mut ours: impl FnMut(u64) -> Outcome<f64>,
    mut theirs: impl FnMut(u64) -> Outcome<f64>,
) -> Outcome<[f64; 2]> {
    let mut costs = [Vec::new(), Vec::new()];
    for round in 1..=rounds {
        costs[0].push(ours(round)?);
        costs[1].push(theirs(round)?);
    }
    Ok(costs.map(median))
}

/// Returns the median of one or more values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}
