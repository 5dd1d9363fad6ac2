//! `bayes unfold` and `anisotropy`.
