//! How long a cell server lives.

use super::promptness::{DEATH, LIFE, OVERDUE};
use super::wire::Operation;
use crate::invariants::view::{CELLS, Harm, Life, NEVER, View};
use std::time::Duration;

/// A server's exit and the end of its output may lie this far apart.
pub(super) const LAST_WORDS: Duration = Duration::from_millis(3100);
const INHERITED: [&str; 5] = ["PATH", "HOME", "TMPDIR", "LANG", "TZ"];

/// Something that a server owes its runtime.
struct Debt<'a> {
    what: &'a str,
    since: usize,
    limit: Duration,
    paid: usize,
}

pub(super) fn judge(view: &View, server: &Life, runtime: &Life, all: &[&Operation]) {
    judge_life(view, server, runtime, all);
    judge_deadlines(view, server, runtime, all);
    let withheld = INHERITED.iter().find(|key| server.env.get(**key) != runtime.env.get(**key));
    view.require(LIFE, server.began, withheld.is_none(), || {
        format!("the cell server did not inherit {}", withheld.copied().unwrap_or_default())
    });
    if runtime.status.is_some_and(|status| status.success())
        && server.began < view.instant(runtime.stdin_closed.min(runtime.ended))
    {
        view.judge(
            LIFE,
            runtime.ended,
            server.ended < runtime.ended,
            || {
                view.has_harm(
                    &[Harm::Wait, Harm::Error, Harm::Forgery],
                    CELLS,
                    "",
                    runtime.stdin_closed.min(runtime.ended),
                    runtime.ended,
                )
            },
            || {
                format!(
                    "the cell server (pid {}) outlived a runtime that ended in order",
                    server.label.id.pid
                )
            },
        );
    }
}

/// Whether a signal failed before `to`, and the runtime had let go of this server by then.
pub(super) fn was_spared(view: &View, server: &Life, to: usize) -> bool {
    view.troubles(CELLS, "", server.began, to).any(|it| {
        it.harm == Harm::Error && it.operation == "signal" && server.stdin_closed <= view.settled(to)
    })
}

fn judge_deadlines(view: &View, server: &Life, runtime: &Life, all: &[&Operation]) {
    let setting = |key: &str, default_ms: u64| runtime.duration("cells", key, default_ms);
    let greeted = server.output.first().map_or(NEVER, |it| it.at);
    let mut debts = vec![Debt {
        what: "its hello",
        since: server.began,
        limit: setting("hello_timeout", 30_000),
        paid: greeted,
    }];
    debts.extend(all.iter().map(|it| {
        let yield_time =
            Duration::from_millis(it.request["request"]["yield_time_ms"].as_u64().unwrap_or_default());
        let limit = yield_time.saturating_add(setting("reply_timeout", 61_000));
        Debt { what: it.method, since: it.at, limit, paid: it.answered }
    }));
    if server.stdin_closed < server.ended.min(runtime.ended) {
        debts.push(Debt {
            what: "its exit",
            since: server.stdin_closed,
            limit: setting("exit_timeout", 5000),
            paid: server.ended,
        });
    }
    let is_hindered =
        |from: usize, to: usize| view.troubles(CELLS, "", from, to).any(|it| !it.is_freeze_in(CELLS));
    for Debt { what, since, limit, paid } in &debts {
        let (due, over) = (view.after(*since, *limit), server.ended.min(*paid));
        view.judge(
            OVERDUE,
            over.min(due),
            over < due || due == NEVER,
            || is_hindered(*since, due) || was_spared(view, server, due) || runtime.ended < due,
            || format!("the cell server is over {limit:?} late with {what}, and runs on"),
        );
    }
    let killed = server.signals.iter().find(|it| it.by.id == runtime.label.id && it.at < server.ended);
    if let Some(killed) = killed.filter(|_| runtime.settings["cells"].get("command").is_none()) {
        let is_overdue =
            |it: &Debt| it.paid >= view.instant(killed.at) && view.elapsed(it.since, killed.at) >= it.limit;
        view.judge(
            OVERDUE,
            killed.at,
            debts.iter().any(is_overdue),
            || {
                is_hindered(server.began, killed.at)
                    || runtime.size("cells", "frame_limit", usize::MAX) < 1024
            },
            || "the cell server was killed before any of its deadlines".to_owned(),
        );
    }
}

fn judge_life(view: &View, server: &Life, runtime: &Life, all: &[&Operation]) {
    let pid = server.label.id.pid;
    let stray =
        server.env.keys().find(|key| !key.starts_with("SESSIM_") && !INHERITED.contains(&key.as_str()));
    view.require(LIFE, server.began, stray.is_none(), || {
        format!("the cell server was given {}", stray.map_or("", String::as_str))
    });
    let is_of = |method: &str, session: &serde_json::Value, at: usize| {
        all.iter().any(|it| it.method == method && it.session == session && it.answered < at)
    };
    let open_at = |at: usize| {
        all.iter().find(|it| {
            it.method == "session/open"
                && it.answered < at
                && it.refusal.is_none()
                && !is_of("session/shutdown", it.session, at)
        })
    };
    let signalled = server.signals.iter().find(|it| it.by.id == runtime.label.id).map_or(NEVER, |it| it.at);
    let dismissed = server.stdin_closed.min(signalled);
    let settings = &runtime.settings["cells"];
    // A frame that is too small for a message of the protocol's own ends the connection.
    let is_excused = || {
        view.is_troubled(CELLS, "", server.began, dismissed.min(server.ended))
            || runtime.size("cells", "frame_limit", usize::MAX) < 1024
            || settings.get("command").is_some()
    };
    if dismissed < server.ended {
        view.judge(
            LIFE,
            dismissed,
            dismissed != signalled && open_at(dismissed).is_none(),
            is_excused,
            || format!("the cell server (pid {pid}) was stopped while it was in use and in order"),
        );
    } else if server.ended < runtime.ended {
        let is_killed = server.status.is_some_and(|status| status.signal.is_some());
        view.judge(LIFE, server.ended, is_killed, is_excused, || {
            format!("the cell server (pid {pid}) ended by itself")
        });
        let due = view.after(server.ended, LAST_WORDS);
        let open = Vec::from_iter(
            view.calls.iter().filter(|call| call.method.starts_with("cell-") && call.spans(server.ended)),
        );
        // A request of the same instant may be for the next server, unless this one had got it.
        let is_under_way = |asked: usize| {
            open.len() == 1
                && all.iter().any(|it| {
                    it.at > asked
                        && it.answered == NEVER
                        && matches!(it.method, "session/execute" | "session/wait")
                })
        };
        for call in
            open.iter().filter(|call| call.asked < view.instant(server.ended) || is_under_way(call.asked))
        {
            view.judge(
                DEATH,
                due.min(call.ended),
                call.ended < due,
                || view.is_hindered(CELLS, "", call.asked, due),
                || format!("the cell server died, and {call} was left waiting"),
            );
        }
    }
    let last = all.last().filter(|last| {
        last.method == "session/shutdown" && last.answered != NEVER && open_at(NEVER).is_none()
    });
    if let Some(last) = last {
        let due = view.settled(last.answered);
        let is_wanted = || {
            view.calls.iter().any(|call| {
                call.method == "cell-execute" && !call.is_ok() && call.overlaps(server.began, due)
            })
        };
        view.judge(
            LIFE,
            due,
            dismissed.min(server.ended) < due,
            || {
                is_wanted()
                    || view.has_harm(&[Harm::Wait, Harm::Error, Harm::Crash], CELLS, "", server.began, due)
                    || due == NEVER
            },
            || format!("the cell server (pid {pid}) runs on, though its last session has shut down"),
        );
    }
}
