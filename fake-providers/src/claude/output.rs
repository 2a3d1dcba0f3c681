//! Carries out what a session has to write, in order: stdout in the format that was asked for, stderr and
//! the transcript.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::{World, Writer};
use tokio::io::AsyncWriteExt;
use tokio::sync::oneshot;

use super::screen::{self, Screen};
use super::transcript::Transcript;
use crate::flags::Flags;
use crate::json::{enclosed, text};
use crate::terminal::RawMode;

pub(super) enum Effect {
    Emit(Value),
    /// A line for stderr.
    Warn(String),
    Store(Value),
    Name(String),
    /// What is stored next follows nothing, in the session with this id.
    BeginAnew(String),
    /// The session has this working directory from now on.
    Move(PathBuf),
    /// Is dropped once all that came before it has been done.
    Mark(oneshot::Sender<()>),
    /// A key has changed the screen.
    Paint,
    Exit(i32),
}

#[derive(PartialEq)]
enum Format {
    Text,
    Json,
    /// A list of all messages.
    VerboseJson,
    StreamJson,
}

pub(super) struct Output {
    world: World,
    stdout: Writer,
    transcript: Transcript,
    format: Format,
    mirrors: bool,
    /// For the formats that say nothing until the end.
    held: Vec<Value>,
    /// It takes the place of the format.
    terminal: Option<Terminal>,
}

struct Terminal {
    screen: Rc<RefCell<Screen>>,
    /// What was drawn last.
    frame: String,
    _raw: Option<RawMode>,
}

impl Output {
    pub fn new(world: &World, flags: &Flags, transcript: Transcript) -> Self {
        let format = match flags.value("--output-format") {
            Some("stream-json") => Format::StreamJson,
            Some("json") if flags.has("--verbose") => Format::VerboseJson,
            Some("json") => Format::Json,
            _ => Format::Text,
        };
        let mirrors = flags.has("--session-mirror") && format == Format::StreamJson;
        Self {
            world: world.clone(),
            stdout: world.stdout(),
            transcript,
            format,
            mirrors,
            held: Vec::new(),
            terminal: None,
        }
    }

    pub fn draw_on(&mut self, screen: Rc<RefCell<Screen>>) {
        self.terminal = Some(Terminal { screen, frame: String::new(), _raw: RawMode::enter(&self.world) });
    }

    async fn paint(&mut self, message: &Value) -> io::Result<()> {
        let Some(Terminal { screen, frame, .. }) = &mut self.terminal else { return Ok(()) };
        screen.borrow_mut().show(message);
        let (start, latest) = (if frame.is_empty() { screen::ENTER } else { "" }, screen.borrow().frame());
        match std::mem::replace(frame, latest) == *frame {
            true => Ok(()),
            false => self.stdout.write_all(format!("{start}{frame}").as_bytes()).await,
        }
    }

    /// Gives the exit status, once there is one.
    pub async fn carry_out(&mut self, effect: Effect) -> io::Result<Option<i32>> {
        let mut stored = None;
        match effect {
            Effect::Paint => self.paint(&Value::Null).await?,
            Effect::Emit(message) if self.terminal.is_some() => self.paint(&message).await?,
            Effect::Emit(message) if self.format == Format::StreamJson => self.write(&message).await?,
            Effect::Emit(message) if self.format == Format::VerboseJson || message["type"] == "result" => {
                self.held.push(message)
            }
            Effect::Emit(_) => {}
            Effect::Warn(line) => drop(crate::exit::complain(&self.world, &line, 0).await),
            Effect::Store(message) => stored = self.transcript.append(message).await?,
            Effect::Name(title) => stored = self.transcript.name(&title).await?,
            Effect::BeginAnew(id) => self.transcript.begin_anew(id),
            Effect::Move(cwd) => self.transcript.move_to(cwd).await?,
            Effect::Mark(mark) => drop(mark),
            Effect::Exit(status) => return self.conclude().await.map(|()| Some(status)),
        }
        if let Some(record) = stored.filter(|_| self.mirrors) {
            let path = self.transcript.path();
            let mirror = json!({ "type": "transcript_mirror", "filePath": path.to_string_lossy(), "entries": [record] });
            self.write(&mirror).await?;
        }
        Ok(None)
    }

    async fn write(&mut self, message: &Value) -> io::Result<()> {
        self.stdout.write_all(&enclosed("", message, "\n")).await
    }

    async fn conclude(&mut self) -> io::Result<()> {
        if self.terminal.is_some() {
            let hint = format!("Resume this session with:\r\nclaude --resume {}", self.transcript.session_id);
            return self.stdout.write_all(format!("{}{hint}\r\n", screen::LEAVE).as_bytes()).await;
        }
        let held = std::mem::take(&mut self.held);
        let results = || held.iter().filter(|message| message["type"] == "result");
        let Some(result) = results().next_back() else { return Ok(()) };
        match self.format {
            Format::Text => {
                self.stdout.write_all(Vec::from_iter(results().map(in_words)).join("\n").as_bytes()).await
            }
            Format::Json => self.write(result).await,
            _ => self.write(&held.into()).await,
        }
    }
}

fn in_words(result: &Value) -> String {
    let error = text(&result["errors"][0]);
    let limit = error.rsplit(['(', '$']).next().unwrap_or_default();
    match text(&result["subtype"]) {
        "success" if text(&result["result"]).ends_with('\n') => text(&result["result"]).to_owned(),
        "success" => format!("{}\n", text(&result["result"])),
        "error_max_turns" => format!("Error: Reached max turns ({limit}"),
        "error_max_budget_usd" => format!("Error: Exceeded USD budget ({limit}"),
        "error_max_structured_output_retries" => format!("Error: {error}"),
        _ => "Execution error".to_owned(),
    }
}
