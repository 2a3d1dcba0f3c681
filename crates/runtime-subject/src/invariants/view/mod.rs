//! One reading of the trace, which all rules share.
//!
//! `mod`, `stored` and `troubles` are one type.

mod parts;
mod stored;
mod troubles;

pub(super) use parts::*;
pub(super) use stored::Stored;
pub(super) use troubles::{Areas, CELLS, Harm, PANES, PROXY, RUNS, SESSIONS, Trouble};

use serde::Deserialize;
use serde_json::Value;
use sessim_harness::Audit;
use sessim_world::process::ProcessId;
use sessim_world::trace::{DRIVER, Event, EventKind, Frame, Phase, Stream};
use std::collections::BTreeMap;
use std::time::Duration;

/// With nothing from outside for this long, whatever the runtime does by itself should be done.
pub(super) const REST: Duration = Duration::from_secs(35);

pub(super) struct View<'a> {
    audit: &'a Audit<'a>,
    pub events: &'a [Event],
    /// The events that say more than that bytes moved.
    pub eventful: Vec<usize>,
    pub calls: Vec<Call<'a>>,
    pub lives: Vec<Life<'a>>,
    pub notices: Vec<Said<'a>>,
    pub callbacks: Vec<Callback<'a>>,
    pub troubles: Vec<Trouble<'a>>,
    /// The steps and phases that come a [`REST`] or more after the one before.
    pub rests: Vec<usize>,
    pub failed_spawns: Vec<usize>,
    pub calm: usize,
    pub shutdown: usize,
    by_id: BTreeMap<ProcessId, Vec<usize>>,
    /// Where each process changed a file or wrote to a socket.
    writes: BTreeMap<ProcessId, Vec<usize>>,
}

/// What is needed only while reading.
#[derive(Default)]
struct Reading<'a> {
    settings: Option<&'a Value>,
    runtimes: Vec<usize>,
    open_calls: BTreeMap<&'a str, usize>,
    open_callbacks: BTreeMap<u64, usize>,
    /// By life: the ids of its open exchanges, and the length of the line that it is writing.
    open_exchanges: Vec<Vec<(&'a Value, usize)>>,
    line: Vec<usize>,
    stirs: Vec<usize>,
    last_step: Duration,
}

impl<'a> std::ops::Deref for View<'a> {
    type Target = Audit<'a>;

    fn deref(&self) -> &Audit<'a> {
        self.audit
    }
}

impl<'a> View<'a> {
    pub fn read(audit: &'a Audit<'a>) -> Self {
        let mut view = Self {
            audit,
            events: audit.events(),
            eventful: Vec::new(),
            calls: Vec::new(),
            lives: Vec::new(),
            notices: Vec::new(),
            callbacks: Vec::new(),
            troubles: Vec::new(),
            rests: Vec::new(),
            failed_spawns: Vec::new(),
            calm: NEVER,
            shutdown: NEVER,
            by_id: BTreeMap::new(),
            writes: BTreeMap::new(),
        };
        let mut reading = Reading::default();
        for (at, event) in view.events.iter().enumerate() {
            use EventKind::*;
            if let FileOpen { mode: Some(_), .. }
            | FileWrite { .. }
            | Rename { .. }
            | Remove { .. }
            | TcpWrite { .. } = event.kind
            {
                view.writes.entry(event.process.id).or_default().push(at);
            }
            match &event.kind {
                TcpRead { .. } | TcpWrite { .. } | TcpConnect { .. } | PtyOutput { .. } | Mark { .. } => {
                    continue;
                }
                PipeRead { size: 1.., .. } | Stat { .. } | ListDir { .. } => continue,
                _ => view.eventful.push(at),
            }
            view.follow_caller(&mut reading, at, event);
            view.follow_processes(&mut reading, at, event);
        }
        view.troubles = view.find_troubles(&reading.stirs);
        view
    }

    fn follow_caller(&mut self, reading: &mut Reading<'a>, at: usize, event: &'a Event) {
        let or_null = |value: &'a Option<std::sync::Arc<Value>>| value.as_deref().unwrap_or(&NULL);
        match &event.kind {
            EventKind::Request { id, method, params } => {
                let Some(&runtime) = reading.runtimes.last() else { return };
                let (session, result, error) = (text(&params["session"]), &NULL, &NULL);
                reading.open_calls.insert(id, self.calls.len());
                self.calls.push(Call {
                    id,
                    method,
                    params,
                    session,
                    runtime,
                    asked: at,
                    ended: NEVER,
                    result,
                    error,
                });
            }
            EventKind::Reply { id, result, error, .. } => {
                if let Some(call) = reading.open_calls.remove(&**id).map(|call| &mut self.calls[call]) {
                    (call.ended, call.result, call.error) = (at, or_null(result), or_null(error));
                }
            }
            EventKind::Notice { method, params } if method == "callback/cancelled" => {
                if let Some(callback) = params["id"].as_u64().and_then(|id| reading.open_callbacks.get(&id)) {
                    self.callbacks[*callback].cancelled = at;
                }
            }
            EventKind::Notice { method, params } => {
                self.notices.push(Said { at, name: method, data: params })
            }
            EventKind::Callback { id, method, params } => {
                reading.open_callbacks.extend(id.as_u64().map(|id| (id, self.callbacks.len())));
                let (result, error) = (&NULL, &NULL);
                self.callbacks.push(Callback {
                    at,
                    method,
                    params,
                    answered: NEVER,
                    result,
                    error,
                    cancelled: NEVER,
                });
            }
            EventKind::Answer { id, method, result, error } => {
                let callback = id.as_u64().and_then(|id| reading.open_callbacks.get(&id));
                if let Some(it) = callback.map(|it| &mut self.callbacks[*it]).filter(|it| it.method == method)
                {
                    (it.answered, it.result, it.error) = (at, or_null(result), or_null(error));
                }
            }
            EventKind::Settings { settings } => reading.settings = Some(settings),
            EventKind::Step { .. } | EventKind::Phase { .. } => {
                let since = event.at.saturating_sub(std::mem::replace(&mut reading.last_step, event.at));
                self.rests.extend((since >= REST && self.shutdown == NEVER).then_some(at));
                match event.kind {
                    EventKind::Phase { phase: Phase::Calm } => self.calm = at,
                    EventKind::Phase { phase: Phase::Shutdown } => self.shutdown = at,
                    _ => {}
                }
            }
            EventKind::Fault { .. } | EventKind::Hold { .. } | EventKind::PowerLoss {} => {
                reading.stirs.push(at)
            }
            EventKind::FileOpen { path, mode: Some(_), .. }
            | EventKind::Rename { to: path, .. }
            | EventKind::Remove { path, .. }
            | EventKind::Link { path, .. }
                if event.process.name == DRIVER
                    && (path.starts_with("runtime") || path.contains("/sessions")) =>
            {
                reading.stirs.push(at)
            }
            _ => {}
        }
    }

    fn follow_processes(&mut self, reading: &mut Reading<'a>, at: usize, event: &'a Event) {
        let place_of = |id: ProcessId| self.by_id.get(&id).and_then(|places| places.last().copied());
        let subject = match &event.kind {
            EventKind::Spawn { .. } => return self.begin_life(reading, at, event),
            // A command line that is too long is its author's doing, and no cause.
            EventKind::SpawnFailed { error, .. } if error == "E2BIG" => return,
            EventKind::SpawnFailed { .. } => return self.failed_spawns.push(at),
            EventKind::Note { name, data } if name == "sessim.order" => {
                ProcessId::deserialize(&data["to"]).ok()
            }
            EventKind::Exit { .. } | EventKind::Note { .. } => Some(event.process.id),
            EventKind::Signal { to, .. } => Some(to.id),
            EventKind::Frame { frame: Frame { pipe, .. } }
            | EventKind::PipeClose { pipe }
            | EventKind::PipeRead { pipe, .. }
            | EventKind::PipeWrite { pipe, .. } => (pipe.stream != Stream::Stderr).then_some(pipe.owner.id),
            _ => None,
        };
        let Some(place) = subject.and_then(place_of) else { return };
        let life = &mut self.lives[place];
        match &event.kind {
            EventKind::Exit { status } => {
                (life.ended, life.status) = (at, Some(status));
                reading.runtimes.retain(|runtime| *runtime != place);
                for (_, call) in reading
                    .open_calls
                    .extract_if(.., |_, call| self.calls[*call].runtime == place)
                    .collect::<Vec<_>>()
                {
                    self.calls[call].ended = at;
                }
            }
            EventKind::Note { name, data } if name == "sessim.order" => {
                life.orders.push(Said { at, name, data: &data["order"] })
            }
            EventKind::Note { name, data } => life.notes.push(Said { at, name, data }),
            EventKind::Signal { signal, .. } => {
                life.signals.push(Signalled { at, by: &event.process, signal: *signal })
            }
            EventKind::PipeClose { .. } => life.stdin_closed = life.stdin_closed.min(at),
            _ if life.label.name == "runtime" => {}
            EventKind::PipeWrite { pipe, text, error: None } if pipe.stream == Stream::Stdout => {
                let mut start = 0;
                for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
                    let length = reading.line[place] + end - start;
                    if life.longest_lines.last().is_none_or(|(_, longest)| length > *longest) {
                        life.longest_lines.push((at, length));
                    }
                    (reading.line[place], start) = (if end < text.len() { 0 } else { length }, end + 1);
                }
            }
            EventKind::PipeWrite { error: None, .. } => {}
            EventKind::PipeRead { pipe, error: None, .. } if pipe.stream == Stream::Stdin => {}
            EventKind::Frame { frame } => follow_frame(life, &mut reading.open_exchanges[place], at, frame),
            _ => life.pipe_failed = life.pipe_failed.min(at),
        }
    }

    fn begin_life(&mut self, reading: &mut Reading<'a>, at: usize, event: &'a Event) {
        let EventKind::Spawn { child, args, env, pty, .. } = &event.kind else { return };
        let parent = self.by_id.get(&event.process.id).and_then(|places| places.last().copied());
        let inherited = parent.map_or("", |parent| self.lives[parent].session);
        self.by_id.entry(child.id).or_default().push(self.lives.len());
        reading.runtimes.extend(child.runs("runtime").then_some(self.lives.len()));
        reading.open_exchanges.push(Vec::new());
        reading.line.push(0);
        self.lives.push(Life {
            label: child,
            parent,
            args,
            env,
            pty: pty.as_deref(),
            actor: event.actor.as_deref(),
            session: env.get("SESSIM_SESSION").map_or(inherited, String::as_str),
            settings: reading.settings.unwrap_or(&NULL),
            began: at,
            ended: NEVER,
            status: None,
            stdin_closed: NEVER,
            pipe_failed: NEVER,
            input: Vec::new(),
            output: Vec::new(),
            exchanges: Vec::new(),
            junk: Vec::new(),
            longest_lines: Vec::new(),
            notes: Vec::new(),
            orders: Vec::new(),
            signals: Vec::new(),
        });
    }

    /// The process that had this id at that time, or had had it last.
    pub fn life_of(&self, id: ProcessId, at: usize) -> Option<&Life<'a>> {
        self.by_id.get(&id)?.iter().map(|place| &self.lives[*place]).rfind(|life| life.began <= at)
    }

    pub fn parent(&self, life: &Life) -> Option<&Life<'a>> {
        Some(&self.lives[life.parent?])
    }

    pub fn runtime_at(&self, at: usize) -> Option<&Life<'a>> {
        self.lives.iter().rfind(|life| life.is_alive_at(at) && life.label.runs("runtime"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.lives.iter().any(|life| life.label.name == name)
    }

    /// The events that say more than that bytes moved.
    pub fn story(&self) -> impl Iterator<Item = (usize, &'a Event)> {
        self.eventful.iter().map(|at| (*at, &self.events[*at]))
    }

    pub fn between(&self, from: usize, to: usize) -> &'a [Event] {
        self.events.get(from..to.min(self.events.len())).unwrap_or_default()
    }

    /// A process's changes to files and writes to sockets in that time, without a look at any other event.
    pub fn writes(&self, life: &Life, from: usize, to: usize) -> impl Iterator<Item = (usize, &'a Event)> {
        let places = self.writes.get(&life.label.id).into_iter().flatten().copied();
        places.filter(move |at| (from..to).contains(at)).map(|at| (at, &self.events[at]))
    }

    pub fn time(&self, at: usize) -> Duration {
        self.events.get(at).or(self.events.last()).map_or(Duration::ZERO, |event| event.at)
    }

    pub fn elapsed(&self, from: usize, to: usize) -> Duration {
        self.time(to).saturating_sub(self.time(from))
    }

    /// The first event that is more than `span` later.
    pub fn after(&self, at: usize, span: Duration) -> usize {
        let limit = self.time(at).saturating_add(span);
        Some(self.events.partition_point(|event| event.at <= limit))
            .filter(|it| (1..self.events.len()).contains(it))
            .unwrap_or(NEVER)
    }

    /// The first event that is no more than `span` earlier.
    pub fn before(&self, at: usize, span: Duration) -> usize {
        let limit = self.time(at).saturating_sub(span);
        self.events.partition_point(|event| event.at < limit)
    }

    /// The first event of a later instant. Time passes only once no task can run, so by then all that `at` set
    /// off is done, or waits.
    pub fn settled(&self, at: usize) -> usize {
        self.after(at, Duration::ZERO)
    }

    /// The first event of the same instant.
    pub fn instant(&self, at: usize) -> usize {
        self.before(at, Duration::ZERO)
    }

    pub fn troubles(
        &self,
        areas: Areas,
        session: &str,
        from: usize,
        to: usize,
    ) -> impl Iterator<Item = &Trouble<'a>> {
        self.troubles.iter().filter(move |trouble| trouble.touches(areas, session, from, to))
    }

    pub fn is_troubled(&self, areas: Areas, session: &str, from: usize, to: usize) -> bool {
        to == NEVER || self.troubles(areas, session, from, to).next().is_some()
    }

    /// As [`Self::is_troubled`], for a rule that knows what must follow the death of a child.
    pub fn is_hindered(&self, areas: Areas, session: &str, from: usize, to: usize) -> bool {
        to == NEVER || self.troubles(areas, session, from, to).any(|trouble| trouble.harm != Harm::Death)
    }

    pub fn has_harm(&self, harms: &[Harm], areas: Areas, session: &str, from: usize, to: usize) -> bool {
        self.troubles(areas, session, from, to).any(|trouble| harms.contains(&trouble.harm))
    }

    /// The start of the earliest wait from the instant of `at` up to `to`, or `at` if none began before that.
    pub fn held_since(&self, areas: Areas, session: &str, at: usize, to: usize) -> usize {
        let waits = self.troubles(areas, session, self.instant(at), to).filter(|it| it.harm == Harm::Wait);
        waits.map(|it| it.from).fold(at, usize::min)
    }

    /// Judges a case of `rule`. One that does not hold is let off, and counted as such, if it `is_excused`.
    pub fn judge(
        &self,
        rule: &'static str,
        at: usize,
        holds: bool,
        is_excused: impl FnOnce() -> bool,
        complaint: impl FnOnce() -> String,
    ) {
        if !holds && is_excused() { self.excuse(rule) } else { self.require(rule, at, holds, complaint) }
    }
}

fn follow_frame<'a>(life: &mut Life<'a>, open: &mut Vec<(&'a Value, usize)>, at: usize, frame: &'a Frame) {
    let is_input = frame.pipe.stream == Stream::Stdin;
    let Some(data) = frame.json.as_deref() else {
        return life.junk.extend((!is_input).then(|| (at, frame.text.as_deref().unwrap_or_default())));
    };
    let (name, id) = (text(&data["method"]), &data["id"]);
    if is_input {
        life.input.push(Said { at, name, data });
        if !name.is_empty() && !id.is_null() {
            open.push((id, life.exchanges.len()));
            let (result, refusal) = (&NULL, &NULL);
            life.exchanges.push(Exchange {
                at,
                method: name,
                params: &data["params"],
                replied: NEVER,
                result,
                refusal,
            });
        }
        return;
    }
    life.output.push(Said { at, name, data });
    let is_reply = name.is_empty() && data.get("result").or(data.get("error")).is_some();
    if let Some(place) = open.iter().position(|(asked, _)| is_reply && *asked == id) {
        let exchange = &mut life.exchanges[open.remove(place).1];
        (exchange.replied, exchange.result, exchange.refusal) = (at, &data["result"], &data["error"]);
    }
}
