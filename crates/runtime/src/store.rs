//! The durable store: one JSON file a record, at `TABLE/KEY.json`, replaced atomically.

use super::{Error, Result};
use crate::files::unless_absent;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sessim_world::World;
use sessim_world::fs::{File, OpenOptions};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tokio::sync::Mutex;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    record: T,
}

pub(crate) struct Store {
    world: World,
    directory: PathBuf,
    durable_tables: RefCell<BTreeSet<String>>,
    /// The tables in which nothing is left unflushed by an earlier process.
    flushed_tables: RefCell<BTreeSet<String>>,
    /// Writes of one record share a temporary name, and must land in the order they were asked for.
    writing: RefCell<BTreeMap<PathBuf, Rc<Mutex<()>>>>,
    /// On the file `lock`, and on the directory too, since someone may delete that file.
    _locks: [File; 2],
}

fn failure(action: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new("store", format!("cannot {action} {}: {cause}", path.display()))
}

impl Store {
    /// Fails if another process has the store open. The kernel drops that lock when its holder dies.
    pub async fn open(world: &World, directory: PathBuf) -> Result<Self> {
        let lock = async {
            world.fs().make_dirs(&directory).await?;
            let lock = world.fs().open(directory.join("lock"), OpenOptions::Append(0o600)).await?;
            let folder = world.fs().open(&directory, OpenOptions::Read).await?;
            // NFS locks only files that are open for writing.
            let is_ours = lock.try_lock()? && folder.try_lock().unwrap_or(true);
            if is_ours { Ok([lock, folder]) } else { Err(io::Error::other("another runtime is using it")) }
        };
        let _locks = lock.await.map_err(|error| failure("open", &directory, error))?;
        Ok(Self {
            world: world.clone(),
            directory,
            durable_tables: RefCell::default(),
            flushed_tables: RefCell::default(),
            writing: RefCell::default(),
            _locks,
        })
    }

    /// What an earlier process left is made durable first, or a power loss could take back what we say of it.
    pub async fn get<T: DeserializeOwned>(&self, table: &str, key: &str) -> Result<Option<T>> {
        let path = self.path(table, key);
        let read = unless_absent(self.world.fs().read(&path).await);
        let Some(bytes) = read.map_err(|error| failure("read", &path, error))? else { return Ok(None) };
        if !self.flushed_tables.borrow().contains(table) {
            self.flush(table).await.map_err(|error| failure("flush", &path, error))?;
        }
        let unreadable = |error: serde_json::Error| failure("read", &path, error);
        let envelope: Envelope<serde_json::Value> = serde_json::from_slice(&bytes).map_err(unreadable)?;
        if envelope.format != FORMAT {
            return Err(failure(
                "read",
                &path,
                format!("it has format {}, and this version reads {FORMAT}", envelope.format),
            ));
        }
        T::deserialize(envelope.record).map(Some).map_err(unreadable)
    }

    /// On success the record survives a power loss. On failure it is wholly old or wholly new.
    pub async fn put<T: Serialize>(&self, table: &str, key: &str, record: &T) -> Result<()> {
        let path = self.path(table, key);
        let bytes = serde_json::to_vec(&Envelope { format: FORMAT, record })
            .map_err(|error| failure("write", &path, error))?;
        let turn = self.writing.borrow_mut().entry(path.clone()).or_default().clone();
        let _turn = turn.lock().await;
        self.replace(table, &path, &bytes).await.map_err(|error| failure("write", &path, error))
    }

    pub async fn keys(&self, table: &str) -> Result<Vec<String>> {
        let folder = self.directory.join(table);
        let listed = unless_absent(self.world.fs().list_dir(&folder).await);
        let names = listed.map_err(|error| failure("list", &folder, error))?.unwrap_or_default();
        Ok(names.iter().filter_map(|name| decode(name.strip_suffix(".json")?)).collect())
    }

    async fn replace(&self, table: &str, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let (fs, folder) = (self.world.fs(), self.directory.join(table));
        if !self.durable_tables.borrow().contains(table) {
            fs.make_dirs(&folder).await?;
            // The table, the store and the runtime directory may all be new names.
            for parent in self.directory.ancestors().take(3) {
                fs.sync_dir(parent).await?;
            }
            self.durable_tables.borrow_mut().insert(table.to_owned());
        }
        let temporary = path.with_extension("tmp");
        let file = fs.open(&temporary, OpenOptions::Replace(0o600)).await?;
        file.write_all(bytes).await?;
        file.sync().await?;
        fs.rename(&temporary, path).await?;
        self.flush(table).await
    }

    async fn flush(&self, table: &str) -> io::Result<()> {
        self.world.fs().sync_dir(self.directory.join(table)).await?;
        self.flushed_tables.borrow_mut().insert(table.to_owned());
        Ok(())
    }

    fn path(&self, table: &str, key: &str) -> PathBuf {
        self.directory.join(table).join(encode(key) + ".json")
    }
}

/// One short key for a name and an id of any length.
pub(crate) fn digest_key(name: &str, id: &str) -> String {
    use sha2::{Digest, Sha256};
    format!("{:x}", Sha256::digest(serde_json::json!([name, id]).to_string()))
}

/// Keys are the caller's text, so anything that could mean something in a path is escaped.
fn encode(key: &str) -> String {
    key.bytes().fold(String::new(), |mut name, byte| {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_') {
            name.push(byte.into());
        } else {
            let _ = write!(name, "%{byte:02x}");
        }
        name
    })
}

fn decode(name: &str) -> Option<String> {
    let mut parts = name.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_key_is_one_plain_file_name() {
        for key in ["s-1", "../up", "a/b.json", "é %41", ""] {
            assert!(!encode(key).contains(['/', '.']), "{key}");
            assert_eq!(decode(&encode(key)).as_deref(), Some(key));
        }
    }
}
