//! `bayes fit`, `compare` and `correlation`.
