//! The hierarchical module.
