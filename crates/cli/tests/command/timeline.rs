use serde_json::Value;

use crate::support::Sandbox;

fn killed_run() -> Sandbox {
    let sandbox = Sandbox::with_shop();
    sandbox.write("run.json", include_str!("../../../profile/tests/version-2/sampled.xhprof.json"));
    sandbox
}

#[test]
fn the_waterfall_has_merged_io_under_the_sampled_calls() {
    let ran = killed_run().xhprof("report run.json --timeline").exits(0);
    let ran = ran
        .shows("was killed")
        .shows("Last seen in view cart.twig → Redis::get#price:{id}, at cart.twig:7 (waiting)");
    let ran = ran.shows("15.0 ms 16.0 ms █████████████████ hook init");
    ran.shows("16.0 ms 4.00 ms ░░░░░░░░░░ 40× GET price:{id} cart.twig:7")
        .shows("samples 10.0 ms apart");
}

#[test]
fn a_trace_has_complete_events_on_named_threads() {
    let sandbox = killed_run();
    sandbox.xhprof("export run.json -o run.trace.json").exits(0);
    let trace: Value = serde_json::from_slice(&sandbox.read("run.trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let thread = |id: &Value| {
        &events.iter().find(|one| one["name"] == "thread_name" && one["tid"] == *id).unwrap()["args"]
            ["name"]
    };
    let bars: Vec<_> = (events.iter().filter(|event| event["ph"] == "X"))
        .map(|event| {
            format!("{} {} {} {}", thread(&event["tid"]), event["name"], event["ts"], event["dur"])
        })
        .collect();
    assert_eq!(
        bars,
        [
            r#""I/O and spans" "40× GET price:{id}" 16000.0 9000.0"#,
            r#""Calls" "hook init" 15000.0 16000.0"#,
            r#""Calls" "view cart.twig" 15000.0 16000.0"#,
        ]
    );
}

#[test]
fn only_one_recorded_run_has_a_timeline() {
    let sandbox = killed_run();
    sandbox.xhprof("report run.json run.json --timeline").refuses("one process");
    sandbox.xhprof("export shop.json -o shop.trace.json").refuses("has no timeline");
}
