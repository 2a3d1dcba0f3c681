//! The terminal's side of a pty: it logs output, passes keys on, and answers queries.
//!
//! It has its own thread, so that programs on the pty go on while their opener is busy or held.

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::pty::OpenptFlags;
use rustix::termios::{self, OptionalActions, Winsize};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::OwnedFd;
use std::thread::JoinHandle;

const WINDOW: Winsize = Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };

/// Queries that full-screen programs wait on at start: the cursor's position and the terminal's type.
const ANSWERS: [(&[u8], &[u8]); 2] = [(b"\x1b[6n", b"\x1b[1;1R"), (b"\x1b[c", b"\x1b[?1;2c")];
const QUERY_MAX: usize = 4;

/// Dropping it hangs the pty up.
pub(super) struct Relay(Option<(PipeWriter, JoinHandle<io::Result<()>>)>);

impl Relay {
    /// Opens a pty and returns the device for its programs.
    pub fn start(keys: File, log: File) -> io::Result<(Self, OwnedFd)> {
        let master = rustix::pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        rustix::pty::grantpt(&master)?;
        rustix::pty::unlockpt(&master)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(rustix::pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
        let mut modes = termios::tcgetattr(&device)?;
        modes.make_raw();
        termios::tcsetattr(&device, OptionalActions::Now, &modes)?;
        termios::tcsetwinsize(&device, WINDOW)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let (stopped, stop) = io::pipe()?;
        let thread = std::thread::Builder::new().spawn(move || relay(&master, &keys, log, &stopped))?;
        Ok((Self(Some((stop, thread))), device))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn relay(master: &OwnedFd, keys: &File, mut log: File, stopped: &PipeReader) -> io::Result<()> {
    let (mut buffer, mut typed, mut recent) = ([0; 4096], Vec::new(), Vec::new());
    loop {
        // While the pty is full, keys stay in the FIFO, so that whoever types them is blocked too.
        let source = if typed.is_empty() {
            PollFd::new(keys, PollFlags::IN)
        } else {
            PollFd::new(master, PollFlags::OUT)
        };
        let mut polled = [PollFd::new(stopped, PollFlags::IN), PollFd::new(master, PollFlags::IN), source];
        rustix::io::retry_on_intr(|| poll(&mut polled, None))?;
        if !polled[0].revents().is_empty() {
            return Ok(());
        }
        let size = match rustix::io::read(master, &mut buffer) {
            Err(Errno::AGAIN | Errno::INTR) => 0,
            Ok(size @ 1..) => size,
            // No program has the pty open. It stays ours, and its FIFO open, until it is closed.
            Ok(0) | Err(_) => {
                rustix::io::retry_on_intr(|| poll(&mut polled[..1], None))?;
                return Ok(());
            }
        };
        log.write_all(&buffer[..size])?;
        for byte in &buffer[..size] {
            recent.drain(..recent.len().saturating_sub(QUERY_MAX - 1));
            recent.push(*byte);
            if let Some((_, answer)) = ANSWERS.iter().find(|(query, _)| recent.ends_with(query)) {
                typed.extend_from_slice(answer);
            }
        }
        if typed.is_empty() {
            let size = rustix::io::read(keys, &mut buffer).unwrap_or(0);
            typed.extend_from_slice(&buffer[..size]);
        }
        typed.drain(..rustix::io::write(master, &typed).unwrap_or(0));
    }
}
