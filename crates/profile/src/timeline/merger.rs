//! Bounds a list of spans by merging short neighbours.

use hashbrown::HashMap;

use super::{Span, Subject};
use crate::Kind;

/// Like spans become one where each is shorter than the resolution, and so are the gaps between
/// them. Others may lie in those gaps, as in a loop that sends two queries.
#[derive(Clone, Debug, Default)]
pub struct SpanMerger {
    pub spans: Vec<Span>,
    resolution: i64,
    /// Merging by subject has not been enough.
    goes_by_kind: bool,
    latest: HashMap<(u64, Subject), usize>,
}

impl SpanMerger {
    pub fn new(resolution: i64) -> Self {
        Self { resolution, ..Self::default() }
    }

    #[inline]
    pub fn add(&mut self, mut span: Span, kind_of: impl Fn(Subject) -> Kind) {
        if span.busy >= self.resolution.saturating_mul(span.count.max(1).into()) {
            return self.spans.push(span);
        }
        if self.goes_by_kind {
            (span.lane, span.subject) = (0, Subject::Various(kind_of(span.subject)));
        }
        let index = self.latest.entry((span.lane, span.subject)).or_insert(usize::MAX);
        match self.spans.get_mut(*index) {
            Some(group) if span.start - group.end <= self.resolution => group.absorb(span),
            _ => {
                *index = self.spans.len();
                self.spans.push(span);
            }
        }
    }

    /// Lowers the resolution until no more than `most` are left, or only one of each kind.
    #[cold]
    pub fn reduce_to(&mut self, most: usize, kind_of: impl Fn(Subject) -> Kind) {
        /// Spans lose their names only once the resolution is this fraction of the whole.
        const COARSEST: i64 = 64;
        let start = self.spans.iter().map(|span| span.start).min().unwrap_or(0);
        let whole = self.spans.iter().map(|span| span.end - start).max().unwrap_or(0);
        let finest = whole / self.spans.len().max(1) as i64 + 1;
        while self.spans.len() > most && !(self.goes_by_kind && self.resolution > whole) {
            self.goes_by_kind = self.resolution > whole / COARSEST;
            self.resolution = self.resolution.saturating_mul(2).max(finest);
            self.latest.clear();
            std::mem::take(&mut self.spans).into_iter().for_each(|span| self.add(span, &kind_of));
        }
        self.goes_by_kind = false;
    }
}
