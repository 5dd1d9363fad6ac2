//! The comparison, as text or as JSON lines.

use serde_json::{Value, json};

use crate::Peer;

/// Prints each row of a suite as soon as it is measured.
pub struct Table {
    suite: &'static str,
    json: bool,
    /// The width of the first cell after the job.
    first_width: usize,
}

impl Table {
    /// Starts a table of comparisons with peers, in JSON if the program was given `--json`.
    pub fn new(suite: &'static str) -> Self {
        Self::start(suite, 24, ["peer", "ours", "theirs", "ratio", "target"])
    }

    /// Starts a table with other columns, to be filled by [`cells`](Self::cells).
    pub fn headed(suite: &'static str, headings: [&str; 5]) -> Self {
        Self::start(suite, 10, headings)
    }

    fn start(suite: &'static str, first_width: usize, headings: [&str; 5]) -> Self {
        let table = Self { suite, json: std::env::args().any(|it| it == "--json"), first_width };
        if !table.json {
            println!();
            table.cells(suite, headings.map(String::from), Value::Null);
        }
        table
    }

    /// Prints the seconds that we and the peer need for one job, and the ratio aimed for.
    pub fn row(&self, job: &str, peer: &str, seconds: [f64; 2], target: f64) {
        self.compare(job, peer, "seconds", seconds, seconds.map(duration), target);
    }

    /// Does the same for the peak memory, in bytes.
    pub fn memory(&self, job: &str, peer: &str, bytes: [f64; 2], target: f64) {
        self.compare(
            job,
            peer,
            "bytes",
            bytes,
            bytes.map(|it| format!("{:.0} MB", it / 1e6)),
            target,
        );
    }

    fn compare(
        &self,
        job: &str,
        peer: &str,
        unit: &str,
        costs: [f64; 2],
        [ours, theirs]: [String; 2],
        target: f64,
    ) {
        let ratio = costs[1] / costs[0];
        let aim = format!(
            "{}×{}",
            (1e3 * target).round() / 1e3,
            if ratio >= target { "" } else { " MISSED" }
        );
        let fields = json!({
            "peer": peer, "ratio": ratio, "target": target,
            format!("our_{unit}"): costs[0], format!("peer_{unit}"): costs[1],
        });
        self.cells(job, [peer.into(), ours, theirs, format!("{ratio:.2}×"), aim], fields);
    }

    /// Prints one row: as text its `cells`, or as JSON its `fields`.
    pub fn cells(&self, job: &str, [first, a, b, c, last]: [String; 5], mut fields: Value) {
        if self.json {
            let mut row = json!({"suite": self.suite, "job": job});
            row.as_object_mut()
                .into_iter()
                .zip(fields.as_object_mut())
                .for_each(|(row, more)| row.append(more));
            println!("{row}");
        } else {
            println!("{job:<48} {first:<0$} {a:>10} {b:>10} {c:>10}  {last}", self.first_width);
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
        let cells = [peer, "", "", "skipped", install].map(String::from);
        self.cells(job, cells, json!({"peer": peer, "skipped": install}));
    }
}

/// Writes a time in a unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{:.2} {unit}", seconds / size)
}
