mod stand_in;

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use rustix::process::{Pid, Signal, kill_process};
use stand_in::StandIn;
use tempfile::tempdir;
use xhprof_profile::{
    Cost, Function, Functions, Kind, Metric, Mode, NodeId, Profile, Reason, Run, TreeBuilder, store,
};

/// An automatic run that has just ended, with 1,000 ns in each of `paths` functions.
fn run_of(url: &str, paths: usize) -> Profile {
    let (mut functions, mut tree) = (Functions::default(), TreeBuilder::default());
    for index in 0..paths {
        let name = [b"not\xffutf8", format!("{index:0100}").as_bytes()].concat();
        let node = tree.child(NodeId::ROOT, functions.intern(Function::new(Kind::User, name)));
        tree.charge(node, Cost::of(Metric::Wall, 1000));
    }
    Profile {
        mode: Mode::Sampled,
        metrics: [Metric::Wall].into_iter().collect(),
        run: Run {
            id: store::new_run_id(),
            started_us: SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as u64,
            host: Some("web1".into()),
            url: Some(url.into()),
            reason: Reason::Auto,
            ..Run::default()
        },
        functions,
        nodes: tree.into_nodes(),
        folded_edges: Vec::new(),
        lines: Vec::new(),
        heap: None,
        io: Default::default(),
        samples: None,
        timeline: None,
        last_seen: None,
        capture: Default::default(),
    }
}

fn spool(folder: &Path, profile: &Profile) -> PathBuf {
    store::save_auto(profile, folder, 1 << 30).unwrap()
}

fn push(folder: &Path, url: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xhprof"));
    command.env_clear().arg("push").arg(folder).args(["--pyroscope", url, "--service", "shop"]);
    command
}

/// The exit status and what was said.
fn once(command: &mut Command) -> (i32, String) {
    let output = command.arg("--once").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

struct Watcher(Child);

impl Watcher {
    fn start(folder: &Path, url: &str) -> Self {
        Self(push(folder, url).args(["--interval", "20ms"]).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn totals_are_scaled_and_unlike_runs_stay_apart() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    for (url, mode, reason, rate) in [
        ("/user/1", Mode::Sampled, Reason::Auto, 0.01),
        ("/user/2", Mode::Sampled, Reason::Auto, 0.5),
        ("/user/3", Mode::Hierarchical, Reason::Auto, 1.0),
        ("/user/4", Mode::Sampled, Reason::Slow, 0.25),
        ("/user/5", Mode::Sampled, Reason::Triggered, 1.0),
    ] {
        let profile = run_of(url, 1);
        spool(temp.path(), &Profile { mode, run: Run { reason, rate, ..profile.run }, ..profile });
    }
    spool(temp.path(), &run_of("/no-samples", 0));
    let sent = once(push(temp.path(), &server.url).args(["--label", "env=test"]));
    assert_eq!(sent, (0, "sent 6 profiles\n".into()));
    assert_eq!(once(&mut push(temp.path(), &server.url)), (0, String::new()));

    let state = server.state();
    assert_eq!((state.requests, state.received.len()), (4, 4));
    assert_eq!(state.wall(&[("mode", "sampled"), ("reason", "auto")]), 102_000);
    assert_eq!(state.wall(&[("mode", "hierarchical")]), 1000);
    assert_eq!(state.wall(&[("reason", "slow")]), 4000);
    assert_eq!(state.wall(&[("reason", "triggered")]), 1000);
    let all =
        [("service_name", "shop"), ("host", "web1"), ("route", "/user/{id}"), ("env", "test")];
    assert_eq!(state.wall(&all), 108_000);
}

#[test]
fn a_checkpoint_is_sent_once_and_only_after_its_process_is_gone() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    let profile = run_of("/export", 1);
    let (path, lock) = store::checkpoint::begin(&profile.run, temp.path()).unwrap();
    store::checkpoint::write(&profile, &path, 0).unwrap();
    let sent_so_far = || {
        assert_eq!(once(&mut push(temp.path(), &server.url)).0, 0);
        server.state().wall(&[])
    };
    assert_eq!(sent_so_far(), 0);
    drop(lock);
    wait_until(|| store::checkpoint::is_orphan(&path));
    assert_eq!(sent_so_far(), 1000);
    store::checkpoint::adopt_orphans(temp.path(), 1 << 20);
    assert_eq!((path.exists(), sent_so_far()), (false, 1000));
}

#[test]
fn a_large_series_is_split_and_a_retry_repeats_no_part() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[429, 503]));
    let path = spool(temp.path(), &run_of("/", 33_000));
    let (status, said) = once(push(temp.path(), &server.url).arg("--remove"));
    assert_eq!((status, said.matches("next try in").count()), (0, 2), "{said}");
    assert_eq!(server.state().wall(&[]), 33_000_000);
    assert!(!path.exists());
}

#[test]
fn routes_are_capped_and_cut() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    for index in 0..510 {
        let mut profile = run_of("/", 1);
        profile.run.set_label("route".into(), format!("{index}{}", "é".repeat(2000)).into());
        spool(temp.path(), &profile);
    }
    assert_eq!(once(&mut push(temp.path(), &server.url)).0, 0);
    let state = server.state();
    let routes: HashSet<_> = state.received.iter().map(|series| &series.labels["route"]).collect();
    assert_eq!((routes.len(), state.wall(&[("route", "other")])), (501, 10_000));
}

#[test]
fn a_backlog_keeps_its_times() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    let mut ends = Vec::new();
    for (minutes_ago, minutes_long) in [(200, 160), (20, 0), (0, 0)] {
        let mut profile = run_of("/", 1);
        profile.run.started_us -= minutes_ago * 60_000_000;
        profile.run.duration_us = minutes_long * 60_000_000;
        ends.push((profile.run.started_us + profile.run.duration_us) as i64 * 1000);
        spool(temp.path(), &profile);
    }
    assert_eq!(once(&mut push(temp.path(), &server.url)).0, 0);
    let times: Vec<_> = server.state().received.iter().map(|s| s.profile.time_nanos).collect();
    assert_eq!(times, ends);
}

#[test]
fn what_is_not_taken_stays_and_is_counted() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[400]));
    let mut old = run_of("/", 1);
    old.run.started_us -= 2 * 3_600_000_000;
    let cut = temp.path().join("cut.xhprof.json");
    let paths = [spool(temp.path(), &old), spool(temp.path(), &run_of("/", 1)), cut];
    fs::write(&paths[2], "{").unwrap();
    let (status, said) = once(push(temp.path(), &server.url).arg("--remove"));
    let counts = "1 profile too old for the server, 1 profile refused, 1 profile unreadable";
    assert!(status == 1 && said.contains(counts), "{said}");
    assert!(paths.iter().all(|path| path.exists()));

    fs::remove_file(&paths[2]).unwrap();
    assert_eq!(once(&mut push(temp.path(), &server.url)), (0, "sent 1 profile\n".into()));
}

#[test]
fn only_evictions_of_unsent_profiles_count_as_losses() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    let save_then_push = |count| {
        for _ in 0..count {
            store::save_auto(&run_of("/", 1), temp.path(), 4 * 4096).unwrap();
        }
        once(&mut push(&temp.path().join("auto"), &server.url)).1
    };
    assert_eq!(save_then_push(4), "sent 4 profiles\n");
    assert_eq!(save_then_push(1), "sent 1 profile\n");
    assert!(save_then_push(7).ends_with("not sent: 3 profiles evicted by xhprof.auto_max_size\n"));
    assert_eq!(save_then_push(2), "sent 2 profiles\n");
}

#[test]
fn a_kill_during_an_outage_loses_nothing() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[503; 100]));
    spool(temp.path(), &run_of("/", 1));
    let killed = Watcher::start(temp.path(), &server.url);
    wait_until(|| server.state().requests > 0);
    let (status, said) = once(&mut push(temp.path(), &server.url));
    assert!(status == 2 && said.contains("another xhprof push"), "{said}");
    drop(killed);

    server.state().failures.clear();
    let mut watcher = Watcher::start(temp.path(), &server.url);
    wait_until(|| server.state().wall(&[]) == 1000);
    spool(temp.path(), &run_of("/later", 2));
    wait_until(|| server.state().wall(&[]) == 3000);
    kill_process(Pid::from_child(&watcher.0), Signal::TERM).unwrap();
    assert!(watcher.0.wait().unwrap().success());
    assert_eq!(once(&mut push(temp.path(), &server.url)), (0, String::new()));
}

#[test]
fn credentials_reach_the_server_and_no_message() {
    const LOGIN: &str = "bWU6aHVudGVyMg==";
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[401]));
    let path = spool(temp.path(), &run_of("/", 1));
    let file = temp.path().join("password");
    fs::write(&file, "\u{feff}hunter2\r\n").unwrap();
    let mut command = push(temp.path(), &server.url);
    command.args(["--remove", "--user", "me", "--tenant", "team", "--password-file"]).arg(file);
    let (status, said) = once(&mut command);
    assert!(status == 2 && said.contains("401") && !said.contains(LOGIN), "{said}");
    assert!(path.exists());
    assert_eq!(server.state().headers["authorization"], format!("Basic {LOGIN}"));
    assert_eq!(server.state().headers["x-scope-orgid"], "team");

    let (status, said) = once(&mut push(temp.path(), &server.url.replace("//", "//me:hunter2@")));
    assert!(status == 2 && !said.contains("hunter2"), "{said}");
}

#[test]
fn labels_that_the_server_would_refuse_are_refused_at_once() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    for label in ["env", "a-b=c", "route=/", "a=1,a=2"] {
        let (status, said) = once(push(temp.path(), &server.url).args(["--label", label]));
        assert!(status == 2 && said.contains("label"), "{said}");
    }
}

fn run_on(host: usize, route: usize) -> Profile {
    let mut profile = run_of("/", 1);
    profile.run.host = Some(format!("web{host}").into());
    profile.run.set_label("route".into(), route.to_string().into());
    profile
}

#[test]
fn a_series_without_room_is_put_off_and_no_other_is_repeated_or_held_up() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    server.state().max_series = 3;
    for route in [0, 0, 1, 1, 2, 2, 3, 4] {
        spool(temp.path(), &run_on(1, route));
    }
    let (status, said) = once(&mut push(temp.path(), &server.url));
    assert!(
        status == 1 && said.contains("sent 6 profiles") && said.contains("2 profiles put off"),
        "{said}"
    );
    assert_eq!(server.state().wall(&[]), 6000);

    server.state().max_series = 0;
    assert_eq!(once(&mut push(temp.path(), &server.url)), (0, "sent 2 profiles\n".into()));
    assert_eq!(server.state().wall(&[]), 8000);
}

#[test]
fn series_stay_within_their_limit_and_the_busiest_keep_their_routes() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    for (host, route) in (0..30).flat_map(|host| (0..10).chain([9]).map(move |route| (host, route)))
    {
        spool(temp.path(), &run_on(host, route));
    }
    assert_eq!(once(push(temp.path(), &server.url).args(["--max-series", "100"])).0, 0);
    let state = server.state();
    assert!(state.series().len() <= 100, "{}", state.series().len());
    assert_eq!((state.wall(&[]), state.wall(&[("route", "9")])), (330_000, 60_000));
}

#[test]
fn a_new_profile_under_an_old_name_is_sent() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    for paths in [1, 2] {
        store::save(&run_of("/", paths), &temp.path().join("nightly.xhprof.json")).unwrap();
        assert_eq!(once(&mut push(temp.path(), &server.url)), (0, "sent 1 profile\n".into()));
        assert_eq!(once(&mut push(temp.path(), &server.url)), (0, String::new()));
    }
    assert_eq!(server.state().wall(&[]), 3000);
}

#[test]
fn empty_variables_are_unset_and_a_label_may_have_dots() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    spool(temp.path(), &run_of("/", 1));
    let mut command = Command::new(env!("CARGO_BIN_EXE_xhprof"));
    command.arg("push").arg(temp.path()).args(["--pyroscope", &server.url, "--label", "k8s.pod=a"]);
    for name in "INTERVAL REMOVE VIEWER_URL SERVICE MAX_SERIES TENANT USER PASSWORD PASSWORD_FILE"
        .split(' ')
    {
        command.env(format!("XHPROF_{name}"), "");
    }
    assert_eq!(once(&mut command), (0, "sent 1 profile\n".into()));
    assert_eq!(server.state().wall(&[("service_name", "php"), ("k8s.pod", "a")]), 1000);
}

#[test]
fn the_heap_is_sent_in_bytes_and_apart_from_runs_without_it() {
    let (temp, server) = (tempdir().unwrap(), StandIn::start(&[]));
    let mut with_heap = run_of("/import", 1);
    with_heap.metrics =
        [Metric::Wall, Metric::Allocated, Metric::Live, Metric::PeakLive].into_iter().collect();
    with_heap.nodes[1].cost += Cost::of(Metric::Allocated, 900).with(Metric::Live, 40);
    spool(temp.path(), &with_heap);
    spool(temp.path(), &run_of("/import", 1));
    assert_eq!(once(&mut push(temp.path(), &server.url)).0, 0);
    let state = server.state();
    let mut values: Vec<_> =
        state.received.iter().map(|one| &one.profile.sample[0].value[..]).collect();
    values.sort();
    assert_eq!(values, [&[1000][..], &[1000, 900, 40]]);
}
