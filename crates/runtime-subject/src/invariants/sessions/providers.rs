//! A provider is started as its session says, and stopped only for a cause.

use super::session::{Provider, Session};
use crate::invariants::view::{Call, Harm, NEVER, NULL, PANES, items, show, text};
use serde_json::Value;
use sessim_world::process::Signal;
use sessim_world::trace::EventKind;
use std::time::Duration;

rules! {
    Model "MODEL-providers" "A provider runs with its session's options and nothing more, and is stopped only for a cause.";
    OPTIONS "options" "A provider is the one, and gets the workspace, model, effort and variables, that the session was last opened with, also after a restart.",
    ENVIRONMENT "environment" "A provider gets the variables in `pass_env` and in its settings, and no others, and no error quotes a secret among them. Its spawn token and its process group are its own.",
    OPENING "opening" "A provider is greeted first, a new Codex thread is named after its session, and a restore asks for the active turn and no history.",
    ALONE "alone" "A session's provider has ended before the next is started.",
    STOP "stop" "A provider is stopped only because a request asked, the runtime is exiting, or it failed.",
    GRACE "grace" "A stop closes stdin and sends TERM to the group, and KILL once `stop_grace` has passed. It waits for nothing else, and gives up only after `kill_timeout`.",
    CLOSED "closed" "The caller gets `session/closed` if a provider is lost, and only then.",
    STATUS "status" "What is said of a session's process, turn and prompts is so.",
}

const HARMLESS: [&str; 9] = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"];

/// The values that an option may have had at some time from `from` to `to`.
fn possible<'a>(session: &Session<'a>, key: &str, from: usize, to: usize) -> Vec<&'a Value> {
    let opens = Vec::from_iter(
        session.calls(&["open-session"]).filter(|open| open.asked < to && !open.params[key].is_null()),
    );
    let is_clean = |open: &Call| !session.has_harm(&[Harm::Error], open.asked, open.ended);
    let last = opens.iter().rfind(|open| open.is_ok() && open.ended < from && is_clean(open));
    let had_thread =
        |open: &Call| session.calls(&["open-session"]).any(|other| other.is_ok() && other.ended < open.asked);
    let is_undone =
        |open: &Call| !open.error.is_null() && open.ended < from && is_clean(open) && had_thread(open);
    let standing =
        opens.iter().filter(|open| last.is_none_or(|last| open.ended > last.asked) && !is_undone(open));
    standing.map(|open| &open.params[key]).chain(last.is_none().then_some(&NULL)).collect()
}

/// Whether the request may have given the session other options than the provider has.
fn may_change_options(session: &Session, open: &Call, provider: &Provider) -> bool {
    ["provider", "workspace", "model", "effort", "env"].iter().any(|key| {
        let before = || possible(session, key, provider.life.began, provider.life.began);
        !open.params[key].is_null()
            && before()
                .iter()
                .any(|value| **value != open.params[key] && (*key != "provider" || !value.is_null()))
    })
}

pub(super) fn judge(session: &Session) {
    let view = session.view;
    for (place, provider) in session.providers.iter().enumerate() {
        let life = provider.life;
        judge_launch(session, provider);
        judge_identity(session, provider, &session.providers[..place]);
        judge_stop(session, provider);
        if let Some(last) = place.checked_sub(1).map(|last| session.providers[last].life) {
            view.judge(
                ALONE,
                life.began,
                last.ended < life.began,
                || session.has_harm(&[Harm::Forgery], 0, life.began),
                || {
                    format!(
                        "a provider was started for {} while pid {} still ran for it",
                        session.name, last.label.id.pid
                    )
                },
            );
        }
        let due = view.after(
            life.ended,
            provider.runtime.duration("sessions", "exit_drain", 500) + Duration::from_secs(1),
        );
        let is_told = session.notices("session/closed").any(|it| (life.began..due).contains(&it.at));
        if provider.heard == life.ended && view.settled(provider.opened) < life.ended {
            let is_moot = || {
                provider.stopping < due
                    || session.is_hindered(provider.opened, due)
                    || session.calls(&["restore", "open-session"]).any(|it| it.overlaps(life.ended, due))
            };
            view.judge(CLOSED, due, is_told, is_moot, || {
                format!("the provider of {} ended, and the caller was not told", session.name)
            });
        }
    }
    let mut faulty = session.providers.iter().filter(|it| it.faulty < it.dismissed && it.opened != NEVER);
    for closed in session.notices("session/closed") {
        let holds = faulty.find(|it| it.runtime.ended > closed.at).is_some_and(|it| it.faulty < closed.at);
        view.judge(
            CLOSED,
            closed.at,
            holds,
            || session.has_harm(&[Harm::Forgery], 0, closed.at),
            || {
                format!(
                    "the caller was told {}, though nothing was wrong with the provider",
                    show(closed.data)
                )
            },
        );
    }
    session
        .calls(&["session-status", "open-session", "restore"])
        .filter(|call| call.is_ok())
        .for_each(|call| super::status::judge(session, call));
}

fn judge_launch(session: &Session, provider: &Provider) {
    let (view, life, name) = (session.view, provider.life, session.name);
    let settings = &provider.runtime.settings["sessions"];
    let is_forged = || session.has_harm(&[Harm::Forgery], 0, life.began);
    let check = |key: &str, got: &Value, from: usize, at: usize| {
        let allowed = possible(session, key, from, at);
        view.judge(OPTIONS, at, allowed.contains(&got), is_forged, || {
            format!(
                "the provider of {name} got the {key} {got}, where the session has {}",
                show(allowed.first().unwrap_or(&&NULL))
            )
        });
    };
    for opening in provider.exchanges("thread/start").chain(provider.exchanges("thread/resume")) {
        check("model", &opening.params["model"], life.began, opening.at);
        let (cwd, allowed) =
            (text(&opening.params["cwd"]), possible(session, "workspace", life.began, opening.at));
        let is_there = |folder: &&Value| cwd.starts_with('/') && cwd.ends_with(text(folder));
        view.judge(OPTIONS, opening.at, allowed.iter().any(is_there), is_forged, || {
            format!(
                "the provider of {name} got the workspace {cwd:?}, where the session has {}",
                allowed.first().unwrap_or(&&NULL)
            )
        });
    }
    if let Some(first) = session.providers.iter().find(|it| {
        session.calls(&["open-session"]).any(|open| {
            open.is_ok() && open.ended < life.began && Some(open.id) == it.life.actor && open.spans(it.opened)
        })
    }) {
        view.judge(OPTIONS, life.began, first.life.label.name == life.label.name, is_forged, || {
            format!(
                "{name} has a thread of {}, and {} was started for it",
                first.life.label.name, life.label.name
            )
        });
    }
    let pin = text(&settings["providers"][kind_of(provider)]["sha256"]);
    view.require(OPTIONS, life.began, pin.is_empty() || pin.contains(|digit| digit != '0'), || {
        format!("a provider was started for {name}, though no file has the pinned hash")
    });
    judge_opening(session, provider);
    for prompt in life.exchanges.iter().filter(|it| it.is_prompt()).take(8) {
        // A prompt keeps the effort that it was queued with.
        let written = session
            .calls(&["prompt"])
            .find(|call| call.result["message"].as_str().is_none_or(|it| it == prompt.message()));
        check("effort", &prompt.params["effort"], written.map_or(0, |call| call.asked), prompt.at);
    }
    let envs = possible(session, "env", life.began, life.began);
    let has_all = |env: &&Value| {
        env.as_object()
            .into_iter()
            .flatten()
            .all(|(key, value)| life.env.get(key).is_some_and(|got| value == got))
    };
    view.judge(OPTIONS, life.began, envs.iter().any(has_all), is_forged, || {
        format!(
            "the provider of {name} lacks the session's variables {}",
            show(envs.first().unwrap_or(&&NULL))
        )
    });
    let is_passed = |key: &str| {
        settings
            .get("pass_env")
            .map_or(HARMLESS.contains(&key), |passed| items(passed).iter().any(|it| it == key))
    };
    let own = &settings["providers"][kind_of(provider)]["env"];
    let inherited = provider.runtime.env.iter().filter(|(key, _)| is_passed(key) && own.get(key).is_none());
    let set = own.as_object().into_iter().flatten().map(|(key, value)| (key, text(value)));
    let missing = set.chain(inherited.map(|(key, value)| (key, value.as_str()))).find(|(key, value)| {
        life.env.get(*key).is_none_or(|got| got != value) && envs.iter().all(|env| env.get(key).is_none())
    });
    view.judge(ENVIRONMENT, life.began, missing.is_none(), is_forged, || {
        format!("the provider of {name} lacks {}", missing.map_or("", |(key, _)| key))
    });
    let is_given = |key: &str| envs.iter().any(|env| env.get(key).is_some()) || own.get(key).is_some();
    let stray = life
        .env
        .keys()
        .find(|key| !key.starts_with("SESSIM_") && *key != "CODEX_HOME" && !is_passed(key) && !is_given(key));
    view.judge(ENVIRONMENT, life.began, stray.is_none(), is_forged, || {
        format!("the provider of {name} was given {}", stray.map_or("", String::as_str))
    });
}

/// What settings and answers call it.
pub(super) fn kind_of(provider: &Provider) -> &'static str {
    if provider.is_codex() { "codex" } else { "opencode" }
}

/// A stop finds a provider's processes by its group and its token.
fn judge_identity(session: &Session, provider: &Provider, earlier: &[Provider]) {
    let (life, token) = (provider.life, |it: &Provider| it.life.env.get("SESSIM_SPAWN_TOKEN").cloned());
    let kind = &session.view.events[life.began].kind;
    let leads = matches!(kind, EventKind::Spawn { group, .. } if *group == life.label.id.pid);
    let is_new = !session.is_plain() || earlier.iter().all(|it| token(it) != token(provider));
    session.view.require(ENVIRONMENT, life.began, leads && is_new, || {
        format!("the provider of {} has no group or no token of its own", session.name)
    });
}

fn judge_opening(session: &Session, provider: &Provider) {
    let is_codex = provider.is_codex();
    for exchange in &provider.life.exchanges {
        let is_named = || {
            // The reply that named the thread may have been behind junk.
            let is_its = |id: &Value| provider.thread().is_null() || id == provider.thread();
            provider
                .exchanges("thread/name/set")
                .any(|it| is_its(&it.params["threadId"]) && it.params["name"] == session.name)
        };
        let is_used = || {
            session
                .calls
                .iter()
                .any(|call| Some(call.id) == provider.life.actor && call.spans(exchange.at) && call.is_ok())
        };
        let holds = match exchange.method {
            "thread/start" if is_codex && is_used() => is_named(),
            "thread/resume" => exchange.params["excludeTurns"] == true,
            "thread/read" if is_codex => exchange.params["includeTurns"] != true,
            "thread/read" => {
                let is_fresh = exchange.at < provider.opened || exchange.params["refresh"] == true;
                exchange.params["includeTurns"] == true && is_fresh
            }
            "initialize" => exchange.params["capabilities"]["experimentalApi"] == true,
            _ => continue,
        };
        session.view.require(OPENING, exchange.at, holds, || match exchange.method {
            "thread/start" => {
                format!("the new thread of {} has no name, so Codex will forget it", session.name)
            }
            method => format!(
                "{method} for {} asks for too much or too little: {}",
                session.name,
                show(exchange.params)
            ),
        });
    }
    let mut said = provider.life.input.iter().filter(|it| !it.name.is_empty());
    let is_greeted =
        ["initialize", "initialized"].iter().all(|due| said.next().is_none_or(|it| it.name == *due));
    let unread = provider
        .exchanges("thread/resume")
        .next()
        .and(provider.exchanges("turn/start").next())
        .filter(|it| it.at < provider.opened);
    session.view.require(OPENING, provider.life.began, is_greeted && unread.is_none(), || {
        format!("the provider of {} was used before it had been greeted and its thread read", session.name)
    });
}

fn judge_stop(session: &Session, provider: &Provider) {
    let (view, life, at) = (session.view, provider.life, provider.dismissed);
    if at > life.ended {
        return;
    }
    // A request that first has to undo a handoff, or take a lease from a crash's survivor, starts a provider for
    // that, and may then replace it.
    let follows_survivor = |call: &Call| {
        let is_inherited = |it: &Provider| it.runtime.began < provider.runtime.began;
        session.providers.iter().any(|it| is_inherited(it) && call.spans(it.life.ended))
    };
    let is_older = |call: &Call| {
        Some(call.id) != life.actor
            || follows_survivor(call)
            || session.calls(&["handoff"]).any(|it| it.asked < at && !it.is_ok())
    };
    let is_asked = session.calls.iter().filter(|call| call.spans(at)).any(|call| match call.method {
        "restore" => is_older(call),
        "open-session" => is_older(call) && may_change_options(session, call, provider),
        _ => false,
    });
    // A launch that fails stops its provider, and other rules ask why it failed.
    let is_launching =
        session.calls.iter().any(|call| Some(call.id) == life.actor && call.spans(at) && !call.is_ok());
    let holds = provider.faulty.min(provider.stopping) < at || is_asked || is_launching;
    let is_leased = life.label.name == "codex";
    let is_excused = || {
        session.has_harm(&[Harm::Error], life.began, at)
            || (is_leased && view.has_harm(&[Harm::Error], PANES, "", life.began, at))
    };
    view.judge(STOP, at, holds, is_excused, || {
        format!(
            "the provider of {} (pid {}) was stopped, though nobody asked and nothing was wrong with it",
            session.name, life.label.id.pid
        )
    });
    let first = |signal| {
        life.signals
            .iter()
            .find(|it| it.signal == signal && it.by.id == provider.runtime.label.id)
            .map_or(NEVER, |it| it.at)
    };
    let (term, kill) = (first(Signal::Term), first(Signal::Kill));
    if kill < life.ended {
        let grace = provider.runtime.duration("sessions", "stop_grace", 2000);
        view.judge(
            GRACE,
            kill,
            term < kill && view.elapsed(term, kill) >= grace,
            || session.has_harm(&[Harm::Error], at, kill),
            || format!("the provider of {} was killed without {grace:?} to end after TERM", session.name),
        );
    }
}
