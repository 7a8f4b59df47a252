//! The recorder against a model that is too slow to ship: it keeps every path as a list of names.

use std::collections::BTreeMap;

use xhprof_profile::{
    Function, FunctionId, Metric, Profile, Text, Timeline,
    classic::EdgeArray,
    recorder::{CallSite, FiberSwitch, FrameId, Key, MemoryReading, Recorder, Spare},
    sample_log::{MAX_SAMPLED_PATHS, SampleLog},
};

/// Two of the functions share a name, as closures do.
const NAMES: [&str; 5] = ["a", "b", "c", "{closure}", "{closure}"];

/// Calls, nanoseconds and bytes, by the classic key.
type Figures = BTreeMap<String, [i64; 3]>;

#[derive(Clone, Default)]
struct Fiber {
    /// It starts with the path under which the fiber hangs.
    path: Vec<usize>,
    frames: Vec<FrameId>,
}

fn key_of(path: &[usize]) -> String {
    let frame = |depth: usize| {
        let name = NAMES[path[depth]];
        match path[..depth].iter().filter(|&&outer| NAMES[outer] == name).count() {
            0 => name.to_owned(),
            level => format!("{name}@{level}"),
        }
    };
    match path.len() {
        0 => "main()".into(),
        1 => format!("main()==>{}", frame(0)),
        length => format!("{}==>{}", frame(length - 2), frame(length - 1)),
    }
}

/// Plays random calls, returns and fiber switches to both.
fn play(seed: u64, max_paths: usize, spare: Spare) -> (Profile, Figures, Spare) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut recorder = Recorder::new(Metric::ALL.into_iter().collect(), max_paths, spare);
    let functions: Vec<FunctionId> = (NAMES.into_iter().zip(1..))
        .map(|(name, line)| recorder.functions.intern(Function { line, ..Function::named(name) }))
        .collect();
    let mut model = Figures::from([("main()".into(), [1, 0, 0])]);
    let (mut fibers, mut running) = (BTreeMap::from([(0, Fiber::default())]), 0);
    let (mut now, mut used) = (0, 0);

    for step in 1..1500 {
        let fiber = fibers.get_mut(&running).unwrap();
        let (elapsed, allocated) = (random.i64(0..3000), random.i64(-100..100));
        (now, used) = (now + elapsed as u64, used + allocated);
        for depth in 0..=fiber.path.len() {
            let figures = model.get_mut(&key_of(&fiber.path[..depth])).unwrap();
            (figures[1], figures[2]) = (figures[1] + elapsed, figures[2] + allocated);
        }
        let node = recorder.charge_time(now - elapsed as u64).node;
        recorder.charge_memory(node, MemoryReading { used, peak: 0 });

        match random.usize(0..20) {
            0 => {
                recorder.charge_time(now);
                let (to, path) = (random.usize(0..4), fiber.path.clone());
                if to != running {
                    recorder.switch_fiber(FiberSwitch { from: running, to, is_return: false });
                    fibers.entry(to).or_insert(Fiber { path, frames: Vec::new() });
                    running = to;
                }
            }
            choice if choice < 10 && !fiber.frames.is_empty() || fiber.frames.len() > 7 => {
                let frame = fiber.frames.pop().unwrap();
                fiber.path.pop();
                assert!(recorder.try_leave(frame, || now).is_some());
            }
            _ => {
                let callee = random.usize(0..NAMES.len());
                let caller = fiber.frames.last().copied().unwrap_or(FrameId(0));
                let (site, key) =
                    (CallSite { frame: FrameId(step), caller }, Key(callee as u64 + 1));
                if recorder.try_enter(key, site, || now).is_none() {
                    recorder.charge_time(now);
                    recorder.enter(functions[callee], Some(key), site);
                }
                if recorder.is_full() {
                    recorder.fold(1.0);
                }
                fiber.frames.push(site.frame);
                fiber.path.push(callee);
                model.entry(key_of(&fiber.path)).or_default()[0] += 1;
            }
        }
    }
    let (profile, spare) = recorder.finish(1.0);
    (profile, model, spare)
}

#[test]
fn edges_are_exact_however_often_the_tree_is_folded() {
    let mut spare = Spare::default();
    for seed in 0..60 {
        let max_paths = [16, 100, usize::MAX][seed as usize % 3];
        let (profile, model, next_spare) = play(seed, max_paths, spare);
        spare = next_spare;
        assert_eq!(profile.folded_edges.is_empty(), max_paths == usize::MAX);
        assert!(profile.nodes.len() <= max_paths.max(100).saturating_mul(2));

        let (mut keys, mut exclusive) = (Vec::new(), BTreeMap::<String, i64>::new());
        EdgeArray::new(&profile).for_each(|key, cost| {
            let key = Text::from(key).to_string();
            let [calls, nanoseconds, bytes] = model[&key];
            assert_eq!((cost.calls, cost.memory), (calls, bytes), "seed {seed}, {key}");
            // Each call path's time is rounded to a microsecond, up or down.
            let slack = if key == "main()" { 2 } else { 1 + 4 * calls };
            assert!((cost.wall - nanoseconds / 1000).abs() <= slack, "seed {seed}, {key}");
            assert!((0..=cost.wall).contains(&cost.cpu), "seed {seed}, {key}");
            let (caller, callee) = key.split_once("==>").unwrap_or(("", &key));
            *exclusive.entry(callee.into()).or_default() += cost.wall;
            *exclusive.entry(caller.into()).or_default() -= cost.wall;
            keys.push(key);
        });
        assert_eq!((keys.len(), keys.last().unwrap().as_str()), (model.len(), "main()"));
        assert!(exclusive.iter().all(|(name, &wall)| wall >= 0 || name.is_empty()), "seed {seed}");
    }
}

#[test]
fn a_sample_log_past_its_caps_keeps_the_total_and_shows_what_it_dropped() {
    let mut log = SampleLog::new(100, u32::MAX);
    let functions: Vec<_> =
        (0..600).map(|n| log.functions.intern(Function::named(format!("f{n}")))).collect();
    let mut ticks = 0;
    for (&outer, &inner) in
        functions.iter().flat_map(|outer| functions.iter().map(move |inner| (outer, inner)))
    {
        log.record([outer, inner], ticks..ticks + 3);
        ticks += 3;
    }
    let profile = log.finish();
    assert_eq!(profile.total().wall as u64, ticks * 100_000);
    assert!(profile.nodes.len() <= MAX_SAMPLED_PATHS + functions.len());
    assert!(profile.nodes.iter().any(|node| node.function == FunctionId::FOLDED));
    let timeline = profile.timeline.unwrap();
    let listed: u64 = timeline.runs.iter().map(|run| u64::from(run.count)).sum();
    assert_eq!((listed, timeline.dropped), (Timeline::MAX_SAMPLES, ticks - Timeline::MAX_SAMPLES));
}
