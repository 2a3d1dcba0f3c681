//! The signal calls that the standard library and rustix leave out.
#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use sessim_wire::rules::Orphan;

/// The signals that hosts send, and that we pass on.
const FORWARDED: [i32; 10] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGABRT,
    libc::SIGALRM,
    libc::SIGCONT,
    libc::SIGWINCH,
];
/// Those of them that end no program.
pub(super) const HARMLESS: [i32; 2] = [libc::SIGCONT, libc::SIGWINCH];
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

/// Takes a blocked signal, if it has come.
fn take_pending(signal: i32) -> bool {
    let mut pending = set_of([]);
    // SAFETY: all pointers are valid for the calls. Only one thread takes signals, so `sigwait` does not wait.
    unsafe {
        libc::sigpending(&mut pending);
        libc::sigismember(&pending, signal) == 1 && libc::sigwait(&set_of([signal]), &mut 0) == 0
    }
}

/// An idle child in our process group. A signal does not say whether it was sent to us or to the
/// group, in which case the provider has it already. It was sent to the group if this child has it
/// too, since Linux signals a group's newest members first.
pub(super) struct Witness {
    pid: libc::pid_t,
    socket: UnixStream,
}

impl Witness {
    /// Call it after [`block`].
    pub fn start() -> io::Result<Self> {
        let (socket, mut theirs) = UnixStream::pair()?;
        // It gives no answer while it is stopped.
        socket.set_read_timeout(Some(Duration::from_secs(2)))?;
        // SAFETY: the child makes only async-signal-safe system calls, does not allocate and never returns.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop(socket);
                // SAFETY: nothing in the child uses these descriptors.
                (0..3).for_each(|stream| _ = unsafe { libc::close(stream) });
                let mut asked = [0];
                while theirs.read_exact(&mut asked).is_ok() {
                    let _ = theirs.write_all(&[asked[0], take_pending(asked[0].into()).into()]);
                }
                // SAFETY: it runs none of the parent's exit handlers.
                unsafe { libc::_exit(0) }
            }
            pid => Ok(Self { pid, socket }),
        }
    }

    fn has_had(&self, signal: i32) -> io::Result<bool> {
        let mut answer = [0; 2];
        (&self.socket).write_all(&[signal as u8])?;
        while answer[0] != signal as u8 {
            (&self.socket).read_exact(&mut answer)?;
        }
        Ok(answer[1] == 1)
    }

    /// Forgets the signals that came before there was a provider to get them.
    pub fn forget(&self) {
        let _ = FORWARDED.into_iter().try_for_each(|signal| self.has_had(signal).map(drop));
    }

    /// Whether the signal that [`next`] just gave was sent to the whole group.
    pub fn saw(&self, signal: i32) -> bool {
        let saw = self.has_had(signal).unwrap_or(false);
        // The witness has merged any repeats, so they must not be taken for signals to us alone.
        while saw && take_pending(signal) {
            let _ = self.has_had(signal);
        }
        saw
    }

    /// Ends it, so that a host finds the group empty once we have gone. Call it once.
    pub fn dismiss(&self) {
        // SAFETY: the child has not been reaped, so the pid is still its own.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, std::ptr::null_mut(), 0);
        }
    }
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

/// Leaves a process that copies one pipe to another once we have gone, until either closes.
pub(super) fn leave_copier(from: OwnedFd, to: OwnedFd) -> io::Result<()> {
    let mut copier = Command::new("cat");
    copier.arg("-u").stdin(from).stdout(to).stderr(Stdio::null()).current_dir("/");
    prepare(copier.env_clear().env("PATH", "/usr/bin:/bin"), Tie::OwnSession);
    copier.spawn().map(drop)
}
