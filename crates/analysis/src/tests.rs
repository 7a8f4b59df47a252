use crate::*;
use xhprof_profile::{
    Cost, Function, FunctionId, IoKind, Kind, Metric, NodeId, Profile, calls, classic::EdgeArray,
    guess,
};
use xhprof_record::recorder::{CallSite, Caps, FrameId, Recorder};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "PDO::query"];

/// A random run, and each stack that it spent time in.
fn record(seed: u64, max_paths: usize) -> (Profile, Vec<(Vec<&'static str>, i64)>) {
    record_with_sections(seed, max_paths, 0.0)
}

/// The same run, in which a share of the calls start a section.
fn record_with_sections(
    seed: u64,
    max_paths: usize,
    share: f64,
) -> (Profile, Vec<(Vec<&'static str>, i64)>) {
    let (mut random, mut sections) =
        (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(!seed));
    let mut recorder = Recorder::new(
        [Metric::Calls, Metric::Wall].into_iter().collect(),
        Caps { paths: max_paths, ..Caps::default() },
        1,
        Default::default(),
    );
    let callees = NAMES.map(|name| {
        recorder.functions.intern(Function::new(calls::kind_of(name.as_bytes()), name))
    });
    let (mut stack, mut spent, mut now) = (Vec::new(), Vec::new(), 0);
    for _ in 0..300 {
        let time = random.i64(1..50) * 1000;
        now += time as u64;
        recorder.charge_time(now);
        spent.push((stack.clone(), time));
        if stack.last() == Some(&"PDO::query") || random.usize(..6) < stack.len() {
            recorder.leave(FrameId(stack.len()));
            stack.pop();
        } else {
            let choice = random.usize(..NAMES.len());
            stack.push(NAMES[choice]);
            let site = CallSite { frame: FrameId(stack.len()), caller: FrameId(stack.len() - 1) };
            if sections.f64() < share {
                let section = recorder.functions.record_section(
                    Kind::Event,
                    "hook",
                    &[sections.u8(b'x'..=b'z')],
                );
                recorder.enter_with_section(callees[choice], section, site);
            } else {
                recorder.enter(callees[choice], None, site);
            }
        }
        if recorder.is_full() {
            recorder.fold(1.0);
        }
    }
    let profile = recorder.finish(xhprof_record::time::Scale::IDENTITY).0;
    (Profile { io: guess::io(&profile), ..profile }, spent)
}

fn id(profile: &Profile, name: &str) -> FunctionId {
    profile.functions.find(&Function::new(Kind::Unknown, name)).unwrap()
}

fn members(profile: &Profile, names: &[&str]) -> Vec<bool> {
    let is_member =
        |function: &Function| names.iter().any(|name| name.as_bytes() == &*function.name);
    profile.functions.as_slice().iter().map(is_member).collect()
}

#[test]
fn figures_equal_the_time_on_the_stack_whether_folded_or_not() {
    for (seed, max_paths) in (0..50).flat_map(|seed| [(seed, 16), (seed, 1000)]) {
        let (profile, spent) = record(seed, max_paths);
        assert_eq!(profile.folded_edges.is_empty(), max_paths == 1000);
        let time = |counts: &dyn Fn(&[&str]) -> bool| -> i64 {
            spent.iter().filter(|(stack, _)| counts(stack)).map(|(_, time)| time).sum()
        };
        let (figures, graph) = (Figures::new(&profile), CallGraph::new(&profile).into_calls());
        for name in NAMES {
            let row = figures[id(&profile, name)];
            assert_eq!(row.own[Metric::Wall], time(&|stack| stack.last() == Some(&name)));
            assert_eq!(row.inclusive[Metric::Wall], time(&|stack| stack.contains(&name)));
            let mut entering = Cost::default();
            graph
                .iter()
                .filter(|call| call.callee == id(&profile, name))
                .for_each(|call| entering += call.entering);
            assert_eq!(entering, row.inclusive);
        }
        let group = GroupFigures::new(&profile, &members(&profile, &["a", "b"]));
        assert!(group.inclusive_is_exact || max_paths == 16);
        if group.inclusive_is_exact {
            let expected = time(&|stack| stack.contains(&"a") || stack.contains(&"b"));
            assert_eq!(group.figures.inclusive[Metric::Wall], expected);
        }
    }
}

#[test]
fn sections_change_neither_the_classic_array_nor_the_totals_whether_folded_or_not() {
    let classic = |profile: &Profile| {
        let mut array = std::collections::BTreeMap::new();
        EdgeArray::new(profile).for_each(|key, cost| array.extend([(key.to_vec(), cost)]));
        array
    };
    for (seed, max_paths) in (0..50).flat_map(|seed| [(seed, 16), (seed, 1000)]) {
        let (plain, with_sections) =
            (record(seed, 1000).0, record_with_sections(seed, max_paths, 0.4).0);
        assert_eq!(classic(&with_sections), classic(&plain));
        let [expected, figures] = [&plain, &with_sections].map(Figures::new);
        assert_eq!(figures.total, expected.total);
        let own_times = figures.iter().map(|(_, row)| row.own[Metric::Wall]);
        assert_eq!(own_times.sum::<i64>(), expected.total[Metric::Wall]);
        for name in NAMES {
            assert_eq!(
                figures[id(&with_sections, name)].inclusive,
                expected[id(&plain, name)].inclusive
            );
        }
    }
}

fn queries_within(profile: &Profile, members: &[bool]) -> Option<i64> {
    let bounds = io::within(profile, members, |calls| io::count(calls, IoKind::Sql));
    bounds.is_exact().then_some(bounds.at_least)
}

#[test]
fn queries_below_a_function_are_right_or_refused() {
    let mut answered = 0;
    for seed in 0..50 {
        let ((whole, spent), (folded, _)) = (record(seed, 1000), record(seed, 16));
        for name in ["a", "main()"] {
            let is_below = |stack: &[&str]| name == "main()" || stack.contains(&name);
            let sent = spent
                .iter()
                .filter(|(stack, _)| stack.last() == Some(&"PDO::query") && is_below(stack));
            let count = queries_within(&whole, &members(&whole, &[name])).unwrap();
            // The last call may have begun with no time left to charge.
            assert!((0..=1).contains(&(count - sent.count() as i64)));
            if let Some(from_edges) = queries_within(&folded, &members(&folded, &[name])) {
                assert_eq!(from_edges, count);
                answered += 1;
            }
        }
    }
    assert!((50..100).contains(&answered), "{answered}");
}

#[test]
fn an_estimated_tree_keeps_the_total_and_each_functions_self_time_and_calls() {
    for seed in 0..100 {
        let (profile, _) = record(seed, 16);
        let tree = CallTree::new(&profile);
        assert!(tree.estimated && tree.nodes.iter().all(|node| node.cost[Metric::Wall] >= 0));
        let total = profile.total()[Metric::Wall];
        assert_eq!(tree.nodes.iter().map(|node| node.cost[Metric::Wall]).sum::<i64>(), total);
        let figures = Figures::new(&profile);
        for function in NAMES.map(|name| id(&profile, name)) {
            let mut drawn = Cost::default();
            tree.nodes
                .iter()
                .filter(|node| node.function == function)
                .for_each(|node| drawn += node.cost);
            assert_eq!(drawn, figures[function].own, "seed {seed}");
        }
    }
}

#[test]
fn a_depth_limit_keeps_each_functions_self_time() {
    let (profile, _) = record(1, 1000);
    let nodes = CallTree::new(&profile).limit_depth(4).nodes.into_owned();
    let depth = |mut id: NodeId| {
        1 + std::iter::from_fn(|| (id != NodeId::ROOT).then(|| id = nodes[id.index()].parent))
            .count()
    };
    assert_eq!((0..nodes.len() as u32).map(|id| depth(NodeId(id))).max(), Some(4));
    let cut = Figures::new(&Profile { nodes, ..profile.clone() });
    for (id, row) in Figures::new(&profile).iter() {
        assert_eq!(cut[id].own, row.own);
    }
}

#[test]
fn merged_figures_are_the_sum_of_each_runs() {
    let runs = [record(1, 16).0, record(2, 1000).0, record(3, 16).0];
    let mut merger = Merger::default();
    runs.iter().for_each(|run| merger.add(run).unwrap());
    assert_eq!(
        merger.add(&Profile { mode: xhprof_profile::Mode::Sampled, ..runs[0].clone() }),
        Err(MixedModes)
    );
    let merged = merger.finish().unwrap();
    for name in NAMES {
        let mut sum = FunctionFigures::default();
        for run in &runs {
            let row = Figures::new(run)[id(run, name)];
            sum.own += row.own;
            sum.inclusive += row.inclusive;
        }
        assert_eq!(Figures::new(&merged)[id(&merged, name)], sum);
    }
}

#[test]
fn a_fractional_weight_is_unbiased() {
    let (run, _) = record(1, 1000);
    let mut merger = Merger::default();
    (0..2000).for_each(|_| merger.add_weighted(&run, 2.5).unwrap());
    let root_calls = merger.finish().unwrap().nodes[0].cost[Metric::Calls];
    assert!((4900..5100).contains(&root_calls), "{root_calls}");
}
