//! The priors that a model file states.

use bayes_core::{
    Fault, Interval,
    autodiff::chain,
    dist::{Family, MAX_ARGUMENTS},
    model::{Mass, Stated, StatedPrior},
};

use super::{
    Stop, circular,
    item::Item,
    reader::{Access, Reader},
};
use crate::{
    error::Mistake,
    graph::{Graph, Id, ln_pdf},
    program::Program,
};

impl Reader<'_> {
    /// Reads the `prior` of each parameter that has one.
    pub fn priors(&mut self, items: &[Option<Item>]) -> Result<StatedPrior, Stop> {
        let mut prior = StatedPrior::new(&self.space);
        let mut needs = vec![Vec::new(); items.len()];
        for (position, item) in items.iter().enumerate() {
            let Some(item) = *item else { continue };
            let stated = match item.table() {
                Some(fields) => self.free_prior(item, &fields, position)?,
                None => self.named_prior(item, position, &mut needs[position])?,
            };
            prior =
                prior.with(&self.space.names()[position], stated).map_err(|error| {
                    match error.fault() {
                        Fault::Input => item.refuse(error.to_string()).into(),
                        Fault::Untrustworthy => Stop::Model(error),
                    }
                })?;
        }
        match circular(&needs)
            .and_then(|position| Some((items[position]?, &self.space.names()[position])))
        {
            Some((item, name)) => {
                Err(item.refuse(format!("the prior of `{name}` depends on `{name}` itself")).into())
            }
            None => Ok(prior),
        }
    }

    fn free_prior(
        &mut self,
        item: Item,
        fields: &[Item],
        position: usize,
    ) -> Result<Stated, Mistake> {
        let [Some(density)] = Item::pick(fields, ["density"])? else {
            return Err(item.refuse("write a free prior as { density = \"…\" }"));
        };
        let text = density.quoted("a formula")?;
        let density = self.formula(&text, Access::Nothing)?;
        let ln_density = self.graph.logarithm(density, &self.unsigned);
        let (program, parameters) =
            (Program::new(&self.graph, &[], &[ln_density]), self.graph.parameters(&[density]));
        if parameters.iter().any(|&other| other != position) {
            let ln_density = move |theta: &[f64], gradient: Option<&mut [f64]>| {
                program.single(theta, &[], gradient)
            };
            return Ok(Stated::conditional(text.text, Mass::Improper, ln_density));
        }
        let program = program.of_one_parameter();
        Ok(Stated::density(text.text, move |x| {
            let mut slope = [0.0];
            (program.single(&[x], &[], Some(&mut slope)), slope[0])
        }))
    }

    /// Reads `flat` or a distribution, and lists in `needs` the parameters that it is given.
    fn named_prior(
        &mut self,
        item: Item,
        position: usize,
        needs: &mut Vec<usize>,
    ) -> Result<Stated, Mistake> {
        let text = item.quoted("`flat` or a distribution")?;
        match &*text.text.trim().to_lowercase() {
            "flat" => return Ok(Stated::flat()),
            "reference" | "jeffreys" | "matching" => {
                return Err(item.refuse("leave `prior` out to have it derived from the model"));
            }
            _ => {}
        }
        let (family, arguments) = self.distribution(&text, Access::Nothing)?;
        if family.is_discrete() {
            return Err(item.refuse(format!(
                "`{family}` is for whole numbers, but a parameter is continuous"
            )));
        }
        let numbers: Option<Vec<f64>> = arguments.iter().map(|&id| self.graph.value(id)).collect();
        if let Some(numbers) = numbers {
            let distribution =
                family.distribution(&numbers).map_err(|error| item.refuse(error.to_string()))?;
            let bulk = Interval::new(distribution.quantile(0.02), distribution.quantile(0.98));
            let choices =
                [bulk, distribution.support()].map(|it| it.intersect(self.typical[position]));
            self.typical[position] = choices[usize::from(choices[0].is_empty())];
            return Ok(Stated::distribution(text.text, distribution));
        }
        *needs = self.graph.parameters(&arguments);
        let given = Conditional::new(
            &self.graph,
            family,
            &arguments,
            position,
            self.space.ranges()[position],
        );
        Ok(Stated::conditional(text.text, Mass::Normalised, move |theta, gradient| {
            given.ln_density(theta, gradient)
        }))
    }
}

/// A distribution whose arguments depend on other parameters, as in a hierarchical model.
struct Conditional {
    family: Family,
    arguments: Program,
    position: usize,
    /// The parameter's range, if that can cut the distribution.
    cut: Option<Interval>,
}

impl Conditional {
    fn new(
        graph: &Graph,
        family: Family,
        arguments: &[Id],
        position: usize,
        range: Interval,
    ) -> Self {
        let widest = Graph::support(family);
        let cut = (widest.intersect(range) != widest).then_some(range);
        Self { family, arguments: Program::new(graph, &[], arguments), position, cut }
    }

    fn ln_density(&self, theta: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        let (x, count) = (theta[self.position], self.family.arguments().len());
        let gather = |outputs: &[&[f64]]| -> [f64; MAX_ARGUMENTS] {
            std::array::from_fn(|k| outputs.get(k).map_or(0.0, |output| output[0]))
        };
        let (mut arguments, mut slope) = ([0.0; MAX_ARGUMENTS], 0.0);
        match gradient {
            None => {
                self.arguments.values(theta, &[], &mut |_, outputs| arguments = gather(outputs))
            }
            Some(gradient) => {
                let mut weigh = |_, outputs: &[&[f64]], weights: &mut [&mut [f64]]| {
                    arguments = gather(outputs);
                    let score = self.family.score(x, &arguments[..count]);
                    slope = score.x;
                    for (k, weight) in weights.iter_mut().enumerate() {
                        weight[0] = score.arguments[k] - self.ln_kept_slope(arguments, k);
                    }
                };
                self.arguments.pull_back(theta, &[], &mut weigh, gradient);
                gradient[self.position] += slope;
            }
        }
        match (ln_pdf(self.family, x, &arguments), self.ln_kept(&arguments)) {
            (ln, ln_kept) if ln_kept.is_finite() => ln - ln_kept,
            (ln, _) => ln + f64::NEG_INFINITY,
        }
    }

    /// Returns the logarithm of the mass within the parameter's range.
    fn ln_kept(&self, arguments: &[f64]) -> f64 {
        let Some(Interval { low, high }) = self.cut else { return 0.0 };
        let arguments = &arguments[..self.family.arguments().len()];
        match self.family.distribution(arguments) {
            Ok(_) if high == f64::INFINITY => self.family.ln_sf(low, arguments),
            Ok(distribution) => distribution.mass(Interval::new(low, high)).ln(),
            Err(_) => f64::NAN,
        }
    }

    /// Returns the derivative of [`ln_kept`](Self::ln_kept) in argument `k`.
    fn ln_kept_slope(&self, arguments: [f64; MAX_ARGUMENTS], k: usize) -> f64 {
        let Some(range) = self.cut else { return 0.0 };
        let (ln_kept, own) =
            (self.ln_kept(&arguments), &arguments[..self.family.arguments().len()]);
        let beyond = |end: f64| {
            let share = (self.family.ln_sf(end, own) - ln_kept).exp();
            if end.is_finite() {
                chain(share, self.family.ln_sf_score(end, own).arguments[k])
            } else {
                0.0
            }
        };
        Some(beyond(range.low) - beyond(range.high))
            .filter(|slope| slope.is_finite())
            .unwrap_or(0.0)
    }
}
