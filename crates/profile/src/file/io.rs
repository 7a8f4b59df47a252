//! The file's `io`.

use serde::{Deserialize, Serialize};

use super::{
    columns::{column, row_count},
    error::{Error, require},
};
use crate::{FunctionId, Io, IoCalls, IoKey, IoKind, Loop, NodeId, Role, StackFrame, Verb};

#[derive(Serialize, Deserialize)]
pub(super) struct IoTables {
    times: [i64; IoKind::ALL.len()],
    frames: FrameColumns,
    calls: CallColumns,
}

#[derive(Serialize, Deserialize)]
struct FrameColumns {
    parent: Vec<u32>,
    function: Vec<u32>,
    line: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct CallColumns {
    frame: Vec<u32>,
    kind: Vec<IoKind>,
    role: Vec<Role>,
    verb: Vec<Verb>,
    status: Vec<u16>,
    count: Vec<i64>,
    wall: Vec<i64>,
    loop_frame: Vec<Option<u32>>,
    loop_line: Vec<u32>,
}

impl IoTables {
    pub(super) fn new(Io { frames, calls, times }: &Io) -> Self {
        Self {
            times: *times,
            frames: FrameColumns {
                parent: column(frames, |frame| frame.parent.0),
                function: column(frames, |frame| frame.function.0),
                line: column(frames, |frame| frame.line),
            },
            calls: CallColumns {
                frame: column(calls, |calls| calls.key.frame.0),
                kind: column(calls, |calls| calls.key.kind),
                role: column(calls, |calls| calls.key.role),
                verb: column(calls, |calls| calls.key.verb),
                status: column(calls, |calls| calls.key.status),
                count: column(calls, |calls| calls.count),
                wall: column(calls, |calls| calls.wall),
                loop_frame: column(calls, |calls| calls.repeated_by.map(|at| at.frame.0)),
                loop_line: column(calls, |calls| calls.repeated_by.map_or(0, |at| at.line)),
            },
        }
    }

    pub(super) fn read(&self, functions: usize) -> Result<Io, Error> {
        let frames = self.frames.read(functions)?;
        let calls = self.calls.read(frames.len())?;
        let mut figures =
            calls.iter().flat_map(|calls| [calls.count, calls.wall]).chain(self.times);
        require(figures.all(|figure| figure >= 0), "an I/O count or time is negative")?;
        Ok(Io { frames, calls, times: self.times })
    }
}

impl FrameColumns {
    fn read(&self, functions: usize) -> Result<Vec<StackFrame>, Error> {
        let Self { parent, function, line } = self;
        let rows = row_count(&[parent.len(), function.len(), line.len()], &[])?;
        require(rows > 0 && parent[0] == 0, "the I/O frames do not start at main()")?;
        let frame = |row: usize| {
            require(row == 0 || (parent[row] as usize) < row, "an I/O frame precedes its parent")?;
            require((function[row] as usize) < functions, "an I/O frame names no known function")?;
            let (parent, function) = (NodeId(parent[row]), FunctionId(function[row]));
            Ok(StackFrame { parent, function, line: line[row] })
        };
        (0..rows).map(frame).collect()
    }
}

impl CallColumns {
    fn read(&self, frames: usize) -> Result<Vec<IoCalls>, Error> {
        let Self { frame, kind, role, verb, status, count, wall, loop_frame, loop_line } = self;
        let lengths = [
            frame.len(),
            kind.len(),
            role.len(),
            verb.len(),
            status.len(),
            count.len(),
            wall.len(),
            loop_frame.len(),
            loop_line.len(),
        ];
        let rows = row_count(&lengths, &[])?;
        let mut named = frame.iter().chain(loop_frame.iter().flatten());
        require(named.all(|&id| (id as usize) < frames), "an I/O call names no known frame")?;
        let calls = |row: usize| IoCalls {
            key: IoKey {
                frame: NodeId(frame[row]),
                kind: kind[row],
                role: role[row],
                verb: verb[row],
                status: status[row],
            },
            count: count[row],
            wall: wall[row],
            repeated_by: loop_frame[row].map(|id| Loop { frame: NodeId(id), line: loop_line[row] }),
        };
        Ok((0..rows).map(calls).collect())
    }
}
