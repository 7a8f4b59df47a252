use super::{Api, Builtins, Definition, Listener, Php, Preference, Request, Setting, Watch};

/// What the engine layer needs from the rest of the extension.
pub trait Extension: Api + 'static {
    const HOOKS: &Setting<Preference>;

    fn settings() -> Vec<Definition>;

    const LISTENER: &dyn Listener;

    fn watches(builtins: Builtins<'_>) -> Vec<Watch>;

    fn info_rows(request: Request<'_>) -> Vec<(&'static str, String)>;

    /// `is_preload` marks the request in which opcache runs its preload script.
    fn request_started(request: Request<'_>, is_preload: bool);

    /// After the last destructor. A session's handler or a stream wrapper may still run.
    fn request_ending(request: Request<'_>);

    /// No PHP code runs any more. A profile that is still running afterwards is dropped.
    fn request_over(php: Php<'_>);

    /// The client has its whole response.
    fn response_sent();

    /// The process is about to make a child that goes on running PHP code.
    fn forking(request: Request<'_>);

    /// In a new child process that goes on running PHP code.
    fn forked(request: Request<'_>);

    /// A signal is about to kill the process. See [`Request::intercept_fatal_signals`].
    fn dying(php: Php<'_>, signal: i32);
}
