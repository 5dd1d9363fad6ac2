//! `bayes anisotropy`.

use std::path::PathBuf;

use bayes_core::{Detail, Level, Posterior, harmonics::direction};
use bayes_models::anisotropy::{self, Exposure, Pixel, brightness};

use crate::{
    failure::{Failure, Outcome},
    frame::{Options, Run},
    output::digits,
    picture::Sky,
};

/// The events that a sky map shows.
const EVENTS_SHOWN: usize = 3000;

/// The dipole and higher multipoles of arrival directions, or of a map of two species
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bayes anisotropy events.csv --longitude ra --latitude dec --exposure exposure.csv
  bayes anisotropy pixels.csv --longitude l --latitude b --counts positrons,electrons")]
pub struct Anisotropy {
    /// The table of events or pixels, or - for standard input
    file: PathBuf,
    /// The column of longitudes, in degrees
    #[arg(long, value_name = "C")]
    longitude: String,
    /// The column of latitudes, in degrees
    #[arg(long, value_name = "C")]
    latitude: String,
    /// `uniform`, or a table of `latitude` and `exposure` per solid angle
    #[arg(
        long,
        value_name = "FILE",
        required_unless_present = "counts",
        conflicts_with = "counts"
    )]
    exposure: Option<PathBuf>,
    /// The highest multipole
    #[arg(long, value_name = "L", default_value_t = 1)]
    lmax: usize,
    /// Two columns of counts, which make each row a small pixel of their ratio's map
    #[arg(long, value_name = "C,C", value_delimiter = ',')]
    counts: Vec<String>,
    #[command(flatten)]
    options: Options,
}

impl Anisotropy {
    pub fn run(self) -> Outcome {
        let run = self.options.start("anisotropy")?;
        let exposure = self
            .exposure
            .as_ref()
            .map(|path| read_exposure(&run, path).map_err(|failure| failure.at("--exposure")))
            .transpose()?;
        if exposure.is_none() && self.counts.len() != 2 {
            return Err(Failure::input("--counts takes two columns, as in first,second"));
        }
        let table = run.table(&self.file)?;
        let names = [&self.longitude, &self.latitude].into_iter().chain(&self.counts);
        let columns = names.map(|name| table.column(name)).collect::<Outcome<Vec<_>>>()?;
        if let Some(at) = (1..columns.len()).find(|&at| columns[..at].contains(&columns[at])) {
            return Err(Failure::input(format!(
                "the column `{}` is given twice",
                table.name(columns[at])
            )));
        }
        let fields: Vec<_> = columns.iter().map(|column| column.numbers()).collect();
        let (mut events, mut pixels) = (Vec::new(), Vec::new());
        table.read(&fields, |row| {
            match *row.numbers() {
                [longitude, latitude, first, second] => {
                    pixels.push(Pixel::new(longitude, latitude, first, second)?)
                }
                _ => events.push((row.number(0), row.number(1))),
            }
            Ok(())
        })?;
        let model = match exposure {
            Some(exposure) => {
                anisotropy::Anisotropy::from_events(events.iter().copied(), exposure)?
            }
            None => anisotropy::Anisotropy::from_pixels(pixels),
        };
        let model = model.order(self.lmax);
        let results = run.analyse(|ask| {
            Ok(model.clone().prior(ask.prior()).sampling(ask.sampling()).posterior()?)
        })?;
        results.headline(verdict).picture(|posterior| sky(posterior, &events))?.print()
    }
}

fn read_exposure(run: &Run, path: &std::path::Path) -> Outcome<Exposure> {
    if path.as_os_str().eq_ignore_ascii_case("uniform") {
        return Ok(Exposure::uniform());
    }
    let table = run.table(path)?;
    let columns = [table.column("latitude")?, table.column("exposure")?];
    let columns = table.numbers(&columns)?;
    Ok(Exposure::by_latitude(
        columns[0].iter().copied().zip(columns[1].iter().copied()).collect::<Vec<_>>(),
    )?)
}

fn verdict(posterior: &Posterior, levels: &[Level]) -> Option<String> {
    let (ln_factor, amplitude) =
        (posterior.detail("ln_bayes_factor")?.number()?, posterior.marginal("amplitude").ok()?);
    let level = levels.iter().copied().min_by(|a, b| a.tail().total_cmp(&b.tail()))?;
    let factor = format!("ln Bayes factor {}", digits::rounded(ln_factor, 1.0));
    // Odds under e to 1 are "not worth more than a bare mention" (Kass and Raftery 1995).
    Some(if ln_factor > 1.0 {
        format!(
            "The data favour anisotropy ({factor}), with a dipole amplitude of {}.",
            digits::plus_minus(amplitude.mean()?, amplitude.sd()?)
        )
    } else {
        let limit = digits::rounded(amplitude.upper_limit(level), amplitude.sd()?);
        format!(
            "The dipole's amplitude is below {limit} at {level}. The data do not favour anisotropy ({factor})."
        )
    })
}

fn sky(posterior: &Posterior, events: &[(f64, f64)]) -> Outcome<Sky> {
    let coefficients: Vec<f64> = posterior
        .quantities()
        .filter(|(name, _)| name.starts_with("a["))
        .filter_map(|(_, a)| a.mean())
        .collect();
    let row = |i: u8| {
        (0..72)
            .map(|j| {
                brightness(
                    &coefficients,
                    direction(5.0 * f64::from(j) + 2.5, 5.0 * f64::from(i) - 87.5),
                )
            })
            .collect()
    };
    let angles = ["longitude", "latitude"];
    let places =
        angles.map(|angle| posterior.quantities().position(|(name, _)| name == angle).unwrap_or(0));
    let best = angles.map(|angle| {
        posterior.detail("direction").and_then(|it| it.part(angle)).and_then(Detail::number)
    });
    let draws = posterior.draws(0, 0)?;
    let step = draws.rows().into_iter().len().div_ceil(500);
    Ok(Sky {
        title: "The fitted sky, and the dipole's direction".into(),
        quantity: "relative brightness".into(),
        field: (0..36).map(row).collect(),
        events: events
            .iter()
            .step_by(events.len().div_ceil(EVENTS_SHOWN).max(1))
            .map(|&(l, b)| [l.rem_euclid(360.0), b])
            .collect(),
        draws: draws
            .rows()
            .into_iter()
            .step_by(step)
            .map(|draw| [draw[places[0]].rem_euclid(360.0), draw[places[1]]])
            .collect(),
        best: best[0].zip(best[1]).map(Into::into),
    })
}
