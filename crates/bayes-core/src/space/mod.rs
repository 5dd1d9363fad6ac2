//! Parameter spaces, and their maps from unconstrained coordinates.

mod block;

use std::collections::HashSet;

use crate::{Error, Interval, require};
use block::Block;

/// Named parameters and the constraints on them.
///
/// Samplers and integrators work in *free* coordinates `u`, which range over all of ℝⁿ. A simplex
/// has one free coordinate fewer than it has parameters; everything else has as many.
///
/// ```
/// use bayes_core::Space;
///
/// let space = Space::new().real("mean").positive("sd").simplex("p", 3);
/// assert_eq!(space.names(), ["mean", "sd", "p[1]", "p[2]", "p[3]"]);
///
/// let mut theta = [0.0; 5];
/// space.constrain(&[-2.0, 0.0, 0.0, 0.0], &mut theta);
/// assert_eq!(theta[..2], [-2.0, 1.0]);
/// assert!((theta[4] - 1.0 / 3.0).abs() < 1e-15);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Space {
    names: Vec<String>,
    blocks: Vec<Block>,
}

impl Space {
    /// Returns a space with no parameters yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a parameter that may be any real number.
    pub fn real(self, name: impl Into<String>) -> Self {
        self.bounded(name, f64::NEG_INFINITY, f64::INFINITY)
    }

    /// Adds a positive parameter.
    pub fn positive(self, name: impl Into<String>) -> Self {
        self.bounded(name, 0.0, f64::INFINITY)
    }

    /// Adds a parameter between `low` and `high`, either of which may be infinite.
    pub fn bounded(mut self, name: impl Into<String>, low: f64, high: f64) -> Self {
        self.names.push(name.into());
        self.blocks.push(Block::Range { range: Interval::new(low, high), len: 1 });
        self
    }

    /// Adds `name[1]` to `name[len]`, each within `range`.
    pub fn vector(self, name: &str, len: usize, range: Interval) -> Self {
        self.array(name, Block::Range { range, len })
    }

    /// Adds `name[1]` to `name[len]`, positive and summing to one.
    pub fn simplex(self, name: &str, len: usize) -> Self {
        self.array(name, Block::Simplex { len })
    }

    /// Adds `name[1]` to `name[len]`, a vector no longer than `radius`.
    pub fn ball(self, name: &str, len: usize, radius: f64) -> Self {
        self.array(name, Block::Ball { len, radius })
    }

    /// Adds `name[1]` to `name[len]`, in ascending order.
    pub fn ordered(self, name: &str, len: usize) -> Self {
        self.array(name, Block::Ordered { len })
    }

    fn array(mut self, name: &str, block: Block) -> Self {
        if block.len() > 0 {
            self.names.extend((1..=block.len()).map(|i| format!("{name}[{i}]")));
            self.blocks.push(block);
        }
        self
    }

    /// Checks the description. Whatever takes a space from its caller does this first.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for a repeated name or an empty range; [`Error::Value`] for a radius
    /// that is not positive.
    pub fn check(&self) -> Result<(), Error> {
        let mut seen = HashSet::new();
        if let Some(name) = self.names.iter().find(|name| !seen.insert(*name)) {
            return Err(Error::Input(format!("two parameters are named `{name}`")));
        }
        for (block, at, _) in self.layout() {
            match *block {
                Block::Range { range, .. } if range.is_empty() => {
                    return Err(Error::Input(format!(
                        "the minimum of `{}`, {}, must be below its maximum, {}",
                        self.names[at.start], range.low, range.high
                    )));
                }
                Block::Ball { radius, .. } => drop(require::positive("a ball's radius", radius)?),
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns the parameters' names, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns the number of parameters.
    pub fn dimension(&self) -> usize {
        self.names.len()
    }

    /// Returns the number of free coordinates.
    pub fn free_dimension(&self) -> usize {
        self.blocks.iter().map(Block::free_len).sum()
    }

    /// Returns the range that each parameter can reach.
    pub fn ranges(&self) -> Vec<Interval> {
        self.blocks.iter().flat_map(|b| std::iter::repeat_n(b.range(), b.len())).collect()
    }

    /// Tells whether each parameter can cover its range whatever the others are. Its free
    /// coordinate is then that of its [`Interval`].
    pub fn is_box(&self) -> bool {
        self.blocks.iter().all(|block| matches!(block, Block::Range { .. }))
    }

    /// Writes the parameters at free coordinates `u` into `theta`, and returns ln |det ∂θ/∂u|. On a
    /// simplex, volume is measured on all parameters but the last.
    pub fn constrain(&self, u: &[f64], theta: &mut [f64]) -> f64 {
        self.layout().map(|(block, at, free)| block.constrain(&u[free], &mut theta[at])).sum()
    }

    /// Writes the free coordinates of `theta` into `u`. Some are not finite unless `theta` lies
    /// strictly inside the space.
    pub fn unconstrain(&self, theta: &[f64], u: &mut [f64]) {
        self.layout().for_each(|(block, at, free)| block.unconstrain(&theta[at], &mut u[free]));
    }

    /// Turns the `gradient` of a log-density with respect to the parameters into `free_gradient`,
    /// that of the same density over the free coordinates, Jacobian included. `theta` is what
    /// [`constrain`](Self::constrain) made of `u`.
    pub fn pull_back(&self, u: &[f64], theta: &[f64], gradient: &[f64], free_gradient: &mut [f64]) {
        for (block, at, free) in self.layout() {
            let out = &mut free_gradient[free.clone()];
            block.pull_back(&u[free], &theta[at.clone()], &gradient[at], out);
        }
    }

    /// Each block, with its positions among the parameters and among the free coordinates.
    fn layout(&self) -> impl Iterator<Item = (&Block, Positions, Positions)> {
        self.blocks.iter().scan((0, 0), |(at, free), block| {
            let starts = (*at, *free);
            *at += block.len();
            *free += block.free_len();
            Some((block, starts.0..*at, starts.1..*free))
        })
    }
}

type Positions = std::ops::Range<usize>;
