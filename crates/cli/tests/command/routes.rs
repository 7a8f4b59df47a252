use std::fs;

use serde_json::{Value, json};
use xhprof_profile::{End, Profile, Run, store};

use crate::support::{Sandbox, profile, sampled};

const MINUTE_US: u64 = 60_000_000;

fn request(number: u64, url: &str, minutes_ago: u64, is_slow: bool) -> Profile {
    let tax = if is_slow { 700_000 } else { 1000 };
    let mut run = profile(&[
        ("page@Page.php:3", 1, 30_000),
        ("page@Page.php:3;PDO::query#SELECT a", 1, 9000),
        ("page@Page.php:3;curl_exec#https://tax.internal/tax/{id}", 1, tax),
    ]);
    let now = jiff::Timestamp::now().as_microsecond() as u64;
    run.run = Run {
        id: format!("{number:016x}"),
        started_us: now - minutes_ago * MINUTE_US + number,
        duration_us: 39_000 + tax as u64,
        url: Some(url.into()),
        status: Some(if is_slow { 504 } else { 200 }),
        ..run.run
    };
    run
}

fn save(sandbox: &Sandbox, run: &Profile) -> String {
    let name = format!("runs/auto/{}", store::file_name(&run.run));
    sandbox.save(&name, run);
    name
}

/// In the last hour one checkout in twenty waited for the tax service. Before that none did.
fn traffic() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..100 {
        let is_recent = number < 60;
        let minutes_ago = if is_recent { 30 } else { 300 };
        save(
            &sandbox,
            &request(
                number,
                &format!("/checkout/{number}"),
                minutes_ago,
                is_recent && number % 20 == 7,
            ),
        );
    }
    save(&sandbox, &request(100, "/cart", 30, false));
    sandbox
}

fn routes(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.xhprof(format!("routes runs --json {options}").trim()).json()["routes"].take()
}

#[test]
fn the_slowest_requests_name_what_they_waited_for() {
    let sandbox = traffic();
    let ran = sandbox.xhprof("routes runs --since 1h").exits(0);
    ran.shows(
        "/checkout/{id} 60 40.0 ms 40.0 ms HTTP 95% (https://tax.internal/tax/{id}) · PHP 4% 00",
    );
    let id = routes(&sandbox, "")[0]["slowest_run"].as_str().unwrap().to_owned();
    for name in [id.clone(), format!("runs/{id}")] {
        sandbox.xhprof(&format!("report {name}")).exits(0).shows("739 ms");
        sandbox.xhprof(&format!("diff 0000000000000001 {name}")).exits(0).shows("+699 ms");
    }
    sandbox.xhprof("report runs/00000000000000ff").refuses("runs has no run 00000000000000ff");
}

#[test]
fn every_command_selects_alike() {
    let sandbox = traffic();
    for (options, runs) in [
        ("--since=1h", 61),
        ("--until=2h", 40),
        ("--since=2020-01-01 --until=2999-01-01T00:00:00Z", 101),
        ("--slower-than=500ms", 3),
        ("--route=/checkout/{id} --since=1h", 60),
        ("--status=5xx", 3),
        ("--status=404,200", 98),
        ("--status=ok --route=/cart", 1),
    ] {
        assert_eq!(
            sandbox.xhprof(&format!("report runs --json {options}")).json()["runs"],
            runs,
            "{options}"
        );
        assert_eq!(
            sandbox.xhprof(&format!("check runs -r time<=1s --json {options}")).json()["runs"],
            runs
        );
        assert_eq!(
            sandbox.xhprof(&format!("diff runs runs --json {options}")).json()["runs"],
            json!([runs, runs])
        );
        let listed = routes(&sandbox, options);
        assert_eq!(
            listed
                .as_array()
                .unwrap()
                .iter()
                .map(|route| route["runs"].as_u64().unwrap())
                .sum::<u64>(),
            runs
        );
    }
    sandbox.xhprof("report runs --since 1min").refuses("no run in runs passes --since");
    sandbox.xhprof("routes runs --since 1h --until 2h").refuses("--since is later than --until");
    sandbox.xhprof("routes runs --since 12").exits(2).shows("write a time as in 1h");
    sandbox.xhprof("routes runs --slower-than 12").exits(2).shows("needs a unit");
}

#[test]
fn the_index_follows_the_folder_and_spares_what_is_old() {
    let sandbox = traffic();
    let count = || routes(&sandbox, "--route /checkout/{id}")[0]["runs"].clone();
    let old = save(&sandbox, &request(200, "/checkout/1", 600, false));
    assert_eq!(count(), 101);
    // In place, as nobody does to such a file: so this shows that it is not read again.
    sandbox.write(&old, "{");
    assert_eq!(count(), 101);
    assert_eq!(sandbox.xhprof("report runs --since 1h").exits(0).stderr, "");
    fs::remove_file(sandbox.path(&old)).unwrap();
    sandbox.save("runs/other.json", &request(201, "/cart", 1, false));
    assert_eq!(count(), 100);
    sandbox.save("runs/other.json", &request(201, "/checkout/2", 1, false));
    assert_eq!(count(), 101);

    for index in fs::read_dir(sandbox.path(".cache/xhprof/index")).unwrap() {
        fs::write(
            index.unwrap().path(),
            "no database, but long enough to be taken for a damaged one".repeat(99),
        )
        .unwrap();
    }
    assert_eq!(count(), 101);
    sandbox
        .shell("XDG_CACHE_HOME=/dev/null/none $0 routes runs")
        .exits(0)
        .shows("/checkout/{id} 101");
}

#[test]
fn times_end_with_the_response_and_a_killed_request_counts() {
    let sandbox = Sandbox::new();
    let change = |number, url, change: fn(&mut Run)| {
        let mut run = sampled(request(number, url, 1, false));
        change(&mut run.run);
        save(&sandbox, &run);
    };
    change(1, "/mail", |run| (run.response_us, run.duration_us) = (Some(20_000), 519_000));
    change(2, "/export", |run| (run.end, run.duration_us) = (End::Killed, 30_000_000));
    let ran = sandbox.xhprof("routes runs").exits(0);
    ran.shows("/mail 1 20.0 ms 20.0 ms 499 ms").shows("/export 1 30.0 s 30.0 s 1");
    assert_eq!(routes(&sandbox, "--slower-than 100ms"), routes(&sandbox, "--status killed"));
}

#[test]
fn a_traced_share_counts_as_requests_and_not_in_the_times() {
    let sandbox = Sandbox::new();
    for number in 0..10 {
        let mut run = request(number, "/cart", 1, number < 2);
        (run.run.rate, run.run.mode_share) = (0.05, 0.5);
        save(&sandbox, &if number < 2 { run } else { sampled(run) });
    }
    let route = &routes(&sandbox, "")[0];
    assert_eq!([&route["requests"], &route["runs"], &route["p95_ns"]], [100, 8, 40_000_000]);
}
