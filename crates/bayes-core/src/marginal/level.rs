//! Credible levels.

use std::{fmt, str::FromStr};

use crate::{Error, require, special};

/// The least level. Below it the ends of an interval are lost in the rounding of their tails.
const LEAST: f64 = 1e-4;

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
    /// 68.27%, which one standard deviation either side of a normal mean holds.
    pub const ONE_SIGMA: Self =
        Self { probability: 0.682_689_492_137_085_9, tail: 0.317_310_507_862_914_1, sigmas: 1.0 };
    /// 95%.
    pub const NINETY_FIVE: Self =
        Self { probability: 0.95, tail: 0.05, sigmas: 1.959_963_984_540_054 };

    /// Returns the level that holds `probability`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `0.0001 ≤ probability < 1`.
    pub fn new(probability: f64) -> Result<Self, Error> {
        let rule = "from 0.0001 to below 1, as in 0.95, or have a unit, as in 95% or 2sigma";
        require::that((LEAST..1.0).contains(&probability), "a level", rule, probability)?;
        Ok(Self::from_parts(probability, 1.0 - probability))
    }

    /// Returns the level that leaves out `tail`.
    ///
    /// # Errors
    ///
    /// [`Error::Value`] unless `1e-300 ≤ tail ≤ 0.9999`.
    pub fn from_tail(tail: f64) -> Result<Self, Error> {
        let is_valid = (1e-300..=1.0 - LEAST).contains(&tail);
        require::that(is_valid, "a level's tail", "from 1e-300 to 0.9999", tail)?;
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

    /// Returns the number of independent draws of which 20 lie outside an interval at this level.
    /// Those place the ends of a normal one to about 0.1σ; with fewer, they come out too close.
    pub fn least_draws(self) -> f64 {
        (20.0 / self.tail).round()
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
        if let Some(sigmas) =
            ["sigmas", "sigma", "σ"].iter().find_map(|unit| lower.strip_suffix(unit))
        {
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
        for text in ["95", "0", "1e-20", "100%", "nan", "-1sigma", "high"] {
            assert!(text.parse::<Level>().unwrap_err().to_string().contains("level"), "{text}");
        }
    }

    #[test]
    fn the_constants_are_the_levels_that_they_name() {
        for (constant, text) in [(Level::ONE_SIGMA, "1sigma"), (Level::NINETY_FIVE, "95%")] {
            let level: Level = text.parse().unwrap();
            let parts = |it: Level| [it.probability, it.tail, it.sigmas];
            assert!(parts(constant).iter().zip(parts(level)).all(|(a, b)| (a - b).abs() < 1e-15));
        }
    }
}
