//! What a fake's loop waits for.

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::sync::mpsc::UnboundedSender;

/// Run it in a task of its own, so that a host may write a long prompt while the fake waits to write.
pub(crate) async fn forward<T>(
    stdin: impl AsyncRead + Unpin,
    to: UnboundedSender<T>,
    wrap: fn(Vec<u8>) -> T,
    end: T,
) {
    let (mut stdin, mut line) = (BufReader::with_capacity(64 * 1024, stdin), Vec::new());
    while let Ok(1..) = stdin.read_until(b'\n', &mut line).await
        && to.send(wrap(std::mem::take(&mut line))).is_ok()
    {}
    to.send(end).ok();
}

/// Waits for good when there is nothing to wait for.
pub(crate) async fn when<F: Future>(future: Option<F>) -> F::Output {
    match future {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
}
