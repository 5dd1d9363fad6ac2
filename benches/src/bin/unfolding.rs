//! The whole `bayes unfold` process beside CmdStan's better metric, both on one thread and to 4000
//! effective draws: 30 true bins, 40 observed, and a resolution of 0.6 bins.

use std::fs;

use bayes_core::{dist::Family, random::stream, special::normal_cdf};
use bayes_models::unfolding::Response;
use benches::{Outcome, Peer, Stan, Table, alternate, bayes, output, seconds};
use serde_json::json;

fn main() -> Outcome {
    let table = Table::new("unfolding");
    if !table.has("30 true bins", &Peer::CMDSTAN) {
        return Ok(());
    }
    let below =
        |edge: u32, bin: u32| normal_cdf((0.75 * f64::from(edge) - f64::from(bin) - 0.5) / 0.6);
    let rows: Vec<Vec<f64>> =
        (0..40).map(|i| (0..30).map(|j| below(i + 1, j) - below(i, j)).collect()).collect();
    let truth: Vec<f64> = (0..30).map(|bin| 2000.0 * (-0.15 * f64::from(bin)).exp()).collect();
    let mut rng = stream(4, 0);
    let counts: Vec<u64> = Response::from_rows(&rows)?
        .fold(&truth)
        .into_iter()
        .map(|mean| Family::Poisson.draw(&[mean], &mut rng) as u64)
        .collect();

    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fs::write(
        folder.join("data.json"),
        json!({"I": 40, "J": 30, "response": rows, "counts": counts}).to_string(),
    )?;
    fs::write(
        folder.join("counts.csv"),
        counts.iter().map(|count| format!("{count}\n")).collect::<String>(),
    )?;
    fs::write(
        folder.join("response.csv"),
        rows.iter()
            .map(|row| format!("{row:?}\n").replace(['[', ']', ' '], ""))
            .collect::<String>(),
    )?;

    let ours = |seed: u64| {
        let mut command = bayes()?;
        command.current_dir(folder).args([
            "unfold",
            "counts.csv",
            "--response",
            "response.csv",
            "--threads",
            "1",
            "--seed",
            &seed.to_string(),
        ]);
        let (printed, spent) = seconds(|| output(&mut command));
        printed.map(|_| spent)
    };
    let stan = Stan::at_its_best("unfolding", 500, folder)?;
    table.row(
        "30 true bins",
        &format!("CmdStan {}", stan.metric),
        alternate(5, ours, |seed| stan.seconds(folder, seed))?,
        10.0,
    );
    Ok(())
}
