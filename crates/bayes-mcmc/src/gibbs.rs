//! Gibbs sampling over the caller's own full conditionals. Start at [`Gibbs`].

use bayes_core::{
    random::Stream,
    target::{Failure, LogDensity},
};
use rayon::prelude::*;

use crate::{
    Checkpoint, Draws, Error, Kernel, Place, Sampler, Stepper,
    density::{Density, Incident},
    kernel::{Ending, accepts},
    run::{Chain, Log, Monitor, Order, Scheme},
    stepper,
};

type Start<'a, S> = Box<dyn Fn(&mut Stream) -> S + Send + Sync + 'a>;
type Record<'a, S> = Box<dyn Fn(&S, &mut [f64]) + Send + Sync + 'a>;
type Draw<'a, S> = Box<dyn Fn(&mut S, &mut Stream) + Send + Sync + 'a>;
/// Tells whether the density could be evaluated.
type Propose<'a, S> = Box<dyn Fn(&mut S, &mut Stream) -> bool + Send + Sync + 'a>;
type Select<'a, S> = Box<dyn Fn(&mut S) -> &mut [f64] + Send + Sync + 'a>;
type Evaluate<'a, S> = dyn Fn(&S, &[f64], Option<&mut [f64]>) -> f64 + Send + Sync + 'a;

/// A sweep over full conditionals, each drawn exactly or moved by a kernel. Every chain has a state
/// of the caller's type `S`.
///
/// Proper conditionals do not make a proper posterior, and modes are not scouted for: only starts
/// that are well dispersed can show that chains disagree.
///
/// ```
/// use bayes_mcmc::Gibbs;
/// use rand::RngExt;
/// use rand_distr::StandardNormal;
///
/// // A pair of standard normals with correlation 0.6.
/// let draws = Gibbs::new(|rng| [rng.random_range(-5.0..5.0), rng.random_range(-5.0..5.0)])
///     .draw(|x, rng| x[0] = 0.6 * x[1] + 0.8 * rng.sample::<f64, _>(StandardNormal))
///     .metropolis(|x| &mut x[1..], |x, y| -0.5 * ((y[0] - 0.6 * x[0]) / 0.8).powi(2))
///     .record(["product"], |x, out| out[0] = x[0] * x[1])
///     .sampler()
///     .run()?;
/// let product = &draws.diagnostics().summaries[0];
/// assert!((product.mean - 0.6).abs() < 4.0 * product.mcse);
/// # Ok::<(), bayes_mcmc::Error>(())
/// ```
#[must_use]
pub struct Gibbs<'a, S> {
    start: Start<'a, S>,
    updates: Vec<Update<'a, S>>,
    records: Vec<(Vec<String>, Record<'a, S>)>,
    warm_up: usize,
}

enum Update<'a, S> {
    Draw(Draw<'a, S>),
    Propose(Propose<'a, S>),
    Block(Block<'a, S>),
}

struct Block<'a, S> {
    kernel: Kernel,
    select: Select<'a, S>,
    evaluate: Box<Evaluate<'a, S>>,
    has_gradient: bool,
}

impl<'a, S: Send> Gibbs<'a, S> {
    /// Begins a sweep. `start` makes each chain's first state, and should scatter them widely.
    pub fn new(start: impl Fn(&mut Stream) -> S + Send + Sync + 'a) -> Self {
        Self { start: Box::new(start), updates: Vec::new(), records: Vec::new(), warm_up: 200 }
    }

    /// Adds an exact draw of any part of the state, given the rest.
    pub fn draw(mut self, draw: impl Fn(&mut S, &mut Stream) + Send + Sync + 'a) -> Self {
        self.updates.push(Update::Draw(Box::new(draw)));
        self
    }

    /// Adds an adaptive Metropolis update of the numbers that `select` picks from the state.
    /// `ln_density` takes the state, and the values to use in place of those numbers.
    pub fn metropolis(
        self,
        select: impl Fn(&mut S) -> &mut [f64] + Send + Sync + 'a,
        ln_density: impl Fn(&S, &[f64]) -> f64 + Send + Sync + 'a,
    ) -> Self {
        let evaluate =
            Box::new(move |state: &S, x: &[f64], _: Option<&mut [f64]>| ln_density(state, x));
        self.with(Block {
            kernel: Kernel::Auto,
            select: Box::new(select),
            evaluate,
            has_gradient: false,
        })
    }

    /// Adds a Metropolis–Hastings update with a proposal of your own, which may be discrete.
    /// `propose` returns a new state and ln q(old | new) − ln q(new | old). `ln_density` is that of
    /// a whole state: −∞ rejects it, and NaN fails the run.
    ///
    /// ```
    /// use bayes_mcmc::Gibbs;
    /// use rand::RngExt;
    ///
    /// // Sides 1 to 6 in proportion to their number, from steps that go up twice as often as down.
    /// let draws = Gibbs::new(|rng| rng.random_range(1..=6))
    ///     .hastings(
    ///         |&side, rng| match rng.random_ratio(2, 3) {
    ///             true => (side + 1, 0.5_f64.ln()),
    ///             false => (side - 1, 2.0_f64.ln()),
    ///         },
    ///         |&side: &i32| f64::from(if side <= 6 { side } else { 0 }).ln(),
    ///     )
    ///     .record(["side"], |&side, out| out[0] = side.into())
    ///     .sampler()
    ///     .run()?;
    /// let side = &draws.diagnostics().summaries[0];
    /// assert!((side.mean - 91.0 / 21.0).abs() < 4.0 * side.mcse);
    /// # Ok::<(), bayes_mcmc::Error>(())
    /// ```
    pub fn hastings(
        mut self,
        propose: impl Fn(&S, &mut Stream) -> (S, f64) + Send + Sync + 'a,
        ln_density: impl Fn(&S) -> f64 + Send + Sync + 'a,
    ) -> Self {
        self.updates.push(Update::Propose(Box::new(move |state, rng| {
            let (proposed, ln_bias) = propose(state, rng);
            let (from, to) = (ln_density(state), ln_density(&proposed));
            if accepts(to - from + ln_bias, &mut 0.0, rng) {
                *state = proposed;
            }
            from < f64::INFINITY && to < f64::INFINITY && !ln_bias.is_nan()
        })));
        self
    }

    /// Adds an update by any kernel. As for [`metropolis`](Self::metropolis), but `ln_density` also
    /// overwrites the gradient whenever it is handed one.
    pub fn block(
        self,
        kernel: Kernel,
        select: impl Fn(&mut S) -> &mut [f64] + Send + Sync + 'a,
        ln_density: impl Fn(&S, &[f64], Option<&mut [f64]>) -> f64 + Send + Sync + 'a,
    ) -> Self {
        self.with(Block {
            kernel,
            select: Box::new(select),
            evaluate: Box::new(ln_density),
            has_gradient: true,
        })
    }

    /// Adds quantities to keep after each sweep: `record` fills in a value for each name.
    pub fn record(
        mut self,
        names: impl IntoIterator<Item: Into<String>>,
        record: impl Fn(&S, &mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        self.records.push((names.into_iter().map(Into::into).collect(), Box::new(record)));
        self
    }

    /// Sets the least number of sweeps to discard. Kernels take as many as their tuning needs, and
    /// a run that mixes slowly discards more. Default: 200.
    pub fn warm_up(self, sweeps: usize) -> Self {
        Self { warm_up: sweeps, ..self }
    }

    /// Ends the description, and gives the sampler that runs it.
    pub fn sampler(self) -> Sampler<'a, Self> {
        Sampler::of(self)
    }

    fn with(mut self, block: Block<'a, S>) -> Self {
        self.updates.push(Update::Block(block));
        self
    }

    fn blocks(&self) -> impl Iterator<Item = &Block<'a, S>> {
        self.updates.iter().filter_map(|update| match update {
            Update::Block(block) => Some(block),
            Update::Draw(_) | Update::Propose(_) => None,
        })
    }

    /// Makes one sweep, with a stepper for each block, and tells whether any diverged.
    fn sweep(&self, chain: &mut Chain<S>, steppers: &mut [Stepper], x: &mut Vec<f64>) -> bool {
        let (mut steppers, mut diverged) = (steppers.iter_mut(), false);
        for update in &self.updates {
            match update {
                Update::Draw(draw) => draw(&mut chain.state, &mut chain.rng),
                Update::Propose(propose) => {
                    if !propose(&mut chain.state, &mut chain.rng) {
                        let reason = "its logarithm, or the proposal's, is NaN or infinite".into();
                        chain.log.incident.get_or_insert(Incident { position: Vec::new(), reason });
                    }
                }
                Update::Block(block) => {
                    diverged |=
                        block.advance(steppers.next().expect("one for each block"), chain, x);
                }
            }
        }
        diverged
    }
}

impl<S> Block<'_, S> {
    fn advance(&self, stepper: &mut Stepper, chain: &mut Chain<S>, x: &mut Vec<f64>) -> bool {
        (self.select)(&mut chain.state).clone_into(x);
        let mut target = Conditional { block: self, state: &chain.state, dimension: x.len() };
        let mut density = Density::new(&mut target);
        let outcome = stepper.advance(&mut density, x, &mut chain.rng);
        match &outcome {
            Ok(transition) => chain.log.note(transition, &mut density),
            Err(error) => {
                let reason = match error {
                    Error::Density(crate::Problem::Density { reason, .. }) => reason.clone(),
                    _ => error.to_string(),
                };
                chain.log.incident.get_or_insert(Incident { position: x.clone(), reason });
            }
        }
        (self.select)(&mut chain.state).copy_from_slice(x);
        outcome.is_ok_and(|transition| transition.ending == Ending::Divergent)
    }
}

/// A block's density, given the rest of the state.
struct Conditional<'a, S> {
    block: &'a Block<'a, S>,
    state: &'a S,
    dimension: usize,
}

impl<S> LogDensity for Conditional<'_, S> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn has_gradient(&self) -> bool {
        self.block.has_gradient
    }

    fn ln_density(&mut self, x: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, Failure> {
        Ok((self.block.evaluate)(self.state, x, gradient))
    }
}

impl<S: Send> Scheme for Gibbs<'_, S> {
    type State = S;

    fn layout(&self) -> Result<Draws, Error> {
        let names = self.records.iter().flat_map(|(names, _)| names.clone()).collect();
        let can_diverge = self.blocks().any(|block| block.has_gradient);
        Draws::empty(names, can_diverge.then(|| "divergent__".into()).into_iter().collect(), 0)
    }

    fn start(&self, _: usize, rng: &mut Stream) -> Result<S, Error> {
        Ok((self.start)(rng))
    }

    fn accepts(&self, chain: &Chain<S>, tuned: bool) -> bool {
        let is_whole =
            |t: &crate::kernel::Tuning| t.fits(t.metric.dimension(), t.method.uses_gradient());
        !tuned
            || (chain.tunings.len() == self.blocks().count() && chain.tunings.iter().all(is_whole))
    }

    fn warm_up(&self, run: &mut Checkpoint<S>, monitor: &Monitor) -> Result<(), Error> {
        let attempt = run.attempt;
        run.chains.par_iter_mut().with_max_len(1).for_each(|chain| {
            let stepper = |block: &Block<S>| Stepper::attempting(block.kernel, attempt);
            let (mut steppers, mut x): (Vec<_>, _) =
                (self.blocks().map(stepper).collect(), Vec::new());
            let mut sweeps = self.warm_up * attempt.effort();
            loop {
                monitor.repeat(sweeps, || _ = self.sweep(chain, &mut steppers, &mut x));
                let tuned = steppers.iter().all(Stepper::is_tuned);
                if tuned || monitor.is_cancelled() || chain.log.incident.is_some() {
                    break;
                }
                sweeps = 50;
            }
            chain.tunings = steppers.into_iter().filter_map(Stepper::into_tuning).collect();
        });
        if let Some(incident) = run.chains.iter_mut().find_map(|chain| chain.log.incident.take()) {
            return Err(stepper::failure(incident));
        }
        run.chains.iter_mut().for_each(|chain| chain.log = Log::default());
        Ok(())
    }

    fn extend(&self, chain: &mut Chain<S>, order: &Order) {
        let mut steppers: Vec<_> = chain.tunings.iter().cloned().map(Stepper::tuned).collect();
        let (mut x, can_diverge) = (Vec::new(), self.blocks().any(|block| block.has_gradient));
        order.monitor.repeat(order.count, || {
            let diverged = (0..order.thin)
                .fold(false, |any, _| any | self.sweep(chain, &mut steppers, &mut x));
            let rows = &mut chain.log.rows;
            for (names, record) in &self.records {
                let start = rows.len();
                rows.resize(start + names.len(), f64::NAN);
                record(&chain.state, &mut rows[start..]);
            }
            rows.extend(can_diverge.then_some(f64::from(diverged)));
        });
    }

    fn place(&self, position: &[f64]) -> Place {
        stepper::numbered(position)
    }
}
