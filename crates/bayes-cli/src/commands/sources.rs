//! `bayes onoff`, `fraction` and `charge`.

use bayes_core::{Level, Posterior};
use bayes_models::sources::{self, TagRate};

use crate::{
    failure::Outcome,
    frame::{Batch, Number, Options, Wanted},
    output::digits,
};

/// The signal of a source, from counts on and off it
///
/// Signal and background are both expected counts in the on region.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes onoff --on 9 --off 12 --alpha 1/4
  bayes onoff runs.csv --on n_on --off n_off --format csv")]
pub struct OnOff {
    #[command(flatten)]
    batch: Batch,
    /// The count in the region of the source
    #[arg(long, value_name = "N")]
    on: Option<String>,
    /// The count in the region of background alone
    #[arg(long, value_name = "M")]
    off: Option<String>,
    /// The exposure on the source over that off it
    #[arg(long, value_name = "A")]
    alpha: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl OnOff {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("on", &self.on),
            Wanted::required("off", &self.off),
            Wanted::required("alpha", &self.alpha),
        ];
        let run = self.options.start("onoff")?;
        let results = run.counts(&self.batch, wanted, |[on, off, alpha], ask| {
            let model = sources::OnOff::new(on.value(), off.value(), alpha.value());
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.headline(limit_unless_seen).print()
    }
}

/// The signal's estimate is positive even with no source, so short of 3σ the text leads with a limit.
fn limit_unless_seen(posterior: &Posterior, levels: &[Level]) -> Option<String> {
    let sigmas = posterior
        .detail("significance")?
        .part("bayesian")?
        .number()
        .filter(|&sigmas| sigmas < 3.0)?;
    let level = *levels.last()?;
    let limit = posterior.marginal("signal").ok()?.upper_limit(level);
    Some(format!(
        "No clear excess ({sigmas:.1}σ): the signal is below {} with probability {}% ({} prior).",
        digits::significant(limit, 3),
        digits::significant(100.0 * level.probability(), 8),
        posterior.prior().name
    ))
}

/// The share of one kind of event in a sample, from tags that are sometimes wrong
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  bayes fraction --tagged 97 --total 115 --tag-rate 0.852+-0.005 --mistag-rate 0.197+-0.005")]
pub struct Fraction {
    #[command(flatten)]
    batch: Batch,
    /// How many events got the tag
    #[arg(long, value_name = "K")]
    tagged: Option<String>,
    /// How many events there were
    #[arg(long, value_name = "N")]
    total: Option<String>,
    /// The chance that an event of the wanted kind is tagged: fixed (0.852) or normal (0.852+-0.005)
    #[arg(long, value_name = "P")]
    tag_rate: Option<String>,
    /// The chance that any other event is tagged, likewise
    #[arg(long, value_name = "Q")]
    mistag_rate: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Fraction {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("tagged", &self.tagged),
            Wanted::required("total", &self.total),
            Wanted::required("tag-rate", &self.tag_rate).uncertain(),
            Wanted::required("mistag-rate", &self.mistag_rate).uncertain(),
        ];
        let rate = |rate: Number| {
            rate.sd().map_or(TagRate::Fixed(rate.value()), |sd| TagRate::Normal {
                mean: rate.value(),
                sd,
            })
        };
        let run = self.options.start("fraction")?;
        let results = run.counts(&self.batch, wanted, |[tagged, total, tag, mistag], ask| {
            let model =
                sources::Fraction::new(tagged.value(), total.value(), rate(tag), rate(mistag));
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}

/// A particle's charge, from its Cherenkov light
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes charge --photons 24 --yield 10
  bayes charge --photons 24 --yield 10 --abundances 90,9,1")]
pub struct Charge {
    #[command(flatten)]
    batch: Batch,
    /// How many photons were counted
    #[arg(long, value_name = "N")]
    photons: Option<String>,
    /// How many a particle of unit charge gives on average
    #[arg(long = "yield", value_name = "N0")]
    unit_yield: Option<String>,
    /// The prior: the relative abundances of charges 1, 2, … [default: all charges alike]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = bayes_core::dist::parse_number)]
    abundances: Option<Vec<f64>>,
    #[command(flatten)]
    options: Options,
}

impl Charge {
    pub fn run(self) -> Outcome {
        let wanted = [
            Wanted::required("photons", &self.photons),
            Wanted::required("yield", &self.unit_yield),
        ];
        let run = self.options.start("charge")?;
        let results = run.counts(&self.batch, wanted, |[photons, unit_yield], ask| {
            let mut model = sources::Charge::new(photons.value(), unit_yield.value());
            if let Some(abundances) = &self.abundances {
                model = model.abundances(abundances.clone());
            }
            Ok(model.prior(ask.prior()).predict(ask.predict()).posterior()?)
        })?;
        results.print()
    }
}
