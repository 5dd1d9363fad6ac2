//! Sampled evidence: over many seeds, its quoted error is its real scatter about the closed form.

use std::{f64::consts::TAU, fmt::Write};

use bayes_core::{model::Data, special::ln_gamma, sufficient::Moments};
use bayes_formula::ModelFile;
use bayes_models::{Sampling, evidence::Weighing};
use rayon::prelude::*;

use super::Checks;
use crate::Outcome;

const SEEDS: u64 = 100;

pub fn run(checks: &mut Checks) -> Outcome {
    // Each y is normal with a variance of 3² + 0.2², and folding it doubles that density.
    let ln_normal = -0.5 * (9.0 / 9.04 + (9.04 * TAU).ln());
    let normal = |mean: &str| ("{ prior = \"normal(0, 3)\" }", format!("normal({mean}, 0.2)"), 3.0);
    let mut folded = vec![normal("THIS"); 4];
    folded[0] = normal("abs(THIS)");
    // No counts under a gamma prior of shape ½, which is far from normal in any coordinate.
    let empty = ("{ min = 0, prior = \"gamma(0.5, 1)\" }", "poisson(3*THIS)".to_owned(), 0.0);
    let counted = ("{ min = 0, prior = \"gamma(2, 1)\" }", "poisson(THIS)".to_owned(), 5.0);
    let ln_counted = ln_gamma(7.0) - ln_gamma(6.0) - 7.0 * 2.0_f64.ln();
    for (name, parts, exact) in [
        ("five normal means", vec![normal("THIS"); 5], 5.0 * ln_normal),
        ("two modes in four dimensions", folded, 4.0 * ln_normal + 2.0_f64.ln()),
        (
            "six skewed rates",
            [vec![empty; 3], vec![counted; 3]].concat(),
            3.0 * (0.5_f64.ln() + ln_counted),
        ),
    ] {
        let model = ModelFile::parse(name, &model_text(&parts)?)?;
        let data = model.data(&Data::new())?;
        let pull = |seed: u64| {
            let weighing = Weighing::new(&model, &data)
                .prior(model.prior())
                .sampling(Sampling { seed, ..Sampling::default() });
            let evidence = weighing.weight()?.evidence;
            Ok(((evidence.ln() - exact) / evidence.error(), evidence.error()))
        };
        let results: Vec<(f64, f64)> =
            (0..SEEDS).into_par_iter().map(pull).collect::<Outcome<_>>()?;
        let pulls: Moments = results.iter().map(|result| result.0).collect();
        checks.near(&format!("{name}: mean miss, in quoted errors"), 0.0, pulls.mean(), 0.35);
        checks.near(&format!("{name}: scatter, in quoted errors"), 1.0, pulls.sd(), 0.25);
        checks.between(
            &format!("{name}: greatest quoted error"),
            0.0,
            0.004,
            results.iter().map(|result| result.1).fold(0.0, f64::max),
        );
    }
    Ok(())
}

/// A model of independent parts: each a parameter, an observation of `THIS` parameter, and its value.
fn model_text(parts: &[(&str, String, f64)]) -> Outcome<String> {
    let mut tables = ["[parameters]\n", "[observations]\n", "[data]\n"].map(String::from);
    for (j, (parameter, observation, value)) in parts.iter().enumerate() {
        writeln!(tables[0], "p{j} = {parameter}")?;
        writeln!(tables[1], "y{j} = \"{}\"", observation.replace("THIS", &format!("p{j}")))?;
        writeln!(tables[2], "y{j} = {value}")?;
    }
    Ok(tables.concat())
}
