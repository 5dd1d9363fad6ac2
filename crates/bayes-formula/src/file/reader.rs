//! The sections of a model file, and the names that they define.

use std::collections::HashMap;

use bayes_core::{Interval, Space, dist::Family, model::Data};
use toml::de::DeTable;

use super::{
    ModelFile, Read, Stop,
    item::{Item, Text},
};
use crate::{
    Error, Formula,
    error::{Mistake, suggestion},
    graph::{Graph, Id},
    parser::Parser,
    program::Program,
};

/// The newest version of the format.
const VERSION: f64 = 1.0;

/// The data that a formula may read, beside numbers that are not observed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Nothing,
    ObservedNumbers,
    Everything,
}

pub(super) struct Reader<'a> {
    pub graph: Graph,
    pub space: Space,
    /// The parameters that cannot be negative.
    pub unsigned: Vec<Id>,
    pub typical: Vec<Interval>,
    pub observed: Vec<&'a str>,
    text: &'a str,
    data: Data,
    defined: HashMap<String, Id>,
    reads: Vec<Read>,
}

impl<'a> Reader<'a> {
    pub fn read(file: &str, text: &str) -> Result<ModelFile, Error> {
        let table = DeTable::parse(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            Mistake::at(offset, format!("this is not valid TOML: {}", error.message()))
                .locate(file, text)
        })?;
        let reader = Reader {
            graph: Graph::default(),
            space: Space::new(),
            unsigned: Vec::new(),
            typical: Vec::new(),
            observed: Vec::new(),
            text,
            data: Data::new(),
            defined: HashMap::new(),
            reads: Vec::new(),
        };
        reader.sections(file, &Item::all(table.get_ref())).map_err(|stop| match stop {
            Stop::Mistake(mistake) => mistake.locate(file, text),
            Stop::Model(error) => error.into(),
        })
    }

    fn sections(mut self, file: &str, items: &[Item<'a>]) -> Result<ModelFile, Stop> {
        let version = items.iter().find(|item| item.name() == "version");
        if let Some(version) = version.filter(|version| version.number() != Some(VERSION)) {
            return Err(version
                .refuse(format!("this release reads version {VERSION} of the format"))
                .into());
        }
        let keys = ["parameters", "observations", "data", "derived", "expectations", "version"];
        let [parameters, observations, data, derived, expectations, _] = Item::pick(items, keys)?;
        let (parameters, observations) = (section(parameters)?, section(observations)?);
        let derived = section(derived)?;
        if observations.is_empty() {
            let message =
                "a model needs [observations], with an entry such as n = \"poisson(rate)\"";
            return Err(Mistake::at(0, message).into());
        }
        self.observed = observations.iter().map(|item| item.name()).collect();
        section(data)?.into_iter().try_for_each(|item| self.datum(item))?;
        for (position, &item) in parameters.iter().enumerate() {
            let id = self.graph.parameter(position);
            self.define(item, id)?;
        }
        let priors: Vec<_> =
            parameters.iter().map(|&item| self.parameter(item)).collect::<Result<_, _>>()?;
        let derived =
            derived.into_iter().map(|item| self.derived(item)).collect::<Result<_, _>>()?;
        let prior = self.priors(&priors)?;
        let expectation = |item: Item<'a>| {
            let id = self.formula(&item.key(), Access::Nothing)?;
            if !self.graph.reach(id).parameters {
                return Err(
                    item.refuse_key("an expectation must be that of a formula of the parameters")
                );
            }
            Ok((self.compile(item.name(), id), self.constant(item)?))
        };
        let expectations =
            section(expectations)?.into_iter().map(expectation).collect::<Result<_, _>>()?;
        let observations = self.observations(&observations)?;
        let names = self.names().map(String::from).collect();
        let Self { data, reads, text, typical, .. } = self;
        let (file, text) = (file.into(), text.into());
        Ok(ModelFile {
            observations,
            prior,
            typical,
            expectations,
            derived,
            data,
            reads,
            names,
            file,
            text,
        })
    }

    /// A number becomes a constant, unless it is observed, and so differs between experiments.
    fn datum(&mut self, item: Item) -> Result<(), Mistake> {
        let (name, data) = (item.name(), std::mem::take(&mut self.data));
        self.data = match item.array() {
            Some(values) => data.column(name, values?),
            None => {
                let value = self.constant(item)?;
                if !self.observed.contains(&name) {
                    self.defined.insert(name.into(), self.graph.constant(value));
                }
                data.number(name, value)
            }
        };
        Ok(())
    }

    /// Adds a parameter to the space, and returns its `prior`.
    fn parameter(&mut self, item: Item<'a>) -> Result<Option<Item<'a>>, Mistake> {
        let name = item.name();
        let fields = item.table().ok_or_else(|| {
            item.refuse(format!(
                "write a parameter as {name} = {{ min = …, max = …, prior = \"…\" }}, leaving out \
                 any of the three; a known number belongs under [data]"
            ))
        })?;
        let [min, max, prior] = Item::pick(&fields, ["min", "max", "prior"])?;
        let mut end = |item: Option<Item>, default| {
            let Some(item) = item else { return Ok(default) };
            let id = self.limit(item, Access::Nothing)?;
            let message = "a parameter's limit cannot depend on a parameter; fit their difference";
            self.graph.value(id).ok_or_else(|| item.refuse(message))
        };
        let range = Interval::new(end(min, f64::NEG_INFINITY)?, end(max, f64::INFINITY)?);
        if range.is_empty() {
            return Err(empty(item, range));
        }
        self.unsigned.extend((range.low >= 0.0).then(|| self.defined[name]));
        self.space = std::mem::take(&mut self.space).bounded(name, range.low, range.high);
        self.typical.push(range);
        Ok(prior)
    }

    fn derived(&mut self, item: Item) -> Result<(String, Formula), Mistake> {
        let text = item.quoted("a formula")?;
        let id = self.formula(&text, Access::ObservedNumbers)?;
        if !self.graph.reach(id).parameters {
            return Err(
                item.refuse("this depends on no parameter; a known number belongs under [data]")
            );
        }
        self.define(item, id)?;
        Ok((item.name().into(), self.compile(text.text, id)))
    }

    fn define(&mut self, item: Item, id: Id) -> Result<(), Mistake> {
        let name = item.name();
        if self.names().any(|taken| taken == name) || self.observed.contains(&name) {
            return Err(
                item.refuse_key(format!("the name `{name}` is used for two things; rename one"))
            );
        }
        self.defined.insert(name.into(), id);
        Ok(())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.keys().map(|name| &**name).chain(self.data.names())
    }

    /// Reads a finite number, which may be written as a formula of numbers.
    fn constant(&mut self, item: Item) -> Result<f64, Mistake> {
        let Some(text) = item.text() else { return item.finite() };
        let id = self.formula(&text, Access::Nothing)?;
        self.graph.value(id).filter(|value| value.is_finite()).map_or_else(|| item.finite(), Ok)
    }

    /// Reads a `min` or a `max`: a number or a formula.
    pub fn limit(&mut self, item: Item, access: Access) -> Result<Id, Mistake> {
        match item.number() {
            Some(value) => Ok(self.graph.constant(value)),
            None => self.formula(&item.quoted("a number, or a formula")?, access),
        }
    }

    pub fn formula(&mut self, text: &Text, access: Access) -> Result<Id, Mistake> {
        self.parse(text, access, |parser| parser.formula())
    }

    pub fn distribution(
        &mut self,
        text: &Text,
        access: Access,
    ) -> Result<(Family, Vec<Id>), Mistake> {
        self.parse(text, access, |parser| parser.distribution())
    }

    fn parse<T>(
        &mut self,
        text: &Text,
        access: Access,
        rule: impl FnOnce(&mut Parser) -> Result<T, Mistake>,
    ) -> Result<T, Mistake> {
        let file = self.text;
        let place =
            |mistake: Mistake| Mistake { offset: text.in_file(file, mistake.offset), ..mistake };
        let mut parser = Parser::new(&mut self.graph, &self.defined, text.text).map_err(place)?;
        let parsed = rule(&mut parser).map_err(place)?;
        let mentions =
            parser.mentions.into_iter().map(|(name, id, offset)| (name.to_owned(), id, offset));
        for (name, id, offset) in mentions.collect::<Vec<_>>() {
            let is_allowed = match access {
                _ if !self.graph.reach(id).data => true,
                Access::Nothing => false,
                Access::ObservedNumbers => {
                    self.data.is_number(&name) || self.defined.contains_key(&name)
                }
                Access::Everything => true,
            };
            if !is_allowed {
                return Err(place(Mistake::at(offset, self.why_not(&name))));
            }
            if self.data.is_number(&name) || !self.defined.contains_key(&name) {
                self.note_read(&name, || text.in_file(file, offset));
            }
        }
        Ok(parsed)
    }

    fn why_not(&self, name: &str) -> String {
        if self.data.is_number(name) || self.defined.contains_key(name) {
            format!("`{name}` depends on what is observed, so it cannot be used here")
        } else if self.data.get(name).is_some() || self.observed.contains(&name) {
            format!("`{name}` has a value for each row, but one number is needed here")
        } else {
            let hint = suggestion(name, self.names());
            format!(
                "`{name}` is not a parameter, a number under [data] or an earlier derived quantity{hint}"
            )
        }
    }

    /// Records that the data must hold `name`.
    pub fn note_read(&mut self, name: &str, offset: impl FnOnce() -> usize) {
        if self.reads.iter().all(|read| read.name != name) {
            let is_observed = self.observed.contains(&name);
            self.reads.push(Read { name: name.into(), offset: offset(), is_observed });
        }
    }

    /// Compiles a formula that reads no data but single numbers.
    pub fn compile(&self, text: &str, id: Id) -> Formula {
        let (inputs, names): (Vec<_>, Vec<_>) = self.graph.data(&[id]).into_iter().unzip();
        let numbers =
            names.into_iter().filter_map(|name| self.data.get(name)).flatten().copied().collect();
        Formula::new(
            text,
            Program::new(&self.graph, &inputs, &[id]),
            numbers,
            self.graph.parameters(&[id]),
        )
    }
}

fn section(item: Option<Item>) -> Result<Vec<Item>, Mistake> {
    let Some(item) = item else { return Ok(Vec::new()) };
    item.table().ok_or_else(|| item.refuse_key(format!("write this as a table: [{}]", item.name())))
}

pub(super) fn empty(item: Item, Interval { low, high }: Interval) -> Mistake {
    item.refuse(format!(
        "`{}` has no values between its min, {low}, and its max, {high}",
        item.name()
    ))
}
