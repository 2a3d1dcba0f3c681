//! Sessions on disk. A file is a [`Record`], and then a line for each message since that was saved.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use sessim_world::World;
use sessim_world::fs::OpenOptions;

use super::record::Record;
use crate::model::Message;

pub(super) struct Store<'a> {
    world: &'a World,
    folder: PathBuf,
}

impl<'a> Store<'a> {
    pub fn of(world: &'a World) -> Self {
        Self { world, folder: Path::new(world.var("HOME").unwrap_or(".")).join(".acp-agent") }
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

    pub async fn save(&self, record: &Record) -> io::Result<()> {
        let path = self.path(&record.id);
        let draft = path.with_extension(format!("{}.new", self.world.id().pid));
        self.world.fs().write(&draft, serde_json::to_vec(record)?).await?;
        self.world.fs().rename(draft, path).await
    }

    pub async fn append(&self, id: &str, message: &Message) -> io::Result<()> {
        let file = self.world.fs().open(self.path(id), OpenOptions::Append(0o600)).await?;
        // The break comes first, so that a write that a kill tore cannot spoil this one.
        file.write_all(format!("\n{}", serde_json::to_string(message)?).as_bytes()).await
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
    let lines = bytes[values.byte_offset()..].split(|byte| *byte == b'\n');
    Rc::make_mut(&mut record.messages).extend(lines.filter_map(|line| serde_json::from_slice(line).ok()));
    Some(record)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_messages_follow_the_saved_ones_and_a_torn_one_is_lost_alone() {
        let saved = r#"{"format":1,"id":"s","cwd":"/","archived":false,"messages":[{"user":"one"}],
            "mode":"default","model":"large","fast":false}"#;
        let messages = |later: &str| parse(format!("{saved}{later}").as_bytes()).unwrap().messages;
        let [one, two] = ["one", "two"].map(|text| Message::User(text.into()));
        assert_eq!(*messages(""), std::slice::from_ref(&one));
        assert_eq!(*messages("\n{\"assistant\":\"to\n{\"user\":\"two\"}"), [one, two]);
    }
}
