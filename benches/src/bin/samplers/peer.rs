//! nuts-rs, driven chain by chain through its leanest interface.

use std::collections::HashMap;

use bayes_core::random::stream;
use bayes_mcmc::ndarray::{Array3, ArrayView1};
use benches::Outcome;
use cpu_time::ProcessTime;
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError,
    LowRankNutsSettings, Settings,
};
use rand::RngExt;

use crate::{
    CHAINS, DRAWS,
    targets::{Job, SCRATCH},
};

#[derive(Clone, Copy)]
pub struct Setting {
    low_rank: bool,
    warm_up: u64,
}

impl Setting {
    pub fn all() -> impl Iterator<Item = Self> {
        let warm_ups = |low_rank| [150, 200, 400, 800].map(|warm_up| Self { low_rank, warm_up });
        [false, true].into_iter().flat_map(warm_ups)
    }

    pub fn name(self) -> String {
        format!("nuts-rs {} {}", if self.low_rank { "low-rank" } else { "diag" }, self.warm_up)
    }

    /// Gives up, with `None`, after `patience` CPU seconds.
    pub fn sample(self, job: &Job, seed: u64, patience: f64) -> Outcome<Option<Array3<f64>>> {
        let num_tune = self.warm_up;
        if self.low_rank {
            sample(&LowRankNutsSettings { num_tune, ..Default::default() }, job, seed, patience)
        } else {
            sample(&DiagNutsSettings { num_tune, ..Default::default() }, job, seed, patience)
        }
    }
}

fn sample(
    settings: &impl Settings,
    job: &Job,
    seed: u64,
    patience: f64,
) -> Outcome<Option<Array3<f64>>> {
    let began = ProcessTime::now();
    let mut values = Array3::zeros((CHAINS, DRAWS, job.dimension));
    for (index, mut rows) in (0..).zip(values.outer_iter_mut()) {
        let mut rng = stream(seed, index);
        let math = CpuMath::new(Density { job, scratch: vec![0.0; SCRATCH] });
        let mut chain = settings.new_chain(index, math, &mut rng)?;
        let start: Vec<f64> = (0..job.dimension).map(|_| rng.random_range(-2.0..2.0)).collect();
        chain.set_position(&start)?;
        for draw in 0..settings.hint_num_tune() {
            // The chains take about equal times.
            if draw % 50 == 0
                && began.elapsed().as_secs_f64() > patience * (index + 1) as f64 / CHAINS as f64
            {
                return Ok(None);
            }
            chain.draw()?;
        }
        for mut row in rows.rows_mut() {
            row.assign(&ArrayView1::from(&*chain.draw()?.0));
        }
    }
    Ok(Some(values))
}

struct Density<'a> {
    job: &'a Job,
    scratch: Vec<f64>,
}

#[derive(Debug)]
enum Never {}

impl std::fmt::Display for Never {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {}
    }
}

impl std::error::Error for Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        match *self {}
    }
}

impl HasDims for Density<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.job.dimension as u64)])
    }
}

impl CpuLogpFunc for Density<'_> {
    type LogpError = Never;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.job.dimension
    }

    fn logp(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64, Never> {
        Ok((self.job.gradient)(x, gradient, &mut self.scratch))
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        x: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(x.to_vec())
    }
}
