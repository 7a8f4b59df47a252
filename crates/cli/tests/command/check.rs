use xhprof_profile::{End, Metric, Peak};

use crate::support::{Ran, Sandbox, XHPROF, profile, sampled, shop};

fn check(sandbox: &Sandbox, arguments: &str, rule: &str) -> Ran {
    let arguments: Vec<&str> =
        ["check", "--rule", rule].into_iter().chain(arguments.split(' ')).collect();
    sandbox.call(XHPROF, &arguments)
}

#[test]
fn each_limit_holds_at_the_true_value_and_breaks_below_it() {
    let sandbox = Sandbox::with_shop();
    sandbox.xhprof("export shop.json -o shop.xhprof").exits(0);
    for rule in [
        "time ? 100ms",
        "calls ? 618",
        "queries ? 200",
        "menu time ? 21ms",
        "menu calls ? 13",
        "main() calls ? 1",
        "Cart::total self time ? 8ms",
        "Cart::total queries ? 200",
        "menu queries ? 0",
        r"App\* time ? 62ms",
        "PDO::query calls ? 200",
        "*#select*products* time ? 50ms",
        "{closure} calls ? 3",
    ] {
        for file in ["shop.json", "shop.xhprof"] {
            check(&sandbox, file, &rule.replace('?', "<=")).exits(0).shows("1 kept");
            check(&sandbox, file, &rule.replace('?', "<")).exits(1).shows("1 broken");
        }
    }
}

#[test]
fn a_budget_file_names_each_breach_however_it_was_saved() {
    let sandbox = Sandbox::with_shop();
    let budget = "# The cart\r\ntime <= 1s\r\nqueries <= 20\r\nCart::totl calls <= 1\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{budget}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [budget.into(), format!("\u{feff}{budget}").into_bytes(), utf16] {
        sandbox.write("budget", bytes);
        let ran = sandbox.xhprof("check shop.json --budget budget").exits(1);
        ran.shows("FAIL queries <= 20 200 180 over (budget:3)")
            .shows(r"did you mean App\Cart::total?");
    }
    check(&sandbox, "shop.json", "var_dump calls <= 0").exits(0).shows("matches no function");
    sandbox.shell("set -o pipefail; { sleep 0.1; $0 check shop.json -b budget; } | true").exits(1);
    sandbox.write("budget", "# nothing\n");
    sandbox.xhprof("check shop.json --budget budget").refuses("holds no rules");
}

#[test]
fn memory_that_was_freed_again_counts() {
    let sandbox = Sandbox::new();
    let mut run = profile(&[("", 1, 1), ("greedy", 1, 1)]);
    run.metrics = Metric::ALL.into_iter().collect();
    run.nodes[1].cost[Metric::Peak] = 3 << 20;
    run.run.peak =
        Some(Peak { bytes: 3 << 20, at_most: Some(3 << 20), inherited: Some(0), was_reset: false });
    sandbox.save("run", &run);
    check(&sandbox, "run", "memory <= 2MB").exits(1).shows("3.00 MiB");
    check(&sandbox, "run", "greedy memory <= 3MB").exits(0);
}

#[test]
fn every_run_must_keep_an_absolute_limit_and_the_median_a_baseline() {
    let sandbox = Sandbox::new();
    for (name, time) in
        [("old/1", 100), ("old/2", 104), ("new/1", 110), ("new/2", 112), ("new/3", 900)]
    {
        sandbox.save(name, &profile(&[("", 1, time)]));
    }
    check(&sandbox, "new", "time <= 500us").exits(1).shows("in 1 of 3 runs, worst new/3");
    check(&sandbox, "new --baseline old", "time <= baseline + 10%")
        .exits(0)
        .shows("112 µs limit 112 µs, baseline 102 µs");
    check(&sandbox, "new --baseline old", "time <= baseline + 9us").exits(1);
    check(&sandbox, "new", "time <= baseline").exits(2).shows("needs a --baseline");
}

#[test]
fn what_a_profile_cannot_answer_exits_2() {
    let sandbox = Sandbox::with_shop();
    check(&sandbox, "shop.json", "cpu <= 1s").exits(2).shows("--cpu");
    sandbox.save("sampled", &sampled(shop()));
    check(&sandbox, "sampled", "queries <= 1").exits(2).shows("only the hierarchical mode");
    let mut bare = profile(&[("f@f.php:1", 1, 1)]);
    bare.capture.builtins = Some(false);
    sandbox.save("no-builtins", &bare);
    check(&sandbox, "no-builtins", "queries <= 1").exits(2).shows("no builtin calls");
    let mut cut = shop();
    cut.run.end = End::Signal(15);
    sandbox.save("cut", &cut);
    check(&sandbox, "cut", "time <= 1s").exits(2).shows("cut short");

    sandbox.save("shared", &profile(&[("a;db;PDO::query", 1, 1), ("b;db;PDO::query", 5, 1)]));
    check(&sandbox, "shared", "a queries <= 1").exits(0);
    sandbox.xhprof("export shared -o shared.xhprof").exits(0);
    check(&sandbox, "shared.xhprof", "a queries <= 1").exits(2).shows("cannot tell");
}

#[test]
fn a_sampled_run_is_judged_by_its_measured_length_and_never_by_coarse_samples() {
    let sandbox = Sandbox::new();
    let mut run = sampled(shop());
    run.run.duration_us = 30_000;
    run.capture.interval_us = Some(100_000);
    sandbox.save("run.json", &run);
    check(&sandbox, "run.json", "time <= 30ms").exits(0);
    check(&sandbox, "run.json", "time <= 29ms").exits(1);
    check(&sandbox, "run.json", "menu time <= 50ms").exits(2).shows("too coarse");
    check(&sandbox, "run.json", "menu time <= 1s").exits(0);
    sandbox.xhprof("report run.json").exits(0).shows("30.0 ms wall time");
}

#[test]
fn a_rule_on_a_shape_needs_a_profile_with_shapes() {
    let sandbox = Sandbox::new();
    sandbox.save("run.json", &profile(&[("", 1, 1), ("PDO::query", 200, 1)]));
    check(&sandbox, "run.json", "*#SELECT* calls <= 5").exits(2).shows("collect_additional_info");
}
