use std::cell::Cell;

/// One of the engine's function pointers, with a function of ours in its place.
pub struct Hook<F> {
    /// Never cleared: a proxy that is still on the C stack may need it after the restore.
    original: Cell<Option<F>>,
    /// While we are in the chain: the engine's pointer, and what we put there.
    installed: Cell<Option<(*mut Option<F>, F)>>,
}

// SAFETY: whatever writes to it demands that no other thread uses the hook.
unsafe impl<F> Sync for Hook<F> {}

/// Function pointers that are compared only with copies of themselves.
impl<F: Copy + PartialEq> Hook<F> {
    pub const fn new() -> Self {
        Self { original: Cell::new(None), installed: Cell::new(None) }
    }

    /// # Safety
    /// No other thread uses the hook, and `pointer` stays valid until the restore.
    pub unsafe fn install(&self, pointer: *mut Option<F>, ours: F) {
        // SAFETY: the caller's promise.
        unsafe {
            // Where another extension hooked on top of us, we were never taken out of its chain.
            let is_chained = self.installed.get().is_some_and(|(known, _)| known == pointer)
                && *pointer != self.original.get();
            if !is_chained {
                self.original.set(pointer.replace(Some(ours)));
                self.installed.set(Some((pointer, ours)));
            }
        }
    }

    /// For a pointer that is never restored, since it goes away with its owner.
    ///
    /// # Safety
    /// No other thread uses the hook, and `pointer` is valid.
    pub unsafe fn replace(&self, pointer: *mut Option<F>, ours: F) {
        // SAFETY: the caller's promise.
        self.original.set(unsafe { pointer.replace(Some(ours)) });
    }

    /// Leaves the hook in place where another extension has hooked on top of it.
    ///
    /// # Safety
    /// No other thread uses the hook.
    pub unsafe fn restore(&self) {
        // SAFETY: the promise made to `install`.
        unsafe {
            if let Some((pointer, ours)) = self.installed.get()
                && *pointer == Some(ours)
            {
                *pointer = self.original.get();
                self.installed.set(None);
            }
        }
    }

    #[inline(always)]
    pub fn original_if_any(&self) -> Option<F> {
        self.original.get()
    }

    /// # Safety
    /// The hook has been installed, over a pointer that was not null.
    #[inline(always)]
    pub unsafe fn original(&self) -> F {
        // SAFETY: the caller's promise.
        unsafe { self.original.get().unwrap_unchecked() }
    }
}
