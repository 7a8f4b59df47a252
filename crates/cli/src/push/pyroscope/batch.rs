//! Merges runs into series, and cuts each series into pprof profiles that the server accepts.

use std::{io::Write, time::Duration};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use hashbrown::HashMap;
use prost::Message;
use xhprof_profile::{Metric, Mode, NodeId, Profile, Reason, Text, analysis::Merger};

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

/// Runs are summed only with runs that were measured and chosen in the same way.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub host: Option<Text>,
    pub route: Text,
    pub mode: Mode,
    pub reason: Reason,
    has_cpu: bool,
}

pub(super) struct Series {
    merger: Merger,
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
    pub series: HashMap<Key, Series>,
    first_time: Option<Duration>,
    nodes: usize,
}

impl Batch {
    pub fn has_room_for(&self, time: Duration) -> bool {
        self.nodes < MAX_NODES
            && self.first_time.is_none_or(|first| first.abs_diff(time) < MAX_SPAN)
    }

    pub fn add(
        &mut self,
        ticket: Ticket,
        profile: &Profile,
        route: Text,
        time: Duration,
    ) -> Result<()> {
        let Profile { run, mode, metrics, .. } = profile;
        let has_cpu = metrics.contains(Metric::Cpu);
        let key = Key { host: run.host.clone(), route, mode: *mode, reason: run.reason, has_cpu };
        let series = self.series.entry(key).or_insert_with(|| Series {
            merger: Merger::default(),
            tickets: Vec::new(),
            time,
        });
        let was_drawn = matches!(run.reason, Reason::Auto | Reason::Slow);
        series.merger.add_weighted(profile, if was_drawn { 1.0 / run.rate } else { 1.0 })?;
        series.tickets.push(ticket);
        series.time = series.time.min(time);
        self.first_time.get_or_insert(time);
        self.nodes += profile.nodes.len();
        Ok(())
    }
}

impl Series {
    /// There are none where no run had a sample. Only a lone stack can exceed [`MAX_BYTES`].
    pub fn take_parts(&mut self) -> Result<Vec<Part>> {
        let mut profile =
            std::mem::take(&mut self.merger).finish().context("a series has no runs")?;
        // Each part gets a time of its own below, and pprof refuses a profile with two.
        profile.run.started_us = 0;
        let stacks = Stacks::new(&profile);
        let metrics: Vec<Metric> =
            profile.metrics.iter().filter(|m| matches!(m, Metric::Wall | Metric::Cpu)).collect();
        let nodes: Vec<NodeId> = (stacks.nodes().iter().zip(0..))
            .filter(|(node, _)| metrics.iter().any(|&metric| node.cost[metric] != 0))
            .map(|(_, id)| NodeId(id))
            .collect();

        let mut parts = Vec::new();
        let mut slices: Vec<&[NodeId]> = nodes.chunks(MAX_STACKS).collect();
        while let Some(slice) = slices.pop() {
            let mut plain = Vec::new();
            pprof::encode(&stacks, slice.iter().copied(), &metrics, Metric::Wall, &mut plain)?;
            // The server takes profiles of one series and one millisecond for copies of each other.
            let time = self.time + Duration::from_millis(parts.len() as u64);
            let time_nanos = time.as_nanos().try_into()?;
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
