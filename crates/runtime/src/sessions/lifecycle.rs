//! From no provider to one with the session's thread open, and back.

use super::record::{Options, Provider, Spawn};
use super::session::{Live, Locked, stopped};
use super::turns::Turns;
use super::{Opened, Session, stopping};
use crate::birth::Birth;
use crate::wire::Connection;
use crate::{Error, Result};
use serde_json::{Value, json};
use std::rc::Rc;

impl Session {
    /// The usable provider: the one that runs, or else a new one.
    pub(super) async fn ensure_open(self: &Rc<Self>, locked: &Locked<'_>) -> Result<Rc<Live>> {
        match self.usable() {
            Some(live) => Ok(live),
            None => self.reopen(locked).await,
        }
    }

    /// Replaces the provider with a new one, as far as the gate allows.
    pub(super) async fn reopen(self: &Rc<Self>, locked: &Locked<'_>) -> Result<Rc<Live>> {
        self.retire(locked).await?;
        let Some(gate) = self.gate() else {
            let live = self.launch(locked, None).await?;
            return self.prove(locked, &live).await.map(|_| live);
        };
        let permit = gate.before_spawn(&self.name).await?;
        // An adoption may have stored its lease and failed to store the session. The launch does that.
        if self.thread().is_none() && permit.thread.is_some() {
            let mut record = self.record.borrow_mut();
            record.thread = permit.thread;
            record.options.env.extend(permit.env);
        }
        let live = self.launch(locked, Some(permit.token)).await?;
        self.or_retire(locked, gate.spawned(&self.name, &live.token, live.process.id()).await).await?;
        let opened = self.prove(locked, &live).await?;
        self.or_retire(locked, gate.opened(&self.name, &live.token, opened).await).await?;
        Ok(live)
    }

    /// Starts a provider, under a lease's token if there is one. The previous one must be retired.
    pub(super) async fn launch(
        self: &Rc<Self>,
        locked: &Locked<'_>,
        leased: Option<String>,
    ) -> Result<Rc<Live>> {
        assert!(self.live().is_none(), "the previous provider has been retired");
        self.is_stopped.set(false);
        let options = self.record.borrow().options.clone();
        let spawn = Spawn {
            leased: leased.is_some(),
            token: leased.unwrap_or_else(|| self.world().uuid()),
            process: None,
            birth: None,
        };
        let spawned = async {
            self.commit(locked, |record| record.spawn = Some(spawn.clone())).await?;
            self.check_not_stopping()?;
            self.spawn_provider(&options, &spawn.token).await
        };
        let mut child = match spawned.await {
            Ok(child) => child,
            Err(error) => {
                self.forget_spawn(locked, &spawn.token).await;
                return Err(error);
            }
        };
        let (limits, secrets) = (self.shared.settings.limits(options.provider), self.secrets(&options));
        let live = Rc::new(Live {
            connection: Connection::start(
                self.world(),
                options.provider.program(),
                &mut child,
                limits,
                secrets,
            ),
            process: child.process,
            token: spawn.token.clone(),
            thread: self.thread().into(),
            thread_open: false.into(),
            turns: Turns::new(self.world().now(), self.with_proxy.take()).into(),
            asked: Default::default(),
            turns_changed: Default::default(),
            events: Default::default(),
        });
        self.live.replace(Some(live.clone()));
        live.events.replace(Some(self.in_background(self.clone().handle_events(live.clone()))));
        if let Err(stop) = self.check_not_stopping() {
            live.connection.fail(stop);
        }
        let process = Some(live.process.id());
        let birth = self.world().boot().map(|boot| Birth::of(live.process.id(), &boot));
        self.remember(locked, |record| record.spawn = Some(Spawn { process, birth, ..spawn })).await;
        Ok(live)
    }

    /// Has a new provider open the thread. If it cannot, it is stopped.
    pub(super) async fn prove(self: &Rc<Self>, locked: &Locked<'_>, live: &Live) -> Result<Opened> {
        let opened = self.or_retire(locked, self.open_thread(locked, live).await).await?;
        live.thread_open.set(true);
        live.turns_changed.notify_waiters();
        if live.active_turn().is_none() {
            // The proxy found them answered, or it would be replaying them.
            live.turns.borrow_mut().take_inherited();
        }
        self.send_queued_soon();
        Ok(opened)
    }

    /// Stops the provider, or what an earlier runtime left of one. If that cannot be shown to
    /// have worked, the record keeps it, and no other is started.
    pub(super) async fn retire(&self, locked: &Locked<'_>) -> Result<()> {
        let Some(spawn) = self.record.borrow().spawn.clone() else { return Ok(()) };
        let leader = match (self.live(), spawn.process_in(self.world().boot().as_ref())) {
            (Some(live), _) => {
                live.connection.close(stopped()).await;
                // What it said last must reach the caller before anything that its successor says.
                if let Some(events) = live.events.take() {
                    events.await;
                }
                Some(live.process.clone())
            }
            (None, Some(process)) => {
                self.world().open_process(process)?.inspect(|_| self.world().mark("provider-survived-crash"))
            }
            (None, None) => None,
        };
        stopping::stop(self.world(), &self.shared.settings, leader.as_ref(), &spawn.token).await?;
        self.live.take();
        self.forget_spawn(locked, &spawn.token).await;
        Ok(())
    }

    /// For when nobody waits to hear that a stop failed.
    pub(super) async fn retire_or_warn(&self, locked: &Locked<'_>) {
        if let Err(error) = self.retire(locked).await {
            self.warn("a provider could not be stopped", &error);
        }
    }

    async fn or_retire<T>(&self, locked: &Locked<'_>, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() {
            self.retire_or_warn(locked).await;
        }
        outcome
    }

    async fn forget_spawn(&self, locked: &Locked<'_>, token: &str) {
        if let Some(gate) = self.gate() {
            gate.gone(&self.name, token).await;
        }
        if self.record.borrow().spawn.is_some() {
            self.remember(locked, |record| record.spawn = None).await;
        }
    }

    async fn open_thread(&self, locked: &Locked<'_>, live: &Live) -> Result<Opened> {
        let connection = &live.connection;
        let client = json!({ "name": "sessim", "version": env!("CARGO_PKG_VERSION") });
        // Codex 0.146 refuses `excludeTurns` without this capability.
        let hello = json!({ "clientInfo": client, "capabilities": { "experimentalApi": true } });
        connection.call("initialize", hello).await?;
        connection.notify("initialized").await?;
        let options = self.record.borrow().options.clone();
        let mut params = thread_params(&options);
        let Some(thread) = self.thread() else {
            let opened = opened_thread("thread/start", &connection.call("thread/start", params).await?)?;
            live.thread.replace(Some(opened.thread.clone()));
            if options.provider == Provider::Codex {
                // Codex forgets a thread that has had no turn, unless it has been given a name.
                let naming = json!({ "threadId": opened.thread, "name": self.name });
                connection.call("thread/name/set", naming).await?;
            }
            self.commit(locked, |record| record.thread = Some(opened.thread.clone())).await?;
            return Ok(opened);
        };
        params["threadId"] = json!(thread);
        params["excludeTurns"] = json!(true);
        let opened = self.same_thread("thread/resume", &connection.call("thread/resume", params).await?)?;
        if let Some(turn) = self.read_active_turn(connection, options.provider, &thread).await? {
            self.world().mark("restored-into-active-turn");
            if !self.world().planted("active-turn-ignored") {
                self.turn_started(live, &turn);
            }
        }
        Ok(opened)
    }

    async fn read_active_turn(
        &self,
        connection: &Connection,
        provider: Provider,
        thread: &str,
    ) -> Result<Option<String>> {
        // Asked for turns, the proxy gives only the active one, but Codex gives the whole history.
        let params = json!({ "threadId": thread, "includeTurns": provider == Provider::Opencode });
        let read = connection.call("thread/read", params).await?;
        self.same_thread("thread/read", &read)?;
        let listed = in_progress(&read["thread"]["turns"]);
        if listed.is_some() || provider == Provider::Opencode || read["thread"]["status"]["type"] != "active"
        {
            return Ok(listed);
        }
        let latest = json!({ "threadId": thread, "limit": 1, "itemsView": "notLoaded" });
        Ok(in_progress(&connection.call("thread/turns/list", latest).await?["data"]))
    }

    fn same_thread(&self, method: &str, reply: &Value) -> Result<Opened> {
        let (opened, recorded) = (opened_thread(method, reply)?, self.thread().unwrap_or_default());
        if opened.thread != recorded && !self.world().planted("resumed-id-unchecked") {
            let cause = format!("{method} for {recorded} was answered with the thread {}", opened.thread);
            return Err(Error::new("wrong-thread", cause));
        }
        Ok(opened)
    }
}

fn thread_params(options: &Options) -> Value {
    let mut params = json!({ "cwd": options.workspace });
    if let Some(model) = &options.model {
        params["model"] = json!(model);
    }
    params
}

fn opened_thread(method: &str, reply: &Value) -> Result<Opened> {
    let text = |key| reply["thread"][key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let thread = text("id")
        .ok_or_else(|| Error::new("bad-reply", format!("the reply to {method} names no thread")))?;
    Ok(Opened { thread, rollout: text("path") })
}

fn in_progress(turns: &Value) -> Option<String> {
    let turn = turns.as_array()?.iter().rfind(|turn| turn["status"] == "inProgress")?;
    turn["id"].as_str().map(str::to_owned)
}
