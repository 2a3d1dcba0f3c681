//! The session as the host saw it, in JSON lines: what it sent, and what was delivered to it.
//! A recording is a journal with secrets removed.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::framing::FRAME_SIZE_MAX;
use super::json_text::decode;
use super::lock::lock;
use super::{Framing, Redactor, Side, Streams};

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

    pub(crate) fn detail(&self, name: &str) -> &Value {
        self.details.get(name).unwrap_or(&Value::Null)
    }
}

pub struct Journal {
    sink: Mutex<Sink>,
    redactor: Option<Redactor>,
    streams: Mutex<Streams>,
    started: Instant,
    launch: u64,
    command: Vec<String>,
    pub(super) steering: Option<Arc<Mutex<UnixStream>>>,
}

#[derive(Default)]
struct Sink {
    file: Option<File>,
    /// Whole lines only, so that launches that share a file never interleave within one.
    lines: Vec<u8>,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            sink: Mutex::default(),
            redactor: None,
            streams: Mutex::default(),
            started: Instant::now(),
            launch: 1,
            command: Vec::new(),
            steering: None,
        }
    }
}

impl Journal {
    /// Appends to `path`, which only its owner may read.
    pub fn open(
        path: &Path,
        launch: u64,
        command: Vec<String>,
        redactor: Option<Redactor>,
    ) -> io::Result<Self> {
        let file = File::options().create(true).append(true).mode(0o600).open(path)?;
        // A launch that was killed in the middle of a write must not spoil our first line too.
        let lines = if ends_inside_a_line(path).unwrap_or(false) { vec![b'\n'] } else { Vec::new() };
        let sink = Mutex::new(Sink { file: Some(file), lines });
        Ok(Self { sink, redactor, launch, command, ..Self::default() })
    }

    pub(super) fn begin(&self, framing: Framing) {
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
        lock(&self.sink).file = None;
    }

    pub(super) fn event(&self, name: &str, mut details: Value) {
        if let Some(redactor) = &self.redactor {
            redactor.value(&mut details);
        }
        let details = details.to_string();
        let members = &details[1..details.len() - 1];
        let comma = if members.is_empty() { "" } else { "," };
        self.append(&[b"\"event\":\"", name.as_bytes(), b"\"", comma.as_bytes(), members.as_bytes()]);
        self.flush();
    }

    pub(super) fn message(&self, from: Side, value: &Value) {
        if self.is_read() {
            self.frame(from, value.to_string().as_bytes());
            self.flush();
        }
    }

    fn is_read(&self) -> bool {
        self.steering.is_some() || lock(&self.sink).file.is_some()
    }

    /// Notes a message without writing yet. Most frames are copied as they are.
    pub(super) fn frame(&self, from: Side, payload: &[u8]) {
        if !self.is_read() {
            return;
        }
        if payload.len() > FRAME_SIZE_MAX {
            return self.event("oversized", json!({ "side": from, "size": payload.len() }));
        }
        let head: &[u8] = match from {
            Side::Host => b"\"from\":\"host\",\"json\":",
            Side::Provider => b"\"from\":\"provider\",\"json\":",
        };
        let text = std::str::from_utf8(payload).ok();
        let streamed = self.redactor.as_ref().zip(text).filter(|_| from == Side::Provider);
        let masked = streamed.and_then(|(redactor, text)| lock(&self.streams).mask(redactor, text));
        let (payload, text) = masked.as_deref().map_or((payload, text), |text| (text.as_bytes(), Some(text)));
        let is_clean_json = text.is_some_and(|text| {
            memchr::memchr2(b'\n', b'\r', payload).is_none()
                && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
                && !self.redactor.as_ref().is_some_and(|redactor| redactor.suspects(text))
        });
        if is_clean_json {
            return self.append(&[head, payload]);
        }
        let mut value = decode(payload);
        if let Some(redactor) = &self.redactor {
            redactor.value(&mut value);
        }
        self.append(&[head, value.to_string().as_bytes()]);
    }

    fn append(&self, members: &[&[u8]]) {
        let lines = &mut lock(&self.sink).lines;
        let _ = write!(
            lines,
            "{{\"at\":{},\"launch\":{},",
            self.started.elapsed().as_millis() as u64,
            self.launch
        );
        members.iter().for_each(|part| lines.extend_from_slice(part));
        lines.extend_from_slice(b"}\n");
    }

    pub(super) fn flush(&self) {
        let Sink { file, lines } = &mut *lock(&self.sink);
        // A full disk ends the journal, not the session.
        if let Some(Err(error)) = file.as_mut().map(|file| append_whole_lines(file, lines)) {
            let _ = writeln!(io::stderr(), "sessim: recording stopped: {error}");
            *file = None;
        }
        if let Some(steering) = &self.steering {
            let _ = lock(steering).write_all(lines);
        }
        lines.clear();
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
