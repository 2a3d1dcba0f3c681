//! The requests that open a thread, put it away, or change what is known about it.

use serde_json::{Value, json};

use super::listing::{Scope, backwards_cursors, page_of_history};
use super::request::{Handled, Refusal, Request};
use super::server::Server;
use crate::codex::config::Config;
use crate::codex::engine::disk::Shelf;
use crate::codex::engine::outbox::Outbox;
use crate::codex::engine::settings::PROFILES;
use crate::codex::engine::thread::{Origin, Thread, Turn};
use crate::codex::engine::turn::{Live, Prompt};
use crate::codex::install::absolute;
use crate::json::{items, text};
use crate::model::Message;
use crate::turn::overlaid;

fn no_rollout(id: &str) -> Refusal {
    format!("no rollout found for thread id {id}").into()
}

impl Server {
    /// Codex's settings for a request that opens a thread.
    fn config_for(&self, request: Request) -> Result<Config, Refusal> {
        check_permissions(request, "sandbox")?;
        let mut overrides = request.params["config"].clone();
        if request.params["modelProvider"].is_string() {
            overrides["model_provider"] = request.params["modelProvider"].clone();
        }
        if request.params["model"] == "" {
            return Err(
                "No models are available. Set `model` explicitly or check your model catalog configuration."
                    .into(),
            );
        }
        Ok(self.config.with(&overrides).map_err(|cause| format!("failed to load configuration: {cause}"))?)
    }

    async fn new_thread(
        &mut self,
        request: Request<'_>,
        cwd: &str,
        config: Config,
    ) -> Result<Thread, Refusal> {
        let origin = Origin {
            source: json!(if self.engine.out.serves_exec { "exec" } else { "vscode" }),
            client: self.client.clone().unwrap_or_default(),
            purpose: request.params["threadSource"].clone(),
            forked_from: request
                .params
                .get("threadId")
                .filter(|_| request.method == "thread/fork")
                .cloned()
                .into(),
            ..Origin::default()
        };
        let id = self.engine.out.new_id();
        let mut thread = self.engine.new_thread(&id, cwd, origin, config);
        if request.params["ephemeral"] == true {
            thread.path = None;
        } else {
            self.engine.disk.claim(&id).await?;
        }
        Ok(thread)
    }

    fn announce_new(&mut self, request: Request, mut thread: Thread, with_turns: bool) -> Handled {
        self.configure(&mut thread, request);
        let (live, out) = (Live::new(thread), &mut self.engine.out);
        out.reply(request.id, live.thread.opened(with_turns, out.detail));
        if with_turns {
            live.mention_usage(out);
        }
        out.notify("thread/started", json!({ "thread": live.thread.to_json(false, out.detail) }));
        self.engine.threads.insert(live.thread.id.clone(), live);
        Ok(())
    }

    fn configure(&self, thread: &mut Thread, request: Request) {
        thread.settings.update(request.params);
        if request.params["cwd"].is_string() || thread.cwd.is_empty() {
            thread.cwd = absolute(self.world.current_dir(), request.text("cwd"));
        }
    }

    pub async fn start_thread(&mut self, request: Request<'_>) -> Handled {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        let mut tools = items(&request.params["dynamicTools"]).iter().map(|tool| text(&tool["name"]));
        if let Some(name) = tools.find(|name| !name.bytes().all(is_allowed)) {
            return Err(format!(
                "dynamic tool name must match ^[a-zA-Z0-9_-]+$ to match Responses API: {name}"
            )
            .into());
        }
        let config = self.config_for(request)?;
        let thread = self.new_thread(request, "", config).await?;
        self.announce_new(request, thread, false)
    }

    /// The thread's latest rollout, for a request that needs one.
    async fn rollout_of(&self, id: &str) -> Result<String, Refusal> {
        match self.engine.disk.find(id, Shelf::Current).await.pop() {
            Some(path) => Ok(path),
            None if self.engine.disk.find(id, Shelf::Archive).await.is_empty() => Err(no_rollout(id)),
            None => {
                Err(format!("session {id} is archived. Run `codex unarchive {id}` to unarchive it first.")
                    .into())
            }
        }
    }

    async fn claim(&mut self, id: &str) -> Handled {
        match self.engine.disk.claim(id).await? {
            true => Ok(()),
            false => Err(format!("thread {id} already has an active writer").into()),
        }
    }

    pub async fn resume(&mut self, request: Request<'_>) -> Handled {
        request.without(&["history", "path"])?;
        let (id, with_turns) = (request.thread()?, request.params["excludeTurns"] != true);
        let config = self.config_for(request)?;
        self.rollout_of(id).await?;
        let was_open = self.engine.threads.contains_key(id);
        // A thread that is open keeps its settings.
        if !was_open {
            self.claim(id).await?;
            let mut thread =
                self.engine.read(id, Shelf::Current, true).await?.ok_or_else(|| no_rollout(id))?;
            thread.settings.config = config;
            let before = thread.settings.chosen["model"].clone();
            self.configure(&mut thread, request);
            if let Some((before, now)) =
                before.as_str().map(|it| (it, thread.settings.model())).filter(|(before, now)| before != now)
            {
                let message = format!(
                    "This session was recorded with model `{before}` but is resuming with `{now}`. \
                    Consider switching back to `{before}` as it may affect Codex performance."
                );
                self.engine.out.mention("warning", || json!({ "threadId": id, "message": message }));
            }
            if let Some(tier) = thread.settings.get("serviceTier").as_str().filter(|tier| *tier != "default")
            {
                let message = format!(
                    "Configured service tier `{tier}` is not advertised as supported for model `{}` and will be \
                    omitted from requests.",
                    thread.settings.model()
                );
                self.engine.out.mention("warning", || json!({ "threadId": id, "message": message }));
            }
            self.engine.threads.insert(id.to_owned(), Live::new(thread));
        }
        let (live, out) = self.open(request)?;
        let thread = &live.thread;
        out.muted.remove(id);
        if with_turns {
            deprecate(out, "use `excludeTurns: true`");
        }
        if !was_open {
            out.mention("thread/status/changed", || json!({ "threadId": id, "status": thread.status }));
        }
        let rest = || {
            overlaid(
                backwards_cursors(thread),
                &json!({ "collaborationMode": thread.settings.mode(), "initialTurnsPage": null }),
            )
        };
        let mut opened = out.detail.with(thread.opened(with_turns, out.detail), rest);
        if let Some(paging) = request.params.get("initialTurnsPage").filter(|it| it.is_object()) {
            opened["initialTurnsPage"] = page_of_history(thread, Scope::Turns, paging, out.detail)?;
        }
        out.reply(request.id, opened);
        if with_turns || !was_open {
            live.mention_usage(out);
        }
        match &thread.goal {
            Value::Null => out.mention("thread/goal/cleared", || json!({ "threadId": id })),
            goal => {
                out.notify("thread/goal/updated", json!({ "threadId": id, "turnId": null, "goal": goal }))
            }
        }
        Ok(())
    }

    pub async fn fork(&mut self, request: Request<'_>) -> Handled {
        request.without(&["path"])?;
        let (id, config) = (request.thread()?, self.config_for(request)?);
        let path = self.rollout_of(id).await?;
        let source = self.engine.read(id, Shelf::Current, false).await?.ok_or_else(|| no_rollout(id))?;
        let place = |turn: &str| place_of(&source, turn);
        let end = match (request.params["lastTurnId"].as_str(), request.params["beforeTurnId"].as_str()) {
            (Some(last), _) => place(last)? + 1,
            (None, Some(before)) => place(before)?,
            (None, None) => source.turns.len(),
        };
        let with_turns = request.params["excludeTurns"] != true;
        if with_turns {
            deprecate(&mut self.engine.out, "use `excludeTurns: true`");
        }
        let new = self.new_thread(request, &source.cwd, config).await?;
        let mut thread =
            self.engine.copy(new, &path, source.turns.get(end).map(|turn| turn.id.as_str())).await?;
        let inherited = overlaid(source.settings.chosen.clone(), &json!({ "model": null, "effort": null }));
        (thread.goal, thread.settings.chosen) = (Value::Null, inherited);
        if let Some(name) = &source.name {
            self.engine.out.name(&mut thread, name);
        }
        self.announce_new(request, thread, with_turns)
    }

    pub async fn revert(&mut self, request: Request<'_>) -> Handled {
        let (live, out) = self.open(request)?;
        live.interrupt(out);
        let (id, end) = (request.text("threadId"), request.text("beforeTurnId"));
        live.set_status(out, json!({ "type": "notLoaded" }));
        if live.thread.settings.get("serviceTier").is_null() && !live.thread.turns.is_empty() {
            live.thread.settings.chosen["serviceTier"] = json!("default");
        }
        out.mention("thread/settings/updated", || live.thread.settings_notice());
        live.set_status(out, json!({ "type": "idle" }));
        place_of(&live.thread, end)?;
        live.thread.path.as_ref().ok_or_else(|| no_rollout(id))?;
        self.engine.revert(id, end).await?;
        let (Live { thread, .. }, out) = self.open(request)?;
        out.reply(
            request.id,
            overlaid(backwards_cursors(thread), &json!({ "thread": thread.to_json(false, out.detail) })),
        );
        out.notify("thread/reverted", json!({ "threadId": id }));
        Ok(())
    }

    /// Gives a thread that is not open, as it is stored.
    pub async fn unless_open(&mut self, id: &str, is_to_write: bool) -> Result<Option<Thread>, Refusal> {
        if self.engine.threads.contains_key(id) {
            return Ok(None);
        }
        let mut stored = match self.engine.read(id, Shelf::Current, is_to_write).await? {
            None => self.engine.read(id, Shelf::Archive, is_to_write).await?,
            current => current,
        };
        stored.iter_mut().for_each(|thread| thread.settings.config = self.config.clone());
        Ok(stored)
    }

    /// What [`Self::unless_open`] gave, or else the open thread.
    pub fn either<'a>(
        &'a mut self,
        id: &str,
        stored: &'a mut Option<Thread>,
    ) -> Option<(&'a mut Thread, &'a mut Outbox)> {
        let thread = stored.as_mut().or(self.engine.threads.get_mut(id).map(|live| &mut live.thread))?;
        Some((thread, &mut self.engine.out))
    }

    pub async fn read_thread(&mut self, request: Request<'_>) -> Handled {
        let (id, with_turns) = (request.thread()?, request.params["includeTurns"] == true);
        let mut stored = self.unless_open(id, false).await?;
        let (thread, out) = self.either(id, &mut stored).ok_or_else(|| format!("thread not loaded: {id}"))?;
        if with_turns {
            thread.path.as_ref().ok_or("ephemeral threads do not support includeTurns")?;
            out.store(thread);
            deprecate(out, "omit `includeTurns` or set it to `false`");
        }
        let mut shown = thread.to_json(with_turns, out.detail);
        if thread.path.is_none() {
            shown["preview"] = "".into();
        }
        out.reply(request.id, json!({ "thread": shown }));
        Ok(())
    }

    /// Archives or deletes a thread, and its subagents' threads with it.
    pub async fn put_away(&mut self, request: Request<'_>) -> Handled {
        let (id, deletes) = (request.thread()?, request.method == "thread/delete");
        if deletes && self.engine.threads.get(id).is_some_and(|live| live.thread.path.is_none()) {
            return Err(format!("thread is not persisted and cannot be deleted: {id}").into());
        }
        let (from, to, notice) = match deletes {
            true => (&[Shelf::Current, Shelf::Archive][..], None, "thread/deleted"),
            false => (&[Shelf::Current][..], Some(Shelf::Archive), "thread/archived"),
        };
        let family = self.shelve(id, from, to, no_rollout(id)).await?;
        self.engine.out.reply(request.id, json!({}));
        family.iter().for_each(|id| self.engine.out.notify(notice, json!({ "threadId": id })));
        Ok(())
    }

    /// Closes a thread and its descendants, and moves their rollouts. Gives their ids.
    async fn shelve(
        &mut self,
        id: &str,
        from: &[Shelf],
        to: Option<Shelf>,
        if_none: Refusal,
    ) -> Result<Vec<String>, Refusal> {
        let mut stored = Vec::new();
        for shelf in from {
            stored.extend(self.engine.read_all(*shelf).await?);
        }
        // Ids sort by time, so a parent comes before its children.
        let mut family = vec![id.to_owned()];
        for thread in stored {
            if family.iter().any(|parent| thread.origin.parent() == Some(parent.as_str())) {
                family.push(thread.id);
            }
        }
        let mut paths = Vec::new();
        for id in &family {
            self.close(id).await?;
            for shelf in from {
                paths.extend(self.engine.disk.find(id, *shelf).await);
            }
        }
        paths.first().ok_or(if_none)?;
        self.claim(id).await?;
        for path in &paths {
            self.engine.disk.shelve(path, to).await?;
        }
        self.engine.disk.release(id);
        Ok(family)
    }

    /// Leaves an open thread stored and unloaded, unless it is ephemeral.
    async fn close(&mut self, id: &str) -> Handled {
        if let Some(live) = self.engine.threads.get_mut(id).filter(|live| live.thread.path.is_some()) {
            let out = &mut self.engine.out;
            out.store(&mut live.thread);
            live.interrupt(out);
            live.set_status(out, json!({ "type": "notLoaded" }));
            self.engine.threads.remove(id);
        }
        Ok(self.engine.write_records().await?)
    }

    pub async fn unarchive(&mut self, request: Request<'_>) -> Handled {
        let id = request.thread()?;
        if self.engine.threads.get(id).is_some_and(|live| live.thread.path.is_some()) {
            return Err(format!("thread {id} already has an active writer").into());
        }
        let if_none = format!("no archived rollout found for thread id {id}").into();
        let family = self.shelve(id, &[Shelf::Archive], Some(Shelf::Current), if_none).await?;
        let thread = self.unless_open(id, false).await?.ok_or_else(|| no_rollout(id))?;
        let out = &mut self.engine.out;
        out.reply(request.id, json!({ "thread": thread.to_json(false, out.detail) }));
        family.iter().for_each(|id| out.notify("thread/unarchived", json!({ "threadId": id })));
        Ok(())
    }

    /// The thread stays open, and its turn goes on.
    pub fn unsubscribe(&mut self, request: Request) -> Handled {
        let id = request.thread()?;
        let status = match self.engine.threads.contains_key(id) {
            false => "notLoaded",
            true if self.engine.out.muted.insert(id.to_owned()) => "unsubscribed",
            true => "notSubscribed",
        };
        self.reply(request, json!({ "status": status }))
    }

    pub async fn name_thread(&mut self, request: Request<'_>) -> Handled {
        let (id, name) = (request.thread()?, request.text("name").trim());
        if name.is_empty() {
            return Err("thread name must not be empty".into());
        }
        let mut stored = self.unless_open(id, true).await?;
        let (thread, out) = self.either(id, &mut stored).ok_or_else(|| no_rollout(id))?;
        thread
            .path
            .as_ref()
            .ok_or_else(|| format!("ephemeral thread does not support metadata updates: {id}"))?;
        out.name(thread, name);
        out.reply(request.id, json!({}));
        out.notify("thread/name/updated", json!({ "threadId": id, "threadName": name }));
        Ok(())
    }

    pub async fn goal(&mut self, request: Request<'_>) -> Handled {
        let id = request.thread()?;
        let mut stored = self.unless_open(id, request.method != "thread/goal/get").await?;
        let (thread, out) = self.either(id, &mut stored).ok_or_else(|| format!("thread not found: {id}"))?;
        thread.path.as_ref().ok_or_else(|| format!("ephemeral thread does not support goals: {id}"))?;
        let goal = match request.method {
            "thread/goal/set" => new_goal(request, &thread.goal, out.now_ms / 1000)?,
            "thread/goal/clear" if !thread.goal.is_null() => Value::Null,
            "thread/goal/clear" => return self.reply(request, json!({ "cleared": false })),
            _ => {
                out.reply(request.id, json!({ "goal": thread.goal }));
                return Ok(());
            }
        };
        out.record(thread, "event_msg", json!({ "type": "thread_goal_updated", "goal": goal }));
        thread.goal = goal.clone();
        if goal.is_null() {
            out.reply(request.id, json!({ "cleared": true }));
            out.notify("thread/goal/cleared", json!({ "threadId": id }));
            return Ok(());
        }
        out.reply(request.id, json!({ "goal": goal }));
        out.notify("thread/goal/updated", json!({ "threadId": id, "turnId": null, "goal": goal }));
        if let Ok((live, out)) = self.open(request)
            && goal["status"] == "active"
            && live.thread.active_turn().is_none()
        {
            let extras = vec![Message::User(format!("Work toward this goal: {}", text(&goal["objective"])))];
            let turn = Turn::new(out.new_id(), out.now_ms);
            live.start(out, turn, Prompt { extras, ..Prompt::default() });
        }
        Ok(())
    }
}

fn new_goal(request: Request, old: &Value, now: i64) -> Result<Value, Refusal> {
    let (params, id) = (request.params, request.text("threadId"));
    let mut goal = match params["objective"].as_str().map(str::trim) {
        Some("") => return Err("goal objective must not be empty".into()),
        None if old.is_null() => {
            return Err(format!("cannot update goal for thread {id}: no goal exists").into());
        }
        None => old.clone(),
        Some(objective) => {
            let new = json!({
                "threadId": id, "status": "active", "tokenBudget": null, "tokensUsed": 0, "timeUsedSeconds": 0,
                "createdAt": now,
            });
            overlaid(overlaid(new, old), &json!({ "objective": objective }))
        }
    };
    goal["updatedAt"] = now.into();
    for key in ["status", "tokenBudget"].into_iter().filter(|key| !params[key].is_null()) {
        goal[key] = params[key].clone();
    }
    Ok(goal)
}

fn place_of(thread: &Thread, turn: &str) -> Result<usize, Refusal> {
    thread.turns.iter().position(|it| it.id == turn).ok_or_else(|| format!("turn not found: {turn}").into())
}

fn deprecate(out: &mut Outbox, advice: &str) {
    let summary = format!(
        "Full-history hydration is deprecated for paginated threads; {advice}, \
        then page with `thread/turns/list` and `thread/items/list`."
    );
    out.mention("deprecationNotice", || json!({ "summary": summary, "details": null }));
}

/// `sandbox` is what the request calls the parameter that `permissions` replaces.
pub(super) fn check_permissions(request: Request, sandbox: &str) -> Handled {
    let Some(profile) = request.params["permissions"].as_str() else { return Ok(()) };
    if !request.params[sandbox].is_null() {
        return Err(format!("`permissions` cannot be combined with `{sandbox}`").into());
    }
    match PROFILES.iter().any(|(id, _)| *id == profile) {
        true => Ok(()),
        false => {
            Err("failed to load configuration: default_permissions requires a `[permissions]` table".into())
        }
    }
}
