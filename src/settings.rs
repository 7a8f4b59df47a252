//! The INI settings. `docs/api.md` describes them.

use std::{
    ffi::{CStr, OsStr},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    str::FromStr,
    time::Duration,
};

use xhprof_profile::{Flags, Hooks, Mode, quantity, token::PublicKey};

use crate::engine::{
    Access::{self, Anywhere, BeforeRequest, System},
    Definition, Preference, Setting, is_on,
};

const fn setting<T>(
    name: &'static CStr,
    default: &'static CStr,
    access: Access,
    parse: fn(&[u8]) -> Result<T, &'static str>,
) -> Setting<T> {
    Setting { name, default, access, parse, is_path: false }
}

pub static OUTPUT_DIR: Setting<PathBuf> = Setting {
    is_path: true,
    ..setting(c"xhprof.output_dir", c"", Anywhere, |text| match text.contains(&0) {
        true => Err("a path without NUL bytes"),
        false => Ok(OsStr::from_bytes(text).into()),
    })
};

pub static COLLECT_ADDITIONAL_INFO: Setting<bool> =
    setting(c"xhprof.collect_additional_info", c"0", Anywhere, |text| Ok(is_on(text)));

pub static SAMPLING_INTERVAL: Setting<u64> =
    setting(c"xhprof.sampling_interval", c"100000", Anywhere, |text| {
        let interval =
            integer(text).filter(|microseconds| (100..=3_600_000_000).contains(microseconds));
        interval.ok_or("a whole number of microseconds from 100 to 3600000000")
    });

pub static SAMPLING_DEPTH: Setting<u32> =
    setting(c"xhprof.sampling_depth", c"2147483647", Anywhere, |text| {
        let depth = integer(text).filter(|&frames| frames >= 1);
        depth
            .map(|frames| frames.try_into().unwrap_or(u32::MAX))
            .ok_or("a whole number of frames, at least 1")
    });

pub static HOOKS: Setting<Preference> = setting(c"xhprof.hooks", c"auto", System, |text| {
    match text.trim_ascii().to_ascii_lowercase().as_slice() {
        b"auto" => Ok(Preference::Auto),
        b"proxy" => Ok(Preference::Forced(Hooks::Proxy)),
        b"observer" => Ok(Preference::Forced(Hooks::Observer)),
        // PHP's INI parser turns a bare `none` into nothing.
        b"none" | b"" => Ok(Preference::Forced(Hooks::None)),
        _ => Err("auto, proxy, observer or none"),
    }
});

pub static AUTO_START: Setting<Option<Mode>> =
    setting(c"xhprof.auto_start", c"off", BeforeRequest, |text| {
        match text.trim_ascii().to_ascii_lowercase().as_slice() {
            b"off" | b"" | b"0" => Ok(None),
            name => (Mode::ALL.into_iter().find(|mode| mode.name().as_bytes() == name))
                .map(Some)
                .ok_or("off, hierarchical or sampled"),
        }
    });

pub static AUTO_FLAGS: Setting<Flags> =
    setting(c"xhprof.auto_flags", c"0", BeforeRequest, |text| {
        let text = text.to_ascii_lowercase();
        let mut words = text.split(|byte| b",|+ ".contains(byte)).filter(|word| !word.is_empty());
        let bits = words.try_fold(0, |bits, word| {
            match word.strip_prefix(b"xhprof_flags_").unwrap_or(word) {
                b"no_builtins" => Some(bits | Flags::NO_BUILTINS),
                b"cpu" => Some(bits | Flags::CPU),
                b"memory" => Some(bits | Flags::MEMORY),
                b"heap" => Some(bits | Flags::HEAP),
                digits => Some(bits | number::<i64>(digits)?),
            }
        });
        bits.and_then(Flags::from_bits).ok_or(
            "a list of no_builtins, cpu, memory and heap, or the sum of their values 1, 2, 4 and 8",
        )
    });

pub static AUTO_RATE: Setting<f64> = setting(c"xhprof.auto_rate", c"1", BeforeRequest, share);

pub static AUTO_HIERARCHICAL_SHARE: Setting<f64> =
    setting(c"xhprof.auto_hierarchical_share", c"0", BeforeRequest, share);

pub static AUTO_FLUSH: Setting<Option<Duration>> =
    setting(c"xhprof.auto_flush", c"0", BeforeRequest, |text| {
        const SECOND: Duration = Duration::from_secs(1);
        // PHP's INI parser turns `off` into nothing.
        let text = str::from_utf8(text).ok().map(|text| if text.is_empty() { "0" } else { text });
        (text.and_then(|text| quantity::duration(text, Some(SECOND)).ok()))
            .filter(|time| time.is_zero() || *time >= SECOND)
            .map(|time| Some(time).filter(|time| !time.is_zero()))
            .ok_or("a time of at least a second, such as 60s or 5min, or 0 for never")
    });

/// In microseconds.
pub static AUTO_MIN_DURATION: Setting<u64> =
    setting(c"xhprof.auto_min_duration", c"0", BeforeRequest, |text| {
        (str::from_utf8(text).ok())
            .and_then(|text| quantity::duration(text, Some(Duration::from_millis(1))).ok())
            .map(|time| time.as_micros() as u64)
            .ok_or("a time in milliseconds, such as 500, 500ms or 2s")
    });

pub static AUTO_MAX_SIZE: Setting<u64> =
    setting(c"xhprof.auto_max_size", c"512M", System, |text| {
        const K: f64 = 1024.0;
        let bytes = scaled(text, &[("k", K), ("m", K * K), ("g", K * K * K)]);
        bytes
            .map(|bytes| bytes.ceil() as u64)
            .ok_or("a size in bytes, such as 512M or 2G, or 0 for no cap")
    });

pub static AUTO_SAVE_ON_SIGNAL: Setting<bool> =
    setting(c"xhprof.auto_save_on_signal", c"0", System, |text| Ok(is_on(text)));

pub static TRIGGER_KEY: Setting<Option<PublicKey>> =
    setting(c"xhprof.trigger_key", c"", System, |text| {
        let key = (!text.is_empty()).then(|| PublicKey::parse(text)).transpose();
        key.map_err(|_| "the public key that `xhprof token` prints, never the secret one")
    });

pub fn definitions() -> Vec<Definition> {
    vec![
        OUTPUT_DIR.definition(),
        COLLECT_ADDITIONAL_INFO.definition(),
        SAMPLING_INTERVAL.definition(),
        SAMPLING_DEPTH.definition(),
        HOOKS.definition(),
        AUTO_START.definition(),
        AUTO_FLAGS.definition(),
        AUTO_RATE.definition(),
        AUTO_HIERARCHICAL_SHARE.definition(),
        AUTO_FLUSH.definition(),
        AUTO_MIN_DURATION.definition(),
        AUTO_MAX_SIZE.definition(),
        AUTO_SAVE_ON_SIGNAL.definition(),
        TRIGGER_KEY.definition(),
    ]
}

fn share(text: &[u8]) -> Result<f64, &'static str> {
    let share = scaled(text, &[("%", 0.01)]).filter(|&share| share <= 1.0);
    share.ok_or("a share from 0 to 1, such as 0.01 or 1%")
}

fn number<T: FromStr>(text: &[u8]) -> Option<T> {
    std::str::from_utf8(text).ok()?.trim().parse().ok()
}

/// In any way that PHP reads an integer setting, or that PECL xhprof's `phpinfo()` and manual
/// spell its default.
fn integer(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?.trim().to_ascii_lowercase();
    if text == "int_max" {
        return Some(i32::MAX as u64);
    }
    let units = [("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30), ("", 1)];
    let (text, factor) =
        units.iter().find_map(|&(unit, factor)| Some((text.strip_suffix(unit)?, factor)))?;
    let bases = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
    let (digits, base) =
        bases.iter().find_map(|&(prefix, base)| Some((text.strip_prefix(prefix)?, base)))?;
    u64::from_str_radix(digits, base).ok()?.checked_mul(factor)
}

/// A number that is not negative, times the factor of its unit if it has one.
fn scaled(text: &[u8], units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim_ascii().to_ascii_lowercase();
    let with_unit = units
        .iter()
        .find_map(|&(unit, factor)| Some((text.strip_suffix(unit.as_bytes())?, factor)));
    let (digits, factor) = with_unit.unwrap_or((&text, 1.0));
    number::<f64>(digits)
        .filter(|value| value.is_finite() && *value >= 0.0)
        .map(|value| value * factor)
}
