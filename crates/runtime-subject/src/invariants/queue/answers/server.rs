//! How the server is started, and how long the proxy keeps it.

use super::{Proxy, REFUSAL, SERVER, STATUS};
use crate::invariants::view::{Exchange, Harm, Life, NEVER, PROXY, show, text};
use serde_json::Value;
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeMap;
use std::time::Duration;

impl Proxy<'_> {
    pub(super) fn judge_server(&self) {
        let (view, life, server) = (self.view, self.life, self.server);
        let opening = life.exchanges.iter().find(|it| it.method.starts_with("thread/"));
        let model = opening.map_or("", |it| text(&it.params["model"]));
        let has_model = model.is_empty()
            || server.env.get("OPENCODE_CONFIG_CONTENT").is_some_and(|config| config.contains(model));
        let has_password =
            server.env.get("OPENCODE_SERVER_PASSWORD").is_some_and(|password| password.len() >= 16)
                && !server.env.contains_key("OPENCODE_SERVER_USERNAME");
        view.require(SERVER, server.began, has_model && has_password, || {
            format!("the server was started without a password, or without the model {model:?}")
        });
        let is_protection = |event: &Event| {
            event.process.id == life.label.id && matches!(event.kind, EventKind::SetMode { mode: 0o700, .. })
        };
        let is_new = opening.is_some_and(|it| it.method == "thread/start");
        let is_private = !is_new || view.between(life.began, server.began).iter().any(is_protection);
        view.require(
            SERVER,
            server.began,
            is_private && server.has_args(&["--hostname", "127.0.0.1"]),
            || "other users can read the server's folder, or other machines reach it".to_owned(),
        );
        if opening.is_none_or(|it| !it.is_accepted()) {
            return;
        }
        let told_to_end = life
            .stdin_closed
            .min(life.signals.first().map_or(NEVER, |it| it.at))
            .min(view.parent(life).map_or(NEVER, |parent| parent.ended));
        let stopped = server.signals.iter().find(|it| it.by.id == life.label.id).map_or(NEVER, |it| it.at);
        if server.ended < stopped.min(told_to_end).min(life.ended) {
            let due = view.after(server.ended, Duration::from_secs(1));
            view.judge(
                SERVER,
                due,
                life.ended < due,
                || view.is_hindered(PROXY, life.session, server.ended, due),
                || "the server has ended, and the proxy goes on".to_owned(),
            );
        } else if stopped.min(life.ended) < told_to_end {
            let at = stopped.min(life.ended);
            let patience = life.duration("proxy", "connect_timeout", 25_000);
            let was_out_of_reach = view.is_troubled(PROXY, life.session, view.before(at, patience), at)
                && view.is_troubled(PROXY, life.session, life.began, view.before(at, patience / 2));
            let was_ended = view.has_harm(
                &[Harm::Death, Harm::Crash, Harm::Forgery],
                PROXY,
                life.session,
                life.began,
                at,
            );
            view.judge(
                SERVER,
                at,
                false,
                || was_out_of_reach || was_ended || self.has_record_trouble(at) || life.pipe_failed < at,
                || "the proxy gave up a server that was in order".to_owned(),
            );
        }
    }

    /// A new thread is refused only if the server ends, keeps the proxy waiting, or answers with something but success.
    fn judge_failure_to_open(&self, opening: &Exchange) {
        let (view, server, at) = (self.view, self.server, opening.replied);
        let is_error = |event: &Event| match &event.kind {
            EventKind::TcpWrite { text, .. } => {
                text.starts_with(b"HTTP/1.1 ") && !text.starts_with(b"HTTP/1.1 2")
            }
            _ => false,
        };
        let said =
            String::from_iter(view.between(server.began, at).iter().filter_map(|event| match &event.kind {
                EventKind::PipeWrite { text, .. } if event.process.id == server.label.id => Some(text.text()),
                _ => None,
            }));
        let holds = opening.method != "thread/start"
            || !opening.params["model"].is_null()
            || server.ended < at && server.signals.is_empty()
            || !said.is_empty() && !said.contains("listening on")
            || !view.elapsed(opening.at, at).is_zero()
            || view.between(server.began, at).iter().any(is_error);
        let is_excused = || view.is_troubled(PROXY, self.life.session, self.life.began, at);
        view.judge(REFUSAL, at, holds, is_excused, || {
            format!(
                "the proxy refused a new thread with {}, and its server was in order",
                show(opening.refusal)
            )
        });
    }

    pub(super) fn judge_opening(&self) {
        let (view, life, server) = (self.view, self.life, self.server);
        let Some(opening) =
            life.exchanges.iter().find(|it| it.at < server.began && server.began < it.replied)
        else {
            return;
        };
        let (at, is_new) = (opening.replied, opening.method == "thread/start");
        if opening.is_refused() {
            self.judge_failure_to_open(opening);
            let is_stopped = server.ended < at || server.signals.iter().any(|it| it.at < at);
            let is_removal = |event: &Event| {
                event.process.id == life.label.id
                    && matches!(&event.kind, EventKind::Remove { path, .. } if path.rsplit('/').next().is_some_and(|name| name.starts_with("session-")))
            };
            let is_tidy = is_new == view.between(server.began, at).iter().any(is_removal);
            let is_excused = || is_stopped && is_new && self.has_record_trouble(at);
            return view.judge(SERVER, at, is_stopped && is_tidy, is_excused, || {
                format!("{} failed, and left its server running or the wrong folders behind", opening.method)
            });
        }
        if !opening.is_accepted() {
            return;
        }
        let holds_it = |other: &Life| {
            other.label.runs("proxy")
                && other.began != life.began
                && other.ended > at
                && other
                    .exchanges
                    .iter()
                    .any(|it| it.replied < at && it.result["thread"]["id"] == self.thread)
        };
        view.require(SERVER, at, is_new || !view.lives.iter().any(holds_it), || {
            format!("{} was resumed while another proxy had it", self.thread)
        });
        let began = view.lives.iter().filter(|it| it.label.runs("proxy")).flat_map(|it| &it.exchanges);
        let mut began =
            began.filter(|it| it.method == "thread/start" && it.result["thread"]["id"] == self.thread);
        let Some(first) = began.next_back() else { return };
        let model = opening.params.get("model").unwrap_or(&first.params["model"]);
        let config = |env: &BTreeMap<String, String>| {
            env.get("OPENCODE_CONFIG_CONTENT")
                .and_then(|it| serde_json::from_str(it).ok())
                .unwrap_or(Value::Null)
        };
        let mut due = config(life.env);
        if model.is_string() {
            due["model"] = model.clone();
        }
        let cwd = &first.params["cwd"];
        let mut made = self.wire.events("session.created").filter(|(_, it)| it["sessionID"] == self.thread);
        let holds = opening.result["model"] == *model
            && config(server.env) == due
            && (cwd.is_null() || opening.result["cwd"] == *cwd)
            && made
                .all(|(_, it)| text(&it["info"]["directory"]).ends_with(text(cwd).trim_matches(['.', '/'])));
        view.require(SERVER, at, holds, || {
            format!(
                "the thread has the model {model} and the folder {cwd}, and opened as {}",
                show(opening.result)
            )
        });
        let is_warm = self.wire.has_call(0, at, "GET /config/providers");
        view.judge(
            SERVER,
            at,
            is_warm,
            || self.is_troubled(life.began, at),
            || "the thread opened before the server was made to load its providers".to_owned(),
        );
    }

    pub(super) fn judge_ending(&self) {
        let (view, life, server) = (self.view, self.life, self.server);
        let Some(code) = life.status.and_then(|status| status.code).filter(|_| !self.thread.is_empty())
        else {
            return;
        };
        let is_stopped = server.ended < life.ended || !server.signals.is_empty();
        let is_asked =
            life.stdin_closed.min(life.pipe_failed).min(view.parent(life).map_or(NEVER, |it| it.ended))
                < life.ended;
        let is_lost = server.signals.first().is_none_or(|it| it.by.id != life.label.id);
        view.judge(
            SERVER,
            life.ended,
            is_stopped && if is_asked { code == 0 || is_lost } else { code == 1 },
            || {
                is_stopped
                    && is_asked
                    && (life.pipe_failed < life.ended || self.is_troubled(life.began, life.ended))
            },
            || format!("the proxy ended with the wrong status, {code}, or left its server running"),
        );
        if let Some(turn) = self.turns.last().filter(|turn| !is_asked && is_lost && turn.ended > server.ended)
        {
            // The proxy may have seen the turn's end, and not yet the server's.
            let was_working =
                self.replies.last().is_some_and(|it| it.ended == NEVER && !self.was_aborted(it.asked, NEVER));
            let holds = turn.ended != NEVER
                && !(was_working
                    && turn.ending["status"] == "completed"
                    && !turn.has_empty_prompt
                    && self.turns.len() == 1);
            view.judge(
                STATUS,
                life.ended,
                holds,
                || self.has_record_trouble(life.ended) || self.is_forged(life.ended),
                || "the server died, and the proxy did not fail its turn".to_owned(),
            );
        }
    }

    /// Once OpenCode has deleted the session, its turn is over and no request is taken.
    pub(super) fn judge_deletion(&self) {
        let (view, life) = (self.view, self.life);
        let Some(deleted) =
            self.server.notes("opencode.deleted").find(|it| it.data["session"] == self.thread)
        else {
            return;
        };
        let (since, due) = (self.last_calm(deleted.at), view.settled(deleted.at));
        let mut troubles = view.troubles(PROXY, life.session, since, due);
        if due >= life.ended
            || troubles.any(|it| {
                it.harm != Harm::Forgery || self.server.orders.iter().all(|order| order.at != it.from)
            })
        {
            return;
        }
        for turn in
            self.turns.iter().filter(|it| it.began < view.instant(deleted.at) && deleted.at < it.ended)
        {
            let was_working = self.replies_in(turn).last().is_some_and(|it| it.ended > deleted.at);
            let holds = turn.ended < due && !(was_working && turn.ending["status"] == "completed");
            view.require(STATUS, due, holds, || {
                "the session was deleted, and its turn has not failed".to_owned()
            });
        }
        for request in life.exchanges.iter().filter(|it| it.at >= due) {
            view.require(REFUSAL, request.at, !request.is_accepted(), || {
                format!("the proxy accepted {} for a session that was deleted", request.method)
            });
        }
    }
}
