//! Plays a recording's provider to a live host, on stdin and stdout.
//!
//! Where the recorded host sent a message, it waits for one of the same kind. The provider's
//! messages keep their gaps, and replies carry the ids that the live host chose.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::time::Duration;

use serde_json::Value;

use super::Recording;
use crate::interposer::json_text::decode;
use crate::interposer::{Carrier, Decoder, ID_POINTERS, Side, is_request};
use sessim_wire::template::as_text;

/// Messages that the recording has no place for are forgotten past this many.
const EARLY_MESSAGES_MAX: usize = 256;

/// What makes two of a host's messages the same step of a session.
fn kind(message: &Value) -> [Option<&Value>; 4] {
    ["/method", "/type", "/request/subtype", "/request/method"].map(|pointer| message.pointer(pointer))
}

struct Host {
    carrier: Carrier,
    decoder: Decoder,
    /// Messages that came before the recording expects them.
    early: VecDeque<Value>,
}

impl Host {
    fn read(&mut self) -> io::Result<Option<Value>> {
        let mut buffer = [0; 64 << 10];
        loop {
            if let Some((_, frame)) = self.decoder.cut() {
                return Ok(Some(decode(&self.carrier.payload(frame))));
            }
            match io::stdin().read(&mut buffer)? {
                0 => {
                    let ended = std::mem::replace(&mut self.decoder, Decoder::new(self.carrier));
                    return Ok(ended.finish().map(decode));
                }
                size => self.decoder.push(&buffer[..size]),
            }
        }
    }

    /// Gives `None` at the end of input.
    fn counterpart(&mut self, recorded: &Value) -> io::Result<Option<Value>> {
        let wanted = kind(recorded);
        if let Some(at) = self.early.iter().position(|message| kind(message) == wanted) {
            return Ok(self.early.remove(at));
        }
        while let Some(message) = self.read()? {
            if kind(&message) == wanted {
                return Ok(Some(message));
            }
            let name = |kind: [Option<&Value>; 4]| {
                kind.into_iter().flatten().map(Value::to_string).collect::<Vec<_>>().join(" ")
            };
            eprintln!(
                "sessim: the host sent {} where the recording has {}",
                name(kind(&message)),
                name(wanted)
            );
            self.early.truncate(EARLY_MESSAGES_MAX);
            self.early.push_back(message);
        }
        Ok(None)
    }
}

impl Recording {
    /// Gives the exit status.
    pub fn replay(&self, launch: u64) -> io::Result<i32> {
        let carrier = Carrier::of(self.framing(launch));
        let mut host = Host { carrier, decoder: Decoder::new(carrier), early: VecDeque::new() };
        let entries = self.entries(launch);
        // The recorded and the live id of each request that is still open.
        let mut open = Vec::<(Value, Value)>::new();
        let mut clock = 0;
        for (index, entry) in entries.iter().enumerate() {
            let gap = Duration::from_millis(entry.at.saturating_sub(std::mem::replace(&mut clock, entry.at)));
            let id_pointer = ID_POINTERS.into_iter().find(|pointer| entry.json.pointer(pointer).is_some());
            let is_request = is_request(&entry.json);
            match entry.from {
                Some(Side::Host) => {
                    let Some(live) = host.counterpart(&entry.json)? else { return Ok(0) };
                    let ids =
                        |pointer| entry.json.pointer(pointer).cloned().zip(live.pointer(pointer).cloned());
                    open.extend(id_pointer.filter(|_| is_request).and_then(ids));
                }
                Some(Side::Provider) => {
                    let mut message = entry.json.clone();
                    if let Some(id) =
                        id_pointer.filter(|_| !is_request).and_then(|pointer| message.pointer_mut(pointer))
                        && let Some(at) = open.iter().position(|(recorded, _)| recorded == id)
                    {
                        *id = open.remove(at).1;
                    }
                    std::thread::sleep(gap);
                    io::stdout().write_all(&carrier.frame(as_text(&message).as_bytes(), carrier.ending()))?;
                    io::stdout().flush()?;
                }
                // The recorded host ended the session, so the live one gets to as well.
                None if entry.is("signal") => break,
                None if entry.is("exit") => {
                    let was_told = entries[..index].iter().any(|entry| entry.is("end-of-input"));
                    while was_told && host.read()?.is_some() {}
                    if let Some(Ok(signal)) =
                        entry.detail("signal").as_str().map(sessim_wire::rules::signal_named)
                    {
                        sessim_world::os::die_by(signal);
                    }
                    return Ok(entry.detail("code").as_i64().unwrap_or(1) as i32);
                }
                None => {}
            }
        }
        while host.read()?.is_some() {}
        Ok(0)
    }
}
