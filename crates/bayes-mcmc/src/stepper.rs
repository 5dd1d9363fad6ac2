//! One chain, moved a draw at a time by its caller.

use bayes_core::{random::Stream, target::LogDensity};
use rand::{Rng, SeedableRng};

use crate::{
    Error, Kernel, Place, Problem,
    density::{Density, Incident},
    kernel::{Ending, Transition, Tuning},
    warmup::{Attempt, Walker, WarmUp},
};

/// A kernel that tunes itself over its first draws, and is then a fixed Markov transition.
///
/// The target may differ from one step to the next, as a full conditional does. Starts, modes and
/// convergence are left to the caller.
///
/// ```
/// use bayes_mcmc::{Kernel, Stepper, random::stream, target};
///
/// let mut normal = target::from_fn(1, |x| -0.5 * (x[0] - 3.0).powi(2));
/// let (mut stepper, mut x, mut rng) = (Stepper::new(Kernel::Auto), [0.0], stream(1, 0));
/// while !stepper.is_tuned() {
///     stepper.step(&mut normal, &mut x, &mut rng)?;
/// }
/// let mut sum = 0.0;
/// for _ in 0..10_000 {
///     stepper.step(&mut normal, &mut x, &mut rng)?;
///     sum += x[0];
/// }
/// assert!((sum / 10_000.0 - 3.0).abs() < 0.06);
/// # Ok::<(), bayes_mcmc::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Stepper {
    kernel: Kernel,
    attempt: Attempt,
    /// Made at the first step, when the target is known.
    walker: Option<Walker>,
    /// The warm-up, while it lasts, with the draws made in its current window.
    plan: Option<(WarmUp, usize)>,
    divergences: usize,
}

impl Stepper {
    /// Returns a kernel that is yet to be tuned.
    pub fn new(kernel: Kernel) -> Self {
        Self::attempting(kernel, Attempt::default())
    }

    pub(crate) fn attempting(kernel: Kernel, attempt: Attempt) -> Self {
        Self { kernel, attempt, walker: None, plan: None, divergences: 0 }
    }

    pub(crate) fn tuned(tuning: Tuning) -> Self {
        Self { walker: Some(Walker::with(tuning)), ..Self::new(Kernel::Auto) }
    }

    pub(crate) fn into_tuning(self) -> Option<Tuning> {
        self.walker.map(|walker| walker.mover.tuning)
    }

    /// Tells whether warm-up is over. Draws before then are not from the target.
    pub fn is_tuned(&self) -> bool {
        self.walker.is_some() && self.plan.is_none()
    }

    /// Returns the number of divergent transitions since warm-up.
    pub fn divergences(&self) -> usize {
        self.divergences
    }

    /// Moves `x` to the next draw.
    ///
    /// # Errors
    ///
    /// [`Error::Density`] if the density is not positive at `x`, or after warm-up if it fails along
    /// the way. [`Error::Core`] if the dimensions differ, or a needed gradient is missing.
    pub fn step(
        &mut self,
        target: &mut impl LogDensity,
        x: &mut [f64],
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<(), Error> {
        let mut density = Density::new(target);
        let transition = self.advance(&mut density, x, &mut Stream::from_rng(rng))?;
        match density.incident.filter(|_| transition.ending == Ending::Failed) {
            Some(incident) => Err(failure(incident)),
            None => Ok(()),
        }
    }

    /// During warm-up the transition is blank.
    pub(crate) fn advance(
        &mut self,
        density: &mut Density,
        x: &mut [f64],
        rng: &mut Stream,
    ) -> Result<Transition, Error> {
        let fresh = self.walker.is_none();
        let mut walker = match &mut self.walker {
            Some(walker) => walker,
            None => &mut Walker::new(
                vec![1.0; x.len()],
                self.kernel.uses_gradient(density.has_gradient())?,
            ),
        };
        if x.is_empty() || [density.dimension(), walker.mover.point.x.len()] != [x.len(); 2] {
            return Err(Error::input(
                "a stepper's targets and points must have one positive dimension",
            ));
        }
        if walker.mover.tuning.method.uses_gradient() {
            Kernel::Nuts.uses_gradient(density.has_gradient())?;
        }
        if !walker.mover.place(density, x) {
            if !walker.mover.point.ln_density.is_nan() {
                density.fail(x, &"it is zero at the current point");
            }
            return Err(failure(density.incident.take().expect("the failure was just noted")));
        }
        if fresh {
            walker.guess_scales();
            self.plan =
                Some((WarmUp::new(self.kernel, std::slice::from_ref(walker), self.attempt), 0));
            let made = walker.clone();
            walker = self.walker.insert(made);
        }
        let mut transition = Transition::default();
        if let Some((plan, draws)) = &mut self.plan {
            walker.advance(plan, density, rng);
            *draws += 1;
            if *draws == plan.window() {
                plan.conclude(std::slice::from_mut(walker));
                *draws = 0;
            }
        } else {
            transition = walker.mover.advance(density, rng);
            self.divergences += usize::from(transition.ending == Ending::Divergent);
        }
        x.copy_from_slice(&walker.mover.point.x);
        self.plan.take_if(|(plan, _)| plan.is_done());
        Ok(transition)
    }
}

/// Calls the coordinates `x[1]`, `x[2]`, …
pub(crate) fn numbered(position: &[f64]) -> Place {
    Place(position.iter().zip(1..).map(|(&x, index)| (format!("x[{index}]"), x)).collect())
}

pub(crate) fn failure(incident: Incident) -> Error {
    Error::Density(Problem::Density {
        place: numbered(&incident.position),
        reason: incident.reason,
    })
}
