//! Jeffreys' prior of a two-parameter density, computed afresh at each point, beside ROOT's.

use std::process::Command;

use bayes_core::{
    Space, equations,
    model::{Data, Design, Support, Term},
};
use bayes_priors::{Kind, Recipe};
use benches::{Outcome, Peer, Table, alternate, cpu_seconds, output};

equations!(
    /// A bare density, so that we integrate numerically and use no closed form.
    Gaussian,
    Space::new().real("mean").positive("sd"),
    [Term::density("x", Support::between(-20.0, 20.0))],
    |_, row, theta| [((theta[0] - row[0]) / theta[1]).square() * -0.5]
);

/// The prior is 1/sd², and the points run from sd = 1 to sd = 3.
const LN_RATIO: f64 = -2.197_224_577_336_219_6;

fn main() -> Outcome {
    let (table, job) = (Table::new("priors"), "Jeffreys' prior, per point");
    if table.has(job, &Peer::ROOT) {
        table.row(job, "ROOT RooJeffreysPrior", alternate(5, |_| ours(5000), |_| root(200))?, 20.0);
    }
    Ok(())
}

fn ours(points: u32) -> Outcome<f64> {
    let (design, recipe) = (Design::new(&Gaussian, Data::new())?, Recipe::new(Kind::Jeffreys));
    let at = |i: u32| {
        let share = f64::from(i) / f64::from(points - 1);
        recipe.ln_root_information(&design, &[2.0 * share - 1.0, 1.0 + 2.0 * share])
    };
    let (values, seconds) = cpu_seconds(|| (0..points).map(at).collect::<Result<Vec<_>, _>>());
    let values = values?;
    checked(seconds / f64::from(points), values[values.len() - 1] - values[0], 1e-6)
}

fn root(points: u32) -> Outcome<f64> {
    let script = format!("{}({points})", Peer::file("root_priors.C").display());
    let printed = output(Command::new("root").args(["-l", "-b", "-q", &script]))?;
    let last = printed.lines().last().and_then(|line| line.split_once(' '));
    let (seconds, ln_ratio) = last.ok_or("ROOT printed no result")?;
    checked(seconds.parse()?, ln_ratio.parse()?, 0.05)
}

/// A time counts only if the answer is right.
fn checked(seconds: f64, ln_ratio: f64, tolerance: f64) -> Outcome<f64> {
    if (ln_ratio - LN_RATIO).abs() < tolerance {
        return Ok(seconds);
    }
    Err(format!("the log-ratio of the prior is {ln_ratio}, not {LN_RATIO}").into())
}
