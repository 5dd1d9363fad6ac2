//! `bayes model` and `prior`.
