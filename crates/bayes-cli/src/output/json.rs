//! Posteriors as JSON: one object on one line for each.

use bayes_core::Summary;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Record, Records, SCHEMA, record::Quantity};

impl Records<'_> {
    pub fn to_json(&self) -> Vec<Vec<u8>> {
        self.in_pieces(|records| {
            let mut out = Vec::new();
            for record in records {
                serde_json::to_writer(&mut out, &Line(self, record)).expect("keys are strings");
                out.push(b'\n');
            }
            out
        })
    }
}

struct Line<'a>(&'a Records<'a>, &'a Record);

/// Keys and values, written as an object.
struct Object<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Object<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

#[derive(Serialize)]
struct WithProbabilities<'a, P> {
    #[serde(flatten)]
    summary: &'a Summary,
    probabilities: P,
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(masses) = &self.probabilities else { return self.summary.serialize(serializer) };
        let probabilities =
            Object(masses.iter().map(|(value, mass)| ((value + 0.0).to_string(), mass)));
        WithProbabilities { summary: &self.summary, probabilities }.serialize(serializer)
    }
}

impl Serialize for Line<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(all, record) = self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("schema", &SCHEMA)?;
        map.serialize_entry("analysis", all.analysis)?;
        if let Some(place) = &record.place {
            map.serialize_entry("line", &place.line)?;
            place.label.iter().try_for_each(|label| map.serialize_entry("label", label))?;
        }
        map.serialize_entry("method", &record.method)?;
        map.serialize_entry("prior", &Some(&record.prior).filter(|prior| !prior.name.is_empty()))?;
        map.serialize_entry(
            "parameters",
            &Object(record.quantities.iter().map(|it| (&it.name, it))),
        )?;
        record.details.iter().try_for_each(|(name, detail)| map.serialize_entry(name, detail))?;
        map.serialize_entry("tests", &record.tests)?;
        map.serialize_entry("checks", &record.checks)?;
        let warnings: Vec<_> = all.log.warnings.iter().chain(&record.warnings).collect();
        map.serialize_entry("warnings", &warnings)?;
        map.end()
    }
}
