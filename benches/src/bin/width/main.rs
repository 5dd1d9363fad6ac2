//! Every command and its library call, on a small, a usual and a tenfold input, with peak memory; then
//! the rules of growth. The yardstick is the plain cost of reading the input's numbers.

mod analyses;
mod growth;
mod input;
mod job;
mod models;

use benches::{Outcome, Table, duration};
use job::Job;
use serde_json::json;

fn main() -> Outcome {
    let jobs: Vec<Job> = [analyses::JOBS, models::JOBS, growth::JOBS].concat();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, name, size] = &arguments[..]
        && flag == job::CALL
    {
        let job = jobs.iter().find(|job| job.name == name).ok_or("no such job")?;
        return job.prepare_and_call(size.parse()?);
    }

    let table =
        Table::headed("width", ["command", "library", "reading", "memory", "in the library"]);
    let mut steepest = (0.0, "", [0.0; 2]);
    for job in analyses::JOBS.iter().chain(models::JOBS) {
        let mut times = Vec::new();
        for size in job.sizes {
            let cost = job.measure(size)?;
            let megabytes = |bytes: f64| format!("{:.0} MB", bytes / 1e6);
            table.cells(
                &format!("{}, {size} {}", job.name, job.unit),
                [
                    duration(cost.command.seconds),
                    duration(cost.library.seconds),
                    duration(cost.reading),
                    megabytes(cost.command.bytes),
                    megabytes(cost.library.bytes),
                ],
                json!({
                    "peer": "reading the input", "ratio": cost.reading / cost.command.seconds,
                    "our_seconds": cost.command.seconds, "peer_seconds": cost.reading,
                    "library_seconds": cost.library.seconds,
                    "peak_bytes": cost.command.bytes, "library_peak_bytes": cost.library.bytes,
                }),
            );
            times.push(cost.command.seconds);
        }
        if job.unit == "rows" && times[2] / times[1] > steepest.0 {
            steepest = (times[2] / times[1], job.name, [times[2], times[1]]);
        }
    }
    let table = Table::new("growth");
    let job = format!("tenfold rows, at worst: {}", steepest.1);
    table.row(&job, "a tenth of the rows", steepest.2, 1.0 / 11.0);
    growth::compare(&table, &jobs)
}
