//! One page of the run list. The browser never gets more.

use std::{borrow::Cow, cmp::Ordering};

use serde::{Deserialize, Serialize};

use super::{
    row::{Facts, Row},
    traffic::Trend,
};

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
    fn compare(&self, a: &Facts, b: &Facts) -> Ordering {
        match self.sort {
            Column::Started => self.of(Some(a.started), Some(b.started)),
            Column::Target => self.of(a.target.as_ref(), b.target.as_ref()),
            Column::Status => self.of(a.status, b.status),
            Column::Duration => self.of(a.duration, b.duration),
            Column::Cpu => self.of(a.cpu, b.cpu),
            Column::Peak => self.of(a.peak, b.peak),
            Column::Queries => self.of(a.queries, b.queries),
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
    trend: Trend,
    rows: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    file: Cow<'a, str>,
    damage: Option<&'a str>,
    #[serde(flatten)]
    facts: &'a Facts,
}

impl<'a> List<'a> {
    /// `rows` come newest first, and equal ones stay so.
    pub fn new(mut rows: Vec<&'a Row>, order: &Order) -> Self {
        let (trend, newest) =
            (Trend::new(&rows), rows.first().map_or(0, |row| row.facts().started));
        rows.sort_by(|a, b| order.compare(a.facts(), b.facts()));
        let page = order.page.min(rows.len().saturating_sub(1) / PAGE_ROWS);
        let entries = rows.iter().skip(page * PAGE_ROWS).take(PAGE_ROWS).map(|row| Entry {
            id: &row.id,
            file: row.summary.place.file.to_string_lossy(),
            damage: row.summary.damage.as_deref(),
            facts: row.facts(),
        });
        let (matched, rows) = (rows.len(), entries.collect());
        Self { matched, page, page_rows: PAGE_ROWS, newest, trend, rows }
    }
}
