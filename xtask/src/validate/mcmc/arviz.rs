//! Both generations of ArviZ must open the Stan CSV that we write, and find the same numbers.

use std::{collections::HashMap, env, path::Path, process::Command};

use bayes_mcmc::{Draws, Kernel, Sampler, Space, target};

use crate::{Outcome, validate::Checks, workspace};

/// Each reader, the variable that names its Python, and what to install there.
const READERS: [[&str; 3]; 2] = [
    ["0", "PYTHON", "pip install 'arviz<1'"],
    ["1", "PYTHON_ARVIZ1", "pip install 'arviz>=1' 'cmdstanpy>=2', under Python 3.12 or later"],
];

/// Our awkward names, and what ArviZ is to call them.
const DERIVED: [[&str; 2]; 7] = [
    ["m[1,1]", "m[0,0]"],
    ["m[1,2]", "m[0,1]"],
    ["m[2,1]", "m[1,0]"],
    ["m[2,2]", "m[1,1]"],
    ["mean[A]", "mean_A"],
    ["difference[A,B c]", "difference_A_B_c"],
    ["slope[x^2]", "slope_x_2"],
];
const PARAMETERS: [&str; 4] = ["mean", "p[0]", "p[1]", "p[2]"];

pub fn run(checks: &mut Checks) -> Outcome {
    let nuts = sample(Kernel::Nuts)?;
    let bare = Draws::new(nuts.names(), nuts.to_array().view())?;
    let runs =
        [("NUTS", nuts), ("Metropolis", sample(Kernel::Metropolis)?), ("no sampler columns", bare)];
    for (kind, draws) in runs {
        let folder = tempfile::tempdir()?;
        draws.write_stan_csv(folder.path(), "draws")?;
        for reader in READERS {
            let theirs = open(reader, folder.path())?;
            let names = PARAMETERS.into_iter().chain(DERIVED.map(|names| names[1]));
            let mut errors = [0.0_f64; 2];
            for (name, ours) in names.zip(&draws.diagnostics().summaries) {
                let [mean, ess] = *theirs.get(name).ok_or(format!("ArviZ finds no `{name}`"))?;
                errors[0] = errors[0].max((mean - ours.mean).abs());
                errors[1] = errors[1].max((ess / ours.ess_bulk - 1.0).abs());
            }
            let what = format!("ArviZ {}.x, {kind}: greatest error of", reader[0]);
            checks.near(&format!("{what} a mean"), 0.0, errors[0], 1e-12);
            checks.near(&format!("{what} a bulk ESS, relative"), 0.0, errors[1], 1e-9);
        }
    }
    Ok(())
}

fn sample(kernel: Kernel) -> Outcome<Draws> {
    let density = target::with_gradient(4, |x, gradient| {
        gradient.copy_from_slice(&[-x[0], 0.0, 0.0, 0.0]);
        -0.5 * x[0] * x[0]
    });
    let sampler =
        Sampler::new(density).space(Space::new().real("mean").simplex("p", 3)).kernel(kernel);
    let sampler = sampler.derived(DERIVED.map(|names| names[0]), |x, _, out| {
        out.iter_mut().zip(1..).for_each(|(out, offset)| *out = x[0] + f64::from(offset));
    });
    Ok(sampler.sample(500)?)
}

/// Returns the mean and bulk ESS that a reader finds for each name.
fn open(
    [generation, variable, install]: [&str; 3],
    folder: &Path,
) -> Outcome<HashMap<String, [f64; 2]>> {
    let advice = format!("set {variable} to a Python that has had: {install}");
    let script = workspace::root().join("xtask/src/validate/mcmc/open_with_arviz.py");
    let mut python = Command::new(env::var_os(variable).unwrap_or("python3".into()));
    let done = python.arg(script).arg(generation).arg(folder).output().map_err(|_| &*advice)?;
    if !done.status.success() {
        return Err(format!("{}{advice}", String::from_utf8_lossy(&done.stderr)).into());
    }
    Ok(serde_json::from_slice(&done.stdout)?)
}
