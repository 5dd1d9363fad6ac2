//! Ready analyses.
