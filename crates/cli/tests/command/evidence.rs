//! Figures and verdicts on what the extension really records.

use crate::{
    run::{sandbox, shell},
    support::{Ran, Sandbox, XHPROF, named},
};

/// Runs code that saves profiles of its own.
fn record(code: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("a.php", format!("<?php {code}"));
    shell(
        &sandbox,
        "php -d extension=xhprof -d extension=$(php-config --extension-dir)/pdo.so \
        -d extension=$(php-config --extension-dir)/pdo_sqlite.so -d xhprof.collect_additional_info=1 a.php",
    );
    sandbox
}

fn check(sandbox: &Sandbox, files: &str, rule: &str) -> Ran {
    let arguments: Vec<&str> = ["check", "-r", rule].into_iter().chain(files.split(' ')).collect();
    sandbox.call(XHPROF, &arguments)
}

#[track_caller]
fn assert_statuses(sandbox: &Sandbox, files: &str, expected: &[(&str, i32)]) {
    for &(rule, status) in expected {
        let ran = check(sandbox, files, rule);
        assert_eq!(ran.status, Some(status), "{files}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn what_was_left_out_keeps_no_rule_and_spoils_no_other() {
    let sandbox = record(
        r#"class Cart { static function total($db) { $db->query("select 1"); helper(); \strlen(PHP_OS . $db::class); } }
        function helper() { usleep(1); }
        $db = new PDO("sqlite::memory:");
        foreach (["whole" => [0], "bare" => [1], "no-query" => [0, ["ignored_functions" => "PDO::query"]],
            "no-helper" => [0, ["ignored_functions" => "helper"]]] as $name => $arguments) {
            xhprof_enable(...$arguments); Cart::total($db); xhprof_save($name);
        }"#,
    );
    let rules = [
        "queries <= 1",
        "calls <= 9",
        "helper calls <= 1",
        "usleep calls <= 1",
        "Cart::total calls <= 1",
        r"App\* calls <= 0",
    ];
    for (file, statuses) in [
        ("whole", [0, 0, 0, 0, 0, 0]),
        ("bare", [0, 2, 0, 2, 0, 0]),
        ("no-query", [0, 2, 0, 0, 0, 0]),
        ("no-helper", [0, 2, 2, 0, 0, 0]),
    ] {
        let expected: Vec<_> = rules
            .into_iter()
            .zip(statuses)
            .chain([("calls <= 1", 1), ("queries <= 0", 1), ("time <= 1min", 0)])
            .collect();
        assert_statuses(&sandbox, file, &expected);
    }
    assert_statuses(
        &sandbox,
        "no-helper",
        &[("a.php:2 calls <= 0", 2), ("Cart::total self time <= 1ns", 2)],
    );
    check(&sandbox, "whole", "strlen calls <= 0").exits(2).shows("without making a call");
}

#[test]
fn a_run_that_died_says_where_and_keeps_no_budget() {
    let sandbox = sandbox();
    for (code, how) in [
        ("throw new Exception('SECRET');", "of an uncaught exception"),
        ("ini_set('memory_limit', '8M'); str_repeat('x', 9 << 20);", "at the 8 MiB memory limit"),
        ("@trigger_error('SECRET', E_USER_ERROR);", "of a fatal error"),
        ("eval('class A { function f() {} function f() {} }');", "of code that does not compile"),
    ] {
        sandbox.write(
            "a.php",
            format!(
                "<?php register_shutdown_function(fn () => [@$a, error_clear_last()]);\n{code}"
            ),
        );
        shell(&sandbox, "$0 run -o p -- php a.php").exits(255).shows(how);
        check(&sandbox, "p", "queries <= 20").exits(2).shows("a.php");
        check(&sandbox, "p", "calls <= 1").exits(1).shows("at least");
        assert!(!String::from_utf8_lossy(&sandbox.read("p")).contains("SECRET"));
    }
    sandbox.write(
        "a.php",
        "<?php set_error_handler(fn () => true); trigger_error('', E_USER_ERROR); exit(3);",
    );
    shell(&sandbox, "$0 run -o p -- php a.php").exits(3);
    check(&sandbox, "p", "queries <= 20").exits(0);
}

#[test]
fn a_damaged_run_keeps_no_budget_but_another_file_does_no_harm() {
    let sandbox = record(r#"mkdir("runs"); xhprof_enable(); xhprof_save("runs/");"#);
    sandbox.write("runs/README.md", "Nightly runs");
    sandbox.write("runs/composer.json", r#"{"name": "a/b"}"#);
    assert_statuses(&sandbox, "runs", &[("time <= 1min", 0)]);
    for damage in [&b""[..], br#"{"xhprof_format":2,"#, &[0; 99]] {
        sandbox.write("runs/b.xhprof.json", damage);
        check(&sandbox, "runs", "time <= 1min").exits(2).shows("ERROR");
    }
}

#[test]
fn peak_memory_is_exact_or_a_lower_bound() {
    let sandbox = record(
        r#"function job($megabytes) { return strlen(str_repeat("x", $megabytes << 20)); }
        xhprof_enable(XHPROF_FLAGS_MEMORY); job(32); xhprof_save("first");
        xhprof_enable(XHPROF_FLAGS_MEMORY); job(24); xhprof_save("second");
        xhprof_sample_enable(); job(24); xhprof_save("sampled");
        if (function_exists("memory_reset_peak_usage")) {
            memory_reset_peak_usage();
            function tidy_job() { job(16); memory_reset_peak_usage(); }
            xhprof_enable(XHPROF_FLAGS_MEMORY); tidy_job(); xhprof_save("reset");
        }"#,
    );
    assert_statuses(
        &sandbox,
        "first",
        &[("memory <= 31MB", 1), ("memory <= 33MB", 0), ("job memory <= 33MB", 0)],
    );
    assert_statuses(
        &sandbox,
        "second",
        &[
            ("memory <= 23MB", 1),
            ("memory <= 25MB", 2),
            ("memory <= 33MB", 0),
            ("job memory <= 1MB", 1),
            ("job memory <= 25MB", 2),
        ],
    );
    assert_statuses(&sandbox, "sampled", &[("memory <= 25MB", 2), ("memory <= 33MB", 0)]);
    sandbox.xhprof("report first").shows("· 32.0 MiB peak memory");
    sandbox.xhprof("report second").shows("at least 24.0 MiB peak memory");
    assert_eq!(sandbox.xhprof("report second --json").json()["total"]["peak_bytes"], 0);
    if sandbox.path("reset").exists() {
        assert_statuses(
            &sandbox,
            "reset",
            &[("memory <= 15MB", 1), ("memory <= 17MB", 0), ("tidy_job memory <= 1MB", 1)],
        );
    }
}

#[test]
fn a_functions_memory_shows_below_an_earlier_peak_and_never_exceeds_the_runs() {
    let sandbox = record(
        r#"function make($megabytes) { return str_repeat("x", $megabytes << 20); }
        function later() { make(4); }
        xhprof_enable(XHPROF_FLAGS_MEMORY); for ($i = 0; $i < 9; $i++) { make(8); } later(); xhprof_save("p");"#,
    );
    assert_statuses(
        &sandbox,
        "p",
        &[("later memory <= 3MB", 1), ("make memory <= 7MB", 1), ("make memory <= 9MB", 0)],
    );
}

#[test]
fn memory_adds_up_in_the_report_and_in_a_flame_graph() {
    let sandbox = record(
        r#"function work() { static $kept; $kept[] = str_pad("", 50_000); $freed = str_repeat("x", 8 << 20); }
        xhprof_enable(XHPROF_FLAGS_MEMORY); work(); work(); xhprof_save("p");"#,
    );
    let report = sandbox.xhprof("report p -m memory --json").json();
    let folded = sandbox.xhprof("export p -m memory -f folded").exits(0).stdout;
    let drawn = |name: &str| -> i64 {
        let stacks = folded.lines().filter_map(|line| line.rsplit_once(' '));
        stacks
            .filter(|(stack, _)| stack.contains(name))
            .map(|(_, bytes)| bytes.parse::<i64>().unwrap())
            .sum()
    };
    for name in ["main()", "work", "str_pad"] {
        assert_eq!(
            named(&report["functions"], name)["inclusive"]["memory_bytes"],
            drawn(name),
            "{name}"
        );
    }
    sandbox
        .xhprof("report p -m memory -n 2")
        .shows("str_repeat -16.0 MiB")
        .shows("16.1 MiB taken and 16.0 MiB freed");
}

#[test]
fn only_queries_that_differ_in_values_alone_are_repeats() {
    let sandbox = record(
        r#"$db = new PDO("sqlite::memory:");
        $columns = array_map(fn ($n) => "a_rather_long_column_name_$n", range(1, 200));
        $db->exec("create table t (" . implode(", ", $columns) . ")");
        xhprof_enable();
        foreach (array_slice($columns, 100, 5) as $n => $column) {
            $db->query("select \"$column\" from \"t\"");
            $db->query("select 1 from \"t\" where \"$columns[0]\" > \"$column\"");
            $db->query("select " . implode(", ", $columns) . " from t where $column like'%x'");
            $db->query("select " . implode(", ", array_diff($columns, [$column])) . " from t");
            $db->query("select $n as truly_repeated");
        }
        xhprof_save("p");"#,
    );
    let repeated = &sandbox.xhprof("report p --json").json()["repeated_queries"];
    assert_eq!(
        (repeated.as_array().unwrap().len(), &repeated[0]["shape"]),
        (1, &"select ? as truly_repeated".into())
    );
}

#[test]
fn a_command_is_one_run_however_many_processes_it_has() {
    let sandbox = sandbox();
    sandbox.write("a.php", "<?php for ($i = 0; $i < $argv[1]; $i++) system('php work.php');");
    shell(
        &sandbox,
        "for i in 1 2; do $0 run -q -o old/ -- php a.php 1; $0 run -q -o new/ -- php a.php 3; done",
    )
    .exits(0);
    let diff = sandbox.xhprof("diff old new --json").json();
    let calls = &named(&diff["call_counts"], "work")["calls"];
    assert_eq!(
        [&diff["runs"], &calls["before"], &calls["after"]],
        [&[2, 2].into(), &2.0.into(), &6.0.into()] as [&serde_json::Value; 3]
    );
    assert_statuses(&sandbox, "new", &[("work calls <= 2", 0), ("work calls <= 1", 1)]);
    assert_statuses(
        &sandbox,
        "new --baseline old",
        &[("work calls <= baseline + 3", 1), ("work calls <= baseline + 4", 0)],
    );
}

#[test]
fn a_commands_file_brings_those_of_its_children() {
    let sandbox = sandbox();
    sandbox.write("a.php", "<?php system('php work.php');");
    shell(
        &sandbox,
        "mkdir out; for i in 1 2; do $0 run -q -o out/p.xhprof.json -- php a.php; done",
    )
    .exits(0);
    assert_statuses(&sandbox, "out/p.xhprof.json", &[("work calls <= 1", 1)]);
    assert_statuses(&sandbox, "out/p.xhprof.json --baseline out", &[("work calls < baseline", 1)]);
    let checked =
        sandbox.shell("$0 check out/* --baseline out --json -r 'work calls <= baseline'").json();
    assert_eq!((&checked["runs"], &checked["rules"][0]["value"]), (&1.into(), &2.0.into()));
}

#[test]
fn sampled_runs_compare_by_their_length() {
    let sandbox = record(
        r#"ini_set("xhprof.sampling_interval", "3600000000");
        foreach ([10, 60] as $time) { xhprof_sample_enable(); usleep($time * 1000); xhprof_save("$time"); }"#,
    );
    let total = &sandbox.xhprof("diff 10 60 --json").json()["total"];
    assert!(
        total["before"].as_f64() >= Some(10e6) && total["after"].as_f64() >= Some(60e6),
        "{total}"
    );
}
