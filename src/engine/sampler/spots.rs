//! Lines where the sampler interrupts. An interrupt lands at a jump or a call, so the timer thread
//! notes at the tick where PHP is, and PHP's thread later checks that against its frames.

use std::{mem::MaybeUninit, ops::Range};

use xhprof_profile::{FunctionId, Position};

use super::instruction;
use crate::engine::{
    Frame, Stack,
    frames::{TRANSIENT, peek::field},
    os::memory::{Copied, Memory, Probed},
    sys::{zend_execute_data, zend_function},
};

const MAX_SPOTS: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Glimpse {
    frame: usize,
    function: usize,
    instruction: usize,
}

/// The innermost frames. They may have returned by the time that PHP stops.
type Spot = [Glimpse; 3];

/// Each with its first tick.
#[derive(Default)]
pub struct Spots(Vec<(u64, Spot)>);

impl Spots {
    /// On the timer thread. Returns whether PHP has moved since the last.
    pub fn note(&mut self, tick: u64, mut frame: usize) -> bool {
        let (mut spot, mut memory) = (Spot::default(), Copied::default());
        let mut read = |glimpse: &mut Glimpse| {
            (frame != 0).then_some(())?;
            let function = field!(memory, frame, zend_execute_data, func);
            *glimpse = Glimpse {
                frame,
                function,
                instruction: field!(memory, frame, zend_execute_data, opline),
            };
            frame = field!(memory, frame, zend_execute_data, prev_execute_data);
            Some(())
        };
        spot.iter_mut().try_for_each(&mut read);
        let has_moved = self.0.last().is_none_or(|last| last.1 != spot) && self.0.len() < MAX_SPOTS;
        if has_moved {
            self.0.push((tick, spot));
        }
        has_moved
    }

    /// Shares the ticks among the spots, and gives the lines of each share.
    pub fn drain(
        &mut self,
        ticks: Range<u64>,
        stack: Stack<'_>,
        mut name: impl FnMut(Frame<'_>) -> Option<FunctionId>,
    ) -> Vec<(Vec<Position>, Range<u64>)> {
        let spots = std::mem::take(&mut self.0);
        let starts = spots.iter().skip(1).map(|(tick, _)| (*tick).clamp(ticks.start, ticks.end));
        let bounds: Vec<u64> =
            std::iter::once(ticks.start).chain(starts).chain([ticks.end]).collect();
        let spots =
            spots.iter().map(|(_, spot)| &spot[..]).chain(spots.is_empty().then_some(&[][..]));
        (spots.zip(bounds.windows(2)).filter(|(_, bounds)| bounds[0] < bounds[1]))
            .map(|(spot, bounds)| (lines(spot, stack, &mut name), bounds[0]..bounds[1]))
            .collect()
    }
}

/// Innermost first. Without a spot, the line that was running is known only if it is in a call.
fn lines(
    spot: &[Glimpse],
    stack: Stack<'_>,
    name: &mut impl FnMut(Frame<'_>) -> Option<FunctionId>,
) -> Vec<Position> {
    // SAFETY: only this thread unmaps PHP's memory.
    let mut memory = unsafe { Probed::new() };
    let mut lines = Vec::new();
    for (index, glimpse) in spot.iter().enumerate().filter(|(_, glimpse)| glimpse.function != 0) {
        let line =
            instruction::line(&mut memory, glimpse.function, glimpse.instruction, index == 0);
        let is_it = |frame: Frame<'_>| {
            frame.site().frame.0 == glimpse.frame && frame.spot()[0] == glimpse.function
        };
        if let Some(depth) = stack.frames().position(is_it) {
            let own = stack.frames().nth(depth).filter(|frame| frame.has_lines());
            lines.extend(own.and_then(|frame| Some((name(frame)?, line.unwrap_or(frame.line())))));
            lines.extend(call_sites(stack.frames().skip(depth + 1), name));
            return lines;
        }
        if let Some(line) = line.filter(|_| is_lasting(&mut memory, glimpse.function) == Some(true))
        {
            // SAFETY: the function is never freed, and naming reads nothing else of a frame.
            let function = unsafe {
                let mut frame = MaybeUninit::<zend_execute_data>::zeroed();
                (*frame.as_mut_ptr()).func =
                    std::ptr::with_exposed_provenance_mut(glimpse.function);
                name(Frame::new(frame.as_mut_ptr()))
            };
            lines.extend(function.map(|function| (function, line)));
        }
    }
    let is_in_call = !lines.is_empty() || stack.frames().next().is_some_and(Frame::is_builtin);
    let mut outer = call_sites(stack.frames(), name);
    lines
        .extend(outer.next().map(|(function, line)| (function, if is_in_call { line } else { 0 })));
    lines.extend(outer);
    lines
}

pub fn call_sites<'a>(
    frames: impl Iterator<Item = Frame<'a>>,
    name: &mut impl FnMut(Frame<'_>) -> Option<FunctionId>,
) -> impl Iterator<Item = Position> {
    frames.filter(|frame| frame.has_lines()).filter_map(|frame| Some((name(frame)?, frame.line())))
}

/// A function of PHP code that is neither a closure nor a file, and so stays until the request ends.
fn is_lasting(memory: &mut impl Memory, function: usize) -> Option<bool> {
    let flags: u32 = field!(memory, function, zend_function, common.fn_flags);
    let name: usize = field!(memory, function, zend_function, common.function_name);
    Some(name != 0 && flags & TRANSIENT == 0)
}
