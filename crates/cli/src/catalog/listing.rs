//! Runs as lists show them.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use xhprof_analysis::{
    CommandTotals, Totals,
    route::{Demand, Routes},
    traffic::Request,
};
use xhprof_profile::{Mode, Run};

use super::Entry;

pub fn routes<'a>(entries: impl IntoIterator<Item = &'a Arc<Entry>>) -> Routes {
    let mut demand = Demand::default();
    for entry in entries.into_iter().filter(|entry| !entry.run.is_child()) {
        demand.add(&entry.address, entry.run.weight());
    }
    Routes::new(&demand)
}

/// A run in the list: an entry with what depends on the folder's other runs.
#[derive(Debug)]
pub struct Listing {
    pub id: String,
    pub route: String,
    pub entry: Arc<Entry>,
    /// With those of its children.
    pub totals: Totals,
    /// The further processes of a command, the oldest first.
    pub children: Vec<Listing>,
}

impl Listing {
    /// The newest first.
    pub fn all(entries: &[Arc<Entry>]) -> Vec<Self> {
        // Oldest first, so that a new run does not take the id of an earlier one.
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|entry| (entry.run.started_us, &entry.place));
        let routes = routes(entries.iter().copied());
        let (mut names, mut ids) = (HashMap::new(), HashSet::with_capacity(entries.len()));
        let mut commands = HashMap::<&str, usize>::new();
        let mut listings: Vec<Self> = Vec::with_capacity(entries.len());
        for entry in entries {
            let Entry { run, address, place, summary, .. } = &**entry;
            let fits_url =
                !run.id.is_empty() && run.id.bytes().all(|byte| byte.is_ascii_alphanumeric());
            let listing = Self {
                id: if fits_url && ids.insert(&run.id) { run.id.clone() } else { place.id() },
                route: names
                    .entry(address)
                    .or_insert_with(|| routes.of(address).to_string())
                    .clone(),
                entry: Arc::clone(entry),
                totals: summary.as_ref().map(|summary| summary.totals).unwrap_or_default(),
                children: Vec::new(),
            };
            let position =
                run.command.as_deref().map(|id| *commands.entry(id).or_insert(listings.len()));
            match position.and_then(|position| listings.get_mut(position)) {
                Some(command) => command.children.push(listing),
                None => listings.push(listing),
            }
        }
        commands.into_values().for_each(|position| listings[position].put_main_process_on_top());
        listings.reverse();
        listings
    }

    /// Where that one is gone, the oldest stands in for it.
    fn put_main_process_on_top(&mut self) {
        let mut others = std::mem::take(&mut self.children);
        if let Some(main) = others.iter().position(|other| !other.run().is_child()) {
            std::mem::swap(self, &mut others[main]);
            others[..=main].rotate_right(1);
        }
        let mut command = CommandTotals::new(self.run(), self.totals);
        others.iter().for_each(|other| command.add(CommandTotals::new(other.run(), other.totals)));
        (self.totals, self.children) = (command.totals, others);
    }

    pub fn run(&self) -> &Run {
        &self.entry.run
    }

    pub fn started_ms(&self) -> u64 {
        self.run().started_us / 1000
    }

    pub fn processes(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.children)
    }

    /// `None` for a damaged file, and likewise its mode.
    pub fn request(&self) -> Option<Request<'_>> {
        let Self { id, route, entry, totals, .. } = self;
        Some(Request { id, route, run: &entry.run, summary: entry.summary.as_ref().ok()?, totals })
    }

    pub fn mode(&self) -> Option<Mode> {
        self.entry.mode()
    }

    pub fn is_readable(&self) -> bool {
        self.entry.summary.is_ok()
    }
}
