//! Reproducible random streams.
//!
//! Each unit of parallel work (a chain, a block of draws, an experiment) takes the stream of its own
//! number, so that results depend on the seed and never on the number of threads.

use rand::{Rng, SeedableRng};

/// The generator behind every random result.
pub type Stream = rand_pcg::Pcg64Dxsm;

/// The seed used when the caller gives none.
pub const DEFAULT_SEED: u64 = 1;

/// Returns the stream numbered `index` of the family that `seed` selects.
///
/// ```
/// use bayes_core::random::stream;
///
/// assert_eq!(stream(7, 0), stream(7, 0));
/// assert_ne!(stream(7, 0), stream(7, 1));
/// ```
pub fn stream(seed: u64, index: u64) -> Stream {
    // PCG streams that start from related states are correlated, so both halves are scrambled.
    let key = Stream::seed_from_u64(seed).next_u64();
    let mut scrambler = Stream::seed_from_u64(key ^ index);
    let state = u128::from(scrambler.next_u64()) << 64 | u128::from(scrambler.next_u64());
    Stream::new(state, u128::from(key) << 63 ^ u128::from(index))
}
