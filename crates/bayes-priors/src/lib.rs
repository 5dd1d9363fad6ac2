//! Objective priors, derived from a model.
