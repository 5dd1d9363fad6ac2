//! Highest-density regions in two dimensions.
