//! What a saved profile says of its run.

use xhprof_profile::{Run, sanitize, store};

use crate::engine::{self, Request};

/// No argument, query value, cookie, header or environment variable is among these.
pub fn identify(request: Request<'_>, run: &mut Run) {
    run.id = store::new_run_id();
    run.host = Some(engine::host_name());
    run.pid = Some(std::process::id());
    run.parent_pid = Some(std::os::unix::process::parent_id());
    run.php_version = Some(request.version());
    run.script = request.script();
    run.method = request.method();
    let target = run.method.as_ref().and_then(|_| request.server_variable(c"REQUEST_URI"));
    run.url = target.map(|target| sanitize::url(&target));
}
