//! State that belongs to one of PHP's threads.

use std::{
    cell::{Cell, UnsafeCell},
    mem::MaybeUninit,
};

/// Declares a value per PHP thread. Without ZTS that is a plain static, which is faster to reach
/// from a shared library than a thread-local.
macro_rules! per_thread {
    ($(#[$doc:meta])* static $name:ident: $type:ty = $initial:expr) => {
        #[cfg(not(php_zts))]
        $(#[$doc])*
        static $name: $crate::engine::OnlyThread<$type> = $crate::engine::OnlyThread::new($initial);
        #[cfg(php_zts)]
        thread_local!($(#[$doc])* static $name: $type = const { $initial });
    };
}
pub(crate) use per_thread;

#[cfg(not(php_zts))]
pub struct OnlyThread<T>(T);

// SAFETY: without ZTS, PHP calls the extension from one thread. The timer thread uses none of this.
#[cfg(not(php_zts))]
unsafe impl<T> Sync for OnlyThread<T> {}

#[cfg(not(php_zts))]
impl<T> OnlyThread<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    #[inline(always)]
    pub fn with<R>(&self, use_it: impl FnOnce(&T) -> R) -> R {
        use_it(&self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Empty,
    Filled,
    Borrowed,
}

/// `RefCell<Option<T>>` in one byte of state.
///
/// Never call into PHP code or PHP's allocator from [`with`](Self::with): a fatal error there
/// would jump over the end of the borrow.
pub struct Slot<T> {
    state: Cell<State>,
    value: UnsafeCell<MaybeUninit<T>>,
}

impl<T> Slot<T> {
    pub const fn empty() -> Self {
        Self { state: Cell::new(State::Empty), value: UnsafeCell::new(MaybeUninit::uninit()) }
    }

    #[inline(always)]
    pub fn is_filled(&self) -> bool {
        self.state.get() == State::Filled
    }

    pub fn is_borrowed(&self) -> bool {
        self.state.get() == State::Borrowed
    }

    pub fn fill(&self, value: T) {
        drop(self.take());
        assert!(!self.is_borrowed(), "a slot was filled while in use");
        // SAFETY: the slot is empty, so nothing refers to its value.
        unsafe { (*self.value.get()).write(value) };
        self.state.set(State::Filled);
    }

    pub fn take(&self) -> Option<T> {
        self.is_filled().then(|| {
            self.state.set(State::Empty);
            // SAFETY: it was filled, and the state now says that the value is gone.
            unsafe { (*self.value.get()).assume_init_read() }
        })
    }

    /// A panic in `use_it` empties the slot, since the value may be half changed.
    #[inline(always)]
    pub fn with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        struct DiscardOnPanic<'a, T>(&'a Slot<T>);
        impl<T> Drop for DiscardOnPanic<'_, T> {
            #[cold]
            fn drop(&mut self) {
                self.0.state.set(State::Filled);
                drop(self.0.take());
            }
        }

        if !self.is_filled() {
            return None;
        }
        self.state.set(State::Borrowed);
        let guard = DiscardOnPanic(self);
        // SAFETY: it is filled, and the state keeps every other access away until we are done.
        let result = use_it(unsafe { (*self.value.get()).assume_init_mut() });
        std::mem::forget(guard);
        self.state.set(State::Filled);
        Some(result)
    }
}

impl<T: Default> Slot<T> {
    /// Like [`with`](Self::with), but fills an empty slot first.
    pub fn with_default<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        if self.state.get() == State::Empty {
            self.fill(T::default());
        }
        self.with(use_it)
    }
}
