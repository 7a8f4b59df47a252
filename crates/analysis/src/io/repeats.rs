//! The I/O that one run did again and again, or that took much of its time.

use std::cmp::Reverse;

use hashbrown::HashMap;
use xhprof_profile::{IoKind, Profile, Text};

use super::operations::Operation;

/// What one run did this often is pointed out.
const REPEATED: i64 = 5;
/// Programs read files and write output in loops all the time, so a wait must cost this share too.
const LEAST_REPEATED_WAIT: f64 = 0.01;
const LEAST_SLOW: f64 = 0.05;
const LEAST_SLOW_NS: i64 = 1_000_000;

/// The same in every run. Without a detail, the name and line of its site belong to it.
type Identity = (IoKind, Text, Option<(Text, u32)>);

fn identity(profile: &Profile, operation: &Operation) -> Identity {
    let site =
        operation.issuers.first().filter(|_| !operation.has_detail).map(|issuer| issuer.site);
    let site = site.map(|site| (profile.functions[site.function].name.clone(), site.line));
    (operation.kind, operation.label.clone(), site)
}

/// The most that any one process did of each operation. A sum of runs no longer shows it.
#[derive(Default)]
pub struct Repeats(HashMap<Identity, i64>);

impl Repeats {
    pub fn add(&mut self, run: &Profile, operations: &[Operation]) {
        for operation in operations {
            let most = self.0.entry(identity(run, operation)).or_default();
            *most = operation.count.max(*most);
        }
    }

    pub fn most(&self, sum: &Profile, operation: &Operation) -> i64 {
        self.0.get(&identity(sum, operation)).copied().unwrap_or(0)
    }

    /// Without a detail, only a loop shows that the calls are alike.
    pub fn is_repeated(&self, sum: &Profile, wall: i64, operation: &Operation) -> bool {
        let is_in_loop = operation.issuers.iter().any(|issuer| issuer.repeated_by.is_some());
        let is_alike = if operation.has_detail { operation.is_one_shape } else { is_in_loop };
        let is_worth_it = operation.kind != IoKind::Wait && operation.is_counted
            || operation.wall as f64 >= LEAST_REPEATED_WAIT * wall as f64;
        is_alike && is_worth_it && operation.is_telling() && self.most(sum, operation) >= REPEATED
    }

    /// Those that are repeated, the most repeated first, and then the slow ones among the rest.
    pub fn notable<'a>(
        &self,
        sum: &Profile,
        wall: i64,
        operations: &'a [Operation],
    ) -> (Vec<&'a Operation>, Vec<&'a Operation>) {
        let (mut repeated, mut slow): (Vec<_>, Vec<_>) =
            operations.iter().partition(|one| self.is_repeated(sum, wall, one));
        repeated.sort_by_cached_key(|one| Reverse(self.most(sum, one)));
        slow.retain(|one| {
            one.is_telling()
                && one.wall >= LEAST_SLOW_NS
                && one.wall as f64 >= LEAST_SLOW * wall as f64
        });
        slow.sort_by_key(|one| Reverse(one.wall));
        (repeated, slow)
    }
}
