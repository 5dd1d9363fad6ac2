//! Sources seen through a background or an imperfect detector. Counts need not be whole.

mod charge;
mod fold;
mod fraction;
mod information;

mod on_off;
mod over_background;

mod tagging;

pub use charge::Charge;
pub use fraction::Fraction;
pub use on_off::OnOff;
pub(crate) use over_background::OverBackground;

pub use tagging::TagRate;

#[cfg(test)]
mod derived_priors;
#[cfg(test)]
mod tests;
