//! Finding and ending every process under this one.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions};

/// A living process that this one started, or that one of those did.
#[derive(Clone, Debug)]
pub struct Descendant {
    pub pid: u32,
    /// Its command line, with spaces between the arguments.
    pub command: String,
}

/// Keeps a process whose parent has ended among our descendants, whatever group or session it has
/// moved to. Only Linux can.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
}

/// Parents come before their children.
pub fn descendants() -> Vec<Descendant> {
    let mut others = living();
    let mut found = Vec::<Descendant>::new();
    let (mut parent, mut searched) = (std::process::id(), 0);
    loop {
        let children = others.extract_if(.., |(_, its_parent)| *its_parent == parent);
        found.extend(children.map(|(pid, _)| Descendant { pid, command: command_of(pid) }));
        let Some(next) = found.get(searched) else { return found };
        (parent, searched) = (next.pid, searched + 1);
    }
}

/// Kills them all, and returns when they have ended.
pub fn kill_descendants() {
    // A process in uninterruptible sleep must not hold us for ever.
    let deadline = Instant::now() + Duration::from_secs(5);
    while let living = descendants()
        && !living.is_empty()
        && Instant::now() < deadline
    {
        for pid in living.iter().filter_map(|descendant| Pid::from_raw(descendant.pid as i32)) {
            rustix::process::kill_process(pid, Signal::KILL).ok();
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Also reaps them, so nothing else in this process may be waiting for a child.
pub fn end_descendants() {
    // With no child there is no descendant, which saves reading the process table.
    if reap() {
        kill_descendants();
        reap();
    }
}

/// Reaps the children that have ended, and says whether any is left.
fn reap() -> bool {
    loop {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// The pid and parent of every process that has not ended.
#[cfg(target_os = "linux")]
fn living() -> Vec<(u32, u32)> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let rows = entries.filter_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let (state, parent, threads) = (fields.next()?, fields.next()?.parse().ok()?, fields.nth(15)?);
        // A process whose first thread has ended shows as a zombie while its others run.
        (state != "Z" || threads != "1").then_some((pid, parent))
    });
    rows.collect()
}

#[cfg(target_os = "linux")]
fn command_of(pid: u32) -> String {
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').replace('\0', " ")
}

#[cfg(not(target_os = "linux"))]
fn living() -> Vec<(u32, u32)> {
    let (own, table) = ps(&["-axo", "pid=,ppid=,state="]);
    let rows = table.lines().filter_map(|line| {
        let mut fields = line.split_whitespace();
        let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        (pid != own && !fields.next()?.starts_with('Z')).then_some((pid, parent))
    });
    rows.collect()
}

#[cfg(not(target_os = "linux"))]
fn command_of(pid: u32) -> String {
    ps(&["-o", "command=", "-p", &pid.to_string()]).1.trim().to_owned()
}

/// The pid that `ps` had, and what it printed.
#[cfg(not(target_os = "linux"))]
fn ps(arguments: &[&str]) -> (u32, String) {
    let child = std::process::Command::new("ps").args(arguments).stdout(std::process::Stdio::piped()).spawn();
    let output = child.and_then(|child| Ok((child.id(), child.wait_with_output()?.stdout)));
    output.map_or((0, String::new()), |(pid, bytes)| (pid, String::from_utf8_lossy(&bytes).into_owned()))
}
