//! Streams for libraries that demand `Send`, although a world keeps to one thread.
#![allow(unsafe_code)]

use crate::{Reader, Writer};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::thread::{self, ThreadId};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A [`Reader`] or [`Writer`] that is `Send` and `Sync`. On any thread but its world's, each use fails.
pub struct SendStream<S> {
    stream: Option<S>,
    home: ThreadId,
}

// SAFETY: the stream is used and dropped only on the thread that it came from.
unsafe impl<S> Send for SendStream<S> {}
// SAFETY: nothing reaches the stream through a shared reference.
unsafe impl<S> Sync for SendStream<S> {}

impl<S: Unpin> SendStream<S> {
    fn new(stream: S) -> Self {
        Self { stream: Some(stream), home: thread::current().id() }
    }

    fn at_home(&mut self) -> io::Result<Pin<&mut S>> {
        let is_home = thread::current().id() == self.home;
        let stream = self.stream.as_mut().filter(|_| is_home);
        stream.map(Pin::new).ok_or_else(|| io::Error::other("a World's stream was used on another thread"))
    }
}

impl<S> Drop for SendStream<S> {
    fn drop(&mut self) {
        if thread::current().id() != self.home {
            std::mem::forget(self.stream.take());
        }
    }
}

impl Reader {
    /// The same stream, for a library that demands `Send`.
    pub fn into_send(self) -> SendStream<Self> {
        SendStream::new(self)
    }
}

impl Writer {
    /// The same stream, for a library that demands `Send`.
    pub fn into_send(self) -> SendStream<Self> {
        SendStream::new(self)
    }
}

impl AsyncRead for SendStream<Reader> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.get_mut().at_home()?.poll_read(cx, buffer)
    }
}

impl AsyncWrite for SendStream<Writer> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.get_mut().at_home()?.poll_write(cx, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut().at_home()?.poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut().at_home()?.poll_shutdown(cx)
    }
}
