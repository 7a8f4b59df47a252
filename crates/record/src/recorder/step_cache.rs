use xhprof_profile::NodeId;

/// One word that stands for one function for as long as the profile runs. It is never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key(pub u64);

#[derive(Clone, Copy, Default)]
struct Step {
    key: Key,
    parent: NodeId,
    child: NodeId,
}

/// A direct-mapped cache of steps down the tree. A hit costs a third of the instructions of a hash
/// table's, and needs no knowledge of the function.
pub(super) struct StepCache {
    /// Its length is a power of two.
    table: Vec<Step>,
    mask: usize,
    /// Steps that had to be looked up again. Those that were new say nothing of its size.
    misses: usize,
}

/// Small, so that a short profile has little to clear.
const FIRST_SIZE: usize = 64;
/// A larger table misses the CPU's caches more often than it saves a look-up.
const LAST_SIZE: usize = 16_384;
/// For a web request, even that one does.
const LARGEST_KEPT: usize = 4096;

impl Default for StepCache {
    fn default() -> Self {
        Self::with_size(FIRST_SIZE)
    }
}

impl StepCache {
    fn with_size(size: usize) -> Self {
        Self { table: vec![Step::default(); size], mask: size - 1, misses: 0 }
    }

    #[inline(always)]
    fn index(&self, parent: NodeId, key: Key) -> usize {
        // The key's part does not wait for the previous step's result.
        let mixed = (key.0 as u32).wrapping_mul(0x9e37_79b1) >> 16;
        (mixed ^ parent.0) as usize & self.mask
    }

    #[inline(always)]
    pub(super) fn find(&self, parent: NodeId, key: Key) -> Option<NodeId> {
        let step = self.table.get(self.index(parent, key))?;
        (step.key == key && step.parent == parent).then_some(step.child)
    }

    #[inline]
    pub(super) fn insert(&mut self, parent: NodeId, key: Key, child: NodeId, is_new: bool) {
        self.misses += usize::from(!is_new);
        let size = self.table.len();
        // The larger the table, the more it must save to be worth its place in the CPU's caches.
        if self.misses > size * size / 1024 && size < LAST_SIZE {
            *self = Self::with_size(LAST_SIZE.min(4 * size));
        }
        let index = self.index(parent, key);
        self.table[index] = Step { key, parent, child };
    }

    /// For the next profile, after one of so many paths.
    pub(super) fn start_over(&mut self, paths: usize) {
        let size = self.table.len();
        let wanted = if size > 8 * paths { size / 2 } else { size };
        self.table.truncate(wanted.clamp(FIRST_SIZE, LARGEST_KEPT));
        self.clear();
    }

    pub(super) fn clear(&mut self) {
        self.table.fill(Step::default());
        (self.mask, self.misses) = (self.table.len() - 1, 0);
    }
}
