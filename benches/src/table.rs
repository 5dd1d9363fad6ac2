//! The comparison, as text or as JSON lines.

use serde_json::json;

use crate::Peer;

/// Prints each row of a suite as soon as it is measured.
pub struct Table {
    suite: &'static str,
    json: bool,
}

impl Table {
    /// Starts a suite's table, in JSON if the program was given `--json`.
    pub fn new(suite: &'static str) -> Self {
        let json = std::env::args().any(|argument| argument == "--json");
        if !json {
            println!();
            print_row([suite, "peer", "ours", "theirs", "ratio", "target"]);
        }
        Self { suite, json }
    }

    /// Prints the seconds that we and the peer need for one job, and the ratio aimed for.
    pub fn row(&self, job: &str, peer: &str, [ours, theirs]: [f64; 2], target: f64) {
        let ratio = theirs / ours;
        if self.json {
            let row = json!({
                "suite": self.suite, "job": job, "peer": peer, "ratio": ratio,
                "target": target, "our_seconds": ours, "peer_seconds": theirs,
            });
            println!("{row}");
        } else {
            let target = format!("{target}×{}", if ratio >= target { "" } else { " MISSED" });
            print_row([
                job,
                peer,
                &duration(ours),
                &duration(theirs),
                &format!("{ratio:.2}×"),
                &target,
            ]);
        }
    }

    /// Tells whether `peer` is installed. If not, prints the job as skipped, with the remedy.
    pub fn has(&self, job: &str, peer: &Peer) -> bool {
        let found = peer.is_installed();
        if !found {
            self.skip(job, peer.name, peer.install);
        }
        found
    }

    /// Prints a job as skipped, with how to `install` its peer.
    pub fn skip(&self, job: &str, peer: &str, install: &str) {
        if self.json {
            println!(
                "{}",
                json!({"suite": self.suite, "job": job, "peer": peer, "skipped": install})
            );
        } else {
            println!("{job:<36} {peer:<24} skipped; install it: {install}");
        }
    }
}

fn print_row([job, peer, ours, theirs, ratio, target]: [&str; 6]) {
    println!("{job:<36} {peer:<24} {ours:>10} {theirs:>10} {ratio:>10}  {target}");
}

fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{:.2} {unit}", seconds / size)
}
