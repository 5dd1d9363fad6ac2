//! One more observation of a model, and replicates of all of them.

use bayes_core::{
    Interval, Space,
    dist::Family,
    model::{self, Data, Design, Law, Likelihood, Model, Rows, Support, Term, Visit, Weigh},
    random::Stream,
};
use rand::{Rng, RngExt};

use crate::Error;

/// The experiments that are simulated for one that has an event.
const MOST_EXPERIMENTS: usize = 100_000;

/// Returns the position of the term that predictions and checks are about: the first with the most rows.
pub(super) fn main_term(design: &Design) -> Option<usize> {
    let rows = |term: &Term| design.data().get(term.name()).map_or(0, <[f64]>::len);
    (0..design.terms().len()).rev().max_by_key(|&index| rows(&design.terms()[index]))
}

/// One uncensored row of one term of a model, with the covariates of that row.
pub(super) struct Observation<M> {
    model: M,
    index: usize,
    term: Term,
    covariates: Data,
}

impl<'m, M: std::ops::Deref<Target = dyn Model + 'm> + Send + Sync> Observation<M> {
    /// Describes the next row of the main term of `design`. Covariates that are columns must be in `at`.
    pub fn new(model: M, design: &Design, at: &[(String, f64)]) -> Result<Self, Error> {
        let index = main_term(design)
            .ok_or_else(|| Error::Input("the model observes nothing to predict".into()))?;
        let mut term = design.terms()[index].clone();
        term.censored = None;
        if term.observed.len() > 1 {
            return Err(Error::Input(format!(
                "`{}` has several dimensions, so it is not one quantity to predict",
                term.name()
            )));
        }
        if let Some((name, _)) = at.iter().find(|(name, _)| !term.covariates.contains(name)) {
            return Err(Error::Input(format!(
                "`{}` does not depend on `{name}`, so it cannot be predicted at a value of it",
                term.name()
            )));
        }
        let mut covariates = Data::new();
        for name in &term.covariates {
            let stated = at.iter().find(|given| given.0 == *name).map(|given| given.1);
            let constant =
                design.data().get(name).filter(|values| values.iter().all(|&x| x == values[0]));
            let value = stated.or_else(|| constant?.first().copied()).ok_or_else(|| {
                Error::Input(format!(
                    "to predict `{}`, give the value of `{name}`, as in {name}=3",
                    term.name()
                ))
            })?;
            covariates = covariates.number(name, value);
        }
        Ok(Self { model, index, term, covariates })
    }

    pub fn design(&self) -> Result<Design<'_>, model::Error> {
        Design::new(self, &self.covariates)
    }

    /// Returns the likelihood of the value `next`. An event of a process has none of its own.
    pub fn likelihood(&self, next: f64) -> Option<Likelihood<'_>> {
        let data = self.covariates.clone().number(self.term.name(), next);
        Likelihood::new(self, data).ok().filter(|_| self.term.law != Law::Intensity)
    }

    /// Returns the values that it can take under any parameters.
    pub fn support(&self) -> Support {
        match self.term.law {
            Law::Family(family) if family.is_discrete() => Support::COUNTS,
            Law::Family(Family::Uniform) => Support::REAL,
            Law::Family(Family::Pareto) => Support::POSITIVE,
            Law::Family(family) => {
                let Interval { low, high } = family.support(&vec![1.0; family.arguments().len()]);
                Support::between(low, high)
            }
            _ => self.term.observed[0].1,
        }
    }

    /// Draws it from its `design`, or gives NaN if that cannot be done.
    pub fn draw(&self, design: &Design, theta: &[f64], rng: &mut Stream) -> f64 {
        for _ in 0..MOST_EXPERIMENTS {
            let Ok(data) = design.simulate(theta, rng) else { break };
            if let Some(values) = data.get(self.term.name()).filter(|values| !values.is_empty()) {
                return values[rng.random_range(0..values.len())];
            }
        }
        f64::NAN
    }
}

impl<'m, M: std::ops::Deref<Target = dyn Model + 'm> + Send + Sync> Model for Observation<M> {
    fn space(&self) -> Space {
        self.model.space()
    }

    fn terms(&self) -> Vec<Term> {
        vec![self.term.clone()]
    }

    fn values(&self, _: usize, theta: &[f64], rows: &Rows, visit: &mut Visit) {
        self.model.values(self.index, theta, rows, visit);
    }

    fn pull_back(
        &self,
        _: usize,
        theta: &[f64],
        rows: &Rows,
        weigh: &mut Weigh,
        gradient: &mut [f64],
    ) {
        self.model.pull_back(self.index, theta, rows, weigh, gradient);
    }

    fn jacobian(
        &self,
        _: usize,
        theta: &[f64],
        rows: &Rows,
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        self.model.jacobian(self.index, theta, rows, values, slopes);
    }

    fn features(&self, _: usize, rows: &Rows) -> Vec<Vec<f64>> {
        self.model.features(self.index, rows)
    }

    fn landmarks(&self, _: usize, theta: &[f64], covariates: &[f64]) -> Vec<f64> {
        self.model.landmarks(self.index, theta, covariates)
    }

    fn draw(
        &self,
        _: usize,
        theta: &[f64],
        covariates: &[f64],
        rng: &mut dyn Rng,
    ) -> Option<Vec<f64>> {
        self.model.draw(self.index, theta, covariates, rng)
    }
}
