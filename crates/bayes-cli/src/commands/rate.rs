//! `bayes rate`.

use bayes_models::{counts, sources::RateOverBackground};

use crate::{
    failure::Outcome,
    frame::{Batch, Options, Wanted},
};

/// The rate of a Poisson process, from one count
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes rate --count 0 --exposure 2.5 --level 90%
  bayes rate --count 3 --background 1.2+-0.3")]
pub struct Rate {
    #[command(flatten)]
    batch: Batch,
    /// How many events were seen, background included
    #[arg(long, value_name = "N")]
    count: Option<String>,
    /// The exposure, efficiency included; the rate is per unit of it [default: 1]
    #[arg(long, value_name = "T")]
    exposure: Option<String>,
    /// The expected count of background events: known (1.2) or uncertain (1.2+-0.3) [default: 0]
    #[arg(long, value_name = "B")]
    background: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Rate {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("count", &self.count),
            Wanted::optional("exposure", &self.exposure),
            Wanted::optional("background", &self.background).uncertain(),
        ];
        let run = self.options.start("rate")?;
        let results = run.counts(&self.batch, wanted, |[count, exposure, background], ask| {
            if let Some(sd) = background.sd() {
                let model = RateOverBackground::new(count.value(), background.value(), sd)
                    .exposure(exposure.or(1.0));
                return Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?);
            }
            let model = counts::Rate::new(count.value()).exposure(exposure.or(1.0));
            let model = model.background(background.or(0.0));
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}
