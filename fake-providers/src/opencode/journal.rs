//! The history on disk: one event a line, `{"format": 1, "type", "properties"}`.

use std::io;

use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::fs::{File, OpenOptions};

use super::settings::data_folder;
use crate::json::{is_torn, lines, text};

pub(super) struct Journal(File);

impl Journal {
    /// Opens the journal, and gives `restore` each event in it. A damaged line is skipped.
    ///
    /// It is beside the real database, never in it: the fake may be run in a home that the real one uses.
    pub async fn open(
        world: &World,
        ending: &str,
        mut restore: impl FnMut(&str, &Value),
    ) -> io::Result<Self> {
        let name = format!("{}.{ending}", world.var("OPENCODE_DB").unwrap_or("opencode.db"));
        let (fs, path) = (world.fs(), data_folder(world).join(name));
        let folder = path.parent().unwrap_or(world.current_dir());
        fs.make_dirs(folder).await?;
        let file = fs.open(&path, OpenOptions::Append(0o600)).await?;
        fs.sync_dir(folder).await?;

        let bytes = fs.read(&path).await?;
        for (number, event) in lines::<Value>(&bytes) {
            match event {
                Some(event) if event["format"] == 1 => restore(text(&event["type"]), &event["properties"]),
                _ => world.warn("skipped a damaged line of the history", json!({ "line": number })),
            }
        }
        if is_torn(&bytes) {
            file.write_all(b"\n").await?;
        }
        Ok(Self(file))
    }

    pub async fn append(&self, lines: &[u8]) -> io::Result<()> {
        self.0.write_all(lines).await?;
        self.0.sync().await
    }
}
