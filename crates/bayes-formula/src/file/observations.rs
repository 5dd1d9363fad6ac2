//! The `[observations]` of a model file.

use bayes_core::{
    Interval,
    autodiff::Unary,
    dist::Family,
    model::{Support, Term},
};

use super::{
    circular,
    item::Item,
    reader::{Access, Reader, empty},
};
use crate::{
    error::Mistake,
    graph::{Graph, Id},
    model::Observation,
    program::Program,
};

/// A term without its covariates, its outputs, and its landmarks.
type Parts = (Term, Vec<Id>, Vec<Id>);

impl Reader<'_> {
    pub fn observations(&mut self, items: &[Item]) -> Result<Vec<Observation>, Mistake> {
        for item in items {
            self.note_read(item.name(), || item.key().span.start);
        }
        let observations: Vec<_> =
            items.iter().map(|&item| self.observation(item)).collect::<Result<_, _>>()?;
        let position = |name: &String| self.observed.iter().position(|observed| observed == name);
        let needs =
            observations.iter().map(|it| it.term.covariates.iter().filter_map(position).collect());
        match circular(&needs.collect::<Vec<_>>()).map(|index| items[index]) {
            Some(item) => Err(item.refuse_key(format!(
                "`{}` depends on an observation that depends on it, so they have no joint distribution",
                item.name()
            ))),
            None => Ok(observations),
        }
    }

    fn observation(&mut self, item: Item) -> Result<Observation, Mistake> {
        let (mut term, outputs, landmarks) = match item.table() {
            None => self.named(item, item)?,
            Some(fields) => self.long_form(item, &fields)?,
        };
        let x = self.graph.datum(item.name());
        let mut inputs = vec![x];
        for (id, name) in self.graph.data(&[&*outputs, &landmarks].concat()) {
            if id != x {
                inputs.push(id);
                term = term.given([name]);
            }
        }
        Ok(Observation {
            term,
            outputs: Program::new(&self.graph, &inputs, &outputs),
            landmarks: Program::new(&self.graph, &inputs[1..], &landmarks),
        })
    }

    fn long_form(&mut self, item: Item, fields: &[Item]) -> Result<Parts, Mistake> {
        let keys = ["distribution", "density", "mass", "intensity", "min", "max", "censored"];
        let [laws @ .., min, max, censored] = Item::pick(fields, keys)?;
        let [law] = laws.into_iter().flatten().collect::<Vec<_>>()[..] else {
            return Err(
                item.refuse("give one of `distribution`, `density`, `mass` and `intensity`")
            );
        };
        let (mut term, outputs, landmarks) = match (law.name(), min.or(max)) {
            ("distribution", None) => self.named(item, law)?,
            _ => self.free(item, law, [min, max])?,
        };
        if let Some(censored) = censored {
            if law.name() == "intensity" {
                return Err(censored.refuse_key("the events of an intensity cannot be censored"));
            }
            let column = censored.quoted("the name of a column")?;
            self.note_read(column.text.trim_matches('`'), || column.span.start + 1);
            term = term.censored_by(column.text.trim_matches('`'));
        }
        Ok((term, outputs, landmarks))
    }

    fn named(&mut self, item: Item, law: Item) -> Result<Parts, Mistake> {
        let (family, mut outputs) = self.family(item, law)?;
        let mut term = Term::family(item.name(), family);
        let last = outputs.len() - 1;
        let linked = match family {
            Family::Poisson => self.graph.inside(Unary::Exp, outputs[last]),
            Family::Binomial | Family::Bernoulli => {
                self.graph.inside(Unary::Logistic, outputs[last])
            }
            Family::NegativeBinomial => self.graph.log_odds(outputs[last]),
            _ => None,
        };
        if let Some(linked) = linked {
            (outputs[last], term) = (linked, term.linked());
        }
        Ok((term, outputs, Vec::new()))
    }

    fn family(&mut self, item: Item, law: Item) -> Result<(Family, Vec<Id>), Mistake> {
        let (family, arguments) =
            self.distribution(&law.quoted("a distribution")?, Access::Everything)?;
        self.refuse_own_value(item, law, &arguments)?;
        Ok((family, arguments))
    }

    /// Reads a law that is normalised numerically: a formula, or a distribution cut to `limits`.
    fn free(&mut self, item: Item, law: Item, limits: [Option<Item>; 2]) -> Result<Parts, Mistake> {
        let x = self.graph.datum(item.name());
        let (density, widest, whole) = if law.name() == "distribution" {
            let (family, arguments) = self.family(item, law)?;
            let moves = |(argument, &id): (&bayes_core::dist::Argument, &Id)| {
                argument.moves_support && self.graph.reach(id).parameters
            };
            if family.arguments().iter().zip(&arguments).any(moves) {
                return Err(law.refuse(
                    "this distribution sets its own limits; to cut it, write a `density`",
                ));
            }
            (self.graph.pdf(family, x, &arguments), Graph::support(family), family.is_discrete())
        } else {
            (
                self.formula(&law.quoted("a formula")?, Access::Everything)?,
                Interval::REAL,
                law.name() == "mass",
            )
        };
        let mut ends = [f64::NEG_INFINITY, f64::INFINITY].map(|end| self.graph.constant(end));
        let mut fixed = [widest.low, widest.high];
        for (side, limit) in limits.into_iter().enumerate() {
            let Some(limit) = limit else { continue };
            ends[side] = self.limit(limit, Access::Everything)?;
            self.refuse_own_value(item, limit, &ends[side..=side])?;
            fixed[side] = match self.graph.value(ends[side]) {
                Some(value) if value.is_nan() => {
                    return Err(limit.refuse("this limit is not a number"));
                }
                value => value.unwrap_or(fixed[side]),
            };
        }
        let range = widest.intersect(Interval::new(fixed[0], fixed[1]));
        if if whole { range.low.ceil() > range.high.floor() } else { range.is_empty() } {
            return Err(empty(item, range));
        }
        let mut term = match law.name() {
            "intensity" => Term::intensity(item.name(), Support { range, whole }),
            _ => Term::density(item.name(), Support { range, whole }),
        };
        let unsigned: Vec<_> =
            self.unsigned.iter().copied().chain((range.low >= 0.0).then_some(x)).collect();
        let mut outputs = vec![self.graph.logarithm(density, &unsigned)];
        if ends.iter().any(|&end| self.graph.value(end).is_none()) {
            outputs.extend(ends);
            term = term.with_limits();
        }
        Ok((term, outputs, self.graph.landmarks(density, x)))
    }

    fn refuse_own_value(&self, item: Item, field: Item, formulas: &[Id]) -> Result<(), Mistake> {
        let name = item.name();
        if self.graph.data(formulas).iter().any(|datum| datum.1 == name) {
            return Err(
                field.refuse(format!("this describes `{name}`, so it cannot depend on `{name}`"))
            );
        }
        Ok(())
    }
}
