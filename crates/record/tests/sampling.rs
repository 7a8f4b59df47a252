use std::collections::BTreeMap;

use xhprof_profile::{
    Function, FunctionId, Kind, Metric, Profile, Samples, Text, classic::SampleArray,
};
use xhprof_record::sampling::{Interval, Look, MAX_SAMPLED_PATHS, Sample, SampleLog, Sightings};

fn functions(log: &mut SampleLog, count: usize) -> Vec<FunctionId> {
    (0..count).map(|n| log.functions.intern(Function::new(Kind::User, format!("f{n}")))).collect()
}

fn stacks(profile: &Profile) -> Vec<String> {
    let array = SampleArray::new(profile).unwrap();
    array.entries().map(|(_, node)| Text::from(array.stack(node)).to_string()).collect()
}

#[test]
fn a_log_past_its_caps_keeps_the_total_and_shows_what_it_dropped() {
    let mut log = SampleLog::new(100, u32::MAX);
    let functions = functions(&mut log, 600);
    let mut ticks = 0;
    for (&outer, &inner) in
        functions.iter().flat_map(|outer| functions.iter().map(move |inner| (outer, inner)))
    {
        let node = log.node_of([outer, inner]);
        log.record(node, ticks..ticks + 3, false);
        ticks += 3;
    }
    let profile = log.finish();
    assert_eq!(profile.total()[Metric::Wall] as u64, ticks * 100_000);
    assert!(profile.nodes.len() <= MAX_SAMPLED_PATHS + functions.len());
    assert!(profile.nodes.iter().any(|node| node.function == FunctionId::FOLDED));
    let array = SampleArray::new(&profile).unwrap();
    assert_eq!(array.stack(array.entries().last().unwrap().1), b"main()==>(truncated)");
    let samples = profile.samples.unwrap();
    let listed: u64 = samples.runs.iter().map(|run| u64::from(run.count)).sum();
    assert_eq!((listed, samples.dropped), (Samples::MAX_SAMPLES, ticks - Samples::MAX_SAMPLES));
}

#[test]
fn ticks_may_come_in_any_order() {
    let mut log = SampleLog::new(100, u32::MAX);
    let [first, second] = [0, 1].map(|n| functions(&mut log, 2)[n]).map(|id| log.node_of([id]));
    for (node, ticks) in [(second, 3..4), (first, 1..2), (second, 4..5), (first, 2..3)] {
        log.record(node, ticks, false);
    }
    let profile = log.finish();
    assert_eq!(stacks(&profile), ["main()==>f0", "main()==>f0", "main()==>f1", "main()==>f1"]);
    assert_eq!(profile.samples.unwrap().runs.len(), 2);
}

#[test]
fn the_longest_stacks_lose_their_outer_frames_once_all_would_not_fit() {
    for (depth, is_cut) in [(u32::MAX, true), (3, false)] {
        let mut log = SampleLog::new(100, depth);
        let function = log.functions.intern(Function::new(Kind::User, "n".repeat(1000)));
        for frames in 1..=400 {
            let node = log.node_of(vec![function; frames as usize]);
            log.record(node, frames..frames + 1, false);
        }
        let stacks = stacks(&log.finish());
        assert!(stacks.iter().map(String::len).sum::<usize>() <= 33 << 20);
        assert!(stacks[0].starts_with("main()==>nnn") && stacks[399].ends_with("n@399"));
        assert_eq!(stacks[399].starts_with("main()==>(truncated)==>n"), is_cut);
    }
}

/// A program that repeats these steps, each a length in microseconds and whether it is on the CPU.
/// Returns each step's share of the samples, in percent.
fn simulate(steps: &[(u64, bool)], interval_us: u64, is_late_while_running: bool) -> Vec<f64> {
    const KERNEL_TICK: u64 = 4_000_000;
    let mut random = fastrand::Rng::with_seed(7);
    let mut log = SampleLog::new(interval_us, u32::MAX);
    let functions = functions(&mut log, steps.len());
    let interval = Interval(interval_us * 1000);
    let mut sightings = Sightings::new(interval, Look { time: 0, cpu: 0 });
    let (mut now, mut cpu, mut next_tick, mut next_sighting) = (0, 0, 1, 0);
    while next_tick < 5000 {
        for (&(length, runs), &function) in steps.iter().zip(&functions) {
            for _ in 0..random.u64(length / 2..=length * 3 / 2).div_ceil(20) {
                (now, cpu) = (now + 20_000, cpu + 20_000 * u64::from(runs));
                let sample = || Sample { functions: vec![function], lines: Vec::new() };
                if runs && now % KERNEL_TICK == 1_300_000 && now >= next_sighting {
                    next_sighting = interval.next_sighting(now, KERNEL_TICK);
                    sightings.saw_running(now, sample(), &mut log);
                }
                let ticks = next_tick..interval.first_tick_after(now);
                if !(ticks.is_empty() || runs && is_late_while_running) {
                    next_tick = ticks.end;
                    let still = (!runs).then(sample);
                    sightings.looked(Look { time: now, cpu }, ticks, still, &mut log);
                }
            }
        }
    }
    assert!(sightings.settle(&mut log).is_empty());
    let profile = log.finish();
    assert_eq!(profile.total()[Metric::Wall] as u64, (next_tick - 1) * interval.0);
    let walls: BTreeMap<_, _> =
        profile.nodes.iter().map(|node| (node.function, node.cost[Metric::Wall])).collect();
    functions
        .iter()
        .map(|id| {
            100.0 * walls.get(id).map_or(0.0, |&wall| wall as f64)
                / profile.total()[Metric::Wall] as f64
        })
        .collect()
}

#[test]
fn shares_are_right_though_running_stacks_come_at_the_kernels_rate() {
    let programs: [&[(u64, bool)]; 3] = [
        &[(1000, true), (1000, false)],
        &[(3000, true), (1000, true), (1000, false)],
        &[(200, true), (1800, false), (20_000, true), (10_000, false)],
    ];
    for steps in programs {
        let total: u64 = steps.iter().map(|step| step.0).sum();
        for (interval_us, is_late) in [(1000, false), (10_000, false), (1000, true), (10_000, true)]
        {
            let shares = simulate(steps, interval_us, is_late);
            let waited = |shares: &mut dyn Iterator<Item = f64>| -> f64 {
                shares.zip(steps).filter(|(_, step)| !step.1).map(|(share, _)| share).sum()
            };
            let truth = || steps.iter().map(|step| 100.0 * step.0 as f64 / total as f64);
            let case = format!("{steps:?} at {interval_us} µs, late: {is_late}: {shares:?}");
            assert!(
                (waited(&mut shares.iter().copied()) - waited(&mut truth())).abs() < 3.0,
                "{case}"
            );
            let worst = shares.iter().zip(truth()).map(|(share, truth)| (share - truth).abs());
            assert!(worst.fold(0.0, f64::max) < 4.0, "{case}");
        }
    }
}
