//! Prints and counts the checks of a validation run.

use crate::Outcome;

/// The tally so far. Each check prints its row at once.
#[derive(Default)]
pub struct Checks {
    passed: usize,
    failed: usize,
}

impl Checks {
    /// Checks that `ours` is within `tolerance` of `expected`.
    pub fn near(&mut self, what: &str, expected: f64, ours: f64, tolerance: f64) {
        let cells = [number(expected), number(ours), format!("{tolerance:.1e}")];
        self.record(what, cells, (ours - expected).abs() <= tolerance);
    }

    /// Checks that `ours` is within a share `tolerance` of `expected`.
    pub fn relative(&mut self, what: &str, expected: f64, ours: f64, tolerance: f64) {
        self.near(what, expected, ours, tolerance * expected.abs());
    }

    /// Checks that `ours` lies from `low` to `high`.
    pub fn between(&mut self, what: &str, low: f64, high: f64, ours: f64) {
        let cells = [format!("{low:.4} to {high:.4}"), number(ours), "-".into()];
        self.record(what, cells, (low..=high).contains(&ours));
    }

    /// Checks a claim that is true or false.
    pub fn holds(&mut self, claim: &str, holds: bool) {
        self.record(claim, ["true".into(), holds.to_string(), "-".into()], holds);
    }

    pub(super) fn begin(&self, suite: &str) {
        println!();
        print_row("", ["expected", "ours", "tolerance"].map(String::from), suite);
    }

    pub(super) fn finish(self) -> Outcome {
        println!("\nvalidate: {} passed, {} failed", self.passed, self.failed);
        if self.failed == 0 { Ok(()) } else { Err("validation failed".into()) }
    }

    fn record(&mut self, what: &str, cells: [String; 3], passed: bool) {
        *(if passed { &mut self.passed } else { &mut self.failed }) += 1;
        print_row(if passed { "ok" } else { "FAIL" }, cells, what);
    }
}

fn print_row(verdict: &str, [expected, ours, tolerance]: [String; 3], what: &str) {
    println!("{verdict:<4} {expected:>20} {ours:>20} {tolerance:>9}  {what}");
}

fn number(x: f64) -> String {
    if x == 0.0 || (1e-3..1e6).contains(&x.abs()) {
        format!("{x:.10}")
    } else {
        format!("{x:.10e}")
    }
}
