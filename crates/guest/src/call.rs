//! What the shim may ask for, and what it is told.

use rustix::io::Errno;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

/// The number of a stream, listener, file, child or terminal. The standard streams are 0 to 2.
pub(crate) type Handle = u32;

#[derive(Deserialize)]
pub(crate) struct Request {
    /// With one, the guest goes on, and learns the outcome from a later `Next`.
    pub id: Option<u64>,
    pub actor: Option<String>,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Call {
    Control(Control),
    File(FileCall),
    Stream(StreamCall),
    Network(NetworkCall),
    Process(ProcessCall),
    Terminal(TerminalCall),
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case")]
pub(crate) enum Control {
    /// Waits for one event, or until this many milliseconds after the start.
    Next {
        until: Option<u64>,
    },
    Sleep {
        ms: u64,
    },
    Hostname,
    BootId,
    Close {
        handle: Handle,
    },
    Escape {
        what: String,
        place: Option<String>,
    },
}

/// Paths are absolute.
#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum FileCall {
    Open {
        path: PathBuf,
        flags: i32,
        /// Less the guest's umask, as every mode of something new is.
        mode: u32,
    },
    /// Without `at`, these two use and move the file's own position.
    ReadFile {
        file: Handle,
        size: usize,
        at: Option<u64>,
    },
    WriteFile {
        file: Handle,
        at: Option<u64>,
    },
    Sync {
        file: Handle,
    },
    Truncate {
        file: Handle,
        size: u64,
    },
    StatFile {
        file: Handle,
    },
    /// Gives the permissions and the contents, from either disk.
    ReadWhole {
        path: PathBuf,
    },
    Stat {
        path: PathBuf,
        follow: bool,
    },
    List {
        path: PathBuf,
    },
    MakeDir {
        path: PathBuf,
        mode: u32,
        is_recursive: bool,
    },
    Remove {
        path: PathBuf,
        is_folder: bool,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Symlink {
        target: PathBuf,
        path: PathBuf,
    },
    Link {
        from: PathBuf,
        to: PathBuf,
    },
    ReadLink {
        path: PathBuf,
    },
    RealPath {
        path: PathBuf,
    },
    SetMode {
        path: PathBuf,
        mode: u32,
    },
    SetTime {
        path: PathBuf,
        ms: u64,
    },
    Watch {
        path: PathBuf,
    },
    NextChange {
        watch: Handle,
    },
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case")]
pub(crate) enum StreamCall {
    Read {
        stream: Handle,
        size: usize,
    },
    Write {
        stream: Handle,
    },
    /// A write that does not wait. If it cannot finish now it gives true, and completes as the call `otherwise`.
    Offer {
        stream: Handle,
        otherwise: u64,
    },
    Shutdown {
        stream: Handle,
    },
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case")]
pub(crate) enum NetworkCall {
    Listen {
        port: u16,
    },
    Connect {
        port: u16,
    },
    /// This and `Dial` are for Unix sockets.
    Bind {
        path: PathBuf,
    },
    Dial {
        path: PathBuf,
    },
    Accept {
        listener: Handle,
    },
}

/// A signal is its name without `SIG`. With none, the call only asks whether the process is there.
#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case")]
pub(crate) enum ProcessCall {
    Spawn {
        launch: Launch,
    },
    /// Starts it, gives it the call's bytes, and waits for its output and its end.
    Run {
        launch: Launch,
        timeout: Option<u64>,
        /// How many bytes it may print.
        room: Option<usize>,
        signal: Option<String>,
    },
    Wait {
        child: Handle,
    },
    Signal {
        child: Handle,
        signal: Option<String>,
    },
    Kill {
        pid: i32,
        signal: Option<String>,
    },
    Trap {
        signal: String,
        on: bool,
    },
    Parent,
    /// The row of one process, or of all.
    Table {
        pid: Option<u32>,
    },
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "kebab-case")]
pub(crate) enum TerminalCall {
    OpenTerminal {
        launch: Launch,
        size: [u16; 2],
    },
    /// Gives the next output, or once there will be no more, the exit status.
    WatchTerminal {
        terminal: Handle,
    },
    Resize {
        terminal: Handle,
        size: [u16; 2],
    },
    /// Gives the columns and rows of the terminal that a standard stream leads to, and may set its mode.
    OwnTerminal {
        stream: usize,
        raw: Option<bool>,
    },
    Type {
        terminal: Handle,
    },
}

#[derive(Deserialize)]
pub(crate) struct Launch {
    pub file: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub stdio: Vec<Destination>,
    pub detached: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Destination {
    Ignore,
    /// Where this one of the guest's own standard streams leads.
    Stream(usize),
    Pipe,
    /// The channel of `fork`.
    Ipc,
    File(Handle),
}

#[derive(Default)]
pub(crate) struct Answer {
    pub value: Value,
    pub bytes: Vec<u8>,
}

impl Answer {
    pub fn of(value: impl Into<Value>) -> Self {
        Self { value: value.into(), bytes: Vec::new() }
    }

    pub fn bytes(bytes: Vec<u8>) -> Self {
        Self { value: Value::Null, bytes }
    }
}

pub(crate) enum Refusal {
    /// The guest is told, as the system would tell it.
    Error(io::Error),
    /// The simulator cannot do this. The text continues a sentence that starts with the guest.
    Escape(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Error(error)
    }
}

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Self {
        Self::Error(errno.into())
    }
}

pub(crate) type Outcome<T = Answer> = Result<T, Refusal>;

/// What a guest hears of when it has nothing to do.
pub(crate) enum Event {
    Done(u64, Outcome),
    Signal(String),
}
