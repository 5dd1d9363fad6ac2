//! `bayes regress`.
