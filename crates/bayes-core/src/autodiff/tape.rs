//! Reverse mode.

use std::cell::{Cell, RefCell};

use super::{Binary, Real, Unary, chain, real::operators};

/// A record of operations, from which one sweep gives the derivatives with respect to every
/// variable.
#[derive(Debug, Default)]
pub struct Tape {
    variables: Cell<usize>,
    /// For each result, the places of its operands and its slope against each. Place 0 stands for
    /// every constant, the variables come next, and then these results.
    steps: RefCell<Vec<[(usize, f64); 2]>>,
    adjoints: RefCell<Vec<f64>>,
}

/// A number whose history is on a [`Tape`].
#[derive(Debug, Clone, Copy)]
pub struct Var<'t> {
    value: f64,
    place: usize,
    tape: Option<&'t Tape>,
}

impl Tape {
    /// Returns an empty tape.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts the tape afresh, with `values` as its independent variables.
    pub fn variables(&self, values: &[f64]) -> Vec<Var<'_>> {
        self.variables.set(values.len());
        self.rewind();
        values
            .iter()
            .zip(1..)
            .map(|(&value, place)| Var { value, place, tape: Some(self) })
            .collect()
    }

    /// Forgets every result, which must not be used again. The variables stay valid.
    pub fn rewind(&self) {
        self.steps.borrow_mut().clear();
    }

    /// Adds the gradient of Σ weight·result to `gradient`, which has a place for each variable.
    pub fn pull_back<'t>(
        &'t self,
        weighted: impl IntoIterator<Item = (Var<'t>, f64)>,
        gradient: &mut [f64],
    ) {
        let (steps, mut adjoints) = (self.steps.borrow(), self.adjoints.borrow_mut());
        let first = self.variables.get() + 1;
        adjoints.clear();
        adjoints.resize(first + steps.len(), 0.0);
        for (result, weight) in weighted {
            adjoints[result.place] += weight;
        }
        for (i, step) in steps.iter().enumerate().rev() {
            let adjoint = adjoints[first + i];
            for &(place, slope) in step {
                adjoints[place] += chain(adjoint, slope);
            }
        }
        gradient.iter_mut().zip(&adjoints[1..first]).for_each(|(total, part)| *total += part);
    }

    #[inline]
    fn record(&self, value: f64, step: [(usize, f64); 2]) -> Var<'_> {
        let mut steps = self.steps.borrow_mut();
        steps.push(step);
        Var { value, place: self.variables.get() + steps.len(), tape: Some(self) }
    }
}

impl From<f64> for Var<'_> {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self { value, place: 0, tape: None }
    }
}

impl Real for Var<'_> {
    #[inline(always)]
    fn value(self) -> f64 {
        self.value
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unary(self, operation: Unary) -> Self {
        let value = operation.value(self.value);
        let Some(tape) = self.tape else { return value.into() };
        tape.record(value, [(self.place, operation.slope(self.value, value)), (0, 0.0)])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn binary(self, operation: Binary, other: Self) -> Self {
        let value = operation.value(self.value, other.value);
        let Some(tape) = self.tape.or(other.tape) else { return value.into() };
        let [left, right] = operation.slopes(self.value, other.value, value);
        tape.record(value, [(self.place, left), (other.place, right)])
    }
}

operators!(['t] Var<'t>);
