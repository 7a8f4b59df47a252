//! How often a diff is wrong, by seeded simulation.

use xhprof_analysis::{Diff, Notable, Tally, Verdict};
use xhprof_profile::{Cost, Function, Functions, Kind, Metric, Mode, NodeId, Profile, TreeBuilder};

const FUNCTIONS: usize = 50;
const MILLISECOND: f64 = 1e6;

fn run(times: impl IntoIterator<Item = f64>) -> Profile {
    let (mut functions, mut tree) = (Functions::default(), TreeBuilder::default());
    for (index, time) in times.into_iter().enumerate() {
        let node = tree.child(
            NodeId::ROOT,
            functions.intern(Function::new(Kind::User, format!("f{index}").as_str())),
        );
        tree.charge(node, Cost::of(Metric::Wall, time as i64).with(Metric::Calls, 1));
    }
    Profile::new(
        Mode::Hierarchical,
        [Metric::Calls, Metric::Wall].into_iter().collect(),
        functions,
        tree.into_nodes(),
    )
}

fn tally(runs: impl IntoIterator<Item = Profile>) -> Tally {
    let mut tally = Tally::new(Metric::Wall);
    runs.into_iter().for_each(|run| tally.add(&run).unwrap());
    tally
}

fn totals(milliseconds: &[f64]) -> Tally {
    tally(milliseconds.iter().map(|time| run([time * MILLISECOND])))
}

fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// Five runs of functions that take 1 to 3 ms, each with log-normal noise of σ = 0.1.
fn five_runs(random: &mut fastrand::Rng, doubled: Option<usize>) -> Tally {
    let mut time = |index: usize| {
        let usual = (1.0 + 2.0 * index as f64 / FUNCTIONS as f64) * MILLISECOND;
        usual * (0.1 * normal(random)).exp() * if doubled == Some(index) { 2.0 } else { 1.0 }
    };
    tally((0..5).map(|_| run(Vec::from_iter((0..FUNCTIONS).map(&mut time)))))
}

fn named(random: &mut fastrand::Rng, doubled: Option<usize>, minimum: f64) -> Vec<String> {
    let (mut before, mut after) = (five_runs(random, None), five_runs(random, doubled));
    let diff = Diff::new(&mut before, &mut after, minimum).unwrap();
    let Notable { worse, better, .. } = Notable::new(&diff);
    worse.iter().chain(&better).map(|change| change.function.name.to_string()).collect()
}

#[test]
fn unchanged_code_names_a_function_in_under_one_comparison_of_a_hundred() {
    const TRIES: usize = 2000;
    let random = &mut fastrand::Rng::with_seed(1);
    // Without the usual minimum, the test alone has to hold.
    let alarms = (0..TRIES).filter(|_| !named(random, None, 0.0).is_empty()).count();
    println!("{alarms} false alarms in {TRIES}");
    assert!(alarms * 100 < TRIES, "{alarms}");
}

#[test]
fn a_doubling_is_found_in_ninety_five_of_a_hundred() {
    const TRIES: usize = 1000;
    let random = &mut fastrand::Rng::with_seed(2);
    let is_found = |attempt: &usize| {
        let doubled = attempt % FUNCTIONS;
        named(random, Some(doubled), Diff::USUAL_MINIMUM).contains(&format!("f{doubled}"))
    };
    let found = (0..TRIES).filter(is_found).count();
    println!("found in {found} of {TRIES}");
    assert!(found * 100 >= TRIES * 95, "{found}");
}

fn judge(before: &[f64], after: &[f64]) -> (Verdict, Option<String>) {
    let (mut before, mut after) = (totals(before), totals(after));
    let diff = Diff::new(&mut before, &mut after, Diff::USUAL_MINIMUM).unwrap();
    (diff.total.verdict, diff.advice())
}

#[test]
fn a_slowdown_is_real_however_uneven_the_slow_runs_are() {
    assert_eq!(
        judge(&[5.0, 6.0, 7.0, 8.0, 9.0], &[66.0, 70.0, 80.0, 120.0, 171.0]),
        (Verdict::Real, None)
    );
}

#[test]
fn one_request_is_judged_by_the_usual_ones_and_not_by_other_outliers() {
    let route: Vec<f64> =
        (0..100).map(|run| if run % 5 == 0 { 740.0 } else { 36.0 + f64::from(run % 9) }).collect();
    assert_eq!(judge(&route, &[750.0]).0, Verdict::Real);
    assert_eq!(judge(&route, &[44.0]).0, Verdict::Noise);
}

#[test]
fn the_slowest_runs_stand_out_however_much_they_differ_among_themselves() {
    let mut usual = totals(&Vec::from_iter((0..27).map(|run| 55.0 + f64::from(run % 5))));
    let mut slowest = totals(&[211.0, 700.0, 704.0]);
    slowest.are_outliers = true;
    let diff = Diff::new(&mut usual, &mut slowest, Diff::USUAL_MINIMUM).unwrap();
    assert_eq!(diff.verdict(), "3 slow runs, far outside the spread of the other 27 runs");
    assert_eq!((Notable::new(&diff).worse.len(), diff.advice()), (1, None));
}

#[test]
fn as_many_runs_as_it_asks_for_settle_the_question() {
    let (before, after) = ([10.0, 12.0, 14.0], [12.5, 15.0, 17.5]);
    let (verdict, advice) = judge(&before, &after);
    let more: usize = advice.unwrap().split(' ').find_map(|word| word.parse().ok()).unwrap();
    let repeated = |times: [f64; 3]| Vec::from_iter(times.into_iter().cycle().take(3 + more));
    assert_eq!(
        (verdict, judge(&repeated(before), &repeated(after)).0),
        (Verdict::Noise, Verdict::Real)
    );
    assert!((3..20).contains(&more), "{more}");
}
