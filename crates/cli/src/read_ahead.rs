//! Reading a run takes about as long as adding it to the others, so one thread does each.

use std::{sync::mpsc, thread};

/// Gives each item to `visit`. With `is_ahead` another thread makes the next meanwhile, and an error
/// has to wait for it. So that is not for a pipe.
pub fn try_for_each<Items: Iterator<Item: Send>, Error>(
    is_ahead: bool,
    items: impl FnOnce() -> Items + Send,
    visit: impl FnMut(Items::Item) -> Result<(), Error>,
) -> Result<(), Error> {
    if !is_ahead {
        return items().try_for_each(visit);
    }
    // With no room between them, each thread has one run. One may take hundreds of megabytes.
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        scope.spawn(move || items().try_for_each(|item| sender.send(item)).is_ok());
        receiver.into_iter().try_for_each(visit)
    })
}
