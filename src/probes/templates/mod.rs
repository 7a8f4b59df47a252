//! Gives compiled templates the names and the lines of their sources.

mod blade;
mod twig;

use std::rc::Rc;

use hashbrown::HashMap;
use xhprof_profile::{Function, FunctionId, LineTable, Profile};

pub use twig::{Templates, look, receiver, take};

/// From lines of compiled code to those of its source.
pub trait Lines {
    /// Zero where unknown.
    fn source_line(&self, compiled: u32) -> u32;
}

/// What a function of compiled code is to become.
struct Renamed {
    function: Function,
    lines: Rc<dyn Lines>,
}

pub fn rename(profile: &mut Profile, templates: &Templates) {
    let mut lines = HashMap::new();
    for id in (0..profile.functions.as_slice().len() as u32).map(FunctionId) {
        let function = &profile.functions[id];
        if let Some(renamed) = twig::rename(function, templates).or_else(|| blade::rename(function))
        {
            profile.functions.replace(id, renamed.function);
            lines.insert(id, renamed.lines);
        }
    }
    if lines.is_empty() {
        return;
    }
    let translate = |function, line: &mut u32| {
        if let Some(lines) = lines.get(&function).filter(|_| *line > 0) {
            *line = lines.source_line(*line);
        }
    };
    for at in profile.io.calls.iter_mut().filter_map(|calls| calls.repeated_by.as_mut()) {
        translate(profile.io.frames[at.frame.index()].function, &mut at.line);
    }
    let holders = profile.heap.iter_mut().flat_map(|heap| &mut heap.holders);
    holders
        .filter_map(|holder| holder.origin.as_mut())
        .for_each(|(function, line)| translate(*function, line));
    let seen = profile.last_seen.iter_mut().flat_map(|seen| &mut seen.stack);
    seen.for_each(|(function, line)| translate(*function, line));
    profile.lines.iter_mut().for_each(|line| translate(line.function, &mut line.number));
    // Many compiled lines may come from one.
    profile.lines = std::mem::take(&mut profile.lines).into_iter().collect::<LineTable>().lines;
    profile.io.frames.iter_mut().for_each(|frame| translate(frame.function, &mut frame.line));
}
