//! What `opencode run` reads and prints, in both versions.

use std::path::Path;

use serde_json::{Value, json};
use sessim_world::World;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::exit::print;
use crate::flags::Flags;
use crate::json::text;

/// OpenCode colours these even in a pipe.
pub(super) const ERROR: &str = "\x1b[91m\x1b[1mError: \x1b[0m";
pub(super) const WARNING: &str = "\x1b[93m\x1b[1m! \x1b[0m";
const PLAIN: &str = "\x1b[0m";

/// The operands, and then all of stdin unless that is a terminal. So a pipe that is left open holds the run up.
///
/// The real one also quotes each operand that holds a space. A host would be blamed for that change of its prompt.
pub(super) async fn prompt(world: &World, flags: &Flags) -> Result<String, String> {
    let (mut prompt, mut piped) = (flags.operands.join(" "), Vec::new());
    if crate::terminal::is_terminal(world) != Some(true) {
        world.stdin().read_to_end(&mut piped).await.map_err(|error| error.to_string())?;
    }
    if !prompt.is_empty() && !piped.is_empty() {
        prompt.push('\n');
    }
    Ok(prompt + &String::from_utf8_lossy(&piped))
}

/// A part of a prompt, in the form of version 1, for each `--file`.
pub(super) async fn attachments(
    world: &World,
    flags: &Flags,
    directory: &Path,
) -> Result<Vec<Value>, String> {
    let mut parts = Vec::new();
    for named in flags.values("--file") {
        let path = directory.join(named);
        world.fs().metadata(&path).await.map_err(|_| format!("File not found: {named}"))?;
        let url = format!("file://{}", path.display().to_string().replace('%', "%25").replace('?', "%3F"));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        parts.push(json!({ "type": "file", "url": url, "filename": name, "mime": "text/plain" }));
    }
    Ok(parts)
}

pub(super) struct Screen<'a> {
    world: &'a World,
    session: String,
    as_json: bool,
    shows_thoughts: bool,
    has_heading: bool,
    pub has_failed: bool,
}

impl<'a> Screen<'a> {
    pub fn new(world: &'a World, flags: &Flags, session: &str) -> Self {
        let (as_json, shows_thoughts) = (flags.value("--format") == Some("json"), flags.has("--thinking"));
        Self {
            world,
            session: session.to_owned(),
            as_json,
            shows_thoughts,
            has_heading: false,
            has_failed: false,
        }
    }

    pub async fn aside(&self, line: &str) {
        self.world.stderr().write_all(format!("{line}\n").as_bytes()).await.ok();
    }

    pub async fn heading(&mut self, agent: &Value, model: &Value) {
        if !self.as_json && !std::mem::replace(&mut self.has_heading, true) {
            self.aside(&format!("{PLAIN}\n> {} · {}\n{PLAIN}", text(agent), text(model))).await;
        }
    }

    pub async fn refusing(&self, permission: &Value, patterns: &Value) {
        let patterns = Vec::from_iter(crate::json::items(patterns).iter().map(text)).join(", ");
        self.aside(&format!(
            "{WARNING}permission requested: {} ({patterns}); auto-rejecting",
            text(permission)
        ))
        .await;
    }

    /// Shows a part of a message, in the form of version 1, if it is finished.
    pub async fn part(&self, part: &Value) -> Result<(), String> {
        let (state, has_ended) = (&part["state"], !part["time"]["end"].is_null());
        let kind = match text(&part["type"]) {
            "step-start" => "step_start",
            "step-finish" => "step_finish",
            "text" if has_ended => "text",
            "reasoning" if has_ended && self.shows_thoughts => "reasoning",
            "tool" if !state["time"]["end"].is_null() => "tool_use",
            _ => return Ok(()),
        };
        let said = text(&part["text"]).trim();
        match kind {
            _ if self.as_json => return self.line(kind, "part", part).await,
            "text" if !said.is_empty() => return print(self.world, said).await,
            "reasoning" if !said.is_empty() => return print(self.world, &format!("Thinking: {said}")).await,
            "tool_use" if state["status"] == "error" => {
                let (tool, error) = (text(&part["tool"]), text(&state["error"]));
                self.aside(&format!("{PLAIN}✗ {PLAIN}{tool} failed\n{ERROR}{error}")).await;
            }
            "tool_use" => self.aside(&format!("{PLAIN}⚙ {PLAIN}{}", text(&state["title"]))).await,
            _ => {}
        }
        Ok(())
    }

    pub async fn error(&mut self, error: &Value, message: &str) -> Result<(), String> {
        self.has_failed = true;
        if self.as_json {
            return self.line("error", "error", error).await;
        }
        self.aside(&format!("{ERROR}{message}")).await;
        Ok(())
    }

    async fn line(&self, kind: &str, key: &str, subject: &Value) -> Result<(), String> {
        let line = json!({ "type": kind, "timestamp": self.world.unix_ms(), "sessionID": self.session, key: subject });
        print(self.world, &line.to_string()).await
    }
}
