//! Replaces a conversation with a summary: on request, when the context is full, and after an overflow.

use std::time::Duration;

use serde_json::{Value, json};

use super::agent::{Purpose, Run};
use super::server::Server;
use super::session::{Message, SUMMARY_QUESTION, Session};
use crate::json::text;
use crate::model::{self, Ask};
use crate::opencode::machine::copy;

/// How much of the context is kept free for the reply, at most.
const RESERVED_TOKENS_MAX: u64 = 32_000;
/// A model that always overflows keeps the real server going for ever. This keeps that loop slow.
const OVERFLOW_PAUSE: Duration = Duration::from_millis(10);

const GO_ON: &str =
    "Continue if you have next steps, or stop and ask for clarification if you are unsure how to proceed.";
const AFTER_OVERFLOW: &str = "The previous request exceeded the provider's size limit due to large media \
    attachments. The conversation was compacted and media files were removed from context. If the user was asking \
    about attached images or files, explain that the attachments were too large to process and suggest they try \
    again with smaller or fewer files.\n\n";

impl Server {
    pub fn compacts(&self) -> bool {
        self.core.here.config["compaction"]["auto"] != false
            && self.core.settings.variable("OPENCODE_DISABLE_AUTOCOMPACT").is_none()
    }

    /// A model whose settings give no limit has none.
    pub fn is_over_limit(&self, assistant: &Value, tokens: u64) -> bool {
        let model =
            self.core.model(text(&assistant["providerID"]), text(&assistant["modelID"])).unwrap_or_default();
        let [context, output] =
            ["context", "output"].map(|key| model["limit"][key].as_u64().filter(|it| *it > 0));
        let reserved = output.unwrap_or(RESERVED_TOKENS_MAX).min(RESERVED_TOKENS_MAX);
        self.compacts() && context.is_some_and(|context| tokens >= context.saturating_sub(reserved))
    }

    /// Adds the user message that the next step answers with a summary.
    pub fn request_summary(&mut self, session: &str, model: Option<Value>, mut request: Value) {
        let user = self.store.session(session).and_then(|it| it.latest("user")).map(|user| user.info.clone());
        let user = user.unwrap_or_default();
        let (id, model) = (self.core.id("msg"), model.unwrap_or_else(|| user["model"].clone()));
        self.emit_message(&self.user_info(session, &id, user["agent"].as_str().unwrap_or("build"), model));
        request["type"] = json!("compaction");
        self.emit_part(session, &id, request);
    }

    pub fn compact(&mut self, mut run: Run, is_overflow: bool) {
        self.request_summary(&run.ticket.session, None, json!({ "auto": true, "overflow": is_overflow }));
        let pause = OVERFLOW_PAUSE * run.overflows.saturating_pow(2);
        run.overflows += 1;
        self.go_on(run, pause);
    }

    pub fn begin_summary(&mut self, mut run: Run, request: Value) {
        let assistant = &mut run.step.assistant;
        (assistant["mode"], assistant["agent"]) = (json!("compaction"), json!("compaction"));
        assistant["summary"] = json!(true);
        self.emit_message(&run.step.assistant);
        run.step.purpose = Purpose::Summary(request);
        let messages =
            self.store.session_mut(&run.ticket.session).map(Session::conversation).unwrap_or_default();
        // The model would take it for a prompt that is still to be answered.
        let question = model::Message::User(SUMMARY_QUESTION.to_owned());
        let messages = Vec::from_iter(messages.iter().filter(|message| **message != question).cloned());
        self.ask(run, Ask::summary(&messages));
    }

    pub fn finish_summary(&mut self, run: Run, request: &Value) {
        let session = &run.session();
        let stored = self.store.session(session).filter(|_| request["auto"] == true);
        let asker = stored.and_then(|session| session.message(text(&run.step.assistant["parentID"])));
        if let Some((stored, asker)) = stored.zip(asker) {
            let is_overflow = request["overflow"] == true;
            let (earlier, parts) = match overflowed_prompt(stored).filter(|_| is_overflow) {
                Some(prompt) => (prompt.info.clone(), Vec::from_iter(prompt.parts.values().cloned())),
                None => {
                    let said = format!("{}{GO_ON}", if is_overflow { AFTER_OVERFLOW } else { "" });
                    let part = json!({
                        "type": "text", "metadata": { "compaction_continue": true }, "synthetic": true, "text": said,
                        "time": { "start": self.core.now, "end": self.core.now },
                    });
                    (asker.info.clone(), vec![part])
                }
            };
            let id = self.core.id("msg");
            let mut info = self.user_info(session, &id, text(&earlier["agent"]), earlier["model"].clone());
            copy(&["format", "tools", "system"], &earlier, &mut info);
            self.emit_message(&info);
            for mut part in parts {
                if part["type"] == "file" && part["mime"] != "text/plain" {
                    let name = part["filename"].as_str().unwrap_or("file");
                    part = json!({ "type": "text", "text": format!("[Attached {}: {name}]", text(&part["mime"])) });
                }
                part["id"] = Value::Null;
                self.emit_part(session, &id, part);
            }
        }
        self.emit("session.compacted", json!({ "sessionID": session }));
        self.go_on(run, Duration::ZERO);
    }
}

/// The prompt to send again after the summary. There is none unless the summary covers an earlier one.
fn overflowed_prompt(session: &Session) -> Option<&Message> {
    let is_request = |message: &&Message| message.parts_of("compaction").next().is_some();
    let users = session.messages().iter().rev().filter(|message| message.info["role"] == "user");
    let mut prompts = users.skip(1).take_while(|message| !is_request(message));
    let latest = prompts.next();
    prompts.next().and(latest)
}
