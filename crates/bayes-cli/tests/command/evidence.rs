//! `bayes evidence` and `coverage`.
