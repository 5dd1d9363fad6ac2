//! The one-way hierarchical model on 50 groups of 20, against JAGS and CmdStan.
//!
//! Costs are the seconds to 4000 effective draws. A peer's leave out its compilation and its
//! diagnostics, and run on one thread; so do ours, except where a row says otherwise.

use std::{fmt::Write, fs, path::Path, process::Command};

use bayes_core::random::stream;
use bayes_mcmc::{Draws, ndarray::Array3};
use bayes_models::groups::Groups;
use benches::{
    Outcome, Peer, Stan, Table, alternate, bayes, cpu_seconds, median, output, seconds,
    time_to_target,
};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

const GROUPS: usize = 50;
const SIZE: usize = 20;
const CHAINS: usize = 4;
const DRAWS: usize = 1000;
/// Short for both peers, which favours them.
const WARM_UP: usize = 200;
const ROUNDS: u64 = 5;

type PeerRun = fn(&Path, u64) -> Outcome<f64>;

fn main() -> Outcome {
    let mut rng = stream(1, 0);
    let mut noise = || rng.sample::<f64, _>(StandardNormal);
    let means: Vec<f64> = (0..GROUPS).map(|_| 10.0 + noise()).collect();
    let values: Vec<f64> = (0..GROUPS * SIZE).map(|i| means[i / SIZE] + 2.0 * noise()).collect();
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    write_inputs(folder, &values)?;

    let samples = values
        .chunks(SIZE)
        .enumerate()
        .map(|(j, group)| (j.to_string(), group.iter().copied().collect()));
    let model = Groups::new(samples);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let gibbs = |seed| {
        let (draws, spent) = cpu_seconds(|| one_thread.install(|| model.gibbs_draws(DRAWS, seed)));
        time_to_target(0.0, spent, &draws?)
    };
    let process = |options: &[&str]| {
        let mut command = bayes()?;
        command
            .current_dir(folder)
            .args(["groups", "data.csv", "--value", "y", "--group", "group"])
            .args(options);
        let (printed, spent) = seconds(|| output(&mut command));
        printed.map(|_| spent)
    };
    let quick_process =
        |_| Ok(median((0..5).map(|_| process(&["--threads", "1"])).collect::<Outcome<_>>()?));

    let table = Table::new("groups");
    if table.has("Gibbs through the library", &Peer::JAGS) {
        table.row(
            "Gibbs through the library",
            "JAGS",
            alternate(ROUNDS, gibbs, |seed| jags(folder, seed))?,
            100.0,
        );
    }
    for (peer, run) in [(Peer::JAGS, jags as PeerRun), (Peer::CMDSTAN, stan)] {
        if table.has("the whole process", &peer) {
            table.row(
                "the whole process",
                peer.name,
                alternate(ROUNDS, quick_process, |seed| run(folder, seed))?,
                20.0,
            );
        }
    }
    let long_run =
        |threads| process(&["--method", "gibbs", "--ess", "150000", "--threads", threads]);
    table.row(
        "a long Gibbs run on two threads",
        "one thread",
        alternate(3, |_| long_run("2"), |_| long_run("1"))?,
        1.8,
    );
    Ok(())
}

fn write_inputs(folder: &Path, values: &[f64]) -> Outcome {
    let groups: Vec<usize> = (0..values.len()).map(|i| i / SIZE + 1).collect();
    let mut csv = String::from("group,y\n");
    groups.iter().zip(values).try_for_each(|(group, y)| writeln!(csv, "{group},{y}"))?;
    fs::write(folder.join("data.csv"), csv)?;
    let data = json!({"N": values.len(), "J": GROUPS, "group": groups, "y": values});
    fs::write(folder.join("data.json"), data.to_string())?;
    let in_r = |(name, value): (&String, &serde_json::Value)| {
        format!("{name} <- {value}\n").replace('[', "c(").replace(']', ")")
    };
    Ok(fs::write(
        folder.join("data.R"),
        data.as_object().into_iter().flatten().map(in_r).collect::<String>(),
    )?)
}

fn jags(folder: &Path, seed: u64) -> Outcome<f64> {
    let mut start = format!(
        "model in {:?}\ndata in \"data.R\"\ncompile, nchains({CHAINS})\n",
        Peer::file("groups.bug")
    );
    for chain in 1..=CHAINS as u64 {
        let inits = format!(
            "\".RNG.name\" <- \"base::Mersenne-Twister\"\n\".RNG.seed\" <- {}\ntau <- {chain}\n",
            10 * seed + chain
        );
        fs::write(folder.join(format!("inits{chain}.R")), inits)?;
        writeln!(start, "parameters in \"inits{chain}.R\", chain({chain})")?;
    }
    let run = |steps: &str| {
        fs::write(folder.join("script"), format!("{start}initialize\n{steps}exit\n"))?;
        let (printed, spent) =
            seconds(|| output(Command::new("jags").current_dir(folder).arg("script")));
        printed.map(|_| spent)
    };
    let steps = format!(
        "update {WARM_UP}\nmonitor mu\nmonitor tau\nmonitor precision\nmonitor theta\nupdate {DRAWS}\n"
    );
    let each = (run(&steps)? - run("")?) / (WARM_UP + DRAWS) as f64;

    run(&format!("{steps}coda *\n"))?;
    let mut values = Array3::zeros((CHAINS, DRAWS, GROUPS + 3));
    for chain in 0..CHAINS {
        for (i, line) in fs::read_to_string(folder.join(format!("CODAchain{}.txt", chain + 1)))?
            .lines()
            .enumerate()
        {
            values[[chain, i % DRAWS, i / DRAWS]] =
                line.split_whitespace().last().unwrap_or(line).parse()?;
        }
    }
    let draws = Draws::new((0..GROUPS + 3).map(|i| i.to_string()), values.view())?;
    time_to_target(each * WARM_UP as f64, each * DRAWS as f64, &draws)
}

fn stan(folder: &Path, seed: u64) -> Outcome<f64> {
    Stan { model: "groups", metric: "diag_e", warm_up: WARM_UP }.seconds(folder, seed)
}
