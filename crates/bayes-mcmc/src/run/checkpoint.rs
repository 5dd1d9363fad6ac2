//! The whole state of a run, in a form that can be stored.

use std::{fs, path::Path};

use bayes_core::{files::Staged, random::Stream};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Error,
    density::{Density, Incident},
    kernel::{Ending, Transition, Tuning},
    modes::Peak,
    warmup::Attempt,
};

/// The format that this release writes. It reads every format up to this one.
const VERSION: u32 = 1;

/// A run, paused. [`Sampler::resume`](crate::Sampler::resume) takes it to the same draws, bit for
/// bit, as if it had never stopped.
///
/// `S` is the state of one chain: its position, or the state of a [`Gibbs`](crate::Gibbs) sampler.
/// Any serde format that keeps every bit of an `f64` will do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint<S = Vec<f64>> {
    version: Version,
    pub(crate) names: Vec<String>,
    pub(crate) attempt: Attempt,
    /// The draws that each chain must have at the next review; 0 until the warm-up is over.
    pub(crate) goal: usize,
    /// The modes that matter, if there are several.
    pub(crate) peaks: Vec<Peak>,
    pub(crate) chains: Vec<Chain<S>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[repr(align(128))] // Threads write to neighbouring chains, which must not share a cache line.
pub struct Chain<S> {
    pub(crate) state: S,
    pub(crate) rng: Stream,
    /// One for each kernel that moves the chain; none before the first warm-up.
    pub(crate) tunings: Vec<Tuning>,
    pub(crate) log: Log,
}

/// What a chain has done since its warm-up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Log {
    #[serde(with = "bits")]
    pub rows: Vec<f64>,
    pub evaluations: u64,
    pub incident: Option<Incident>,
    /// The mode that the chain is in, and how often it has entered each from another.
    pub mode: Option<usize>,
    pub entries: Vec<usize>,
}

impl Log {
    #[inline]
    pub fn note(&mut self, transition: &Transition, density: &mut Density) {
        self.evaluations += transition.evaluations as u64;
        if transition.ending == Ending::Failed && self.incident.is_none() {
            self.incident = density.incident.take();
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let later = || format!("checkpoint format {version} needs a later release of bayes-mcmc");
        (version <= VERSION).then_some(Self(version)).ok_or_else(later)
    }
}

impl<S> Checkpoint<S> {
    pub(crate) fn new(names: Vec<String>, chains: Vec<Chain<S>>) -> Self {
        let (version, attempt) = (Version(VERSION), Attempt::default());
        Self { version, names, attempt, goal: 0, peaks: Vec::new(), chains }
    }

    /// Writes the checkpoint as JSON. A failure leaves any earlier file as it was.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error>
    where
        S: Serialize,
    {
        let path = path.as_ref();
        let staged = Staged::write(path, |out| Ok(serde_json::to_writer(out, self)?));
        staged.and_then(Staged::commit).map_err(|error| Error::file(path, error))
    }

    /// Reads what [`save`](Self::save) wrote, in this or any earlier release.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if the file is unreadable, or is not such a checkpoint.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error>
    where
        S: DeserializeOwned,
    {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(|error| Error::file(path, error))?;
        serde_json::from_slice(&bytes).map_err(|error| Error::file(path, error))
    }
}

/// Numbers stored as their bits, since JSON has no NaN or infinity.
pub(crate) mod bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().map(|value| value.to_bits()))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        Ok(Vec::<u64>::deserialize(deserializer)?.into_iter().map(f64::from_bits).collect())
    }
}
