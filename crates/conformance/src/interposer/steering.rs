//! Lets a test steer a running provider over a Unix socket.
//!
//! The test listens, and each launch connects. The launch reports its journal line by line, and
//! passes nothing until the test sends `{ "start": true }`, so that no rule can come too late.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use serde_json::{Value, json};

use sessim_wire::rules::{Instruction, Passage};

use super::lock::lock;
use super::relay::Relay;

pub(super) struct Steering {
    instructions: UnixStream,
    pub reports: Arc<Mutex<UnixStream>>,
}

/// Gives `None` when nobody listens.
pub(super) fn connect(socket: &Path) -> Option<Steering> {
    // It may be a link to a shorter path.
    let instructions =
        crate::socket_path::shortened(&socket.canonicalize().ok()?, |path| UnixStream::connect(path)).ok()?;
    let reports = Arc::new(Mutex::new(instructions.try_clone().ok()?));
    Some(Steering { instructions, reports })
}

impl Steering {
    /// Obeys instructions from now on. Returns once the test says to start, or hangs up.
    pub fn obey(self, relay: &Arc<Relay>) {
        let (start, started) = mpsc::channel();
        let relay = relay.clone();
        thread::spawn(move || {
            let lines = BufReader::new(self.instructions).lines().map_while(Result::ok);
            for line in lines.filter(|line| !line.trim().is_empty()) {
                let instruction =
                    super::json_text::parse::<Value>(line.as_bytes()).unwrap_or_else(|_| line.into());
                let mut acknowledgement = json!({ "done": instruction.get("id") });
                match carry_out(&relay, &instruction) {
                    Ok(true) => drop(start.send(())),
                    Ok(false) => {}
                    Err(error) => acknowledgement["error"] = error.into(),
                }
                let _ = lock(&self.reports).write_all(format!("{acknowledgement}\n").as_bytes());
            }
        });
        let _ = started.recv();
    }
}

/// Says whether the instruction was to start.
fn carry_out(relay: &Arc<Relay>, instruction: &Value) -> Result<bool, String> {
    let instruction = Instruction::give(instruction, &mut lock(&relay.engine))?;
    relay.advance(&mut Passage::of_actions(instruction.actions))?;
    instruction.note.into_iter().for_each(|note| relay.journal.event("note", json!({ "note": note })));
    Ok(instruction.start)
}
