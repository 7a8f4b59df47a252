//! Where profiles are kept on disk, and how they get there whole or not at all.

pub mod checkpoint;
mod folder;
mod ledger;
mod pending;

use std::{
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

pub use folder::{AUTO_FOLDER, claim_private_dir, output_dir, private_dir, temporary_dir};
use ledger::Ledger;
use pending::Pending;

use crate::{Profile, Run, file};

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct Error {
    action: &'static str,
    pub path: PathBuf,
    pub cause: io::Error,
}

pub type Result<T> = std::result::Result<T, Error>;

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error { action, path: path.to_owned(), cause }
}

/// 16 hexadecimal digits. They come from the kernel, since forked workers share a generator's state.
pub fn new_run_id() -> String {
    let id = getrandom::u64().unwrap_or_else(|_| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        (now.as_nanos() as u64) ^ (u64::from(std::process::id()) << 42)
    });
    format!("{id:016x}")
}

/// `20260131T235959.123456Z-0123456789abcdef.xhprof.json`, which sorts by the run's start.
pub fn file_name(run: &Run) -> String {
    let time = name_start(run.started_us);
    // An uploaded run brings its own id.
    let id: String = run.id.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
    format!("{time}-{id:0>16}{}", file::EXTENSION)
}

/// How the [`file_name`] of a run with this start begins.
pub fn name_start(started_us: u64) -> String {
    const END_OF_YEAR_9999_US: u64 = 253_402_300_799_999_999;
    let started = UNIX_EPOCH + Duration::from_micros(started_us.min(END_OF_YEAR_9999_US));
    humantime::format_rfc3339_micros(started).to_string().replace(['-', ':'], "")
}

const FILE_NAME_PATTERN: &[u8] = b"00000000T000000.000000Z-xxxxxxxxxxxxxxxx.xhprof.json";

/// Whether [`file_name`] could have made this name.
pub fn is_file_name(name: &[u8]) -> bool {
    let stem_length = FILE_NAME_PATTERN.len() - file::EXTENSION.len();
    name.len() == FILE_NAME_PATTERN.len()
        && name.iter().zip(FILE_NAME_PATTERN).enumerate().all(|(at, (byte, wanted))| match wanted {
            b'0' => byte.is_ascii_digit(),
            b'x' if at < stem_length => byte.is_ascii_alphanumeric(),
            _ => byte == wanted,
        })
}

/// Writes a file of mode 0640 that appears at `path` whole, in place of any earlier one.
pub fn save(profile: &Profile, path: &Path) -> Result<()> {
    let write = || Pending::write(&file::encode(profile), path)?.publish();
    write().map_err(failed("write", path))
}

/// Saves under `auto/` in `output_dir`, and removes the oldest profiles there to keep them within
/// `max_bytes`. Zero means no cap.
pub fn save_auto(profile: &Profile, output_dir: &Path, max_bytes: u64) -> Result<PathBuf> {
    let folder = output_dir.join(AUTO_FOLDER);
    let name = file_name(&profile.run);
    let path = folder.join(&name);
    let write = || {
        let json = encode_within(profile, max_bytes)?;
        let pending = match Pending::write(&json, &path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                folder::create_like_parent(&folder, output_dir)?;
                Pending::write(&json, &path)?
            }
            result => result?,
        };
        admit(&folder, &name, json.len() as u64, max_bytes, || pending.publish())
    };
    write().map_err(failed("write", &path))?;
    Ok(path)
}

fn admit(
    auto_folder: &Path,
    name: &str,
    size: u64,
    max_bytes: u64,
    publish: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    match max_bytes {
        0 => publish(),
        _ => Ledger::open(auto_folder)?.admit(name, size, max_bytes, publish),
    }
}

/// How many profiles the cap has ever removed from `auto_folder`.
pub fn evicted_count(auto_folder: &Path) -> Result<u64> {
    ledger::evicted_count(auto_folder).map_err(failed("read the ledger of", auto_folder))
}

fn encode_within(profile: &Profile, max_bytes: u64) -> io::Result<Vec<u8>> {
    let json = file::encode(profile);
    match json.len() as u64 {
        size if max_bytes > 0 && size > max_bytes => Err(io::Error::other(format!(
            "its {size} bytes exceed xhprof.auto_max_size ({max_bytes})"
        ))),
        _ => Ok(json),
    }
}
