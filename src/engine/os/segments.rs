//! Memory for more C stack.
//!
//! A guard page makes two mappings of one, and a process has only `vm.max_map_count` of them. So
//! only the first segments get a guard each. Later ones share a mapping and its guard.

use std::collections::BTreeMap;

const GUARD: usize = 64 << 10;
const SEGMENTS_WITH_OWN_GUARD: usize = 64;
const SEGMENTS_PER_MAPPING: usize = 128;

#[derive(Clone, Copy)]
pub struct Span {
    pub low: usize,
    pub size: usize,
}

impl Span {
    pub const NOWHERE: Self = Self { low: 0, size: 0 };

    #[inline(always)]
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.low) < self.size
    }

    pub fn high(self) -> usize {
        self.low + self.size
    }

    /// The part where a stack begins.
    pub fn top(self, size: usize) -> Self {
        Self { low: self.high() - size, size }
    }

    fn pointer(self) -> *mut libc::c_void {
        std::ptr::with_exposed_provenance_mut(self.low)
    }
}

/// Unmaps all of its segments when it is dropped.
#[derive(Default)]
pub struct Segments {
    mappings: Vec<Span>,
    /// By size.
    free: BTreeMap<usize, Vec<Span>>,
    /// It keeps its pages, since calls at a boundary take it again and again.
    last_released: Option<Span>,
}

impl Segments {
    /// At least `size` bytes that nothing else uses.
    pub fn acquire(&mut self, size: usize) -> Option<Span> {
        let size = size.next_multiple_of(GUARD);
        if let Some(segment) = self.last_released.take_if(|segment| segment.size == size) {
            return Some(segment);
        }
        if self.free.get(&size).is_none_or(Vec::is_empty) {
            let is_shared = self.mappings.len() >= SEGMENTS_WITH_OWN_GUARD;
            is_shared
                .then(|| self.map(size, SEGMENTS_PER_MAPPING))
                .flatten()
                .or_else(|| self.map(size, 1))?;
        }
        self.free.get_mut(&size)?.pop()
    }

    /// # Safety
    /// The segment came from `acquire`, and nothing that ran on it will run again.
    pub unsafe fn release(&mut self, segment: Span) {
        if let Some(older) = self.last_released.replace(segment) {
            // SAFETY: the promise that was made for it.
            unsafe { libc::madvise(older.pointer(), older.size, libc::MADV_DONTNEED) };
            self.free.entry(older.size).or_default().push(older);
        }
    }

    fn map(&mut self, size: usize, count: usize) -> Option<()> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        let (total, access) = (GUARD + size * count, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new mapping, whose lowest pages become its guard.
        let low = unsafe {
            let low = libc::mmap(std::ptr::null_mut(), total, access, flags, -1, 0);
            (low != libc::MAP_FAILED).then_some(())?;
            // A segment that is barely used would otherwise take 2 MB.
            libc::madvise(low, total, libc::MADV_NOHUGEPAGE);
            libc::mprotect(low, GUARD, libc::PROT_NONE);
            low.expose_provenance()
        };
        self.mappings.push(Span { low, size: total });
        let segments = (0..count).map(|index| Span { low: low + GUARD + index * size, size });
        self.free.entry(size).or_default().extend(segments);
        Some(())
    }
}

impl Drop for Segments {
    fn drop(&mut self) {
        for mapping in &self.mappings {
            // SAFETY: it is our mapping. Whoever ran code on it has had to keep us alive.
            unsafe { libc::munmap(mapping.pointer(), mapping.size) };
        }
    }
}

/// Slow for the main thread, where the C library has to look at `/proc`.
pub fn stack_of_this_thread() -> Option<Span> {
    // SAFETY: the attributes are read only after the call that fills them has succeeded.
    unsafe {
        let mut attributes = std::mem::MaybeUninit::uninit();
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then(|| {
            let (mut low, mut size) = (std::ptr::null_mut(), 0);
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut low, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
            Span { low: low.addr(), size }
        })
    }
}
