//! The files in the `version-` folders must open, whole, in every later release. Never change them.

use xhprof_profile::{
    Capture, DetailKind, Dialect, End, Fatal, Hooks, Kind, Metric, Peak, Profile, Reason, Run,
    Text,
    classic::{EdgeArray, SampleArray},
    file,
};

const HIERARCHICAL: &str = include_str!("version-1/hierarchical.xhprof.json");
const SAMPLED: &str = include_str!("version-1/sampled.xhprof.json");
const VERSION_2: &str = include_str!("version-2/hierarchical.xhprof.json");
const WITH_IO: &str = include_str!("version-2/sampled.xhprof.json");

fn kinds(profile: &Profile) -> Vec<Kind> {
    profile.functions.as_slice()[3..].iter().map(|function| function.kind).collect()
}

fn detail_kinds(profile: &Profile) -> Vec<DetailKind> {
    profile
        .functions
        .as_slice()
        .iter()
        .flat_map(|function| &function.detail)
        .map(|detail| detail.kind)
        .collect()
}

fn read(json: &str) -> Profile {
    file::read(json.as_bytes()).unwrap()
}

#[test]
fn a_hierarchical_file_of_version_1_opens_whole() {
    let profile = read(HIERARCHICAL);
    let mut array = Vec::new();
    EdgeArray::new(&profile).for_each(|key, cost| {
        array.push((
            key.escape_ascii().to_string(),
            profile.metrics.iter().map(|metric| cost[metric]).collect::<Vec<_>>(),
        ));
    });
    let expected = [
        ("walk@1==>caf\\xe9", [7, 41, 41, 8, 0]),
        ("walk==>PDO::query#SELECT ?", [3, 701, 10, 960, 4096]),
        ("walk==>walk@1", [2, 61, 61, 8, 0]),
        ("main()==>walk", [1, 812, 121, 936, 4096]),
        ("main()", [1, 912, 221, 1000, 4096]),
    ];
    assert_eq!(array, expected.map(|(key, values)| (key.to_owned(), values.to_vec())));

    let walk = &profile.functions.as_slice()[3];
    assert_eq!((walk.file.clone(), walk.line), (Some("/srv/shop/index.php".into()), 12));
    let run = Run {
        id: "00c0ffee00c0ffee".into(),
        started_us: 1_798_873_554_340_000,
        duration_us: 912,
        host: Some("web-1".into()),
        pid: Some(4242),
        php_version: Some("8.2.37".into()),
        script: Some("/srv/shop/index.php".into()),
        method: Some("GET".into()),
        url: Some("/users/{id}".into()),
        status: Some(200),
        labels: vec![("route".into(), "user.show".into())],
        reason: Reason::Slow,
        rate: 0.25,
        min_duration_us: 500,
        end: End::CutShort,
        peak: Some(Peak { bytes: 4096, at_most: Some(4096), inherited: Some(0), was_reset: false }),
        ..Run::default()
    };
    assert_eq!(profile.run, run);
    assert_eq!(kinds(&profile), [Kind::User, Kind::Sql, Kind::User]);
    assert_eq!(detail_kinds(&profile), [DetailKind::Sql(Dialect::Unknown)]);
    assert_eq!(
        profile.capture,
        Capture { builtins: Some(true), details: Some(true), ..Capture::default() }
    );
}

#[test]
fn a_file_of_version_2_opens_whole() {
    let profile = read(VERSION_2);
    assert_eq!(kinds(&profile), [Kind::User, Kind::Sql, Kind::Http, Kind::Compile]);
    assert_eq!(detail_kinds(&profile), [DetailKind::Sql(Dialect::MySql), DetailKind::Url]);
    let capture = Capture {
        builtins: Some(true),
        details: Some(true),
        ignored: vec!["array_map".into()],
        hooks: Some(Hooks::Proxy),
        opcache: Some(true),
        ..Capture::default()
    };
    assert_eq!(profile.capture, capture);
    let Run { end, peak, cpu_us, response_us, parent_pid, .. } = profile.run.clone();
    assert_eq!(
        end,
        End::Fatal { kind: Fatal::MemoryLimit, file: Some("/srv/job.php".into()), line: 7 }
    );
    assert_eq!(
        peak,
        Some(Peak { bytes: 900, at_most: Some(5000), inherited: Some(5000), was_reset: false })
    );
    assert_eq!(
        (cpu_us, response_us, parent_pid, profile.run.is_child()),
        (Some(300), None, Some(41), true)
    );

    let written = file::encode(&profile);
    let value = |json| serde_json::from_slice::<serde_json::Value>(json).unwrap();
    assert_eq!(value(&written), value(VERSION_2.as_bytes()));
}

#[test]
fn a_sampled_file_of_version_1_opens_whole() {
    let profile = read(SAMPLED);
    let array = SampleArray::new(&profile).unwrap();
    let entries: Vec<_> = array
        .entries()
        .map(|(time, node)| format!("{time} {}", Text::from(array.stack(node))))
        .collect();
    assert_eq!(
        entries,
        [
            "1798873554.340000 main()==>retry",
            "1798873554.350000 retry==>retry@1==>usleep",
            "1798873554.360000 retry==>retry@1==>usleep",
        ]
    );
    assert_eq!(profile.capture.interval_us, Some(10_000));
    assert_eq!((profile.total()[Metric::Wall], profile.samples.unwrap().dropped), (40_000_000, 1));
}

#[test]
fn what_is_written_reads_back_the_same() {
    for profile in [HIERARCHICAL, SAMPLED].map(read) {
        let json = file::encode(&profile);
        assert_eq!(file::read(&json).unwrap(), profile);
    }
}

#[test]
fn each_kind_of_damage_is_named() {
    let damages = [
        (HIERARCHICAL, "\"xhprof_format\": 1", "\"xhprof_format\": 3", "newer"),
        (
            HIERARCHICAL,
            "\"xhprof_format\": 1,\n  \"mode\"",
            "\"xhprof_format\": 3, \"kind\"",
            "newer",
        ),
        (HIERARCHICAL, "\"timeline\": null\n}", "", "cut short"),
        (HIERARCHICAL, "[0, 0, 1, 1, 3]", "[0, 0, 1, 4, 3]", "precedes its parent"),
        (HIERARCHICAL, "[0, 3, 4, 3, 1]", "[0, 3, 4, 9, 1]", "no known function"),
        (HIERARCHICAL, "[0, 3, 4, 3, 1]", "[0, 3, 4, 3]", "differ in length"),
        (HIERARCHICAL, "0, null, 0]", "1, null, 0]", "no known file"),
        (HIERARCHICAL, "\"rate\": 0.25", "\"rate\": 0", "rate"),
        (HIERARCHICAL, "\"xhprof_format\": 1", "\"xhprof_format\": 0", "no format version 0"),
        (VERSION_2, "1, 2, 3, 4]", "1, 2, 3, 5]", "no known kind"),
        (VERSION_2, "[4, 5]", "[4, 6]", "no known detail"),
        (VERSION_2, "\"of\": [3]", "\"of\": [99]", "nothing known"),
        (VERSION_2, "\"start\": [20000]", "\"start\": [-1]", "negative"),
        (SAMPLED, "[1, 3]", "[1, 4]", "no known node"),
        (SAMPLED, "[1, 2]", "[1, 4000000000]", "more samples"),
    ];
    for (json, whole, damaged, cause) in damages {
        let error = file::read(json.replace(whole, damaged).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{damaged}: {error}");
    }
}

#[test]
fn io_and_sections_are_read_and_written_whole() {
    let profile = file::read(WITH_IO.as_bytes()).unwrap();
    let calls = profile.io.calls[0];
    assert_eq!((calls.key.verb.as_str(), calls.count, calls.wall), ("GET", 40, 4_000_000));
    assert_eq!(
        calls.repeated_by.map(|at| (profile.io.frames[at.frame.index()].line, at.line)),
        Some((7, 5))
    );
    let samples = xhprof_profile::classic::SampleArray::new(&profile).unwrap();
    let last = samples.entries().last().unwrap().1;
    assert_eq!(samples.stack(last), b"main()==>__TwigTemplate_43335ced::doDisplay");

    let json = file::encode(&profile);
    assert_eq!(file::read(&json).unwrap(), profile);
}

#[test]
fn damaged_io_is_refused() {
    for (whole, damaged, cause) in [
        (r#""frame": [3]"#, r#""frame": [4]"#, "no known frame"),
        (r#""loop_frame": [2]"#, r#""loop_frame": [9]"#, "no known frame"),
        (r#""parent": [0, 0, 1, 2]"#, r#""parent": [0, 0, 2, 2]"#, "precedes its parent"),
        (r#""function": [0, 4, 3, 5]"#, r#""function": [0, 4, 3, 6]"#, "no known function"),
        (r#""count": [40], "wall""#, r#""count": [-1], "wall""#, "negative"),
        (r#""status": [0]"#, r#""status": []"#, "differ in length"),
        ("[[3, ", "[[6, ", "no known function"),
    ] {
        let error = file::read(WITH_IO.replace(whole, damaged).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{damaged}: {error}");
    }
}
