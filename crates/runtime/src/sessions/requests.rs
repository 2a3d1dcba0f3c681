//! The requests that sessions serve.

use super::prompts::PromptRequest;
use super::record::{Options, Provider, TABLE};
use super::session::{Live, Shared};
use super::{Session, Sessions};
use crate::router::Named;
use crate::{Context, Result, Router, fail};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

const LOAD_RETRY: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Open {
    session: String,
    provider: Option<Provider>,
    workspace: Option<String>,
    model: Option<String>,
    effort: Option<String>,
    env: Option<BTreeMap<String, String>>,
}

async fn open(sessions: Rc<Sessions>, request: Open) -> Result<Value> {
    let session = sessions.find_or_create(&request.session).await?;
    let locked = session.lock_past_gate().await?;
    let old = session.record.borrow().options.clone();
    let here = session.world().current_dir();
    let workspace = match (request.workspace, old.workspace.as_str()) {
        (None, "") => here.to_string_lossy().into_owned(),
        (None, _) => old.workspace.clone(),
        (Some(path), _) => here.join(path).to_string_lossy().into_owned(),
    };
    let options = Options {
        provider: request.provider.unwrap_or(old.provider),
        workspace,
        model: request.model.or(old.model.clone()),
        effort: request.effort.or(old.effort.clone()),
        env: request.env.unwrap_or(old.env.clone()),
    };
    if options == old {
        return Ok(describe(&session, &*session.ensure_open(&locked).await?));
    }
    let had_thread = session.thread().is_some();
    if had_thread && options.provider != old.provider {
        return fail!("conflict", "{} has a thread with another provider", session.name);
    }
    if had_thread
        && options.provider == Provider::Opencode
        && Path::new(&options.workspace) != Path::new(&old.workspace)
    {
        return fail!("conflict", "{} began in {}, and OpenCode cannot move it", session.name, old.workspace);
    }
    session.retire(&locked).await?;
    // The launch makes them durable.
    session.record.borrow_mut().options = options;
    let opened = session.ensure_open(&locked).await;
    // Without a thread, the old options have never worked either.
    if opened.is_err() && had_thread {
        session.remember(&locked, |record| record.options = old).await;
    }
    Ok(describe(&session, &*opened?))
}

async fn restore(sessions: Rc<Sessions>, request: Named) -> Result<Value> {
    let session = sessions.with_thread(&request.session).await?;
    let locked = session.lock_past_gate().await?;
    Ok(describe(&session, &*session.reopen(&locked).await?))
}

fn describe(session: &Session, live: &Live) -> Value {
    session.named(json!({ "thread": session.thread(), "active_turn": live.active_turn(), "pid": live.process.id().pid }))
}

async fn prompt(sessions: Rc<Sessions>, request: PromptRequest) -> Result<Value> {
    sessions.existing(&request.session).await?.prompt(request).await
}

async fn interrupt(sessions: Rc<Sessions>, request: Named) -> Result<Value> {
    Ok(json!({ "status": sessions.existing(&request.session).await?.interrupt().await? }))
}

async fn stop(sessions: Rc<Sessions>, request: Named) -> Result<()> {
    let session = sessions.existing(&request.session).await?;
    let locked = session.lock_to_stop().await;
    session.is_stopped.set(true);
    let stopped = session.retire(&locked).await;
    session.give_up_queued(&locked, "the session was stopped").await;
    stopped
}

async fn status(sessions: Rc<Sessions>, request: Named) -> Result<Value> {
    let session = sessions.existing(&request.session).await?;
    let (record, live) = (session.record.borrow(), session.usable());
    let prompts = record.prompts.iter().map(|prompt| {
        let mut shown = json!(prompt);
        if let Some(fields) = shown.as_object_mut() {
            fields.retain(|key, _| ["message", "status", "turn"].contains(&key.as_str()));
        }
        shown
    });
    Ok(session.named(json!({
        "provider": record.options.provider,
        "thread": record.thread,
        "running": live.is_some(),
        "pid": live.as_ref().map(|live| live.process.id().pid),
        "active_turn": live.and_then(|live| live.active_turn()),
        "prompts": prompts.collect::<Vec<_>>(),
    })))
}

pub(crate) fn parameters(parameters: &mut impl crate::Parameters) {
    parameters.are::<Open>(&["open-session"]);
    parameters.are::<PromptRequest>(&["prompt"]);
    parameters.are::<Named>(&["restore", "interrupt", "stop-session", "session-status"]);
}

pub(crate) async fn install(context: &Context, router: &mut Router) -> Result<Rc<Sessions>> {
    let settings = context.settings.section("sessions")?;
    let shared =
        Shared { context: context.clone(), settings, gate: RefCell::default(), closing: Cell::new(false) };
    let sessions = Rc::new(Sessions {
        shared: Rc::new(shared),
        loaded: RefCell::default(),
        unreadable: RefCell::default(),
    });
    for name in context.store.keys(TABLE).await? {
        match sessions.existing(&name).await {
            Ok(session) => drop(context.world.spawn(reap_survivors(session))),
            Err(error) => {
                context.world.warn("a session cannot be loaded", json!({ "session": name, "error": error }));
                context.world.spawn(reap_once_loaded(sessions.clone(), name));
            }
        }
    }
    router.on("open-session", &sessions, open);
    router.on("restore", &sessions, restore);
    router.on("prompt", &sessions, prompt);
    router.on("interrupt", &sessions, interrupt);
    router.on("stop-session", &sessions, stop);
    router.on("session-status", &sessions, status);
    router.on_shutdown(sessions.clone().shut_down());
    Ok(sessions)
}

/// Its provider may have outlived the last runtime, and no request need ever name the session again.
async fn reap_once_loaded(sessions: Rc<Sessions>, name: String) {
    loop {
        sessions.shared.context.world.sleep(LOAD_RETRY).await;
        match sessions.find(&name).await {
            Ok(Some(session)) => return reap_survivors(session).await,
            Ok(None) => return,
            Err(_) => {}
        }
    }
}

async fn reap_survivors(session: Rc<Session>) {
    let locked = session.lock_in_background().await;
    let unleased = session.record.borrow().spawn.as_ref().is_some_and(|spawn| !spawn.leased);
    if unleased && session.live().is_none() {
        session.retire_or_warn(&locked).await;
    }
}
