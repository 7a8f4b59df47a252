//! Numbers as people read them.

use xhprof_profile::{Metric, Unit};

/// A cost in its metric's unit: `1,204`, `3.20 ms`, `1.50 MiB`.
pub fn amount(metric: Metric, value: f64) -> String {
    match metric.unit() {
        Unit::Count => count(value),
        Unit::Nanoseconds => duration(value),
        Unit::Bytes => bytes(value),
    }
}

pub fn duration(nanoseconds: f64) -> String {
    scaled(nanoseconds, 1000.0, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: f64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

/// Without decimals where it has none, as a setting is written: `64 MiB`.
pub fn round_bytes(number: u64) -> String {
    bytes(number as f64).replace(".00 ", " ").replace(".0 ", " ")
}

/// Three digits, in the unit that needs no more.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let number = match value.abs() {
        size if unit == 0 || size >= 99.95 => count(value.round()),
        9.995.. => fixed(value, 1),
        _ => fixed(value, 2),
    };
    format!("{number} {}", units[unit])
}

/// A half rounds away from zero, as it does in the viewer's page.
fn fixed(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    format!("{:.decimals$}", (value * scale).round() / scale)
}

/// With thousands separators. A small mean keeps one decimal.
pub fn count(value: f64) -> String {
    if value.abs() < 100.0 && value.fract() != 0.0 {
        return fixed(value, 1);
    }
    let digits = format!("{:.0}", value.abs().round());
    let mut text = String::from(if value < 0.0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 run`, `1,200 runs`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as f64), if number == 1 { "" } else { "s" })
}

pub fn percent(share: f64) -> String {
    if share >= 0.9995 {
        format!("{}%", count((share * 100.0).round()))
    } else {
        fixed(share * 100.0, 1) + "%"
    }
}

/// Says that a metric is missing, and how to get it.
pub fn not_measured(metric: Metric) -> String {
    let remedy = match metric {
        Metric::Calls => "only the hierarchical mode counts them",
        Metric::Wall => "the profiler that wrote it left it out",
        Metric::Cpu => "record with `xhprof run --cpu` or XHPROF_FLAGS_CPU",
        Metric::Memory | Metric::Peak => "record with a plain `xhprof run` or XHPROF_FLAGS_MEMORY",
        Metric::Allocated | Metric::Live | Metric::PeakLive => {
            "record with `xhprof run --heap` or XHPROF_FLAGS_HEAP"
        }
    };
    format!(
        "the profile has no {}; {remedy}",
        if matches!(metric, Metric::Memory | Metric::Peak) {
            "memory by function"
        } else {
            metric.title()
        }
    )
}

/// With its sign, as a change.
pub fn signed(text: String) -> String {
    if text.starts_with('-') { text } else { format!("+{text}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_have_three_digits_and_roll_over_to_the_next_unit() {
        let durations = [0.0, 999.0, 999_499.0, 999_500.0, 9_995_100.0, -12_340_000.0, 5e12];
        assert_eq!(
            durations.map(duration),
            ["0 ns", "999 ns", "999 µs", "1.00 ms", "10.0 ms", "-12.3 ms", "5,000 s"]
        );
        assert_eq!([9625.0, -9625.0].map(duration), ["9.63 µs", "-9.63 µs"]);
        assert_eq!([512.0, 1536.0, -3_145_728.0].map(bytes), ["512 B", "1.50 KiB", "-3.00 MiB"]);
        assert_eq!(
            [0.0, 2.5, -1234.0, 1_000_000.0].map(count),
            ["0", "2.5", "-1,234", "1,000,000"]
        );
    }
}
