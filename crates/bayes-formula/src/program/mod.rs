//! Formulas compiled for evaluation over blocks of rows.
//!
//! A program has three parts. *Features* depend on the row alone, and are computed once for the
//! data. *Scalars* do not depend on the row, and are computed once for each value of the parameters.
//! *Steps* depend on both, and each is one vector loop over a block.

mod compile;
mod derivatives;
mod frame;

use bayes_core::model::Visit;

use crate::graph::{OPERANDS, Operation};
use frame::Frame;

/// The most outputs that are handed to a callback.
const OUTPUTS: usize = 3;

#[derive(Debug, Clone, Default)]
pub(crate) struct Program {
    scalars: Vec<Instruction<Scalar>>,
    steps: Vec<Instruction<Step>>,
    outputs: Vec<Output>,
    /// Its outputs are the columns that follow those of the data.
    features: Option<Box<Program>>,
}

#[derive(Debug, Clone)]
struct Instruction<T> {
    action: T,
    has_slopes: bool,
}

#[derive(Debug, Clone, Copy)]
enum Scalar {
    Constant(f64),
    Parameter(usize),
    Apply(Operation, [usize; OPERANDS], usize),
}

#[derive(Debug, Clone)]
enum Step {
    /// A scalar, for every row.
    Repeat(usize),
    /// An operation, its operands, and how many of them are not padding.
    Apply(Operation, [Vector; OPERANDS], usize),
    /// A linear predictor, summed in the order in which it was written.
    Sum(Vec<Addend>),
}

/// ± a scalar, times a vector if there is one.
#[derive(Debug, Clone, Copy)]
struct Addend {
    sign: f64,
    scalar: usize,
    vector: Option<Vector>,
}

#[derive(Debug, Clone, Copy)]
enum Vector {
    Column(usize),
    Step(usize),
}

#[derive(Debug, Clone, Copy)]
enum Output {
    Scalar(usize),
    Vector(Vector),
}

impl Program {
    /// Returns the columns to append to `columns`, before any other method is given them.
    pub fn features(&self, columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.features.as_ref().map_or_else(Vec::new, |features| features.tabulate(&[], columns))
    }

    /// Returns the one row that holds `values`, with its features.
    pub fn row(&self, values: impl IntoIterator<Item = f64>) -> Vec<Vec<f64>> {
        let mut columns: Vec<_> = values.into_iter().map(|value| vec![value]).collect();
        columns.extend(self.features(&columns));
        columns
    }

    /// Tells whether the output at `position` is affine in the columns, and the others ignore them.
    pub fn is_linear(&self, position: usize) -> bool {
        let is_linear = |step: &Instruction<Step>| match &step.action {
            Step::Repeat(_) | Step::Sum(_) => true,
            Step::Apply(..) => false,
        };
        let is_allowed = |(k, output)| k == position || matches!(output, &Output::Scalar(_));
        self.steps.iter().all(is_linear) && self.outputs.iter().enumerate().all(is_allowed)
    }

    /// Returns every output for every row.
    pub fn tabulate(&self, theta: &[f64], columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
        Frame::with(self, theta, columns, |frame, _| {
            let mut table: Vec<_> =
                self.outputs.iter().map(|_| Vec::with_capacity(frame.rows)).collect();
            while frame.advance() {
                for (column, &output) in table.iter_mut().zip(&self.outputs) {
                    match *frame.output(output) {
                        [shared] => column.resize(frame.block.end, shared),
                        ref values => column.extend_from_slice(values),
                    }
                }
            }
            table
        })
    }

    /// Serves [`Model::values`](bayes_core::model::Model::values).
    pub fn values(&self, theta: &[f64], columns: &[Vec<f64>], visit: &mut Visit) {
        Frame::with(self, theta, columns, |frame, _| {
            while frame.advance() {
                visit(frame.block.clone(), &frame.outputs()[..self.outputs.len()]);
            }
        });
    }

    /// Returns the only output for the only row, and adds its derivatives to any `gradient`.
    pub fn single(&self, theta: &[f64], row: &[Vec<f64>], gradient: Option<&mut [f64]>) -> f64 {
        let mut value = f64::NAN;
        match gradient {
            None => self.values(theta, row, &mut |_, outputs| value = outputs[0][0]),
            Some(gradient) => self.pull_back(
                theta,
                row,
                &mut |_, outputs, weights| (value, weights[0][0]) = (outputs[0][0], 1.0),
                gradient,
            ),
        }
        value
    }

    /// Makes a program that reads one parameter take that parameter alone.
    pub fn of_one_parameter(mut self) -> Self {
        for scalar in &mut self.scalars {
            if let Scalar::Parameter(position) = &mut scalar.action {
                *position = 0;
            }
        }
        self
    }
}
