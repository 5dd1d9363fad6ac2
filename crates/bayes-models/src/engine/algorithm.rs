//! The choice between integrating and sampling.

use std::str::FromStr;

use crate::Error;

/// How a posterior is computed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Quadrature for one or two parameters, and for three on few data; beyond that, the sampler that
    /// does best in warm-up.
    #[default]
    Auto,
    /// Adaptive quadrature, for up to three parameters.
    Quadrature,
    /// The No-U-Turn sampler.
    Nuts,
    /// Random-walk Metropolis, which needs no smoothness.
    Metropolis,
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "quadrature" => Ok(Self::Quadrature),
            "nuts" => Ok(Self::Nuts),
            "metropolis" => Ok(Self::Metropolis),
            _ => Err(Error::Input(format!(
                "there is no method `{text}`; choose from auto, quadrature, nuts, metropolis"
            ))),
        }
    }
}
