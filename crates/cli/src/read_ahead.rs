//! Reading a run takes about as long as adding it to the others, so one thread does each.

use std::{sync::mpsc, thread};

/// Gives each item to `visit`, while another thread makes the next.
pub fn try_for_each<Items: Iterator<Item: Send>, Error>(
    items: impl FnOnce() -> Items + Send,
    visit: impl FnMut(Items::Item) -> Result<(), Error>,
) -> Result<(), Error> {
    // One run may take hundreds of megabytes.
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        scope.spawn(move || items().try_for_each(|item| sender.send(item)).is_ok());
        receiver.into_iter().try_for_each(visit)
    })
}
