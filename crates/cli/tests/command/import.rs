use std::io::Write;

use serde_json::{Value, json};
use xhprof_cli::import::{self, Error};

use crate::support::{Sandbox, named};

pub const CLASSIC: &str = r#"['a@1==>strlen' => ['ct' => 4, 'wt' => 0, 'mu' => 8], 'a==>a@1' => ['ct' => 2, 'wt' => 31, 'mu' => -40],
    'main()==>a' => ['ct' => 1, 'wt' => 30, 'mu' => 16], 'main()==>load::x#y/z.php' => ['ct' => 1, 'wt' => 9, 'mu' => 0],
    'main()==>class@anonymous::m' => ['ct' => 1, 'wt' => 5, 'mu' => 0], 'main()' => ['ct' => 1, 'wt' => 43, 'mu' => 99]]"#;
pub const SAMPLED: &str = "['1700000000.980000' => 'main()==>a==>a@1', '1700000000.990000' => 'main()==>a==>a@1', '1700000001.000000' => 'main()']";

pub fn php(expression: &str) -> Vec<u8> {
    let output = Sandbox::new()
        .command("php", &["-n", "-r", &format!("echo {expression};")])
        .output()
        .unwrap();
    assert!(output.status.success());
    output.stdout
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn xhgui_upload() -> Value {
    json!({
        "profile": {
            "f==>PDO::query#SELECT * FROM users WHERE mail = 'SECRET==>1'": {"ct": 1, "wt": 10},
            "f==>PDO::query#SELECT * FROM users WHERE mail = 'SECRET2'": {"ct": 1, "wt": 20},
            "f==>curl_exec#https://me:SECRET@api.test/v1?key=SECRET": {"ct": 1, "wt": 5},
            "main()==>f": {"ct": 1, "wt": 161},
            "main()": {"ct": 1, "wt": 200},
        },
        "meta": {
            "url": "/p?id=SECRET", "get": {"id": "SECRET"}, "env": {"KEY": "SECRET"},
            "SERVER": {"REQUEST_METHOD": "POST", "HTTP_COOKIE": "SECRET"},
            "request_ts_micro": {"sec": 1_700_000_000, "usec": 530_252},
        },
    })
}

fn report(bytes: impl AsRef<[u8]>) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("p", bytes);
    sandbox.shell("$0 report - --json <p").json()
}

#[test]
fn a_classic_array_comes_back_the_same_from_every_encoding() {
    let cut_stacks = "['1700000000.100000' => 'b==>c', '1700000000.200000' => 'main()==>a']";
    for array in [CLASSIC, SAMPLED, cut_stacks] {
        let serialized = php(&format!("serialize({array})"));
        let pretty = php(&format!("json_encode({array}, JSON_PRETTY_PRINT)"));
        let windows =
            format!("\u{feff}{}\r\n", String::from_utf8_lossy(&pretty).replace('\n', "\r\n"));
        for bytes in [
            serialized.clone(),
            gzip(&serialized),
            php(&format!("json_encode({array})")),
            gzip(&pretty),
            windows.into(),
        ] {
            let sandbox = Sandbox::new();
            sandbox.write("in", bytes);
            assert_eq!(
                sandbox.xhprof("export in -f xhprof").exits(0).stdout.as_bytes(),
                serialized
            );
        }
    }
}

#[test]
fn names_that_are_not_utf8_survive() {
    let sandbox = Sandbox::new();
    let serialized = php(
        r#"serialize(["main()==>caf\xe9" => ['ct' => 1, 'wt' => 2], "main()==>caf\xe8" => ['ct' => 1, 'wt' => 2], 'main()' => ['ct' => 1, 'wt' => 5]])"#,
    );
    sandbox.write("in", &serialized);
    sandbox.shell("$0 export in -o out.xhprof && $0 export in -o out.jsonl").exits(0);
    assert_eq!(sandbox.read("out.xhprof"), serialized);
    assert_eq!(report(sandbox.read("out.jsonl"))["total"]["calls"], 3);
}

#[test]
fn old_and_averaged_runs_are_read() {
    let old = report(php("serialize(['main()==>run_init::a.php' => ['wt' => 1.5, 'ut' => 1, 'st' => 2, 'samples' => 3],
        'main()==>__pruned__()' => ['wt' => 2], 'main()' => ['wt' => 10.25, 'ut' => 4, 'st' => 4]])"));
    assert_eq!(old["total"], json!({"wall_ns": 10_250, "cpu_ns": 8000}));
    assert_eq!(
        named(&old["functions"], "run_init::a.php")["self"],
        json!({"wall_ns": 1500, "cpu_ns": 3000})
    );
    let rootless = report(r#"{"a==>b": {"ct": 2, "wt": 7}, "c": {"ct": 1, "wt": 3}}"#);
    assert_eq!(rootless["total"]["wall_ns"], 10_000);
}

#[test]
fn a_sampled_array_is_weighted_by_its_interval() {
    let sampled = report(php(&format!("serialize({SAMPLED})")));
    assert_eq!(
        (&sampled["mode"], &sampled["total"]["wall_ns"]),
        (&json!("sampled"), &json!(30_000_000))
    );
    assert_eq!(named(&sampled["functions"], "a")["inclusive"]["wall_ns"], 20_000_000);
}

#[test]
fn uploads_keep_their_facts_and_lose_their_secrets() {
    let read = |upload: &Value| import::read_one(upload.to_string().as_bytes(), 1 << 20).unwrap();
    let mut command = xhgui_upload();
    command["meta"] = json!({"url": "artisan mail --password SECRET", "SERVER": []});
    let buggregator = json!({
        "profile": xhgui_upload()["profile"], "app_name": "shop", "hostname": "web1", "date": 1_700_000_000,
        "tags": {"env": "prod", "uri": "/login?token=SECRET"},
    });
    let profiles = [&xhgui_upload(), &command, &buggregator].map(read);
    for profile in &profiles {
        assert!(!format!("{profile:?}").contains("SECRET"), "{profile:?}");
    }
    let [web, command, buggregator] = profiles.map(|profile| profile.run);
    assert_eq!((web.method, web.started_us), (Some("POST".into()), 1_700_000_000_530_252));
    assert_eq!(command.script, Some("artisan".into()));
    assert_eq!(
        (buggregator.label(b"app"), &buggregator.host),
        (Some(&"shop".into()), &Some("web1".into()))
    );
    let two = format!("{0}\n{0}", xhgui_upload());
    assert!(matches!(import::read_one(two.as_bytes(), 1 << 20), Err(Error::Several)));
}

#[test]
fn json_lines_merge_and_a_cut_line_is_skipped() {
    let line = xhgui_upload().to_string();
    let sandbox = Sandbox::new();
    sandbox.write("p", gzip(format!("{line}\r\n\n{}\n{line}\n", &line[..40]).as_bytes()));
    let merged =
        sandbox.xhprof("report p --json").shows("skipped p: line 3: the file is cut short").json();
    assert_eq!((&merged["runs"], &merged["total"]["wall_ns"]), (&json!(2), &json!(400_000)));
    assert_eq!(named(&merged["functions"], "PDO::query")["self"]["calls"], 4);
}

#[test]
fn an_error_does_not_wait_for_a_pipe_that_is_still_open() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.xhprof.json", "junk");
    let script = r#"mkfifo pipe; exec timeout 60 "$0" report bad.xhprof.json - <>pipe"#;
    sandbox.shell(script).refuses("bad.xhprof.json");
}

#[test]
fn a_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let sandbox = Sandbox::with_shop();
    let (native, serialized) = (sandbox.read("shop.json"), php(&format!("serialize({CLASSIC})")));
    let newer = String::from_utf8_lossy(&native).replacen(":2", ":3", 1);
    for (bytes, cause) in [
        (&b""[..], "the file is empty"),
        (&native[..200], "the file is cut short"),
        (&serialized[..50], "the file is cut short"),
        (&gzip(&native)[..90], "the file is cut short"),
        (newer.as_bytes(), "format version 3 is newer"),
        (br#"{"name": "acme/shop", "require": {"php": "^8"}}"#, "not a profile"),
        (br#"{"size": {"width": 3}}"#, "not a profile"),
        (b"<?php echo 1;", "not a profile"),
        (b"a:1:{i:0;i:1;}", "not a profile"),
        (
            br#"{"main()": {"ct": "1"}}"#,
            "not a valid profile: the costs of main() are not all numbers",
        ),
        (br#"[{"profile": {}}]"#, "the profile holds no calls"),
        (br#"[{"name": "a"}, {"name": "b"}]"#, "not a profile"),
        (b"N;", "the profile holds no calls"),
    ] {
        sandbox.write("bad", bytes);
        sandbox.xhprof("report shop.json bad").refuses(&format!("error: bad: {cause}"));
    }
    sandbox.xhprof("report missing").refuses("missing: No such file");
}

#[test]
fn other_tools_ways_of_saving_give_the_same_profile() {
    let plain = r#"{"main()==>a": {"ct": 2, "wt": 40}, "main()": {"ct": 1, "wt": 50}}"#;
    let wrapped = format!(
        r#"{{"profile": {plain}, "meta": {{"url": "/a", "request_ts_micro": {{"sec": 7, "usec": 0}}}}}}"#
    );
    let expected = report(&wrapped);
    for bytes in [
        format!("[\n  {wrapped}\n]\n").into_bytes(),
        wrapped
            .replace("40", r#"{"$numberLong": "40"}"#)
            .replace('7', r#"{"$numberLong": "7"}"#)
            .into(),
        wrapped
            .replace(r#""main()":"#, r#""a==>b": [], "a==>c": null, "a==>d": {}, "main()":"#)
            .into(),
        php(&format!("serialize(json_decode('{wrapped}', true))")),
    ] {
        assert_eq!(report(bytes), expected);
    }
    assert_eq!(report(format!("[{wrapped}, {plain}]"))["runs"], 2);
}

#[test]
fn tideways_on_php_8_has_the_total_of_mains_callees_and_each_builtin_once() {
    let sandbox = Sandbox::new();
    sandbox.write("p", r#"{"b==>b@1": {"ct": 2, "wt": 38}, "a==>b": {"ct": 2, "wt": 39}, "a": {"ct": 1, "wt": 40}, "c": {"ct": 1, "wt": 10}, "main()": {"ct": 1, "wt": 0}}"#);
    let ran = sandbox.xhprof("report p --json");
    assert_eq!(ran.stderr, "");
    assert_eq!(ran.json()["total"], json!({"calls": 5, "wall_ns": 50_000}));
}

#[test]
fn impossible_figures_are_named_and_keep_no_budget() {
    let sandbox = Sandbox::new();
    for (time, flaw) in
        [(-2_000_000, "b has negative wall time"), (5000, "a took 900 µs, but its callees 5.00 ms")]
    {
        let costs = |time| json!({"ct": 1, "wt": time});
        sandbox.write(
            "p",
            json!({"a==>b": costs(time), "main()==>a": costs(900), "main()": costs(1000)})
                .to_string(),
        );
        sandbox.xhprof("report p").exits(0).shows(flaw);
        sandbox.xhprof("check p -r time<=1s").exits(2).shows("cannot be right");
    }
}

#[test]
fn only_the_calls_of_the_table_are_queries_and_a_uri_tag_is_the_url() {
    let sandbox = Sandbox::new();
    let costs = json!({"ct": 2, "wt": 1});
    let calls = json!({"main()==>Redis::get#a": costs, "main()==>fopen#http://a.test": costs, "main()==>pg_exec": costs});
    sandbox.write("p", json!({"profile": calls, "tags": {"uri": "/cart/7?a=b"}}).to_string());
    sandbox.xhprof("report p").exits(0).shows("/cart/{id}").shows("· 2 queries");
}
