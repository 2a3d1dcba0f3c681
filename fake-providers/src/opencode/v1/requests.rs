//! What tool calls ask of the user: permissions and questions.

use serde_json::{Value, json};

use super::agent::Run;
use super::server::Server;
use super::tool_calls::OpenCall;
use crate::json::{items, string, text};
use crate::opencode::rules::{Rule, Verdict, decide};
use crate::opencode::tools::answered;
use crate::turn::overlaid;

const REJECTED: &str = "The user rejected permission to use this specific tool call";

impl Server {
    pub fn ask_user(&mut self, run: &mut Run, mut call: OpenCall, kind: &str, asked: Value) {
        let id = self.core.id(&kind[..3]);
        let mut request = overlaid(json!({ "id": id, "sessionID": run.ticket.session }), &asked);
        request["tool"] = json!({ "messageID": call.part["messageID"], "callID": call.part["callID"] });
        self.emit(&format!("{kind}.asked"), request);
        call.request = Some(id);
        run.step.calls.push(call);
    }

    /// Goes on with the call that waits for this request, if one still does.
    fn settle(&mut self, session: &str, request: &str, then: impl FnOnce(&mut Self, &mut Run, OpenCall)) {
        let waits =
            |run: &Run| run.step.calls.iter().position(|call| call.request.as_deref() == Some(request));
        if let Some(at) = self.runs.get(session).and_then(waits)
            && let Some(mut run) = self.runs.remove(session)
        {
            let mut call = run.step.calls.remove(at);
            call.request = None;
            then(self, &mut run, call);
            self.await_calls(run);
        }
    }

    fn refuse_call(&mut self, run: &mut Run, call: OpenCall, error: String) {
        run.step.is_blocked = self.core.here.config["experimental"]["continue_loop_on_deny"] != true;
        self.conclude(call, Err(error));
    }

    /// Replies to an open permission request. A rejection goes for all of its session's, and `always` for their like.
    pub fn permit(&mut self, asked: &Value, reply: &str, feedback: Option<&str>) {
        let session = text(&asked["sessionID"]);
        self.core.note("opencode.permit", json!({ "request": asked["id"], "reply": reply }));
        if reply == "always" {
            let rules = items(&asked["always"])
                .iter()
                .map(|it| Rule::new(text(&asked["permission"]), text(it), "allow"));
            self.approved.entry(self.core.here.directory.clone()).or_default().extend(rules);
        }
        let is_approved = |other: &Value| {
            let allows = |pattern| decide(self.approved_here(), text(&other["permission"]), text(pattern));
            items(&other["patterns"]).iter().all(|pattern| allows(pattern) == Verdict::Allow)
        };
        let others = self
            .store
            .permissions
            .values()
            .filter(|it| it["sessionID"] == session && it["id"] != asked["id"]);
        let alike = others.filter(|other| reply == "reject" || (reply == "always" && is_approved(other)));
        let settled = Vec::from_iter([asked].into_iter().chain(alike).map(|request| string(&request["id"])));
        for request in &settled {
            self.emit(
                "permission.replied",
                json!({ "sessionID": session, "requestID": request, "reply": reply }),
            );
        }
        for (at, request) in settled.iter().enumerate() {
            self.settle(session, request, |server, run, call| {
                match feedback.filter(|it| at == 0 && !it.is_empty()) {
                    _ if reply != "reject" => server.advance(run, call),
                    Some(words) => {
                        server.conclude(call, Err(format!("{REJECTED} with the following feedback: {words}")))
                    }
                    None => server.refuse_call(run, call, format!("{REJECTED}.")),
                }
            });
        }
    }

    /// Answers an open question, or with `None` dismisses it.
    pub fn answer_question(&mut self, asked: &Value, answers: Option<&Value>) {
        let (session, request) = (text(&asked["sessionID"]), text(&asked["id"]));
        let mut properties = json!({ "sessionID": session, "requestID": request });
        answers.into_iter().for_each(|answers| properties["answers"] = answers.clone());
        self.emit(if answers.is_some() { "question.replied" } else { "question.rejected" }, properties);
        self.settle(session, request, |server, run, call| match answers {
            None => server.refuse_call(run, call, "The user dismissed this question".to_owned()),
            Some(answers) => {
                let count = items(&asked["questions"]).len();
                let title = format!("Asked {count} question{}", if count > 1 { "s" } else { "" });
                server.conclude(
                    call,
                    Ok((title, answered(&asked["questions"], answers), json!({ "answers": answers }))),
                );
            }
        });
    }
}
