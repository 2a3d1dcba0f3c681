//! The stock workload: the subject's prompts, in one session or several, and its sample requests.

use super::Plan;
use super::stock::Prompt;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub(super) const NAME: &str = "requests";

/// One name starts with another, to catch a lookup by prefix.
const SESSIONS: [&str; 3] = ["chat-1", "chat-10", "chat-2"];
const QUESTIONS: [&str; 5] =
    ["what is new?", "what is new?", "wie spät ist es in 東京?", r#"is "a\b" a path?"#, "one line\nor two?"];

pub(super) fn generate(plan: &mut Plan) {
    let stock = plan.stock.clone();
    let (sessions, overlaps) = (&SESSIONS[..plan.rng().between(1, SESSIONS.len())], plan.rng().one_in(2));
    let mut opened = BTreeSet::new();
    for number in 1..=*plan.rng().pick(&[1, 2, 3, 4, 8]) {
        if stock.prompts.is_empty() || (!stock.samples.is_empty() && plan.rng().one_in(4)) {
            let (method, params) = plan.rng().pick(&stock.samples);
            send(plan, method, params.clone(), overlaps);
            continue;
        }
        let Prompt { method, text, session, opener, more, .. } = plan.rng().pick(&stock.prompts);
        let mut params = Value::from(more.clone());
        if let Some(parameter) = session {
            let name = *plan.rng().pick(sessions);
            params[parameter] = name.into();
            if let Some(opener) = opener.as_ref().filter(|_| opened.insert(name)) {
                send(plan, opener, json!({ parameter: name }), false);
            }
        }
        params[text] = format!("Question {number}: {}", plan.rng().pick(&QUESTIONS)).into();
        send(plan, method, params, overlaps);
        // With no sessions there may be one conversation, which takes one prompt at a time. A fault can
        // still come between the prompt and this step.
        if overlaps && (session.is_none() || plan.rng().one_in(2)) {
            plan.step(json!({ "wait": "5s" }));
        }
    }
}

fn send(plan: &mut Plan, method: &str, mut params: Value, goes_on: bool) {
    if goes_on {
        params["as"] = plan.name().into();
    }
    plan.step(json!({ method: params }));
}
