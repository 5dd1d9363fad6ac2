//! Models and priors.
