//! The operations that a test can hold or fail, and what it may decide at each.

use crate::LocalFuture;
use crate::trace::Label;
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

macro_rules! ops {
    ($($variant:ident $name:literal $target:literal,)*) => {
        /// A kind of operation that can be held or failed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Op { $(#[doc = $target] #[serde(rename = $name)] $variant,)* }

        impl Op {
            /// Every kind.
            pub const ALL: &[Op] = &[$(Op::$variant,)*];

            /// Its name in scenarios.
            pub fn name(self) -> &'static str {
                match self { $(Op::$variant => $name,)* }
            }

            /// What it does, and what its target is.
            pub fn summary(self) -> &'static str {
                match self { $(Op::$variant => $target,)* }
            }
        }
    };
}

ops! {
    Spawn "spawn" "Starts a process. The target is the executable's name.",
    Signal "signal" "Signals a process or group. The target is the signal's name.",
    ProcessRead "process-read" "Looks up one process. The target is its pid.",
    ProcessEnv "process-env" "Reads a variable of another process. The target is the variable.",
    ProcessList "process-list" "Lists the processes.",
    PipeRead "pipe-read" "Reads a pipe. The target is like `proxy.stdout`.",
    PipeWrite "pipe-write" "Writes a pipe. The target is like `proxy.stdin`.",
    PtyWrite "pty-write" "Types into a pty. The target is its id.",
    PtyRead "pty-read" "Reads a pty's output. The target is its id.",
    FileOpen "file-open" "Opens or creates a file. The target is its path.",
    FileRead "file-read" "Reads a file. The target is its path.",
    FileWrite "file-write" "Writes a file. The target is its path.",
    FileSync "file-sync" "Flushes a file or folder to disk. The target is its path.",
    Rename "rename" "Renames, or exchanges two names. The target is the new path.",
    Remove "remove" "Removes a file or folder. The target is its path.",
    Link "link" "Makes a hard or symbolic link. The target is the new path.",
    MakeDir "make-dir" "Makes a folder. The target is its path.",
    ListDir "list-dir" "Lists a folder. The target is its path.",
    Stat "stat" "Reads metadata or resolves a link. The target is the path.",
    SetMode "set-mode" "Changes permissions. The target is the path.",
    SetTime "set-time" "Sets when a file last changed. The target is the path.",
    TcpConnect "tcp-connect" "Connects. The target is the server's address.",
    TcpRead "tcp-read" "Reads a connection. The target is the server's address.",
    TcpWrite "tcp-write" "Writes a connection. The target is the server's address.",
}

/// Which side of an operation a [`Point`] is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// Nothing has happened yet.
    Before,
    /// It succeeded and is in the trace; the program does not know yet. On a stream the result is
    /// returned first, and a hold parks the next use of that stream.
    After,
}

/// A process about to perform, or just done with, an operation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Point<'a> {
    /// Before or after.
    pub side: Side,
    /// The operation.
    pub op: Op,
    /// What it acts on; see [`Op::summary`].
    pub target: &'a str,
    /// The bytes that a read or write of a stream moved. 0 before it.
    pub size: usize,
    /// Who performs it.
    pub process: &'a Arc<Label>,
    /// On whose behalf.
    pub actor: Option<&'a str>,
}

/// How an operation goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Verdict {
    /// As usual.
    Proceed,
    /// With this error number. After an operation, it happened all the same.
    Fail(i32),
    /// Moving at most this many bytes of a stream.
    AtMost(usize),
}

impl Verdict {
    /// Failure with the error called `name`, such as `ENOSPC`.
    pub fn error(name: &str) -> Option<Self> {
        let found = crate::errno::NAMES.iter().find(|(known, _)| *known == name);
        found.map(|(_, errno)| Self::Fail(errno.raw_os_error()))
    }

    /// The names that [`Verdict::error`] knows.
    pub fn error_names() -> impl Iterator<Item = &'static str> {
        crate::errno::NAMES.iter().map(|(name, _)| *name)
    }

    /// The most bytes that may move.
    pub(crate) fn allowance(self) -> io::Result<usize> {
        match self {
            Self::Proceed => Ok(usize::MAX),
            Self::Fail(number) => Err(io::Error::from_raw_os_error(number)),
            Self::AtMost(size) => Ok(size.max(1)),
        }
    }
}

/// An observer's answer at a [`Point`].
pub enum Decision {
    /// Go on at once.
    Now(Verdict),
    /// Park the task, and it alone, until this resolves.
    Later(LocalFuture<Verdict>),
}
