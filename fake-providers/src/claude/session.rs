//! What one launch keeps, and how it speaks to its host.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::{Instant, Rng, World};
use tokio::sync::{mpsc, oneshot};

use super::catalog::{self, CONTEXT_TOKENS, EFFORTS};
use super::files::Files;
use super::login::Login;
use super::mcp::Servers;
use super::messages::system;
use super::output::Effect;
use super::permissions::Permissions;
use super::prompts::Queue;
use super::settings::Settings;
use super::tasks::Task;
use super::transcript::{path_of, timestamp};
use crate::flags::Flags;
use crate::json::text;
use crate::model::{Api, Message, Model};

/// It is shared with each request to the model, or a long session would be copied at every turn.
pub(super) type History = Rc<RefCell<Rc<Vec<Message>>>>;

/// The host's response to a request, or the error that the real program would quote.
pub(super) type Answer = Result<Value, String>;

/// What does not change in a launch.
pub(super) struct Launch {
    pub flags: Flags,
    pub version: String,
    pub login: Login,
    pub needs_login: bool,
    pub asks_always: bool,
    /// The terminal interface is the host.
    pub is_interactive: bool,
}

/// Tokens of input and of output.
#[derive(Clone, Copy, Default)]
pub(super) struct Tokens(pub u64, pub u64);

pub(super) struct Session {
    pub world: World,
    pub model: Model,
    pub launch: Launch,
    pub started: Instant,
    pub id: RefCell<String>,
    pub history: History,
    pub settings: RefCell<Settings>,
    pub permissions: RefCell<Permissions>,
    /// An alias or a full name.
    pub model_choice: RefCell<String>,
    /// What the host sent with `initialize`.
    pub declared: RefCell<Value>,
    pub queue: RefCell<Queue>,
    pub servers: RefCell<Servers>,
    pub tasks: RefCell<Vec<Task>>,
    pub files: RefCell<Files>,
    /// By model.
    pub used: RefCell<BTreeMap<String, Tokens>>,
    /// The size of the context at the latest reply.
    pub context_tokens: Cell<u64>,
    pub has_told_of_limits: Cell<bool>,
    /// The folders that the host has vouched for, to `set_cwd`.
    pub trusted: RefCell<Vec<PathBuf>>,
    /// While a sign-in with a browser is under way, the ids of the requests that wait for its end.
    pub sign_in: RefCell<Option<Vec<Value>>>,
    /// Requests that the host has not answered, each with its id.
    open_requests: RefCell<Vec<(String, Value, oneshot::Sender<Answer>)>>,
    pub state: Cell<&'static str>,
    ids: RefCell<Rng>,
    effects: mpsc::UnboundedSender<Effect>,
}

impl Session {
    pub fn start(
        world: &World,
        launch: Launch,
        settings: Settings,
        script: crate::turn::Script,
        (id, history): (String, Vec<Message>),
        effects: mpsc::UnboundedSender<Effect>,
    ) -> Rc<Self> {
        let flags = &launch.flags;
        let model = flags.value("--model").or(world.var("ANTHROPIC_MODEL")).or(settings.text("/model"));
        let session = Rc::new(Self {
            world: world.clone(),
            model: Model::new(world, Api::Messages, script),
            started: world.now(),
            id: id.into(),
            history: Rc::new(RefCell::new(Rc::new(history))),
            permissions: Permissions::new(world.current_dir(), flags, &settings, launch.asks_always).into(),
            model_choice: model.unwrap_or("default").to_owned().into(),
            servers: Servers::of(&settings.mcp_servers).into(),
            settings: settings.into(),
            launch,
            declared: RefCell::default(),
            queue: RefCell::default(),
            tasks: RefCell::default(),
            files: RefCell::default(),
            used: RefCell::default(),
            context_tokens: Cell::new(0),
            has_told_of_limits: Cell::new(false),
            trusted: RefCell::default(),
            sign_in: RefCell::default(),
            open_requests: RefCell::default(),
            state: Cell::new("idle"),
            ids: Rng::new(world.random(), "ids").into(),
            effects,
        });
        if let Some(effort) = session.launch.flags.value("--effort").filter(|it| !EFFORTS.contains(it)) {
            session.effect(Effect::Warn(format!(
                "Warning: Unknown --effort value '{effort}' — ignoring it and using the default effort. \
                 Valid values: {}.",
                EFFORTS.join(", ")
            )));
        }
        session
    }

    /// Takes a message from the host, and skips one of a type that it does not know. An error ends the launch.
    pub fn receive(self: &Rc<Self>, message: Value) -> Result<(), String> {
        match text(&message["type"]) {
            "user" => match message["message"]["role"].as_str().unwrap_or("undefined") {
                "user" => self.enqueue(message),
                other => return Err(format!("Error: Expected message role 'user', got '{other}'")),
            },
            "control_request" if message["request"].is_null() => {
                return Err("Error: Missing request on control_request".into());
            }
            "control_request" => self.control(&message["request_id"], &message["request"]),
            "control_response" => {
                let response = &message["response"];
                let answer = match response["subtype"] == "error" {
                    true => Err(format!("Error: {}", text(&response["error"]))),
                    false => Ok(response["response"].clone()),
                };
                let closed = self.close_requests(|id, _| response["request_id"] == id, &answer);
                if !closed.is_empty() && answer.is_ok() && self.launch.flags.has("--replay-user-messages") {
                    self.effect(Effect::Emit(message));
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn effect(&self, effect: Effect) {
        self.effects.send(effect).ok();
    }

    /// Waits until all that has been said or stored is written, so that a kill cannot overtake it.
    pub async fn written(&self) {
        let (mark, passed) = oneshot::channel();
        self.effect(Effect::Mark(mark));
        passed.await.ok();
    }

    pub fn emit(&self, mut message: Value) {
        message["session_id"] = self.id.borrow().as_str().into();
        self.identify(&mut message);
        self.effect(Effect::Emit(message));
    }

    /// Gives a message the id and the time that it lacks.
    pub fn identify(&self, message: &mut Value) {
        if message.get("uuid").is_none() {
            message["uuid"] = self.uuid().into();
        }
        if matches!(text(&message["type"]), "user" | "assistant") && message.get("timestamp").is_none() {
            message["timestamp"] = timestamp(&self.world).into();
        }
    }

    /// Sends a control request. Gives its id, and the answer to wait for.
    pub fn request(&self, request: Value) -> (String, impl Future<Output = Answer> + use<>) {
        let (id, (sender, answer)) = (self.uuid(), oneshot::channel());
        if !self.queue.borrow().has_input_ended {
            let message = json!({ "type": "control_request", "request_id": id, "request": request });
            self.effect(Effect::Emit(message));
            self.open_requests.borrow_mut().push((id.clone(), request, sender));
        }
        (id, async move { answer.await.unwrap_or_else(|_| Err("AbortError: Stream closed".into())) })
    }

    /// Gives the ids of those that it has closed.
    pub fn close_requests(&self, is_picked: impl Fn(&str, &Value) -> bool, answer: &Answer) -> Vec<String> {
        let mut open = self.open_requests.borrow_mut();
        let closed = open.extract_if(.., |(id, request, _)| is_picked(id, request));
        let close = |(id, _, sender): (String, Value, oneshot::Sender<Answer>)| {
            sender.send(answer.clone()).ok();
            id
        };
        closed.map(close).collect()
    }

    pub fn withdraw_requests(&self, is_picked: impl Fn(&str, &Value) -> bool) {
        for id in self.close_requests(is_picked, &Err("AbortError".into())) {
            self.effect(Effect::Emit(json!({ "type": "control_cancel_request", "request_id": id })));
        }
    }

    pub fn open_permission_requests(&self) -> Vec<Value> {
        let open = self.open_requests.borrow();
        let asking = open.iter().filter(|(_, request, _)| request["subtype"] == "can_use_tool");
        asking
            .map(
                |(id, request, _)| json!({ "type": "control_request", "request_id": id, "request": request }),
            )
            .collect()
    }

    pub fn is_on(&self, variable: &str) -> bool {
        self.world.var(variable).is_some_and(|value| matches!(value, "1" | "true"))
    }

    pub fn enter_state(&self, state: &'static str) {
        if self.state.replace(state) != state {
            self.tell_of_state();
        }
    }

    pub fn tell_of_state(&self) {
        if self.is_on("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS") {
            self.emit(system("session_state_changed", json!({ "state": self.state.get() })));
        }
    }

    pub fn set_mode(&self, mode: &'static str) {
        let before = std::mem::replace(&mut self.permissions.borrow_mut().mode, mode);
        if before != mode {
            self.permissions.borrow_mut().mode_before_plan = before;
            self.emit(system("status", json!({ "status": null, "permissionMode": mode })));
        }
    }

    pub fn rename(&self, title: &str) {
        self.effect(Effect::Name(title.to_owned()));
        self.tell_of_title(title);
    }

    pub fn tell_of_title(&self, title: &str) {
        self.emit(system("session_title_changed", json!({ "title": title })));
    }

    pub fn cwd(&self) -> String {
        self.permissions.borrow().folders[0].to_string_lossy().into_owned()
    }

    pub fn transcript_path(&self) -> PathBuf {
        path_of(&self.world, self.cwd().as_ref(), &self.id.borrow())
    }

    pub fn model_id(&self) -> String {
        catalog::model_id(&self.model_choice.borrow())
    }

    pub fn effort(&self) -> String {
        let settings = self.settings.borrow();
        let flag = self.launch.flags.value("--effort").filter(|effort| EFFORTS.contains(effort));
        let applied = settings.source("flagSettings").and_then(|given| given["effortLevel"].as_str());
        applied.or(flag).or(settings.text("/effortLevel")).unwrap_or("medium").to_owned()
    }

    pub fn cost(&self) -> f64 {
        self.used.borrow().iter().fold(0.0, |sum, (model, tokens)| sum + cost_of(model, *tokens))
    }

    pub fn model_usage(&self) -> Value {
        let describe = |(model, tokens): (&String, &Tokens)| {
            let usage = json!({
                "inputTokens": tokens.0, "outputTokens": tokens.1, "cacheReadInputTokens": 0,
                "cacheCreationInputTokens": 0, "webSearchRequests": 0, "costUSD": cost_of(model, *tokens),
                "contextWindow": CONTEXT_TOKENS, "maxOutputTokens": 128_000,
            });
            (model.clone(), usage)
        };
        self.used.borrow().iter().map(describe).collect()
    }

    pub fn init(&self) -> Value {
        let settings = self.settings.borrow();
        let fields = json!({
            "cwd": self.cwd(), "tools": self.tools(),
            "mcp_servers": self.servers.borrow().in_brief(), "model": self.model_id(),
            "permissionMode": self.permissions.borrow().mode, "slash_commands": catalog::COMMANDS.map(|it| it.0),
            "apiKeySource": self.launch.login.key_source(), "claude_code_version": self.launch.version,
            "output_style": settings.text("/outputStyle").unwrap_or("default"), "agents": settings.agents,
            "skills": [], "plugins": [],
            "capabilities": ["interrupt_receipt_v1", "interrupt_cancel_queued_v1", "msg_lifecycle_v1"],
            "fast_mode_state": "off",
        });
        system("init", fields)
    }

    pub fn hex(&self) -> String {
        format!("{:016x}", self.ids.borrow_mut().next_u64())
    }

    pub fn uuid(&self) -> String {
        let hex = self.hex() + &self.hex();
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }
}

fn cost_of(model: &str, Tokens(input, output): Tokens) -> f64 {
    catalog::price(model) * (input + 5 * output) as f64 / 1e6
}
