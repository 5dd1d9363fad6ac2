//! Models written in Rust, and their evaluation by automatic differentiation.

use std::ops::Range;

use rand::Rng;

use super::{Model, Row, Rows, Term, Visit, Weigh};
use crate::{
    Space,
    autodiff::{Dual, Real, Tape, by_dimension, weighted_sum},
    simd,
};

/// Rows to a block: few enough that their derivatives stay in the fastest cache.
const BLOCK: usize = 128;
const MOST_OUTPUTS: usize = 3;

/// A model with named distributions, covariates, several terms, or observations of several
/// dimensions. Everything that implements it is a [`Model`].
///
/// ```
/// use bayes_core::{
///     Space,
///     autodiff::Real,
///     dist::Family,
///     model::{Data, Equations, Likelihood, Outputs, Row, Term},
/// };
///
/// /// Counts that fall off with time.
/// struct Decay;
///
/// impl Equations for Decay {
///     fn unknowns(&self) -> Space {
///         Space::new().positive("lifetime").positive("height")
///     }
///
///     fn observations(&self) -> Vec<Term> {
///         vec![Term::family("count", Family::Poisson).given(["time"])]
///     }
///
///     fn outputs<T: Real>(&self, _term: usize, row: Row, theta: &[T]) -> Outputs<T> {
///         let (lifetime, height, time) = (theta[0], theta[1], row[1]);
///         [height * (lifetime.recip() * -time).exp()].into()
///     }
/// }
///
/// let data = Data::new().column("time", [0.0, 2.0]).column("count", [1.0, 0.0]);
/// let ln = Likelihood::new(&Decay, data)?.ln(&[2.0, 1.0])?;
/// assert!((ln + 1.0 + (-1.0_f64).exp()).abs() < 1e-14);
/// # Ok::<(), bayes_core::model::Error>(())
/// ```
pub trait Equations: Send + Sync {
    /// Returns the parameters, in order of interest.
    fn unknowns(&self) -> Space;

    /// Returns the independent parts of the likelihood.
    fn observations(&self) -> Vec<Term>;

    /// Returns the outputs for one row of the term at position `term`: a family's arguments, or the
    /// logarithm of a density or an intensity.
    ///
    /// Rows are evaluated with vector instructions when this is inlined into the loop over them, so
    /// mark a long one `#[inline(always)]`.
    fn outputs<T: Real>(&self, term: usize, row: Row, theta: &[T]) -> Outputs<T>;

    /// Serves [`Model::landmarks`].
    fn landmarks_of(&self, _term: usize, _theta: &[f64], _covariates: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    /// Serves [`Model::draw`].
    fn draw_from(
        &self,
        _term: usize,
        _theta: &[f64],
        _covariates: &[f64],
        _rng: &mut dyn Rng,
    ) -> Option<Vec<f64>> {
        None
    }
}

/// Defines a unit struct that implements [`Equations`](crate::model::Equations), from its name, its
/// parameters, its terms and its outputs. The outputs may name their scalar type as `T`.
///
/// ```
/// use bayes_core::{Space, dist::Family, equations, model::{Likelihood, Term}};
///
/// equations!(
///     Lifetime,
///     Space::new().positive("mean"),
///     [Term::family("time", Family::Exponential)],
///     |_term, _row, theta| [theta[0].recip()]
/// );
///
/// assert_eq!(Likelihood::new(&Lifetime, [3.0])?.ln(&[1.0])?, -3.0);
/// # Ok::<(), bayes_core::model::Error>(())
/// ```
#[macro_export]
macro_rules! equations {
    (
        $(#[$attribute:meta])* $visibility:vis $name:ident,
        $space:expr,
        $terms:expr,
        |$term:pat_param, $row:pat_param, $theta:ident| $outputs:expr $(,)?
    ) => {
        $(#[$attribute])*
        $visibility struct $name;

        impl $crate::model::Equations for $name {
            fn unknowns(&self) -> $crate::Space {
                $space
            }

            fn observations(&self) -> Vec<$crate::model::Term> {
                $terms.into()
            }

            #[inline(always)]
            fn outputs<T: $crate::autodiff::Real>(
                &self,
                $term: usize,
                $row: $crate::model::Row,
                $theta: &[T],
            ) -> $crate::model::Outputs<T> {
                $outputs.into()
            }
        }
    };
}

/// The outputs of a term for one row. Make them from an array: `[mean, sd].into()`.
#[derive(Debug, Clone, Copy)]
pub struct Outputs<T> {
    values: [T; MOST_OUTPUTS],
    len: usize,
}

impl<T: Real, const K: usize> From<[T; K]> for Outputs<T> {
    #[inline(always)]
    fn from(outputs: [T; K]) -> Self {
        const { assert!(K >= 1 && K <= MOST_OUTPUTS, "a term has one to three outputs") };
        Self { values: [outputs[0], outputs[1 % K], outputs[2 % K]], len: K }
    }
}

impl<E: Equations> Model for E {
    fn space(&self) -> Space {
        self.unknowns()
    }

    fn terms(&self) -> Vec<Term> {
        self.observations()
    }

    fn values(&self, term: usize, theta: &[f64], rows: &Rows, visit: &mut Visit) {
        let mut values = [[0.0; BLOCK]; MOST_OUTPUTS];
        for block in blocks(rows) {
            let len = simd::dispatch(
                #[inline(always)]
                || for_rows(self, term, theta, rows, &block, |k, i, output| values[k][i] = output),
            );
            visit(block.clone(), &values.each_ref().map(|v| &v[..block.len()])[..len]);
        }
    }

    fn pull_back(
        &self,
        term: usize,
        theta: &[f64],
        rows: &Rows,
        weigh: &mut Weigh,
        gradient: &mut [f64],
    ) {
        let mut weights = [[0.0; BLOCK]; MOST_OUTPUTS];
        by_dimension!(theta.len(), N => {
            forward::<E, N>(self, term, theta, rows, &mut |block, values, slopes| {
                let mut weights = weights.each_mut().map(|w| &mut w[..block.len()]);
                weigh(block, values, &mut weights[..values.len()]);
                for (weights, slopes) in weights.iter().zip(slopes) {
                    for (total, slopes) in gradient.iter_mut().zip(slopes) {
                        *total += weighted_sum(weights, slopes);
                    }
                }
            });
        }, {
            let tape = Tape::new();
            let variables = tape.variables(theta);
            let mut values = [[0.0; BLOCK]; MOST_OUTPUTS];
            let mut results = Vec::new();
            // A sweep costs as much as there are parameters, so the whole table shares one.
            for block in blocks(rows) {
                let outputs: Vec<_> =
                    block.clone().map(|i| self.outputs(term, rows.row(i), &variables)).collect();
                let (len, size) = (outputs[0].len, block.len());
                for (k, values) in values[..len].iter_mut().enumerate() {
                    values.iter_mut().zip(&outputs).for_each(|(v, o)| *v = o.values[k].value());
                }
                let mut weights = weights.each_mut().map(|w| &mut w[..size]);
                weigh(block, &values.each_ref().map(|v| &v[..size])[..len], &mut weights[..len]);
                for (k, weights) in weights[..len].iter().enumerate() {
                    results.extend(outputs.iter().zip(weights.iter()).map(|(o, &w)| (o.values[k], w)));
                }
            }
            tape.pull_back(results, gradient);
        });
    }

    fn jacobian(
        &self,
        term: usize,
        theta: &[f64],
        rows: &Rows,
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        let (n, d) = (rows.len(), theta.len());
        by_dimension!(d, N => {
            forward::<E, N>(self, term, theta, rows, &mut |block, outputs, tangents| {
                for (k, (outputs, tangents)) in outputs.iter().zip(tangents).enumerate() {
                    values[k * n..][block.clone()].copy_from_slice(outputs);
                    for (j, tangent) in tangents[..d].iter().enumerate() {
                        slopes[(k * d + j) * n..][block.clone()].copy_from_slice(tangent);
                    }
                }
            });
        }, {
            let tape = Tape::new();
            let variables = tape.variables(theta);
            let mut gradient = vec![0.0; d];
            for i in 0..n {
                tape.rewind();
                let outputs = self.outputs(term, rows.row(i), &variables);
                for (k, &output) in outputs.values[..outputs.len].iter().enumerate() {
                    values[k * n + i] = output.value();
                    gradient.fill(0.0);
                    tape.pull_back([(output, 1.0)], &mut gradient);
                    gradient.iter().enumerate().for_each(|(j, &g)| slopes[(k * d + j) * n + i] = g);
                }
            }
        });
    }

    fn landmarks(&self, term: usize, theta: &[f64], covariates: &[f64]) -> Vec<f64> {
        self.landmarks_of(term, theta, covariates)
    }

    fn draw(
        &self,
        term: usize,
        theta: &[f64],
        covariates: &[f64],
        rng: &mut dyn Rng,
    ) -> Option<Vec<f64>> {
        self.draw_from(term, theta, covariates, rng)
    }
}

/// Receives a block, its outputs, and each output's derivatives with respect to `N` parameters.
type VisitDuals<'a, const N: usize> = dyn FnMut(Range<usize>, &[&[f64]], &[[&[f64]; N]]) + 'a;

fn forward<E: Equations, const N: usize>(
    model: &E,
    term: usize,
    theta: &[f64],
    rows: &Rows,
    visit: &mut VisitDuals<N>,
) {
    let mut values = [[0.0; BLOCK]; MOST_OUTPUTS];
    let mut slopes = [[[0.0; BLOCK]; N]; MOST_OUTPUTS];
    for block in blocks(rows) {
        let len = simd::dispatch(
            #[inline(always)]
            || {
                // Made here, so that the compiler sees which derivatives are zero.
                let variables = Dual::<N>::variables(theta);
                for_rows(
                    model,
                    term,
                    &variables[..theta.len()],
                    rows,
                    &block,
                    #[inline(always)]
                    |k, i, output| {
                        values[k][i] = output.value;
                        #[allow(clippy::needless_range_loop, reason = "it must unroll early")]
                        for j in 0..N {
                            slopes[k][j][i] = output.slopes[j];
                        }
                    },
                )
            },
        );
        let size = block.len();
        let outputs = values.each_ref().map(|values| &values[..size]);
        let tangents = slopes.each_ref().map(|slopes| slopes.each_ref().map(|s| &s[..size]));
        visit(block, &outputs[..len], &tangents[..len]);
    }
}

/// Gives `store` each output of each row in `block`, with their positions, and returns how many
/// outputs a row has.
#[inline(always)]
fn for_rows<E: Equations, T: Real>(
    model: &E,
    term: usize,
    theta: &[T],
    rows: &Rows,
    block: &Range<usize>,
    mut store: impl FnMut(usize, usize, T),
) -> usize {
    let (mut len, start, row) = (0, block.start, rows.row(0));
    for i in 0..block.end.saturating_sub(start).min(BLOCK) {
        let outputs = model.outputs(term, row.moved_to(start + i), theta);
        len = outputs.len;
        let [first, second, third] = outputs.values;
        store(0, i, first);
        if len > 1 {
            store(1, i, second);
        }
        if len > 2 {
            store(2, i, third);
        }
    }
    len
}

fn blocks(rows: &Rows) -> impl Iterator<Item = Range<usize>> {
    let len = rows.len();
    (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK))
}
