//! Merges runs into series, and cuts each series into pprof profiles that the server accepts.

use std::{io::Write, time::Duration};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use hashbrown::HashMap;
use prost::Message;
use xhprof_analysis::{
    Merger,
    route::{Address, Demand, Routes},
};
use xhprof_profile::{Metric, NodeId, Profile, Reason};

use super::series::{ActiveSeries, Key};
use crate::{
    export::{Stacks, pprof},
    push::Ticket,
};

/// The server's default limit.
const MAX_STACKS: usize = 16_000;
/// The server counts bytes before compression, and lets 2 MB through at once.
pub(super) const MAX_BYTES: usize = 1_500_000;

/// A backlog goes out in slices of this length, so that it lands where it belongs in time.
const MAX_SPAN: Duration = Duration::from_secs(30);
/// Bounds memory where runs have few call paths in common.
const MAX_NODES: usize = 5_000_000;

const MAX_ADDRESSES: usize = 20_000;

pub(super) struct Series {
    merger: Merger,
    /// How many its runs stand for.
    requests: f64,
    pub tickets: Vec<Ticket>,
    /// When its first run ended, since the Unix epoch.
    pub time: Duration,
}

pub(super) struct Part {
    pub gzipped: Vec<u8>,
    pub plain_bytes: usize,
}

#[derive(Default)]
pub(super) struct Batch {
    series: HashMap<Key<Address>, Series>,
    first_time: Option<Duration>,
    nodes: usize,
}

impl Batch {
    pub fn has_room_for(&self, time: Duration) -> bool {
        self.nodes < MAX_NODES
            && self.series.len() < MAX_ADDRESSES
            && self.first_time.is_none_or(|first| first.abs_diff(time) < MAX_SPAN)
    }

    pub fn add(&mut self, ticket: Ticket, profile: &Profile, time: Duration) -> Result<()> {
        let Profile { run, mode, metrics, .. } = profile;
        let key = Key {
            host: run.host.clone(),
            route: Address::of(run),
            mode: *mode,
            reason: run.reason,
            metrics: metrics.iter().filter(is_sent).collect(),
        };
        let series = self.series.entry(key).or_insert_with(|| Series {
            merger: Merger::default(),
            requests: 0.0,
            tickets: Vec::new(),
            time,
        });
        let was_drawn = matches!(run.reason, Reason::Auto | Reason::Slow);
        let weight = if was_drawn { 1.0 / run.rate } else { 1.0 };
        series.merger.add_weighted(profile, weight)?;
        series.requests += weight;
        series.tickets.push(ticket);
        series.time = series.time.min(time);
        self.first_time.get_or_insert(time);
        self.nodes += profile.nodes.len();
        Ok(())
    }

    /// Gives each address its route, and the busiest routes the series that are free.
    pub fn into_series(
        self,
        demand: &mut Demand,
        active: &mut ActiveSeries,
    ) -> Result<Vec<(Key, Series)>> {
        if self.series.is_empty() {
            return Ok(Vec::new());
        }
        self.series.iter().for_each(|(key, series)| demand.add(&key.route, series.requests));
        let routes = Routes::new(demand);
        let mut all: Vec<_> = (self.series.into_iter())
            .map(|(key, series)| (key.with_route(routes.of(&key.route)), series))
            .collect();
        all.sort_by_cached_key(|(key, _)| std::cmp::Reverse(routes.requests(&key.route).to_bits()));

        active.forget_the_idle();
        let (mut joined, mut positions) = (Vec::<(Key, Series)>::new(), HashMap::new());
        for (key, series) in all {
            let key = active.admit(key);
            let position = *positions.entry(key.clone()).or_insert(joined.len());
            match joined.get_mut(position) {
                Some((_, first)) => first.absorb(series)?,
                None => joined.push((key, series)),
            }
        }
        Ok(joined)
    }
}

impl Series {
    fn absorb(&mut self, other: Self) -> Result<()> {
        self.merger.add(&other.merger.finish().context("a series has no runs")?)?;
        self.tickets.extend(other.tickets);
        self.time = self.time.min(other.time);
        Ok(())
    }

    /// There are none where no run had a sample. Only a lone stack can exceed [`MAX_BYTES`].
    pub fn take_parts(
        &mut self,
        mut unused_time: impl FnMut(Duration) -> Duration,
    ) -> Result<Vec<Part>> {
        let mut profile =
            std::mem::take(&mut self.merger).finish().context("a series has no runs")?;
        // Each part gets a time of its own below, and pprof refuses a profile with two.
        profile.run.started_us = 0;
        let stacks = Stacks::new(&profile);
        let metrics: Vec<Metric> = profile.metrics.iter().filter(is_sent).collect();
        let nodes: Vec<NodeId> = (stacks.nodes().iter().zip(0..))
            .filter(|(node, _)| metrics.iter().any(|&metric| node.cost[metric] != 0))
            .map(|(_, id)| NodeId(id))
            .collect();

        let mut parts = Vec::new();
        let mut slices: Vec<&[NodeId]> = nodes.chunks(MAX_STACKS).collect();
        while let Some(slice) = slices.pop() {
            let mut plain = Vec::new();
            pprof::encode(&stacks, slice.iter().copied(), &metrics, Metric::Wall, &mut plain)?;
            let time_nanos = unused_time(self.time).as_nanos().try_into()?;
            pprof::proto::Profile { time_nanos, ..Default::default() }.encode(&mut plain)?;
            if plain.len() > MAX_BYTES && slice.len() > 1 {
                slices.extend(slice.chunks(slice.len().div_ceil(plain.len() / MAX_BYTES + 1)));
                continue;
            }
            let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
            gzip.write_all(&plain)?;
            parts.push(Part { gzipped: gzip.finish()?, plain_bytes: plain.len() });
        }
        Ok(parts)
    }
}

fn is_sent(metric: &Metric) -> bool {
    metric.is_time() || matches!(metric, Metric::Allocated | Metric::Live)
}
