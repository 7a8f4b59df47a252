//! A run's time by kind.

use serde::{Deserialize, Serialize};
use xhprof_profile::{Function, IoKind, Kind, Metric, Mode, Profile, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Sql,
    Cache,
    Http,
    Wait,
    /// All that runs inside one, but for its I/O.
    Template,
    Php,
}

impl Part {
    pub const ALL: [Self; 6] =
        [Self::Sql, Self::Cache, Self::Http, Self::Wait, Self::Template, Self::Php];

    pub fn title(self) -> &'static str {
        ["SQL", "cache", "HTTP", "other waits", "templates", "PHP"][self as usize]
    }

    /// What its count is of.
    pub fn counted(self) -> &'static str {
        ["queries", "cache commands", "HTTP requests"].get(self as usize).unwrap_or(&"calls")
    }

    pub fn io(self) -> Option<IoKind> {
        IoKind::ALL.get(self as usize).copied()
    }
}

/// Splits of several runs add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    wall: i64,
    io: [i64; IoKind::ALL.len()],
    /// What is left is shared in this ratio. A short run has few samples, but a sum of them enough.
    in_templates: i64,
    elsewhere: i64,
}

impl Split {
    /// `None` where the profile does not know its I/O.
    pub(crate) fn new(profile: &Profile, wall: i64) -> Option<Self> {
        let is_known = profile.capture.io || profile.capture.builtins == Some(true);
        let split = Self { wall, io: profile.io.times, in_templates: 0, elsewhere: 0 };
        let is_template = |function: &Function| function.kind == Kind::Template;
        if profile.mode == Mode::Hierarchical
            && !profile.functions.as_slice().iter().any(is_template)
        {
            return is_known.then_some(Self { elsewhere: split.rest(), ..split });
        }
        let mut is_inside = vec![false; profile.nodes.len()];
        let mut times = [0i64; 2];
        for (index, node) in profile.nodes.iter().enumerate() {
            let function = &profile.functions[node.function];
            is_inside[index] = is_inside[node.parent.index()] || is_template(function);
            if profile.mode == Mode::Hierarchical || function.kind.io().is_none() {
                let time = &mut times[usize::from(is_inside[index])];
                *time = time.saturating_add(node.cost[Metric::Wall]);
            }
        }
        let [mut elsewhere, mut in_templates] = times;
        if profile.mode == Mode::Hierarchical {
            in_templates = (in_templates - io_in_templates(profile)).clamp(0, split.rest());
            elsewhere = split.rest() - in_templates;
        }
        is_known.then_some(Self { in_templates, elsewhere, ..split })
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            wall: self.wall.saturating_add(other.wall),
            io: std::array::from_fn(|kind| self.io[kind].saturating_add(other.io[kind])),
            in_templates: self.in_templates.saturating_add(other.in_templates),
            elsewhere: self.elsewhere.saturating_add(other.elsewhere),
        }
    }

    fn rest(&self) -> i64 {
        self.io.iter().fold(self.wall, |rest, &time| rest.saturating_sub(time)).max(0)
    }

    pub fn time(&self, part: Part) -> i64 {
        let share =
            self.in_templates as f64 / (self.in_templates as f64 + self.elsewhere as f64).max(1.0);
        let templates = (self.rest() as f64 * share.clamp(0.0, 1.0)).round() as i64;
        match part.io() {
            Some(kind) => self.io[kind as usize],
            None if part == Part::Template => templates,
            None => self.rest().saturating_sub(templates),
        }
    }

    /// Whole numbers that add up to 100, in the order of [`Part::ALL`].
    pub fn percents(&self) -> [u32; Part::ALL.len()] {
        let times = Part::ALL.map(|part| self.time(part) as f64);
        let whole: f64 = times.iter().sum();
        if whole <= 0.0 {
            return Part::ALL.map(|part| if part == Part::Php { 100 } else { 0 });
        }
        let exact = times.map(|time| 100.0 * time / whole);
        let mut percents = exact.map(|share| share as u32);
        let mut order: [usize; Part::ALL.len()] = std::array::from_fn(|index| index);
        order.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
        let missing = 100u32.saturating_sub(percents.iter().sum());
        order.into_iter().take(missing as usize).for_each(|index| percents[index] += 1);
        percents
    }
}

fn io_in_templates(Profile { io, functions, .. }: &Profile) -> i64 {
    let mut is_inside = vec![false; io.frames.len()];
    for (index, frame) in io.frames.iter().enumerate() {
        is_inside[index] =
            is_inside[frame.parent.index()] || functions[frame.function].kind == Kind::Template;
    }
    (io.calls.iter())
        .filter(|calls| is_inside[calls.key.frame.index()] && calls.key.role != Role::Transfer)
        .fold(0, |sum, calls| calls.wall.saturating_add(sum))
}
