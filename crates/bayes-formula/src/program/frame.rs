//! A program's values, one block of rows at a time.

use std::{array::from_fn, cell::Cell, ops::Range};

use bayes_core::simd;

use super::{Addend, OUTPUTS, Output, Program, Scalar, Step, Vector};
use crate::graph::each;

/// Rows to a block: enough to hide the cost of choosing each loop, and few enough to stay in cache.
const BLOCK: usize = 256;

thread_local! {
    /// Kept between evaluations, which then allocate nothing.
    static MEMORY: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

pub(super) struct Frame<'a> {
    pub program: &'a Program,
    pub scalars: &'a [f64],
    pub rows: usize,
    pub block: Range<usize>,
    /// The room that each step has.
    pub stride: usize,
    columns: &'a [Vec<f64>],
    steps: &'a mut [f64],
}

impl<'a> Frame<'a> {
    /// Computes the scalars, and gives `work` a frame that stands before the first block, with room
    /// for derivatives. Without columns there is one row.
    pub fn with<R>(
        program: &Program,
        theta: &[f64],
        columns: &[Vec<f64>],
        work: impl FnOnce(&mut Frame, &mut [f64]) -> R,
    ) -> R {
        let rows = columns.first().map_or(1, Vec::len);
        let stride = if program.is_shared() { 1 } else { rows.clamp(1, BLOCK) };
        let size = program.scalars.len() + program.steps.len() * stride;
        let mut memory = MEMORY.take();
        memory.resize(memory.len().max(2 * size + OUTPUTS * stride), 0.0);
        let (own, spare) = memory.split_at_mut(size);
        let (scalars, steps) = own.split_at_mut(program.scalars.len());
        for (i, scalar) in program.scalars.iter().enumerate() {
            scalars[i] = match scalar.action {
                Scalar::Constant(value) => value,
                Scalar::Parameter(position) => theta[position],
                Scalar::Apply(operation, operands, _) => {
                    operation.value(each(operands, |k| scalars[k]))
                }
            };
        }
        let result =
            work(&mut Frame { program, scalars, rows, block: 0..0, stride, columns, steps }, spare);
        MEMORY.set(memory);
        result
    }

    /// Evaluates the next block, and tells whether there was one.
    pub fn advance(&mut self) -> bool {
        let start = self.block.end;
        if start == self.rows {
            return false;
        }
        let end = if self.program.is_shared() { self.rows } else { start + self.stride };
        self.block = start..end.min(self.rows);
        let Self { program, scalars, stride, columns, ref block, .. } = *self;
        for (index, step) in program.steps.iter().enumerate() {
            let (earlier, rest) = self.steps.split_at_mut(index * stride);
            let result = &mut rest[..block.len()];
            let read = |vector| read(vector, columns, earlier, stride, block);
            match step.action {
                Step::Repeat(scalar) if start == 0 => result.fill(scalars[scalar]),
                Step::Repeat(_) => {}
                Step::Apply(operation, operands, _) => {
                    let [a, b, c, d] = each(operands, read);
                    operation.specialise(
                        #[inline(always)]
                        |operation| {
                            let n = result.len();
                            let (a, b, c, d) = (&a[..n], &b[..n], &c[..n], &d[..n]);
                            for i in 0..n {
                                result[i] = operation.value([a[i], b[i], c[i], d[i]]);
                            }
                        },
                    );
                }
                Step::Sum(ref addends) => sum(result, addends, |addend| {
                    (addend.sign * scalars[addend.scalar], addend.vector.map_or(&ONES[..], read))
                }),
            }
        }
        true
    }

    pub fn vector(&self, vector: Vector) -> &[f64] {
        read(vector, self.columns, self.steps, self.stride, &self.block)
    }

    /// Returns a value for each row of the block, or one for them all.
    pub fn output(&self, output: Output) -> &[f64] {
        match output {
            Output::Scalar(scalar) => &self.scalars[scalar..=scalar],
            Output::Vector(vector) => self.vector(vector),
        }
    }

    /// Returns the outputs, followed by empty slices.
    pub fn outputs(&self) -> [&[f64]; OUTPUTS] {
        from_fn(|k| self.program.outputs.get(k).map_or(&[][..], |&output| self.output(output)))
    }
}

/// The vector of an addend that has none.
pub(super) static ONES: [f64; BLOCK] = [1.0; BLOCK];

impl Program {
    /// Tells whether no output depends on the row, so that all rows can be one block.
    fn is_shared(&self) -> bool {
        self.outputs.iter().all(|output| matches!(output, Output::Scalar(_)))
    }
}

fn read<'a>(
    vector: Vector,
    columns: &'a [Vec<f64>],
    steps: &'a [f64],
    stride: usize,
    block: &Range<usize>,
) -> &'a [f64] {
    match vector {
        Vector::Column(column) => &columns[column][block.clone()],
        Vector::Step(step) => &steps[step * stride..][..block.len()],
    }
}

/// Writes the sum of `addends`, each of which `resolve` turns into a factor and a vector. Taking two
/// in each pass halves the traffic to memory.
fn sum<'a>(result: &mut [f64], addends: &[Addend], resolve: impl Fn(&Addend) -> (f64, &'a [f64])) {
    let (head, pairs) = addends.split_at(2 - addends.len() % 2);
    simd::dispatch(
        #[inline(always)]
        || {
            let (a, x) = resolve(&head[0]);
            match head.get(1).map(&resolve) {
                Some((b, y)) => {
                    result.iter_mut().zip(x).zip(y).for_each(|((r, x), y)| *r = a * x + b * y)
                }
                None => result.iter_mut().zip(x).for_each(|(r, x)| *r = a * x),
            }
            for [first, second] in pairs.as_chunks().0 {
                let ((a, x), (b, y)) = (resolve(first), resolve(second));
                result.iter_mut().zip(x).zip(y).for_each(|((r, x), y)| *r = *r + a * x + b * y);
            }
        },
    );
}
