//! Sufficient statistics.
