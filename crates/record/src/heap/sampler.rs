//! Picks one allocation in every so many bytes, and lets it stand for those.

use xhprof_profile::Heap;

use super::blocks::{Block, Blocks, Site, rounded_size};
use crate::memory::UsageCurve;

/// The gap between samples narrows as the heap grows, since only then must live bytes be exact.
const WIDEST_GAP: i64 = Heap::WIDEST_GAP;
const NARROWEST_GAP: i64 = 4 << 10;
const GAP_TIMES_GROWTH: i64 = WIDEST_GAP * (1 << 20);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SiteBytes {
    pub allocated: i64,
    pub live: i64,
    pub at_peak: i64,
}

pub struct HeapSampler {
    /// The bytes until the next sample.
    countdown: i64,
    /// The mean of the gap that is being counted down.
    gap: i64,
    blocks: Blocks,
    random: fastrand::Rng,
    used_at_start: i64,
    pub sites: Vec<SiteBytes>,
    live: i64,
    /// When `at_peak` was last copied.
    live_at_peak: i64,
    /// By microseconds.
    pub usage: UsageCurve,
}

impl HeapSampler {
    pub fn new(used: i64, seed: u64) -> Self {
        let (mut random, mut usage) = (fastrand::Rng::with_seed(seed), UsageCurve::new(64));
        usage.note(0, used);
        Self {
            countdown: random.i64(0..WIDEST_GAP),
            gap: WIDEST_GAP,
            blocks: Blocks::default(),
            random,
            used_at_start: used,
            sites: Vec::new(),
            live: 0,
            live_at_peak: 0,
            usage,
        }
    }

    /// For every allocation. If it returns true, [`sample`](Self::sample) must follow.
    #[inline(always)]
    pub fn is_due(&mut self, size: usize) -> bool {
        self.countdown = self.countdown.wrapping_sub(size as i64);
        self.countdown < 0
    }

    /// `kept` of its bytes were there before, in a block that has grown in place.
    pub fn sample(&mut self, address: usize, size: usize, kept: usize, site: Site, used: i64) {
        let share = self.weigh(size as i64, used) as f64 / size.max(1) as f64;
        let [bytes, kept] = [rounded_size(size), kept].map(|size| (size as f64 * share) as i64);
        self.forget(address);
        self.blocks.insert(address, Block { site, bytes });
        if self.sites.len() <= site.0 as usize {
            self.sites.resize(site.0 as usize + 1, SiteBytes::default());
        }
        self.sites[site.0 as usize].allocated += (bytes - kept).max(0);
        self.sites[site.0 as usize].live += bytes;
        self.live += bytes;
    }

    /// Gaps vary by half, so that no pattern in the program keeps step with them. Wider variation
    /// would only add noise.
    fn weigh(&mut self, size: i64, used: i64) -> i64 {
        // It would be picked wherever it came, so it stands for itself.
        if 2 * size > 3 * self.gap {
            self.countdown += size;
            return size;
        }
        let mut bytes = 0;
        while self.countdown < 0 {
            bytes += self.gap;
            let by_growth = GAP_TIMES_GROWTH / (used - self.used_at_start).max(1);
            self.gap = by_growth.clamp(NARROWEST_GAP, WIDEST_GAP).max(used / Heap::MOST_GAPS);
            self.countdown += self.random.i64(self.gap / 2..=3 * self.gap / 2);
        }
        bytes
    }

    #[inline(always)]
    pub fn may_have(&self, address: usize) -> bool {
        self.blocks.may_have(address)
    }

    /// The site of a live sample, and the bytes that it stands for.
    pub fn find(&self, address: usize) -> Option<(Site, i64)> {
        self.blocks.get(address).map(|block| (block.site, block.bytes))
    }

    pub fn forget(&mut self, address: usize) {
        if let Some(Block { site, bytes }) = self.blocks.remove(address) {
            // Only a free can end a rise. A copy at each new 1% keeps their number small.
            if self.live > self.live_at_peak + self.live_at_peak / 100 {
                self.note_peak();
            }
            self.sites[site.0 as usize].live -= bytes;
            self.live -= bytes;
        }
    }

    pub fn note_peak(&mut self) {
        if self.live > self.live_at_peak {
            self.live_at_peak = self.live;
            self.sites.iter_mut().for_each(|site| site.at_peak = site.live);
        }
    }
}
