//! What the run list knows of one profile.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use hashbrown::{HashMap, HashSet};
use xhprof_analysis::{
    CommandTotals, Totals, labels,
    route::{Address, Demand, Routes},
    traffic::Timing,
};
use xhprof_profile::{Mode, Profile, Run};

/// Where a profile lies: JSON Lines hold several to a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Relative to the folder.
    pub file: Arc<Path>,
    pub ordinal: usize,
}

impl Place {
    /// For a run that has no id of its own, or shares it with a copy.
    fn id(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}

#[derive(Debug)]
pub struct Summary {
    pub place: Place,
    pub run: Run,
    /// `None` for a damaged file.
    pub mode: Option<Mode>,
    pub totals: Totals,
    address: Address,
    /// Why the file cannot be read.
    pub damage: Option<String>,
    /// Everything that a search looks through, in lower case.
    pub text: String,
}

impl Summary {
    /// `modified_ms` stands in for a start that is missing or cannot be right.
    pub fn new(place: Place, modified_ms: u64, profile: Result<Profile, String>) -> Self {
        let (totals, mode, mut run, damage) = match profile {
            Ok(profile) => (Totals::new(&profile), Some(profile.mode), profile.run, None),
            Err(cause) => (Totals::default(), None, Run::default(), Some(cause)),
        };
        // One start in the far future would squeeze all other runs into a corner of the plot.
        let tomorrow =
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + Duration::from_secs(86_400);
        if run.started_us < 1000 || u128::from(run.started_us) > tomorrow.as_micros() {
            run.started_us = modified_ms.saturating_mul(1000);
        }
        let subject = labels::subject(&run).unwrap_or_else(|| place.file.display().to_string());
        let mut words = vec![subject, run.id.clone()];
        words.extend(run.host.as_ref().map(ToString::to_string));
        words.extend(run.labels.iter().map(|(name, value)| format!("{name}={value}")));
        words.extend(run.status.map(|status| format!("status={status}")));
        let (address, text) = (Address::of(&run), words.join(" ").to_lowercase());
        Self { place, run, mode, totals, address, damage, text }
    }
}

/// A run in the list: a summary with what depends on the folder's other runs.
#[derive(Debug)]
pub struct Listing {
    pub id: String,
    pub route: String,
    pub summary: Arc<Summary>,
    /// With those of its children.
    pub totals: Totals,
    /// The further processes of a command, the oldest first.
    pub children: Vec<Listing>,
}

impl Listing {
    /// The newest first.
    pub fn all(mut summaries: Vec<&Arc<Summary>>) -> Vec<Self> {
        // Oldest first, so that a new run does not take the id of an earlier one.
        summaries.sort_unstable_by_key(|summary| (summary.run.started_us, &summary.place));
        let mut demand = Demand::default();
        for summary in summaries.iter().filter(|summary| !summary.run.is_child()) {
            demand.add(&summary.address, 1.0 / summary.run.rate);
        }
        let routes = Routes::new(&demand);
        let (mut names, mut ids) = (HashMap::new(), HashSet::with_capacity(summaries.len()));
        let mut commands = HashMap::<&str, usize>::new();
        let mut listings: Vec<Self> = Vec::with_capacity(summaries.len());
        for summary in summaries {
            let Summary { run, address, place, totals, .. } = &**summary;
            let fits_url =
                !run.id.is_empty() && run.id.bytes().all(|byte| byte.is_ascii_alphanumeric());
            let listing = Self {
                id: if fits_url && ids.insert(&run.id) { run.id.clone() } else { place.id() },
                route: names
                    .entry(address)
                    .or_insert_with(|| routes.of(address).to_string())
                    .clone(),
                summary: Arc::clone(summary),
                totals: *totals,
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
        &self.summary.run
    }

    pub fn started_ms(&self) -> u64 {
        self.run().started_us / 1000
    }

    pub fn processes(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.children)
    }

    pub fn timing(&self) -> Option<Timing> {
        Timing::new(self.run(), self.totals.length)
    }

    pub fn is_readable(&self) -> bool {
        self.summary.damage.is_none()
    }
}
