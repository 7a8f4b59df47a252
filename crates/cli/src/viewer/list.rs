//! One page of the run list. The browser never gets more.

use std::{borrow::Cow, cmp::Ordering};

use serde::{Deserialize, Serialize};

use xhprof_analysis::traffic::Trend;
use xhprof_profile::IoKind;

use crate::{catalog::Listing, page::Facts};

const PAGE_ROWS: usize = 100;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Order {
    sort: Column,
    ascending: bool,
    page: usize,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Column {
    #[default]
    Started,
    Target,
    Status,
    Duration,
    Cpu,
    Peak,
    Queries,
}

impl Order {
    fn compare(&self, a: &Listing, b: &Listing) -> Ordering {
        let peak = |listing: &Listing| listing.totals.peak_memory.map(|peak| peak.at_least);
        let [a_target, b_target] =
            [a, b].map(|one| one.run().url.as_ref().or(one.run().script.as_ref()));
        match self.sort {
            Column::Started => self.of(Some(a.started_ms()), Some(b.started_ms())),
            Column::Target => self.of(a_target, b_target),
            Column::Status => self.of(a.run().status, b.run().status),
            Column::Duration => self.of(a.totals.latency, b.totals.latency),
            Column::Cpu => self.of(a.totals.cpu, b.totals.cpu),
            Column::Peak => self.of(peak(a), peak(b)),
            Column::Queries => self.of(a.totals.count(IoKind::Sql), b.totals.count(IoKind::Sql)),
        }
    }

    /// Runs without a value come last in either direction.
    fn of<T: Ord>(&self, a: Option<T>, b: Option<T>) -> Ordering {
        let by_value = if self.ascending { a.cmp(&b) } else { b.cmp(&a) };
        a.is_none().cmp(&b.is_none()).then(by_value)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List<'a> {
    matched: usize,
    page: usize,
    page_rows: usize,
    /// The start of the newest run. A selection that ends there does not grow.
    newest: u64,
    /// Older runs are not in it, since there are too many.
    cut_at: Option<u64>,
    trend: Trend,
    rows: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    file: Cow<'a, str>,
    damage: Option<&'a str>,
    #[serde(flatten)]
    facts: Facts,
    processes: usize,
    /// The first few.
    children: Vec<Entry<'a>>,
}

impl<'a> Entry<'a> {
    fn new(listing: &'a Listing) -> Self {
        let Listing { id, entry, totals, children, .. } = listing;
        Self {
            id,
            file: entry.place.file.to_string_lossy(),
            damage: entry.summary.as_ref().err().map(String::as_str),
            facts: Facts::new(&entry.run, entry.mode(), totals),
            processes: 1 + children.len(),
            children: children.iter().take(PAGE_ROWS).map(Self::new).collect(),
        }
    }
}

impl<'a> List<'a> {
    /// `rows` come newest first, and equal ones stay so.
    pub fn new(mut rows: Vec<&'a Listing>, order: &Order, cut_at: Option<u64>) -> Self {
        let trend = Trend::new(rows.iter().filter_map(|row| row.request()));
        let newest = rows.first().map_or(0, |row| row.started_ms());
        rows.sort_by(|a, b| order.compare(a, b));
        let page = order.page.min(rows.len().saturating_sub(1) / PAGE_ROWS);
        let entries = rows.iter().skip(page * PAGE_ROWS).take(PAGE_ROWS).map(|row| Entry::new(row));
        let (matched, rows) = (rows.len(), entries.collect());
        Self { matched, page, page_rows: PAGE_ROWS, newest, cut_at, trend, rows }
    }
}
