//! Credible levels.

use std::{fmt, str::FromStr};

use crate::{Error, require, special};

/// The probability that an interval holds, kept together with its complement so that 5σ and beyond
/// lose no digits.
///
/// ```
/// use bayes_core::Level;
///
/// let level: Level = "2sigma".parse()?;
/// assert!((level.probability() - 0.9545).abs() < 1e-4);
/// assert_eq!("95%".parse::<Level>()?, Level::new(0.95)?);
/// # Ok::<(), bayes_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Level {
    probability: f64,
    tail: f64,
    sigmas: f64,
}

impl Level {
    /// Returns the level that holds `probability`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 < probability < 1`.
    pub fn new(probability: f64) -> Result<Self, Error> {
        let rule = "between 0 and 1, as in 0.95, or have a unit, as in 95% or 2sigma";
        require::that(probability > 0.0 && probability < 1.0, "a level", rule, probability)?;
        Ok(Self::from_parts(probability, 1.0 - probability))
    }

    /// Returns the level that leaves out `tail`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0 < tail < 1`.
    pub fn from_tail(tail: f64) -> Result<Self, Error> {
        require::that(tail > 0.0 && tail < 1.0, "a level's tail", "between 0 and 1", tail)?;
        Ok(Self::from_parts(1.0 - tail, tail))
    }

    /// Returns the probability within `sigmas` standard deviations of a normal mean.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0.001 ≤ sigmas ≤ 37`.
    pub fn from_sigmas(sigmas: f64) -> Result<Self, Error> {
        require::that(
            (1e-3..=37.0).contains(&sigmas),
            "a level in sigmas",
            "from 0.001 to 37",
            sigmas,
        )?;
        Self::from_tail(2.0 * special::normal_cdf(-sigmas))
    }

    fn from_parts(probability: f64, tail: f64) -> Self {
        Self { probability, tail, sigmas: -special::normal_quantile(0.5 * tail) }
    }

    /// Returns the probability inside the interval.
    pub fn probability(self) -> f64 {
        self.probability
    }

    /// Returns the probability outside the interval.
    pub fn tail(self) -> f64 {
        self.tail
    }

    /// Returns the half-width, in standard deviations, of a normal interval at this level.
    pub fn sigmas(self) -> f64 {
        self.sigmas
    }
}

impl FromStr for Level {
    type Err = Error;

    /// Reads `0.95`, `95%` or `2sigma`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |digits: &str| {
            digits.parse::<f64>().map_err(|_| Error::Syntax {
                text: text.into(),
                reason: "write a level as 0.95, 95% or 2sigma".into(),
            })
        };
        let lower = text.trim().to_lowercase();
        if let Some(sigmas) = ["sigma", "σ"].iter().find_map(|unit| lower.strip_suffix(unit)) {
            Self::from_sigmas(number(sigmas.trim())?)
        } else if let Some(percent) = lower.strip_suffix('%') {
            // Shifting the decimal point in the text rounds once; dividing would round twice.
            Self::new(number(&format!("{}e-2", percent.trim()))?)
        } else {
            Self::new(number(&lower)?)
        }
    }
}

impl fmt::Display for Level {
    /// Writes a percentage, with three digits of the part left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = (-self.tail.min(self.probability).log10()).ceil().max(2.0) as usize;
        if decimals > 12 {
            return f.pad(&format!("100% − {:.1e}", self.tail));
        }
        let percent = format!("{:.decimals$}", 100.0 * self.probability);
        f.pad(&format!("{}%", percent.trim_end_matches('0').trim_end_matches('.')))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_each_form() {
        for (text, shown) in
            [("0.9", "90%"), ("99.7 %", "99.7%"), ("1sigma", "68.27%"), ("5σ", "99.9999427%")]
        {
            assert_eq!(text.parse::<Level>().unwrap().to_string(), shown);
        }
        let tail = "8sigma".parse::<Level>().unwrap().tail();
        assert!((tail / 1.244_192_114_854_357e-15 - 1.0).abs() < 1e-12);
    }

    #[test]
    fn refuses_what_is_no_probability() {
        for text in ["95", "0", "100%", "nan", "-1sigma", "high"] {
            assert!(text.parse::<Level>().unwrap_err().to_string().contains("level"), "{text}");
        }
    }
}
