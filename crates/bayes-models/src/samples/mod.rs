//! The samples module.
