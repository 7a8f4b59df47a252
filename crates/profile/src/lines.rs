//! Cost by line of source.

use hashbrown::HashMap;

use crate::{Cost, FunctionId};

/// A function, and one of its lines. Zero is a line that is not known, as in JIT code.
pub type Position = (FunctionId, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub function: FunctionId,
    pub number: u32,
    /// With the builtins that it calls.
    pub own: Cost,
    /// With all that it calls.
    pub inclusive: Cost,
}

#[derive(Clone, Debug, Default)]
pub struct LineTable {
    pub lines: Vec<Line>,
    /// Each line's index, and the last stack that it was on.
    known: HashMap<Position, (usize, u64)>,
    stacks: u64,
}

impl LineTable {
    /// Past this, a new line counts as its function's unknown one.
    const MAX_RECORDED: usize = 100_000;

    /// A line that is on the stack twice counts once.
    pub fn add_stack(&mut self, innermost_first: impl IntoIterator<Item = Position>, cost: Cost) {
        self.stacks += 1;
        for (depth, mut position) in innermost_first.into_iter().enumerate() {
            if self.lines.len() >= Self::MAX_RECORDED && !self.known.contains_key(&position) {
                position.1 = 0;
            }
            let stack = self.stacks;
            let (line, last_stack) = self.entry(position);
            if std::mem::replace(last_stack, stack) != stack {
                line.inclusive += cost;
            }
            if depth == 0 {
                line.own += cost;
            }
        }
    }

    pub fn add(&mut self, line: Line) {
        let (sum, _) = self.entry((line.function, line.number));
        sum.own += line.own;
        sum.inclusive += line.inclusive;
    }

    fn entry(&mut self, position @ (function, number): Position) -> (&mut Line, &mut u64) {
        let (index, last_stack) = self.known.entry(position).or_insert_with(|| {
            self.lines.push(Line {
                function,
                number,
                own: Cost::default(),
                inclusive: Cost::default(),
            });
            (self.lines.len() - 1, 0)
        });
        (&mut self.lines[*index], last_stack)
    }
}

impl FromIterator<Line> for LineTable {
    fn from_iter<I: IntoIterator<Item = Line>>(lines: I) -> Self {
        let mut table = Self::default();
        lines.into_iter().for_each(|line| table.add(line));
        table
    }
}
