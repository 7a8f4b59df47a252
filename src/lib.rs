//! The xhprof extension. `ARCHITECTURE.md` follows one call through it.

mod automatic;
mod engine;
mod functions;
mod modes;
mod session;
mod settings;

use std::path::PathBuf;

use ext_php_rs::{builders::ModuleBuilder, php_module, zend::IniEntryDef};
use xhprof_profile::store;

use engine::{Extension, Slot, Watcher, clock, hooks, request};
use modes::{Profiler, details, lanes};

#[php_module]
pub fn get_module(module: ModuleBuilder) -> ModuleBuilder {
    functions::register(engine::register::<Xhprof>(module))
}

struct Xhprof;

impl Extension for Xhprof {
    type Mode = Profiler;
    type AnyLane = lanes::Any;

    const WATCHED: &[(&str, Watcher)] = &[
        ("pcntl_fork", automatic::FORKED),
        ("pcntl_signal", automatic::SIGNAL_HANDLER_SET),
        ("pdo::__construct", details::PDO_CONNECTED),
        ("pdo::connect", details::PDO_CONNECTED),
        ("pdo::prepare", details::PDO_MADE_STATEMENT),
        ("pdo::query", details::PDO_MADE_STATEMENT),
        ("mysqli_prepare", details::MYSQLI_PREPARED),
        ("mysqli_stmt_prepare", details::MYSQLI_PREPARED),
        ("mysqli_stmt_init", details::MYSQLI_PREPARED),
        ("mysqli::stmt_init", details::MYSQLI_PREPARED),
        ("mysqli::prepare", details::MYSQLI_PREPARED),
        ("mysqli_stmt::prepare", details::MYSQLI_PREPARED),
        ("mysqli_stmt::__construct", details::MYSQLI_PREPARED),
        ("sqlite3::prepare", details::SQLITE_PREPARED),
        ("pg_prepare", details::POSTGRES_PREPARED),
        ("pg_send_prepare", details::POSTGRES_PREPARED),
    ];

    #[inline(always)]
    fn with_slot<R>(use_it: impl FnOnce(&Slot<Profiler>) -> R) -> R {
        session::with_profiler(use_it)
    }

    fn settings() -> Vec<IniEntryDef> {
        settings::definitions()
    }

    fn hook_preference() -> hooks::Preference {
        settings::HOOKS.get()
    }

    fn info_rows() -> Vec<(&'static str, String)> {
        let choice = hooks::choice();
        let folder =
            if settings::OUTPUT_DIR.is_empty() { store::private_dir() } else { output_dir() };
        vec![
            ("Version", env!("CARGO_PKG_VERSION").into()),
            ("Hooks", choice.source.name().into()),
            ("Hooks chosen because", choice.reason.into()),
            ("Clock", clock::describe().into()),
            ("Output folder", folder.display().to_string()),
        ]
    }

    fn request_started(is_preload: bool) {
        session::open_request();
        if !is_preload {
            automatic::start_request();
        }
    }

    fn request_ending() {
        automatic::end_request();
        session::close_request();
    }

    fn response_sent() {
        details::end_request();
        automatic::save_pending();
    }

    fn dying(was_waiting: bool) {
        automatic::save_before_dying(was_waiting);
    }
}

/// `xhprof.output_dir` as an absolute path, or empty for the private folder.
fn output_dir() -> PathBuf {
    let configured = settings::OUTPUT_DIR.get();
    if configured.as_os_str().is_empty() { configured } else { request::absolute(&configured) }
}
