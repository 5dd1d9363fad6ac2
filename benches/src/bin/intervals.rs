//! Intervals for 100,000 efficiency bins, each computed afresh through the public analysis.

use std::{fmt::Write, process::Command};

use bayes_core::{Interval, Level, Marginal, random::stream};
use bayes_models::counts::Efficiency;
use benches::{Outcome, Peer, Table, alternate, output, python, seconds};
use rand::RngExt;
use rayon::prelude::*;

const BINS: usize = 100_000;
const SCIPY: Peer = Peer::python("SciPy beta.ppf", "scipy", "pip install scipy");

type Rule = fn(&Marginal, Level) -> Interval;

fn main() -> Outcome {
    // Totals from 1 to 10,000, evenly in the logarithm, with any share passing.
    let mut rng = stream(1, 0);
    let mut bin = || {
        let total = 1e4_f64.powf(rng.random()).round();
        ((total * rng.random::<f64>()).round(), total)
    };
    let bins: Vec<(f64, f64)> = (0..BINS).map(|_| bin()).collect();
    let file = tempfile::NamedTempFile::new()?;
    let mut rows = String::new();
    bins.iter().try_for_each(|(passed, total)| writeln!(rows, "{passed} {total}"))?;
    std::fs::write(&file, rows)?;

    let table = Table::new("intervals");
    let (central, hpd): (Rule, Rule) =
        (Marginal::central, |marginal, level| marginal.hpd(level).pieces[0]);
    if table.has("central", &SCIPY) {
        let mut scipy = python();
        scipy.arg(Peer::file("scipy_intervals.py")).arg(file.path());
        table.row("central", SCIPY.name, race(&bins, central, &mut scipy)?, 2.0);
    }
    if table.has("hpd", &Peer::ROOT) {
        let mut root = Command::new("root");
        let call = format!("{}({:?})", Peer::file("root_intervals.C").display(), file.path());
        root.args(["-l", "-b", "-q", &call]);
        table.row("hpd", "ROOT TEfficiency", race(&bins, hpd, &mut root)?, 10.0);
    }
    let on_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build()?;
        let (widths, spent) = seconds(|| {
            pool.install(|| (0..8).map(|_| total_width(&bins, hpd)).sum::<Outcome<f64>>())
        });
        widths.map(|_| spent)
    };
    table.row(
        "hpd on two threads",
        "one thread",
        alternate(3, |_| on_threads(2), |_| on_threads(1))?,
        1.8,
    );
    Ok(())
}

fn total_width(bins: &[(f64, f64)], rule: Rule) -> Outcome<f64> {
    let level = Level::new(0.95)?;
    let width = |&(passed, total): &(f64, f64)| {
        Ok(rule(Efficiency::new(passed, total).posterior()?.marginal("efficiency")?, level).width())
    };
    bins.par_iter().map(width).sum()
}

/// Times both sides, and requires that their intervals agree.
fn race(bins: &[(f64, f64)], rule: Rule, peer: &mut Command) -> Outcome<[f64; 2]> {
    let width = total_width(bins, rule)?;
    let ours = |_| Ok(seconds(|| total_width(bins, rule)).1);
    alternate(5, ours, |_| {
        let printed = output(peer)?;
        let (spent, theirs) = printed
            .trim()
            .lines()
            .last()
            .and_then(|line| line.split_once(' '))
            .ok_or("the peer printed no result")?;
        if (theirs.parse::<f64>()? / width - 1.0).abs() > 1e-5 {
            return Err(format!("our widths sum to {width}, the peer's to {theirs}").into());
        }
        Ok(spent.parse()?)
    })
}
