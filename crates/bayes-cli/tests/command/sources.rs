//! `bayes onoff`, `fraction` and `charge`.
