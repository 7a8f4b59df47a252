//! The transfers of `curl_multi_*`, which run beside the program and each other.

use hashbrown::HashMap;
use xhprof_record::io::{Answer, Ledger, Row};

use crate::{
    engine::{Curl, Object, Request, WallClock},
    probes::io::http,
};

struct Transfer {
    multi: u32,
    row: Row,
    /// Until its handle has been driven, libcurl still tells of its last use.
    drives_before: u64,
    /// In ticks. It starts when it is first driven.
    started: Option<u64>,
    answer: Answer,
    microseconds: i64,
}

impl Transfer {
    fn read(&mut self, curl: Curl<'_>) {
        (self.answer, self.microseconds) = (http::answer_of(curl), curl.microseconds());
    }

    fn settle(self, ledger: &mut Ledger, clock: WallClock) {
        let (now, _, nanoseconds_per_tick) = clock.rough_reading();
        let (start, time) = (self.started.unwrap_or(now), self.microseconds.saturating_mul(1000));
        let end = start.saturating_add((time as f64 / nanoseconds_per_tick) as u64).min(now);
        ledger.settle_transfer(self.row, self.answer, time, start..end);
    }
}

/// By the handles of their `CurlHandle`s.
#[derive(Default)]
pub struct Transfers {
    running: HashMap<u32, Transfer>,
    drives: u64,
    /// The multi handle and its count of running transfers, when they were last read.
    last_read: Option<(u32, i64)>,
}

impl Transfers {
    pub fn start(
        &mut self,
        multi: Object<'_>,
        easy: Object<'_>,
        row: Row,
        ledger: &mut Ledger,
        clock: WallClock,
    ) {
        let (multi, drives_before) = (multi.handle(), self.drives);
        let transfer = Transfer {
            multi,
            row,
            drives_before,
            started: None,
            answer: Answer::default(),
            microseconds: 0,
        };
        if let Some(earlier) = self.running.insert(easy.handle(), transfer) {
            earlier.settle(ledger, clock)
        }
        self.last_read = None;
    }

    /// A program need never remove its handles, so they are read whenever one has finished.
    pub fn driven(
        &mut self,
        request: Request<'_>,
        multi: Object<'_>,
        still_running: i64,
        since: u64,
    ) {
        self.drives += 1;
        let state = Some((multi.handle(), still_running));
        if std::mem::replace(&mut self.last_read, state) == state {
            return;
        }
        for (&handle, transfer) in
            self.running.iter_mut().filter(|entry| entry.1.multi == multi.handle())
        {
            transfer.started.get_or_insert(since);
            if let Some(curl) = request.object(handle).and_then(Object::curl) {
                transfer.read(curl)
            }
        }
    }

    pub fn remove(&mut self, easy: Object<'_>, ledger: &mut Ledger, clock: WallClock) {
        let Some(mut transfer) = self.running.remove(&easy.handle()) else { return };
        if let Some(curl) = easy.curl().filter(|_| self.drives > transfer.drives_before) {
            transfer.read(curl)
        }
        transfer.settle(ledger, clock);
    }

    /// Those of one multi handle, or all.
    pub fn close(&mut self, multi: Option<u32>, ledger: &mut Ledger, clock: WallClock) {
        let closed = self
            .running
            .extract_if(|_, transfer| multi.is_none_or(|multi| multi == transfer.multi));
        closed.for_each(|(_, transfer)| transfer.settle(ledger, clock));
    }
}
