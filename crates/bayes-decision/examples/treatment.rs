//! Decides whether to treat a patient, after a test for a disease that 2% of patients have.

use bayes_decision::{Error, Evidence, LossTable, model_probabilities};

fn main() -> Result<(), Error> {
    // The states are "ill" and "well".
    let losses = LossTable::new([("treat", [1.0, 2.0]), ("wait", [20.0, 0.0])])?;
    for (result, [if_ill, if_well]) in [("positive", [0.95_f64, 0.1]), ("negative", [0.05, 0.9])] {
        let evidences = [Evidence::simple(if_ill.ln())?, Evidence::simple(if_well.ln())?];
        let probabilities = model_probabilities(&evidences, &[0.02, 0.98])?;
        let decision = losses.decide(&probabilities)?;
        println!("{result}: ill with probability {:.3}, so {}", probabilities[0], decision.action);
    }
    Ok(())
}
