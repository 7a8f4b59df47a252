//! Without opcache PHP interns the names of a request's parameters, so they pass for names from code.

use std::{
    cell::RefCell,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use super::Array;
use crate::engine::{Request, sys};

/// How many such names lie at addresses that hash to each place. The timer thread reads it too.
static COUNTS: [AtomicU32; 1 << 16] = [const { AtomicU32::new(0) }; 1 << 16];

thread_local! { static OWN: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) } }

fn count_at(address: usize) -> &'static AtomicU32 {
    &COUNTS[(address >> 3) % COUNTS.len()]
}

/// Nothing is compiled yet, so all that the request has interned is input.
pub(in crate::engine) fn start_request(_: Request<'_>) {
    // SAFETY: a request has this table from before any module starts it.
    let interned = Array(unsafe { &(*sys::cg()).interned_strings });
    OWN.with_borrow_mut(|own| {
        for address in own.drain(..) {
            count_at(address).fetch_sub(1, Relaxed);
        }
        own.extend(interned.slots(0).filter_map(|(_, bucket, _)| Some(bucket?.key.addr())));
        for &address in own.iter() {
            count_at(address).fetch_add(1, Relaxed);
        }
    });
}

pub(super) fn may_include(string: usize) -> bool {
    count_at(string).load(Relaxed) > 0
}
