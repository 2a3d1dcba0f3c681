//! Calls the hooks that the host declared with `initialize`.

use serde_json::{Value, json};
use sessim_wire::pattern::glob;

use super::catalog::CONTEXT_TOKENS;
use super::messages::informational;
use super::output::Effect;
use super::turn::Agent;
use crate::json::{items, text};
use crate::turn::overlaid;

/// The real program takes a regular expression. This knows `A|B`, `.*` and anchors.
fn is_matched(matcher: &str, subject: &str) -> bool {
    let fits = |choice: &str| glob(&choice.trim_matches(['^', '$', '(', ')']).replace(".*", "*"), subject);
    matcher.is_empty() || subject.is_empty() || matcher.split('|').any(fits)
}

impl Agent {
    /// `subject` is what a matcher picks by, such as a tool's name. Gives the answers, laid over each other
    /// up to the first that objects.
    pub async fn hook(&self, event: &str, subject: &str, fields: Value) -> Value {
        let session = &self.session;
        let callbacks: Vec<Value> = {
            let declared = session.declared.borrow();
            let matching = items(&declared["hooks"][event])
                .iter()
                .filter(|it| is_matched(text(&it["matcher"]), subject));
            matching.flat_map(|it| items(&it["hookCallbackIds"])).cloned().collect()
        };
        let mut answers = json!({});
        for callback in callbacks {
            if self.turn.interruption().is_some() {
                break;
            }
            let call_id = match fields.get("tool_use_id") {
                Some(id) => id.clone(),
                None if event == "PostToolBatch" => format!("hook-{}", session.uuid()).into(),
                None => session.uuid().into(),
            };
            let mut input = overlaid(self.hook_input(event), &fields);
            if let Some(input) = input.as_object_mut().filter(|_| event == "PermissionRequest") {
                input.shift_remove("tool_use_id");
            }
            let request = json!({ "subtype": "hook_callback", "callback_id": callback, "input": input, "tool_use_id": call_id });
            match session.request(request).1.await {
                Ok(answer) => answers = overlaid(answers, &answer),
                Err(error) => self.tell_of_failed_hook(event, text(&callback), &error),
            }
            if answers["decision"] == "block" || answers["hookSpecificOutput"]["permissionDecision"] == "deny"
            {
                break;
            }
        }
        if let Some(words) = answers["systemMessage"].as_str() {
            let name =
                if fields.get("tool_name").is_some() { format!("{event}:{subject}") } else { event.into() };
            self.emit(informational("notice", &format!("{name} says: {words}")));
        }
        answers
    }

    fn tell_of_failed_hook(&self, event: &str, callback: &str, error: &str) {
        let Some(error) = error.strip_prefix("Error: ") else { return };
        self.session.effect(Effect::Warn(format!("Error in hook callback {callback}: {error}")));
        let words = format!(
            "{event}: Hook callback {callback} failed: the SDK host replied with an error or an invalid answer. \
             Its answer was treated as empty."
        );
        self.emit(informational("warning", &words));
    }

    fn hook_input(&self, event: &str) -> Value {
        let (session, id) = (&self.session, self.session.id.borrow());
        let mut input = json!({
            "session_id": *id, "transcript_path": session.transcript_path().to_string_lossy(),
            "cwd": session.cwd(), "prompt_id": self.turn.id, "hook_event_name": event,
        });
        let is_in_step = event.contains("Tool") || event.ends_with("Stop") || event == "PermissionRequest";
        if is_in_step || event == "UserPromptSubmit" {
            input["permission_mode"] = session.permissions.borrow().mode.into();
        }
        if is_in_step || event == "StopFailure" {
            input["effort"] = json!({ "level": session.effort() });
            input["model"] = self.model_id().into();
            input["context_window"] = json!({ "context_window_size": CONTEXT_TOKENS });
        }
        if let Some(subagent) = &self.subagent {
            (input["agent_id"], input["agent_type"]) =
                (subagent.id.as_str().into(), subagent.kind.as_str().into());
        }
        input
    }
}
