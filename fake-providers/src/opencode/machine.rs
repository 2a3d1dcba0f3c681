//! What both versions' servers are to their driver: state without I/O, which leaves a list of effects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::{Rng, World};

use super::call::{Call, Reply};
use super::script::Script;
use super::settings::{Instance, Settings};
use crate::json::enclosed;
use crate::model::{Ask, FULL_CONTEXT_TOKENS, Output};

pub(super) trait Machine {
    /// How the journal's name ends.
    const JOURNAL: &str;
    const HEARTBEAT: Duration;

    fn new(core: Core) -> Self;
    fn core(&mut self) -> &mut Core;
    /// Takes in an event from the journal.
    fn restore(&mut self, kind: &str, properties: &Value);
    /// The name that orders know a call by, and the session that it is about.
    fn identify<'a>(call: &Call<'a>) -> (&'static str, Option<&'a str>);
    /// The folder whose settings and events a call belongs to, unless that is the server's own.
    fn directory_of(&self, call: &Call<'_>) -> Option<String>;
    fn route(&mut self, call: &Call<'_>) -> Reply;
    /// The answer to a call that waited for a run.
    fn after_run(&mut self, session: &str, is_broken: bool) -> Reply;
    fn server_error(&mut self, status: u16) -> Reply;
    /// Makes a session's folder the current one.
    fn enter(&mut self, session: &str);
    fn hear(&mut self, run: &Ticket, news: News);
    fn emit_ordered(&mut self, event: &Value) -> Result<(), String>;
    fn greeting(&mut self) -> Value;
    /// With no event, a comment is sent.
    fn heartbeat(&mut self) -> Option<Value>;
}

/// Names one request or wait of a session's run. News with an earlier number is late.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Ticket {
    pub session: String,
    pub number: u64,
}

pub(super) enum News {
    Model(Output),
    Wake,
    /// What the tool call with this id waited for is over.
    Finished(String, Result<(), String>),
}

pub(super) enum Effect {
    /// An event, and the instance that it comes from.
    Publish(Value, Rc<Instance>),
    /// These two replace the run's earlier request or wait.
    Ask(Ticket, Ask),
    Wait(Ticket, Duration),
    /// Each of these two ends in [`News::Finished`].
    Sleep {
        run: Ticket,
        call: String,
        delay: Duration,
    },
    Write {
        run: Ticket,
        call: String,
        path: PathBuf,
        text: String,
    },
    SaveLogin,
    /// The run is over. It is broken if it left no answer.
    Ended {
        session: String,
        is_broken: bool,
    },
    /// This folder's event streams end, and its settings are read again.
    Dispose(String),
}

pub(super) struct Core {
    pub effects: Vec<Effect>,
    pub notes: Vec<(&'static str, Value)>,
    /// Lines for the journal. They must be on disk before the effects are carried out.
    pub unsaved: Vec<u8>,
    /// The wall clock in milliseconds, set by the driver before each call.
    pub now: u64,
    pub script: Script,
    pub settings: Settings,
    /// The folder that the current call or run belongs to.
    pub here: Rc<Instance>,
    /// The files that tool calls and attachments name. The driver reads them first.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// What the server demands with each call.
    pub password: Option<String>,
    pub url: String,
    serial: u64,
    rng: Rng,
}

impl Core {
    pub fn new(world: &World, script: Script, settings: Settings, here: Rc<Instance>) -> Self {
        let (effects, notes, unsaved, files, password, url) = Default::default();
        let (now, rng) = (world.unix_ms(), Rng::new(world.random(), "ids"));
        Self { effects, notes, unsaved, now, script, settings, here, files, password, url, serial: 0, rng }
    }

    pub fn serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn ticket(&mut self, session: &str) -> Ticket {
        Ticket { session: session.to_owned(), number: self.serial() }
    }

    /// An id like the real ones: 12 hex digits that grow with time, then 14 random characters.
    pub fn id(&mut self, prefix: &str) -> String {
        let order = ((self.now << 12) + self.serial()) & 0xffff_ffff_ffff;
        format!("{prefix}_{order:012x}{}", self.random_text(14))
    }

    pub fn random_text(&mut self, length: usize) -> String {
        const ALPHABET: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        (0..length).map(|_| char::from(*self.rng.pick(ALPHABET))).collect()
    }

    pub fn note(&mut self, name: &'static str, data: Value) {
        self.notes.push((name, data));
    }

    pub fn save(&mut self, kind: &str, properties: &Value) {
        let head = format!("{{\"format\":1,\"type\":{},\"properties\":", json!(kind));
        self.unsaved.append(&mut enclosed(&head, properties, "}\n"));
    }

    pub fn publish(&mut self, event: Value) {
        self.effects.push(Effect::Publish(event, self.here.clone()));
    }

    /// Does nothing for a folder whose settings have not been read.
    pub fn enter(&mut self, directory: &str) {
        if let Some(instance) = self.settings.instances.get(directory) {
            self.here = instance.clone();
        }
    }

    pub fn file(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }
}

pub(super) fn no_tokens() -> Value {
    json!({ "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } })
}

/// The usage that the fake model reports for a reply.
pub(super) fn used_tokens(is_full: bool) -> Value {
    let input = if is_full { FULL_CONTEXT_TOKENS } else { 10 };
    json!({ "input": input, "output": 5, "reasoning": 0, "cache": { "read": 0, "write": 0 } })
}

/// With a `sign` of -1 they are taken off.
pub(super) fn add_tokens(total: &mut Value, more: &Value, sign: i64) {
    for key in ["input", "output"] {
        let count = |tokens: &Value| tokens[key].as_i64().unwrap_or(0);
        total[key] = json!(count(total).saturating_add(count(more).saturating_mul(sign)));
    }
}

/// Copies those of `keys` that `from` has.
pub(super) fn copy(keys: &[&str], from: &Value, to: &mut Value) {
    for key in keys.iter().filter(|key| !from[**key].is_null()) {
        to[*key] = from[*key].clone();
    }
}
