//! The file's `spans` and `last_seen`.

use serde::{Deserialize, Serialize};

use super::{
    columns::{column, row_count},
    error::{Error, require},
};
use crate::{FunctionId, Kind, LastSeen, NodeId, Profile, Span, Subject, Timeline};

#[derive(Serialize, Deserialize)]
pub(super) struct SpanTables {
    shortest_call: i64,
    memory: Vec<(i64, i64)>,
    io: SpanColumns<u32>,
    sections: SpanColumns<u32>,
    various: SpanColumns<Kind>,
    calls: SpanColumns<u32>,
}

#[derive(Serialize, Deserialize)]
struct SpanColumns<Of> {
    of: Vec<Of>,
    lane: Vec<u64>,
    start: Vec<i64>,
    length: Vec<i64>,
    /// Its length less its busy time, since that is mostly zero.
    idle: Vec<i64>,
    count: Vec<u32>,
}

impl<Of: Copy> SpanColumns<Of> {
    fn new(spans: &[Span], of: impl Fn(Subject) -> Option<Of>) -> Self {
        let (of, spans): (Vec<Of>, Vec<&Span>) =
            spans.iter().filter_map(|span| Some((of(span.subject)?, span))).unzip();
        Self {
            of,
            lane: column(&spans, |span| span.lane),
            start: column(&spans, |span| span.start),
            length: column(&spans, |span| span.length()),
            idle: column(&spans, |span| span.length() - span.busy),
            count: column(&spans, |span| span.count),
        }
    }

    fn read(&self, subject: impl Fn(Of) -> Option<Subject>) -> Result<Vec<Span>, Error> {
        let Self { of, lane, start, length, idle, count } = self;
        let lengths = [of.len(), lane.len(), start.len(), length.len(), idle.len(), count.len()];
        let span = |row: usize| {
            let subject = subject(of[row]).ok_or(Error::Invalid("a span is of nothing known"))?;
            let (start, end) = (start[row], start[row].saturating_add(length[row]));
            let busy = length[row].saturating_sub(idle[row]);
            require(start >= 0 && end >= start && busy >= 0, "a span's time is negative")?;
            Ok(Span { subject, lane: lane[row], start, end, busy, count: count[row] })
        };
        (0..row_count(&lengths, &[])?).map(span).collect()
    }
}

macro_rules! columns {
    ($spans:expr, $variant:pat => $of:expr) => {
        SpanColumns::new($spans, |subject| if let $variant = subject { Some($of) } else { None })
    };
}

impl SpanTables {
    pub(super) fn new(Timeline { spans, memory, shortest_call }: &Timeline) -> Self {
        Self {
            shortest_call: *shortest_call,
            memory: memory.clone(),
            io: columns!(spans, Subject::Io(row) => row),
            sections: columns!(spans, Subject::Section(frame) => frame.0),
            various: columns!(spans, Subject::Various(kind) => kind),
            calls: columns!(spans, Subject::Call(function) => function.0),
        }
    }

    pub(super) fn read(self, Profile { io, functions, .. }: &Profile) -> Result<Timeline, Error> {
        let below = |index: u32, count: usize| ((index as usize) < count).then_some(index);
        let functions = functions.as_slice().len();
        let mut spans = [
            self.calls.read(|id| below(id, functions).map(|id| Subject::Call(FunctionId(id))))?,
            self.sections
                .read(|id| below(id, io.frames.len()).map(|id| Subject::Section(NodeId(id))))?,
            self.io.read(|row| below(row, io.calls.len()).map(Subject::Io))?,
            self.various.read(|kind| Some(Subject::Various(kind)))?,
        ]
        .concat();
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        require(self.memory.is_sorted_by_key(|&(time, _)| time), "the memory is not in order")?;
        Ok(Timeline { spans, memory: self.memory, shortest_call: self.shortest_call })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct LastSeenFacts {
    stack: Vec<(u32, u32)>,
    for_us: u64,
    age_us: u64,
    cpu_share: f64,
}

impl LastSeenFacts {
    pub(super) fn new(&LastSeen { ref stack, for_us, age_us, cpu_share }: &LastSeen) -> Self {
        Self {
            stack: column(stack, |&(function, line)| (function.0, line)),
            for_us,
            age_us,
            cpu_share,
        }
    }

    pub(super) fn read(self, functions: usize) -> Result<LastSeen, Error> {
        let Self { stack, for_us, age_us, cpu_share } = self;
        let is_known = stack.iter().all(|&(function, _)| (function as usize) < functions);
        require(is_known, "the last stack names no known function")?;
        let stack = column(&stack, |&(function, line)| (FunctionId(function), line));
        Ok(LastSeen { stack, for_us, age_us, cpu_share })
    }
}
