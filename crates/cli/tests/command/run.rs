//! `xhprof run`, with the extension that `make build` left in `dist/`.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::support::{Ran, Sandbox, XHPROF, named};

const EXTENSION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../dist/xhprof.so");
const WORK: &str = "<?php function work() { usleep(2000); } work(); work();";

/// A PHP that reads none of this machine's settings, with the extension in its extension folder.
/// The folder's name tests the quoting of paths.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ext/xhprof.so", fs::read(EXTENSION).expect("run `make build` first"));
    sandbox.write("it's ${a} \"b\"/.keep", "");
    sandbox.write("php.ini", "");
    sandbox.write(
        "conf.d/own.ini",
        format!("extension_dir={}\nprecision=7", sandbox.path("ext").display()),
    );
    sandbox.write("work.php", WORK);
    sandbox
}

fn command(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = sandbox.command("bash", &["-c", script, XHPROF]);
    command.env("PHPRC", sandbox.path("php.ini")).env("PHP_INI_SCAN_DIR", sandbox.path("conf.d"));
    command.env("TMPDIR", sandbox.path("it's ${a} \"b\""));
    command
}

pub fn shell(sandbox: &Sandbox, script: &str) -> Ran {
    command(sandbox, script).output().unwrap().into()
}

fn report(sandbox: &Sandbox, file: &str) -> Value {
    sandbox.xhprof(&format!("report {file} --json")).json()
}

fn calls_of_work(sandbox: &Sandbox, file: &str) -> Value {
    named(&report(sandbox, file)["functions"], "work")["self"]["calls"].clone()
}

#[test]
fn input_output_settings_and_status_pass_through() {
    let sandbox = sandbox();
    sandbox.write(
        "a.php",
        format!("{WORK} echo fgets(STDIN), $argv[1], ini_get('precision'); exit(3);"),
    );
    let ran = shell(&sandbox, "echo in | $0 run -o p -- php a.php --cpu").exits(3);
    assert_eq!(ran.stdout, "in\n--cpu7");
    ran.shows("2 work a.php:1").shows("Saved p");
    assert_eq!(calls_of_work(&sandbox, "p"), 2);
    assert_eq!(shell(&sandbox, "find \"$TMPDIR\"/xhprof-* -mindepth 1").exits(0).stdout, "");
}

#[test]
fn options_pick_the_mode_and_metrics() {
    let sandbox = sandbox();
    shell(&sandbox, "$0 run -q -o cpu --cpu --no-memory --no-builtins php work.php").exits(0);
    let cpu = report(&sandbox, "cpu");
    assert_eq!(
        cpu["total"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["calls", "cpu_ns", "wall_ns"]
    );
    assert!(!cpu["functions"].to_string().contains("usleep"));
    shell(&sandbox, "$0 run --mode sampled --interval 500us php -r 'usleep(50000);'")
        .exits(0)
        .shows("samples at 500 µs");
}

#[test]
fn the_extension_is_found_wherever_it_is_and_loaded_once() {
    let sandbox = sandbox();
    shell(
        &sandbox,
        "mkdir bin; cp $0 ext/xhprof.so bin; bin/xhprof run -q -o beside -- php -n work.php",
    )
    .exits(0);
    sandbox.write("conf.d/xhprof.ini", "extension=xhprof.so\nxhprof.auto_rate=0");
    let ran = shell(&sandbox, "bin/xhprof run -q -o installed -- php work.php").exits(0);
    assert_eq!(ran.stdout + &ran.stderr, "");
    assert_eq!(calls_of_work(&sandbox, "beside installed"), 4);
}

#[test]
fn scripts_and_child_processes_each_get_a_profile() {
    let sandbox = sandbox();
    sandbox.write("tool", "#!/usr/bin/env php\n<?php system('php work.php; php work.php');");
    shell(&sandbox, "chmod +x tool; mkdir out; $0 run -o out/p.xhprof.json -- sh -c ./tool")
        .exits(0)
        .shows("Other PHP processes");
    assert!(
        report(&sandbox, "out/p.xhprof.json")["run"]["script"].as_str().unwrap().ends_with("tool")
    );
    assert_eq!(
        (report(&sandbox, "out")["runs"].clone(), calls_of_work(&sandbox, "out")),
        (3.into(), 4.into())
    );
}

#[test]
fn after_composers_restart_the_report_is_on_the_process_that_did_the_work() {
    let sandbox = sandbox();
    let restart = r"require 'Composer/XdebugHandler/autoload.php';
        (new class ('tool') extends Composer\XdebugHandler\XdebugHandler {
            protected function requiresRestart(bool $default): bool { return true; }
        })->check();";
    sandbox.write("tool.php", format!("<?php {restart} require 'work.php';"));
    shell(&sandbox, "$0 run -o p -- php tool.php").exits(0).shows("Other PHP processes");
    assert_eq!(calls_of_work(&sandbox, "p"), 2);
}

#[test]
fn a_child_that_outlives_the_command_still_saves() {
    let sandbox = sandbox();
    let script = "mkfifo go done; $0 run -q -- sh -c 'php work.php; (read x <go; php work.php; echo >done) >/dev/null 2>&1 &'
        echo >go; read x <done; $0 report \"$TMPDIR\"/xhprof-*/run-*/auto";
    shell(&sandbox, script).exits(0).shows("still running").shows("2 work");
}

#[test]
fn a_fatal_error_still_gives_a_profile() {
    let sandbox = sandbox();
    sandbox
        .write("a.php", format!("{WORK} ini_set('memory_limit', '4M'); str_repeat('x', 1 << 30);"));
    shell(&sandbox, "$0 run -o p -- php a.php").exits(255);
    assert_eq!(calls_of_work(&sandbox, "p"), 2);
}

/// Signals `xhprof run` once PHP has said that it is ready.
fn interrupt(
    sandbox: &Sandbox,
    code: &str,
    send: impl Fn(Pid) -> rustix::io::Result<()>,
) -> std::process::ExitStatus {
    sandbox.write("a.php", format!("{WORK} {code}"));
    let mut command = command(sandbox, "exec env --default-signal $0 run -q -o p -- php a.php");
    let mut child = command.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    send(Pid::from_child(&child)).unwrap();
    child.wait().unwrap()
}

#[test]
fn death_by_signal_gives_a_profile_and_stays_a_death_by_signal() {
    for (signal, to_group) in
        [(Signal::TERM, false), (Signal::HUP, false), (Signal::INT, true), (Signal::TERM, true)]
    {
        let sandbox = sandbox();
        let status = interrupt(&sandbox, r#"echo "ready\n"; sleep(60);"#, |pid| {
            if to_group { kill_process_group(pid, signal) } else { kill_process(pid, signal) }
        });
        assert_eq!(status.signal(), Some(signal.as_raw()));
        assert_eq!(
            (calls_of_work(&sandbox, "p"), report(&sandbox, "p")["run"]["cut_short"].clone()),
            (2.into(), true.into())
        );
    }
}

#[test]
fn the_programs_own_handler_still_decides() {
    let sandbox = sandbox();
    // Short sleeps, since PHP runs no handler for a signal that comes just before one until it ends.
    let handler = r#"pcntl_async_signals(true); pcntl_signal(SIGTERM, fn () => exit(7));
        echo "ready\n"; for ($i = 0; $i < 600; $i++) { usleep(100000); }"#;
    assert_eq!(interrupt(&sandbox, handler, |pid| kill_process(pid, Signal::TERM)).code(), Some(7));
    assert_eq!(report(&sandbox, "p")["run"]["cut_short"], false);
}

#[test]
fn ctrl_c_in_a_terminal_reaches_the_program_once() {
    let sandbox = sandbox();
    sandbox.write(
        "a.php",
        r#"<?php $count = 0;
        pcntl_signal(SIGINT, function () use (&$count) { $count++; });
        echo "ready\n";
        while ($count === 0) { pcntl_signal_dispatch(); }
        usleep(300000);
        pcntl_signal_dispatch();
        exit(10 + $count);"#,
    );
    let script =
        r#"SHELL=/bin/sh script -qec "exec env --default-signal $0 run -o p php a.php" /dev/null"#;
    let mut command = command(&sandbox, script);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    screen.read_line(&mut String::new()).unwrap();
    keys.write_all(b"\x03").unwrap();
    let report = std::io::read_to_string(screen).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(11), "{report}");
    assert!(report.contains("Saved p"), "{report}");
}

#[test]
fn without_a_profile_it_says_why() {
    let sandbox = sandbox();
    shell(&sandbox, "$0 run -- sh -c 'php -n work.php'").refuses("They do not reach `php -n`");
    shell(&sandbox, "$0 run -- php none.php").exits(1).shows("PHP ran no script");
    shell(&sandbox, "$0 run -- false").exits(1).shows("ran no PHP script");
    shell(&sandbox, "$0 run -- sh -c 'kill -KILL $$'; echo $?")
        .shows("137 error: no profile: SIGKILL");
    shell(&sandbox, "$0 run -- ./work.php").exits(126).shows("try `xhprof run -- php ./work.php`");
    shell(&sandbox, "$0 run -- ./none").exits(127).shows("cannot start ./none");
    shell(&sandbox, "$0 run -o none/p -- php -r 'echo 1;'").refuses("cannot save to none/p");
    shell(&sandbox, "$0 run --php true -- php work.php").refuses("true did not answer as PHP");
    sandbox.write("ext/xhprof.so", "built for something else");
    shell(&sandbox, "$0 run -- php work.php").refuses("xhprof.so does not load into PHP");
    shell(&sandbox, "rm ext/*; $0 run -- php work.php").refuses("no xhprof.so in");
}

#[test]
fn open_hands_the_browser_a_page_and_keeps_the_exit_status() {
    let sandbox = sandbox();
    sandbox.write("browser", "#!/bin/sh\ncp \"$1\" copy && mv copy opened.html\n");
    let script =
        "chmod +x browser; BROWSER=./browser $0 run --open -- sh -c 'php work.php; exit 3'";
    shell(&sandbox, script).exits(3).shows("Opening");
    let page = crate::serve::eventually(|| fs::read_to_string(sandbox.path("opened.html")).ok());
    assert!(page.starts_with("<!doctype html>") && page.contains(r#""work""#));
}

#[test]
fn an_output_that_is_no_profile_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("script.php", "<?php echo 1;");
    sandbox.xhprof("run -o script.php -- php script.php").refuses("is not a profile");
    assert_eq!(sandbox.read("script.php"), b"<?php echo 1;");
    sandbox.xhprof("run -o flame.svg -- php script.php").refuses("xhprof export");
}
