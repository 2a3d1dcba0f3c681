//! The session file: `~/.claude/projects/<cwd with dashes>/<session>.jsonl`.
//!
//! Each record names the one before it. Two launches that resume a session at once both go on from the
//! same record, so the file forks, and a later launch sees only the branch that was written to last.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sessim_world::World;
use sessim_world::fs::OpenOptions;

use super::command_line::is_uuid;
use super::messages::for_model;
use super::settings::config_folder;
use crate::flags::Flags;
use crate::json::{is_torn, lines};
use crate::model::Message;

const TITLE: &str = "custom-title";

pub(super) struct Transcript {
    world: World,
    pub session_id: String,
    cwd: PathBuf,
    /// What an earlier launch named the session.
    pub title: Option<String>,
    /// False under `--no-session-persistence`, and for a file that the real program wrote.
    persists: bool,
    version: String,
    parent: Value,
    /// Written before the next record: a forked history, or the end of a torn line.
    preamble: Vec<u8>,
}

/// Why a launch cannot have the session that it asked for.
pub(super) enum Unopened {
    /// With its id.
    Missing(String),
    /// In words that also go into a result.
    Unresumable(String),
    InUse(String),
}

impl Transcript {
    /// Gives the history too.
    pub async fn open(
        world: &World,
        flags: &Flags,
        version: &str,
        pruned: bool,
    ) -> Result<(Self, Vec<Message>), Unopened> {
        let earlier = earlier_session(world, flags, pruned).await?;
        let mut stored = Vec::new();
        if let Some(id) = &earlier {
            let read =
                world.fs().read(path_of(world, world.current_dir(), id)).await.ok().filter(|_| !pruned);
            stored = read.ok_or_else(|| Unopened::Missing(id.clone()))?;
        }
        let is_linked = |record: &Value| record["uuid"].is_string() && record["isSidechain"] != true;
        let mut records = Vec::from_iter(lines(&stored).filter_map(|(_, record)| record).filter(is_linked));
        if let Some(last) = flags.value("--resume-session-at") {
            let missing = || Unopened::Unresumable(format!("No message found with message.uuid of: {last}"));
            let length =
                branch(&records).iter().find(|at| records[**at]["uuid"] == last).ok_or_else(missing)? + 1;
            records.truncate(length);
        }

        let resumed = earlier.filter(|_| !flags.has("--fork-session"));
        let is_foreign = resumed.is_some() && is_real_transcript(&stored);
        let (is_torn, title) = (is_torn(&stored), title_in(&stored));
        let mut preamble = if resumed.is_some() { Vec::new() } else { stored };
        preamble.extend(is_torn.then_some(b'\n'));
        let session_id = match (resumed, flags.value("--session-id")) {
            (Some(id), _) => id,
            (None, Some(id))
                if world.fs().metadata(path_of(world, world.current_dir(), id)).await.is_ok() =>
            {
                return Err(Unopened::InUse(id.to_owned()));
            }
            (None, id) => id.map_or_else(|| world.uuid(), str::to_owned),
        };
        let transcript = Self {
            world: world.clone(),
            persists: !flags.has("--no-session-persistence") && !is_foreign,
            session_id,
            cwd: world.current_dir().to_owned(),
            title,
            version: version.to_owned(),
            parent: records.last().map_or(Value::Null, |record| record["uuid"].clone()),
            preamble,
        };
        Ok((transcript, branch(&records).iter().flat_map(|at| for_model(&records[*at])).collect()))
    }

    /// The next record follows none: it is a summary, or the first of the session `id`.
    pub fn begin_anew(&mut self, id: String) {
        if std::mem::replace(&mut self.session_id, id) != self.session_id {
            self.preamble.clear();
        }
        self.parent = Value::Null;
    }

    pub fn path(&self) -> PathBuf {
        path_of(&self.world, &self.cwd, &self.session_id)
    }

    /// Goes on among the sessions of another working directory.
    pub async fn move_to(&mut self, cwd: PathBuf) -> io::Result<()> {
        let before = self.path();
        self.cwd = cwd;
        let fs = self.world.fs();
        if self.persists && fs.metadata(&before).await.is_ok() {
            fs.make_dirs(project_folder(&self.world, &self.cwd)).await?;
            fs.rename(before, self.path()).await?;
        }
        Ok(())
    }

    /// Stores a `user` or `assistant` message. Gives its record, if that was written.
    pub async fn append(&mut self, mut message: Value) -> io::Result<Option<Value>> {
        let mut record = json!({
            "parentUuid": std::mem::replace(&mut self.parent, message["uuid"].clone()),
            "isSidechain": false,
            "type": message["type"],
            "message": null,
            "uuid": message["uuid"],
            "timestamp": timestamp(&self.world),
            "userType": "external",
            "cwd": self.cwd.to_string_lossy(),
            "sessionId": self.session_id,
            "version": self.version,
        });
        record["message"] = message["message"].take();
        self.write(record).await
    }

    pub async fn name(&mut self, title: &str) -> io::Result<Option<Value>> {
        self.write(json!({ "type": TITLE, "customTitle": title, "sessionId": self.session_id })).await
    }

    async fn write(&mut self, record: Value) -> io::Result<Option<Value>> {
        if !self.persists {
            return Ok(None);
        }
        let mut bytes = std::mem::take(&mut self.preamble);
        bytes.extend(crate::json::enclosed("", &record, "\n"));
        self.world.fs().make_dirs(project_folder(&self.world, &self.cwd)).await?;
        let file = self.world.fs().open(self.path(), OpenOptions::Append(0o600));
        file.await?.write_all(&bytes).await.map(|()| Some(record))
    }
}

fn title_in(stored: &[u8]) -> Option<String> {
    let start = memchr::memmem::rfind(stored, br#"{"type":"custom-title""#)?;
    lines::<Value>(&stored[start..]).next()?.1?["customTitle"].as_str().map(str::to_owned)
}

pub(super) fn timestamp(world: &World) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(world.unix_ms() as i64).unwrap_or_default())
}

/// The places of the last record and those that it follows, oldest first. If a record's parent is damaged,
/// the record before it takes that place.
fn branch(records: &[Value]) -> Vec<usize> {
    let before = |at: &usize| {
        let parent = records[*at].get("parentUuid").filter(|parent| !parent.is_null())?;
        records[..*at].iter().rposition(|record| record["uuid"] == *parent).or(at.checked_sub(1))
    };
    let mut places = Vec::from_iter(std::iter::successors(records.len().checked_sub(1), before));
    places.reverse();
    places
}

/// Whether the real Claude Code wrote the last of these records: it has other keys than ours.
pub fn is_real_transcript(bytes: &[u8]) -> bool {
    const OURS: &str = "parentUuid isSidechain type message uuid timestamp userType cwd sessionId version";
    let records = lines::<Map<String, Value>>(bytes).filter_map(|(_, record)| record);
    let last = records.filter(|record| record.get("type").is_none_or(|kind| kind != TITLE)).last();
    last.is_some_and(|record| !record.keys().eq(OURS.split(' ')))
}

pub(super) fn project_name(cwd: &Path) -> String {
    cwd.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn project_folder(world: &World, cwd: &Path) -> PathBuf {
    config_folder(world).join("projects").join(project_name(cwd))
}

pub(super) fn path_of(world: &World, cwd: &Path, id: &str) -> PathBuf {
    project_folder(world, cwd).join(format!("{id}.jsonl"))
}

async fn earlier_session(world: &World, flags: &Flags, pruned: bool) -> Result<Option<String>, Unopened> {
    const USAGE: &str = "Error: --resume requires a valid session ID or session title when used with --print. \
        Usage: claude -p --resume <session-id|title>";
    let folder = project_folder(world, world.current_dir());
    match flags.value("--resume") {
        Some(id) if is_uuid(id) => Ok(Some(id.to_owned())),
        Some(title) if !title.is_empty() => {
            for id in sessions(world, &folder, pruned).await {
                let stored =
                    world.fs().read(path_of(world, world.current_dir(), &id)).await.unwrap_or_default();
                if title_in(&stored).as_deref() == Some(title) {
                    return Ok(Some(id));
                }
            }
            Err(Unopened::Unresumable(format!(
                "{USAGE}. Provided value \"{title}\" is not a UUID and does not match any session title."
            )))
        }
        None if flags.has("--resume") => Err(Unopened::Unresumable(USAGE.to_owned())),
        _ if flags.has("--continue") => Ok(sessions(world, &folder, pruned).await.into_iter().next()),
        _ => Ok(None),
    }
}

/// Their ids, latest first.
async fn sessions(world: &World, folder: &Path, pruned: bool) -> Vec<String> {
    let mut found = Vec::new();
    for name in world.fs().list_dir(folder).await.ok().filter(|_| !pruned).unwrap_or_default() {
        if let (Some(id), Ok(file)) =
            (name.strip_suffix(".jsonl"), world.fs().metadata(folder.join(&name)).await)
        {
            found.push((file.modified, id.to_owned()));
        }
    }
    found.sort();
    found.into_iter().rev().map(|(_, id)| id).collect()
}
