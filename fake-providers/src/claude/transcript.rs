//! The session file: `~/.claude/projects/<cwd with dashes>/<session>.jsonl`.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sessim_world::World;
use sessim_world::fs::OpenOptions;

use super::options::Options;
use crate::json::{is_torn, lines, texts};
use crate::model::Message;

pub(super) struct Transcript {
    world: World,
    pub session_id: String,
    /// `None` under `--no-session-persistence`, and for a file that the real program wrote.
    path: Option<PathBuf>,
    version: String,
    parent: Value,
    /// Written before the next record: a forked history, or the end of a torn line.
    preamble: Vec<u8>,
}

impl Transcript {
    /// Gives the history too. The inner error is the id of a session that cannot be resumed.
    pub async fn open(
        world: &World,
        options: &Options,
        version: &str,
        pruned: bool,
    ) -> io::Result<Result<(Self, Vec<Message>), String>> {
        let folder = project_folder(world);
        let path_of = |id: &str| folder.join(format!("{id}.jsonl"));
        let earlier = match &options.resume {
            None if options.continues => latest(world, &folder).await,
            named => named.clone(),
        };
        let mut stored = Vec::new();
        if let Some(id) = &earlier {
            match world.fs().read(path_of(id)).await {
                Ok(bytes) if !pruned && !id.contains('/') => stored = bytes,
                _ => return Ok(Err(id.clone())),
            }
        }
        let records: Vec<Value> = lines(&stored).filter_map(|(_, record)| record).collect();

        let resumed = earlier.filter(|_| !options.forks);
        let is_torn = is_torn(&stored);
        let persists = options.persists && !(resumed.is_some() && is_real_transcript(&stored));
        let mut preamble = if resumed.is_some() { Vec::new() } else { stored };
        preamble.extend(is_torn.then_some(b'\n'));
        let session_id = match (resumed, &options.session_id) {
            (Some(id), _) => id,
            (None, Some(id)) if id.len() != 36 || !id.chars().all(|c| c == '-' || c.is_ascii_hexdigit()) => {
                return Err(io::Error::other("Error: Invalid session ID. Must be a valid UUID."));
            }
            (None, Some(id)) if world.fs().metadata(path_of(id)).await.is_ok() => {
                return Err(io::Error::other(format!("Error: Session ID {id} is already in use.")));
            }
            (None, id) => id.clone().unwrap_or_else(|| world.uuid()),
        };
        let transcript = Self {
            world: world.clone(),
            path: persists.then(|| path_of(&session_id)),
            session_id,
            version: version.to_owned(),
            parent: records.last().map_or(Value::Null, |record| record["uuid"].clone()),
            preamble,
        };
        Ok(Ok((transcript, records.iter().filter_map(remembered).collect())))
    }

    /// Stores a `user` or `assistant` message.
    pub async fn append(&mut self, message: Value) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let now = jiff::Timestamp::from_millisecond(self.world.unix_ms() as i64).unwrap_or_default();
        let record = json!({
            "parentUuid": std::mem::replace(&mut self.parent, message["uuid"].clone()),
            "isSidechain": false,
            "type": message["type"],
            "message": message["message"],
            "uuid": message["uuid"],
            "timestamp": format!("{now:.3}"),
            "userType": "external",
            "cwd": self.world.current_dir().to_string_lossy(),
            "sessionId": self.session_id,
            "version": self.version,
        });
        let mut bytes = std::mem::take(&mut self.preamble);
        bytes.extend(format!("{record}\n").into_bytes());
        self.world.fs().make_dirs(project_folder(&self.world)).await?;
        self.world.fs().open(path, OpenOptions::Append(0o600)).await?.write_all(&bytes).await
    }
}

/// Whether the real Claude Code wrote the last of these records: it has other keys than ours.
pub fn is_real_transcript(bytes: &[u8]) -> bool {
    const OURS: &str = "parentUuid isSidechain type message uuid timestamp userType cwd sessionId version";
    let last = lines::<Map<String, Value>>(bytes).filter_map(|(_, record)| record).last();
    last.is_some_and(|record| !record.keys().eq(OURS.split(' ')))
}

fn project_folder(world: &World) -> PathBuf {
    let home = || Path::new(world.var("HOME").unwrap_or(".")).join(".claude");
    let project = world.current_dir().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    world.var("CLAUDE_CONFIG_DIR").map_or_else(home, PathBuf::from).join("projects").join(project)
}

async fn latest(world: &World, folder: &Path) -> Option<String> {
    let mut latest = None;
    for name in world.fs().list_dir(folder).await.ok()? {
        if let (Some(id), Ok(file)) =
            (name.strip_suffix(".jsonl"), world.fs().metadata(folder.join(&name)).await)
        {
            latest = latest.max(Some((file.modified, id.to_owned())));
        }
    }
    latest.map(|(_, id)| id)
}

/// What the model is told of a record. Tool calls are left out.
fn remembered(record: &Value) -> Option<Message> {
    let text = Some(texts(&record["message"]["content"]).concat()).filter(|text| !text.is_empty())?;
    match record["type"].as_str()? {
        "user" => Some(Message::User(text)),
        "assistant" => Some(Message::Assistant(text)),
        _ => None,
    }
}
