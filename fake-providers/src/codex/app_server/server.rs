//! The app-server's state machine: requests in, [`Effect`]s out.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::disk::Stored;
use super::outbox::{Effect, Outbox};
use super::thread::{Thread, Turn, text_of};
use super::turn::Live;
use super::{catalog, rollout};
use crate::codex::install::VERSION;
use crate::json::is_torn;
use crate::model::Output;

const INPUT_CHARS_MAX: usize = 1 << 20;

/// A JSON-RPC error. Codex gives nearly all of them the code for an invalid request.
struct Refusal(i64, String);

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self(-32600, message)
    }
}

impl From<&str> for Refusal {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

type Handled = Result<(), Refusal>;

pub(super) struct Server {
    pub out: Outbox,
    home: String,
    cwd: String,
    initialized: bool,
    threads: BTreeMap<String, Live>,
}

impl Server {
    pub fn new(home: String, cwd: String, seed: u64) -> Self {
        Self { out: Outbox::new(seed), home, cwd, initialized: false, threads: BTreeMap::new() }
    }

    /// Takes one line from the host. One that is not a request or an answer gets no frame.
    pub fn receive(&mut self, line: &[u8]) {
        let Ok(message) = serde_json::from_slice::<Value>(line) else {
            return;
        };
        if !message["id"].is_string() && !message["id"].is_i64() {
            return;
        }
        if message["method"].is_string() {
            let handled = self.request(&message);
            return self.refuse(&message, handled);
        }
        for live in self.threads.values_mut() {
            live.host_answer(&mut self.out, &message);
        }
    }

    pub fn model_output(&mut self, thread: &str, output: Output) {
        if let Some(live) = self.threads.get_mut(thread) {
            live.model_output(&mut self.out, output);
        }
    }

    pub fn loaded(&mut self, id: &str, request: &Value, stored: Stored) {
        let resuming = request["method"] == "thread/resume";
        let handled = match stored {
            Stored::Missing if resuming => Err(format!("no rollout found for thread id {id}").into()),
            Stored::Missing => Err(format!("thread not loaded: {id}").into()),
            Stored::HasWriter => Err(format!("thread {id} already has an active writer").into()),
            Stored::Found { path, bytes } => {
                let (thread, damaged) = rollout::read(id, &path, &bytes);
                for line in damaged {
                    let warning = format!("WARN {path}:{line}: skipped a damaged record\n");
                    self.out.push(Effect::Stderr(warning));
                }
                if resuming && is_torn(&bytes) {
                    let text = "\n".to_owned();
                    self.out.push(Effect::Append { path, text });
                }
                self.threads.insert(id.to_owned(), Live::new(thread));
                let handled = self.request(request);
                if !resuming {
                    self.threads.remove(id);
                }
                handled
            }
        };
        self.refuse(request, handled);
    }

    /// `stored` holds each rollout's thread id, path and bytes, newest first.
    pub fn listed(&mut self, request: &Value, stored: Vec<(String, String, Vec<u8>)>) {
        let threads = stored.iter().map(|(id, path, bytes)| match self.threads.get(id) {
            Some(live) => live.thread.to_json(false),
            None => rollout::read(id, path, bytes).0.to_json(false),
        });
        let page = page(threads.collect(), &request["params"]);
        self.out.reply(&request["id"], page);
    }

    fn refuse(&mut self, request: &Value, handled: Handled) {
        if let Err(Refusal(code, message)) = handled {
            let error = json!({ "error": { "code": code, "message": message }, "id": request["id"] });
            self.out.push(Effect::Send(error));
        }
    }

    fn request(&mut self, request: &Value) -> Handled {
        let (id, params) = (&request["id"], &request["params"]);
        let method = request["method"].as_str().unwrap_or_default();
        let result = match method {
            "initialize" => self.initialize(params)?,
            _ if !self.initialized => return Err("Not initialized".into()),
            "thread/start" => return self.start_thread(id, params),
            "thread/resume" | "thread/read" | "thread/turns/list" | "thread/items/list" => {
                let thread = required(params, "threadId")?;
                let Some(live) = self.threads.get_mut(thread) else {
                    let (thread, request) = (thread.to_owned(), request.clone());
                    let claim = method == "thread/resume";
                    self.out.push(Effect::Load { thread, claim, request });
                    return Ok(());
                };
                show(&mut live.thread, method, params)?
            }
            "thread/list" => {
                let request = request.clone();
                self.out.push(Effect::List { request });
                return Ok(());
            }
            "thread/loaded/list" => page(self.threads.keys().map(|id| json!(id)).collect(), params),
            "thread/name/set" => return self.name_thread(id, params),
            "thread/unsubscribe" => self.unsubscribe(required(params, "threadId")?),
            "turn/start" => return self.start_turn(id, params),
            "turn/steer" => self.steer(params)?,
            "turn/interrupt" => return self.interrupt(id, params),
            _ => catalog::answer(method, &self.cwd)
                .ok_or_else(|| format!("Invalid request: unknown variant `{method}`"))?,
        };
        self.out.reply(id, result);
        Ok(())
    }

    fn initialize(&mut self, params: &Value) -> Result<Value, Refusal> {
        let client = params.get("clientInfo").ok_or_else(|| missing("clientInfo"))?;
        let (name, version) = (required(client, "name")?, required(client, "version")?);
        if std::mem::replace(&mut self.initialized, true) {
            return Err("Already initialized".into());
        }
        self.out.originator = name.to_owned();
        Ok(json!({
            "userAgent": format!("{name}/{VERSION} (sessim) unknown ({name}; {version})"),
            "codexHome": self.home,
            "platformFamily": "unix",
            "platformOs": "linux",
        }))
    }

    fn start_thread(&mut self, request: &Value, params: &Value) -> Handled {
        let (id, created_ms) = (self.out.new_id(), self.out.now_ms);
        let kept = params["ephemeral"] != true;
        let mut thread = Thread {
            path: kept.then(|| rollout::path(&self.home, &id, created_ms)),
            cwd: params["cwd"].as_str().unwrap_or(&self.cwd).to_owned(),
            id: id.clone(),
            created_ms,
            ..Thread::default()
        };
        thread.settings.update(params);
        if kept {
            self.out.push(Effect::Claim { thread: id.clone() });
        }
        self.out.reply(request, thread.opened(false));
        self.out.notify("thread/started", json!({ "thread": thread.to_json(false) }));
        self.threads.insert(id, Live::new(thread));
        Ok(())
    }

    fn name_thread(&mut self, request: &Value, params: &Value) -> Handled {
        let name = required(params, "name")?;
        let thread = &mut open(&mut self.threads, params)?.thread;
        thread.name = Some(name.to_owned());
        self.out.store(thread);
        self.out.reply(request, json!({}));
        let named = json!({ "threadId": thread.id, "threadName": name });
        self.out.notify("thread/name/updated", named);
        Ok(())
    }

    fn unsubscribe(&mut self, id: &str) -> Value {
        let Some(live) = self.threads.get(id) else {
            return json!({ "status": "notLoaded" });
        };
        if live.thread.active_turn().is_none() {
            self.threads.remove(id);
            self.out.push(Effect::Release { thread: id.to_owned() });
        }
        json!({ "status": "unsubscribed" })
    }

    fn start_turn(&mut self, request: &Value, params: &Value) -> Handled {
        let live = open(&mut self.threads, params)?;
        check_input(params)?;
        // Codex folds a second start into the turn that is running.
        if let Some(turn) = live.thread.active_turn() {
            self.out.reply(request, accepted(turn));
            live.steer(params);
            return Ok(());
        }
        live.thread.settings.update(params);
        let turn = Turn::new(self.out.new_id(), self.out.now_ms);
        self.out.reply(request, accepted(&turn));
        live.start(&mut self.out, turn, params);
        Ok(())
    }

    fn steer(&mut self, params: &Value) -> Result<Value, Refusal> {
        let expected = required(params, "expectedTurnId")?;
        let live = open(&mut self.threads, params)?;
        check_input(params)?;
        let active = &live.thread.active_turn().ok_or("no active turn to steer")?.id;
        if active != expected {
            return Err(format!("expected active turn id `{expected}` but found `{active}`").into());
        }
        live.steer(params);
        Ok(json!({ "turnId": expected }))
    }

    fn interrupt(&mut self, request: &Value, params: &Value) -> Handled {
        let expected = required(params, "turnId")?;
        let live = open(&mut self.threads, params)?;
        let active = &live.thread.active_turn().ok_or("no active turn to interrupt")?.id;
        if active != expected {
            return Err(format!("expected active turn id {expected} but found {active}").into());
        }
        self.out.reply(request, json!({}));
        live.interrupt(&mut self.out);
        Ok(())
    }
}

/// Answers one of the requests that only look at a thread.
fn show(thread: &mut Thread, method: &str, params: &Value) -> Result<Value, Refusal> {
    let mut entries: Vec<Value> = match method {
        "thread/resume" => {
            thread.settings.update(params);
            return Ok(thread.opened(params["excludeTurns"] != true));
        }
        "thread/read" => return Ok(json!({ "thread": thread.to_json(params["includeTurns"] == true) })),
        _ if !thread.stored => {
            return Err(format!("thread {} is not materialized yet", thread.id).into());
        }
        "thread/turns/list" => {
            let view = params["itemsView"].as_str().unwrap_or("summary");
            thread.turns.iter().map(|turn| turn.to_json(view)).collect()
        }
        _ => (thread.turns.iter())
            .filter(|turn| params["turnId"].is_null() || params["turnId"] == turn.id)
            .flat_map(|turn| turn.items.iter().map(|item| json!({ "turnId": turn.id, "item": item })))
            .collect(),
    };
    let default_order = if method == "thread/turns/list" { "desc" } else { "asc" };
    if params["sortDirection"].as_str().unwrap_or(default_order) == "desc" {
        entries.reverse();
    }
    Ok(page(entries, params))
}

/// The part of `entries` that `cursor` and `limit` ask for. Our cursors are offsets.
fn page(entries: Vec<Value>, params: &Value) -> Value {
    let start = params["cursor"].as_str().and_then(|at| at.parse().ok()).unwrap_or(0_usize);
    let limit = params["limit"].as_u64().map_or(usize::MAX, |limit| limit.max(1) as usize);
    let end = start.saturating_add(limit);
    let next = (end < entries.len()).then(|| end.to_string());
    let data: Vec<Value> = entries.into_iter().skip(start).take(limit).collect();
    json!({ "data": data, "nextCursor": next })
}

fn open<'a>(threads: &'a mut BTreeMap<String, Live>, params: &Value) -> Result<&'a mut Live, Refusal> {
    let id = required(params, "threadId")?;
    threads.get_mut(id).ok_or_else(|| format!("thread not found: {id}").into())
}

/// The reply to `turn/start`, which never says when the turn began.
fn accepted(turn: &Turn) -> Value {
    let mut turn = turn.to_json("notLoaded");
    turn["startedAt"] = Value::Null;
    json!({ "turn": turn })
}

fn check_input(params: &Value) -> Handled {
    if !params["input"].is_array() {
        return Err(missing("input"));
    }
    if text_of(&params["input"]).chars().count() > INPUT_CHARS_MAX {
        let message = format!("Input exceeds the maximum length of {INPUT_CHARS_MAX} characters.");
        return Err(Refusal(-32602, message));
    }
    Ok(())
}

fn required<'a>(params: &'a Value, field: &str) -> Result<&'a str, Refusal> {
    params[field].as_str().ok_or_else(|| missing(field))
}

fn missing(field: &str) -> Refusal {
    format!("Invalid request: missing field `{field}`").into()
}
