//! Seconds to 4000 effective draws, on one thread, for generated regressions with the shapes of four
//! in posteriordb. Ours are those of the whole process; CmdStan's leave out its compilation, its
//! start and its diagnostics.

use std::{fs, path::Path};

use bayes_core::random::stream;
use benches::{Outcome, Peer, Stan, Table, alternate, bayes, output, seconds};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

const ESS: f64 = 4000.0;
/// Half of CmdStan's default, which is ample here and favours it.
const WARM_UP: usize = 500;

/// A name, the rows, the predictors, their mean in units of their spread, and their correlation.
const SHAPES: [(&str, usize, usize, f64, f64); 4] = [
    ("regression like kidiq", 434, 1, 6.7, 0.0),
    ("regression like earnings", 1192, 2, 17.0, 0.7),
    ("regression like nes", 1330, 8, 2.0, 0.1),
    ("regression like sblrc", 100, 5, 0.0, 0.8),
];

pub fn compare(table: &Table) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    for (job, rows, predictors, offset, correlation) in SHAPES {
        if !table.has(job, &Peer::CMDSTAN) {
            continue;
        }
        write_inputs(folder, rows, predictors, offset, correlation)?;
        let ours = |seed| {
            let arguments =
                format!("model model.toml --data data.csv --threads 1 --ess {ESS} --seed {seed}");
            let mut command = bayes()?;
            let (printed, spent) =
                seconds(|| output(command.current_dir(folder).args(arguments.split(' '))));
            printed.map(|_| spent)
        };
        let stan = Stan::at_its_best("regression", WARM_UP, folder)?;
        let costs = alternate(3, ours, |seed| stan.seconds(folder, seed))?;
        table.row(job, &format!("CmdStan {}", stan.metric), costs, 5.0);
    }
    Ok(())
}

fn write_inputs(
    folder: &Path,
    rows: usize,
    predictors: usize,
    offset: f64,
    correlation: f64,
) -> Outcome {
    let mut rng = stream(1, 0);
    let mut noise = || rng.sample::<f64, _>(StandardNormal);
    let (mut x, mut y) = (Vec::<Vec<f64>>::new(), Vec::new());
    let each = |part: fn(usize) -> String| (1..=predictors).map(part).collect::<String>();
    let mut csv = format!("y{}", each(|k| format!(",x{k}")));
    for row in 0..rows {
        let common = offset + correlation.sqrt() * noise();
        x.push((0..predictors).map(|_| common + (1.0 - correlation).sqrt() * noise()).collect());
        y.push(1.0 + 0.5 * x[row].iter().sum::<f64>() + noise());
        csv.push_str(&format!("\n{}", y[row]));
        csv.extend(x[row].iter().map(|x| format!(",{x}")));
    }
    let model = format!(
        "[parameters]\nb0.prior = 'flat'\n{}sigma = {{ min = 0, prior = 'flat' }}\n\
         [observations]\ny = 'normal(b0{}, sigma)'",
        each(|k| format!("b{k}.prior = 'flat'\n")),
        each(|k| format!(" + b{k}*x{k}")),
    );
    fs::write(folder.join("model.toml"), model)?;
    fs::write(folder.join("data.csv"), csv)?;
    Ok(fs::write(
        folder.join("data.json"),
        json!({"N": rows, "K": predictors, "x": x, "y": y}).to_string(),
    )?)
}
