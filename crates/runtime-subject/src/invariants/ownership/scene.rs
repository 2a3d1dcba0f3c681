//! Every version of every lease, and the terminals as they really were.

use super::observed::{Change, Lease, Observed, Status};
use crate::invariants::view::{Call, Harm, Life, NEVER, PANES, SESSIONS, View, text, within};
use serde_json::Value;
use sessim_fakes::model::testimony::{ASKED, SAID};
use sessim_world::trace::{Event, EventKind, Level};
use sessim_world::units::duration_of;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// By then a turn's start or end is on the screen and in the rollout.
pub(super) const SHOWING: Duration = Duration::from_millis(1100);

/// A lease, for as long as it was the one on disk.
pub(super) struct Version<'a> {
    pub from: usize,
    pub to: usize,
    pub lease: Lease,
    /// The request that wrote it.
    pub actor: Option<&'a str>,
    /// What the runtime replaced with it.
    pub before: Option<Lease>,
    /// It is what a power loss left.
    pub is_reverted: bool,
}

pub(super) struct Scene<'a> {
    pub view: &'a View<'a>,
    pub leases: BTreeMap<String, Vec<Version<'a>>>,
    /// When the runtime warned of which session.
    pub warnings: Vec<(usize, &'a str)>,
    /// The `tui` of each script that Codex was given.
    quirks: Vec<(usize, Value)>,
    rollouts: Vec<(usize, &'a str)>,
    power_losses: Vec<usize>,
    /// When the wall clock first jumped.
    pub clock_set: usize,
    /// Each request with the ptys that it typed into.
    typists: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Scene<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self {
            view,
            leases: BTreeMap::new(),
            warnings: Vec::new(),
            quirks: Vec::new(),
            rollouts: Vec::new(),
            power_losses: Vec::new(),
            clock_set: NEVER,
            typists: BTreeSet::new(),
        }
    }

    pub fn follow(&mut self, at: usize, event: &'a Event, observed: &Observed) {
        match &observed.change {
            Some(Change::Stored { after, .. } | Change::Reverted { after: Some(after), .. }) => {
                let versions = self.leases.entry(after.session.clone()).or_default();
                versions.last_mut().into_iter().for_each(|last| last.to = last.to.min(at));
                let before = match &observed.change {
                    Some(Change::Stored { before, .. }) => before.clone(),
                    _ => None,
                };
                versions.push(Version {
                    from: at,
                    to: NEVER,
                    lease: after.clone(),
                    actor: event.actor.as_deref(),
                    before,
                    is_reverted: matches!(observed.change, Some(Change::Reverted { .. })),
                });
            }
            Some(Change::Reverted { .. }) => {
                let gone = self.leases.iter_mut().filter(|(session, _)| observed.lease(session).is_none());
                gone.filter_map(|(_, versions)| versions.last_mut())
                    .for_each(|last| last.to = last.to.min(at));
            }
            _ => {}
        }
        match &event.kind {
            EventKind::FileWrite { path, text, .. } if path.starts_with("scripts/codex") => {
                self.quirks.push((
                    at,
                    serde_json::from_slice::<Value>(text)
                        .unwrap_or_default()
                        .get("tui")
                        .cloned()
                        .unwrap_or_default(),
                ));
            }
            EventKind::FileWrite { path, .. } if path.contains("/rollout-") => self.rollouts.push((at, path)),
            EventKind::Log { level: Level::Warn, fields, .. } => {
                self.warnings.extend(fields["session"].as_str().map(|it| (at, it)))
            }
            EventKind::Note { name, .. } if name == "sessim.clock" => self.clock_set = self.clock_set.min(at),
            EventKind::PtyWrite { pty, .. } => {
                self.typists.extend(event.actor.as_deref().map(|actor| (actor, &**pty)))
            }
            EventKind::PowerLoss {} => self.power_losses.push(at),
            _ => {}
        }
    }

    /// The versions of a session's lease in that time.
    pub fn during(
        &self,
        session: &str,
        from: usize,
        to: usize,
    ) -> impl Iterator<Item = &Version<'a>> + use<'_, 'a> {
        self.leases.get(session).into_iter().flatten().filter(move |it| it.from <= to && from < it.to)
    }

    pub fn all_during(&self, from: usize, to: usize) -> impl Iterator<Item = &Version<'a>> {
        self.leases.values().flatten().filter(move |it| it.from <= to && from < it.to)
    }

    pub fn lease_at(&self, session: &str, at: usize) -> Option<&Lease> {
        self.during(session, at, at).next().map(|it| &it.lease)
    }

    /// The request that wrote a version.
    pub fn author(&self, version: &Version) -> Option<&'a Call<'a>> {
        self.view.calls.iter().find(|it| Some(it.id) == version.actor && it.spans(version.from))
    }

    /// The first version with this lease's token.
    pub fn reservation(&self, lease: &Lease) -> Option<&Version<'a>> {
        self.leases.get(&lease.session)?.iter().find(|it| it.lease.token == lease.token)
    }

    pub fn is_forged(&self, at: usize) -> bool {
        self.view.has_harm(&[Harm::Forgery], PANES, "", 0, at)
    }

    pub fn owner(&self, lease: &Lease, at: usize) -> Option<&Life<'a>> {
        self.view.life_of(lease.process()?, at)
    }

    /// The session's terminal owner, if it was the same one, alive and taking keys, for all of that time.
    pub fn steady_owner(&self, session: &str, from: usize, to: usize) -> Option<(&Lease, &Life<'a>)> {
        let lease = self.lease_at(session, from)?;
        let is_steady =
            self.during(session, from, to).all(|it| it.lease.takes_keys() && it.lease.token == lease.token);
        Some((lease, self.owner(lease, from).filter(|owner| is_steady && owner.ended > to)?))
    }

    pub fn is_troubled(&self, from: usize, to: usize) -> bool {
        self.view.is_troubled(PANES, "", from, to)
    }

    pub fn is_hindered(&self, from: usize, to: usize) -> bool {
        self.view.is_hindered(PANES, "", from, to)
    }

    pub fn has_failed_operation(&self, from: usize, to: usize) -> bool {
        self.view.has_harm(&[Harm::Error, Harm::Forgery], PANES | SESSIONS, "", from, to)
    }

    /// Whether the runtime's idea of a lease may by then have fallen behind the disk.
    pub fn has_failed_write(&self, at: usize) -> bool {
        let is_of_a_file = |operation: &str| operation == "rename" || operation.starts_with("file-");
        self.is_forged(at)
            || self
                .view
                .troubles(PANES, "", 0, at)
                .any(|it| it.harm == Harm::Error && is_of_a_file(it.operation))
    }

    /// The Codex TUIs that ran on a pty in that time.
    pub fn terminals(
        &self,
        pty: &'a str,
        from: usize,
        to: usize,
    ) -> impl Iterator<Item = &'a Life<'a>> + use<'a> {
        let view = self.view;
        view.lives.iter().filter(move |life| {
            life.pty == Some(pty) && life.label.name == "codex" && life.overlaps(from, to)
        })
    }

    /// The threads that a TUI had been on by then.
    pub fn threads(&self, terminal: &Life<'a>, at: usize) -> BTreeSet<&'a str> {
        let switched =
            terminal.orders.iter().filter(|it| it.at < at).filter_map(|it| it.data["switch"].as_str());
        terminal.notes("tui.started").map(|it| text(&it.data["thread"])).chain(switched).collect()
    }

    pub fn has_rollout(&self, thread: &str, at: usize) -> bool {
        let lost = self.power_losses.iter().any(|it| *it < at);
        !lost
            && self
                .rollouts
                .iter()
                .any(|(written, path)| *written < self.view.instant(at) && path.contains(thread))
    }

    /// Whether `named` is the thread's newest rollout in the lease's account, as of some moment in that time.
    pub fn is_newest_rollout(&self, lease: &Lease, named: &Value, from: usize, to: usize) -> bool {
        let Some(thread) = lease.thread() else { return named.is_null() };
        let account = &lease.home.account;
        let is_its = |path: &str| {
            path.contains(thread)
                && path.split_once("/sessions/").is_some_and(|(home, _)| account.ends_with(home))
        };
        let files = || self.rollouts.iter().filter(|(at, path)| *at <= to && is_its(path));
        // The time in a name is no guide, since the clock may have been set back.
        let made = |path: &str| files().find(|(_, it)| *it == path).map(|(at, _)| *at);
        let paths =
            BTreeSet::from_iter(files().filter(|(at, _)| *at < self.view.instant(from)).map(|it| it.1));
        let newest = paths.into_iter().filter_map(made).max();
        let is_unknown = self.power_losses.iter().any(|it| *it < to) || newest.is_none();
        match named.as_str() {
            Some(named) => {
                named.starts_with(account)
                    && named.contains(thread)
                    && (is_unknown || files().any(|(_, path)| named.ends_with(path) && made(path) >= newest))
            }
            None => is_unknown,
        }
    }

    /// Whether anything that may be a rollout of that thread had been written by then.
    pub fn may_have_rollout(&self, thread: &str, at: usize) -> bool {
        self.rollouts.iter().any(|(written, path)| *written < at && path.contains(thread))
    }

    /// Whether a TUI was running a turn, if that was so for long enough before `from` to show, and until `to`.
    pub fn is_working(&self, terminal: &Life, from: usize, to: usize) -> Option<bool> {
        let since = self.view.before(from, SHOWING);
        let last = terminal
            .notes
            .iter()
            .rfind(|it| it.at < from && [ASKED, SAID, "tui.interrupted"].contains(&it.name));
        (self.is_plain(terminal, since.max(terminal.began), to)
            && within(&terminal.notes, since, to).is_empty())
        .then(|| last.is_some_and(|it| it.name == ASKED))
    }

    fn quirks_of(&self, terminal: &Life) -> &Value {
        self.quirks.iter().rfind(|(at, _)| *at < terminal.began).map_or(&Value::Null, |(_, it)| it)
    }

    pub fn loading_time(&self, terminal: &Life) -> Duration {
        duration_of(&self.quirks_of(terminal)["loads-for"]).unwrap_or_default()
    }

    /// Whether a TUI had nothing about it, in that time, that may keep it from answering `/status` or taking a prompt.
    pub fn is_plain(&self, terminal: &Life, from: usize, to: usize) -> bool {
        let quirks = self.quirks_of(terminal);
        let is_harmless = |(key, value): (&String, &Value)| match key.as_str() {
            "generation" => true,
            "loads-for" => {
                duration_of(value).is_ok_and(|span| span <= self.view.elapsed(terminal.began, from))
            }
            // A proof presses Enter a second time, if it has the time.
            "swallows-enters" if *value == 1 => self.view.runtime_at(to).is_some_and(|it| {
                it.duration("ownership", "proof_timeout", 15_000) >= Duration::from_secs(4)
            }),
            _ => *value == 0 || *value == false,
        };
        let has_left_keys = |call: &Call| match call.method {
            "type" => {
                call.params["pane"].as_str() == terminal.pty
                    && !text(&call.params["text"]).bytes().all(|it| it == 0x15)
            }
            "terminal-prompt" => {
                call.ended < to
                    && !call.is_ok()
                    && terminal.pty.is_some_and(|pty| self.typists.contains(&(call.id, pty)))
            }
            _ => false,
        };
        // Two on one pty draw over each other.
        let is_twin = |it: &Life| {
            it.began != terminal.began
                && it.pty == terminal.pty
                && it.label.runs("codex")
                && it.overlaps(terminal.began, to)
                && self.view.parent(it).map(|it| it.began) == self.view.parent(terminal).map(|it| it.began)
        };
        terminal.label.runs("codex")
            && terminal.ended > to
            && !self.view.lives.iter().any(is_twin)
            && quirks.as_object().into_iter().flatten().all(is_harmless)
            && terminal
                .orders
                .iter()
                .all(|order| order.at > to || (order.at < from && order.data["backtrack"] == true))
            && !self
                .view
                .calls
                .iter()
                .any(|call| call.asked < to && call.ended > terminal.began && has_left_keys(call))
    }

    /// Whether the UI has been told to misremember, refuse or close anything by then, or is not ours.
    pub fn is_ui_odd(&self, at: usize) -> bool {
        // The fake gives a pane and its pty one name, and a layout need not have incarnations.
        let is_true = |saved: &Value| {
            saved["pane"].is_string() && saved["pane"] == saved["pty"] && saved["incarnation"].is_null()
        };
        let is_harmless = |order: &Value| order.get("retire-handle").is_some() || is_true(&order["save"]);
        let is_odd = |life: &Life| life.orders.iter().any(|it| it.at < at && !is_harmless(it.data));
        let is_refused = |it: &crate::invariants::view::Callback| {
            it.method.starts_with("ui/")
                && it.at < at
                && !it.error.is_null()
                && it.method != "ui/close-terminal"
        };
        !self.view.has("ui")
            || self.view.lives.iter().any(|life| life.label.name == "ui" && is_odd(life))
            || self.view.callbacks.iter().any(is_refused)
    }

    /// Whether a restart may rightly fail to find this lease's owner again.
    pub fn may_be_lost(&self, lease: &Lease, at: usize) -> bool {
        let is_findable = |owner: &Life| {
            let is_alone = lease.place().is_some_and(|place| {
                self.view
                    .lives
                    .iter()
                    .filter(|it| it.pty == Some(&place.pty) && it.label.name == "codex" && it.is_alive_at(at))
                    .count()
                    == 1
            });
            is_alone
                && (lease.thread().is_some_and(|thread| self.has_rollout(thread, at))
                    || self.is_plain(owner, owner.began, at))
        };
        lease.status != Status::Live
            || lease.handoff.is_some()
            || self.is_ui_odd(at)
            || lease.place().is_some() && !self.owner(lease, at).is_some_and(is_findable)
    }

    /// Whether the runtime may still have been checking its leases, after a start or a reload, or after a fault.
    pub fn is_checking(&self, call: &Call) -> bool {
        let (view, runtime) = (self.view, &self.view.lives[call.runtime]);
        let since = view.before(
            call.asked,
            runtime.duration("ownership", "renew_every", 10_000) + Duration::from_secs(20),
        );
        // A recovery that succeeds ends the check, if no other session had a lease to check.
        let recovered = view.calls.iter().rfind(|it| {
            it.method == "recover-owner"
                && it.is_ok()
                && it.runtime == call.runtime
                && (since..call.asked).contains(&it.ended)
                && self
                    .all_during(since, it.ended)
                    .all(|other| other.lease.is_free() || other.lease.session == it.session)
        });
        let unchecked_since = recovered.map_or(since, |it| since.max(it.asked));
        let is_asked = view.calls.iter().any(|it| {
            it.is(&["reload-panes", "recover-owner"])
                && it.asked != call.asked
                && recovered.is_none_or(|done| done.asked != it.asked)
                && it.overlaps(unchecked_since, call.ended)
        });
        let has_leases = self.all_during(runtime.began, runtime.began).any(|it| !it.lease.is_free());
        is_asked
            || (runtime.began >= unchecked_since && has_leases)
            || self.is_hindered(since.max(runtime.began), call.ended)
    }
}
