//! JSON frames behind a four-byte little-endian length.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::{fmt, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Notify;

const HEADER_SIZE: usize = 4;
/// Senders that can wait do so while this much is queued.
const BACKLOG_MAX: usize = 1 << 20;
/// An HTTP/2 server opens with a SETTINGS frame: a 24-bit big-endian length, then type 4.
const HTTP2_SETTINGS: u8 = 4;

#[derive(Debug)]
pub(super) enum ReadError {
    Oversized { size: usize, limit: usize },
    Grpc,
    Malformed(serde_json::Error),
    CutOff,
    Io(io::Error),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Oversized { size, limit } => {
                write!(f, "announced a frame of {size} bytes, over the limit of {limit}")
            }
            Self::Grpc => f.write_str(
                "speaks gRPC, as codex-code-mode-host 0.177.3 does; use one that speaks framed JSON, such as 0.160.1",
            ),
            Self::Malformed(error) => write!(f, "sent a malformed frame ({error})"),
            Self::CutOff => f.write_str("stopped in the middle of a frame"),
            Self::Io(error) => write!(f, "could not be read ({error})"),
        }
    }
}

pub(super) struct FrameReader<R> {
    stream: BufReader<R>,
    limit: usize,
    at_start: bool,
}

impl<R: AsyncRead + Unpin> FrameReader<R> {
    pub fn new(stream: R, limit: usize) -> Self {
        Self { stream: BufReader::new(stream), limit, at_start: true }
    }

    /// The next message, or `None` at a clean end. Cancelling it loses the place in the stream.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, ReadError> {
        let header = match <[u8; HEADER_SIZE]>::try_from(self.read_up_to(HEADER_SIZE).await?) {
            Ok(header) => header,
            Err(part) if part.is_empty() => return Ok(None),
            Err(_) => return Err(ReadError::CutOff),
        };
        let size = u32::from_le_bytes(header) as usize;
        if std::mem::take(&mut self.at_start) && matches!(header, [0, 0, _, HTTP2_SETTINGS]) {
            return Err(ReadError::Grpc);
        }
        if size > self.limit {
            return Err(ReadError::Oversized { size, limit: self.limit });
        }
        let body = self.read_up_to(size).await?;
        if body.len() < size {
            return Err(ReadError::CutOff);
        }
        crate::json::parse_json(&body).map(Some).map_err(ReadError::Malformed)
    }

    async fn read_up_to(&mut self, size: usize) -> Result<Vec<u8>, ReadError> {
        // Memory follows the bytes that arrive, not the length that was announced.
        let mut bytes = Vec::with_capacity(size.min(BACKLOG_MAX));
        (&mut self.stream).take(size as u64).read_to_end(&mut bytes).await.map_err(ReadError::Io)?;
        Ok(bytes)
    }
}

/// A message was not sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct TooLarge {
    pub limit: usize,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exceeds the frame size limit of {} bytes", self.limit)
    }
}

/// Frames on their way out. Sending never waits, so the order of calls is the order on the wire.
#[derive(Default)]
pub(super) struct Outbox {
    limit: usize,
    frames: RefCell<VecDeque<Vec<u8>>>,
    backlog: Cell<usize>,
    closed: Cell<bool>,
    filled: Notify,
    emptied: Notify,
}

impl Outbox {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Queues `message`. Once the outbox is closed, it is discarded.
    pub fn send(&self, message: &impl Serialize) -> Result<(), TooLarge> {
        let mut frame = Bounded { bytes: vec![0; HEADER_SIZE], most: HEADER_SIZE + self.limit };
        let too_large = TooLarge { limit: self.limit };
        serde_json::to_writer(&mut frame, message).map_err(|_| too_large)?;
        let mut frame = frame.bytes;
        let size = u32::try_from(frame.len() - HEADER_SIZE).map_err(|_| too_large)?;
        frame[..HEADER_SIZE].copy_from_slice(&size.to_le_bytes());
        if !self.closed.get() {
            self.backlog.set(self.backlog.get() + frame.len());
            self.frames.borrow_mut().push_back(frame);
            self.filled.notify_one();
        }
        Ok(())
    }

    /// Lets [`Outbox::pump`] end once all that is queued has been written.
    pub fn close(&self) {
        self.closed.set(true);
        self.filled.notify_one();
    }

    /// Waits while the reader is far behind.
    pub async fn room(&self) {
        if self.backlog.get() > BACKLOG_MAX {
            self.emptied.notified().await;
        }
    }

    /// Writes frames to `stream` until the outbox is closed and empty, or a write fails.
    pub async fn pump(&self, mut stream: impl AsyncWrite + Unpin) -> io::Result<()> {
        loop {
            let next = self.frames.borrow_mut().pop_front();
            match next {
                Some(frame) => {
                    stream.write_all(&frame).await?;
                    self.backlog.set(self.backlog.get() - frame.len());
                    if self.backlog.get() <= BACKLOG_MAX {
                        self.emptied.notify_waiters();
                    }
                }
                None if self.closed.get() => return stream.flush().await,
                None => self.filled.notified().await,
            }
        }
    }
}

/// A buffer that refuses to grow past `most`, so that an oversized message is never built.
struct Bounded {
    bytes: Vec<u8>,
    most: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + bytes.len() > self.most {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn read(bytes: &[u8], limit: usize) -> Result<Option<String>, ReadError> {
        FrameReader::new(bytes, limit).next().now_or_never().unwrap()
    }

    #[test]
    fn both_sides_take_exactly_the_limit() {
        let (outbox, mut wire) = (Outbox::new(4), Vec::new());
        outbox.send(&"é").unwrap();
        outbox.send(&"éa").unwrap_err();
        outbox.close();
        outbox.pump(&mut wire).now_or_never().unwrap().unwrap();
        assert_eq!(wire, b"\x04\0\0\0\"\xc3\xa9\"");
        assert_eq!(read(&wire, 4).unwrap().unwrap(), "é");
        assert!(matches!(read(&wire, 3), Err(ReadError::Oversized { size: 4, limit: 3 })));
    }

    #[test]
    fn only_an_end_between_frames_is_clean() {
        let wire = b"\x03\0\0\0\"a\"";
        assert!(matches!(read(b"", 9), Ok(None)));
        for end in 1..wire.len() {
            assert!(matches!(read(&wire[..end], 9), Err(ReadError::CutOff)), "at {end}");
        }
    }
}
