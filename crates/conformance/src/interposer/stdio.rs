//! The ends of pipes, as the interposer needs them.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use sessim_wire::rules::gap;

use super::lock::lock;

const READ_SIZE: usize = 256 << 10;
/// More than any pipe holds. It bounds the last reads when a child of the provider keeps writing.
const LEFTOVER_SIZE_MAX: usize = 2 << 20;

/// How long the pieces of one message wait for their reader, in all.
const READING_TIME_MAX: Duration = Duration::from_secs(5);

/// Takes over stdin and stdout. Closing what this returns is then seen by the host.
pub(super) fn take_streams() -> io::Result<(OwnedFd, OwnedFd)> {
    let streams = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok(streams)
}

/// The writing end of a pipe. It closes itself when the reader has gone.
pub(super) struct Pipe {
    fd: Mutex<Option<OwnedFd>>,
    broken: AtomicBool,
}

impl Pipe {
    pub fn new(fd: impl Into<OwnedFd>) -> Self {
        Self { fd: Mutex::new(Some(fd.into())), broken: AtomicBool::new(false) }
    }

    /// Whether the reader has gone, as opposed to our having closed it.
    pub fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    /// Whether any process could still read it.
    pub fn has_reader(&self) -> bool {
        lock(&self.fd).as_ref().is_some_and(|fd| {
            let mut state = [PollFd::new(fd, PollFlags::OUT)];
            poll(&mut state, Some(&Default::default())).is_ok()
                && !state[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
        })
    }

    pub fn duplicate(&self) -> Option<OwnedFd> {
        lock(&self.fd).as_ref()?.try_clone().ok()
    }

    /// Writes the pieces so that each arrives in a read of its own.
    pub fn send(&self, pieces: &[&[u8]]) {
        let mut slot = lock(&self.fd);
        let Some(fd) = slot.as_ref().map(AsFd::as_fd) else { return };
        let patience = Instant::now() + READING_TIME_MAX;
        let written = pieces.iter().enumerate().try_for_each(|(index, piece)| {
            if index > 0 {
                while has_unread(fd) && Instant::now() < patience {
                    thread::sleep(Duration::from_micros(200));
                }
                // A reader may join reads that follow each other at once.
                thread::sleep(gap(pieces.len()).min(Duration::from_millis(2)));
            }
            write_all(fd, piece)
        });
        if written.is_err() {
            *slot = None;
            self.broken.store(true, Ordering::Relaxed);
        }
    }

    pub fn close(&self) {
        *lock(&self.fd) = None;
    }
}

/// Whether something that was written has not been read. Node gives its children sockets, and not pipes.
#[allow(unsafe_code)]
fn has_unread(fd: BorrowedFd) -> bool {
    let mut queued: libc::c_int = 0;
    // SAFETY: this request writes one int, to a place that outlives the call.
    let is_socket = unsafe { libc::ioctl(fd.as_raw_fd(), libc::TIOCOUTQ, &mut queued) } == 0;
    let mut reader = [PollFd::new(&fd, PollFlags::empty())];
    let has_gone = poll(&mut reader, Some(&Default::default())).is_ok_and(|ready| ready > 0);
    !has_gone
        && if is_socket { queued > 0 } else { rustix::io::ioctl_fionread(fd).is_ok_and(|unread| unread > 0) }
}

/// Also copes with a descriptor that the host made non-blocking.
fn write_all(fd: BorrowedFd, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match rustix::io::write(fd, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::AGAIN | Errno::INTR) => drop(poll(&mut [PollFd::new(&fd, PollFlags::OUT)], None)),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The reading end of a pipe. Another thread can interrupt a read that is waiting on it.
pub(super) struct PipeSource {
    fd: Mutex<Option<OwnedFd>>,
    wake: PipeReader,
    /// Dropped to make `wake` readable for good.
    waker: Mutex<Option<PipeWriter>>,
}

/// Why reading has stopped.
#[derive(PartialEq)]
pub(super) enum ReadEnd {
    EndOfStream,
    Interrupted,
}

impl PipeSource {
    pub fn new(fd: impl Into<OwnedFd>) -> io::Result<Self> {
        let (wake, waker) = io::pipe()?;
        Ok(Self { fd: Mutex::new(Some(fd.into())), wake, waker: Mutex::new(Some(waker)) })
    }

    /// From now on reads give what is already there, and never wait.
    pub fn interrupt(&self) {
        *lock(&self.waker) = None;
    }

    /// Closes the pipe, so that its writer gets EPIPE.
    pub fn close(&self) {
        self.interrupt();
        *lock(&self.fd) = None;
    }

    /// Gives up the pipe, with what has not been read.
    pub fn release(&self) -> Option<OwnedFd> {
        lock(&self.fd).take()
    }

    /// Hands each read to `take`, until there is no more to read or `take` returns false.
    pub fn drain(&self, mut take: impl FnMut(&[u8]) -> bool) -> ReadEnd {
        let mut buffer = vec![0; READ_SIZE];
        let mut leftover = 0;
        loop {
            let size = match self.read(&mut buffer) {
                Ok(size) => size,
                Err(end) => return end,
            };
            if lock(&self.waker).is_none() {
                leftover += size;
            }
            if !take(&buffer[..size]) {
                self.close();
                return ReadEnd::Interrupted;
            }
            if leftover > LEFTOVER_SIZE_MAX {
                return ReadEnd::Interrupted;
            }
        }
    }

    fn read(&self, buffer: &mut [u8]) -> Result<usize, ReadEnd> {
        let slot = lock(&self.fd);
        let fd = slot.as_ref().ok_or(ReadEnd::Interrupted)?;
        loop {
            let mut ready = [PollFd::new(fd, PollFlags::IN), PollFd::new(&self.wake, PollFlags::IN)];
            if poll(&mut ready, None).is_err() {
                continue;
            }
            if ready[0].revents().is_empty() {
                return Err(ReadEnd::Interrupted);
            }
            match rustix::io::read(fd, &mut *buffer) {
                Ok(size @ 1..) => return Ok(size),
                Err(Errno::AGAIN | Errno::INTR) => {}
                _ => return Err(ReadEnd::EndOfStream),
            }
        }
    }
}
