use serde_json::json;

use crate::support::{Sandbox, named, profile, sampled, shop};

#[test]
fn two_runs_show_what_changed_though_code_moved() {
    let sandbox = Sandbox::new();
    sandbox.save(
        "a",
        &profile(&[
            ("f@/v1/f.php:3", 1, 100),
            ("{closure}@/v1/r.php:5", 1, 50),
            ("{closure}@/v1/r.php:9", 1, 70),
            ("old", 1, 30),
        ]),
    );
    sandbox.save(
        "b",
        &profile(&[
            ("f@/v2/f.php:8", 4, 400),
            ("{closure}@/v2/r.php:9", 1, 50),
            ("{closure}@/v2/r.php:13", 1, 70),
        ]),
    );
    let diff = sandbox.xhprof("diff a b --json").json();
    assert_eq!(diff["worse"].as_array().unwrap().len(), 1);
    assert_eq!(
        named(&diff["worse"], "f")["self"],
        json!({"before": 1e5, "after": 4e5, "noise": null, "verdict": "unknown"})
    );
    assert_eq!(diff["better"].as_array().unwrap().len(), 1);
    let ran =
        sandbox.xhprof("diff a b").exits(0).shows("250 µs → 520 µs wall time: +270 µs (+108%)");
    ran.shows("-30.0 µs gone").shows("+3 +300% 1 4 f").shows("cannot tell change from noise");
}

#[test]
fn folders_tell_change_from_noise() {
    let sandbox = Sandbox::new();
    for (run, jitter) in [0, 900, 300, 700, 100, 500].into_iter().enumerate() {
        sandbox.save(
            &format!("a/{run}"),
            &profile(&[("steady", 1, 1000 + jitter / 100), ("jumpy", 1, 1000 + jitter)]),
        );
        sandbox.save(
            &format!("b/{run}"),
            &profile(&[("steady", 1, 1100 + jitter / 100), ("jumpy", 1, 1200 + jitter)]),
        );
    }
    let diff = sandbox.xhprof("diff a b --json").json();
    assert_eq!(diff["worse"].as_array().unwrap().len(), 1);
    assert_eq!(named(&diff["worse"], "steady")["self"]["verdict"], "real");
    sandbox
        .xhprof("diff a b")
        .exits(0)
        .shows("within the noise")
        .shows("Left out as noise: 1 function.");
    assert_eq!(sandbox.xhprof("diff a b/0 --json").json()["worse"][0]["name"], "steady");
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let sandbox = Sandbox::with_shop();
    sandbox.save("sampled", &sampled(shop()));
    sandbox.xhprof("diff shop.json sampled").refuses("do not mix");
    sandbox
        .xhprof("diff shop.json shop.json -m memory")
        .refuses("shop.json: the profile has no memory");
}
