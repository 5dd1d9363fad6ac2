//! A model with its data.

use super::{
    Data, Design, Error, Law, Model, Rows, Term, condensed::condense, design::Site, family, free,
    kernels::Kernel, table::Table,
};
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

/// The observed rows of one term.
#[derive(Debug, Clone)]
pub(super) struct Sample {
    pub exact: Rows,
    pub censored: Rows,
    /// The fast way through the exact rows of a family, if there is one.
    pub kernel: Option<Kernel>,
    /// A few rows with the same likelihood, if there are such, and how many each stands for.
    condensed: Option<(Box<Sample>, f64)>,
}

impl Sample {
    fn new(term: &Term, exact: Rows, censored: Rows) -> Self {
        Self { kernel: Kernel::new(term, &exact.columns()[0]), exact, censored, condensed: None }
    }

    /// Returns the log-likelihood, and adds to the `gradient`.
    fn evaluate(&self, site: Site, gradient: Option<&mut [f64]>) -> Result<f64, Error> {
        let Some((few, weight)) = &self.condensed else {
            return match site.term().law {
                Law::Family(law) => family::ln_likelihood(site, law, self, gradient),
                _ => free::ln_likelihood(site, self, gradient),
            };
        };
        let mut slopes = gradient.as_ref().map(|gradient| vec![0.0; gradient.len()]);
        let ln = few.evaluate(site, slopes.as_deref_mut())?;
        gradient
            .into_iter()
            .flatten()
            .zip(slopes.iter().flatten())
            .for_each(|(all, slope)| *all += weight * slope);
        Ok(weight * ln)
    }
}

impl<'m> Likelihood<'m> {
    /// Joins a model with its data: a [`Data`], or a plain slice of observed values.
    ///
    /// # Errors
    ///
    /// Those of [`Design::new`]; [`Error::Missing`] for an observed quantity that is not in the
    /// data; [`Error::Datum`] for a value that the model cannot produce.
    pub fn new(model: &'m dyn Model, data: impl Into<Data>) -> Result<Self, Error> {
        let design = Design::new(model, data)?;
        let mut samples = Vec::new();
        for (index, term) in design.terms.iter().enumerate() {
            let table = Table::gather(term, design.data(), None)?;
            let (mut columns, is_censored) = table.observed(term, design.data())?;
            columns.extend(table.covariates);
            let [exact, censored] = [false, true].map(|wanted| {
                let select = |column: &Vec<f64>| {
                    let rows = column.iter().zip(&is_censored);
                    rows.filter(|row| *row.1 == wanted).map(|row| *row.0).collect()
                };
                Rows::new(model, index, columns.iter().map(select).collect())
            });
            let few =
                (censored.is_empty() && model.is_linear(index)).then(|| condense(term, &exact));
            let condensed = few.flatten().map(|(rows, weight)| {
                (Box::new(Sample::new(term, rows, censored.clone())), weight)
            });
            samples.push(Sample { condensed, ..Sample::new(term, exact, censored) });
        }
        Ok(Self { design, samples })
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
        self.samples.iter().map(|sample| sample.exact.len() + sample.censored.len()).sum()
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
        self.design.sites(theta).ok()?.zip(&self.samples).find_map(|(site, sample)| {
            let (outputs, observed) = (site.outputs(&sample.exact), &sample.exact.columns()[0]);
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
            total += sample.evaluate(site, gradient.as_deref_mut())?;
            if total == f64::NEG_INFINITY {
                break;
            }
        }
        Ok(total)
    }
}
