//! Keeps the number of series within what the server allows.

use std::time::{Duration, Instant};

use hashbrown::{HashMap, HashSet};
use xhprof_analysis::route::OTHER;
use xhprof_profile::{Metrics, Mode, Reason, Text};

/// Longer than the server counts a series as active.
const ACTIVE: Duration = Duration::from_secs(30 * 60);

/// Runs are summed only with runs that were measured and chosen in the same way.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key<Route = Text> {
    pub host: Option<Text>,
    pub route: Route,
    pub mode: Mode,
    pub reason: Reason,
    /// Those that are sent.
    pub metrics: Metrics,
}

impl<Route> Key<Route> {
    pub fn with_route(&self, route: Text) -> Key {
        let Self { mode, reason, metrics, .. } = *self;
        Key { host: self.host.clone(), route, mode, reason, metrics }
    }

    /// The server makes a series of each type of sample.
    fn size(&self) -> usize {
        self.metrics.iter().count()
    }
}

impl Key {
    fn labels(&self) -> Self {
        Self { metrics: Metrics::default(), ..self.clone() }
    }
}

pub(super) struct ActiveSeries {
    /// When each was last sent.
    active: HashMap<Key, Instant>,
    /// Since the Unix epoch, by labels alone: keys that differ in their metrics share a series.
    last_times: HashMap<Key, Duration>,
    size: usize,
    limit: usize,
}

impl ActiveSeries {
    pub fn new(limit: usize) -> Self {
        Self { active: HashMap::new(), last_times: HashMap::new(), size: 0, limit }
    }

    pub fn forget_the_idle(&mut self) {
        self.active.retain(|_, last_sent| last_sent.elapsed() < ACTIVE);
        let labels: HashSet<Key> = self.active.keys().map(Key::labels).collect();
        self.last_times.retain(|key, _| labels.contains(key));
        self.size = self.active.keys().map(Key::size).sum();
    }

    /// The series under which `key` is sent. Without room it loses its route, and then its host.
    /// Each step leaves some room to the next.
    pub fn admit(&mut self, key: Key) -> Key {
        let without_route = key.with_route(OTHER.into());
        let last_resort = Key { host: Some(OTHER.into()), ..without_route.clone() };
        let fits = |(key, limit): &(Key, usize)| {
            self.active.contains_key(key) || self.size + key.size() <= *limit
        };
        let choices = [
            (key, self.limit - self.limit.div_ceil(5)),
            (without_route, self.limit - self.limit / 50),
        ];
        let key = choices.into_iter().find(fits).map_or(last_resort, |(key, _)| key);
        if !self.active.contains_key(&key) {
            self.size += key.size();
            self.active.insert(key.clone(), Instant::now());
        }
        key
    }

    /// The server takes profiles of one series and one millisecond for copies of each other.
    pub fn unused_time(&mut self, key: &Key, time: Duration) -> Duration {
        let Some(last_sent) = self.active.get_mut(key) else { return time };
        *last_sent = Instant::now();
        let last_time = self.last_times.entry(key.labels()).or_default();
        let next = *last_time + Duration::from_millis(1);
        let is_taken = time < next && next - time < Duration::from_secs(1);
        *last_time = if is_taken { next } else { time };
        *last_time
    }
}
