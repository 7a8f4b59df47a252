//! The calls that start a hook, an event, a job or a span.

use xhprof_profile::Kind;

use crate::engine::{
    Holder::{self, Argument, Caller, This},
    Reading::{self, FixedPart, Method, Unwrapped, Whole},
    Section,
};

pub const COMMAND: &str = "command";
pub const JOB: &str = "job";
pub const TEST: &str = "test";

const fn section(
    (kind, word): (Kind, &'static str),
    (class, function): (&'static str, &'static str),
    (holder, properties): (Holder, &'static [&'static str]),
    reading: Reading,
) -> Section {
    Section { class, function, kind, word, holder, properties, reading }
}

const HOOK: (Kind, &str) = (Kind::Event, "hook");
const EVENT: (Kind, &str) = (Kind::Event, "event");
const LARAVEL_JOB: Reading = Unwrapped(&[
    (r"Illuminate\Events\CallQueuedListener", "class"),
    (r"Illuminate\Mail\SendQueuedMailable", "mailable"),
    (r"Illuminate\Notifications\SendQueuedNotifications", "notification"),
    (r"Illuminate\Broadcasting\BroadcastEvent", "event"),
]);

pub const SPAN: Section =
    section((Kind::Span, "span"), ("", "xhprof_span"), (Argument(0), &[]), Whole);

#[rustfmt::skip]
pub static SECTIONS: &[Section] = &[
    SPAN,
    // Only a hook that has callbacks gets this far, and most have none.
    section(HOOK, ("WP_Hook", "apply_filters"), (Caller(&["do_action", "apply_filters"]), &[]), FixedPart),
    section(EVENT, (r"Illuminate\Events\Dispatcher", "dispatch"), (Argument(0), &[]), FixedPart),
    section(EVENT, (r"Symfony\Component\EventDispatcher\EventDispatcher", "callListeners"), (Argument(1), &[]), FixedPart),
    section((Kind::Job, JOB), (r"Illuminate\Bus\Dispatcher", "dispatchNow"), (Argument(0), &[]), LARAVEL_JOB),
    section((Kind::Job, JOB), (r"Symfony\Component\Messenger\Middleware\HandleMessageMiddleware", "handle"), (Argument(0), &["message"]), FixedPart),
    // Artisan's commands are Symfony's too.
    section((Kind::Job, COMMAND), (r"Symfony\Component\Console\Command\Command", "run"), (This, &["name"]), Whole),
    section((Kind::Job, TEST), (r"PHPUnit\Framework\TestCase", "runBare"), (This, &["methodName", "name"]), Method),
];
