//! Sampling targets.
