//! The target as the kernels see it: a plain number, with any failure set aside.

use bayes_core::target::LogDensity;
use serde::{Deserialize, Serialize};

/// A point at which the target could not be evaluated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Incident {
    #[serde(with = "crate::run::bits")]
    pub position: Vec<f64>,
    pub reason: String,
}

pub(crate) struct Density<'a> {
    target: &'a mut dyn LogDensity,
    /// The latest failure.
    pub incident: Option<Incident>,
}

impl<'a> Density<'a> {
    pub fn new(target: &'a mut dyn LogDensity) -> Self {
        Self { target, incident: None }
    }

    pub fn dimension(&self) -> usize {
        self.target.dimension()
    }

    pub fn has_gradient(&self) -> bool {
        self.target.has_gradient()
    }

    /// The log-density: finite, −∞, or NaN after a failure.
    #[inline(always)]
    pub fn at(&mut self, x: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        match self.target.ln_density(x, gradient) {
            Ok(value) if value < f64::INFINITY => value,
            Ok(value) => self.fail(x, &format_args!("its logarithm is {value}")),
            Err(error) => self.fail(x, &error),
        }
    }

    #[cold]
    pub fn fail(&mut self, x: &[f64], reason: &dyn std::fmt::Display) -> f64 {
        self.incident = Some(Incident { position: x.to_vec(), reason: reason.to_string() });
        f64::NAN
    }

    /// The multiple of `direction` over which the log-density changes by about a half from its
    /// `value` at `x`. For a normal peak that is the conditional standard deviation.
    pub fn width(&mut self, x: &[f64], value: f64, direction: &[f64]) -> f64 {
        let (mut width, mut usable, mut moved) = (1.0, 0.0, x.to_vec());
        // Steps at full stride are not counted, since a scale may be anywhere among the doubles.
        let (mut tries, mut last) = (0, 1.0);
        while tries < 30 && (1e-150..1e150).contains(&width) {
            let changes = [-width, width].map(|reach| {
                crate::vector::zip_into(&mut moved, x, direction, |x, d| x + reach * d);
                (self.at(&moved, None) - value).abs()
            });
            let change = crate::vector::mean(changes.into_iter().filter(|c| c.is_finite()));
            let factor = if change.is_nan() { 0.1 } else { (0.5 / change).sqrt().clamp(0.01, 5.0) };
            if !change.is_nan() {
                usable = width;
            }
            if (0.7..1.5).contains(&factor) {
                return width * factor;
            }
            tries += u32::from(factor != last || !(factor <= 0.1 || factor == 5.0));
            (width, last) = (width * factor, factor);
        }
        if usable > 0.0 { usable } else { width }
    }
}
