//! Tells helium-3 from helium-4 by a measured mass, when 15% of the nuclei are helium-3.

use std::sync::Arc;

use bayes_core::dist::Normal;
use bayes_decision::{Classes, Error, Stakes};

fn main() -> Result<(), Error> {
    let (light, heavy) = (Normal::new(2.81, 0.28)?, Normal::new(3.73, 0.37)?);
    let (classes, stakes) = (Classes::new(Arc::new(light), Arc::new(heavy))?, Stakes::new(0.15)?);

    // The heavier class is also the wider, so it wins again at very low masses.
    for piece in classes.accept(stakes).pieces {
        println!("call it helium-3 from {:.4} to {:.4} GeV", piece.low, piece.high);
    }
    let roc = classes.roc(stakes)?;
    println!("area under the ROC curve: {:.4}", roc.auc);
    for (name, cut) in [("Bayes", roc.bayes_cut(stakes)), ("Youden", roc.youden_cut())] {
        let mistakes = 0.15 * (1.0 - cut.true_positive_rate) + 0.85 * cut.false_positive_rate;
        println!("the {name} cut, at {:.3} GeV, mistakes {:.1}%", cut.at, 100.0 * mistakes);
    }
    Ok(())
}
