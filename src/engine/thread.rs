//! State that belongs to one of PHP's threads.
//!
//! None of this leaves `engine`. There it is reached only from PHP's callbacks and from functions
//! that take a [`Php`](super::Php), so never from another thread.

use std::{
    cell::{Cell, UnsafeCell},
    mem::ManuallyDrop,
};

use xhprof_record::recorder::cold_path;

/// Declares a value per PHP thread. Without ZTS that is a plain static, which is faster to reach
/// from a shared library than a thread-local.
macro_rules! per_thread {
    ($(#[$doc:meta])* $visibility:vis static $name:ident: $type:ty = $initial:expr) => {
        #[cfg(not(php_zts))]
        $(#[$doc])*
        $visibility static $name: $crate::engine::thread::OnlyThread<$type> = {
            let value = $initial;
            // SAFETY: without ZTS PHP has one thread, and the module's comment keeps others away.
            unsafe { $crate::engine::thread::OnlyThread::new(value) }
        };
        #[cfg(php_zts)]
        thread_local!($(#[$doc])* $visibility static $name: $type = const { $initial });
    };
}
pub(super) use per_thread;

#[cfg(not(php_zts))]
pub(super) struct OnlyThread<T>(T);

// SAFETY: the promise made to `new`.
#[cfg(not(php_zts))]
unsafe impl<T> Sync for OnlyThread<T> {}

#[cfg(not(php_zts))]
impl<T> OnlyThread<T> {
    /// # Safety
    /// Only one thread ever uses it.
    pub const unsafe fn new(value: T) -> Self {
        Self(value)
    }

    #[inline(always)]
    pub fn with<R>(&self, use_it: impl FnOnce(&T) -> R) -> R {
        use_it(&self.0)
    }
}

/// Like `RefCell<Option<T>>`, but a second borrow finds nothing instead of panicking.
///
/// Never call into PHP code or PHP's allocator during a borrow: a fatal error there would jump
/// over its end.
pub(super) struct Slot<T> {
    /// No destructor, so that a thread-local slot does not pin the library in memory.
    value: UnsafeCell<ManuallyDrop<Option<T>>>,
    is_borrowed: Cell<bool>,
}

impl<T> Slot<T> {
    pub const fn empty() -> Self {
        Self { value: UnsafeCell::new(ManuallyDrop::new(None)), is_borrowed: Cell::new(false) }
    }

    pub fn is_borrowed(&self) -> bool {
        self.is_borrowed.get()
    }

    pub fn is_filled(&self) -> bool {
        self.with(|_| ()).is_some()
    }

    pub fn fill(&self, value: T) {
        self.borrow(|held| held.replace(value));
    }

    pub fn take(&self) -> Option<T> {
        self.borrow(Option::take)
    }

    #[inline(always)]
    pub fn with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.borrow(|held| held.as_mut().map(use_it))
    }

    /// [`with`](Self::with) without the bookkeeping, which would be a tenth of a call's cost.
    ///
    /// # Safety
    /// The slot is not borrowed, and `use_it` does not reach for it.
    #[inline(always)]
    pub unsafe fn with_unchecked<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        // SAFETY: the caller's promise.
        match &mut **unsafe { &mut *self.value.get() } {
            Some(value) => Some(use_it(value)),
            None => {
                cold_path();
                None
            }
        }
    }

    #[inline(always)]
    fn borrow<R>(&self, use_it: impl FnOnce(&mut Option<T>) -> Option<R>) -> Option<R> {
        struct Release<'a>(&'a Cell<bool>);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.set(false);
            }
        }

        if self.is_borrowed.replace(true) {
            return None;
        }
        let _also_on_a_panic = Release(&self.is_borrowed);
        // SAFETY: the flag keeps every other access away until we are done.
        use_it(unsafe { &mut *self.value.get() })
    }
}

impl<T: Default> Slot<T> {
    /// Like [`with`](Self::with), but fills an empty slot first.
    pub fn with_default<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.borrow(|held| Some(use_it(held.get_or_insert_default())))
    }
}
