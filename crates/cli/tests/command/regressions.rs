//! What a pull request gets: diffs, budgets with their causes, findings, and Markdown of each.

use pulldown_cmark::{Event, Options, Parser, Tag};
use xhprof_profile::{Collections, End, Fatal, Function, Kind, Profile};

use crate::support::{Sandbox, profile};

/// It has all that Markdown, GitHub or a workflow command could take for their own.
const MARKUP: &str =
    "SELECT `a`, **b** | <img src=x> [c](http://e.test) \\| ``` :smile: 100%0A, ::x";

fn suite(queries: [i64; 2]) -> Profile {
    let (cart, list) =
        ("ShopTest::testCart@tests/ShopTest.php:9", "ShopTest::testList@tests/ShopTest.php:20");
    profile(&[
        (cart, 1, 20_000),
        (&format!("{cart};PDO::query#SELECT total"), queries[0], 100 * queries[0]),
        (list, 1, 20_000),
        (&format!("{list};price@src/Price.php:4"), queries[1], 10),
        (
            &format!("{list};price@src/Price.php:4;PDO::query#{MARKUP}"),
            queries[1],
            100 * queries[1],
        ),
    ])
}

fn pull_request() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save("main.json", &suite([2, 1]));
    sandbox.save("branch.json", &suite([2, 119]));
    sandbox
}

#[test]
fn a_diff_leads_with_the_queries_that_were_added() {
    let ran = pull_request().xhprof("diff main.json branch.json").exits(0);
    let position =
        |text: &str| ran.stdout.find(text).unwrap_or_else(|| panic!("no {text} in {}", ran.stdout));
    let order = [
        "3 → 121 queries",
        "Time by kind",
        "1 → 119",
        MARKUP,
        "price (Price.php:4)",
        "Slower",
        "take 4 more",
    ];
    assert!(order.map(position).is_sorted(), "{}", ran.stdout);
    assert!(!ran.stdout.contains("SELECT total"));
}

#[test]
fn each_limits_every_match_and_a_breach_names_its_cause() {
    let sandbox = pull_request();
    let check = |file: &str, rule: &str| sandbox.shell(&format!("$0 check {file} -r '{rule}'"));
    check("main.json", "ShopTest::test* queries <= 2").exits(1).shows("2× SELECT total");
    check("main.json", "each ShopTest::test* queries <= 2")
        .exits(0)
        .shows("2 in ShopTest::testCart");
    let ran = check("branch.json", "each ShopTest::test* queries <= 20").exits(1);
    let ran = ran.shows(&format!("ShopTest::testList: 119, against each ShopTest::test* queries <= 20 119× {MARKUP} price (Price.php:4)"));
    assert!(!ran.stdout.contains("testCart"));
    check("branch.json", "each ShopTest::test* time <= 1ms")
        .exits(1)
        .shows("in ShopTest::testList and 1 more");
    check("branch.json", "price calls <= 5")
        .exits(1)
        .shows("119× price ShopTest::testList (ShopTest.php:20)");
    check("branch.json", "each Nothing* calls <= 5").exits(0).shows("matches no function");
    check("branch.json", "each queries <= 5").refuses("`each` needs a pattern");

    let against_main = |rule| check("branch.json --baseline main.json", rule);
    against_main("each ShopTest::testCart queries <= baseline").exits(0);
    against_main("each ShopTest::test* queries <= baseline + 5")
        .exits(1)
        .shows("limit 6, baseline 1, in ShopTest::testList (");
    against_main("queries <= baseline").exits(1).shows("1 → 119× SELECT `a`");

    sandbox.save(
        "old.json",
        &profile(&[
            ("ShopTest::testCart@tests/ShopTest.php:9", 1, 20_000),
            ("ShopTest::testCart@tests/ShopTest.php:9;PDO::query#SELECT total", 2, 200),
        ]),
    );
    check("branch.json --baseline old.json", "each ShopTest::test* queries <= baseline")
        .exits(0)
        .shows("not compared since it is new: ShopTest::testList");
}

#[test]
fn a_merge_shows_a_death_in_a_later_part_and_no_status_of_mixed_urls() {
    let sandbox = Sandbox::new();
    let fatal = End::Fatal { kind: Fatal::Exception, file: None, line: 0 };
    for (name, end) in [("a", End::Flushed), ("b", fatal), ("c", End::Flushed)] {
        let mut run = suite([1, 1]);
        (run.run.end, run.run.url, run.run.status) = (end, Some(name.into()), Some(200));
        sandbox.save(&format!("{name}.json"), &run);
    }
    let report = sandbox.xhprof("report a.json b.json c.json --json").json();
    assert_eq!(
        (&report["run"]["end"]["how"], report["run"]["status"].is_null()),
        (&"fatal".into(), true)
    );
}

#[test]
fn names_and_sql_stay_text_in_markdown() {
    let sandbox = pull_request();
    let mut run = suite([2, 119]);
    run.run.url = Some("/@octocat/#12/_a_/www.e.test".into());
    run.run.set_label("1.".into(), "\n# <b>".into());
    sandbox.save("branch.json", &run);
    for command in [
        "report branch.json -n 2",
        "diff main.json branch.json",
        "check branch.json -r queries<=20",
    ] {
        let markdown = sandbox.xhprof(&format!("{command} --markdown")).stdout;
        let events: Vec<_> = Parser::new_ext(&markdown, Options::all()).collect();
        assert!(events.contains(&Event::Code(MARKUP.into())), "{markdown}");
        assert!(events.iter().any(|event| matches!(event, Event::Start(Tag::Table(_)))));
        for event in events {
            match event {
                Event::Text(text) => assert!(
                    !text.contains(['@', '#', '<', '`', '|']) && !text.contains(":smile"),
                    "{text}"
                ),
                Event::InlineHtml(tag) => assert_eq!(&*tag, "<br>"),
                Event::Html(_)
                | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis) => {
                    panic!("{markdown}")
                }
                _ => {}
            }
        }
    }
}

#[test]
fn github_gets_one_annotation_at_the_line() {
    let sandbox = pull_request();
    assert_eq!(sandbox.xhprof("check branch.json -r queries<=20").exits(1).stderr, "");
    let ran = sandbox
        .shell("GITHUB_ACTIONS=true $0 check branch.json -r 'each ShopTest::* queries <= 20'")
        .exits(1);
    let start = "::error file=src/Price.php,line=4,title=Budget broken%3A each ShopTest%3A%3A* queries <= 20::";
    assert!(ran.stderr.starts_with(start) && ran.stderr.lines().count() == 1, "{}", ran.stderr);
    ran.shows("Measured 119 in ShopTest::testList.%0A119× SELECT").shows("100%250A");
}

fn findings(run: &Profile) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.save("run.json", run);
    let report = sandbox.xhprof("report run.json --json").json();
    let describe = |finding: &serde_json::Value| {
        format!(
            "{} {} {}",
            finding["kind"],
            finding["saving_ns"].as_i64().unwrap() / 1_000_000,
            finding["place"]["text"]
        )
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .map(|text| text.replace('"', ""))
        .collect()
}

#[test]
fn a_run_has_at_most_five_findings_and_a_healthy_one_none() {
    let page = "page@Page.php:3";
    let run = |slowness: i64| {
        let mut run = profile(&[
            (page, 1, 100_000),
            (&format!("{page};PDO::query#SELECT a"), 10, 1000 * slowness),
            (&format!("{page};session_start"), 1, 900 * slowness),
            (&format!("{page};curl_exec#https://a.test/x"), 4, 800 * slowness),
            (&format!("{page};load::src/Big.php@Big.php:0"), 1, 1100 * slowness),
            (
                &format!("{page};ClassLoader::loadClass@Loader.php:5;file_exists"),
                99,
                500 * slowness,
            ),
        ]);
        run.change_functions(|function| match function.name.starts_with(b"load::") {
            true => Function { kind: Kind::Compile, ..function.clone() },
            false => function.clone(),
        });
        run.capture.opcache = Some(false);
        run.run.gc =
            Some(Collections { runs: 5, wall_ns: 700_000 * slowness as u64, collected: 0 });
        run
    };
    assert_eq!(findings(&run(1)), [""; 0]);
    let site = "page (Page.php:3)";
    let mut expected = vec![
        "compilation 110 Big.php".into(),
        format!("repeated_io 90 {site}, in a loop"),
        format!("session_lock 90 {site}"),
        "gc 70 null".into(),
        format!("http_in_a_row 60 {site}, in a loop"),
    ];
    assert_eq!(findings(&run(100)), expected);

    let mut cached = run(100);
    cached.capture.opcache = Some(true);
    expected.remove(0);
    expected.push("autoloading 50 ClassLoader::loadClass (Loader.php:5)".into());
    assert_eq!(findings(&cached), expected);
}
