//! A part of a study, as a file, and the joining of parts.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Coverage, Plan, tally::Outcome};
use crate::Error;

const FORMAT: &str = "bayes coverage shard";
const VERSION: u32 = 1;
/// The shards that a message lists.
const LISTED: usize = 20;

/// The outcomes of some of a study's experiments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    #[serde(flatten)]
    header: Header,
    plan: Plan,
    number: usize,
    parts: usize,
    outcomes: Vec<Outcome>,
    /// What messages call it.
    #[serde(skip)]
    name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

/// The experiments, numbered from 0, of part `number`, from 1.
pub(super) fn experiments(total: usize, number: usize, parts: usize) -> Range<usize> {
    let boundary = |part: usize| (total as u128 * part as u128 / parts as u128) as usize;
    boundary(number - 1)..boundary(number)
}

impl Shard {
    pub(super) fn new(plan: Plan, number: usize, parts: usize, outcomes: Vec<Outcome>) -> Self {
        let header = Header { format: FORMAT.into(), version: VERSION };
        Self { header, plan, number, parts, outcomes, name: format!("shard {number}/{parts}") }
    }

    /// Returns the shard as one line of JSON, with every digit.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a shard has only names and finite numbers") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote. `name`, such as the file's, is for messages.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for text that is no whole shard, or is of a later version.
    pub fn from_json(name: &str, text: &str) -> Result<Self, Error> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::Input(format!("{name} is not a whole coverage shard ({cause}); run it again"))
        };
        let header: Header = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if header.format != FORMAT || header.version != VERSION {
            let Header { format, version } = header;
            return Err(Error::Input(format!(
                "{name} is a `{format}` of version {version}, but this program reads a `{FORMAT}` of version {VERSION}"
            )));
        }
        let shard: Self = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        let size = shard.plan.truth.len() * shard.plan.levels.len();
        let is_whole = (1..=shard.parts).contains(&shard.number)
            && shard.parts <= shard.plan.experiments
            && shard.outcomes.len()
                == experiments(shard.plan.experiments, shard.number, shard.parts).len()
            && shard
                .outcomes
                .iter()
                .all(|outcome| !matches!(outcome, Outcome::Found(found) if found.len() != size));
        if is_whole {
            Ok(Self { name: name.into(), ..shard })
        } else {
            Err(damaged(&"its outcomes do not match its plan"))
        }
    }

    /// Joins all the shards of one study, given in any order.
    ///
    /// # Errors
    ///
    /// [`Error::Input`], naming them, for shards that are missing, repeated or of different studies;
    /// [`Error::Unidentified`] if every experiment failed.
    pub fn merge(mut shards: Vec<Self>) -> Result<Coverage, Error> {
        shards.sort_by_key(|shard| shard.number);
        let first =
            shards.first().ok_or_else(|| Error::Input("there are no shards to merge".into()))?;
        if let Some((other, what)) =
            shards.iter().find_map(|other| Some((other, first.difference(other)?)))
        {
            return Err(Error::Input(format!(
                "{} and {} are of different studies: they differ in {what}",
                first.name, other.name
            )));
        }
        if let Some([one, other]) = shards.windows(2).find(|pair| pair[0].number == pair[1].number)
        {
            return Err(Error::Input(format!(
                "{} and {} are both shard {}/{}",
                one.name, other.name, one.number, one.parts
            )));
        }
        if shards.len() < first.parts {
            let missing = (1..=first.parts).filter(|&number| {
                shards.binary_search_by_key(&number, |shard| shard.number).is_err()
            });
            let listed: Vec<String> =
                missing.take(LISTED).map(|number| format!("{number}/{}", first.parts)).collect();
            return Err(Error::Input(format!(
                "{} of the shards are missing: {}",
                first.parts - shards.len(),
                listed.join(", ")
            )));
        }
        let plan = first.plan.clone();
        Coverage::of(plan, &shards.into_iter().flat_map(|shard| shard.outcomes).collect::<Vec<_>>())
    }

    fn difference<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let (mine, theirs) = (&self.plan, &other.plan);
        let unshared = |of: &'a Plan, beside: &Plan| {
            of.setup.iter().find(|note| !beside.setup.contains(note)).map(|note| note.0.as_str())
        };
        let differences = [
            (self.parts != other.parts, "the number of shards"),
            (mine.experiments != theirs.experiments, "the number of experiments"),
            (mine.seed != theirs.seed, "the seed"),
            (mine.levels != theirs.levels, "the levels"),
            (mine.truth != theirs.truth, "the true values"),
        ];
        unshared(mine, theirs)
            .or(unshared(theirs, mine))
            .or(differences.into_iter().find(|it| it.0).map(|it| it.1))
    }
}
