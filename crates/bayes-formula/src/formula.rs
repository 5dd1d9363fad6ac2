//! A compiled function of the parameters.

use std::sync::Arc;

use crate::program::Program;

/// A formula of the parameters, such as a derived quantity. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct Formula(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    text: String,
    program: Program,
    /// Any observed numbers that it reads.
    row: Vec<Vec<f64>>,
    parameters: Vec<usize>,
}

impl Formula {
    pub(crate) fn new(
        text: &str,
        program: Program,
        numbers: Vec<f64>,
        parameters: Vec<usize>,
    ) -> Self {
        Self(Arc::new(Compiled {
            text: text.into(),
            row: program.row(numbers),
            program,
            parameters,
        }))
    }

    /// Returns the formula as it was written.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Returns the positions of the parameters that it reads, in ascending order.
    pub fn parameters(&self) -> &[usize] {
        &self.0.parameters
    }

    /// Returns the value, or NaN where there is none. `theta` holds all the model's parameters.
    pub fn value(&self, theta: &[f64]) -> f64 {
        self.evaluate(theta, None)
    }

    /// Returns the value, and *adds* its derivatives to any `gradient`.
    pub fn evaluate(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        self.0.program.single(theta, &self.0.row, gradient)
    }
}
