//! `xhprof serve` over HTTP. `web/tests` has what takes a browser.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    net::TcpListener,
    process::{Child, Stdio},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use ureq::http::{Request, Response};
use xhprof_profile::{NodeId, Profile, Reason, SampleRun, Samples, file};

use crate::{
    import::{gzip, xhgui_upload},
    support::{Sandbox, XHPROF, profile, sampled, shop},
};

pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(Instant::now() < deadline, "waited a minute in vain");
        std::thread::sleep(Duration::from_millis(20));
    }
}

struct Viewer {
    child: Child,
    origin: String,
    token: String,
}

impl Viewer {
    /// Serves the sandbox's folder `runs`.
    fn start(sandbox: &Sandbox, options: &[&str]) -> Self {
        fs::create_dir_all(sandbox.path("runs")).unwrap();
        let mut command = sandbox.command(XHPROF, &[&["serve", "runs"], options].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let (origin, token) = url.trim().split_once("/?token=").unwrap();
        Self { child, origin: origin.into(), token: token.into() }
    }

    fn on_any_port(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, &["--port", "0"])
    }

    /// A request with a body is a POST.
    fn send(&self, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Response<String> {
        let method = if body.is_empty() { "GET" } else { "POST" };
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
        let response = config.new_agent().run(request.body(body).unwrap()).unwrap();
        response.map(|mut body| String::from_utf8_lossy(&body.read_to_vec().unwrap()).into_owned())
    }

    fn ask(&self, path: &str, body: &[u8]) -> (u16, Value) {
        let response =
            self.send(path, &[("authorization", &format!("Bearer {}", self.token))], body);
        (response.status().as_u16(), serde_json::from_str(response.body()).unwrap())
    }

    /// The rows, once there are so many.
    fn rows(&self, count: usize) -> Vec<Value> {
        let list = || self.ask("/api/runs", b"").1["rows"].as_array().cloned();
        eventually(|| list().filter(|rows| rows.len() == count))
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn request(number: u64, url: &str, milliseconds: u64, reason: Reason) -> Profile {
    let mut profile = shop();
    let run = &mut profile.run;
    (run.id, run.started_us) = (format!("{number:016x}"), 1_700_000_000_000_000 + number * 1000);
    (run.url, run.duration_us, run.reason) = (Some(url.into()), milliseconds * 1000, reason);
    profile
}

fn uploads(sandbox: &Sandbox) -> Vec<String> {
    let files = fs::read_dir(sandbox.path("runs/uploads")).into_iter().flatten();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn every_route_needs_the_token_and_a_known_host() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::start(&sandbox, &["--port", "0", "--allow-host", "profiles.test"]);
    assert!(viewer.origin.starts_with("http://127.0.0.1:"));
    assert_ne!(viewer.token, Viewer::on_any_port(&sandbox).token);
    let upload = xhgui_upload().to_string();
    let pages = [
        "/",
        "/api/status",
        "/api/runs",
        "/api/routes",
        "/api/profile",
        "/api/comparison",
        "/api/export",
        "/other",
    ];
    let posts = ["/run/import", "/api/profiler/store"].map(|path| (path, upload.as_bytes()));
    for (path, body) in pages.map(|path| (path, &b""[..])).into_iter().chain(posts) {
        for query in ["", "?token=", &format!("?token={}", &viewer.token[1..])] {
            assert_eq!(viewer.send(&format!("{path}{query}"), &[], body).status(), 401, "{path}");
        }
        let path = format!("{path}?token={}", viewer.token);
        assert_eq!(viewer.send(&path, &[("host", "localhost.other.test")], body).status(), 403);
    }
    assert!(uploads(&sandbox).is_empty());
    for host in ["localhost:8080", "[::1]:1", "Profiles.test"] {
        let page = viewer.send(&format!("/?token={}", viewer.token), &[("host", host)], b"");
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert_eq!(page.status(), 200);
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    }
}

#[test]
fn a_busy_port_is_passed_over_unless_the_token_is_fixed() {
    let sandbox = Sandbox::new();
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port();
    let viewer = Viewer::start(&sandbox, &["--port", &port.to_string()]);
    assert!(viewer.origin.rsplit(':').next().unwrap().parse::<u16>().unwrap() > port);

    sandbox.write("token", "\u{feff}0123456789abcdef\r\n");
    sandbox.xhprof(&format!("serve runs --port {port} --token-file token")).refuses("is busy");
    let service = Viewer::start(&sandbox, &["--port", "0", "--token-file", "token"]);
    assert_eq!(service.token, "YOUR-TOKEN");
    assert_eq!(service.send("/?token=0123456789abcdef", &[], b"").status(), 200);
    sandbox.write("token", "short");
    sandbox.xhprof("serve runs --token-file token").refuses("16 or more");
    sandbox.xhprof("serve token").refuses("is a file");
    sandbox.xhprof("serve missing").refuses("cannot read the folder missing");
}

#[test]
fn the_list_follows_the_folder_and_holds_nothing_but_its_profiles() {
    let sandbox = Sandbox::with_shop();
    sandbox.save("runs/auto/a.xhprof.json", &request(1, "/a", 5, Reason::Auto));
    sandbox.write("runs/cut.xhprof.json", &sandbox.read("shop.json")[..200]);
    sandbox.write("runs/notes.txt", "no profile");
    sandbox.write("runs/two.jsonl", format!("{0}\n{0}\n", xhgui_upload()));
    std::os::unix::fs::symlink(sandbox.path("shop.json"), sandbox.path("runs/link.json")).unwrap();
    let viewer = Viewer::on_any_port(&sandbox);
    let rows = viewer.rows(4);
    let damaged: Vec<_> = rows.iter().filter(|row| !row["damage"].is_null()).collect();
    assert_eq!(damaged.len(), 1);
    assert_eq!(damaged[0]["damage"], "the file is cut short");
    for row in rows.iter().filter(|row| row["damage"].is_null()) {
        let (_, run) =
            viewer.ask(&format!("/api/profile?ids={}", row["id"].as_str().unwrap()), b"");
        assert_eq!((&run["source"]["runs"], &run["source"]["file"]), (&json!(1), &row["file"]));
    }
    assert_eq!(viewer.ask("/api/profile", b"").1["source"]["runs"], 3);
    for path in
        ["/notes.txt", "/api/profile?ids=../shop.json", "/api/export?format=folded&ids=link.json"]
    {
        assert_eq!(viewer.ask(path, b"").0, 404, "{path}");
    }

    // A copy has the same run id, and must not double the original.
    sandbox.write("runs/copy.xhprof.json", sandbox.read("runs/auto/a.xhprof.json"));
    viewer.rows(5);
    assert_eq!(viewer.ask("/api/profile?ids=0000000000000001", b"").1["source"]["runs"], 1);
    fs::remove_file(sandbox.path("runs/two.jsonl")).unwrap();
    viewer.rows(3);

    let mut ahead = shop();
    ahead.run.started_us = u64::MAX;
    sandbox.save("runs/ahead.json", &ahead);
    assert!(viewer.rows(4).iter().all(|row| row["started"].as_u64().unwrap() < 10_000_000_000_000));
}

#[test]
fn route_figures_leave_out_triggered_and_slow_only_runs() {
    let sandbox = Sandbox::new();
    let usual = (1..=20).map(|n| request(n, &format!("/user/{n}"), n * 10, Reason::Auto));
    let others = [
        request(21, "/user/1", 9000, Reason::Slow),
        request(22, "/user/1", 8000, Reason::Triggered),
    ];
    for run in usual.chain(others).chain([sampled(request(23, "/feed", 700, Reason::Auto))]) {
        sandbox.save(&format!("runs/{}.json", run.run.id), &run);
    }
    let viewer = Viewer::on_any_port(&sandbox);
    viewer.rows(23);
    let route = &viewer.ask("/api/routes", b"").1["routes"][0];
    let figures = ["count", "median", "p95"].map(|name| route["trend"][name].as_u64().unwrap());
    assert_eq!(figures, [20, 100_000_000, 190_000_000]);
    assert_eq!(
        [&route["name"], &route["others"], &route["share"]],
        [&json!("/user/{id}"), &json!(2), &json!(0.75)]
    );

    let list = |query: &str| viewer.ask(&format!("/api/runs?{query}"), b"").1;
    assert_eq!(list("sort=duration")["rows"][0]["reason"], "slow");
    assert_eq!(list("sort=queries&ascending=true")["rows"][22]["target"], "/feed");
    let filters = [
        "q=get+FEED",
        "kind=triggered",
        "mode=hierarchical",
        "from=1700000000022",
        "status=failed",
    ];
    assert_eq!(filters.map(|query| list(query)["matched"].as_u64().unwrap()), [1, 1, 22, 2, 0]);
    let source = &viewer.ask("/api/profile", b"").1["source"];
    assert_eq!([&source["runs"], &source["otherMode"]], [22, 1]);
    assert_eq!(
        ["slower=0.19s", "band=slowest", "band=middle"]
            .map(
                |query| list(&format!("kind=typical&mode=hierarchical&{query}"))["matched"].clone()
            ),
        [1, 1, 10]
    );
}

#[test]
fn a_comparison_has_the_figures_of_diff_and_joins_a_moved_function() {
    let sandbox = Sandbox::new();
    let mut before = profile(&[("f@a.php:3", 1, 10), ("f@a.php:3;old", 1, 4)]);
    let mut after = profile(&[("f@a.php:9", 1, 30), ("f@a.php:9;new", 2, 7)]);
    (before.run.id, after.run.id) = ("a".into(), "b".into());
    sandbox.save("runs/a.json", &before);
    sandbox.save("runs/b.json", &after);
    let viewer = Viewer::on_any_port(&sandbox);
    viewer.rows(2);
    let (_, comparison) =
        viewer.ask("/api/comparison?before=ids%3Da&after=ids%3Db&metric=cpu", b"");
    assert_eq!(comparison["metric"], "wall");
    assert_eq!(comparison["tree"]["parent"], json!([0, 0, 1, 1]));
    assert_eq!(comparison["tree"]["own"], json!([[0, 10_000, 4000, 0], [0, 30_000, 0, 7000]]));
    let diff = sandbox.xhprof("diff runs/a.json runs/b.json --json").json();
    assert_eq!(comparison["changes"][0]["own"], diff["worse"][0]["self"]);
    assert_eq!(comparison["total"], diff["total"]);
}

#[test]
fn uploads_are_on_disk_when_answered_and_hold_no_secret() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::on_any_port(&sandbox);
    let query = "PDO::query#SELECT 1 FROM t WHERE a = 'hunter2'";
    let calls =
        json!({ format!("main()==>{query}"): {"ct": 1, "wt": 5}, "main()": {"ct": 1, "wt": 9} });
    let meta =
        json!({"url": "/p?key=hunter2", "env": {"KEY": "hunter2"}, "get": {"key": "hunter2"}});
    let xhgui = json!({"profile": calls, "meta": meta}).to_string();
    let tags = json!({"uri": "/p?key=hunter2"});
    let buggregator =
        json!({"profile": calls, "tags": tags, "app_name": "shop", "extra": "hunter2"}).to_string();
    let mut own = profile(&[(query, 1, 5)]);
    own.run.url = Some("/p?key=hunter2".into());
    let own_json = file::encode(&own);

    let sent = [
        ("/run/import?&", xhgui.as_bytes()),
        ("/api/profiler/store?", buggregator.as_bytes()),
        ("/run/import?", &own_json),
    ];
    for (index, (path, body)) in sent.into_iter().enumerate() {
        let response = viewer.send(&format!("{path}token={}", viewer.token), &[], body);
        let answer: Value = serde_json::from_str(response.body()).unwrap();
        assert_eq!((&answer["ok"], answer.get("error")), (&json!(true), None), "{answer}");
        assert_eq!(uploads(&sandbox).len(), index + 1);
    }
    for stored in uploads(&sandbox) {
        assert!(stored.contains("WHERE a = ?") && !stored.contains("hunter2"), "{stored}");
    }
    viewer.rows(3);
}

#[test]
fn a_bad_upload_gets_an_error_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::on_any_port(&sandbox);
    let whole = xhgui_upload().to_string();
    let deep = format!("{{\"profile\":{}1{}}}", "{\"a\":".repeat(200), "}".repeat(200));
    let large = [b"{", &*vec![b' '; 64 << 20]].concat();
    let bad = [
        (whole.as_bytes()[..50].to_vec(), 400),
        (b"text".into(), 400),
        (deep.into(), 400),
        (gzip(&large), 413),
        (large, 413),
    ];
    for (body, status) in bad {
        let answer = viewer.ask("/run/import", &body);
        assert_eq!((answer.0, &answer.1["error"]), (status, &json!(true)), "{}", answer.1);
    }
    assert!(uploads(&sandbox).is_empty());
    sandbox.write("runs/uploads", "a file in the folder's place");
    assert_eq!(viewer.ask("/run/import", whole.as_bytes()).0, 507);
}

#[test]
fn push_delivers_whole_profiles_and_a_second_delivery_makes_no_copy() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::on_any_port(&sandbox);
    let run = request(1, "/cart", 100, Reason::Auto);
    let push = |folder: &str| {
        sandbox.save(&format!("{folder}/a.xhprof.json"), &run);
        sandbox.xhprof(&format!(
            "push {folder} --viewer {} --token-file token --once --remove",
            viewer.origin
        ))
    };
    sandbox.write("token", "not-the-right-token");
    push("web1").refuses("401");
    assert!(sandbox.path("web1/a.xhprof.json").exists());
    sandbox.write("token", &viewer.token);
    for folder in ["web1", "web2"] {
        push(folder).exits(0).shows("sent 1 profile");
        assert!(!sandbox.path(folder).join("a.xhprof.json").exists());
    }
    let stored: Vec<_> =
        uploads(&sandbox).iter().map(|json| file::read(json.as_bytes()).unwrap()).collect();
    assert_eq!(stored, [run]);
}

#[test]
fn a_commands_processes_are_one_run() {
    let sandbox = Sandbox::new();
    // The child of the first command sorts before its parent.
    for (number, command, milliseconds) in [(2, 2, 100), (1, 2, 30), (3, 2, 40), (4, 4, 100)] {
        let mut process = profile(&[("", 1, milliseconds * 1000)]);
        process.run = request(number, "", milliseconds as u64, Reason::Auto).run;
        (process.run.method, process.run.url, process.run.script) =
            (None, None, Some("job.php".into()));
        process.run.command = Some(format!("{command:016x}"));
        sandbox.save(&format!("runs/{number}.xhprof.json"), &process);
    }
    let viewer = Viewer::on_any_port(&sandbox);
    let command = &viewer.rows(2)[1];
    assert_eq!(
        [&command["id"], &command["processes"], &command["duration"]],
        [&json!("0000000000000002"), &json!(3), &json!(101_000_000)]
    );
    assert_eq!(viewer.ask("/api/routes", b"").1["routes"][0]["trend"]["count"], 2);
    for (id, processes) in [(2, 3), (1, 1)] {
        let source = &viewer.ask(&format!("/api/profile?ids={id:016x}"), b"").1["source"];
        assert_eq!((&source["runs"], &source["processes"]), (&json!(1), &json!(processes)));
    }
}

#[test]
fn an_empty_upload_is_taken_and_not_stored() {
    let sandbox = Sandbox::new();
    let upload =
        br#"{"profile": [], "tags": [], "app_name": "shop", "hostname": "web", "date": 1}"#;
    let (status, answer) = Viewer::on_any_port(&sandbox).ask("/api/profiler/store", upload);
    assert_eq!((status, &answer["ok"], uploads(&sandbox).len()), (200, &json!(true), 0));
}

#[test]
fn an_upload_keeps_its_shapes() {
    let sandbox = Sandbox::new();
    let shape = r#"select [a#b], "c" from "t" where d = ?"#;
    let mut run = profile(&[(&format!("PDO::query#{shape}"), 1, 1)]);
    let viewer = Viewer::on_any_port(&sandbox);
    for id in ["0000000000000001", "0000000000000002"] {
        run.run.id = id.into();
        sandbox.save("run", &run);
        let mut json: Value = serde_json::from_slice(&sandbox.read("run")).unwrap();
        if id.ends_with('2') {
            json["details"]["dialect"][0] = "sqlite".into();
        }
        assert_eq!(viewer.ask("/run/import", json.to_string().as_bytes()).0, 200);
    }
    for upload in uploads(&sandbox) {
        assert_eq!(
            serde_json::from_str::<Value>(&upload).unwrap()["functions"]["detail"][3],
            shape
        );
    }
}

#[test]
fn an_export_of_gigabytes_starts_at_once() {
    let sandbox = Sandbox::new();
    let mut run = sampled(profile(&[(&"f".repeat(1 << 20), 0, 1)]));
    let runs = vec![SampleRun { first_tick: 1, count: 1_000_000, node: NodeId(1) }];
    run.samples = Some(Samples { interval_us: 100, depth: 9, runs, dropped: 0 });
    sandbox.save("runs/long.xhprof.json", &run);
    let viewer = Viewer::on_any_port(&sandbox);
    viewer.rows(1);
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let url = format!("{}/api/export?format=xhprof&token={}", viewer.origin, viewer.token);
    let mut start = [0; 11];
    agent.get(url).call().unwrap().into_body().into_reader().read_exact(&mut start).unwrap();
    assert_eq!(&start, b"a:1000000:{");
    viewer.rows(1);
}
