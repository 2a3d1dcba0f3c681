//! A question to the user: as a form if the client shows those, and otherwise as a choice of permissions.

use serde_json::{Value, json};

use super::agent::Agent;
use super::tools::Outcome;
use crate::json::{items, text};
use crate::model::ToolCall;

const UNANSWERED: &str = "The user did not answer";

fn labels(call: &ToolCall) -> impl Iterator<Item = &str> {
    items(&call.input["questions"][0]["options"]).iter().map(|option| text(&option["label"]))
}

fn option_id(place: usize) -> String {
    format!("answer-{place}")
}

impl Agent {
    /// Gives the id of the request.
    pub(super) fn ask_user(&mut self, session: &str, call: &ToolCall) -> u64 {
        let question = text(&call.input["questions"][0]["question"]);
        if self.client_offers("/elicitation/form") {
            let field = json!({ "type": "string", "title": question, "enum": Vec::from_iter(labels(call)) });
            let schema =
                json!({ "type": "object", "properties": { "answer": field }, "required": ["answer"] });
            let params = json!({ "toolCallId": call.id, "mode": "form", "message": question, "requestedSchema": schema });
            return self.ask_client(session, "elicitation/create", params);
        }
        let answers = labels(call).enumerate().map(|(place, label)| (option_id(place), label, "allow_once"));
        let options = (answers.chain([("reject".to_owned(), "Skip", "reject_once")]))
            .map(|(id, name, kind)| json!({ "optionId": id, "name": name, "kind": kind }));
        let params = json!({ "toolCall": self.describe(session, call), "options": Vec::from_iter(options) });
        self.ask_client(session, "session/request_permission", params)
    }
}

/// Reads the result of either request.
pub(super) fn answer(call: &ToolCall, result: &Value) -> Outcome {
    let filled_in = result["content"]["answer"].as_str().filter(|_| result["action"] == "accept");
    let is_chosen = |(place, _): &(usize, &str)| result["outcome"]["optionId"] == option_id(*place);
    let chosen = labels(call).enumerate().find(is_chosen).map(|(_, label)| label);
    filled_in.or(chosen).map(str::to_owned).ok_or_else(|| UNANSWERED.to_owned())
}
