//! Streams over descriptors.
//!
//! `O_NONBLOCK` is shared by all who hold a descriptor, so setting it on a standard stream would
//! break the shell or a child that inherits the stream. Those are used without it.

use crate::backend::{RawReader, RawWriter};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::net::SendFlags;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::time::Sleep;

/// What any POSIX pipe that polls as writable takes without blocking.
const SURE_TO_FIT: usize = 512;
/// No event says that a process has become its terminal's foreground.
const FOREGROUND_POLL: Duration = Duration::from_millis(10);

/// Whether `fd` is ready for `events`, has hung up or has failed, waiting at most `patience`.
pub(super) fn is_ready(fd: impl AsFd, events: PollFlags, patience: Duration) -> bool {
    let timeout = Timespec::try_from(patience).unwrap_or_default();
    let mut polled = [PollFd::new(&fd, events)];
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, Some(&timeout))) != Ok(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Never blocks: the descriptor is ours alone and non-blocking, or it is a file's.
    Direct,
    /// Shared and blocking, so each use follows a poll.
    Shared,
    Socket,
}

enum Source {
    Polled(AsyncFd<OwnedFd>),
    /// Regular files and the null device, which the poller refuses.
    AlwaysReady(OwnedFd),
    Unusable(Errno),
}

pub(super) struct Descriptor {
    source: Source,
    access: Access,
    is_terminal: bool,
    in_background: Option<Pin<Box<Sleep>>>,
}

impl Descriptor {
    fn new(fd: io::Result<OwnedFd>, interest: Interest, access: Access) -> Self {
        let is_terminal = fd.as_ref().is_ok_and(rustix::termios::isatty);
        let source = match fd.inspect_err(super::shortage::note).map(|fd| super::sys::register(fd, interest))
        {
            Ok(Ok(polled)) => Source::Polled(polled),
            Ok(Err(refused)) => Source::AlwaysReady(refused),
            Err(error) => Source::Unusable(Errno::from_io_error(&error).unwrap_or(Errno::BADF)),
        };
        Self { source, access, is_terminal, in_background: None }
    }

    /// A descriptor that no other process holds.
    pub fn private(fd: impl Into<OwnedFd>, interest: Interest) -> Self {
        let fd = fd.into();
        let fd = rustix::io::ioctl_fionbio(&fd, true).map(|()| fd).map_err(Into::into);
        Self::new(fd, interest, Access::Direct)
    }

    pub fn shared_input(fd: BorrowedFd<'_>) -> Self {
        Self::new(fd.try_clone_to_owned(), Interest::READABLE, Access::Shared)
    }

    pub fn shared_output(fd: BorrowedFd<'_>) -> Self {
        let kind = rustix::fs::fstat(fd).map(|stat| FileType::from_raw_mode(stat.st_mode));
        // Opening a pipe or terminal again gives a descriptor with flags of its own.
        let (path, access) = match kind {
            Ok(FileType::Socket) => (None, Access::Socket),
            Ok(FileType::Fifo) => (Some(format!("/proc/self/fd/{}", fd.as_raw_fd())), Access::Shared),
            _ => match rustix::termios::ttyname(fd, Vec::new()) {
                Ok(name) => (name.into_string().ok().filter(|name| !name.ends_with("ptmx")), Access::Shared),
                Err(_) => (None, Access::Direct),
            },
        };
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        match path.and_then(|path| rustix::fs::open(path, flags, Mode::empty()).ok()) {
            Some(reopened) => Self::new(Ok(reopened), Interest::WRITABLE, Access::Direct),
            None => Self::new(fd.try_clone_to_owned(), Interest::WRITABLE, access),
        }
    }

    pub fn fd(&self) -> Result<BorrowedFd<'_>, Errno> {
        match &self.source {
            Source::Polled(polled) => Ok(polled.as_fd()),
            Source::AlwaysReady(fd) => Ok(fd.as_fd()),
            Source::Unusable(error) => Err(*error),
        }
    }

    /// Tokio's readiness may be stale, and an operation's point must come only when it can go ahead.
    pub fn poll_ready(&self, cx: &mut Context<'_>, events: PollFlags) -> Poll<()> {
        // A stream that is always ready must not starve the process's other tasks and timers.
        let turn = ready!(tokio::task::coop::poll_proceed(cx));
        turn.made_progress();
        let Source::Polled(polled) = &self.source else { return Poll::Ready(()) };
        while !is_ready(polled, events, Duration::ZERO) {
            let known = if events == PollFlags::IN {
                polled.poll_read_ready(cx)
            } else {
                polled.poll_write_ready(cx)
            };
            let Ok(mut known) = ready!(known) else { break };
            // Tokio never forgets a hang-up, so clearing it would spin.
            if known.ready().is_read_closed() || known.ready().is_write_closed() {
                break;
            }
            known.clear_ready();
        }
        Poll::Ready(())
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let fd = self.fd()?;
        Ok(rustix::io::retry_on_intr(|| match self.access {
            Access::Direct => rustix::io::write(fd, bytes),
            Access::Socket => rustix::net::send(fd, bytes, SendFlags::DONTWAIT),
            Access::Shared if is_ready(fd, PollFlags::OUT, Duration::ZERO) => {
                rustix::io::write(fd, &bytes[..bytes.len().min(SURE_TO_FIT)])
            }
            Access::Shared => Err(Errno::AGAIN),
        })?)
    }

    /// Reading now would stop this process.
    fn is_in_background(&self) -> bool {
        let foreground = || self.fd().and_then(rustix::termios::tcgetpgrp);
        self.is_terminal && foreground().is_ok_and(|group| group != rustix::process::getpgrp())
    }
}

impl RawReader for Descriptor {
    fn poll_readable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        loop {
            if let Some(pause) = &mut self.in_background {
                ready!(pause.as_mut().poll(cx));
                self.in_background = None;
            }
            ready!(self.poll_ready(cx, PollFlags::IN));
            if !self.is_in_background() {
                return Poll::Ready(());
            }
            self.in_background = Some(Box::pin(tokio::time::sleep(FOREGROUND_POLL)));
        }
    }

    fn try_read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let fd = self.fd()?;
        let may_block = self.access == Access::Shared && matches!(self.source, Source::Polled(_));
        if may_block && (!is_ready(fd, PollFlags::IN, Duration::ZERO) || self.is_in_background()) {
            return Err(Errno::AGAIN.into());
        }
        match rustix::io::retry_on_intr(|| rustix::io::read(fd, &mut *buffer)) {
            // How a terminal that is hanging up says that its input has ended.
            Err(Errno::IO) if self.is_terminal => Ok(0),
            result => Ok(result?),
        }
    }
}

impl RawWriter for Descriptor {
    fn poll_writable(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.poll_ready(cx, PollFlags::OUT)
    }

    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write(bytes)
    }
}
