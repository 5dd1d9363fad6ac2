//! `bayes groups`.
