//! The settings of a [`Sampler`] that belong to a log-density.

use bayes_core::{Interval, Space, random::Stream, target::LogDensity};

use super::Target;
use crate::{Error, Kernel, Sampler};

impl<'a> Sampler<'a> {
    /// Prepares to sample `target`, of which each chain takes a clone. Its coordinates are named
    /// `x[1]`, `x[2]`, … unless it is given a [`space`](Self::space).
    pub fn new(target: impl LogDensity + Clone + Send + Sync + 'a) -> Self {
        Self::of(Target {
            dimension: target.dimension(),
            has_gradient: target.has_gradient(),
            space: Space::new().vector("x", target.dimension(), Interval::REAL),
            is_free: true,
            copy: Box::new(move || Box::new(target.clone())),
            kernel: Kernel::Auto,
            starts: Vec::new(),
            scouts: 17,
            keeps_parameters: true,
            derived: Vec::new(),
        })
    }

    /// Names and constrains the parameters. The target, its gradient, the starts and the draws are
    /// all in terms of these parameters; the sampler supplies the transform and its Jacobian.
    pub fn space(mut self, space: Space) -> Self {
        self.scheme.is_free = space.is_box() && space.ranges().iter().all(|&r| r == Interval::REAL);
        self.scheme.space = space;
        self
    }

    /// Chooses the kernel. Default: [`Kernel::Auto`].
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.scheme.kernel = kernel;
        self
    }

    /// Adds a point around which chains start, scattered as widely as the density is there. Chains
    /// take such points in turn. Default: anywhere within 2 of zero in each free coordinate.
    pub fn start(mut self, point: &[f64]) -> Self {
        self.scheme.starts.push(point.to_vec());
        self
    }

    /// Sets the number of scouts that look for other modes; 0 turns the search off. Default: 17.
    pub fn scouts(mut self, scouts: usize) -> Self {
        self.scheme.scouts = scouts;
        self
    }

    /// Records more quantities with each draw: `derive` takes the parameters and a generator, and
    /// fills in a value for each name. They must reach the target ESS too, unless they are constant.
    ///
    /// ```
    /// use bayes_mcmc::{Sampler, target};
    ///
    /// let normal = target::from_fn(2, |x| -0.5 * (x[0] * x[0] + x[1] * x[1]));
    /// let draws = Sampler::new(normal)
    ///     .derived(["squared_radius"], |x, _, out| out[0] = x[0] * x[0] + x[1] * x[1])
    ///     .run()?;
    /// assert!((draws.get("squared_radius")?.mean().unwrap() - 2.0).abs() < 0.15);
    /// # Ok::<(), bayes_mcmc::Error>(())
    /// ```
    pub fn derived(
        mut self,
        names: impl IntoIterator<Item: Into<String>>,
        derive: impl Fn(&[f64], &mut Stream, &mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        self.scheme.derived.push((names.into_iter().map(Into::into).collect(), Box::new(derive)));
        self
    }

    /// Records and checks the derived quantities alone, for a target whose own coordinates are only
    /// a means to them.
    pub fn only_derived(mut self) -> Self {
        self.scheme.keeps_parameters = false;
        self
    }
}

impl Target<'_> {
    pub(super) fn check(&self) -> Result<(), Error> {
        self.space.check()?;
        self.kernel.uses_gradient(self.has_gradient)?;
        let wanted = self.dimension;
        if self.space.dimension() != wanted {
            let found = self.space.dimension();
            let message = format!("the target has {wanted} parameters, but its space has {found}");
            return Err(Error::input(message));
        }
        if self.space.free_dimension() == 0 {
            return Err(Error::input("there must be a parameter that is free to vary"));
        }
        for (chain, start) in self.starts.iter().enumerate() {
            if start.len() != wanted || !self.origin(chain).iter().all(|u| u.is_finite()) {
                return Err(Error::input(format!(
                    "a start must be {wanted} finite numbers strictly inside the space, got {start:?}"
                )));
            }
        }
        Ok(())
    }
}
