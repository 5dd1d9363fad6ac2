//! Gradients and Jacobians of a program.
//!
//! Both carry weights backwards through the steps, as far as the scalars. A gradient sums them over
//! the rows and goes on backwards. A Jacobian keeps each row's, and joins them to the scalars' own
//! derivatives, which are carried forwards from the parameters.

use bayes_core::{
    autodiff::{chain, weighted_sum},
    model::Weigh,
    simd,
};

use super::{
    Output, Program, Scalar, Step, Vector,
    frame::{Frame, ONES},
};
use crate::graph::{OPERANDS, Operation, each};

impl Program {
    /// Serves [`Model::pull_back`](bayes_core::model::Model::pull_back).
    pub fn pull_back(
        &self,
        theta: &[f64],
        columns: &[Vec<f64>],
        weigh: &mut Weigh,
        gradient: &mut [f64],
    ) {
        Frame::with(self, theta, columns, |frame, spare| {
            let (totals, spare) = spare.split_at_mut(self.scalars.len());
            let (of_steps, of_outputs) = spare.split_at_mut(self.steps.len() * frame.stride);
            totals.fill(0.0);
            while frame.advance() {
                let (outputs, count) = (frame.outputs(), self.outputs.len());
                let mut room = of_outputs.chunks_mut(frame.stride);
                let mut weights =
                    outputs.map(|output| &mut room.next().unwrap_or_default()[..output.len()]);
                weigh(frame.block.clone(), &outputs[..count], &mut weights[..count]);
                of_steps.fill(0.0);
                for (&output, weights) in self.outputs.iter().zip(weights) {
                    match output {
                        Output::Scalar(scalar) => totals[scalar] += weights[0],
                        Output::Vector(vector) => frame.add_to(vector, of_steps, 1.0, weights),
                    }
                }
                frame.sweep(of_steps, |scalar, sign, weights, vector| {
                    totals[scalar] += sign * weighted_sum(weights, vector);
                });
            }
            for (index, scalar) in
                self.scalars.iter().enumerate().rev().filter(|it| it.1.has_slopes)
            {
                match scalar.action {
                    Scalar::Parameter(position) => gradient[position] += totals[index],
                    _ => frame
                        .slopes_of(index)
                        .for_each(|(k, slope)| totals[k] += chain(totals[index], slope)),
                }
            }
        });
    }

    /// Serves [`Model::jacobian`](bayes_core::model::Model::jacobian).
    pub fn jacobian(
        &self,
        theta: &[f64],
        columns: &[Vec<f64>],
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        Frame::with(self, theta, columns, |frame, spare| {
            let (n, d) = (frame.rows, theta.len());
            let mut tangents = vec![0.0; self.scalars.len() * d];
            for (index, scalar) in self.scalars.iter().enumerate().filter(|it| it.1.has_slopes) {
                if let Scalar::Parameter(position) = scalar.action {
                    tangents[index * d + position] = 1.0;
                }
                for (k, slope) in frame.slopes_of(index) {
                    (0..d)
                        .for_each(|j| tangents[index * d + j] += chain(slope, tangents[k * d + j]));
                }
            }
            let tangents_of = |scalar: usize| {
                tangents[scalar * d..][..d].iter().enumerate().filter(|it| *it.1 != 0.0)
            };
            let of_steps = &mut spare[..self.steps.len() * frame.stride];
            while frame.advance() {
                for (k, &output) in self.outputs.iter().enumerate() {
                    let block = |column: usize| {
                        column * n + frame.block.start..column * n + frame.block.end
                    };
                    match output {
                        Output::Scalar(scalar) => {
                            values[block(k)].fill(frame.scalars[scalar]);
                            tangents_of(scalar)
                                .for_each(|(j, &tangent)| slopes[block(k * d + j)].fill(tangent));
                        }
                        Output::Vector(vector) => {
                            values[block(k)].copy_from_slice(frame.vector(vector));
                            of_steps.fill(0.0);
                            frame.add_to(vector, of_steps, 1.0, &ONES[..frame.block.len()]);
                            frame.sweep(of_steps, |scalar, sign, weights, vector| {
                                for (j, tangent) in tangents_of(scalar) {
                                    add_products(
                                        &mut slopes[block(k * d + j)],
                                        sign * tangent,
                                        weights,
                                        vector,
                                    );
                                }
                            });
                        }
                    }
                }
            }
        });
    }
}

impl Frame<'_> {
    /// Returns the operands of a scalar, each with the derivative with respect to it.
    fn slopes_of(&self, index: usize) -> impl Iterator<Item = (usize, f64)> + use<> {
        let (operands, slopes, count) = match self.program.scalars[index].action {
            Scalar::Apply(operation, operands, count) => (
                operands,
                operation.slopes(each(operands, |k| self.scalars[k]), self.scalars[index]),
                count,
            ),
            _ => Default::default(),
        };
        operands.into_iter().zip(slopes).take(count)
    }

    /// Carries the weights `of_steps` from each step to its operands. A scalar's weight in each row
    /// goes to `collect`, as a sign and two vectors to be multiplied.
    fn sweep(&self, of_steps: &mut [f64], mut collect: impl FnMut(usize, f64, &[f64], &[f64])) {
        let Program { scalars, steps, .. } = self.program;
        for (index, step) in steps.iter().enumerate().rev().filter(|it| it.1.has_slopes) {
            let (earlier, rest) = of_steps.split_at_mut(index * self.stride);
            let weights = &rest[..self.block.len()];
            match step.action {
                Step::Repeat(scalar) => collect(scalar, 1.0, weights, &ONES),
                Step::Apply(operation, operands, count) => {
                    let (inputs, result) =
                        (each(operands, |it| self.vector(it)), self.vector(Vector::Step(index)));
                    for (k, &operand) in operands[..count].iter().enumerate() {
                        if let Some(totals) = self.weights_of(operand, earlier) {
                            let add = [
                                add_slopes::<0>,
                                add_slopes::<1>,
                                add_slopes::<2>,
                                add_slopes::<3>,
                            ];
                            add[k](totals, weights, operation, inputs, result);
                        }
                    }
                }
                Step::Sum(ref addends) => {
                    for addend in addends {
                        if scalars[addend.scalar].has_slopes {
                            let vector = addend.vector.map_or(&ONES[..], |it| self.vector(it));
                            collect(addend.scalar, addend.sign, weights, vector);
                        }
                        if let Some(vector) = addend.vector {
                            self.add_to(
                                vector,
                                earlier,
                                addend.sign * self.scalars[addend.scalar],
                                weights,
                            );
                        }
                    }
                }
            }
        }
    }

    /// Returns the weights of a vector, if it needs any.
    fn weights_of<'w>(&self, vector: Vector, of_steps: &'w mut [f64]) -> Option<&'w mut [f64]> {
        let Vector::Step(step) = vector else { return None };
        self.program.steps[step]
            .has_slopes
            .then(|| &mut of_steps[step * self.stride..][..self.block.len()])
    }

    fn add_to(&self, vector: Vector, of_steps: &mut [f64], factor: f64, weights: &[f64]) {
        if let Some(totals) = self.weights_of(vector, of_steps) {
            simd::dispatch(
                #[inline(always)]
                move || {
                    totals
                        .iter_mut()
                        .zip(weights)
                        .for_each(|(total, &weight)| *total += chain(factor, weight))
                },
            );
        }
    }
}

/// Adds each row's weight times the slope of `operation` in its operand `K`.
fn add_slopes<const K: usize>(
    totals: &mut [f64],
    weights: &[f64],
    operation: Operation,
    [a, b, c, d]: [&[f64]; OPERANDS],
    result: &[f64],
) {
    operation.specialise(
        #[inline(always)]
        |operation| {
            let n = totals.len();
            let (weights, result) = (&weights[..n], &result[..n]);
            let (a, b, c, d) = (&a[..n], &b[..n], &c[..n], &d[..n]);
            for i in 0..n {
                totals[i] +=
                    chain(weights[i], operation.slopes([a[i], b[i], c[i], d[i]], result[i])[K]);
            }
        },
    );
}

fn add_products(totals: &mut [f64], factor: f64, x: &[f64], y: &[f64]) {
    simd::dispatch(
        #[inline(always)]
        move || {
            totals
                .iter_mut()
                .zip(x)
                .zip(y)
                .for_each(|((total, &x), &y)| *total += chain(factor, chain(x, y)))
        },
    );
}
