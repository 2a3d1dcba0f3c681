//! The history on disk: one event a line, `{"format": 1, "type", "properties"}`.

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::fs::{File, OpenOptions};

use super::store::Store;
use crate::json::{is_torn, lines, text};

pub(super) struct Journal(File);

impl Journal {
    /// Opens the journal and reads it back. A damaged line is skipped.
    pub async fn open(world: &World) -> io::Result<(Self, Store)> {
        let (fs, path) = (world.fs(), path(world));
        let folder = path.parent().unwrap_or(world.current_dir());
        fs.make_dirs(folder).await?;
        let file = fs.open(&path, OpenOptions::Append(0o600)).await?;
        fs.sync_dir(folder).await?;

        let bytes = fs.read(&path).await?;
        let mut store = Store::default();
        for (number, event) in lines::<Value>(&bytes) {
            match event {
                Some(event) if event["format"] == 1 => {
                    store.apply(text(&event["type"]), &event["properties"]);
                }
                _ => world.warn("skipped a damaged line of the history", json!({ "line": number })),
            }
        }
        if is_torn(&bytes) {
            file.write_all(b"\n").await?;
        }
        Ok((Self(file), store))
    }

    pub async fn append(&self, lines: &[u8]) -> io::Result<()> {
        self.0.write_all(lines).await?;
        self.0.sync().await
    }
}

/// Beside the real database, never in it: the fake may be run in a home that the real one uses.
fn path(world: &World) -> PathBuf {
    let data = match (world.var("XDG_DATA_HOME"), world.var("HOME")) {
        (Some(data), _) => PathBuf::from(data),
        (None, home) => PathBuf::from(home.unwrap_or_default()).join(".local/share"),
    };
    let name = format!("{}.fake.jsonl", world.var("OPENCODE_DB").unwrap_or("opencode.db"));
    world.current_dir().join(data).join("opencode").join(name)
}
