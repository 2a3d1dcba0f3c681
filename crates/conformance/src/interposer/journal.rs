//! The session as the host saw it, in JSON lines: what it sent, and what was delivered to it.
//! Secrets are removed, unless a stand-in is told to keep them. A recording is a journal whose home paths are removed too.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::redact::Holdback;

use super::framing::FRAME_SIZE_MAX;
use super::json_text::mend;
use super::lock::lock;
use super::{Framing, Redactor, Side};

/// One line of a journal, as readers need it.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Entry {
    /// Milliseconds since the launch.
    pub at: u64,
    #[serde(default)]
    pub launch: u64,
    /// Who sent it, if this is a message.
    pub from: Option<Side>,
    /// The message. One that was not JSON is a string.
    #[serde(default)]
    pub json: Value,
    /// What happened, if this is not a message.
    pub event: Option<String>,
    #[serde(flatten)]
    pub details: serde_json::Map<String, Value>,
}

impl Entry {
    pub fn is(&self, event: &str) -> bool {
        self.event.as_deref() == Some(event)
    }

    /// The process that a `launch` line tells of.
    pub(crate) fn pid(&self) -> Option<u32> {
        Some(self.detail("pid").as_u64()? as u32)
    }

    pub(crate) fn detail(&self, name: &str) -> &Value {
        self.details.get(name).unwrap_or(&Value::Null)
    }
}

/// How long a line that may hold the start of a secret is kept back, waiting for the stream's next piece.
const RECORDING_PATIENCE: Duration = Duration::from_secs(2);
/// The same in a stand-in's journal. It is shorter, since a test may be waiting for the line.
const STAND_IN_PATIENCE: Duration = Duration::from_secs(1);
/// Messages that end a turn. Lines that were kept back are then written at once, since the host may kill us next.
const TURN_ENDS: [&str; 4] =
    ["\"turn/completed\"", "\"stopReason\"", "\"session.idle\"", "\"type\":\"result\""];

#[derive(Default)]
pub struct Journal {
    /// `None` if nobody reads it.
    sink: Option<Arc<Mutex<Sink>>>,
    command: Vec<String>,
}

struct Sink {
    file: Option<File>,
    steering: Option<Arc<Mutex<UnixStream>>>,
    /// With no redactor, no line is ever kept back.
    redactor: Option<Redactor>,
    held: Holdback<Heading>,
    /// It is read while the session runs.
    is_followed: bool,
    has_timer: bool,
    started: Instant,
    launch: u64,
    /// Whole lines only, so that launches that share a file never interleave within one.
    lines: Vec<u8>,
}

/// What a line says besides its JSON.
struct Heading {
    at: Duration,
    body: Body,
}

enum Body {
    Event(&'static str),
    Message(Side),
    /// A line that is not JSON, with a newline added.
    Text(Side),
}

fn name_of(side: Side) -> &'static str {
    match side {
        Side::Host => "host",
        Side::Provider => "provider",
    }
}

impl Journal {
    /// Appends to `path` a recording, which is made to be shared.
    pub fn recording(path: &Path, launch: u64, command: Vec<String>) -> io::Result<Self> {
        Self::open(path, launch, command, Some(Redactor::for_this_process()), false)
    }

    /// Appends to `path` a stand-in's journal, in which tests find the paths that their host sent.
    pub fn of_stand_in(
        path: &Path,
        launch: u64,
        command: Vec<String>,
        keeps_secrets: bool,
    ) -> io::Result<Self> {
        let redactor = (!keeps_secrets).then(Redactor::default).inspect(Redactor::learn_environment);
        Self::open(path, launch, command, redactor, true)
    }

    fn open(
        path: &Path,
        launch: u64,
        command: Vec<String>,
        redactor: Option<Redactor>,
        is_followed: bool,
    ) -> io::Result<Self> {
        let file = File::options().create(true).append(true).mode(0o600).open(path)?;
        if file.metadata()?.is_file() {
            // It may have been there before. If it is someone else's, its mode is their choice.
            let _ = file.set_permissions(PermissionsExt::from_mode(0o600));
        }
        // A launch that was killed in the middle of a write must not spoil our first line too.
        let lines = if ends_inside_a_line(path).unwrap_or(false) { vec![b'\n'] } else { Vec::new() };
        let sink = Sink {
            file: Some(file),
            steering: None,
            redactor,
            held: Holdback::default(),
            is_followed,
            has_timer: false,
            started: Instant::now(),
            launch,
            lines,
        };
        Ok(Self { sink: Some(Arc::new(Mutex::new(sink))), command })
    }

    /// From now on each line also goes to `steering`.
    pub(super) fn begin(&self, framing: Framing, steering: Option<Arc<Mutex<UnixStream>>>) {
        let Some(sink) = &self.sink else { return };
        lock(sink).steering = steering;
        let cwd = std::env::current_dir().unwrap_or_default();
        let (command, pid) = (&self.command, std::process::id());
        let details = json!({
            "format": 1, "framing": framing, "command": command, "cwd": cwd.to_string_lossy(), "pid": pid,
        });
        self.event("launch", details);
    }

    /// Notes the exit and closes the file, so that this process cannot end in the middle of a write.
    pub(super) fn end(&self, ending: Value) {
        self.event("exit", ending);
        self.sink.iter().for_each(|sink| lock(sink).file = None);
    }

    pub(super) fn event(&self, name: &'static str, details: Value) {
        let Some(sink) = &self.sink else { return };
        {
            let sink = &mut *lock(sink);
            let heading = Heading { at: sink.started.elapsed(), body: Body::Event(name) };
            match &sink.redactor {
                Some(redactor) => sink.held.whole(redactor, heading, &details.to_string()),
                None => sink.append(heading, &details.to_string()),
            }
            // A signal is often followed by KILL.
            if sink.is_followed || name == "exit" || name == "signal" {
                sink.settle();
            }
        }
        self.flush();
    }

    pub(super) fn message(&self, from: Side, value: &Value) {
        if self.sink.is_some() {
            self.frame(from, value.to_string().as_bytes());
            self.flush();
        }
    }

    /// Notes a message without writing yet. Most frames are copied as they are.
    pub(super) fn frame(&self, from: Side, payload: &[u8]) {
        let Some(sink) = &self.sink else { return };
        if payload.len() > FRAME_SIZE_MAX {
            return self.event("oversized", json!({ "side": from, "size": payload.len() }));
        }
        let mended = mend(payload);
        let json = str::from_utf8(&mended).ok();
        let json = json.filter(|json| serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok());
        let (body, text) = match json {
            // In JSON, these can only be white space.
            Some(json) if memchr::memchr2(b'\n', b'\r', payload).is_some() => {
                (Body::Message(from), json.replace(['\n', '\r'], " ").into())
            }
            Some(json) => (Body::Message(from), json.into()),
            None => (Body::Text(from), String::from_utf8_lossy(payload) + "\n"),
        };
        let sink = &mut *lock(sink);
        let heading = Heading { at: sink.started.elapsed(), body };
        let Some(redactor) = &sink.redactor else { return sink.append(heading, &text) };
        if json.is_none() {
            return sink.held.text(redactor, heading, name_of(from), &text);
        }
        let is_piece = sink.held.message(redactor, heading, name_of(from), &text);
        if !is_piece && sink.held.waiting().next().is_some() && TURN_ENDS.iter().any(|end| text.contains(end))
        {
            sink.settle();
        }
    }

    pub(super) fn flush(&self) {
        let Some(shared) = &self.sink else { return };
        let mut sink = lock(shared);
        if sink.flush().is_some() && !std::mem::replace(&mut sink.has_timer, true) {
            let shared = shared.clone();
            std::thread::spawn(move || {
                loop {
                    let mut sink = lock(&shared);
                    let Some(wait) = sink.flush() else { return sink.has_timer = false };
                    drop(sink);
                    std::thread::sleep(wait);
                }
            });
        }
    }
}

impl Sink {
    fn settle(&mut self) {
        self.redactor.iter().for_each(|redactor| self.held.settle(redactor));
    }

    /// Writes all that need not wait. Says how long the rest may.
    fn flush(&mut self) -> Option<Duration> {
        let patience = if self.is_followed { STAND_IN_PATIENCE } else { RECORDING_PATIENCE };
        let now = self.started.elapsed();
        let left = |latest: &Heading| (latest.at + patience).saturating_sub(now);
        self.redactor
            .iter()
            .for_each(|redactor| self.held.settle_if(redactor, |latest| left(latest).is_zero()));
        while let Some((heading, json)) = self.held.pop() {
            self.append(heading, &json);
        }
        let wait = self.held.waiting().map(left).min();
        // A full disk ends the journal, not the session.
        if let Some(Err(error)) = self.file.as_mut().map(|file| append_whole_lines(file, &self.lines)) {
            let _ = writeln!(io::stderr(), "sessim: recording stopped: {error}");
            self.file = None;
        }
        if let Some(steering) = &self.steering {
            let _ = lock(steering).write_all(&self.lines);
        }
        self.lines.clear();
        wait
    }

    fn append(&mut self, Heading { at, body }: Heading, json: &str) {
        let lines = &mut self.lines;
        let _ = write!(lines, "{{\"at\":{},\"launch\":{},", at.as_millis() as u64, self.launch);
        let _ = match body {
            Body::Event(name) if json == "{}" => writeln!(lines, "\"event\":\"{name}\"}}"),
            Body::Event(name) => writeln!(lines, "\"event\":\"{name}\",{}", &json[1..]),
            Body::Message(from) => writeln!(lines, "\"from\":\"{}\",\"json\":{json}}}", name_of(from)),
            Body::Text(from) => {
                let text = Value::from(json.strip_suffix('\n').unwrap_or(json));
                writeln!(lines, "\"from\":\"{}\",\"json\":{text}}}", name_of(from))
            }
        };
    }
}

fn ends_inside_a_line(path: &Path) -> io::Result<bool> {
    // A pipe or a terminal has no size, and must not be read.
    let Some(last) = path.metadata()?.len().checked_sub(1) else { return Ok(false) };
    let mut byte = [0];
    File::open(path)?.read_exact_at(&mut byte, last)?;
    Ok(byte != *b"\n")
}

/// If the disk fills, takes back the line that did not fit.
fn append_whole_lines(file: &mut File, lines: &[u8]) -> io::Result<()> {
    let mut written = 0;
    while written < lines.len() {
        match file.write(&lines[written..]) {
            Ok(size) => written += size,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                let torn = written - memchr::memrchr(b'\n', &lines[..written]).map_or(0, |at| at + 1);
                if torn > 0 {
                    let _ =
                        file.stream_position().and_then(|end| file.set_len(end.saturating_sub(torn as u64)));
                }
                return Err(error);
            }
        }
    }
    Ok(())
}
