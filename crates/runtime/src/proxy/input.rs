//! What the proxy's loop is told.

use super::queue;
use crate::json::parse_json;
use crate::text::{Line, next_line, without_bom};
use serde_json::{Value, json};
use sessim_world::World;
use tokio::io::BufReader;
use tokio::sync::mpsc;

pub(super) enum Input {
    Frame(Value),
    StdinClosed,
    Report(Report),
    Answered(queue::Answer),
    ServerLost(String),
}

/// What the watcher reports.
pub(super) enum Report {
    Event(Value),
    /// Events may be missed until the next snapshot.
    Gap,
    Snapshot(Snapshot),
}

pub(super) struct Snapshot {
    /// `None` if the session is gone.
    pub history: Option<Vec<Value>>,
    pub busy: bool,
    /// Open permission requests and questions, as the events that would have announced them.
    pub open_requests: Vec<Value>,
}

/// The longest line that is read. A prompt of 1 MiB can take six times that once it is escaped.
const LINE_LIMIT: usize = 8 << 20;

/// Passes on each message of stdin, then its end. Other lines are skipped.
pub(super) async fn read(world: World, inbox: mpsc::Sender<Input>) {
    let mut stdin = BufReader::with_capacity(64 << 10, world.stdin());
    while let Ok(Some(line)) = next_line(&mut stdin, LINE_LIMIT).await {
        match line {
            Line::TooLong => world.warn("skipped a line that is too long", json!({ "limit": LINE_LIMIT })),
            Line::Whole(line) if line.trim_ascii().is_empty() => {}
            Line::Whole(line) => match parse_json(without_bom(&line)) {
                Ok(frame) => drop(inbox.send(Input::Frame(frame)).await),
                Err(_) => world.warn("skipped a line that is not JSON", json!({})),
            },
        }
    }
    let _ = inbox.send(Input::StdinClosed).await;
}
