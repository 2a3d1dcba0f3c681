//! A thread's session directory: OpenCode's database, beside a store of our own.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sessim_world::World;

use super::message::{Message, Undelivered};
use crate::Store;

/// The store's tables. Each has one record, under the thread's id.
const THREAD: &str = "thread";
const QUEUE: &str = "queue";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ThreadRecord {
    pub thread: String,
    pub workspace: Option<String>,
    pub model: Option<String>,
    /// Seconds since 1970.
    pub created: u64,
}

/// A message in the queue's record.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry<M = Message> {
    #[serde(flatten)]
    pub message: M,
    /// It is never sent again, and stays only until the caller has heard so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undelivered: Option<Undelivered>,
}

pub(super) struct Directory {
    world: World,
    pub path: PathBuf,
    /// Its lock keeps a second proxy off the thread.
    store: Store,
}

impl Directory {
    pub async fn create(world: &World, root: &Path) -> Result<Self, String> {
        let path = root.join(format!("session-{:016x}", world.random()));
        let directory = Self::open(world, path).await?;
        let private = world.fs().set_mode(&directory.path, 0o700).await;
        private.map_err(|error| format!("cannot protect {}: {error}", directory.path.display()))?;
        Ok(directory)
    }

    /// Finds a thread's directory. OpenCode picks the id after the directory has its name.
    pub async fn find(world: &World, root: &Path, thread: &str) -> Result<(Self, ThreadRecord), String> {
        let list = async |folder: &Path| match world.fs().list_dir(folder).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed.map_err(|error| format!("cannot list {}: {error}", folder.display())),
        };
        let mut why = format!("no session directory for thread {thread} in {}", root.display());
        for name in list(root).await?.iter().filter(|name| name.starts_with("session-")) {
            match list(&root.join(name).join(THREAD)).await {
                Ok(records) if records.contains(&format!("{thread}.json")) => {
                    let directory = Self::open(world, root.join(name)).await?;
                    let record = directory.store.get(THREAD, thread).await.map_err(|error| error.message)?;
                    return Ok((directory, record.ok_or(why)?));
                }
                Ok(_) => {}
                // It may be the one, but must not stand in the way of the others.
                Err(error) => why = error,
            }
        }
        Err(why)
    }

    async fn open(world: &World, path: PathBuf) -> Result<Self, String> {
        let store = Store::open(world, path.clone()).await.map_err(|error| error.message)?;
        Ok(Self { world: world.clone(), path, store })
    }

    pub async fn discard(self) {
        if let Err(error) = self.world.fs().remove_all(&self.path).await {
            let fields = json!({ "path": self.path.display().to_string(), "error": error.to_string() });
            self.world.warn("left an unused session directory", fields);
        }
    }

    pub async fn save_thread(&self, record: &ThreadRecord) -> Result<(), String> {
        self.store.put(THREAD, &record.thread, record).await.map_err(|error| error.message)
    }

    pub async fn load_queue(&self, thread: &str) -> Result<Vec<Entry>, String> {
        Ok(self.store.get(QUEUE, thread).await.map_err(|error| error.message)?.unwrap_or_default())
    }

    pub async fn save_queue(&self, thread: &str, entries: &Vec<Entry<&Message>>) -> Result<(), String> {
        self.store.put(QUEUE, thread, entries).await.map_err(|error| error.message)
    }
}
