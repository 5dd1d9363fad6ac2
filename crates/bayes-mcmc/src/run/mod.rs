//! Running chains in parallel until their draws can be trusted. Start at [`Sampler`].

mod checkpoint;
mod monitor;
mod review;

use std::{mem::swap, sync::atomic::AtomicBool};

use bayes_core::{
    random::{DEFAULT_SEED, Stream, stream},
    require,
};
use rayon::prelude::*;

use crate::{Draws, Error, Place, Target, modes::Peak};
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::{Chain, Log, bits};
pub(crate) use monitor::Monitor;
pub use monitor::Progress;
pub(crate) use review::require_room;
use review::{Aim, Review, Verdict};

/// A way of making chains: a [`Target`], or a [`Gibbs`](crate::Gibbs) sampler.
pub trait Scheme: Sync {
    /// What a chain carries from one draw to the next.
    type State: Send;

    /// Checks the description, and returns draws with their names but no chains.
    fn layout(&self) -> Result<Draws, Error>;

    fn start(&self, chain: usize, rng: &mut Stream) -> Result<Self::State, Error>;

    /// Tells whether a chain from a checkpoint, `tuned` or not, can belong to this scheme.
    fn accepts(&self, chain: &Chain<Self::State>, tuned: bool) -> bool;

    /// Tunes the chains of `run` as its attempt asks, and notes any modes. It may stop short when
    /// cancelled.
    fn warm_up(&self, run: &mut Checkpoint<Self::State>, monitor: &Monitor) -> Result<(), Error>;

    /// Adds rows to the chain's log.
    fn extend(&self, chain: &mut Chain<Self::State>, order: &Order);

    /// Names the coordinates of a peak or an incident.
    fn place(&self, position: &[f64]) -> Place;
}

/// A request for draws from one chain.
pub struct Order<'a> {
    pub(crate) count: usize,
    pub(crate) thin: usize,
    pub(crate) peaks: &'a [Peak],
    pub(crate) monitor: &'a Monitor<'a>,
}

type Keeper<'a, S> = Box<dyn FnMut(&Checkpoint<S>) -> Result<(), Error> + Send + 'a>;

/// Draws from a density, with no tuning to do.
///
/// [`Sampler::new`] takes a log-density, and [`Gibbs::sampler`](crate::Gibbs::sampler) full
/// conditionals. Chains run on rayon's threads, and a seed gives the same draws on any number of them.
///
/// ```
/// use bayes_mcmc::{Sampler, Space, target};
///
/// // A Poisson rate, after 9 events, under Jeffreys' prior.
/// let density = target::from_fn(1, |x| 8.5 * x[0].ln() - x[0]);
/// let draws = Sampler::new(density).space(Space::new().positive("rate")).seed(1).run()?;
///
/// let rate = &draws.diagnostics().summaries[0];
/// assert!((rate.mean - 9.5).abs() < 4.0 * rate.mcse);
/// assert!(rate.ess_bulk >= 4000.0);
/// # Ok::<(), bayes_mcmc::Error>(())
/// ```
#[must_use]
pub struct Sampler<'a, M: Scheme = Target<'a>> {
    pub(crate) scheme: M,
    seed: u64,
    chains: usize,
    ess: f64,
    max_draws: Option<usize>,
    thin: usize,
    report: Option<Box<dyn Fn(Progress) + Send + Sync + 'a>>,
    cancel: Option<&'a AtomicBool>,
    keeper: Option<(usize, Keeper<'a, M::State>)>,
    resumed: Option<Checkpoint<M::State>>,
}

impl<'a, M: Scheme> Sampler<'a, M> {
    pub(crate) fn of(scheme: M) -> Self {
        Self {
            scheme,
            seed: DEFAULT_SEED,
            chains: 4,
            ess: 4000.0,
            max_draws: None,
            thin: 1,
            report: None,
            cancel: None,
            keeper: None,
            resumed: None,
        }
    }

    /// Sets the seed, which fixes every draw. Default: 1.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of chains. Default: 4.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Sets the bulk and tail effective sample size that every quantity must reach. Default: 4000.
    pub fn ess(self, ess: f64) -> Self {
        Self { ess, ..self }
    }

    /// Sets the most draws that a chain may keep. Default: what 1000 draws or 10,000 evaluations for
    /// each effective draw allow, within a gibibyte. A run that is far from fitting fails early.
    pub fn max_draws(self, draws: usize) -> Self {
        Self { max_draws: Some(draws), ..self }
    }

    /// Keeps one draw in `every`, which saves memory when chains are slow. Default: 1.
    pub fn thin(self, every: usize) -> Self {
        Self { thin: every, ..self }
    }

    /// Calls `report` from the chains' threads, every few dozen draws.
    pub fn progress(self, report: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { report: Some(Box::new(report)), ..self }
    }

    /// Ends the run with [`Error::Cancelled`] soon after `flag` becomes true.
    pub fn cancel(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Hands `keep` a checkpoint before each warm-up, then at least after `every` draws a chain, and
    /// on cancellation. An error from it ends the run.
    pub fn checkpoints(
        self,
        every: usize,
        keep: impl FnMut(&Checkpoint<M::State>) -> Result<(), Error> + Send + 'a,
    ) -> Self {
        Self { keeper: Some((every, Box::new(keep))), ..self }
    }

    /// Goes on from `checkpoint`, which fixes the seed and the number of chains. The rest of the
    /// sampler must be set up as before, though a higher [`ess`](Self::ess) may be asked for.
    pub fn resume(self, checkpoint: Checkpoint<M::State>) -> Self {
        Self { resumed: Some(checkpoint), ..self }
    }

    /// Warms up, then draws until every quantity has reached the effective sample size with R̂
    /// below 1.01.
    ///
    /// # Errors
    ///
    /// [`Error::Unreliable`], with the draws, if the chains do not converge within the budget, do not
    /// mix between modes, or keep diverging or meeting NaN as their steps shrink.
    /// [`Error::NoStart`], [`Error::Cancelled`], and [`Error::Core`] for an invalid setting.
    pub fn run(self) -> Result<Draws, Error> {
        let aim = Aim::Ess(self.ess, self.max_draws);
        self.pursue(aim)
    }

    /// Warms up, then makes `draws` draws in each chain and does not test their convergence, for
    /// which there is [`Draws::check`].
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run), but for convergence.
    pub fn sample(self, draws: usize) -> Result<Draws, Error> {
        self.pursue(Aim::Draws(draws))
    }

    fn pursue(mut self, aim: Aim) -> Result<Draws, Error> {
        let mut draws = self.scheme.layout()?;
        let mut run = self.begin(&draws, aim)?;
        let (chains, width) = (run.chains.len(), draws.width());
        loop {
            if run.goal == 0 {
                self.keep(&run)?;
                let monitor = self.monitor(true, 0, chains * aim.least_draws(chains));
                self.scheme.warm_up(&mut run, &monitor)?;
                if monitor.is_cancelled() {
                    return Err(Error::Cancelled { draws: Box::new(draws) });
                }
                run.goal = aim.first_goal(chains);
            }
            let finished = self.fill(&mut run, width, aim.least_draws(chains))?;
            exchange_rows(&mut run, &mut draws);
            if !finished {
                return Err(Error::Cancelled { draws: Box::new(draws) });
            }
            match (Review { scheme: &self.scheme, run: &run, draws: &draws, aim }).verdict() {
                Verdict::Done => return Ok(draws),
                Verdict::Refuse(problems) => return Err(draws.refuse(problems)),
                Verdict::Extend(goal) => {
                    run.goal = goal;
                    exchange_rows(&mut run, &mut draws);
                }
                Verdict::Retry(attempt) => {
                    (run.attempt, run.goal) = (attempt, 0);
                    run.chains.iter_mut().for_each(|chain| chain.log = Log::default());
                    draws.rows_mut().clear();
                }
            }
        }
    }

    fn begin(&mut self, draws: &Draws, aim: Aim) -> Result<Checkpoint<M::State>, Error> {
        aim.check(draws.width())?;
        require::positive("the number of chains", self.chains as f64)?;
        require::positive("the number of draws", aim.least_draws(self.chains) as f64)?;
        require::positive("the thinning interval", self.thin as f64)?;
        if let Some((every, _)) = self.keeper {
            require::positive("the interval between checkpoints", every as f64)?;
        }
        let names: Vec<String> = draws.names.iter().chain(&draws.statistics).cloned().collect();
        if let Some(run) = self.resumed.take() {
            let fits = |chain: &Chain<_>| {
                self.scheme.accepts(chain, run.goal > 0)
                    && chain.log.rows.len().is_multiple_of(names.len())
            };
            if run.names != names || run.chains.is_empty() || !run.chains.iter().all(fits) {
                return Err(Error::input("the checkpoint is of another sampler"));
            }
            return Ok(run);
        }
        let start = |index: usize| {
            let mut rng = stream(self.seed, index as u64);
            let state = self.scheme.start(index, &mut rng)?;
            Ok(Chain { state, rng, tunings: Vec::new(), log: Log::default() })
        };
        Ok(Checkpoint::new(names, (0..self.chains).map(start).collect::<Result<_, Error>>()?))
    }

    /// Brings every chain to the goal, and tells whether that was done before any cancellation.
    fn fill(
        &mut self,
        run: &mut Checkpoint<M::State>,
        width: usize,
        least: usize,
    ) -> Result<bool, Error> {
        let every = self.keeper.as_ref().map_or(usize::MAX, |keeper| keeper.0);
        let len = |chain: &Chain<_>| chain.log.rows.len() / width;
        let (goal, room) = (run.goal, run.goal.max(least));
        while let Some(shortest) = run.chains.iter().map(len).min().filter(|&len| len < goal) {
            let stop = shortest.saturating_add(every).min(goal);
            for rows in run.chains.iter_mut().map(|chain| &mut chain.log.rows) {
                let more = room.saturating_mul(width).saturating_sub(rows.len());
                let refuse = |_| Error::input(format!("{room} draws a chain do not fit in memory"));
                rows.try_reserve_exact(more).map_err(refuse)?;
            }
            let monitor =
                self.monitor(false, run.chains.iter().map(len).sum(), room * run.chains.len());
            let (scheme, thin, peaks) = (&self.scheme, self.thin, &run.peaks[..]);
            run.chains.par_iter_mut().with_max_len(1).for_each(|chain| {
                let count = stop.saturating_sub(len(chain));
                scheme.extend(chain, &Order { count, thin, peaks, monitor: &monitor });
            });
            let cancelled = monitor.is_cancelled();
            self.keep(run)?;
            if cancelled {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn monitor(&self, warming_up: bool, draws: usize, expected: usize) -> Monitor<'_> {
        let report = self.report.as_deref().map(|report| report as _);
        Monitor::new(report, self.cancel, Progress { warming_up, draws, expected })
    }

    fn keep(&mut self, run: &Checkpoint<M::State>) -> Result<(), Error> {
        self.keeper.as_mut().map_or(Ok(()), |(_, keep)| keep(run))
    }
}

/// Moves the rows from the chains' logs to `draws`, or back.
fn exchange_rows<S>(run: &mut Checkpoint<S>, draws: &mut Draws) {
    let rows = draws.rows_mut();
    rows.resize(run.chains.len(), Vec::new());
    run.chains.iter_mut().zip(rows).for_each(|(chain, rows)| swap(&mut chain.log.rows, rows));
}
