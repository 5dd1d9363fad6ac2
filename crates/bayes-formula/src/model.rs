//! A model file as the core sees it.

use bayes_core::{
    Space,
    model::{Law, Model, Rows, Term, Visit, Weigh},
};

use crate::{ModelFile, program::Program};

/// One entry of `[observations]`, compiled.
#[derive(Debug, Clone)]
pub(crate) struct Observation {
    pub term: Term,
    /// Reads the observed value and then the covariates.
    pub outputs: Program,
    /// Reads the covariates.
    pub landmarks: Program,
}

impl Model for ModelFile {
    fn space(&self) -> Space {
        self.prior().space().clone()
    }

    fn terms(&self) -> Vec<Term> {
        self.observations.iter().map(|observation| observation.term.clone()).collect()
    }

    fn values(&self, term: usize, theta: &[f64], rows: &Rows, visit: &mut Visit) {
        self.observations[term].outputs.values(theta, rows.columns(), visit);
    }

    fn pull_back(
        &self,
        term: usize,
        theta: &[f64],
        rows: &Rows,
        weigh: &mut Weigh,
        gradient: &mut [f64],
    ) {
        self.observations[term].outputs.pull_back(theta, rows.columns(), weigh, gradient);
    }

    fn jacobian(
        &self,
        term: usize,
        theta: &[f64],
        rows: &Rows,
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        self.observations[term].outputs.jacobian(theta, rows.columns(), values, slopes);
    }

    fn features(&self, term: usize, rows: &Rows) -> Vec<Vec<f64>> {
        self.observations[term].outputs.features(rows.columns())
    }

    fn is_linear(&self, term: usize) -> bool {
        let Observation { term, outputs, .. } = &self.observations[term];
        matches!(term.law, Law::Family(family) if family.location().is_some_and(|k| outputs.is_linear(k)))
    }

    fn landmarks(&self, term: usize, theta: &[f64], covariates: &[f64]) -> Vec<f64> {
        let program = &self.observations[term].landmarks;
        let places = program.tabulate(theta, &program.row(covariates.iter().copied()));
        places.into_iter().flatten().filter(|place| place.is_finite()).collect()
    }
}
