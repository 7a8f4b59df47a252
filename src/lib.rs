//! The xhprof extension. `ARCHITECTURE.md` follows one call through it.

mod engine;
mod functions;
mod modes;
mod probes;
mod session;
mod settings;

#[cfg(misuse)]
#[path = "../php-tests/boundary/misuse.rs"]
mod misuse;

use engine::{Builtins, Definition, Extension, Listener, Php, Preference, Request, Setting, Watch};
use session::{automatic, destination::Folder, running};
use xhprof_profile::End;

engine::export!(Xhprof);

struct Xhprof;

impl Extension for Xhprof {
    const HOOKS: &Setting<Preference> = &settings::HOOKS;

    fn settings() -> Vec<Definition> {
        settings::definitions()
    }

    const LISTENER: &dyn Listener = &probes::Probes;

    fn watches(builtins: Builtins<'_>) -> Vec<Watch> {
        automatic::WATCHES
            .into_iter()
            .chain(running::WATCHES)
            .chain(probes::watches(builtins))
            .collect()
    }

    fn info_rows(request: Request<'_>) -> Vec<(&'static str, String)> {
        let choice = engine::choice();
        let mut rows = vec![
            ("Version", env!("CARGO_PKG_VERSION").into()),
            ("Hooks", choice.source.name().into()),
            ("Hooks chosen because", choice.reason.into()),
            ("Clock", engine::clock_name().into()),
            ("Output folder", Folder::configured(request).path().display().to_string()),
        ];
        rows.extend(
            choice.pins_jit_off.then(|| {
                ("JIT", "kept off by the proxies; xhprof.hooks=observer allows it".into())
            }),
        );
        rows.extend(
            choice.interrupt_hazard.map(|why| ("Samples without interrupts because", why.into())),
        );
        rows
    }

    fn request_started(request: Request<'_>, is_preload: bool) {
        Folder::start_request();
        running::open_request();
        if !is_preload {
            automatic::start_request(request);
        }
    }

    fn request_ending(request: Request<'_>) {
        running::close_request(*request);
        if request.is_profiling() {
            probes::look(request);
        }
    }

    fn request_over(php: Php<'_>) {
        automatic::end_request(php);
        probes::end_request();
    }

    fn response_sent() {
        automatic::save_pending();
    }

    fn forking(request: Request<'_>) {
        automatic::expect_child(*request);
    }

    fn forked(request: Request<'_>) {
        automatic::restart_in_child(request);
    }

    fn dying(php: Php<'_>, signal: i32) {
        automatic::cut_short(php, End::Signal(signal), automatic::Save::AtOnce);
    }
}
