use std::{
    os::unix::fs::MetadataExt,
    path::Path,
    process::Command,
    time::{SystemTime, UNIX_EPOCH},
};

use xhprof_profile::{
    Flags, Mode,
    token::{Grant, PublicKey},
};

/// Standard output, or standard error for a failure.
fn token(home: &Path, args: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xhprof"));
    let output = command.env_clear().env("HOME", home).arg("token").args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn the_printed_key_accepts_the_printed_tokens() {
    let home = tempfile::tempdir().unwrap();
    let token = |args: &[&str]| token(home.path(), args);
    assert!(token(&[]).unwrap_err().contains("xhprof token --new-key"));
    let line = token(&["--new-key"]).unwrap();
    let file = home.path().join(".config/xhprof/trigger.key");
    assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
    assert!(token(&["--new-key"]).unwrap_err().contains("exists already"));
    assert_eq!(token(&["--public-key"]).unwrap(), line);

    let key =
        PublicKey::parse(line.strip_prefix("xhprof.trigger_key=").unwrap().as_bytes()).unwrap();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let grant = |args, time| key.verify(token(args).unwrap().as_bytes(), time);
    assert_eq!(
        grant(&["--cpu", "--memory", "--heap"], now),
        Some(Grant {
            mode: Mode::Hierarchical,
            flags: Flags { cpu: true, memory: true, no_builtins: false, heap: true }
        })
    );
    assert_eq!(grant(&[], now + 3600), None);
    let sampled = Some(Grant { mode: Mode::Sampled, flags: Flags::default() });
    assert_eq!(grant(&["--sampled", "--expires", "2h"], now + 3600), sampled);
    assert!(token(&["--expires", "1y"]).unwrap_err().contains("30d"));
}
