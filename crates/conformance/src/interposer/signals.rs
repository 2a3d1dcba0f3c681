//! The signal calls that the standard library and rustix leave out.
#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use sessim_wire::rules::Orphan;

/// The signals that hosts send, and that we pass on.
const FORWARDED: [i32; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];
/// A child that is left behind. It ends by itself in time.
pub const ORPHAN_COMMAND: [&str; 2] = ["sleep", "120"];

fn set_of(signals: impl IntoIterator<Item = i32>) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before anything reads it.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

fn mask(how: i32, set: &libc::sigset_t) {
    // SAFETY: the set is initialised, and the old mask is not asked for.
    unsafe { libc::pthread_sigmask(how, set, std::ptr::null_mut()) };
}

/// With XFSZ blocked, a recording that passes `ulimit -f` fails as on a full disk, and we live on.
fn blocked() -> libc::sigset_t {
    set_of(FORWARDED.into_iter().chain([libc::SIGXFSZ]))
}

/// Keeps the forwarded signals for [`next`]. Call it before any thread starts.
pub(super) fn block() {
    mask(libc::SIG_BLOCK, &blocked());
}

pub(super) fn next() -> i32 {
    let mut signal = 0;
    // SAFETY: both pointers are valid for the call.
    unsafe { libc::sigwait(&set_of(FORWARDED), &mut signal) };
    signal
}

/// How a child relates to this process.
#[derive(Clone, Copy)]
pub(super) enum Tie {
    /// On Linux it dies with us, so that a KILL meant for the provider reaches it.
    Bound,
    Loose,
    OwnSession,
}

/// Undoes [`block`] in the child, and ties it as asked.
pub(super) fn prepare(command: &mut Command, tie: Tie) {
    let blocked = blocked();
    let in_child = move || {
        mask(libc::SIG_UNBLOCK, &blocked);
        match tie {
            #[cfg(target_os = "linux")]
            Tie::Bound => {
                rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?
            }
            Tie::OwnSession => drop(rustix::process::setsid()?),
            _ => {}
        }
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe system calls and does not allocate.
    unsafe { command.pre_exec(in_child) };
}

/// Starts a sleeper, as a provider's tool might. Unless quiet, it shares our stdout and stderr.
pub(super) fn leave_child(place: Orphan, stdout: Option<OwnedFd>) -> io::Result<u32> {
    let mut sleeper = Command::new(ORPHAN_COMMAND[0]);
    sleeper.args(&ORPHAN_COMMAND[1..]).env_clear().env("PATH", "/usr/bin:/bin");
    match place {
        Orphan::Quiet => sleeper.stdout(Stdio::null()).stderr(Stdio::null()),
        _ => sleeper.stdout(stdout.map_or_else(Stdio::null, Stdio::from)),
    };
    let tie = if matches!(place, Orphan::Session) { Tie::OwnSession } else { Tie::Loose };
    prepare(&mut sleeper, tie);
    Ok(sleeper.spawn()?.id())
}
