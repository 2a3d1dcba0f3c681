//! Takes a prompt: checks it, makes a user message of it, and starts a run.

use serde_json::{Value, json};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::agents::{Agent, RULE_KEYS, default_name, switches};
use super::server::{Server, model_named, named_error};
use crate::json::{items, text};
use crate::opencode::machine::copy;
use crate::opencode::providers::split_model;
use crate::opencode::shape::Shape::{self, Any, Fields, Flag, Id, List, Map, Named, Number, Tagged, Text};
use crate::opencode::tools::{data_in, numbered, path_in};

pub(super) const MODEL: Shape = Fields(&[("providerID", Text), ("modelID", Text)]);
const PART_ID: (&str, Shape) = ("id?", Id("prt"));
const TIME: Shape = Fields(&[("start", Number), ("end?", Number)]);
const PART: Shape = Tagged(&[
    (
        "text",
        &[
            PART_ID,
            ("text", Text),
            ("synthetic?", Flag),
            ("ignored?", Flag),
            ("time?", TIME),
            ("metadata?", Map(&Any)),
        ],
    ),
    ("file", &[PART_ID, ("mime", Text), ("filename?", Text), ("url", Text), ("source?", Any)]),
    ("agent", &[PART_ID, ("name", Text), ("source?", Any)]),
    (
        "subtask",
        &[
            PART_ID,
            ("prompt", Text),
            ("description", Text),
            ("agent", Text),
            ("model?", MODEL),
            ("command?", Text),
        ],
    ),
]);
const FORMAT: Shape =
    Tagged(&[("text", &[]), ("json_schema", &[("schema", Map(&Any)), ("retryCount?", Number)])]);
pub(super) const PROMPT: Shape = Fields(&[
    ("messageID?", Id("msg")),
    ("model?", MODEL),
    ("agent?", Text),
    ("noReply?", Flag),
    ("tools?", Map(&Flag)),
    ("format?", Named("OutputFormat", &FORMAT)),
    ("system?", Text),
    ("variant?", Text),
    ("parts", List(&PART)),
]);
pub(super) const COMMAND: Shape = Fields(&[
    ("messageID?", Id("msg")),
    ("agent?", Text),
    ("model?", Text),
    ("arguments", Text),
    ("command", Text),
    ("variant?", Text),
    ("parts?", List(&PART)),
]);

/// The commands that OpenCode comes with.
pub(super) const BUILT_IN_COMMANDS: [&str; 3] = ["init", "review", "customize-opencode"];

/// The prompt was refused, and an event has said why.
pub(super) struct Refused;

impl Server {
    /// `is_awaited` is false for a caller who learns of a failure only from an event.
    pub fn prompt(&mut self, session: &str, body: &Value, is_awaited: bool) -> Result<(), Refused> {
        let here = self.core.here.clone();
        let name =
            body["agent"].as_str().filter(|name| !name.is_empty()).unwrap_or(default_name(&here.config));
        let Some(agent) = Agent::named(&here.config, name) else {
            return Err(self.refuse_agent(session, name));
        };
        let mut model = match (body.get("model"), agent.model) {
            (Some(model), _) if !model.is_null() => model.clone(),
            (_, Some(named)) => model_named(split_model(named)),
            _ => self.current_model(session),
        };
        copy(&["variant"], body, &mut model);
        let id = body["messageID"].as_str().map_or_else(|| self.core.id("msg"), str::to_owned);
        let variant = model["variant"].as_str().unwrap_or("default");
        let chosen = json!({ "id": model["modelID"], "providerID": model["providerID"], "variant": variant });
        if self
            .store
            .session(session)
            .is_some_and(|it| it.info["agent"] != name || it.info["model"] != chosen)
        {
            self.update_session(session, json!({ "agent": name, "model": chosen }), true);
        }
        let mut info = self.user_info(session, &id, name, model);
        copy(&["tools", "system", "format"], body, &mut info);
        if info["format"]["type"] == "json_schema" && info["format"]["retryCount"].is_null() {
            info["format"]["retryCount"] = json!(2);
        }
        let parts = Vec::from_iter(items(&body["parts"]).iter().flat_map(|part| self.resolve(session, part)));
        self.emit_message(&info);
        for part in parts {
            self.emit_part(session, &id, part);
        }
        self.update_session(session, Value::Null, true);
        let rules = Vec::from_iter(switches(&body["tools"]).map(|rule| rule.to_json(RULE_KEYS)));
        if !rules.is_empty() {
            self.update_session(session, json!({ "permission": rules }), true);
        }
        if body["noReply"] != true {
            self.ensure_running(session, is_awaited);
        }
        Ok(())
    }

    /// The prompt that a command of the settings stands for.
    pub fn expand_command(&mut self, session: &str, body: &Value) -> Result<Value, Refused> {
        let (here, name, arguments) =
            (self.core.here.clone(), text(&body["command"]), text(&body["arguments"]));
        let command = &here.config["command"][name];
        let Some(template) = command["template"].as_str() else {
            let own = here.config["command"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
            let (first, last) = BUILT_IN_COMMANDS.split_at(2);
            let names =
                Vec::from_iter(first.iter().copied().chain(own).chain(last.iter().copied())).join(", ");
            let message = format!("Command not found: \"{name}\". Available commands: {names}");
            self.emit_error(session, &named_error("UnknownError", &message));
            return Err(Refused);
        };
        let words = Vec::from_iter(arguments.split_whitespace());
        let last = (1..=9).rfind(|place| template.contains(&format!("${place}")));
        let mut filled = template.replace("$ARGUMENTS", arguments);
        for place in 1..=last.unwrap_or(0) {
            let taken = words.iter().skip(place - 1).take(if Some(place) == last { usize::MAX } else { 1 });
            filled = filled.replace(&format!("${place}"), &Vec::from_iter(taken.copied()).join(" "));
        }
        if last.is_none() && !template.contains("$ARGUMENTS") {
            filled += &format!("\n\n{arguments}");
        }
        let own = json!({ "type": "text", "text": filled.trim() });
        let mut prompt = json!({ "parts": Vec::from_iter([&own].into_iter().chain(items(&body["parts"]))) });
        copy(&["messageID", "agent", "variant"], body, &mut prompt);
        copy(&["agent"], command, &mut prompt);
        if let Some(named) = command["model"].as_str().or(body["model"].as_str()) {
            prompt["model"] = model_named(split_model(named));
        }
        Ok(prompt)
    }

    pub fn user_info(&self, session: &str, id: &str, agent: &str, model: Value) -> Value {
        let time = json!({ "created": self.core.now });
        json!({ "id": id, "role": "user", "sessionID": session, "time": time, "agent": agent, "model": model })
    }

    pub fn refuse_agent(&mut self, session: &str, name: &str) -> Refused {
        let agents = Agent::all(&self.core.here.config);
        let names = Vec::from_iter(agents.iter().filter(|it| !it.is_hidden()).map(|it| it.name)).join(", ");
        let message = format!("Agent not found: \"{name}\". Available agents: {names}");
        self.emit_error(session, &named_error("UnknownError", &message));
        Refused
    }

    /// A session keeps the model of its latest prompt.
    fn current_model(&self, session: &str) -> Value {
        match self.store.session(session).map(|session| &session.info["model"]) {
            Some(model) if model.is_object() => {
                json!({ "providerID": model["providerID"], "modelID": model["id"] })
            }
            _ => self.default_model(),
        }
    }

    /// The real server adds text of its own to some parts, under a new id each time, so a resend doubles that.
    fn resolve(&mut self, session: &str, part: &Value) -> Vec<Value> {
        let added = |said: String| json!({ "type": "text", "synthetic": true, "text": said });
        let called = |path: Value| {
            let input = if path.is_null() { json!({}) } else { json!({ "filePath": path }) };
            added(format!("Called the Read tool with the following input: {input}"))
        };
        let (url, is_plain) = (text(&part["url"]), part["mime"] == "text/plain");
        if part["type"] == "agent" {
            let hint = " Use the above message and context to generate a prompt and call the task tool with subagent: ";
            return vec![part.clone(), added(format!("{hint}{}", text(&part["name"])))];
        }
        if let Some((_, content)) = data_in(url).filter(|_| is_plain) {
            let content = added(String::from_utf8_lossy(&content).into_owned());
            return vec![called(part["filename"].clone()), content, part.clone()];
        }
        let Some(path) = path_in(url) else { return vec![part.clone()] };
        match self.core.file(path.as_ref()) {
            Some(content) if is_plain => {
                vec![
                    called(json!(path)),
                    added(as_read(&path, &String::from_utf8_lossy(content))),
                    part.clone(),
                ]
            }
            Some(content) => {
                let mut inlined = part.clone();
                inlined["url"] =
                    json!(format!("data:{};base64,{}", text(&part["mime"]), BASE64_STANDARD.encode(content)));
                vec![called(json!(path)), inlined]
            }
            None => {
                let message = format!("File not found: {path}");
                self.emit_error(session, &named_error("UnknownError", &message));
                let failure = format!("Read tool failed to read {path} with the following error: {message}");
                vec![called(json!(path)), added(failure)]
            }
        }
    }
}

/// A file as the tool `read` shows it.
pub(super) fn as_read(path: &str, content: &str) -> String {
    let (lines, count) = (numbered(content), content.lines().count());
    format!(
        "<path>{path}</path>\n<type>file</type>\n<content>\n{lines}\n\n(End of file - total {count} lines)\n</content>"
    )
}
