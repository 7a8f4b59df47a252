//! Damaged, huge and deep input.

use clap::ValueEnum;
use xhprof_analysis::{Diff, Merger, Sum, Tally, widths};
use xhprof_cli::{
    export::{self, Format},
    import,
};
use xhprof_profile::{Node, NodeId};

use crate::{
    import::{CLASSIC, SAMPLED, gzip, php, xhgui_upload},
    support::{Sandbox, profile},
};

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    const NUMBERS: [&str; 7] =
        ["0", "1", "2", "4294967295", "9223372036854775807", "-9223372036854775808", "1e300"];
    const WORDS: [&str; 8] = ["==>", "@1", "#", "main()", "(folded)", "\n{", "null", "a"];
    let at = random.usize(..bytes.len());
    let span = at..(at + random.usize(1..12)).min(bytes.len());
    let digits = at..at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    match random.u8(..4) {
        _ if !digits.is_empty() => {
            drop(bytes.splice(digits, random.choice(NUMBERS).unwrap().bytes()))
        }
        0 => bytes[at] = random.u8(..),
        1 if span.len() < bytes.len() => drop(bytes.drain(span)),
        2 => drop(bytes.splice(at..at, bytes[span].to_vec())),
        _ => drop(bytes.splice(at..at, random.choice(WORDS).unwrap().bytes())),
    }
}

/// `XHPROF_FUZZ_ROUNDS` makes it a long run.
#[test]
fn whatever_a_reader_accepts_every_analysis_and_export_survives() {
    let rounds = std::env::var("XHPROF_FUZZ_ROUNDS").map_or(6000, |rounds| rounds.parse().unwrap());
    let sandbox = Sandbox::with_shop();
    let mut seeds = vec![sandbox.read("shop.json"), xhgui_upload().to_string().into_bytes()];
    seeds.push(format!("[{0},{0}]", xhgui_upload()).into_bytes());
    seeds.push(php(&format!(
        "serialize(['profile' => {CLASSIC}, 'meta' => ['url' => '/a', 'get' => [1.5]]])"
    )));
    seeds.push(include_bytes!("../../../profile/tests/version-1/hierarchical.xhprof.json").into());
    for array in [CLASSIC, SAMPLED] {
        seeds.extend(["serialize", "json_encode"].map(|encode| php(&format!("{encode}({array})"))));
        sandbox.save("native", &import::read_one(&seeds.last().unwrap()[..], 1 << 20).unwrap());
        seeds.push(sandbox.read("native"));
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..rounds {
        let mut bytes = random.choice(&seeds).unwrap().clone();
        (0..random.u8(1..4)).for_each(|_| mutate(&mut bytes, &mut random));
        let Ok(profile) = import::read_one(&bytes[..], 1 << 20) else { continue };
        accepted += 1;
        let survived = std::panic::catch_unwind(|| {
            let metric = profile.metrics.primary();
            let (mut merger, mut tally) = (Merger::default(), Tally::new(metric));
            for weight in [1.0, 2.5] {
                merger.add_weighted(&profile, weight).unwrap();
                tally.add(&profile).unwrap();
            }
            Diff::new(&mut tally.clone(), &mut tally, 0.5).unwrap();
            Sum::of(merger.finish().unwrap());
            widths(&profile.nodes, xhprof_profile::Metric::Memory);
            let sum = Sum::of(profile.clone());
            for &format in Format::value_variants() {
                let result = export::write(&sum, format, metric, std::io::sink());
                assert!(result.is_ok() || matches!(format, Format::Flamegraph | Format::Trace));
            }
        });
        assert!(survived.is_ok(), "{}", bytes.escape_ascii());
    }
    assert!(accepted > rounds / 20, "only {accepted} inputs got past the readers");
}

#[test]
fn a_tree_a_million_deep_needs_no_stack() {
    let mut deep = profile(&[("", 1, 1), ("down", 1, 1)]);
    let call = deep.nodes[1];
    deep.nodes.extend((1..1_000_000).map(|parent| Node { parent: NodeId(parent), ..call }));
    let sandbox = Sandbox::new();
    sandbox.save("deep", &deep);
    let run = |arguments: &str| {
        sandbox.shell(&format!("ulimit -s 512 -v 1500000; $0 {arguments}")).exits(0)
    };
    run("report deep --tree").shows("(truncated)");
    run("report deep -f down").shows("1.00 s 100% 1 main()");
    run("diff deep deep").shows("unchanged");
    run("check deep -r 'down calls <= 1,000,000'");
    run("export deep -f folded | tail -n 1").shows("down;(truncated);down 999003000");
    for format in ["flamegraph", "speedscope", "pprof", "callgrind", "dot", "xhprof"] {
        run(&format!("export deep -f {format} -o deep.{format}"));
    }
    run("report deep.xhprof --tree").shows("1.00 s wall time");
}

#[test]
fn oversized_input_is_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    let capped = |mebibytes: u32, file: &str| {
        sandbox.shell(&format!("ulimit -v {}; $0 report {file}", mebibytes << 10))
    };
    sandbox.write("bomb", [gzip(b"{\""), gzip(&[b'a'; 1 << 20]).repeat(2000)].concat());
    capped(1200, "bomb").refuses("larger than the limit of 512 MiB");
    capped(200, "bomb").refuses("out of memory");
    capped(200, "/dev/zero").refuses("not a profile");

    for (start, nested) in [
        ("", "{\"a\":"),
        ("{\"a\":", "["),
        ("{\"xhprof_format\":1,\"a\":", "["),
        ("{\"meta\":", "["),
        ("", "a:1:{s:1:\"a\";"),
    ] {
        sandbox.write("nested", format!("{start}{}", nested.repeat(1_000_000)));
        capped(200, "nested").refuses("nested: ");
    }
    let names: Vec<String> = (0..5000).map(|number| format!("f{number}@PATH:1")).collect();
    sandbox.save("paths", &profile(&names.iter().map(|name| (&**name, 1, 1)).collect::<Vec<_>>()));
    let long_path = "p".repeat(1 << 20);
    sandbox.write(
        "paths",
        String::from_utf8_lossy(&sandbox.read("paths")).replace("PATH", &long_path),
    );
    capped(200, "paths").refuses("paths add up to more than");
    sandbox.write("liar", "a:2000000000:{s:2000000000:\"a\";}");
    capped(200, "liar").refuses("liar: ");
}
