//! Finding and reading rollouts, the files in which Codex keeps its threads.

use super::lease::Lease;
use crate::text::without_bom;
use serde_json::Value;
use sessim_world::World;
use sessim_world::fs::OpenOptions;
use std::io;

/// The header holds Codex's whole system prompt, about 20 KB.
const HEADER_MAX: usize = 1024 * 1024;

/// The path of `sessions/YYYY/MM/DD/rollout-*-<thread>.jsonl` in `account`, if its header agrees.
pub(super) async fn find(world: &World, account: &str, thread: &str) -> io::Result<Option<String>> {
    let ending = format!("-{thread}.jsonl");
    // A stack of sorted names, so the newest day is tried first.
    let mut folders = vec![(format!("{account}/sessions"), 0)];
    while let Some((folder, depth)) = folders.pop() {
        for name in empty_if_absent(world.fs().list_dir(&folder).await)? {
            let path = format!("{folder}/{name}");
            if depth < 3 {
                folders.push((path, depth + 1));
            } else if name.starts_with("rollout-")
                && name.ends_with(&ending)
                && header_names(world, &path, thread).await?
            {
                return Ok(Some(path));
            }
        }
    }
    Ok(None)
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
pub(super) async fn prompts_from(world: &World, path: &str, offset: u64) -> Vec<String> {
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
