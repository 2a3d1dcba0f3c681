//! Tells when the machine has run out of something, so that no program is blamed for what follows.
//!
//! A shortage is known by its error number, and noted wherever it is met, even if the error is then
//! dropped. A world runs on one thread, so the note is kept with the thread.

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Enough for thousands of processes. Some programs try every descriptor up to the limit.
const SOFT_LIMIT: u64 = 65_536;
const PROBE_SIZE: usize = 16 << 10;
const PROBE_THREADS: usize = 16;
/// Under a lower limit, a sound program may well fail.
const LIMITS_MIN: [(Resource, u64, &str); 3] = [
    (Resource::Nofile, 64, "open files (ulimit -n)"),
    (Resource::Fsize, 64 << 20, "bytes in a file (ulimit -f)"),
    (Resource::As, 512 << 20, "bytes of address space (ulimit -v)"),
];

thread_local! {
    static NOTED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Readies this process to start and judge others. That raises the soft limits on open files and
/// processes, which children inherit.
pub fn prepare_process() {
    super::sys::catch_harmful_signals();
    for resource in [Resource::Nofile, Resource::Nproc] {
        let Rlimit { current, maximum } = getrlimit(resource);
        let raised = current.map(|current| current.max(SOFT_LIMIT).min(maximum.unwrap_or(u64::MAX)));
        // If it is refused, the limit is named when it is reached.
        let _ = setrlimit(resource, Rlimit { current: raised, maximum });
    }
}

/// What has run out, if that is why a call that does not wait has failed.
pub fn describe(error: &io::Error) -> Option<String> {
    let what = match Errno::from_io_error(error)? {
        Errno::MFILE | Errno::NFILE => "open files (ulimit -n)",
        Errno::NOSPC | Errno::DQUOT => "disk space",
        Errno::FBIG => "room in a file (ulimit -f)",
        Errno::NOMEM | Errno::NOBUFS => "memory",
        Errno::AGAIN => "processes, threads or room for their stacks (ulimit -u, ulimit -v)",
        _ => return None,
    };
    Some(format!("the machine ran out of {what}: {error}"))
}

/// Notes the error if it is a shortage.
pub fn note(error: &io::Error) {
    describe(error).into_iter().for_each(note_cause);
}

pub(super) fn note_cause(cause: String) {
    NOTED.with_borrow_mut(|noted| _ = noted.get_or_insert(cause));
}

/// The first shortage that this thread has met since the last call.
pub fn take() -> Option<String> {
    NOTED.take()
}

/// Writes a little to `file`, to see whether there is room.
pub fn try_writing(mut file: &File) -> io::Result<()> {
    // A low limit on a file's size says nothing of the room.
    let size = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX).min(PROBE_SIZE as u64);
    file.write_all(&[0; PROBE_SIZE][..size as usize])
}

/// Why nothing more can be written in `folder`, if that is for a shortage.
pub fn of_room(folder: &Path) -> Option<String> {
    let path = folder.join(format!(".sessim-{:016x}", super::sys::random()));
    let written = File::create_new(&path).and_then(|file| try_writing(&file));
    let _ = std::fs::remove_file(path);
    Some(format!("cannot write in {}: {}", folder.display(), describe(&written.err()?)?))
}

/// Looks for a shortage that a third party's program may have met, since we do not see its errors.
pub fn probe() -> Option<String> {
    let low_limit = || {
        LIMITS_MIN.iter().find_map(|(resource, least, what)| {
            let limit = getrlimit(*resource).current.filter(|limit| limit < least)?;
            Some(format!("the machine allows a process only {limit} {what}, which is too few to judge it"))
        })
    };
    low_limit().or_else(|| describe(&try_threads().err()?))
}

/// Threads count against the same limits as processes.
fn try_threads() -> io::Result<()> {
    let turn = std::sync::Mutex::new(());
    std::thread::scope(|scope| {
        let _all_at_once = turn.lock();
        (0..PROBE_THREADS).try_for_each(|_| {
            let thread = std::thread::Builder::new().stack_size(64 << 10);
            thread.spawn_scoped(scope, || drop(turn.lock())).map(drop)
        })
    })
}
