use serde_json::json;

use crate::support::{Sandbox, named, profile, sampled, shop};

#[test]
fn the_report_has_one_row_per_function_and_points_out_the_repeated_query() {
    let ran = Sandbox::with_shop().xhprof("report shop.json").exits(0);
    assert_eq!(ran.stdout, include_str!("report.txt"));
}

#[test]
fn the_tree_shows_real_paths() {
    let ran = Sandbox::with_shop().xhprof("report shop.json --tree").exits(0);
    assert_eq!(ran.stdout, include_str!("tree.txt"));
}

#[test]
fn recursion_counts_once_among_callers() {
    let report = Sandbox::with_shop().xhprof("report shop.json --function MENU() --json").json();
    let menu = named(&report["functions"], "menu");
    assert_eq!(menu["inclusive"], json!({"calls": 13, "wall_ns": 21_000_000}));
    assert_eq!(
        named(&menu["callers"], "main()")["cost"],
        json!({"calls": 1, "wall_ns": 21_000_000})
    );
    assert_eq!(named(&menu["callers"], "menu")["cost"], json!({"calls": 12, "wall_ns": 0}));
}

#[test]
fn the_function_view_says_when_callees_overlap() {
    let sandbox = Sandbox::new();
    sandbox.save("p", &profile(&[("a", 1, 10), ("a;b", 1, 20), ("a;b;a", 2, 70)]));
    let ran = sandbox
        .xhprof("report p -f a")
        .exits(0)
        .shows("100 µs 100% 3 in all 80.0 µs 80.0% in itself");
    ran.shows("Calls 90.0 µs 90.0% 1 b").shows("their costs overlap");
    assert!(!Sandbox::with_shop().xhprof("report shop.json -f menu").stdout.contains("overlap"));
}

#[test]
fn functions_are_found_by_place_filtered_and_sorted() {
    let sandbox = Sandbox::with_shop();
    let lines = |arguments: &str| -> Vec<_> {
        let report = sandbox.xhprof(&format!("report shop.json --json {arguments}")).json();
        report["functions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["line"].as_u64().unwrap_or(0))
            .collect()
    };
    assert_eq!(lines("-f routes.php:21"), [21]);
    assert_eq!(lines("--only src/ --hide menu"), [12, 30]);
    assert_eq!(lines("--sort inclusive -n 2"), [0, 12]);
    sandbox.xhprof("report shop.json -f Cart::totl").refuses(r"did you mean App\Cart::total?");
    sandbox.xhprof("report shop.json -m cpu").refuses("no CPU time; record with");
}

#[test]
fn folders_merge_and_bad_files_in_them_are_counted() {
    let sandbox = Sandbox::new();
    sandbox.save("runs/a.json", &shop());
    sandbox.save("runs/deeper/b.json", &shop());
    sandbox.write("runs/notes.txt", "hello");
    sandbox.write("runs/.ledger", "hidden");
    let ran = sandbox.xhprof("report runs --json").shows("skipped runs/notes.txt: not a profile");
    let report = ran.json();
    assert_eq!((&report["runs"], &report["skipped"]), (&json!(2), &json!(1)));
    assert_eq!(report["total"]["wall_ns"], 200_000_000);
    assert_eq!(report["repeated_queries"][0]["most_in_a_run"], 200);
}

#[test]
fn a_query_that_each_run_sends_once_is_not_repeated() {
    let sandbox = Sandbox::new();
    for run in 0..9 {
        sandbox
            .save(&format!("runs/{run}"), &profile(&[("", 1, 1), ("PDO::query#SELECT ?", 1, 5)]));
    }
    assert_eq!(sandbox.xhprof("report runs --json").json()["repeated_queries"], json!([]));
    sandbox.xhprof("report runs --queries").exits(0).shows("9× 1× 45.0 µs SELECT ?");
}

#[test]
fn a_function_that_moved_stays_one_row() {
    let sandbox = Sandbox::new();
    sandbox.save("a", &profile(&[("f@/releases/1/f.php:3", 1, 5)]));
    sandbox.save("b", &profile(&[("f@/releases/2/f.php:9", 1, 5)]));
    let report = sandbox.xhprof("report a b --json").json();
    assert_eq!(named(&report["functions"], "f")["self"]["calls"], 2);
}

#[test]
fn of_two_modes_the_commoner_is_taken_and_the_other_can_be_chosen() {
    let sandbox = Sandbox::with_shop();
    sandbox.save("sampled.json", &sampled(shop()));
    sandbox.save("second.json", &shop());
    sandbox
        .xhprof("report .")
        .exits(0)
        .shows("Using 2 hierarchical runs and leaving out 1 sampled run");
    sandbox.xhprof("check . -r time<=1s").exits(0).shows("1 rule on 3 runs");
    assert_eq!(
        sandbox.xhprof("report . --mode sampled --json").json()["total"],
        json!({"wall_ns": 100_000_000})
    );
    sandbox.xhprof("report . --url /other").refuses("no run in . passes --url");
}

#[test]
fn control_characters_never_reach_a_terminal() {
    let sandbox = Sandbox::new();
    let evil = "a\x1b[2J\r\n\x07\x7f\u{9b}\u{202e}b";
    let mut run = profile(&[
        ("", 1, 1),
        (&format!("{evil}@{evil}:1"), 1, 1),
        (&format!("{evil}@{evil}:1;PDO::query#{evil}"), 9, 1),
    ]);
    run.run.url = Some(evil.into());
    run.run.set_label(evil.into(), evil.into());
    sandbox.save("evil", &run);
    sandbox.save("plain", &profile(&[("", 1, 1)]));
    sandbox.write(evil, "?");
    for arguments in [
        "report . --tree",
        "report evil",
        "report evil --json",
        "report evil -f PDO::query",
        "diff plain evil",
        "export evil -f folded",
        "export evil -f dot",
        "export evil -f callgrind",
        "export evil -f flamegraph",
    ] {
        // Colour is forced on, since a pipe would strip escape sequences by itself.
        let ran = sandbox.shell(&format!("CLICOLOR_FORCE=1 $0 {arguments}")).exits(0).shows("[2J");
        let all = ran.stdout + &ran.stderr;
        assert!(
            !all.contains("\x1b[2J") && !all.contains(['\r', '\x07', '\x7f', '\u{9b}', '\u{202e}']),
            "{arguments}"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..9000).map(|number| format!("function_number_{number}")).collect();
    sandbox.save("big", &profile(&names.iter().map(|name| (&**name, 1, 1)).collect::<Vec<_>>()));
    for arguments in [
        "report big -n 0",
        "report big --json",
        "export big -f folded",
        "export big -f speedscope",
        "export big -f flamegraph",
    ] {
        let ran = sandbox.shell(&format!("set -o pipefail; $0 {arguments} | head -c 1")).exits(0);
        assert_eq!(ran.stderr, "", "{arguments}");
        sandbox.shell(&format!("$0 {arguments} >/dev/full")).refuses("No space left");
    }
}

#[test]
fn completions_know_the_commands() {
    Sandbox::new().xhprof("completions bash").exits(0).shows("--baseline");
}

#[test]
fn only_the_application_folds_each_run_of_framework_frames_and_keeps_io() {
    let kernel = "Kernel::handle@/x/vendor/k/Kernel.php:1;Pipe::next@/x/vendor/k/Pipe.php:1";
    let page = format!("{kernel};page@/x/src/page.php:1");
    let link =
        format!("{page};Model::find@/x/vendor/db/Model.php:1;Link::run@/x/vendor/db/Link.php:1");
    let sandbox = Sandbox::new();
    sandbox.save(
        "a.json",
        &profile(&[
            ("", 1, 0),
            ("Kernel::handle@/x/vendor/k/Kernel.php:1", 1, 1000),
            (kernel, 3, 2000),
            (&format!("{kernel};strtolower"), 9, 1000),
            (&page, 1, 5000),
            (&format!("{page};strtolower"), 2, 1000),
            (&link, 1, 3000),
            (&format!("{link};PDO::query#SELECT ?"), 1, 7000),
        ]),
    );
    assert_eq!(
        sandbox
            .xhprof("export a.json --app --format folded")
            .exits(0)
            .stdout
            .lines()
            .collect::<std::collections::BTreeSet<_>>(),
        [
            "main();Kernel::handle 4000000",
            "main();Kernel::handle;page 5000000",
            "main();Kernel::handle;page;Model::find 3000000",
            "main();Kernel::handle;page;Model::find;PDO::query#SELECT ? 7000000",
            "main();Kernel::handle;page;strtolower 1000000",
        ]
        .into()
    );
    let report = sandbox.xhprof("report a.json --app --function page --json").json();
    assert_eq!(report["functions"][0]["callers"][0]["name"], "Kernel::handle");
    assert_eq!(report["total"], sandbox.xhprof("report a.json --json").json()["total"]);

    sandbox.write(
        "classic.json",
        r#"{"main()": {"ct": 1, "wt": 2}, "main()==>f": {"ct": 1, "wt": 1}}"#,
    );
    sandbox.xhprof("report classic.json --app").refuses("cannot tell the application's own code");
}

#[test]
fn a_profile_without_a_record_of_its_io_keeps_no_rule_on_that() {
    let sandbox = Sandbox::with_shop();
    for (rule, status) in
        [("queries<=200", 0), ("http<=5", 2), ("sql_time<=1s", 2), ("sql_time<=1ms", 1)]
    {
        sandbox.xhprof(&format!("check shop.json --rule {rule}")).exits(status);
    }
}
