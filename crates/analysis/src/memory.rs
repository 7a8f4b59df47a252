//! What a run's heap and its garbage collections come to, in words that reports and pages share.

use xhprof_profile::{End, Fatal, Holder, Metric, Profile};

use crate::{
    Sum,
    labels::{self, ShortPaths},
    units,
};

/// Of the run's time, or of the heap. Anything less is not worth a line.
const NOTABLE_SHARE: f64 = 0.05;
const STEPS: usize = 40;

pub fn died_at_limit(profile: &Profile) -> bool {
    matches!(profile.run.end, End::Fatal { kind: Fatal::MemoryLimit, .. })
}

/// Who asks for the heap wants to know what filled it. By a normal end, most of it is freed.
pub fn first_metric(profile: &Profile) -> Metric {
    match profile.metrics.contains(Metric::Live) {
        true if died_at_limit(profile) => Metric::Live,
        true => Metric::PeakLive,
        false => profile.metrics.primary(),
    }
}

/// What to do, where the heap is wanted and missing.
pub fn advice(profile: &Profile) -> Option<String> {
    if let Some(cause) = &profile.capture.no_heap {
        return Some(format!("The heap was not recorded: {cause}."));
    }
    (died_at_limit(profile) && !profile.metrics.contains(Metric::Live)).then(|| {
        "To see what held the memory, record with `xhprof run --heap` or XHPROF_FLAGS_HEAP.".into()
    })
}

/// The holders that have a notable share of the heap.
pub fn notable_holders(profile: &Profile) -> impl Iterator<Item = &Holder> {
    profile.heap.iter().flat_map(|heap| {
        heap.holders
            .iter()
            .filter(|holder| holder.bytes as f64 >= heap.bytes as f64 * NOTABLE_SHARE)
    })
}

/// What the listed holders leave of the heap, if that is much.
pub fn remainder(profile: &Profile) -> Option<String> {
    let heap = profile.heap.as_ref()?;
    let rest =
        heap.holders.iter().fold(heap.bytes, |rest, holder| rest.saturating_sub(holder.bytes));
    (rest > (heap.bytes / 4).max(1 << 20)).then(|| {
        format!(
            "{} is in smaller holders, or in none: code, the call stack, or what a builtin keeps.",
            units::bytes(rest as f64)
        )
    })
}

/// `Importer->seen (array of 8,919)`.
pub fn holder_name(holder: &Holder) -> String {
    match (holder.elements, &holder.class) {
        (Some(count), _) => format!("{} (array of {})", holder.name, units::count(count as f64)),
        (None, Some(class)) => format!("{} ({class})", holder.name),
        (None, None) => holder.name.to_string(),
    }
}

/// `at import.php:7 in Importer::validate`.
pub fn origin(profile: &Profile, paths: &ShortPaths, holder: &Holder) -> Option<String> {
    let (id, line) = holder.origin?;
    let function = &profile.functions[id];
    Some(match (line, function.line) {
        (0, _) => format!("in {}", paths.site(function, 0)),
        (_, 0) => format!("at {}", paths.site(function, line)),
        _ => format!("at {} in {}", paths.site(function, line), labels::name(function)),
    })
}

/// The most memory in use in each of some equal steps of the run's time.
pub fn usage(profile: &Profile) -> Vec<i64> {
    let points = profile.heap.as_ref().map_or(&[][..], |heap| &heap.usage);
    let Some(end) = points.iter().map(|point| point.0).max() else { return Vec::new() };
    let (mut points, mut used) = (points.iter().peekable(), 0);
    let step = |number: usize| {
        let is_due =
            |point: &&(u64, i64)| point.0 as f64 <= end as f64 * number as f64 / STEPS as f64;
        let mut most = None;
        while let Some(&(_, bytes)) = points.next_if(is_due) {
            (most, used) = (most.max(Some(bytes)), bytes);
        }
        most.unwrap_or(used)
    };
    (1..=STEPS).map(step).collect()
}

/// `Garbage collection took 3.20 s (82.1%): 41 collections freed 0 values.`, where it matters.
pub fn collections(sum: &Sum) -> Option<String> {
    let (gc, wall) = sum.profile.run.gc.zip(sum.totals.wall)?;
    let share = gc.wall_ns as f64 / wall as f64;
    (share >= NOTABLE_SHARE).then(|| {
        format!(
            "Garbage collection took {} ({}): {} freed {}.",
            units::duration(gc.wall_ns as f64),
            units::percent(share.min(1.0)),
            units::counted(gc.runs as usize, "collection"),
            units::counted(gc.collected as usize, "value"),
        )
    })
}
