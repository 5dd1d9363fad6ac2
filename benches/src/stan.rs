//! Running CmdStan.

use std::{env, fs, path::Path, process::Command};

use bayes_mcmc::{Draws, ndarray::Axis};

use crate::{Outcome, Peer, output, peer::beside_this_program, time_to_target};

const CHAINS: usize = 4;

/// A model in `benches/peers`, and how CmdStan is to sample it.
#[derive(Clone, Copy)]
pub struct Stan {
    /// The file's name, without `.stan`.
    pub model: &'static str,
    /// `diag_e` or `dense_e`.
    pub metric: &'static str,
    /// The draws of warm-up in each chain.
    pub warm_up: usize,
}

impl Stan {
    /// Tries both metrics on `data.json` in `folder`, and returns the faster.
    pub fn at_its_best(model: &'static str, warm_up: usize, folder: &Path) -> Outcome<Self> {
        let [diagonal, dense] = ["diag_e", "dense_e"].map(|metric| Self { model, metric, warm_up });
        Ok(if dense.seconds(folder, 9)? < diagonal.seconds(folder, 9)? { dense } else { diagonal })
    }

    /// Samples 4 × 1000 draws on one thread, given `data.json` in `folder`, and returns the seconds to
    /// the target by CmdStan's own clock, which leaves out compilation and start-up.
    pub fn seconds(self, folder: &Path, seed: u64) -> Outcome<f64> {
        let Self { metric, warm_up, .. } = self;
        let arguments = format!(
            "sample num_chains={CHAINS} num_warmup={warm_up} num_samples=1000 algorithm=hmc metric={metric} \
             data file=data.json random seed={seed} output file=stan.csv refresh=0"
        );
        let printed = output(self.compile()?.current_dir(folder).args(arguments.split(' ')))?;
        let elapsed = |stage: &str| {
            let figures = printed.lines().filter_map(|line| {
                line.strip_suffix(&format!(" seconds ({stage})"))?.split(' ').next_back()
            });
            figures.map(str::parse::<f64>).sum::<Result<f64, _>>()
        };
        let files: Vec<_> =
            (1..=CHAINS).map(|chain| folder.join(format!("stan_{chain}.csv"))).collect();
        let all = Draws::read_stan_csv(&files)?;
        // The log-density is no parameter, and mixes more slowly than they do.
        let kept: Vec<usize> =
            (0..all.names().len()).filter(|&i| all.names()[i] != "lp__").collect();
        let draws = Draws::new(
            kept.iter().map(|&i| all.names()[i].as_str()),
            all.to_array().select(Axis(2), &kept).view(),
        )?;
        time_to_target(elapsed("Warm-up")?, elapsed("Sampling")?, &draws)
    }

    /// Returns the model's program, which is built only if its source has changed.
    fn compile(self) -> Outcome<Command> {
        let (folder, file) = (beside_this_program("stan")?, format!("{}.stan", self.model));
        fs::create_dir_all(&folder)?;
        let source = fs::read(Peer::file(&file))?;
        if fs::read(folder.join(&file)).ok().as_ref() != Some(&source) {
            fs::write(folder.join(&file), source)?;
        }
        output(
            Command::new("make").current_dir(env::var("CMDSTAN")?).arg(folder.join(self.model)),
        )?;
        Ok(Command::new(folder.join(self.model)))
    }
}
