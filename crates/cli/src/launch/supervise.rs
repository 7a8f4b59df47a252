//! Stands between a command and whoever signals it, without changing what it sees.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    process::{Child, ExitCode, ExitStatus},
};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::{
    consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2},
    iterator::{SignalsInfo, exfiltrator::WithRawSiginfo},
    low_level,
};

const PASSED_ON: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

/// Handlers are set only now, so that the child has inherited what we did, as under `nohup`.
pub(super) fn wait(mut child: Child) -> io::Result<ExitStatus> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(PASSED_ON.into_iter().chain([SIGCHLD]))?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for info in signals.wait() {
            // A terminal sends Ctrl-C to the child as well, whose handler must not run twice.
            let is_from_terminal = info.si_code > 0 && [SIGINT, SIGQUIT].contains(&info.si_signo);
            if let Some(signal) = Signal::from_named_raw(info.si_signo)
                && info.si_signo != SIGCHLD
                && !is_from_terminal
            {
                // It may have just ended, which the next turn finds out.
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

/// Ends this process as the command ended. A shell stops a loop only for a real death by Ctrl-C.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(0) as u8);
    };
    // The others would make this process dump a core of its own.
    if [SIGALRM, SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1, SIGUSR2].contains(&signal) {
        let _ = low_level::emulate_default_handler(signal);
    }
    ExitCode::from(128 + signal as u8)
}
