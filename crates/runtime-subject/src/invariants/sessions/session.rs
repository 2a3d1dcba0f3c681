//! A session as its caller and its providers each saw it.

use super::misdeeds::first_misdeed;
use crate::invariants::view::{
    Call, Callback, Exchange, Harm, Life, NEVER, NULL, SESSIONS, Said, View, items, text, within,
};
use serde_json::Value;
use sessim_world::process::Signal;
use std::collections::BTreeMap;
use std::time::Duration;

pub(super) const REQUESTS: &[&str] =
    &["open-session", "restore", "prompt", "interrupt", "stop-session", "session-status"];

pub(super) struct Session<'a> {
    pub view: &'a View<'a>,
    pub name: &'a str,
    pub calls: Vec<&'a Call<'a>>,
    pub notices: Vec<Said<'a>>,
    pub callbacks: Vec<&'a Callback<'a>>,
    pub providers: Vec<Provider<'a>>,
}

pub(super) struct Provider<'a> {
    pub life: &'a Life<'a>,
    pub runtime: &'a Life<'a>,
    /// When it had the thread open.
    pub opened: usize,
    /// When it first gave the runtime a reason to give it up.
    pub faulty: usize,
    /// When its runtime closed its stdin or signalled it.
    pub dismissed: usize,
    /// When a request or a shutdown may have begun to stop it.
    pub stopping: usize,
    /// The earliest of those three: from here on the runtime may ignore it.
    pub broken: usize,
    /// The runtime has certainly dealt with all that it said before this.
    pub heard: usize,
    /// When its successor started, or its runtime ended.
    pub until: usize,
    pub turns: BTreeMap<&'a str, Turn<'a>>,
    /// The thread that it was started for, if the session had one.
    inherited: &'a Value,
}

pub(super) struct Turn<'a> {
    /// When the provider first named it.
    pub mentioned: usize,
    /// The provider's `turn/started` and `turn/completed`, with the turn as the second gave it.
    pub announced: usize,
    pub completed: usize,
    pub ending: &'a Value,
    /// An end that came ahead of the request for it. The runtime may have read that only after it had asked.
    pub early_ending: &'a Value,
    /// Its answer, and how much of that came before the provider was last `heard`.
    pub text: String,
    pub text_heard: usize,
    /// A completed item contradicted its own deltas.
    pub is_garbled: bool,
    /// The caller's `turn/started` and `turn/ended`, with the parameters of the second.
    pub told_started: usize,
    pub told_ended: usize,
    pub told: &'a Value,
    pub told_text: String,
    items: BTreeMap<&'a str, String>,
}

impl Default for Turn<'_> {
    fn default() -> Self {
        Self {
            mentioned: NEVER,
            announced: NEVER,
            completed: NEVER,
            ending: &NULL,
            early_ending: &NULL,
            text: String::new(),
            text_heard: 0,
            is_garbled: false,
            told_started: NEVER,
            told_ended: NEVER,
            told: &NULL,
            told_text: String::new(),
            items: BTreeMap::new(),
        }
    }
}

impl<'a> Turn<'a> {
    pub fn is_open_for_caller(&self, from: usize, to: usize) -> bool {
        self.told_started < from && to < self.told_ended
    }

    fn tell(&mut self, notice: &Said<'a>) {
        match notice.name {
            "turn/started" => self.told_started = self.told_started.min(notice.at),
            "turn/ended" if self.told_ended == NEVER => {
                (self.told_ended, self.told) = (notice.at, notice.data)
            }
            "turn/text" => self.told_text.push_str(text(&notice.data["text"])),
            _ => {}
        }
    }

    fn add(&mut self, item: &'a Value, piece: &str) {
        self.items.entry(text(item)).or_default().push_str(piece);
        self.text.push_str(piece);
    }

    fn complete(&mut self, item: &'a Value) {
        let Some(whole) = item["text"].as_str().filter(|_| item["type"] == "agentMessage") else { return };
        let given = self.items.get(text(&item["id"])).map_or("", String::as_str);
        match whole.strip_prefix(given) {
            Some(rest) => self.add(&item["id"], rest),
            None => self.is_garbled |= !given.starts_with(whole),
        }
    }
}

pub(super) fn all<'a>(view: &'a View<'a>) -> Vec<Session<'a>> {
    let mut sessions = BTreeMap::new();
    for call in view.calls.iter().filter(|call| !call.session.is_empty() && !call.method.starts_with("cell-"))
    {
        let (name, notices, callbacks, providers) = (call.session, Vec::new(), Vec::new(), Vec::new());
        sessions
            .entry(name)
            .or_insert(Session { view, name, calls: Vec::new(), notices, callbacks, providers })
            .calls
            .push(call);
    }
    for notice in view.notices.iter().filter(|notice| !notice.name.starts_with("cell/")) {
        sessions.entry(text(&notice.data["session"])).and_modify(|session| session.notices.push(*notice));
    }
    for callback in view.callbacks.iter().filter(|callback| callback.method == "provider/request") {
        sessions
            .entry(text(&callback.params["session"]))
            .and_modify(|session| session.callbacks.push(callback));
    }
    for life in &view.lives {
        let runtime = view.parent(life).filter(|parent| parent.label.runs("runtime"));
        if let Some((runtime, session)) = runtime.zip(sessions.get_mut(life.session)) {
            session.providers.last_mut().into_iter().for_each(|last| last.until = last.until.min(life.began));
            let provider = Provider::new(session, life, runtime);
            session.providers.push(provider);
        }
    }
    for session in sessions.values_mut() {
        session.providers.iter_mut().for_each(Provider::read_turns);
        for notice in session.notices.iter().filter(|it| it.name.starts_with("turn/")) {
            // The last word on a provider's turn may be written after its successor has started.
            let id = text(&notice.data["turn"]);
            let started = session.providers.partition_point(|it| it.life.began < notice.at);
            let earlier = &mut session.providers[..started];
            let knows = |it: &Provider| {
                it.runtime.ended > notice.at
                    && it.turns.get(id).is_some_and(|turn| turn.mentioned < notice.at)
            };
            if let Some(place) = earlier.iter().rposition(knows).or(started.checked_sub(1)) {
                earlier[place].turns.entry(id).or_default().tell(notice);
            }
        }
    }
    sessions.into_values().collect()
}

impl<'a> Session<'a> {
    pub fn calls(&self, methods: &'static [&'static str]) -> impl DoubleEndedIterator<Item = &'a Call<'a>> {
        self.calls.iter().copied().filter(move |call| call.is(methods))
    }

    pub fn notices(&self, method: &'static str) -> impl DoubleEndedIterator<Item = &Said<'a>> {
        self.notices.iter().filter(move |notice| notice.name == method)
    }

    /// Whether something other than a provider's death got in the runtime's way.
    pub fn is_hindered(&self, from: usize, to: usize) -> bool {
        self.view.is_hindered(SESSIONS, self.name, from, to)
    }

    pub fn has_harm(&self, harms: &[Harm], from: usize, to: usize) -> bool {
        self.view.has_harm(harms, SESSIONS, self.name, from, to)
    }

    /// Whether no terminal and no request about its lease has had a say in it.
    pub fn is_plain(&self) -> bool {
        self.calls.iter().all(|call| call.is(REQUESTS)) && !self.view.has("ui")
    }

    /// Whether a `prompt/undelivered` may be the provider's own word.
    pub fn is_passed_on(&self, report: &Said) -> bool {
        let mut said = self.providers.iter().flat_map(|it| it.life.sent("message/undelivered"));
        said.any(|it| it.at < report.at && it.data["params"]["clientUserMessageId"] == report.data["message"])
    }

    /// The provider that had the thread open, and nothing wrong with it, for all of that time.
    pub fn sound_provider(&self, from: usize, to: usize) -> Option<&Provider<'a>> {
        self.providers.iter().find(|provider| provider.opened < from && to < provider.broken)
    }
}

impl<'a> Provider<'a> {
    fn new(session: &Session<'a>, life: &'a Life<'a>, runtime: &'a Life<'a>) -> Self {
        let view = session.view;
        let signalled = life.signals.iter().find(|it| it.by.id == runtime.label.id).map_or(NEVER, |it| it.at);
        let dismissed = life.stdin_closed.min(signalled);
        let may_stop = |call: &&Call| {
            call.ended > life.began
                && Some(call.id) != life.actor
                && (call.method == "stop-session" || dismissed < call.ended)
        };
        let asked =
            session.calls(&["stop-session", "handoff"]).find(may_stop).map_or(NEVER, |call| call.asked);
        let terminated = runtime.signals.iter().find(|it| !matches!(it.signal, Signal::Stop | Signal::Cont));
        let stopping =
            asked.min(runtime.stdin_closed).min(runtime.ended).min(terminated.map_or(NEVER, |it| it.at));
        let opening = life.exchanges.iter().find(|it| matches!(it.method, "thread/start" | "thread/read"));
        let opened = opening.filter(|it| it.is_accepted()).map_or(NEVER, |it| it.replied);
        let resumed = life.exchanges.iter().find(|it| it.method == "thread/resume");
        let earlier = session.providers.iter().map(Provider::thread).rfind(|it| !it.is_null());
        let inherited = resumed.map(|it| &it.params["threadId"]).or(earlier).unwrap_or(&NULL);
        let misdeed = first_misdeed(session, life, runtime);
        let faulty = misdeed.min(life.ended).min(life.pipe_failed);
        let broken = faulty.min(dismissed).min(stopping);
        let is_busy = |at: usize| {
            life.exchanges.iter().any(|it| it.at < at && at <= it.replied)
                || session.has_harm(&[Harm::Wait], at.saturating_sub(1), at)
        };
        let mut heard = view.instant(broken);
        while heard > life.began && is_busy(heard) {
            heard = view.instant(heard - 1);
        }
        // Its last words count too, if nothing but its own end was in the way.
        let end = view.settled(life.ended);
        let is_replaced =
            session.calls(&["restore", "open-session"]).any(|call| call.overlaps(life.ended, end));
        if opened < life.ended
            && faulty == life.ended
            && life.ended < dismissed
            && end < misdeed.min(stopping)
            && !is_replaced
            && !session.is_hindered(heard, end)
        {
            heard = life.ended;
        }
        Self {
            life,
            runtime,
            opened,
            faulty,
            dismissed,
            stopping,
            broken,
            heard,
            until: runtime.ended,
            turns: BTreeMap::new(),
            inherited,
        }
    }

    /// A provider with a command of its own may have any name.
    pub fn is_codex(&self) -> bool {
        self.life.args.last().is_some_and(|arg| arg == "app-server")
    }

    pub fn thread(&self) -> &'a Value {
        self.exchanges("thread/start").next().map_or(self.inherited, |it| &it.result["thread"]["id"])
    }

    /// Its notifications about the session's own thread, each with its parameters.
    pub fn notifications(&self) -> impl Iterator<Item = Said<'a>> + use<'a> {
        let (thread, life) = (self.thread(), self.life);
        let all = life.output.iter().map(|it| Said { data: &it.data["params"], ..*it });
        all.filter(move |it| !it.name.is_empty() && it.data["threadId"] == *thread)
    }

    /// When the runtime knew it to be gone. The last output of one that failed is read first.
    pub fn drained(&self, view: &View) -> usize {
        let drain = self.runtime.duration("sessions", "exit_drain", 500);
        if self.faulty < self.dismissed { view.after(self.dismissed, drain) } else { self.dismissed }
    }

    pub fn reply_timeout(&self) -> Duration {
        self.runtime.duration("sessions", "reply_timeout", 30_000)
    }

    pub fn exchanges(&self, method: &'static str) -> impl Iterator<Item = &'a Exchange<'a>> + use<'a> {
        self.life.exchanges.iter().filter(move |it| it.method == method)
    }

    /// When it showed that a turn had taken the prompt up, and which turn.
    pub fn echo(&self, prompt: &Exchange) -> Option<(usize, &'a str)> {
        self.echo_since(prompt, prompt.at)
    }

    /// What looks like its echo may have come just ahead of the prompt, and been handled after it.
    pub fn may_seem_echoed(&self, view: &View, prompt: &Exchange) -> bool {
        self.echo_since(prompt, view.instant(prompt.at)).is_some()
    }

    fn echo_since(&self, prompt: &Exchange, since: usize) -> Option<(usize, &'a str)> {
        let is_it = |item: &Value| match item["clientId"].as_str() {
            Some(message) => message == prompt.message(),
            None => {
                item["type"] == "userMessage"
                    && item["content"][0]["text"] == prompt.params["input"][0]["text"]
            }
        };
        let echo = within(&self.life.output, since, NEVER)
            .iter()
            .find(|it| it.name.starts_with("item/") && is_it(&it.data["params"]["item"]));
        echo.map(|it| (it.at, text(&it.data["params"]["turnId"])))
    }

    fn read_turns(&mut self) {
        for exchange in &self.life.exchanges {
            let listed =
                items(&exchange.result["thread"]["turns"]).iter().chain(items(&exchange.result["data"]));
            for id in
                listed.map(|turn| text(&turn["id"])).chain([exchange.turn()]).filter(|id| !id.is_empty())
            {
                let turn = self.turns.entry(id).or_default();
                turn.mentioned = turn.mentioned.min(exchange.replied);
            }
        }
        for Said { at, name, data } in self.notifications() {
            let id = data["turnId"].as_str().unwrap_or(text(&data["turn"]["id"]));
            let (life, turn) = (self.life, self.turns.entry(id).or_default());
            let is_unasked =
                || life.exchanges.iter().any(|it| it.method == "turn/start" && it.at > at && it.turn() == id);
            turn.mentioned = turn.mentioned.min(at);
            match name {
                "turn/started" => turn.announced = turn.announced.min(at),
                // The end of a turn that has neither begun nor been asked for is no news of it.
                "turn/completed" if turn.announced == NEVER && is_unasked() => {
                    turn.early_ending = &data["turn"]
                }
                "turn/completed" if turn.completed == NEVER => {
                    (turn.completed, turn.ending) = (at, &data["turn"]);
                    if turn.items.is_empty() {
                        items(&data["turn"]["items"]).iter().for_each(|item| turn.complete(item));
                    }
                }
                "item/agentMessage/delta" => turn.add(&data["itemId"], text(&data["delta"])),
                "item/completed" => turn.complete(&data["item"]),
                _ => {}
            }
            if at < self.heard {
                turn.text_heard = turn.text.len();
            }
        }
    }
}
