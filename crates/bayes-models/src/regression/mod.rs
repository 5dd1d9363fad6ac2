//! Linear and polynomial regression, with or without errors. Start at [`Regression`].

mod basis;
mod data;
mod exact;
mod fitted;
mod form;
mod height;
mod least_squares;
mod line;
mod population;
mod scatter;

use std::sync::Arc;

use bayes_core::Posterior;

use basis::Readout;
use data::Data;
pub use fitted::Fitted;
use fitted::Solution;
pub use form::{Errors, Form};
use line::Lines;

use crate::{Error, PriorChoice, Sampling, misfit};

/// A fit of y to a linear combination of predictors and their powers.
///
/// | Errors | Scatter | Default prior | Method | Points needed, for p coefficients |
/// |---|---|---|---|---|
/// | unknown | `sd` | 1/sd | exact | p + 1 |
/// | y | none | flat | exact | p |
/// | y | `scatter` | scatter·√Σ(error² + scatter²)⁻² | quadrature | p + 1 |
/// | both | none | uniform in the line's direction | quadrature | 2 |
/// | both | `scatter` | flat, with normal true abscissae | sampled | 5 |
///
/// The two exact forms take any number of rows in constant memory.
///
/// ```
/// use bayes_models::regression::{Form, Errors, Regression};
///
/// let rows = [[1.0, 2.9, 0.1], [2.0, 5.1, 0.1], [3.0, 7.0, 0.1]];
/// let form = Form::new(["x"]).errors(Errors::Y).scatter(false);
/// let posterior = Regression::from_rows(form, rows)?.posterior()?;
/// let slope = posterior.marginal("slope[x]")?;
/// assert!((slope.median() - 2.05).abs() < 1e-12);
/// assert!((slope.sd().unwrap() - 0.1 / 2f64.sqrt()).abs() < 1e-12);
/// # Ok::<(), bayes_models::Error>(())
/// ```
///
/// # References
///
/// Box and Tiao (1973), Bayesian Inference in Statistical Analysis. Kelly (2007), ApJ 665, 1489.
#[derive(Debug, Clone)]
#[must_use]
pub struct Regression {
    data: Data,
    prior: PriorChoice,
    predict: Option<Vec<f64>>,
    sampling: Sampling,
    flat_abscissae: bool,
}

impl Regression {
    /// Starts a regression that has no rows yet.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the form has no predictors or a repeated one, a degree outside 1 to 30,
    /// errors in x for more than a straight line, or neither errors nor scatter.
    pub fn new(form: Form) -> Result<Self, Error> {
        form.check()?;
        let (prior, sampling) = Default::default();
        Ok(Self { data: Data::new(form), prior, predict: None, sampling, flat_abscissae: false })
    }

    /// Starts a regression with these rows.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new) and [`push`](Self::push).
    pub fn from_rows(
        form: Form,
        rows: impl IntoIterator<Item: AsRef<[f64]>>,
    ) -> Result<Self, Error> {
        let mut regression = Self::new(form)?;
        rows.into_iter().try_for_each(|row| regression.push(row.as_ref()))?;
        Ok(regression)
    }

    /// Adds a row: the predictors, y, and then any [`Errors`].
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for a row of the wrong length; [`Error::Core`] for a value that is not
    /// finite, an error of y that is not positive, or a negative error of x. The row is then left out.
    #[inline]
    pub fn push(&mut self, row: &[f64]) -> Result<(), Error> {
        self.data.push(row)
    }

    /// Sets the prior. The exact forms have reference (the default), Jeffreys' and flat; a scatter
    /// over errors in y has reference and flat; with errors in x there is no choice.
    pub fn prior(self, prior: PriorChoice) -> Self {
        Self { prior, ..self }
    }

    /// Adds the quantity `next`: the y of a new point `at` these true values of the predictors. It
    /// includes `sd` or `scatter`, but no measurement error.
    pub fn predict(self, at: Vec<f64>) -> Self {
        Self { predict: Some(at), ..self }
    }

    /// Sets the seed and the length of the one form that is sampled.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// With errors in both variables and no scatter, takes flat priors for the line and for each
    /// true abscissa. This common choice is **biased**: it shrinks the slope by an amount that more
    /// points do not reduce. It needs three points. Default: no.
    pub fn flat_abscissae(self, flat_abscissae: bool) -> Self {
        Self { flat_abscissae, ..self }
    }

    /// Returns the posterior of `intercept`, `slope[x]`, `slope[x^2]`, …, and `sd` or `scatter`. A
    /// scatter over errors in both variables adds `true_x_mean` and `true_x_sd`.
    ///
    /// With errors, the details `chi2` and `dof` describe the best fit without scatter.
    ///
    /// # Errors
    ///
    /// [`Error::Improper`] for too few points, or an exact fit with unknown errors;
    /// [`Error::Unidentified`] for collinear predictors; [`Error::UnknownPrior`] for a prior that
    /// the form lacks; [`Error::Input`] for a prediction at the wrong number of values;
    /// [`Error::Sampler`] if the chains do not converge.
    pub fn posterior(&self) -> Result<Posterior, Error> {
        Ok(self.fit()?.posterior().clone())
    }

    /// Returns the [`posterior`](Self::posterior) together with the fitted curve.
    ///
    /// # Errors
    ///
    /// Those of `posterior`.
    pub fn fit(&self) -> Result<Fitted, Error> {
        let mut data = self.data.clone();
        data.flush();
        let (form, prior) = (&data.form, &self.prior);
        if self.flat_abscissae && (form.errors != Errors::Both || form.scatter) {
            return Err(Error::Input(
                "flat abscissae apply only to errors in both variables, without scatter".into(),
            ));
        }
        let mut readouts = data.basis.coefficients(form);
        let scatters = form.scatter;
        readouts
            .extend(self.predict.as_deref().map(|at| readout_at(&data, at, scatters)).transpose()?);

        let (mut solution, chi_squared) = if data.has_x_errors() {
            self.with_x_errors(&data, &readouts)?
        } else {
            let solve = match form.errors {
                Errors::Unknown => exact::unknown_sd,
                _ if form.scatter => scatter::solve,
                _ => exact::known_errors,
            };
            (solve(&data, &readouts, prior)?, data.chi_squared())
        };
        if form.errors != Errors::Unknown {
            solution.posterior = misfit::report(
                solution.posterior,
                chi_squared,
                data.count - form.size(),
                !form.scatter,
            );
        }
        Ok(Fitted::new(solution, Arc::new(data)))
    }

    fn with_x_errors(&self, data: &Data, readouts: &[Readout]) -> Result<(Solution, f64), Error> {
        let (least, because) = match (data.form.scatter, self.flat_abscissae) {
            (true, _) => (5, " with errors in x and scatter"),
            (false, true) => (3, " with flat abscissae"),
            (false, false) => (2, ""),
        };
        data.form.require_rows(data.count, least, because)?;
        data.require_full_rank()?;
        let lines = Lines::new(data)?;
        let chi_squared = lines.chi_squared();
        let solution = if data.form.scatter {
            population::solve(&lines.points, data, readouts, &self.prior, &self.sampling)?
        } else {
            line::solve(lines, data, readouts, &self.prior, self.flat_abscissae)?
        };
        Ok((solution, chi_squared))
    }
}

/// The curve `at` these values of the predictors, or a new point there that `scatters` about it.
fn readout_at(data: &Data, at: &[f64], scatters: bool) -> Result<Readout, Error> {
    let names = &data.form.names;
    if at.len() != names.len() || !at.iter().all(|value| value.is_finite()) {
        return Err(Error::Input(format!(
            "a prediction needs one finite value for each of {}",
            names.join(", ")
        )));
    }
    Ok(data.basis.value_at("next", at, scatters))
}

#[cfg(test)]
mod tests;
