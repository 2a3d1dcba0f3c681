//! Error numbers by name, as traces show them and scenarios ask for them.

use rustix::io::Errno;
use std::io;

pub(crate) const NAMES: &[(&str, Errno)] = &[
    ("E2BIG", Errno::TOOBIG),
    ("EACCES", Errno::ACCESS),
    ("EADDRINUSE", Errno::ADDRINUSE),
    ("EAGAIN", Errno::AGAIN),
    ("EBADF", Errno::BADF),
    ("ECONNREFUSED", Errno::CONNREFUSED),
    ("ECONNRESET", Errno::CONNRESET),
    ("EEXIST", Errno::EXIST),
    ("EINVAL", Errno::INVAL),
    ("EIO", Errno::IO),
    ("EISDIR", Errno::ISDIR),
    ("ELOOP", Errno::LOOP),
    ("EMFILE", Errno::MFILE),
    ("ENOENT", Errno::NOENT),
    ("ENOEXEC", Errno::NOEXEC),
    ("ENOMEM", Errno::NOMEM),
    ("ENOSPC", Errno::NOSPC),
    ("ENOTDIR", Errno::NOTDIR),
    ("ENOTEMPTY", Errno::NOTEMPTY),
    ("ENOTTY", Errno::NOTTY),
    ("EPERM", Errno::PERM),
    ("EPIPE", Errno::PIPE),
    ("EROFS", Errno::ROFS),
    ("ESRCH", Errno::SRCH),
    ("ETIMEDOUT", Errno::TIMEDOUT),
];

/// The name of the error in `result`, if there is one.
pub(crate) fn name_of<T>(result: &io::Result<T>) -> Option<String> {
    let error = result.as_ref().err()?;
    let known = NAMES.iter().find(|(_, errno)| match error.raw_os_error() {
        Some(number) => number == errno.raw_os_error(),
        None => error.kind() == errno.kind(),
    });
    Some(known.map_or_else(|| error.to_string(), |(name, _)| (*name).to_owned()))
}
