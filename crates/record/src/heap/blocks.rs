//! The sampled blocks that are still live.

use hashbrown::HashMap;

/// Whatever the caller tells allocations apart by. They are numbered from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site(pub u32);

/// Anything larger takes whole pages.
pub const LARGEST_SMALL: usize = 3072;

/// What PHP's allocator takes for a request of this size.
pub fn rounded_size(size: usize) -> usize {
    match size {
        0..=64 => size.max(1).next_multiple_of(8),
        65..=LARGEST_SMALL => size.next_multiple_of(1 << ((size - 1).ilog2() - 2)),
        _ => size.next_multiple_of(4096),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub site: Site,
    /// Of all the blocks that it stands for.
    pub bytes: i64,
}

pub(super) struct Blocks {
    by_address: HashMap<usize, Block>,
    /// How many addresses hash to each place. Every `free` asks this, and hardly any the table.
    filter: Vec<u8>,
}

impl Default for Blocks {
    fn default() -> Self {
        Self { by_address: HashMap::new(), filter: vec![0; 4096] }
    }
}

impl Blocks {
    #[inline(always)]
    fn place(&self, address: usize) -> usize {
        address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40 & self.filter.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn may_have(&self, address: usize) -> bool {
        self.filter.get(self.place(address)).is_some_and(|&count| count != 0)
    }

    pub fn get(&self, address: usize) -> Option<Block> {
        self.may_have(address).then(|| self.by_address.get(&address).copied())?
    }

    /// The address is not there yet.
    pub fn insert(&mut self, address: usize, block: Block) {
        self.by_address.insert(address, block);
        self.mark(address);
        if 16 * self.by_address.len() > self.filter.len() {
            self.filter = vec![0; 4 * self.filter.len()];
            self.by_address
                .keys()
                .copied()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|address| self.mark(address));
        }
    }

    fn mark(&mut self, address: usize) {
        let place = self.place(address);
        self.filter[place] = self.filter[place].saturating_add(1);
    }

    pub fn remove(&mut self, address: usize) -> Option<Block> {
        let (block, place) = (self.by_address.remove(&address)?, self.place(address));
        // A full count no longer knows how many it stands for.
        self.filter[place] -= u8::from(self.filter[place] < u8::MAX);
        Some(block)
    }
}
