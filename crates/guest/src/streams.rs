//! A guest's pipes and connections.

use crate::call::{Answer, Handle, Outcome, StreamCall};
use crate::redirection::STANDARD;
use crate::state::{Guest, Latch};
use rustix::io::Errno;
use sessim_world::net::TcpStream;
use sessim_world::{Reader, Writer};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::Mutex;

const READ_SIZE_MAX: usize = 64 << 10;
/// A write that can go through gives way once at its gate, and may then be split by the end of a buffer.
const OFFER_POLLS: usize = 3;

#[derive(Default)]
pub(crate) struct Stream {
    reader: Mutex<Option<Reader>>,
    writer: Mutex<Option<Writer>>,
    is_joined: Latch,
    /// Whether a read has come to its end.
    pub is_drained: Latch,
}

impl Stream {
    pub fn new(reader: Option<Reader>, writer: Option<Writer>) -> Self {
        let stream = Self { reader: reader.into(), writer: writer.into(), ..Self::default() };
        stream.is_joined.set();
        stream
    }

    pub fn over(connection: TcpStream) -> Self {
        let (reader, writer) = connection.into_inner();
        Self::new(Some(reader), Some(writer))
    }

    /// Gives a default stream, whose reads and writes have waited, its connection or else its end.
    pub async fn join(&self, connection: Option<TcpStream>) {
        let (reader, writer) = connection.map(TcpStream::into_inner).unzip();
        (*self.reader.lock().await, *self.writer.lock().await) = (reader, writer);
        self.is_joined.set();
    }

    async fn read(&self, size: usize) -> Outcome {
        self.is_joined.wait().await;
        let mut bytes = vec![0; size.min(READ_SIZE_MAX)];
        let count = match &mut *self.reader.lock().await {
            Some(reader) => reader.read(&mut bytes).await?,
            None => 0,
        };
        if count == 0 {
            self.is_drained.set();
        }
        bytes.truncate(count);
        Ok(Answer::bytes(bytes))
    }

    async fn write(&self, bytes: &[u8]) -> Outcome {
        self.is_joined.wait().await;
        self.writer.lock().await.as_mut().ok_or(Errno::PIPE)?.write_all(bytes).await?;
        Ok(Answer::default())
    }

    async fn shut_down(&self) -> Outcome {
        self.is_joined.wait().await;
        self.writer.lock().await.take();
        Ok(Answer::default())
    }
}

pub(crate) async fn perform(guest: &Rc<Guest>, call: StreamCall, bytes: Vec<u8>) -> Outcome {
    match call {
        StreamCall::Read { stream, size } => {
            guest.while_open(stream, async { guest.get::<Stream>(stream)?.read(size).await }).await
        }
        StreamCall::Shutdown { stream: stream @ (1 | 2) } => {
            let outcome = guest.get::<Stream>(stream)?.shut_down().await;
            guest.world.close_stream(STANDARD[stream as usize]);
            outcome
        }
        StreamCall::Shutdown { stream } => {
            guest.while_open(stream, async { guest.get::<Stream>(stream)?.shut_down().await }).await
        }
        StreamCall::Write { stream } => write(guest.clone(), stream, bytes).await,
        // What fits is written before the guest goes on, even under a hold, since it may exit next.
        StreamCall::Offer { stream: stream @ (1 | 2), otherwise } => {
            let mut writing = Box::pin(write(guest.clone(), stream, bytes));
            let is_full = || guest.backstage.channel_of(STANDARD[stream as usize]).is_full();
            let written = poll_fn(|cx| match writing.as_mut().poll(cx) {
                Poll::Pending if is_full() => Poll::Ready(None),
                polled => polled.map(Some),
            });
            let outcome = written.await;
            outcome.unwrap_or_else(|| {
                guest.complete_later(otherwise, writing);
                Ok(Answer::of(true))
            })
        }
        StreamCall::Offer { stream, otherwise } => {
            let mut writing = Box::pin(write(guest.clone(), stream, bytes));
            for _ in 0..OFFER_POLLS {
                match poll_fn(|cx| Poll::Ready(writing.as_mut().poll(cx))).await {
                    Poll::Ready(outcome) => return outcome,
                    Poll::Pending => guest.world.yield_now().await,
                }
            }
            guest.complete_later(otherwise, writing);
            Ok(Answer::of(true))
        }
    }
}

async fn write(guest: Rc<Guest>, stream: Handle, bytes: Vec<u8>) -> Outcome {
    guest.while_open(stream, async { guest.get::<Stream>(stream)?.write(&bytes).await }).await
}
