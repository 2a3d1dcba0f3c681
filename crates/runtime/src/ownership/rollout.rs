//! Finding and reading rollouts, the files in which Codex keeps its threads.

use super::lease::Lease;
use crate::text::without_bom;
use serde_json::Value;
use sessim_world::World;
use sessim_world::fs::OpenOptions;
use std::collections::BTreeMap;
use std::io;

/// The header holds Codex's whole system prompt, about 20 KB.
const HEADER_MAX: usize = 1024 * 1024;
/// How much of a rollout's end is read to learn whether a turn runs.
const TAIL_SIZE: u64 = 64 * 1024;

/// The thread's files under `sessions/YYYY/MM/DD` in `account`, oldest first.
async fn files_of(world: &World, account: &str, thread: &str) -> io::Result<Vec<String>> {
    let (mut folders, mut files) = (vec![(format!("{account}/sessions"), 0)], Vec::new());
    while let Some((folder, depth)) = folders.pop() {
        for name in empty_if_absent(world.fs().list_dir(&folder).await)? {
            let path = format!("{folder}/{name}");
            if depth < 3 {
                folders.push((path, depth + 1));
            } else if is_named_for(&name, thread) {
                // The time in a name is local and in whole seconds, so it cannot order backtracks.
                let follows_backtrack = name.contains('_');
                let modified = if follows_backtrack && !name.ends_with(".zst") {
                    empty_if_absent(world.fs().metadata(&path).await.map(|found| found.modified))?
                } else {
                    0
                };
                files.push((follows_backtrack, modified, path));
            }
        }
    }
    files.sort();
    Ok(files.into_iter().map(|(.., path)| path).collect())
}

/// `rollout-*-THREAD.jsonl`. After a backtrack Codex goes on in `rollout-*-THREAD_ID.jsonl`, and it
/// adds `.zst` to a file that it compresses.
fn is_named_for(name: &str, thread: &str) -> bool {
    let stem =
        name.strip_prefix("rollout-").and_then(|rest| rest.trim_end_matches(".zst").strip_suffix(".jsonl"));
    stem.and_then(|stem| stem.split('_').next()?.strip_suffix(thread)).is_some_and(|time| time.ends_with('-'))
}

/// The path of the thread's newest rollout whose header agrees. A compressed one is taken on its name.
pub(super) async fn find(world: &World, account: &str, thread: &str) -> io::Result<Option<String>> {
    for path in files_of(world, account, thread).await?.into_iter().rev() {
        if path.ends_with(".zst") || header_names(world, &path, thread).await? {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// How far each of a thread's rollouts had been written at one time.
pub(super) struct Bookmark<'a> {
    world: &'a World,
    account: &'a str,
    thread: &'a str,
    sizes: BTreeMap<String, u64>,
}

impl<'a> Bookmark<'a> {
    pub(super) async fn place(world: &'a World, account: &'a str, thread: &'a str) -> io::Result<Self> {
        let mut sizes = BTreeMap::new();
        for path in files_of(world, account, thread).await? {
            let size = empty_if_absent(world.fs().metadata(&path).await.map(|found| found.size))?;
            sizes.insert(path, size);
        }
        Ok(Self { world, account, thread, sizes })
    }

    /// Whether the user's message `text` has been recorded since.
    pub(super) async fn is_followed_by(&self, text: &str) -> bool {
        let files = files_of(self.world, self.account, self.thread).await.unwrap_or_default();
        for path in files.iter().filter(|path| !path.ends_with(".zst")) {
            let prompts = prompts_from(self.world, path, self.sizes.get(path).copied().unwrap_or(0)).await;
            // A new file may begin with a copy of the conversation so far.
            let old = if self.sizes.contains_key(path) { 0 } else { prompts.len().saturating_sub(1) };
            if prompts[old..].iter().any(|recorded| recorded.trim() == text) {
                return true;
            }
        }
        false
    }
}

/// Whether the rollout shows that the thread's last turn is over.
pub(super) async fn shows_rest(world: &World, lease: &Lease) -> io::Result<bool> {
    Ok(last_turn_event(world, lease).await?.is_some_and(|event| event["payload"]["type"] != "task_started"))
}

/// Whether it ends in a turn that the lease's owner began. An earlier owner that died may have left one too.
pub(super) async fn shows_open_turn(world: &World, lease: &Lease) -> io::Result<bool> {
    let start =
        last_turn_event(world, lease).await?.filter(|event| event["payload"]["type"] == "task_started");
    let began = start.and_then(|event| event["timestamp"].as_str()?.parse::<jiff::Timestamp>().ok());
    // An owner that was launched gets no input before its proof, so a turn of its first instant is not its own.
    let earliest = lease.identity().map(|owner| owner.started as i64 + i64::from(!lease.is_adopted()));
    Ok(began.zip(earliest).is_some_and(|(began, earliest)| began.as_millisecond() >= earliest))
}

/// The latest record of a turn's start or end.
async fn last_turn_event(world: &World, lease: &Lease) -> io::Result<Option<Value>> {
    let Some(path) = of(world, lease).await? else { return Ok(None) };
    let start = world.fs().metadata(&path).await?.size.saturating_sub(TAIL_SIZE);
    let tail = read(world, &path, start, usize::MAX).await?;
    let is_of_a_turn = |record: &Value| {
        record["type"] == "event_msg"
            && matches!(
                record["payload"]["type"].as_str(),
                Some("task_started" | "task_complete" | "turn_aborted")
            )
    };
    Ok(records(&tail).filter(is_of_a_turn).last())
}

/// The rollout of the lease's thread, if it has one.
pub(super) async fn of(world: &World, lease: &Lease) -> io::Result<Option<String>> {
    let Some(thread) = lease.thread() else { return Ok(None) };
    find(world, &lease.home.account, thread).await
}

/// For callers that look again: what cannot be read is not there yet.
pub(super) async fn glimpse(world: &World, account: &str, thread: &str) -> Option<String> {
    find(world, account, thread).await.unwrap_or_default()
}

fn empty_if_absent<T: Default>(result: io::Result<T>) -> io::Result<T> {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => Ok(T::default()),
        other => other,
    }
}

async fn header_names(world: &World, path: &str, thread: &str) -> io::Result<bool> {
    let start = empty_if_absent(read(world, path, 0, HEADER_MAX).await)?;
    let header = records(without_bom(&start)).next();
    Ok(header.is_some_and(|header| header["type"] == "session_meta" && header["payload"]["id"] == thread))
}

/// The texts of the user's messages that were recorded from byte `offset` on.
async fn prompts_from(world: &World, path: &str, offset: u64) -> Vec<String> {
    let tail = read(world, path, offset, usize::MAX).await.unwrap_or_default();
    let from_user = records(&tail)
        .filter(|record| record["type"] == "response_item" && record["payload"]["role"] == "user");
    from_user
        .filter_map(|record| Some(record["payload"]["content"][0]["text"].as_str()?.to_owned()))
        .collect()
}

async fn read(world: &World, path: &str, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
    world.fs().open(path, OpenOptions::Read).await?.read_at(offset, limit).await
}

fn records(bytes: &[u8]) -> impl Iterator<Item = Value> {
    bytes.split(|byte| *byte == b'\n').filter_map(|line| crate::json::parse_json(line).ok())
}
