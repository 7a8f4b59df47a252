//! Sends an export as it is written. A small profile can make gigabytes of one.

use std::{
    io::{self, Write},
    time::Duration,
};

use axum::body::{Body, Bytes};
use futures_util::{StreamExt, stream};
use tokio::{runtime::Handle, sync::mpsc};

use super::refusal::Refusal;

/// A client that has stopped reading must not keep a worker for ever.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pipe(mpsc::Sender<Result<Bytes, Refusal>>);

impl Pipe {
    fn send(&self, chunk: Result<Bytes, Refusal>) -> io::Result<()> {
        let sent = Handle::current().block_on(self.0.send_timeout(chunk, PATIENCE));
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for &Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(Ok(Bytes::copy_from_slice(bytes))).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A failure before the first byte is the answer. A later one breaks the transfer off.
pub async fn stream(
    write: impl FnOnce(&Pipe) -> Result<(), Refusal> + Send + 'static,
) -> Result<Body, Refusal> {
    let (sender, mut chunks) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        let pipe = Pipe(sender);
        if let Err(refusal) = write(&pipe) {
            // Without this last word a cut export would pass for a whole one.
            let _ = pipe.0.blocking_send(Err(refusal));
        }
    });
    let first = chunks.recv().await.transpose()?;
    let rest = stream::poll_fn(move |context| chunks.poll_recv(context));
    Ok(Body::from_stream(stream::iter(first.map(Ok)).chain(rest)))
}
