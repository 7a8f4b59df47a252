use xhprof_profile::{Kind, Span, SpanMerger, Subject, Timeline};

fn io(row: u32, start: i64, length: i64) -> Span {
    Span::new(Subject::Io(row), 0, start, start + length)
}

fn sums(spans: &[Span]) -> (u32, i64) {
    (spans.iter().map(|span| span.count).sum(), spans.iter().map(|span| span.busy).sum())
}

#[test]
fn a_loop_becomes_one_span_for_each_of_its_calls_and_an_outlier_stays() {
    let mut merger = SpanMerger::default();
    let turn = |turn: i64| [io(0, 100 * turn, 10), io(1, 100 * turn + 50, 20)];
    let spans: Vec<_> = (0..300).flat_map(turn).chain([io(0, 30_000, 9000)]).collect();
    spans.iter().for_each(|&span| merger.add(span, |_| Kind::Sql));
    assert_eq!(merger.spans, spans);
    merger.reduce_to(10, |_| Kind::Sql);
    let left: Vec<_> =
        merger.spans.iter().map(|span| (span.subject, span.count, span.busy)).collect();
    assert_eq!(
        left,
        [(Subject::Io(0), 300, 3000), (Subject::Io(1), 300, 6000), (Subject::Io(0), 1, 9000)]
    );
}

#[test]
fn any_spans_fit_and_keep_their_count_and_time() {
    for seed in 0..50 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (rows, longest) = (1 << random.u32(0..12), 1 << random.u32(1..24));
        let span = |index: i64| Span {
            lane: random.u64(0..4),
            ..io(random.u32(0..rows), 100 * index, random.i64(0..longest))
        };
        let mut merger = SpanMerger::default();
        merger.spans = (0..2000).map(span).collect();
        let before = sums(&merger.spans);
        merger.reduce_to(100, |_| Kind::Sql);
        assert!(merger.spans.len() <= 100, "seed {seed}");
        assert_eq!(sums(&merger.spans), before);
    }
}

#[test]
fn fibers_share_a_lane_only_if_they_never_overlap() {
    let of_fiber = |(lane, start): (u64, i64)| Span { lane, ..io(0, 1000 + start, 10) };
    let spans = [(70, 0), (80, 5), (70, 20), (90, 16), (0, 3)].map(of_fiber).into();
    let mut timeline = Timeline { spans, ..Timeline::default() };
    timeline.arrange(1000, 100);
    let lanes: Vec<_> = timeline.spans.iter().map(|span| (span.start, span.lane)).collect();
    assert_eq!(lanes, [(0, 1), (3, 0), (5, 2), (16, 2), (20, 1)]);
}
