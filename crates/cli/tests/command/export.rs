//! Each format goes through its real reader, and all must agree on the figures.

use serde_json::Value;
use xhprof_profile::{Function, Kind, Metric, Node};

use crate::support::{Sandbox, profile, sampled, shop};

const AWKWARD: &str = r#"q<b>&amp;"\n';x ORDER BY 1"#;

/// The shop, with 1 ms of `main()` given to a function whose name tests every format's quoting.
fn exported(name: &str) -> Sandbox {
    let mut run = shop();
    let function =
        run.functions.intern(Function::new(Kind::User, [AWKWARD.as_bytes(), b"\xff 2"].concat()));
    run.nodes[0].cost[Metric::Wall] -= 1_000_000;
    run.nodes.push(Node { function, ..run.nodes[0] });
    let sandbox = Sandbox::new();
    sandbox.save("shop.json", &run);
    sandbox.xhprof(&format!("export shop.json -o {name}")).exits(0);
    sandbox
}

#[test]
fn go_tool_pprof_reads_pprof() {
    let ran =
        exported("p.pb.gz").call("go", &["tool", "pprof", "-top", "-unit=ms", "p.pb.gz"]).exits(0);
    assert_eq!(ran.stderr, "");
    let ran =
        ran.shows("of 100ms total").shows(r"62ms 62.00% App\Cart::total").shows("21ms 21.00% menu");
    ran.shows("100ms 100% main()").shows("{closure} (routes.php:21)").shows(AWKWARD);
}

#[test]
fn callgrind_annotate_reads_callgrind() {
    let sandbox = exported("p.callgrind");
    let annotate = |inclusive| {
        sandbox
            .call("callgrind_annotate", &["--auto=no", "--threshold=100", inclusive, "p.callgrind"])
            .exits(0)
    };
    let own =
        annotate("--inclusive=no").shows("100,000,000 (100.0%) PROGRAM TOTALS").shows(AWKWARD);
    assert_eq!(own.shows(r"8,000,000 ( 8.00%) src/Cart.php:App\Cart::total").stderr, "");
    annotate("--inclusive=yes")
        .shows("62,000,000 (62.00%) src/Cart.php")
        .shows("21,000,000 (21.00%) src/menu.php:menu");
}

#[test]
fn speedscope_follows_its_schema() {
    let sandbox = exported("p.speedscope.json");
    let prefix = concat!(env!("CARGO_TARGET_TMPDIR"), "/speedscope");
    let schema = format!("{prefix}/node_modules/speedscope/dist/release/file-format-schema.json");
    if !std::path::Path::new(&schema).exists() {
        sandbox
            .call("npm", &["install", "--ignore-scripts", "--prefix", prefix, "speedscope@1.25.0"])
            .exits(0);
    }
    sandbox.call("validate-json", &["p.speedscope.json", &schema]).exits(0);
    let text = String::from_utf8(sandbox.read("p.speedscope.json")).unwrap();
    sandbox.write("wrong.json", text.replace("nanoseconds", "ages"));
    assert_ne!(sandbox.call("validate-json", &["wrong.json", &schema]).status, Some(0));

    let document: Value = serde_json::from_str(&text).unwrap();
    let (mut open, mut cart) = (Vec::new(), 0);
    for event in document["profiles"][0]["events"].as_array().unwrap() {
        let (frame, at) =
            (event["frame"].as_u64().unwrap() as usize, event["at"].as_i64().unwrap());
        if event["type"] == "O" {
            open.push((frame, at));
            continue;
        }
        let (opened, start) = open.pop().unwrap();
        assert_eq!(opened, frame);
        cart += i64::from(document["shared"]["frames"][frame]["name"] == r"App\Cart::total")
            * (at - start);
    }
    assert_eq!((open.len(), cart), (0, 62_000_000));
    assert_eq!(document["profiles"][0]["endValue"], 100_000_000);
}

#[test]
fn graphviz_reads_dot() {
    let ran =
        exported("p.dot").call("dot", &["-Tsvg", "p.dot"]).exits(0).shows("100 ms of wall time");
    let ran = ran.shows("self 8.00 ms, inclusive 62.0 ms").shows(r">App\Cart::total<");
    assert_eq!(ran.shows(r"q&lt;b&gt;&amp;amp;&quot;\n").stderr, "");
}

#[test]
fn php_reads_the_classic_formats() {
    let show = r#"echo count($a), ' ', json_encode([$a['main()'], $a['menu==>menu@1'], $a['main()==>{closure}']]);"#;
    let expected = r#"10 [{"ct":1,"wt":100000},{"ct":3,"wt":17000},{"ct":3,"wt":15000}]"#;
    let code = format!("$a = unserialize(file_get_contents('p.xhprof')); {show}");
    assert_eq!(exported("p.xhprof").call("php", &["-n", "-r", &code]).stdout, expected);
    let code = format!(
        "$d = json_decode(file_get_contents('p.jsonl'), true); $a = $d['profile']; echo $d['meta']['url']; {show}"
    );
    assert_eq!(
        exported("p.jsonl").call("php", &["-n", "-r", &code]).stdout,
        format!("/cart{expected}")
    );
}

fn folded_total(text: &str) -> i64 {
    text.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap()).sum()
}

#[test]
fn folded_stacks_add_up() {
    let text = String::from_utf8(exported("p.folded").read("p.folded")).unwrap();
    assert_eq!(folded_total(&text), 100_000_000);
    assert!(text.contains("main();menu;menu;menu 11000000\n"));
    assert_eq!(text.lines().last().unwrap().matches(';').count(), 1);
}

#[test]
fn the_flame_graph_is_xml_in_which_names_stay_text() {
    let ran = exported("p.svg")
        .call("xmllint", &["--nonet", "--xpath", "//*[local-name()='title']/text()", "p.svg"])
        .exits(0);
    let ran =
        ran.shows("main() (100,000 µs, 100.00%)").shows(r"App\Cart::total (62,000 µs, 62.00%)");
    ran.shows("q&lt;b&gt;&amp;amp;").shows("2 (1,000 µs, 1.00%)");
}

#[test]
fn a_tree_from_edges_is_labelled_as_an_estimate_and_keeps_the_total() {
    let sandbox = exported("p.xhprof");
    let ran = sandbox.xhprof("export p.xhprof -f folded").exits(0);
    assert!(ran.stderr.contains("estimate"));
    assert_eq!(folded_total(&ran.stdout), 100_000_000);
    assert!(ran.stdout.contains("main();menu;menu;menu 11000000\n"));
    sandbox.xhprof("export p.xhprof -f flamegraph").shows("(call paths estimated)");
    sandbox.xhprof("report p.xhprof --tree").shows("Estimated call tree");
}

#[test]
fn a_failed_export_loses_nothing() {
    let sandbox = exported("p.xhprof");
    sandbox.xhprof("export p.xhprof -o ./p.xhprof").refuses("both read and written");
    sandbox
        .xhprof("export shop.json -o none/p.svg")
        .refuses("cannot write none/p.svg: No such file");
    sandbox.xhprof("export shop.json -o p.txt").refuses("name a --format");
    sandbox.save("idle", &profile(&[("", 1, 0)]));
    sandbox.write("p.svg", "earlier");
    sandbox.xhprof("export idle -o p.svg").refuses("no wall time");
    assert_eq!(sandbox.read("p.svg"), b"earlier");
}

#[test]
fn xhgui_gets_one_line_for_each_run() {
    let sandbox = Sandbox::new();
    sandbox.save("runs/a", &shop());
    sandbox.save("runs/b", &sampled(shop()));
    let lines = sandbox.xhprof("export runs -f xhgui").exits(0).stdout;
    let total = |line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["profile"]["main()"]["wt"].clone()
    };
    assert_eq!(lines.lines().map(total).collect::<Vec<_>>(), [100_000, 100_000]);
}

#[test]
fn callgrind_defines_each_callee_before_it_is_called() {
    let sandbox = Sandbox::new();
    sandbox.save(
        "run",
        &profile(&[("a", 1, 1), ("a;b", 1, 2), ("a;b;a", 1, 3), ("a;b;a;c", 1, 4), ("d", 1, 5)]),
    );
    let (mut defined, mut calls) = (Vec::new(), 0);
    let text = sandbox.xhprof("export run -f callgrind").exits(0).stdout;
    for (key, name) in text.lines().filter_map(|line| line.split(' ').next()?.split_once('=')) {
        match key {
            "fn" => defined.push(name),
            "cfn" => calls += i32::from(defined.contains(&name)),
            _ => {}
        }
    }
    assert_eq!(calls, 5, "{text}");
    sandbox.xhprof("export run -f webgrind").exits(0).shows("events: Time_(us) summary: 15 ");
}
