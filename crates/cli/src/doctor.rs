//! The checks behind `xhprof doctor`.

use std::{fs, io, path::Path};

use rustix::{fs::Access, process::geteuid};
use xhprof_profile::store;

use crate::php::{Files, Loaded, PhpInfo};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Extensions that hook every call too, by their names in `phpinfo()`.
const CALL_HOOKERS: [&str; 10] = [
    "blackfire",
    "ddtrace",
    "newrelic",
    "pcov",
    "SPX",
    "tideways",
    "tideways_xhprof",
    "uopz",
    "uprofiler",
    "xdebug",
];

pub enum Verdict {
    Fine,
    Doubtful { fix: String },
    Broken { fix: String },
}

pub struct Finding {
    pub verdict: Verdict,
    pub topic: &'static str,
    pub text: String,
}

fn fine(topic: &'static str, text: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Fine, topic, text: text.into() }
}

fn doubtful(topic: &'static str, text: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Doubtful { fix: fix.into() }, topic, text: text.into() }
}

fn broken(topic: &'static str, text: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Broken { fix: fix.into() }, topic, text: text.into() }
}

pub fn examine(info: &PhpInfo) -> Vec<Finding> {
    let mut findings = vec![php(info), extension(info)];
    findings.extend(info.startup_messages.iter().map(|message| startup_message(message)));
    if let Some(hooks) = info.module_row("xhprof", "Hooks") {
        findings.push(hooks_in_use(info, hooks));
        findings.extend(jit(info));
        findings.extend([folder(info), automatic(info, hooks), trigger(info)]);
    }
    let before = findings.len();
    findings.extend(CALL_HOOKERS.iter().filter_map(|module| conflict(info, module)));
    if findings.len() == before {
        findings.push(fine("Conflicts", "no other profiler or debugger is known to hook calls"));
    }
    findings
}

fn php(info: &PhpInfo) -> Finding {
    let version = info.version();
    let text = format!(
        "{} is PHP {version} ({}, {}) with {}",
        info.program.display(),
        info.row("Server API").unwrap_or("unknown SAPI"),
        if info.row("Thread Safety") == Some("enabled") { "ZTS" } else { "NTS" },
        info.row("Loaded Configuration File").unwrap_or("no php.ini"),
    );
    let release: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    if release < vec![8, 1] {
        return broken("PHP", text, "use PHP 8.1 or later; --php names another program");
    }
    fine("PHP", text)
}

fn extension(info: &PhpInfo) -> Finding {
    const TOPIC: &str = "Extension";
    const INSTALL: &str = "install this version's package, or run make install in its source";
    match Loaded::by(info) {
        Loaded::Ours(VERSION) => fine(TOPIC, format!("xhprof {VERSION} is loaded")),
        Loaded::Ours(other) => {
            doubtful(TOPIC, format!("xhprof {other} is loaded; this command is {VERSION}"), INSTALL)
        }
        Loaded::Namesake(_) => broken(TOPIC, "PECL xhprof is loaded, not this one", INSTALL),
        Loaded::Nothing => {
            let Files { beside_this_program, installed } = Files::of(info);
            let file = installed.display();
            if !installed.exists() {
                let note = match beside_this_program.is_some_and(|file| file.exists()) {
                    true => "; only xhprof run can use the one beside this program",
                    false => "",
                };
                return broken(TOPIC, format!("not loaded, and there is no {file}{note}"), INSTALL);
            }
            let fix = match info.row("Scan this dir for additional .ini files") {
                Some(folder) if folder.starts_with("/etc/php/") => "run phpenmod xhprof".to_owned(),
                Some(folder) => format!("put the line extension=xhprof.so in {folder}/xhprof.ini"),
                None => "add the line extension=xhprof.so to php.ini".to_owned(),
            };
            broken(TOPIC, format!("{file} is there, but not loaded"), fix)
        }
    }
}

fn startup_message(message: &str) -> Finding {
    let fix = if message.contains("already loaded") {
        "keep one extension= line for it; php --ini lists the files"
    } else if message.contains("xhprof.so") || message.contains("module API") {
        "build it for this PHP, with make install PHP_CONFIG=its php-config, or fix the path"
    } else {
        "change the setting that it names; php --ini lists the files"
    };
    let finding = if message.contains("xhprof") { broken } else { doubtful };
    finding("Start-up", message, fix)
}

fn hooks_in_use(info: &PhpInfo, hooks: &str) -> Finding {
    let row = |name| info.module_row("xhprof", name).unwrap_or("unknown");
    let text = format!("{hooks}: {}; clock: {}", row("Hooks chosen because"), row("Clock"));
    if hooks == "none" {
        let fix = match info.row("xhprof.hooks") {
            Some("auto") => "only sampling works; for more, remove that cause",
            _ => "only sampling works; for more, set xhprof.hooks=auto",
        };
        return doubtful("Hooks", text, fix);
    }
    fine("Hooks", text)
}

/// A pool's own settings cannot be seen from here, so any pool may be the one that loses its JIT.
fn jit(info: &PhpInfo) -> Option<Finding> {
    const TEXT: &str = "the proxies keep it off, so the opcache.jit of a pool or folder is ignored";
    const FIX: &str = "to switch JIT on there, set xhprof.hooks=observer in php.ini";
    info.module_row("xhprof", "JIT")?;
    Some(if is_fpm(info) {
        doubtful("JIT", TEXT, FIX)
    } else {
        fine("JIT", format!("{TEXT}; {FIX}"))
    })
}

fn is_fpm(info: &PhpInfo) -> bool {
    info.row("Server API").is_some_and(|sapi| sapi.contains("FPM"))
}

fn folder(info: &PhpInfo) -> Finding {
    const TOPIC: &str = "Folder";
    let configured = Path::new(info.row("xhprof.output_dir").unwrap_or_default());
    let path = match store::output_dir(configured) {
        Ok(path) => path,
        Err(error) => return broken(TOPIC, error.to_string(), "set xhprof.output_dir"),
    };
    let (shown, user) = (path.display(), geteuid().as_raw());
    let auto = path.join(store::AUTO_FOLDER);
    for folder in [Some(&path), Some(&auto).filter(|auto| auto.exists())].into_iter().flatten() {
        if let Err(cause) = try_writing(folder) {
            let fix = match cause.kind() {
                io::ErrorKind::NotFound => {
                    format!("create it: install -d -m 2770 -o {user} {shown}")
                }
                io::ErrorKind::StorageFull => {
                    "free some space, and lower xhprof.auto_max_size".into()
                }
                _ => "add this user to the folder's group, or change xhprof.output_dir".into(),
            };
            let text = format!("user {user} cannot write to {}: {cause}", folder.display());
            return broken(TOPIC, text, fix);
        }
    }
    let text = format!("user {user} can write to {shown}");
    if path.is_relative() {
        return doubtful(TOPIC, text, "give an absolute path; this one moves with each script");
    }
    if user == 0 && is_fpm(info) {
        return doubtful(TOPIC, text, "pools run as other users; repeat with sudo -u www-data");
    }
    fine(TOPIC, text)
}

fn try_writing(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?;
    rustix::fs::access(folder, Access::WRITE_OK | Access::EXEC_OK)?;
    let space = rustix::fs::statvfs(folder)?;
    if space.f_blocks > 0 && space.f_bavail == 0 {
        return Err(io::ErrorKind::StorageFull.into());
    }
    Ok(())
}

fn automatic(info: &PhpInfo, hooks: &str) -> Finding {
    const TOPIC: &str = "Automatic";
    let setting = |name| info.row(name).unwrap_or("unset");
    let mode = setting("xhprof.auto_start");
    if !matches!(mode, "hierarchical" | "sampled") {
        return fine(TOPIC, "off, unless a pool or virtual host sets xhprof.auto_start");
    }
    let (rate, cap) = (setting("xhprof.auto_rate"), setting("xhprof.auto_max_size"));
    let text = format!("{mode}, at a rate of {rate}, with a cap of {cap}");
    if mode == "hierarchical" && hooks == "none" {
        return broken(TOPIC, text, "set xhprof.hooks=auto, or xhprof.auto_start=sampled");
    }
    if cap == "0" {
        return doubtful(TOPIC, text, "set xhprof.auto_max_size, or profiles can fill the disk");
    }
    fine(TOPIC, text)
}

fn trigger(info: &PhpInfo) -> Finding {
    match info.row("xhprof.trigger_key") {
        None => fine("Trigger", "off; xhprof token --new-key sets it up"),
        Some(key) => fine("Trigger", format!("takes tokens for the key {key}")),
    }
}

fn conflict(info: &PhpInfo, module: &str) -> Option<Finding> {
    let is_off = module == "xdebug" && matches!(info.row("xdebug.mode"), None | Some("off"));
    (info.has_module(module) && !is_off).then(|| {
        let fix = match module {
            "xdebug" => "set xdebug.mode=off while you profile",
            _ => "remove its extension= line while you profile",
        };
        doubtful("Conflicts", format!("{module} hooks calls too, which distorts times"), fix)
    })
}
