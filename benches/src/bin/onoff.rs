//! A 95% upper limit on a source over a measured background, each time from the counts alone.

use std::process::Command;

use bayes_core::Level;
use bayes_models::{PriorChoice, sources::OnOff};
use benches::{Outcome, Peer, Table, alternate, cpu_seconds, output};

/// The on count, the off count and alpha.
type Counts = [f64; 3];

const EXAMPLE: Counts = [9.0, 12.0, 0.25];
const REPEATS: u32 = 500;

fn main() -> Outcome {
    let table = Table::new("onoff");
    for (prior, target) in [(PriorChoice::Flat, 1000.0), (PriorChoice::Reference, 100.0)] {
        let job = format!("{prior} prior");
        if table.has(&job, &Peer::ROOT) {
            table.row(
                &job,
                "RooStats, flat prior",
                alternate(3, |_| cost(EXAMPLE, &prior), |_| roostats())?,
                target,
            );
        }
        for (job, on) in [("an excess", 2.1e7), ("no excess", 2e7)] {
            let costs = alternate(
                5,
                |_| cost([on, 8e7, 0.25], &prior),
                |_| cost([20.0, 80.0, 0.25], &prior),
            )?;
            table.row(&format!("{prior}: 2e7 counts, {job}"), "20 counts", costs, 0.2);
        }
    }
    Ok(())
}

fn limit([on, off, alpha]: Counts, prior: &PriorChoice) -> Outcome<f64> {
    let posterior = OnOff::new(on, off, alpha).prior(prior.clone()).posterior()?;
    Ok(posterior.marginal("signal")?.upper_limit(Level::new(0.95)?))
}

fn cost(counts: Counts, prior: &PriorChoice) -> Outcome<f64> {
    let (limits, spent) = cpu_seconds(|| {
        (0..REPEATS).map(|_| limit(std::hint::black_box(counts), prior)).sum::<Outcome<f64>>()
    });
    limits.map(|_| spent / f64::from(REPEATS))
}

/// Times RooStats, and requires that its limit agrees with ours.
fn roostats() -> Outcome<f64> {
    let [on, off, alpha] = EXAMPLE;
    let call = format!("{}({on}, {off}, {alpha})", Peer::file("roostats_onoff.C").display());
    let printed = output(Command::new("root").args(["-l", "-b", "-q", &call]))?;
    let last = printed.trim().lines().last().and_then(|line| line.split_once(' '));
    let (spent, theirs) = last.ok_or("RooStats printed no result")?;
    let ours = limit(EXAMPLE, &PriorChoice::Flat)?;
    if (theirs.parse::<f64>()? / ours - 1.0).abs() > 1e-3 {
        return Err(format!("our limit is {ours}, and that of RooStats {theirs}").into());
    }
    Ok(spent.parse()?)
}
