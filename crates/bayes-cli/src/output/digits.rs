//! Writes numbers with only the digits that mean something.

/// Writes `value` down to the second significant digit of its uncertainty `scale`.
pub fn rounded(value: f64, scale: f64) -> String {
    if !(scale > 0.0 && scale.is_finite()) {
        return significant(value, 6);
    }
    to_place(value, exponent(scale, 2) - 1)
}

/// Writes `value` with `count` significant digits.
pub fn significant(value: f64, count: i32) -> String {
    if value.fract() == 0.0 && value.abs() < 1e7 {
        return format!("{}", value + 0.0);
    }
    to_place(value, exponent(value, count) + 1 - count)
}

/// Writes `value ± error`, with a common power of ten if they need one.
pub fn plus_minus(value: f64, error: f64) -> String {
    if !(error > 0.0 && error.is_finite() && value.is_finite()) {
        return format!("{} ± {}", significant(value, 6), significant(error, 2));
    }
    let place = exponent(error, 2) - 1;
    let power = exponent(value.abs().max(error), 17);
    if is_plain(power, place) {
        return format!("{} ± {}", fixed(value, place), fixed(error, place));
    }
    let [value, error] = [value, error].map(|number| fixed(shifted(number, power), place - power));
    format!("({value} ± {error})e{power}")
}

/// Writes a probability, with the digits of whichever of it and its `complement` is small.
pub fn probability(value: f64, complement: f64) -> String {
    match complement {
        0.0 => "1".into(),
        ..1e-6 => format!("1 − {}", significant(complement, 2)),
        ..0.01 => to_place(value, exponent(complement, 2) - 1),
        _ => significant(value, 3),
    }
}

/// Writes `value` down to the digit that is worth `10^place`.
pub fn to_place(value: f64, place: i32) -> String {
    if !value.is_finite() {
        return if value.is_nan() {
            "–"
        } else if value > 0.0 {
            "∞"
        } else {
            "-∞"
        }
        .into();
    }
    let count = (exponent(value, 17) + 1 - place).clamp(1, 17);
    let power = exponent(value, count).max(place);
    let place = place.max(power - 16);
    if value == 0.0 {
        "0".into()
    } else if is_plain(power, place) {
        fixed(value, place)
    } else {
        format!("{}e{power}", fixed(shifted(value, power), place - power))
    }
}

fn is_plain(power: i32, place: i32) -> bool {
    (-4..7).contains(&power) || power > 0 && place <= 0
}

fn fixed(value: f64, place: i32) -> String {
    let text = format!("{value:.*}", (-place).clamp(0, 25) as usize);
    let is_zero = !text.contains(|digit| ('1'..='9').contains(&digit));
    if is_zero { text.trim_start_matches('-').into() } else { text }
}

/// Returns the power of ten of the first digit of `value`, once it is rounded to `count` digits.
pub fn exponent(value: f64, count: i32) -> i32 {
    // Rounding can carry into the next power only near one, where the digits themselves decide.
    let log = value.abs().log10();
    if (1e-9..0.97).contains(&(log - log.floor())) {
        return log.floor() as i32;
    }
    let text = format!("{value:.*e}", count.max(1) as usize - 1);
    text.rsplit('e').next().and_then(|power| power.parse().ok()).unwrap_or(0)
}

/// Returns `value / 10^power`, rounded once and safe at the ends of the range of `f64`.
pub fn shifted(value: f64, power: i32) -> f64 {
    let text = format!("{value:e}");
    let (mantissa, own) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{mantissa}e{}", own.parse().unwrap_or(0) - power).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_sets_the_digits_at_any_magnitude() {
        assert_eq!(plus_minus(0.956_195, 0.004_502), "0.9562 ± 0.0045");
        assert_eq!(plus_minus(1.000_002_1, 4e-7), "1.00000210 ± 0.00000040");
        assert_eq!(plus_minus(3e-9, 1.234e-10), "(3.00 ± 0.12)e-9");
        assert_eq!(plus_minus(-3.172e300, 3.4e299), "(-3.17 ± 0.34)e300");
        assert_eq!(plus_minus(20_000_000.4, 4472.0), "(2.00000 ± 0.00045)e7");
        assert_eq!(plus_minus(-0.001, 0.996), "0.0 ± 1.0");
        assert_eq!(significant(9.99e-20, 2), "1.0e-19");
    }

    #[test]
    fn a_probability_near_one_shows_its_complement() {
        assert_eq!(probability(0.8812, 0.1188), "0.881");
        assert_eq!(probability(0.999_93, 7e-5), "0.999930");
        assert_eq!(probability(1.0, 2.9e-17), "1 − 2.9e-17");
        assert_eq!(probability(2.871e-7, 1.0), "2.87e-7");
    }
}
