//! Sessions on disk. A file is a [`Record`], then a line for each later message.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use sessim_world::World;
use sessim_world::fs::{Metadata, OpenOptions};

use super::record::Record;
use crate::json;

pub(super) struct Store<'a> {
    world: &'a World,
    folder: PathBuf,
    /// The file of each session that this process has saved.
    written: BTreeMap<String, Written>,
}

/// A file as this process left it.
struct Written {
    file: Metadata,
    messages: usize,
}

impl<'a> Store<'a> {
    pub fn of(world: &'a World) -> Self {
        let folder = Path::new(world.var("HOME").unwrap_or(".")).join(".acp-agent");
        Self { world, folder, written: BTreeMap::new() }
    }

    /// A damaged file or line is skipped.
    pub async fn load(&self) -> io::Result<Vec<Record>> {
        let fs = self.world.fs();
        fs.make_dirs(&self.folder).await?;
        let mut records = Vec::new();
        for name in fs.list_dir(&self.folder).await?.iter().filter(|name| name.ends_with(".json")) {
            records.extend(parse(&fs.read(self.folder.join(name)).await.unwrap_or_default()));
        }
        Ok(records)
    }

    pub async fn save(&mut self, record: &Record) -> io::Result<()> {
        let (fs, path) = (self.world.fs(), self.path(&record.id));
        let draft = path.with_extension(format!("{}.new", self.world.id().pid));
        fs.open(&draft, OpenOptions::Replace(0o600)).await?.write_all(&serde_json::to_vec(record)?).await?;
        self.note(record, fs.metadata(&draft).await?);
        fs.rename(draft, path).await
    }

    /// Appends the messages that the file lacks. If another process has changed or removed the file,
    /// replaces it with this process's copy: the last writer wins.
    pub async fn catch_up(&mut self, record: &Record) -> io::Result<()> {
        let file = self.world.fs().open(self.path(&record.id), OpenOptions::Append(0o600)).await?;
        let found = file.metadata()?;
        let Some(written) = self.written.get(&record.id).filter(|written| written.file == found) else {
            return self.save(record).await;
        };
        for message in &record.messages[written.messages..] {
            file.write_all(format!("\n{}", serde_json::to_string(message)?).as_bytes()).await?;
        }
        self.note(record, file.metadata()?);
        Ok(())
    }

    fn note(&mut self, record: &Record, file: Metadata) {
        self.written.insert(record.id.clone(), Written { file, messages: record.messages.len() });
    }

    pub async fn delete(&self, id: &str) -> io::Result<()> {
        self.world.fs().remove_file(self.path(id)).await
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }
}

fn parse(bytes: &[u8]) -> Option<Record> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<Record>();
    let mut record = values.next()?.ok()?;
    let later = json::lines(&bytes[values.byte_offset()..]).filter_map(|(_, message)| message);
    Rc::make_mut(&mut record.messages).extend(later);
    Some(record)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Message;

    #[test]
    fn a_torn_message_is_lost_alone() {
        let saved = r#"{"format":2,"id":"s","cwd":"/","archived":false,"messages":[{"user":"one"}],
            "mode":"default","model":"large","fast":false}"#;
        let messages = |file: &str| parse(file.as_bytes()).unwrap().messages;
        let [one, two] = ["one", "two"].map(|text| Message::User(text.into()));
        assert_eq!(*messages(saved), std::slice::from_ref(&one));
        let longer = [saved, r#"{"assistant":"to"#, r#"{"user":"two"}"#].join("\n");
        assert_eq!(*messages(&longer), [one, two]);
    }
}
