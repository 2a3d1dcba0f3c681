//! The two ends of pipes, terminals and connections.

use crate::backend::{Endpoint, RawReader, RawWriter};
use crate::gate::Gate;
use crate::observe::{Decision, Op, Side, Verdict};
use crate::trace::{EventKind, Payload};
use crate::{LocalFuture, World, errno};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// The points on either side of each read or write of one stream.
struct Points {
    world: World,
    endpoint: Endpoint,
    op: Option<Op>,
    before: Gate,
    /// Bytes that have moved must be reported at once, so a decision taken after them is kept
    /// for the stream's next use.
    after: Option<LocalFuture<Verdict>>,
}

impl Points {
    fn new(world: &World, endpoint: Endpoint, on_pipe: Op, on_tcp: Op) -> Self {
        let op = match endpoint {
            Endpoint::Pipe(_) => Some(on_pipe),
            Endpoint::Tcp(_) => Some(on_tcp),
            Endpoint::Terminal(_) | Endpoint::Other => None,
        };
        Self { world: world.clone(), endpoint, op, before: Gate::Closed, after: None }
    }

    fn target(endpoint: &Endpoint) -> &str {
        match endpoint {
            Endpoint::Pipe(pipe) => &pipe.name,
            Endpoint::Terminal(name) | Endpoint::Tcp(name) => name,
            Endpoint::Other => "",
        }
    }

    fn poll_after(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Some(parked) = &mut self.after else { return Poll::Ready(Ok(())) };
        let verdict = ready!(parked.as_mut().poll(cx));
        self.after = None;
        Poll::Ready(verdict.allowance().map(drop))
    }

    fn poll_before(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let Some(op) = self.op else { return Poll::Ready(Ok(usize::MAX)) };
        let target = Self::target(&self.endpoint);
        self.before.poll(cx, &self.world, op, target).map(Verdict::allowance)
    }

    fn finish(&mut self, result: &io::Result<usize>) {
        self.before.reset();
        if let (Some(op), Ok(size @ 1..)) = (self.op, result) {
            self.after = match self.world.decide(Side::After, op, Self::target(&self.endpoint), *size) {
                Decision::Now(Verdict::Proceed) => None,
                Decision::Now(verdict) => Some(Box::pin(std::future::ready(verdict))),
                Decision::Later(parked) => Some(parked),
            };
        }
    }
}

fn would_block(result: &io::Result<usize>) -> bool {
    matches!(result, Err(error) if error.kind() == io::ErrorKind::WouldBlock)
}

/// The reading end of a pipe, terminal or connection. Reads may be short.
pub struct Reader {
    raw: Box<dyn RawReader>,
    points: Points,
}

impl Reader {
    pub(crate) fn new(world: &World, raw: Box<dyn RawReader>, endpoint: Endpoint) -> Self {
        Self { raw, points: Points::new(world, endpoint, Op::PipeRead, Op::TcpRead) }
    }

    fn describe(&self, bytes: &[u8], error: Option<String>) -> Option<EventKind> {
        let size = bytes.len();
        match &self.points.endpoint {
            Endpoint::Pipe(pipe) => {
                // A program outside the world reports no writes, so its bytes are traced here.
                let text = pipe.owner.program.is_none().then(|| Payload::copy(bytes));
                Some(EventKind::PipeRead { pipe: pipe.clone(), size, text, error })
            }
            Endpoint::Tcp(address) => Some(EventKind::TcpRead { address: address.clone(), size, error }),
            Endpoint::Terminal(_) | Endpoint::Other => None,
        }
    }
}

impl AsyncRead for Reader {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // No pipe gives more at once, and zeroing all of a large buffer for each read would be quadratic.
        const READ_MAX: usize = 64 * 1024;
        let this = &mut *self;
        ready!(this.points.poll_after(cx))?;
        loop {
            ready!(this.raw.poll_readable(cx));
            let allowed = ready!(this.points.poll_before(cx));
            let acting = this.points.world.acting();
            let most = this.raw.waiting().unwrap_or(READ_MAX).clamp(1, READ_MAX);
            let room = buffer.remaining().min(most).min(*allowed.as_ref().unwrap_or(&0));
            let space = buffer.initialize_unfilled_to(room);
            let result = allowed.and_then(|_| this.raw.try_read(space));
            if would_block(&result) {
                drop(acting);
                if matches!(this.points.before, Gate::Open(Verdict::Fail(_))) {
                    this.points.before.reset();
                }
                continue;
            }
            let size = *result.as_ref().unwrap_or(&0);
            this.points.world.trace(|| this.describe(&space[..size], errno::name_of(&result)));
            drop(acting);
            buffer.advance(size);
            this.points.finish(&result);
            return Poll::Ready(result.map(drop));
        }
    }
}

/// The writing end of a pipe, terminal or connection. Nothing is buffered, so flushing is optional.
/// Shutting down or dropping a child's stdin closes it.
pub struct Writer {
    raw: Option<Box<dyn RawWriter>>,
    points: Points,
}

impl Writer {
    pub(crate) fn new(world: &World, raw: Box<dyn RawWriter>, endpoint: Endpoint) -> Self {
        Self { raw: Some(raw), points: Points::new(world, endpoint, Op::PipeWrite, Op::TcpWrite) }
    }

    fn close(&mut self) {
        let Some(raw) = self.raw.take() else { return };
        let _acting = self.points.world.acting();
        if let Endpoint::Pipe(pipe) = &self.points.endpoint
            && pipe.stream == crate::trace::Stream::Stdin
        {
            self.points.world.trace(|| Some(EventKind::PipeClose { pipe: pipe.clone() }));
        }
        drop(raw);
    }
}

fn describe_write(endpoint: &Endpoint, bytes: &[u8], error: Option<String>) -> Option<EventKind> {
    let text = Payload::copy(bytes);
    match endpoint {
        Endpoint::Pipe(pipe) => Some(EventKind::PipeWrite { pipe: pipe.clone(), text, error }),
        Endpoint::Tcp(address) => Some(EventKind::TcpWrite { address: address.clone(), text, error }),
        Endpoint::Terminal(pty) => Some(EventKind::PtyOutput { pty: pty.clone(), text }),
        Endpoint::Other => None,
    }
}

impl AsyncWrite for Writer {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let Self { raw, points } = &mut *self;
        let Some(raw) = raw else { return Poll::Ready(Err(rustix::io::Errno::PIPE.into())) };
        ready!(points.poll_after(cx))?;
        loop {
            ready!(raw.poll_writable(cx));
            let allowed = ready!(points.poll_before(cx));
            let acting = points.world.acting();
            let result = allowed.and_then(|most| raw.try_write(&bytes[..bytes.len().min(most)]));
            if would_block(&result) {
                drop(acting);
                if matches!(points.before, Gate::Open(Verdict::Fail(_))) {
                    points.before.reset();
                }
                continue;
            }
            let written = &bytes[..*result.as_ref().unwrap_or(&0)];
            points.world.trace(|| describe_write(&points.endpoint, written, errno::name_of(&result)));
            drop(acting);
            points.finish(&result);
            return Poll::Ready(result);
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.points.poll_after(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.close();
        Poll::Ready(Ok(()))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.close();
    }
}
