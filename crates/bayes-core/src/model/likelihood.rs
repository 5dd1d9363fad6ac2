//! A model with its data.

use super::{Data, Design, Error, Law, Model, family, free, sample::Sample};
use crate::Space;

/// The likelihood of a model, with every constant kept.
///
/// It is −∞ where the parameters make the data impossible, and an error where they make the model
/// meaningless, as a negative density or standard deviation does.
#[derive(Debug, Clone)]
pub struct Likelihood<'m> {
    design: Design<'m>,
    samples: Vec<Sample>,
}

impl<'m> Likelihood<'m> {
    /// Joins a model with its data: a [`Data`], or a plain slice of observed values.
    ///
    /// # Errors
    ///
    /// Those of [`Design::new`]; [`Error::Missing`] for an observed quantity that is not in the
    /// data; [`Error::Datum`] for a value that the model cannot produce.
    pub fn new(model: &'m dyn Model, data: impl Into<Data>) -> Result<Self, Error> {
        Self::of(Design::new(model, data)?, usize::MAX)
    }

    /// Returns an estimate of this likelihood, in which at most `rows` of each term stand for them all.
    ///
    /// # Errors
    ///
    /// None that [`new`](Self::new) would not have returned.
    pub fn thinned(&self, rows: usize) -> Result<Self, Error> {
        Self::of(self.design.clone(), rows)
    }

    fn of(design: Design<'m>, most: usize) -> Result<Self, Error> {
        let samples = (0..design.terms.len()).map(|index| Sample::new(&design, index, most));
        Ok(Self { samples: samples.collect::<Result<_, _>>()?, design })
    }

    /// Returns the experiment, whose replicates have the shape of these data.
    pub fn design(&self) -> &Design<'m> {
        &self.design
    }

    /// Returns the model's parameters.
    pub fn space(&self) -> &Space {
        self.design.space()
    }

    /// Returns the number of observed rows, over all terms.
    pub fn rows(&self) -> usize {
        self.samples.iter().map(|sample| sample.len).sum()
    }

    /// Returns the work in one evaluation, counted in rows of a simple formula.
    pub fn cost(&self) -> usize {
        self.samples.iter().map(Sample::cost).sum()
    }

    /// Returns ln p(data | θ).
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] for an invalid argument of a named distribution; [`Error::Negative`] for
    /// a negative density; [`Error::Integral`] for one that cannot be normalised.
    pub fn ln(&self, theta: &[f64]) -> Result<f64, Error> {
        self.evaluate(theta, None)
    }

    /// Returns ln p(data | θ) and writes its `gradient`, which means nothing if the value is −∞.
    /// The gradient leaves out the motion of any jump within the support of a free density.
    ///
    /// # Errors
    ///
    /// Those of [`ln`](Self::ln).
    pub fn ln_with_gradient(&self, theta: &[f64], gradient: &mut [f64]) -> Result<f64, Error> {
        gradient.fill(0.0);
        self.evaluate(theta, Some(gradient))
    }

    /// Returns the name and the value of an observation that is impossible at `theta`, to explain
    /// a likelihood of zero.
    pub fn impossible(&self, theta: &[f64]) -> Option<(&str, f64)> {
        let terms = self.design.sites(theta).ok()?.zip(&self.samples);
        let mut parts =
            terms.flat_map(|(site, all)| all.parts.iter().map(move |part| (site, part)));
        parts.find_map(|(site, part)| {
            let (outputs, observed) = (site.outputs(&part.exact), &part.exact.columns()[0]);
            let outputs: Vec<&[f64]> = outputs.iter().map(Vec::as_slice).collect();
            let ln_density = |row: usize| match site.term().law {
                Law::Family(law) => {
                    family::Member::at(site, law, &outputs, row).ln_density(observed[row])
                }
                _ => free::ln_within_limits(&outputs, row, observed[row]),
            };
            let row = (0..observed.len()).find(|&row| ln_density(row) == f64::NEG_INFINITY)?;
            Some((self.design.terms[site.index].name(), observed[row]))
        })
    }

    fn evaluate(&self, theta: &[f64], mut gradient: Option<&mut [f64]>) -> Result<f64, Error> {
        let mut total = 0.0;
        for (site, sample) in self.design.sites(theta)?.zip(&self.samples) {
            total += sample.ln(site, gradient.as_deref_mut())?;
            if total == f64::NEG_INFINITY {
                break;
            }
        }
        Ok(total)
    }
}
