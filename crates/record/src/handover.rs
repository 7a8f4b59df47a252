//! What PHP's thread records, and another thread may get snapshots of.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub struct Handover<T>(Arc<Mutex<T>>);

/// The other thread's end. It is handed values, and never sees the original.
pub struct Receiver<T>(Arc<Mutex<T>>);

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Handover<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    /// No snapshot is made meanwhile.
    #[inline]
    pub fn with<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut lock(&self.0))
    }

    /// It is copied only if a receiver is left.
    pub fn into_inner(self) -> T
    where
        T: Clone,
    {
        match Arc::try_unwrap(self.0) {
            Ok(only) => only.into_inner().unwrap_or_else(PoisonError::into_inner),
            Err(shared) => Receiver(shared).snapshot(),
        }
    }

    pub fn receiver(&self) -> Receiver<T> {
        Receiver(self.0.clone())
    }
}

impl<T: Clone> Receiver<T> {
    pub fn snapshot(&self) -> T {
        lock(&self.0).clone()
    }
}

/// It can go on recording after it has given away what it has.
pub trait Divisible: Clone {
    /// Forgets its figures, as if it had started now.
    fn start_over(&mut self);
}

impl<T: Divisible> Divisible for Option<T> {
    fn start_over(&mut self) {
        self.iter_mut().for_each(T::start_over);
    }
}

impl<T: Divisible> Receiver<T> {
    /// A snapshot that shares no figure with the next.
    pub fn cut(&self) -> T {
        let mut original = lock(&self.0);
        let part = original.clone();
        original.start_over();
        part
    }
}
