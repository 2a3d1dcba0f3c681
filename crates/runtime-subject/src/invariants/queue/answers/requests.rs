//! The order of the proxy's replies, and the requests that it must take or refuse whatever its server does.

use super::REFUSAL;
use crate::invariants::view::{Exchange, Harm, Life, NEVER, PROXY, View, show, text};
use serde_json::Value;
use sessim_world::trace::EventKind;

const ID_SIZE_MAX: usize = 4096;
const OPENINGS: [&str; 2] = ["thread/start", "thread/resume"];
const USES: [&str; 4] = ["thread/read", "turn/start", "turn/steer", "turn/interrupt"];

pub(super) fn is_malformed(request: &Exchange) -> bool {
    let is_sound = |part: &Value| {
        let fields: &[&str] = match text(&part["type"]) {
            "text" => &["text"],
            "file" => &["mime", "url"],
            "agent" => &["name"],
            "subtask" => &["prompt", "description", "agent"],
            _ => return false,
        };
        fields.iter().all(|field| part[field].is_string())
    };
    let params = request.params;
    let is_model =
        |name: &str| name.split_once('/').is_some_and(|(by, own)| !by.is_empty() && !own.is_empty());
    let has_bad_model = params["model"].as_str().is_some_and(|name| !is_model(name));
    match request.method {
        "initialize" => !params.is_object() && !params.is_null(),
        "thread/start" => has_bad_model,
        "thread/resume" => has_bad_model || !params["threadId"].is_string(),
        "turn/start" | "turn/steer" => {
            has_bad_model
                || params["clientUserMessageId"].as_str().is_some_and(|id| !(1..=128).contains(&id.len()))
                || params["input"].as_array().is_none_or(|parts| !parts.iter().all(is_sound))
        }
        _ => false,
    }
}

/// Whether its id is one that a reply can carry.
fn can_be_answered(view: &View, request: &Exchange) -> bool {
    let EventKind::Frame { frame } = &view.events[request.at].kind else { return false };
    let is_id = |id: &Value| id.is_number() || id.as_str().is_some_and(|id| id.len() <= ID_SIZE_MAX);
    frame.json.as_ref().is_some_and(|message| is_id(&message["id"]))
}

#[derive(Clone, Copy)]
enum Stage<'a> {
    Started,
    Initialized,
    Open(&'a Value),
    /// An opening request failed, in these words.
    Failed(&'a str),
}

impl<'a> Stage<'a> {
    fn admits(self, request: &Exchange) -> bool {
        match self {
            Self::Started => request.method == "initialize",
            Self::Initialized => OPENINGS.contains(&request.method),
            Self::Open(thread) => USES.contains(&request.method) && request.params["threadId"] == *thread,
            Self::Failed(_) => false,
        }
    }

    fn after(self, request: &Exchange<'a>) -> Self {
        match self {
            Self::Open(_) => self,
            _ if !self.admits(request) => self,
            _ if request.is_refused() => Self::Failed(text(&request.refusal["message"])),
            Self::Started => Self::Initialized,
            _ => Self::Open(&request.result["thread"]["id"]),
        }
    }
}

pub(super) fn judge(view: &View, life: &Life) {
    if view.has_harm(&[Harm::Forgery], PROXY, life.session, life.began, life.ended) {
        return;
    }
    let (mut stage, mut last_reply) = (Stage::Started, 0);
    for request in life.exchanges.iter().filter(|it| can_be_answered(view, it)) {
        let is_in_order = request.replied >= std::mem::replace(&mut last_reply, request.replied);
        let due = view.settled(request.at);
        // Only an opening waits for the server.
        if matches!(stage, Stage::Started | Stage::Failed(_)) && due < life.ended && life.session.is_empty() {
            let is_excused = || view.is_troubled(PROXY, "", life.began, due);
            view.judge(REFUSAL, due, request.replied != NEVER, is_excused, || {
                format!("the proxy did not answer {}", request.method)
            });
        }
        view.require(REFUSAL, request.at, is_in_order, || {
            format!("{} was answered out of turn", request.method)
        });
        if request.replied == NEVER {
            continue;
        }
        let is_valid = stage.admits(request) && !is_malformed(request);
        let holds = match stage {
            Stage::Failed(why) => {
                text(&request.refusal["message"]).contains(&why[..why.floor_char_boundary(200)])
            }
            _ if !is_valid => request.is_refused(),
            _ => request.is_accepted() || !matches!(request.method, "initialize" | "thread/read"),
        };
        view.require(REFUSAL, request.replied, holds, || {
            let outcome = if request.is_refused() { request.refusal } else { request.result };
            format!("the proxy answered {} {} with {}", request.method, show(request.params), show(outcome))
        });
        stage = stage.after(request);
    }
}
