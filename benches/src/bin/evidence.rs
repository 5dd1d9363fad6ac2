//! Evidence beside dynesty at its defaults, with at most a fifth of its error.

use bayes_core::model::Data;
use bayes_formula::ModelFile;
use bayes_models::{Sampling, evidence::Weighing};
use benches::{Outcome, Peer, Table, alternate, cpu_seconds, output, python};

const DYNESTY: Peer = Peer::python("dynesty", "dynesty", "pip install dynesty");

fn main() -> Outcome {
    let table = Table::new("evidence");
    // Both likelihoods lie well inside the prior's box, of side 20, and have unit mass about each mode.
    for (job, means, exact) in [
        ("normal-5", vec!["p0", "p1", "p2", "p3", "p4"], -5.0 * 20.0_f64.ln()),
        ("two-modes", vec!["abs(p0)", "p1"], (2.0_f64 / 400.0).ln()),
    ] {
        if !table.has(job, &DYNESTY) {
            continue;
        }
        let lines = |line: &dyn Fn(usize) -> String| {
            (0..means.len()).map(line).collect::<Vec<_>>().join("\n")
        };
        let text = format!(
            "[parameters]\n{}\n[observations]\n{}\n[data]\n{}",
            lines(&|j| format!("p{j} = {{ min = -10, max = 10, prior = \"flat\" }}")),
            lines(&|j| format!("y{j} = \"normal({}, 0.5)\"", means[j])),
            lines(&|j| format!("y{j} = 4")),
        );
        let model = ModelFile::parse(job, &text)?;
        let data = model.data(&Data::new())?;
        let (mut our_miss, mut their_error) = (0.0_f64, f64::INFINITY);
        let ours = |seed| {
            let weighing = Weighing::new(&model, &data)
                .prior(model.prior())
                .sampling(Sampling { seed, ..Sampling::default() });
            let (weight, spent) = cpu_seconds(|| weighing.weight());
            let evidence = weight?.evidence;
            our_miss = our_miss.max(evidence.error()).max((evidence.ln() - exact).abs());
            Ok(spent)
        };
        let costs = alternate(3, ours, |seed| {
            let printed = output(
                python().arg(Peer::file("dynesty_evidence.py")).args([job, &seed.to_string()]),
            )?;
            let (spent, error) =
                printed.trim().split_once(' ').ok_or("dynesty printed no result")?;
            their_error = their_error.min(error.parse()?);
            Ok(spent.parse()?)
        })?;
        if our_miss > their_error / 5.0 {
            return Err(format!(
                "{job}: our error of {our_miss} is not a fifth of dynesty's {their_error}"
            )
            .into());
        }
        table.row(job, DYNESTY.name, costs, 100.0);
    }
    Ok(())
}
