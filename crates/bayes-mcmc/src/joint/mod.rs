//! Chains that move all the coordinates of one log-density together.

mod builder;
mod start;

use bayes_core::{
    Space,
    random::Stream,
    target::{LogDensity, Unconstrained},
};
use rayon::prelude::*;

use crate::{
    Checkpoint, Draws, Error, Kernel, Place,
    density::Density,
    kernel::{Ending, Mover, Transition},
    modes::{self, Factory, Peak},
    run::{Chain, Log, Monitor, Order, Scheme},
    warmup::{Walker, WarmUp},
};

/// Stan's names for what a Hamiltonian transition reports. Metropolis has the first two.
const STATISTICS: [&str; 7] = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
];

type Derive<'a> = Box<dyn Fn(&[f64], &mut Stream, &mut [f64]) + Send + Sync + 'a>;

/// A log-density with its space, starts and derived quantities: what [`Sampler::new`] samples.
///
/// [`Sampler::new`]: crate::Sampler::new
pub struct Target<'a> {
    copy: Box<dyn Fn() -> Box<dyn LogDensity + Send + 'a> + Send + Sync + 'a>,
    dimension: usize,
    has_gradient: bool,
    space: Space,
    /// Whether the free coordinates are the parameters themselves.
    is_free: bool,
    kernel: Kernel,
    starts: Vec<Vec<f64>>,
    scouts: usize,
    keeps_parameters: bool,
    derived: Vec<(Vec<String>, Derive<'a>)>,
}

impl Target<'_> {
    /// A copy of the density, over the free coordinates.
    fn free(&self) -> Box<dyn LogDensity + Send + '_> {
        let target = (self.copy)();
        if self.is_free { target } else { Box::new(Unconstrained::new(target, &self.space)) }
    }

    fn uses_gradient(&self) -> bool {
        self.kernel.uses_gradient(self.has_gradient) == Ok(true)
    }

    fn statistics(&self) -> &'static [&'static str] {
        &STATISTICS[..if self.uses_gradient() { STATISTICS.len() } else { 2 }]
    }

    /// The free coordinates of the start that a chain was given, or else the origin.
    fn origin(&self, chain: usize) -> Vec<f64> {
        let mut free = vec![0.0; self.space.free_dimension()];
        if !self.starts.is_empty() {
            self.space.unconstrain(&self.starts[chain % self.starts.len()], &mut free);
        }
        free
    }

    /// A walker at `x`, which measures its first scales if the point is a considered one.
    fn walker(&self, x: &[f64], considered: bool, density: &mut Density) -> Walker {
        let widths = considered.then(|| start::widths(density, x)).flatten();
        let guess = widths.is_none() && self.uses_gradient();
        let mut walker = Walker::new(widths.unwrap_or(vec![1.0; x.len()]), self.uses_gradient());
        walker.mover.place(density, x);
        if guess {
            walker.guess_scales();
        }
        walker
    }

    /// Follows `plan` until it has `reached` what is wanted, or the run is cancelled.
    fn follow(
        &self,
        plan: &mut WarmUp,
        reached: fn(&WarmUp) -> bool,
        walkers: &mut [Walker],
        chains: &mut [Chain<Vec<f64>>],
        monitor: &Monitor,
    ) {
        while !reached(plan) {
            let pairs = walkers.par_iter_mut().zip(&mut *chains).with_max_len(1);
            pairs.for_each(|(walker, chain)| {
                let mut target = self.free();
                let mut density = Density::new(&mut *target);
                monitor
                    .repeat(plan.window(), || walker.advance(plan, &mut density, &mut chain.rng));
            });
            if monitor.is_cancelled() {
                return;
            }
            plan.conclude(walkers);
        }
    }

    fn record(
        &self,
        mover: &Mover,
        report: &Transition,
        theta: &mut [f64],
        chain: &mut Chain<Vec<f64>>,
    ) {
        let (rows, point) = (&mut chain.log.rows, &mover.point);
        let theta = if self.is_free {
            &point.x
        } else {
            self.space.constrain(&point.x, theta);
            &*theta
        };
        if self.keeps_parameters {
            rows.extend_from_slice(theta);
        }
        for (names, derive) in &self.derived {
            let start = rows.len();
            rows.resize(start + names.len(), f64::NAN);
            derive(theta, &mut chain.rng, &mut rows[start..]);
        }
        let &Transition { acceptance, step, depth, evaluations, energy, ending } = report;
        let divergent = f64::from(ending >= Ending::Divergent);
        let values = [
            point.ln_density,
            acceptance,
            step,
            depth as f64,
            evaluations as f64,
            divergent,
            energy,
        ];
        rows.extend_from_slice(
            &values[..if mover.tuning.method.uses_gradient() { values.len() } else { 2 }],
        );
    }
}

impl Scheme for Target<'_> {
    type State = Vec<f64>;

    fn layout(&self) -> Result<Draws, Error> {
        self.check()?;
        let mut names =
            if self.keeps_parameters { self.space.names().to_vec() } else { Vec::new() };
        let parameters = names.len();
        names.extend(self.derived.iter().flat_map(|(names, _)| names.clone()));
        // With nothing else to show that the chains move, derived quantities may not be constant.
        let derived = if self.keeps_parameters { names.len() - parameters } else { 0 };
        let statistics = self.statistics().iter().map(|&name| name.into()).collect();
        let mut draws = Draws::empty(names, statistics, derived)?;
        draws.supports[..parameters].copy_from_slice(&self.space.ranges()[..parameters]);
        Ok(draws)
    }

    fn start(&self, chain: usize, rng: &mut Stream) -> Result<Vec<f64>, Error> {
        let (origin, mut target) = (self.origin(chain), self.free());
        let mut density = Density::new(&mut *target);
        let given =
            (!self.starts.is_empty()).then(|| start::widths(&mut density, &origin)).flatten();
        let widths = given.unwrap_or(vec![1.0; origin.len()]);
        let mut start = start::around(&origin, &widths, self.uses_gradient(), &mut density, rng);
        if let (Err(Error::NoStart { reason, .. }), Some(incident)) = (&mut start, density.incident)
        {
            *reason = format!("at {}, {}", self.place(&incident.position), incident.reason);
        }
        start
    }

    fn accepts(&self, chain: &Chain<Vec<f64>>, tuned: bool) -> bool {
        let dimension = self.space.free_dimension();
        chain.state.len() == dimension
            && chain.tunings.len() >= usize::from(tuned)
            && chain.tunings.iter().all(|tuning| tuning.fits(dimension, self.uses_gradient()))
    }

    fn warm_up(&self, run: &mut Checkpoint, monitor: &Monitor) -> Result<(), Error> {
        let mut target = self.free();
        let mut density = Density::new(&mut *target);
        let walker = |chain: &Chain<Vec<f64>>| match chain.tunings.first() {
            None => self.walker(&chain.state, !self.starts.is_empty(), &mut density),
            Some(tuning) => {
                let mut walker = Walker::with(tuning.clone());
                walker.mover.place(&mut density, &chain.state);
                walker
            }
        };
        let mut walkers: Vec<Walker> = run.chains.iter().map(walker).collect();
        let mut plan = WarmUp::new(self.kernel, &walkers, run.attempt);
        if !run.chains[0].tunings.is_empty() {
            plan.skip_approach();
        }
        self.follow(&mut plan, WarmUp::has_metric, &mut walkers, &mut run.chains, monitor);

        if self.scouts > 0 && run.peaks.is_empty() && !monitor.is_cancelled() {
            let (factory, rng): (&Factory, _) = (&|| self.free(), &mut run.chains[0].rng);
            let survey = modes::survey(factory, &walkers, &self.origin(0), self.scouts, rng);
            if !survey.moves.is_empty() {
                let mut starts: Vec<_> = walkers.iter().map(|w| &w.mover.point.x).collect();
                survey
                    .moves
                    .iter()
                    .for_each(|&(chain, peak)| starts[chain] = &survey.peaks[peak].x);
                walkers = starts.iter().map(|x| self.walker(x, true, &mut density)).collect();
                plan = WarmUp::new(self.kernel, &walkers, run.attempt);
            }
            run.peaks = Some(survey.peaks).filter(|peaks| peaks.len() > 1).unwrap_or_default();
        }
        self.follow(&mut plan, WarmUp::is_done, &mut walkers, &mut run.chains, monitor);
        for (chain, Walker { mover, .. }) in run.chains.iter_mut().zip(walkers) {
            (chain.state, chain.tunings) = (mover.point.x, vec![mover.tuning]);
        }
        Ok(())
    }

    fn extend(&self, chain: &mut Chain<Vec<f64>>, order: &Order) {
        let (mut target, mut theta) = (self.free(), vec![0.0; self.space.dimension()]);
        let (mut density, mut mover) =
            (Density::new(&mut *target), Mover::new(chain.tunings[0].clone()));
        mover.place(&mut density, &chain.state);
        order.monitor.repeat(order.count, || {
            let mut report = Transition::default();
            for _ in 0..order.thin {
                let latest = mover.advance(&mut density, &mut chain.rng);
                chain.log.note(&latest, &mut density);
                report = Transition { ending: report.ending.max(latest.ending), ..latest };
            }
            if !order.peaks.is_empty() {
                visit(&mut chain.log, order.peaks, &mover.point.x);
            }
            self.record(&mover, &report, &mut theta, chain);
        });
        chain.state = mover.point.x;
    }

    fn place(&self, position: &[f64]) -> Place {
        let mut theta = vec![0.0; self.space.dimension()];
        self.space.constrain(position, &mut theta);
        Place(self.space.names().iter().cloned().zip(theta).collect())
    }
}

fn visit(log: &mut Log, peaks: &[Peak], x: &[f64]) {
    let mode = Peak::owner(peaks, x);
    log.entries.resize(peaks.len(), 0);
    log.entries[mode] += usize::from(log.mode.replace(mode).is_some_and(|before| before != mode));
}
