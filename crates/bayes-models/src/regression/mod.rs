//! The regression module.
