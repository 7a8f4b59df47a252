//! The recorder against a model that is too slow to ship: it keeps every path as a list of names.

use std::collections::BTreeMap;

use xhprof_profile::{
    Function, FunctionId, Functions, Kind, Metric, Profile, Text, Timeline, classic::EdgeArray,
};
use xhprof_record::memory::MemoryReading;
use xhprof_record::recorder::{CallSite, Caps, FiberSwitch, FrameId, Key, Recorder, Spare};
use xhprof_record::time::Scale;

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
fn play(seed: u64, caps: Caps, spare: Spare) -> (Profile, Figures, Spare) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut recorder = Recorder::new(Metric::ALL.into_iter().collect(), caps, 100, spare);
    let functions: Vec<FunctionId> = (NAMES.into_iter().zip(1..))
        .map(|(name, line)| {
            recorder.functions.intern(Function { line, ..Function::new(Kind::User, name) })
        })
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
                if recorder.try_leave(frame, || now).is_none() {
                    recorder.charge_time(now);
                    recorder.leave(frame);
                    recorder.follow_memory(|| used);
                }
            }
            _ => {
                let callee = random.usize(0..NAMES.len());
                let caller = fiber.frames.last().copied().unwrap_or(FrameId(0));
                let (site, key) =
                    (CallSite { frame: FrameId(step), caller }, Key(callee as u64 + 1));
                if recorder.lacks_only_step(key, site) && random.bool() {
                    recorder.add_step(key, functions[callee]);
                    assert!(recorder.try_enter(key, site, || now).is_some());
                } else if recorder.try_enter(key, site, || now).is_none() {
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
    let (profile, spare) = recorder.finish(Scale::IDENTITY);
    (profile, model, spare)
}

#[test]
fn edges_are_exact_however_often_the_tree_is_folded() {
    let mut spare = Spare::default();
    for seed in 0..60 {
        let max_paths = [16, 100, usize::MAX][seed as usize % 3];
        let (profile, model, next_spare) =
            play(seed, Caps { paths: max_paths, ..Caps::default() }, spare);
        spare = next_spare;
        assert_eq!(profile.folded_edges.is_empty(), max_paths == usize::MAX);
        assert!(profile.nodes.len() <= max_paths.max(100).saturating_mul(2));

        let (mut keys, mut exclusive) = (Vec::new(), BTreeMap::<String, i64>::new());
        EdgeArray::new(&profile).for_each(|key, cost| {
            let key = Text::from(key).to_string();
            let [calls, nanoseconds, bytes] = model[&key];
            assert_eq!(
                (cost[Metric::Calls], cost[Metric::Memory]),
                (calls, bytes),
                "seed {seed}, {key}"
            );
            // Each call path's time is rounded to a microsecond, up or down.
            let slack = if key == "main()" { 2 } else { 1 + 4 * calls };
            assert!((cost[Metric::Wall] - nanoseconds / 1000).abs() <= slack, "seed {seed}, {key}");
            assert!((0..=cost[Metric::Wall]).contains(&cost[Metric::Cpu]), "seed {seed}, {key}");
            let (caller, callee) = key.split_once("==>").unwrap_or(("", &key));
            *exclusive.entry(callee.into()).or_default() += cost[Metric::Wall];
            *exclusive.entry(caller.into()).or_default() -= cost[Metric::Wall];
            keys.push(key);
        });
        assert_eq!((keys.len(), keys.last().unwrap().as_str()), (model.len(), "main()"));
        assert!(exclusive.iter().all(|(name, &wall)| wall >= 0 || name.is_empty()), "seed {seed}");
    }
}

/// Each name's calls and exclusive microseconds, and the keys.
fn by_callee(profile: &Profile) -> (BTreeMap<String, [i64; 2]>, Vec<String>) {
    let (mut callees, mut keys) = (BTreeMap::<String, [i64; 2]>::new(), Vec::new());
    EdgeArray::new(profile).for_each(|key, cost| {
        let key = Text::from(key).to_string();
        let (caller, callee) = key.split_once("==>").unwrap_or(("", &key));
        let figures = callees.entry(callee.into()).or_default();
        *figures = [figures[0] + cost[Metric::Calls], figures[1] + cost[Metric::Wall]];
        callees.entry(caller.into()).or_default()[1] -= cost[Metric::Wall];
        assert!(cost[Metric::Calls] > 0, "{key}");
        keys.push(key);
    });
    callees.remove("");
    (callees, keys)
}

#[test]
fn past_the_cap_on_edges_calls_and_time_still_add_up() {
    for seed in 0..60 {
        let caps = Caps { paths: 48, folded_edges: 10, ..Caps::default() };
        let (profile, model, _) = play(seed, caps, Spare::default());
        let (callees, keys) = by_callee(&profile);
        assert!(keys.iter().any(|key| key.ends_with("==>(other)")), "seed {seed}");
        assert!(keys.len() < model.len(), "seed {seed}");
        assert!(callees.values().all(|&[_, exclusive]| exclusive >= 0), "seed {seed}");
        let sum = |column: usize| callees.values().map(|figures| figures[column]).sum::<i64>();
        assert_eq!(sum(0), model.values().map(|figures| figures[0]).sum::<i64>(), "seed {seed}");
        assert!((sum(1) - model["main()"][1] / 1000).abs() <= 2, "seed {seed}");
    }
}

#[test]
fn a_path_has_one_node_however_many_siblings_it_has() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in [1, 5, 64, 65, 1000] {
        let mut recorder =
            Recorder::new(Metric::ALL.into_iter().collect(), Caps::default(), 1, Spare::default());
        let functions: Vec<FunctionId> = (0..width)
            .map(|name| recorder.functions.intern(Function::new(Kind::User, name.to_string())))
            .collect();
        let mut model = BTreeMap::<Vec<FunctionId>, i64>::new();
        for _ in 0..20_000 {
            let path = [20.min(width), width].map(|among| functions[random.usize(..among)]);
            for depth in 0..2 {
                let site = CallSite { frame: FrameId(depth + 1), caller: FrameId(depth) };
                recorder.enter(path[depth], None, site);
                recorder.charge_time(0);
                *model.entry(path[..=depth].into()).or_default() += 1;
            }
            recorder.leave(FrameId(1));
        }
        let nodes = recorder.finish(Scale::IDENTITY).0.nodes;
        assert_eq!(nodes.len(), 1 + model.len());
        for node in &nodes[1..] {
            let path = [nodes[node.parent.index()].function, node.function];
            let path = &path[usize::from(path[0] == FunctionId::MAIN)..];
            assert_eq!(node.cost[Metric::Calls], model[path]);
        }
    }
}

#[test]
fn a_chain_of_fibers_starts_over_under_a_marker() {
    let caps = Caps { fiber_depth: 10, ..Caps::default() };
    let mut recorder = Recorder::new(Metric::ALL.into_iter().collect(), caps, 1, Spare::default());
    let task = recorder.functions.intern(Function::new(Kind::User, "task"));
    for fiber in 0..1000 {
        recorder.enter(task, None, CallSite { frame: FrameId(fiber + 1), caller: FrameId(0) });
        recorder.switch_fiber(FiberSwitch { from: fiber, to: fiber + 1, is_return: false });
        recorder.forget_fiber(fiber);
    }
    let profile = recorder.finish(Scale::IDENTITY).0;
    assert_eq!(profile.nodes.len(), 1 + 11 + 1 + 11);
    assert!(by_callee(&profile).1.contains(&"(truncated)==>task".into()));
    assert_eq!(
        profile
            .nodes
            .iter()
            .filter(|node| node.function == task)
            .map(|node| node.cost[Metric::Calls])
            .chain(profile.folded_edges.iter().map(|edge| edge.cost[Metric::Calls]))
            .sum::<i64>(),
        1000
    );
}

#[test]
fn past_the_caps_on_functions_new_ones_share_a_name() {
    for (length, kept) in [(10, Functions::MAX_RECORDED), (1 << 20, 3 + 24)] {
        let mut functions = Functions::default();
        let named = |n: usize| Function::new(Kind::User, n.to_string() + &"x".repeat(length));
        let ids: Vec<_> = (0..kept + 10).map(|n| functions.record(named(n))).collect();
        assert_eq!(functions.as_slice().len(), kept + 1);
        assert_eq!(functions[ids[kept]], Function::new(Kind::Overflow, "(other)"));
        assert_eq!(functions.record(named(0)), ids[0]);
    }
}

#[test]
fn long_calls_nest_on_the_timeline_and_parts_add_up() {
    let mut recorder =
        Recorder::new(Metric::ALL.into_iter().collect(), Caps::default(), 1, Spare::default());
    let [outer, inner] =
        ["outer", "inner"].map(|name| recorder.functions.intern(Function::new(Kind::User, name)));
    let site = |frame, caller| CallSite { frame: FrameId(frame), caller: FrameId(caller) };
    recorder.enter(outer, None, site(1, 0));
    recorder.charge_time(0);
    let (mut now, mut parts) = (0, Vec::new());
    // One in a thousand is slow, and there are far more than the timeline has room for.
    for call in 0..200_000 {
        recorder.enter(inner, None, site(2, 1));
        now += if call % 1000 == 0 { 5000 } else { 300 };
        recorder.charge_time(now);
        if call == 150_000 {
            parts.push(recorder.cut(Scale::IDENTITY));
        }
        recorder.leave(FrameId(2));
    }
    parts.push(recorder.finish(Scale::IDENTITY).0);

    let sum = |metric| {
        parts.iter().flat_map(|part| &part.nodes[1..]).map(|node| node.cost[metric]).sum::<i64>()
    };
    assert_eq!((sum(Metric::Calls), sum(Metric::Wall)), (200_001, now as i64));
    for (part, slow_calls) in parts.iter().zip([151, 49]) {
        let Timeline { spans, shortest_call, .. } = part.timeline.as_ref().unwrap();
        let lengths: Vec<_> = spans.iter().map(|span| span.length()).collect();
        assert_eq!(lengths, [vec![5000; slow_calls], vec![part.total()[Metric::Wall]]].concat());
        assert_eq!(*shortest_call, 400);
    }
}
