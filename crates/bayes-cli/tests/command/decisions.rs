//! `bayes decide` and `roc`.
