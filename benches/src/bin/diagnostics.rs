//! R̂, bulk ESS and tail ESS of 4 × 10,000 × 100 draws, against ArviZ.

use bayes_core::random::stream;
use bayes_mcmc::{Draws, ndarray::Array3};
use benches::{Outcome, Peer, Table, alternate, output, python, seconds};
use rand::RngExt;
use rand_distr::StandardNormal;

const ARVIZ: Peer = Peer::python("ArviZ", "arviz", "pip install arviz");
const JOB: &str = "4 × 10,000 × 100 draws";
const SHAPE: (usize, usize, usize) = (4, 10_000, 100);

fn main() -> Outcome {
    let table = Table::new("diagnostics");
    if !table.has(JOB, &ARVIZ) {
        return Ok(());
    }
    // The quantities' autocorrelations run from 0 to 0.9.
    let (mut rng, mut state) = (stream(1, 0), [0.0; SHAPE.2]);
    let values = Array3::from_shape_fn(SHAPE, |(_, _, at)| {
        state[at] = 0.9 * at as f64 / 99.0 * state[at] + rng.sample::<f64, _>(StandardNormal);
        state[at]
    });
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<u8>>())?;

    let diagnose = || -> Outcome<([f64; 2], f64)> {
        let draws = Draws::new((0..SHAPE.2).map(|at| at.to_string()), values.view())?;
        let (found, seconds) = seconds(|| draws.diagnostics());
        Ok(([found.greatest_rhat(), found.least_ess()], seconds))
    };
    let (ours, _) = diagnose()?;
    let theirs = |_| {
        let shape = [SHAPE.0, SHAPE.1, SHAPE.2].map(|len| len.to_string());
        let text = output(python().arg(Peer::file("diagnostics.py")).arg(file.path()).args(shape))?;
        let [seconds, rhat, ess]: [f64; 3] = serde_json::from_str(&text)?;
        if !((rhat / ours[0] - 1.0).abs() < 1e-9 && (ess / ours[1] - 1.0).abs() < 1e-9) {
            return Err(format!("ArviZ finds {:?}, and we find {ours:?}", [rhat, ess]).into());
        }
        Ok(seconds)
    };
    table.row(JOB, ARVIZ.name, alternate(3, |_| Ok(diagnose()?.1), theirs)?, 8.0);
    Ok(())
}
