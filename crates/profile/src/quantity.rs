//! Numbers and times as people type them, in settings, options and budgets alike.

use std::time::Duration;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot read the number `{0}`; write as in 1500, 1,500 or 1.5")]
    Number(String),
    #[error("`{0}` needs a unit of time: us, ms, s, min, h or d")]
    Unit(String),
}

/// Separators may only group thousands, so that `1,5` is never read as 15.
pub fn number(text: &str) -> Result<f64, Error> {
    const SEPARATORS: [char; 3] = [',', '_', ' '];
    let whole = text.split('.').next().unwrap_or(text);
    let is_grouped =
        whole.split(SEPARATORS).skip(1).all(|group| group.len() == 3 && !whole.starts_with('0'));
    let number = text.replace(SEPARATORS, "").parse().ok();
    number
        .filter(|number: &f64| is_grouped && number.is_finite() && *number >= 0.0)
        .ok_or_else(|| Error::Number(text.into()))
}

/// `1.5ms`, `2 seconds` or `1h 30m`. A bare number counts in `bare_unit`, and without one only 0 may
/// be bare.
pub fn duration(text: &str, bare_unit: Option<Duration>) -> Result<Duration, Error> {
    let text = text.trim().to_lowercase();
    let needs_unit = || Error::Unit(text.clone());
    let mut nanoseconds = 0.0;
    if let Ok(bare) = number(&text) {
        let unit = bare_unit.or((bare == 0.0).then_some(Duration::ZERO)).ok_or_else(needs_unit)?;
        nanoseconds = bare * unit.as_nanos() as f64;
    } else {
        let mut rest = Some(text.as_str());
        while let Some(part) = rest {
            let (digits, tail) = split_where(part, char::is_alphabetic);
            let (unit, tail) = split_where(tail, |character| !character.is_alphabetic());
            nanoseconds += number(digits.trim())? * nanoseconds_in(unit).ok_or_else(needs_unit)?;
            rest = Some(tail).filter(|tail| !tail.is_empty());
        }
    }
    Ok(Duration::from_nanos(nanoseconds.round() as u64))
}

fn split_where(text: &str, is_end: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_end).unwrap_or(text.len()))
}

fn nanoseconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "ns" | "nsec" | "nanos" => 1.0,
        "us" | "µs" | "μs" | "usec" | "microseconds" => 1e3,
        "ms" | "msec" | "millis" | "milliseconds" => 1e6,
        "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
        "m" | "min" | "mins" | "minute" | "minutes" => 60e9,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600e9,
        "d" | "day" | "days" => 24.0 * 3600e9,
        "w" | "week" | "weeks" => 7.0 * 24.0 * 3600e9,
        "y" | "year" | "years" => 365.0 * 24.0 * 3600e9,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_time_has_many_spellings() {
        for text in ["90s", " 1.5 MIN ", "1m30s", "1m 30s", "90,000ms", "90", "9e1"] {
            let read = duration(text, Some(Duration::from_secs(1)));
            assert_eq!(read, Ok(Duration::from_secs(90)), "{text}");
        }
        assert_eq!(duration("0", None), Ok(Duration::ZERO));
        for text in ["90", "", "s", "1,5s", "-1s", "1m 30", "1 parsec", "inf"] {
            assert!(duration(text, None).is_err(), "{text}");
        }
    }
}
