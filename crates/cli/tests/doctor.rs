use std::{path::Path, process::Command};

const EXTENSION: &str = concat!("extension=", env!("CARGO_MANIFEST_DIR"), "/../../dist/xhprof.so");

/// The exit status, and the findings for a PHP with these settings alone.
fn doctor(folder: &Path, settings: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xhprof"));
    command.env("TMPDIR", folder).args(["doctor", "--", "-n"]);
    let output = command.args(settings.iter().flat_map(|line| ["-d", line])).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_sound_setup_passes_and_leaves_no_profile() {
    let temp = tempfile::tempdir().unwrap();
    let folder = format!("xhprof.output_dir={}", temp.path().display());
    let (status, text) = doctor(temp.path(), &[EXTENSION, &folder, "xhprof.auto_start=sampled"]);
    assert!(status == 0 && text.lines().all(|line| line.starts_with("ok")), "{text}");
    assert!(text.contains("Hooks") && text.contains("sampled, at a rate of 1"), "{text}");
    assert_eq!(temp.path().read_dir().unwrap().count(), 0);
}

#[test]
fn each_fault_is_named_with_its_fix() {
    let temp = tempfile::tempdir().unwrap();
    let missing = format!("xhprof.output_dir={}/missing", temp.path().display());
    let empty = format!("extension_dir={}", temp.path().display());
    let cases: [(&[&str], &str, &str); 5] = [
        (&[&empty], "not loaded", "make install"),
        (&[EXTENSION, EXTENSION], "already loaded", "keep one extension= line"),
        (&[EXTENSION, &missing], "cannot write to", "install -d"),
        (&[EXTENSION, "xhprof.trigger_key=abc"], "xhprof.trigger_key", "change the setting"),
        (
            &[EXTENSION, "xhprof.hooks=none", "xhprof.auto_start=hierarchical"],
            "FAIL  Automatic",
            "xhprof.auto_start=sampled",
        ),
    ];
    for (settings, fault, fix) in cases {
        let (status, text) = doctor(temp.path(), settings);
        assert!(status == 1 && text.contains(fault) && text.contains(fix), "{text}");
    }
}

#[test]
fn another_profiler_is_a_warning() {
    let temp = tempfile::tempdir().unwrap();
    let (status, text) = doctor(temp.path(), &[EXTENSION, "extension=tideways_xhprof"]);
    assert!(status == 0 && text.contains("warn  Conflicts  tideways_xhprof"), "{text}");
}
