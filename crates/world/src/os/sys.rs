//! Small calls to the system, among them all the portable ones that have no safe form in std or rustix.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::time::Duration;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

fn checked(result: libc::c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The monotonic clock, which unlike an `Instant` can be compared between processes.
pub(super) fn monotonic() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub(super) fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Whether a descriptor stays open across `exec`.
pub(super) fn set_inherited(descriptor: RawFd, inherited: bool) -> io::Result<()> {
    // SAFETY: this sets a flag, and fails cleanly on a descriptor that is not open.
    checked(unsafe { libc::fcntl(descriptor, libc::F_SETFD, if inherited { 0 } else { libc::FD_CLOEXEC }) })
}

/// Hands the terminal to `group`, also from the background, where SIGTTOU would stop the caller.
pub(super) fn set_foreground(terminal: BorrowedFd<'_>, group: rustix::process::Pid) -> io::Result<()> {
    // SAFETY: no handler is installed; the disposition is only ignored and then put back.
    let previous = unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
    let result = rustix::termios::tcsetpgrp(terminal, group);
    // SAFETY: as above.
    unsafe { libc::signal(libc::SIGTTOU, previous) };
    Ok(result?)
}

/// A watched run has this one, as the simulator has, whatever the user's is.
pub(super) const UMASK: u32 = 0o022;

/// What a child does between `fork` and `exec`.
#[derive(Clone, Copy)]
pub(super) struct Preparation {
    pub new_session: bool,
    /// Its stdin becomes its controlling terminal.
    pub takes_terminal: bool,
    pub keeps_descriptor: Option<RawFd>,
    /// The tag of the run that it belongs to.
    pub tag: Option<u64>,
}

pub(super) fn prepare(command: &mut std::process::Command, plan: Preparation) {
    let prepare = move || {
        if plan.new_session {
            rustix::process::setsid()?;
        }
        if plan.takes_terminal {
            rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
        }
        if let Some(descriptor) = plan.keeps_descriptor {
            set_inherited(descriptor, true)?;
        }
        if let Some(tag) = plan.tag {
            super::table::wear_tag(tag);
            rustix::process::umask(rustix::fs::Mode::from_raw_mode(UMASK as _));
            // A test started by `nohup` or in the background would pass these on as ignored.
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
                // SAFETY: the default disposition is always valid.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls: it neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
}

/// Makes a write past `ulimit -f` an error instead of this process's death, and children's statuses
/// readable under a parent that ignores CHLD. Children get the default for both.
pub(super) fn catch_harmful_signals() {
    extern "C" fn do_nothing(_: libc::c_int) {}
    let handler = do_nothing as extern "C" fn(libc::c_int) as libc::sighandler_t;
    for (signal, harmful, harmless) in
        [(libc::SIGXFSZ, libc::SIG_DFL, handler), (libc::SIGCHLD, libc::SIG_IGN, libc::SIG_DFL)]
    {
        // SAFETY: all zeroes are a valid `sigaction`, which the first call only fills in. The handler does nothing.
        unsafe {
            let mut present: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == harmful
            {
                libc::signal(signal, harmless);
            }
        }
    }
}

/// The name of a signal, without `SIG`.
pub fn signal_name(number: i32) -> String {
    let name = match number {
        libc::SIGABRT => "ABRT",
        libc::SIGALRM => "ALRM",
        libc::SIGBUS => "BUS",
        libc::SIGHUP => "HUP",
        libc::SIGILL => "ILL",
        libc::SIGINT => "INT",
        libc::SIGKILL => "KILL",
        libc::SIGPIPE => "PIPE",
        libc::SIGQUIT => "QUIT",
        libc::SIGSEGV => "SEGV",
        libc::SIGTERM => "TERM",
        libc::SIGTRAP => "TRAP",
        libc::SIGUSR1 => "USR1",
        libc::SIGUSR2 => "USR2",
        libc::SIGXCPU => "XCPU",
        libc::SIGXFSZ => "XFSZ",
        _ => return number.to_string(),
    };
    name.to_owned()
}

pub(super) fn make_fifo(path: &std::path::Path) -> io::Result<()> {
    let path = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path ends in a zero byte and outlives the call.
    checked(unsafe { libc::mkfifo(path.as_ptr(), 0o600) })
}

/// Hands a descriptor to tokio's poller, or back if the poller refuses its kind.
pub(super) fn register(fd: OwnedFd, interest: Interest) -> Result<AsyncFd<OwnedFd>, OwnedFd> {
    // SAFETY: the descriptor is owned, so it stays open and the same, and it is never replaced.
    unsafe { AsyncFd::register_with_interest(fd, interest) }.map_err(|refused| refused.into_parts().0)
}

/// The exit code when a program cannot be started, as in a shell.
pub(super) const CANNOT_RUN: i32 = 126;

pub(super) fn random() -> u64 {
    let mut bytes = [0; 8];
    // SAFETY: the buffer has the length that is given.
    checked(unsafe { libc::getentropy(bytes.as_mut_ptr().cast(), bytes.len()) })
        .expect("the kernel gives no entropy");
    u64::from_le_bytes(bytes)
}

/// Ends this process by the signal of that name, even if it is trapped or blocked.
pub fn die_by(name: &str) -> ! {
    let signal = (1..=64).find(|number| signal_name(*number) == name).unwrap_or(libc::SIGKILL);
    // A provider may have left a core file. Ours would only replace it.
    let no_core = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
    let _ = rustix::process::setrlimit(rustix::process::Resource::Core, no_core);
    let mut set = std::mem::MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before anything reads it. The rest touches no memory of ours.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        libc::sigaddset(set.as_mut_ptr(), signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, set.as_ptr(), std::ptr::null_mut());
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}
