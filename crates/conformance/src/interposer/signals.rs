//! The signal calls that the standard library and rustix leave out.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::Command;

const NAMES: [(&str, i32); 11] = [
    ("HUP", libc::SIGHUP),
    ("INT", libc::SIGINT),
    ("QUIT", libc::SIGQUIT),
    ("TERM", libc::SIGTERM),
    ("USR1", libc::SIGUSR1),
    ("USR2", libc::SIGUSR2),
    ("KILL", libc::SIGKILL),
    ("ABRT", libc::SIGABRT),
    ("BUS", libc::SIGBUS),
    ("PIPE", libc::SIGPIPE),
    ("SEGV", libc::SIGSEGV),
];
/// The first few of `NAMES` are those that hosts send, and that we pass on.
const FORWARDED: usize = 6;

pub(crate) fn by_name(name: &str) -> Result<i32, String> {
    let name = sessim_wire::rules::action::signal_named(name)?;
    Ok(NAMES.iter().find(|(known, _)| *known == name).expect("each name has a number").1)
}

pub(super) fn name(signal: i32) -> String {
    NAMES
        .iter()
        .find(|(_, known)| *known == signal)
        .map_or_else(|| signal.to_string(), |(name, _)| (*name).into())
}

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

fn forwarded() -> libc::sigset_t {
    set_of(NAMES[..FORWARDED].iter().map(|(_, signal)| *signal))
}

fn mask(how: i32, set: &libc::sigset_t) {
    // SAFETY: the set is initialised, and the old mask is not asked for.
    unsafe { libc::pthread_sigmask(how, set, std::ptr::null_mut()) };
}

/// With XFSZ blocked, a recording that passes `ulimit -f` fails as on a full disk, and we live on.
fn blocked() -> libc::sigset_t {
    set_of(NAMES[..FORWARDED].iter().map(|(_, signal)| *signal).chain([libc::SIGXFSZ]))
}

/// Keeps the forwarded signals for [`next`]. Call it before any thread starts.
pub(super) fn block() {
    mask(libc::SIG_BLOCK, &blocked());
}

pub(super) fn next() -> i32 {
    let mut signal = 0;
    // SAFETY: both pointers are valid for the call.
    unsafe { libc::sigwait(&forwarded(), &mut signal) };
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

pub(crate) fn die_by(signal: i32) -> ! {
    // The provider may have left a core file. Ours would only replace it.
    let no_core = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
    let _ = rustix::process::setrlimit(rustix::process::Resource::Core, no_core);
    mask(libc::SIG_UNBLOCK, &set_of([signal]));
    // SAFETY: restoring the default action and raising a signal touch no memory of ours.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}
