//! The process table, from Linux's `/proc`. Without it, lookups fail with `Unsupported`.

use super::shortage;
use crate::launcher;
use crate::process::{ProcessId, ProcessInfo};
use rustix::io::Errno;
use rustix::process::Pid;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fs, io};

const NAME_MAX: usize = 15;

/// In milliseconds since 1970. The kernel gives whole seconds, so processes agree on it until the clock is set.
static BOOTED: LazyLock<Option<u64>> = LazyLock::new(|| {
    let text = fs::read_to_string("/proc/stat").inspect_err(shortage::note).ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix("btime "))?.parse::<u64>().ok()? * 1000)
});

pub(super) fn boot() -> Option<crate::Boot> {
    let line = |path| Some(fs::read_to_string(path).inspect_err(shortage::note).ok()?.trim().to_owned());
    // Containers share the kernel's id, and each has pids of its own.
    let pids = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    let id = format!("{} {}", line("/proc/sys/kernel/random/boot_id")?, pids.display());
    Some(crate::Boot { id, machine: line("/etc/machine-id").filter(|id| !id.is_empty()), at: (*BOOTED)? })
}

/// What `/proc/PID/stat` says of a process, which may be a zombie.
pub(super) struct Row {
    pub id: ProcessId,
    name: String,
    state: u8,
    threads: u64,
    pub parent: u32,
    pub group: u32,
    session: u32,
    /// The foreground group of its terminal.
    pub foreground: Option<u32>,
    /// Whether `exec` has come far enough for its arguments and environment to be read.
    pub loaded: bool,
    /// A bit for each signal that it blocks, ignores or catches.
    handled: u64,
    /// Processor time in clock ticks: its own, and that of the children it has reaped.
    ticks: (u64, u64),
    /// A zombie's status, in the form `wait` gives.
    pub wait_status: i32,
}

impl Row {
    fn parse(pid: u32, stat: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(stat);
        // The name may hold spaces and brackets of its own.
        let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = rest.split_ascii_whitespace().collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        let started = (*BOOTED)? + field(22)? * 1000 / rustix::param::clock_ticks_per_second();
        Some(Self {
            id: ProcessId { pid, started },
            name: name.to_owned(),
            state: *fields.first()?.as_bytes().first()?,
            threads: field(20)?,
            parent: field(4)? as u32,
            group: field(5)? as u32,
            session: field(6)? as u32,
            foreground: field(8).filter(|group| *group > 0).map(|group| group as u32),
            loaded: field(26)? != 0,
            handled: field(32)? | field(33)? | field(34)?,
            ticks: (field(14)? + field(15)?, field(16)? + field(17)?),
            wait_status: field(52).unwrap_or(0) as i32,
        })
    }

    /// The main thread shows as a zombie while the others are still running.
    pub fn is_alive(&self) -> bool {
        !matches!(self.state, b'Z' | b'X') || self.threads > 1
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self.state, b'T' | b't')
    }

    pub fn handles(&self, signal: i32) -> bool {
        self.handled & (1 << (signal - 1)) != 0
    }

    pub fn info(self) -> ProcessInfo {
        let pid = self.id.pid;
        let argv = strings(pid, "cmdline").unwrap_or_default();
        let launcher = argv.get(2).filter(|_| argv[1] == launcher::FLAG);
        let mut name = self.name;
        // The kernel names what was run by descriptor after the descriptor's number.
        if name.parse::<u32>().is_ok() {
            let path = match launcher {
                Some(_) => fs::read_link(format!("/proc/{pid}/fd/{name}")).ok(),
                None => argv.first().map(Into::into),
            };
            if let Some(path) = path {
                name = file_name(path.to_string_lossy().trim_end_matches(" (deleted)")).to_owned();
                name.truncate(name.floor_char_boundary(NAME_MAX));
            }
        }
        let args = argv.iter().skip(if launcher.is_some() { 3 } else { 1 }).cloned().collect();
        ProcessInfo { id: self.id, parent: self.parent, group: self.group, session: self.session, name, args }
    }
}

pub(super) fn pid(number: u32) -> io::Result<Pid> {
    Ok(i32::try_from(number).ok().and_then(Pid::from_raw).ok_or(Errno::SRCH)?)
}

pub(super) fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

fn strings(pid: u32, file: &str) -> io::Result<Vec<String>> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).inspect_err(shortage::note)?;
    Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
}

pub(super) fn is_available() -> bool {
    BOOTED.is_some()
}

fn require() -> io::Result<()> {
    let missing = || io::Error::new(io::ErrorKind::Unsupported, "looking up processes needs Linux's /proc");
    is_available().then_some(()).ok_or_else(missing)
}

/// The process or zombie with this pid.
pub(super) fn row(pid: u32) -> io::Result<Option<Row>> {
    require()?;
    match fs::read(format!("/proc/{pid}/stat")).inspect_err(shortage::note) {
        Ok(bytes) => Ok(Row::parse(pid, &bytes)),
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::SRCH)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Exactly this process, alive or a zombie.
pub(super) fn find(id: ProcessId) -> Option<Row> {
    row(id.pid).ok()?.filter(|row| row.id == id)
}

pub(super) fn is_alive(id: ProcessId) -> bool {
    if is_available() {
        return find(id).is_some_and(|row| row.is_alive());
    }
    pid(id.pid).is_ok_and(|pid| rustix::process::test_kill_process(pid).is_ok())
}

/// Whoever has this pid now: ourselves, or a child not yet waited for. With no table, the start time is 0.
pub(super) fn identify(pid: u32) -> ProcessId {
    row(pid).ok().flatten().map_or(ProcessId { pid, started: 0 }, |row| row.id)
}

/// The living processes, in order of pid.
pub(super) fn rows() -> io::Result<Vec<Row>> {
    require()?;
    let pids = fs::read_dir("/proc")
        .inspect_err(shortage::note)?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let mut rows: Vec<Row> = pids.filter_map(|pid| row(pid).ok()?).filter(Row::is_alive).collect();
    rows.sort_by_key(|row| row.id);
    Ok(rows)
}

pub(super) fn variable(pid: u32, key: &str) -> io::Result<Option<String>> {
    row(pid)?.filter(Row::is_alive).ok_or(Errno::SRCH)?;
    Ok(strings(pid, "environ")?
        .iter()
        .find_map(|pair| Some(pair.strip_prefix(key)?.strip_prefix('=')?.into())))
}

/// One thread of a process.
pub struct Thread {
    pub id: u32,
    /// Whether it is running, or waits for a core or the disk.
    pub is_busy: bool,
    /// Its processor time in clock ticks. A main thread's includes that of reaped children.
    pub ticks: u64,
}

fn thread_ids(pid: u32) -> impl Iterator<Item = u32> {
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten();
    tasks.filter_map(|task| task.ok()?.file_name().to_str()?.parse().ok())
}

pub(super) fn threads(pid: u32) -> impl Iterator<Item = Thread> {
    thread_ids(pid).filter_map(move |id| {
        let row = Row::parse(id, &fs::read(format!("/proc/{pid}/task/{id}/stat")).ok()?)?;
        // Every thread's row repeats the children's time.
        let ticks = row.ticks.0 + if id == pid { row.ticks.1 } else { 0 };
        Some(Thread { id, is_busy: matches!(row.state, b'R' | b'D'), ticks })
    })
}

/// The kernel's list, which costs far less than [`rows`] but may miss a child while others end.
pub(super) fn children(pid: u32) -> Vec<u32> {
    let lists = thread_ids(pid).flat_map(|id| fs::read_to_string(format!("/proc/{pid}/task/{id}/children")));
    lists.collect::<String>().split_whitespace().flat_map(str::parse).collect()
}

/// Each living process and its parent's pid. With no table it asks `ps`, and start times are 0.
pub(super) fn parents() -> Vec<(ProcessId, u32)> {
    if cfg!(target_os = "linux") {
        return rows().unwrap_or_default().into_iter().map(|row| (row.id, row.parent)).collect();
    }
    let (own, listing) = ps(&["-axo", "pid=,ppid=,state="]).unwrap_or_default();
    let rows = listing.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        (pid != own && !fields.next()?.starts_with('Z')).then_some((ProcessId { pid, started: 0 }, parent))
    });
    rows.collect()
}

/// With spaces between the arguments.
pub(super) fn command_line(pid: u32) -> String {
    if cfg!(target_os = "linux") {
        return strings(pid, "cmdline").unwrap_or_default().join(" ").trim_end().to_owned();
    }
    ps(&["-o", "command=", "-p", &pid.to_string()]).unwrap_or_default().1.trim().to_owned()
}

/// The pid that `ps` had, and what it printed.
fn ps(arguments: &[&str]) -> io::Result<(u32, String)> {
    let child = Command::new("ps").args(arguments).stdout(Stdio::piped()).spawn()?;
    Ok((child.id(), String::from_utf8_lossy(&child.wait_with_output()?.stdout).into_owned()))
}

/// Marks this process and all its descendants as part of one run.
///
/// The tag is the limit on file locks, which Linux no longer enforces. Unlike a group, a parent,
/// a variable or a descriptor, it is still there after a program has made itself a daemon.
pub(super) fn wear_tag(_tag: u64) {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        // Under a lower hard limit it stays untagged, and is found only through its parent.
        let _ = setrlimit(Resource::Locks, Rlimit { current: Some(_tag), ..getrlimit(Resource::Locks) });
    }
}

pub(super) fn wears_tag(pid: u32, tag: u64) -> bool {
    let limits =
        fs::read_to_string(format!("/proc/{pid}/limits")).inspect_err(shortage::note).unwrap_or_default();
    let worn = limits.lines().find_map(|line| line.strip_prefix("Max file locks")?.split_whitespace().next());
    worn.and_then(|worn| worn.parse().ok()) == Some(tag)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn a_name_cannot_pass_for_the_fields_after_it() {
        let rest = format!(") R (b) S 5 6 7 0 -1 0 0 0 0 0 1 2 30 40 20 0 1{}", " 0".repeat(32));
        let row = super::Row::parse(9, &[b"9 (\xff", rest.as_bytes()].concat()).unwrap();
        assert_eq!((&*row.name, row.state, row.parent, row.ticks), ("\u{fffd}) R (b", b'S', 5, (3, 70)));
    }
}
