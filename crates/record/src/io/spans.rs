//! The ledger's part of the timeline.

use xhprof_profile::{Functions, IoBuilder, Span, SpanMerger, Subject};

const MAX_SPANS: usize = 60_000;
/// A prepare or a fetch that is this near to its query is drawn as part of it.
const NEAR_US: u64 = 100;

#[derive(Clone, Default)]
pub(super) struct SpanLog {
    merger: SpanMerger,
    /// More of its query may follow.
    last: Option<Span>,
    near: i64,
}

impl SpanLog {
    pub(super) fn new(ticks_per_microsecond: u64) -> Self {
        Self { near: (NEAR_US * ticks_per_microsecond) as i64, ..Self::default() }
    }

    #[inline]
    pub(super) fn add(&mut self, span: Span, table: &IoBuilder, functions: &Functions) {
        if let Some(last) = &mut self.last
            && (last.subject, last.lane) == (span.subject, span.lane)
            && last.count.min(span.count) == 0
            && span.start - last.end <= self.near
            && last.start - span.end <= self.near
        {
            return last.absorb(span);
        }
        let kind_of = |subject| match subject {
            Subject::Io(row) => table.calls[row as usize].key.kind.into(),
            Subject::Section(frame) => functions[table.stacks.frames[frame.index()].function].kind,
            Subject::Call(function) => functions[function].kind,
            Subject::Various(kind) => kind,
        };
        if let Some(complete) = self.last.replace(span) {
            self.merger.add(complete, kind_of);
        }
        if self.merger.spans.len() >= MAX_SPANS {
            self.merger.reduce_to(MAX_SPANS / 2, kind_of);
        }
    }

    pub(super) fn clear(&mut self) {
        (self.merger, self.last) = Default::default();
    }

    pub(super) fn into_spans(mut self) -> Vec<Span> {
        self.merger.spans.extend(self.last);
        self.merger.spans
    }
}
