//! Statistical models, and what follows from one: likelihood, information and simulated data.
//!
//! A [`Model`] is a parameter [`Space`] and a list of [`Term`]s. In Rust, write one by implementing
//! [`Density`], for independent draws from one density, or [`Equations`], for anything else. Then
//!
//! - [`Likelihood`] joins it with [`Data`], and gives the log-likelihood and its gradient;
//! - [`Design`] joins it with the covariates alone, and gives Fisher information and replicates;
//! - a [`Prior`], such as a [`StatedPrior`], completes it.

mod condensed;
mod data;
mod density;
mod design;
mod equations;
mod error;
mod family;
mod free;
mod information;
mod kernels;
mod likelihood;
mod nodes;
mod prior;
mod rows;
mod sample;
mod simulate;
mod stated;
mod table;
mod term;

use std::ops::Range;

use rand::Rng;

pub use data::Data;
pub use density::Density;
pub use design::Design;
pub use equations::{Equations, Outputs};
pub use error::{Error, Point};
pub use information::Information;
pub use likelihood::Likelihood;
pub use prior::{Mass, Prior};
pub use rows::{Row, Rows};
pub use stated::{Stated, StatedPrior};
pub use term::{Law, Support, Term};

use crate::Space;

/// Receives a block of rows, and a slice for each output of the term. A slice has a value for each
/// row of the block, or just one if the output is the same for them all.
pub type Visit<'a> = dyn FnMut(Range<usize>, &[&[f64]]) + 'a;

/// Receives what a [`Visit`] does, and overwrites a weight for each value of each output: the
/// slices of weights have the same lengths as those of the outputs.
pub type Weigh<'a> = dyn FnMut(Range<usize>, &[&[f64]], &mut [&mut [f64]]) + 'a;

/// A parametric model, evaluated by blocks of rows.
///
/// Each term maps a row and the parameters `theta` to a few *outputs*, whose meaning its [`Law`]
/// gives. A model computes these and their derivatives, and knows nothing of likelihoods. It cuts
/// the rows into blocks as it likes, and takes them in order. An output that is undefined, such as
/// the logarithm of a negative density, is NaN. No callback evaluates the model again.
///
/// Implement this directly only to interpret models at run time.
pub trait Model: Send + Sync {
    /// Returns the parameters, in order of interest.
    fn space(&self) -> Space;

    /// Returns the independent parts of the likelihood. The other methods know them by position.
    fn terms(&self) -> Vec<Term>;

    /// Passes the outputs of each block of `rows` to `visit`.
    fn values(&self, term: usize, theta: &[f64], rows: &Rows, visit: &mut Visit);

    /// Passes the outputs of each block of `rows` to `weigh`, and adds the gradient of
    /// Σ weight·output to `gradient`. Weights are always finite.
    fn pull_back(
        &self,
        term: usize,
        theta: &[f64],
        rows: &Rows,
        weigh: &mut Weigh,
        gradient: &mut [f64],
    );

    /// Writes output `k` of row `i` to `values[k·n + i]`, and its derivative with respect to
    /// parameter `j` to `slopes[(k·d + j)·n + i]`, for `n` rows and `d` parameters. `slopes` starts
    /// as zeros.
    fn jacobian(
        &self,
        term: usize,
        theta: &[f64],
        rows: &Rows,
        values: &mut [f64],
        slopes: &mut [f64],
    );

    /// Computes from `rows` whatever does not depend on the parameters. The columns returned are
    /// appended to the term's own, once, before the other methods see those rows.
    fn features(&self, _term: usize, _rows: &Rows) -> Vec<Vec<f64>> {
        Vec::new()
    }

    /// Tells whether the location of a named distribution is an affine function of the covariates and
    /// features, and its other arguments are the same for every row. A few rows can then stand for many.
    fn is_linear(&self, _term: usize) -> bool {
        false
    }

    /// Returns observed values at which a free density or an intensity has a kink, a jump or a
    /// narrow peak, given a row's `covariates`. Integration finds kinks and jumps by itself, more
    /// slowly, and looks for peaks at the value of each parameter.
    fn landmarks(&self, _term: usize, _theta: &[f64], _covariates: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    /// Draws one observation of a free density, if the model has a way of its own. It needs one only
    /// for observations of more than two dimensions.
    fn draw(
        &self,
        _term: usize,
        _theta: &[f64],
        _covariates: &[f64],
        _rng: &mut dyn Rng,
    ) -> Option<Vec<f64>> {
        None
    }
}
