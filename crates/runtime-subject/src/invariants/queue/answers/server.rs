//! How the server is started, and how long the proxy keeps it.

use super::{Proxy, SERVER};
use crate::invariants::view::{NEVER, PROXY, text};
use sessim_world::trace::{Event, EventKind};
use std::time::Duration;

impl Proxy<'_> {
    pub(super) fn judge_server(&self) {
        let (view, life, server) = (self.view, self.life, self.server);
        let opening = life.exchanges.iter().find(|it| it.method.starts_with("thread/"));
        let model = opening.map_or("", |it| text(&it.params["model"]));
        let has_model = model.is_empty()
            || server.env.get("OPENCODE_CONFIG_CONTENT").is_some_and(|config| config.contains(model));
        let has_password =
            server.env.get("OPENCODE_SERVER_PASSWORD").is_some_and(|password| password.len() >= 16);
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
            let since = view.before(at, life.duration("proxy", "connect_timeout", 25_000));
            view.judge(
                SERVER,
                at,
                false,
                || view.is_troubled(PROXY, life.session, since, at) || life.pipe_failed < at,
                || "the proxy gave up a server that was in order".to_owned(),
            );
        }
    }
}
