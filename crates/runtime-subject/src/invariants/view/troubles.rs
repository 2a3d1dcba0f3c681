//! What the world did to the runtime: where, and from when until when. These are the only excuses.

use super::View;
use super::parts::{Life, NEVER, items, text};
use sessim_world::process::Signal;
use sessim_world::trace::{DRIVER, Event, EventKind, FaultKind, Phase, Site};
use sessim_world::units::duration_of;
use std::time::Duration;

/// A set of the runtime's parts.
pub type Areas = u8;
/// The runtime's side of sessions.
pub const SESSIONS: Areas = 1;
/// A proxy and its OpenCode server.
pub const PROXY: Areas = 2;
pub const CELLS: Areas = 4;
pub const RUNS: Areas = 8;
/// Leases and terminals. One session's trouble there can reach another, through a pane or a thread.
pub const PANES: Areas = 16;
const ALL: Areas = Areas::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Harm {
    /// A process other than the runtime was killed.
    Death,
    /// The runtime ended, or was told to.
    Crash,
    Error,
    Wait,
    /// OpenCode failed one call, and said so in a note.
    FailedCall,
    /// OpenCode held back its answer to an abort.
    SlowAbort,
    /// An abort was slow to reach OpenCode.
    LateAbort,
    /// The scenario forged messages or files, so that the trace may not be what the runtime saw.
    Forgery,
}

pub struct Trouble<'a> {
    pub from: usize,
    pub to: usize,
    pub harm: Harm,
    /// The operation that a fault acted at, if it did.
    pub operation: &'a str,
    areas: Areas,
    /// Empty if it is not known to be one session's.
    session: &'a str,
}

impl Trouble<'_> {
    /// Whether it is a frozen process of that area alone, which keeps the runtime itself from nothing.
    pub fn is_freeze_in(&self, areas: Areas) -> bool {
        self.harm == Harm::Wait && self.operation.is_empty() && self.areas == areas
    }

    pub fn touches(&self, areas: Areas, session: &str, from: usize, to: usize) -> bool {
        let shared = self.areas & areas;
        let is_theirs = self.session.is_empty() || session.is_empty() || self.session == session;
        self.from <= to && from <= self.to && (shared & PANES != 0 || (shared != 0 && is_theirs))
    }
}

fn areas_of_process(name: &str) -> Areas {
    match name {
        "proxy" => SESSIONS | PROXY,
        "opencode" => PROXY,
        "codex" => SESSIONS | PANES,
        "cell-host" => CELLS,
        "sandbox" | "agent" => RUNS,
        "ui" | "sh" => PANES,
        _ => ALL,
    }
}

fn areas_of_life(life: &Life) -> Areas {
    match life.label.name.as_str() {
        "codex" if life.pty.is_some() => PANES,
        name => areas_of_process(name),
    }
}

impl<'a> View<'a> {
    /// A fault names its process only by name. If all of that name serve one session, it is that session's.
    fn scope_of_process(&self, name: &str, at: usize) -> (Areas, &'a str) {
        let mut sessions =
            self.lives.iter().filter(|it| it.label.name == name && it.is_alive_at(at)).map(|it| it.session);
        let first = sessions.next().filter(|first| sessions.all(|other| other == *first));
        (areas_of_process(name), first.unwrap_or_default())
    }

    fn scope_of_site(
        &self,
        Site { process, target, .. }: &'a Site,
        operation: &str,
        at: usize,
    ) -> (Areas, &'a str) {
        if process != "runtime" {
            return self.scope_of_process(process, at);
        }
        let stem = target.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let has = |parts: &[&str]| parts.iter().any(|part| target.contains(part));
        match () {
            () if operation.starts_with("pty-") => (PANES, ""),
            () if operation.starts_with("tcp-") || has(&["/runs", "auth.", "sandboxes/", "project"]) => {
                (RUNS, "")
            }
            () if has(&["store/cells", "cell-host"]) => (CELLS, ""),
            () if has(&["store/sessions/", "store/leases/"]) && !stem.contains('%') => {
                (SESSIONS | PANES, stem)
            }
            () if has(&["store/"]) => (SESSIONS | PANES, ""),
            () if operation == "spawn" => (SESSIONS | PANES, ""),
            () if has(&["proxy.std", "codex.std"]) => self.scope_of_process(stem, at),
            () => (ALL, ""),
        }
    }

    fn next(&self, from: usize, is_it: impl Fn(&EventKind) -> bool) -> usize {
        let is_end =
            |kind: &EventKind| is_it(kind) || matches!(kind, EventKind::Phase { phase: Phase::Calm });
        self.events[from..].iter().position(|event| is_end(&event.kind)).map_or(NEVER, |later| from + later)
    }

    /// `stirs` are the faults, the holds and the scenario's writes to the runtime's own files.
    pub(super) fn find_troubles(&self, stirs: &[usize]) -> Vec<Trouble<'a>> {
        let mut troubles = Vec::from_iter(stirs.iter().filter_map(|at| self.trouble_at(*at)));
        for life in &self.lives {
            let mut add = |harm, from, to, areas| {
                troubles.push(Trouble { from, to, harm, operation: "", areas, session: life.session })
            };
            self.troubles_of_life(life, &mut add);
            if life.label.runs("opencode") {
                self.troubles_of_opencode(life, &mut |harm, from, to| add(harm, from, to, PROXY));
            }
        }
        for place in 0..troubles.len() {
            let it = &troubles[place];
            if it.areas & PROXY != 0 && self.may_end_stream(it) {
                troubles[place].to = self.reconnection(it, &troubles);
            }
        }
        troubles
    }

    fn trouble_at(&self, at: usize) -> Option<Trouble<'a>> {
        let event = &self.events[at];
        let operation_of = |point: &'a str| point.split(' ').nth(2).unwrap_or_default();
        let (harm, to, operation, (areas, session)) = match &event.kind {
            EventKind::Hold { name, point, site } => {
                let to = self.next(at, |kind| matches!(kind, EventKind::Release { name: it } if it == name));
                (Harm::Wait, to, operation_of(point), self.scope_of_site(site, operation_of(point), at))
            }
            EventKind::Fault { kind: FaultKind::Message, .. } => {
                let life = self.life_of(event.process.id, at)?;
                (Harm::Forgery, life.ended, "", (areas_of_life(life), life.session))
            }
            // A freeze and a kill show as signals.
            EventKind::Fault { action, .. } if action.starts_with("freeze") => return None,
            EventKind::Fault { kind: kind @ (FaultKind::Error | FaultKind::Wait), action, point, site } => {
                let delay = action.strip_prefix("delay ").and_then(|delay| duration_of(&delay.into()).ok());
                let (harm, to) = match (kind, delay) {
                    (FaultKind::Error, _) => (Harm::Error, at),
                    (_, Some(delay)) => (Harm::Wait, self.after(at, delay) - 1),
                    _ => (Harm::Wait, self.next(at, |_| false)),
                };
                (harm, to, operation_of(point), self.scope_of_site(site, operation_of(point), at))
            }
            EventKind::Fault { .. } => return None,
            EventKind::PowerLoss {} => (Harm::Crash, at, "", (ALL, "")),
            _ => (Harm::Forgery, NEVER, "", (ALL, "")),
        };
        let is_starting = |runtime: &Life| {
            let is_for_a_request = |it: &Event| it.process.id == runtime.label.id && it.actor.is_some();
            !self.between(runtime.began, at).iter().any(is_for_a_request) && !self.has_served(at, to)
        };
        let holds_up_start =
            harm == Harm::Wait && areas == SESSIONS | PANES && self.runtime_at(at).is_some_and(is_starting);
        let (areas, session) = if holds_up_start { (ALL, "") } else { (areas, session) };
        Some(Trouble { from: at, to, harm, operation, areas, session })
    }

    /// Whether the runtime of `at` had answered anything by `to`. It serves nothing until it has loaded the records of all its parts.
    pub fn has_served(&self, at: usize, to: usize) -> bool {
        self.runtime_at(at).is_some_and(|runtime| {
            let mut own = self.calls.iter().filter(|it| (runtime.began..runtime.ended).contains(&it.asked));
            own.any(|it| it.is_answered() && it.ended < to)
        })
    }

    /// A read fails, or the proxy waits for so long that its event stream seems silent.
    fn may_end_stream(&self, trouble: &Trouble) -> bool {
        let silence = |runtime: &Life| runtime.duration("proxy", "silence_timeout", 45_000);
        match trouble.harm {
            Harm::Error => trouble.operation == "tcp-read",
            Harm::Wait if trouble.to != NEVER => self
                .runtime_at(trouble.from)
                .is_some_and(|runtime| self.elapsed(trouble.from, trouble.to) * 2 >= silence(runtime)),
            _ => false,
        }
    }

    /// If the trouble has ended the event stream, the proxy is blind until it has opened another.
    /// That takes it less than a second, once nothing keeps it waiting.
    fn reconnection(&self, failed: &Trouble, troubles: &[Trouble]) -> usize {
        let due_after = |at: usize| self.after(at, Duration::from_secs(1));
        let mut waits = Vec::from_iter(troubles.iter().filter(|it| it.harm == Harm::Wait));
        waits.sort_by_key(|it| it.from);
        let due = waits.iter().fold(due_after(failed.to), |due, wait| {
            let is_in_the_way = wait.touches(PROXY, failed.session, failed.from, due);
            if is_in_the_way { due.max(due_after(wait.to)) } else { due }
        });
        let is_over = |event: &Event| match &event.kind {
            EventKind::Note { name, data } => name == "opencode.stream" && data["state"] == "open",
            EventKind::Exit { .. } => event.process.runs("proxy"),
            _ => false,
        };
        failed.to + self.between(failed.to, due).iter().position(is_over).unwrap_or(0)
    }

    fn troubles_of_life(&self, life: &Life, add: &mut impl FnMut(Harm, usize, usize, Areas)) {
        let (areas, is_runtime) = (areas_of_life(life), life.label.name == "runtime");
        let from_outside = || life.signals.iter().filter(|signal| signal.by.name == DRIVER);
        for signalled in from_outside() {
            let thawed = || from_outside().find(|it| it.at > signalled.at && it.signal == Signal::Cont);
            match signalled.signal {
                Signal::Cont => {}
                Signal::Stop => add(Harm::Wait, signalled.at, thawed().map_or(life.ended, |it| it.at), areas),
                _ if is_runtime => add(Harm::Crash, signalled.at, life.ended, areas),
                // The service is away until the scenario next needs it.
                _ if life.label.name == "sandbox" => {
                    let successor =
                        self.lives.iter().find(|it| it.label.name == "sandbox" && it.began > signalled.at);
                    add(Harm::Error, signalled.at, successor.map_or(NEVER, |it| it.began), areas);
                }
                _ => add(Harm::Death, signalled.at, life.ended.min(self.settled(signalled.at)), areas),
            }
        }
        // The runtime uses a message at the end of a line of noise, and the trace has no frame for that.
        if let Some((at, _)) = life
            .junk
            .iter()
            .find(|(_, line)| line.find('{').is_some_and(|at| at > 0))
            .filter(|_| !life.session.is_empty() && areas & SESSIONS != 0)
        {
            add(Harm::Forgery, *at, life.ended, SESSIONS);
        }
        if is_runtime {
            add(Harm::Crash, life.stdin_closed.min(life.ended), life.ended, ALL);
            if self
                .lives
                .iter()
                .any(|it| it.label.name == "runtime" && it.began < life.began && life.began < it.ended)
            {
                add(Harm::Forgery, life.began, NEVER, ALL);
            }
        }
        // The runtime's side of a session is judged by the frames, whoever wrote them.
        let is_impostor = life.label.program.as_ref() != Some(&life.label.name);
        if is_impostor && areas != ALL && (areas & SESSIONS == 0 || life.label.program.is_none()) {
            add(Harm::Forgery, life.began, life.ended, areas);
        }
    }

    fn troubles_of_opencode(&self, server: &Life, add: &mut impl FnMut(Harm, usize, usize)) {
        for (place, note) in server.notes.iter().enumerate() {
            let until = |state: &str| {
                let is_over = |it: &&super::Said| {
                    it.name == note.name && it.data["state"] == state && it.data["call"] == note.data["call"]
                };
                server.notes[place..].iter().find(is_over).map_or(server.ended, |it| self.settled(it.at) - 1)
            };
            match (note.name, text(&note.data["state"])) {
                ("opencode.stream", "close" | "cut" | "silence") => add(Harm::Wait, note.at, until("open")),
                ("opencode.answer", "held") if note.data["call"] == "abort" => {
                    add(Harm::SlowAbort, note.at, until("sent"))
                }
                ("opencode.answer", "held") => add(Harm::Wait, note.at, until("sent")),
                ("opencode.answer", "delayed") => {
                    let orders = server
                        .orders
                        .iter()
                        .filter(|it| it.at < note.at && it.data["call"] == note.data["call"]);
                    let delay = orders.filter_map(|it| duration_of(&it.data["do"]["delay"]).ok()).max();
                    add(
                        if note.data["call"] == "abort" { Harm::LateAbort } else { Harm::Wait },
                        note.at,
                        (self.after(note.at, delay.unwrap_or_default()) - 1).min(server.ended),
                    )
                }
                ("opencode.prompt" | "opencode.abort", _)
                    if note.data["status"].as_u64().is_none_or(|it| !(200..300).contains(&it)) =>
                {
                    add(Harm::FailedCall, note.at, note.at)
                }
                _ => {}
            }
        }
        for order in &server.orders {
            let is_noted = matches!(text(&order.data["call"]), "prompt" | "abort")
                || order.data["do"].get("delay").is_some();
            if order.data["call"].is_string() && !is_noted && order.data["do"] != "hold-answer" {
                let healed = server.orders.iter().find(|it| it.at > order.at && it.data["heal"] == true);
                add(
                    Harm::Wait,
                    order.at,
                    (self.settled(healed.map_or(self.calm, |it| it.at).max(order.at)) - 1).min(server.ended),
                );
            }
            if items(&order.data["emit"]).iter().any(is_forged) {
                add(Harm::Forgery, order.at, server.ended);
            }
        }
        if server.notes(sessim_fakes::model::testimony::MANUAL).next().is_some() {
            add(Harm::Forgery, server.began, server.ended);
        }
    }
}

/// Whether an event that OpenCode is told to emit changes what its own session seems to be doing.
fn is_forged(event: &serde_json::Value) -> bool {
    let is_aside = ["step-finish", "permission"].iter().any(|key| event.get(key).is_some())
        || matches!(text(&event["type"]), "something.new" | "permission.asked" | "permission.replied");
    !is_aside && event["session"] != "ses_other"
}
