//! The durable record of who owns a session, and the changes it allows. No I/O.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::process::ProcessId;

use crate::birth::Birth;
use crate::sessions::Opened;

/// How many finished operations a lease's own record holds.
pub(super) const OUTCOMES_KEPT: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Lease {
    pub session: String,
    /// Raised by each reservation and each removal of an owner.
    pub fence: u64,
    pub status: Status,
    pub stage: Option<Stage>,
    /// New for each reservation. A process launched for it has this in its environment.
    pub token: String,
    /// When the token was made, as Unix time in milliseconds. No older process can carry it.
    pub reserved_at: u64,
    /// Unix time in milliseconds. Passing it frees nothing.
    pub expires_at: u64,
    pub owner: Option<Owner>,
    /// Where the last terminal owner ran, so that its tab can be closed after it has gone.
    pub last_pane: Option<Place>,
    pub home: Home,
    /// What `home` goes back to, should the reservation that changed it prove nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_home: Option<Home>,
    pub link: Option<Link>,
    /// The kind of owner that an unfinished handoff is going to.
    pub handoff: Option<Kind>,
    /// The operation that the next owner will complete.
    pub pending: Option<Operation>,
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Reserved,
    Live,
    #[default]
    Released,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Stage {
    Preparing,
    OldOwnerStopped,
    Proving,
    Recovering,
    ManualRecovery,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    Native,
    Terminal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Owner {
    pub kind: Kind,
    /// It was already running, so it does not carry the spawn token.
    pub adopted: bool,
    pub place: Option<Place>,
    pub identity: Option<Identity>,
}

/// A pane, and the pty it showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    pub pane: String,
    pub tab: String,
    pub leaf: String,
    pub pty: String,
    pub incarnation: String,
    /// Valid only for the runtime and UI that exchanged it.
    pub handle: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// For people. A machine can be renamed, so nothing depends on it.
    #[serde(rename = "host")]
    pub hostname: String,
    pub pid: u32,
    /// Unix time in milliseconds.
    pub started: u64,
    pub token: String,
    /// Without it, the process is recognised by `started`, which moves when the clock is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub birth: Option<Birth>,
}

/// Where a session's Codex runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Home {
    /// The account's Codex home.
    pub account: String,
    pub workspace: String,
}

/// The thread that the owner was proved to be on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Link {
    pub provider: String,
    pub thread: String,
    pub origin: Origin,
    pub rollout: Option<String>,
    /// Where the conversation's history comes from.
    pub history: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Origin {
    Created,
    Resumed,
    Adopted,
}

/// A caller's name for a request, and what it asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Operation {
    pub id: String,
    pub payload: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub operation: Operation,
    pub answer: Answer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Answer {
    Result(Value),
    Error(crate::Error),
}

/// The right to change a lease: one reservation.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Grant {
    pub session: String,
    pub fence: u64,
    pub token: String,
}

impl Link {
    pub(super) fn codex(Opened { thread, rollout }: Opened, origin: Origin) -> Self {
        Self { provider: "codex".into(), thread, origin, rollout, history: "provider-resume".into() }
    }
}

impl Place {
    pub(super) fn same_pty(&self, other: &Self) -> bool {
        self.pty == other.pty && self.incarnation == other.incarnation
    }
}

impl Identity {
    pub(super) fn process(&self) -> ProcessId {
        ProcessId { pid: self.pid, started: self.started }
    }
}

impl Owner {
    pub(super) fn launched(kind: Kind) -> Self {
        Self { kind, adopted: false, place: None, identity: None }
    }
}

impl Kind {
    pub(super) fn other(self) -> Self {
        match self {
            Self::Native => Self::Terminal,
            Self::Terminal => Self::Native,
        }
    }
}

impl Lease {
    /// A session that has never had an owner. Never stored: its first reservation is.
    pub(super) fn vacant(session: &str, home: Home) -> Self {
        Self { session: session.to_owned(), home, ..Self::default() }
    }

    pub(super) fn grant(&self) -> Grant {
        Grant { session: self.session.clone(), fence: self.fence, token: self.token.clone() }
    }

    pub(super) fn held_by(&self, grant: &Grant) -> bool {
        self.status != Status::Released && self.fence == grant.fence && self.token == grant.token
    }

    pub(super) fn kind(&self) -> Option<Kind> {
        Some(self.owner.as_ref()?.kind)
    }

    pub(super) fn identity(&self) -> Option<&Identity> {
        self.owner.as_ref()?.identity.as_ref()
    }

    pub(super) fn identity_mut(&mut self) -> Option<&mut Identity> {
        self.owner.as_mut()?.identity.as_mut()
    }

    pub(super) fn place(&self) -> Option<&Place> {
        self.owner.as_ref()?.place.as_ref()
    }

    pub(super) fn is_adopted(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.adopted)
    }

    pub(super) fn thread(&self) -> Option<&str> {
        Some(&self.link.as_ref()?.thread)
    }

    /// Whether nobody owns the session or is about to.
    pub(super) fn is_free(&self) -> bool {
        self.status == Status::Released && self.handoff.is_none()
    }

    /// Whether an owner of this kind may take the user's input.
    pub(super) fn serves(&self, kind: Kind) -> bool {
        self.status == Status::Live && self.stage.is_none() && self.kind() == Some(kind)
    }

    pub(super) fn reserve(&mut self, owner: Owner, token: String, now: u64) {
        if self.status != Status::Released {
            self.release();
        }
        self.reserved_at = now;
        self.fence += 1;
        self.status = Status::Reserved;
        self.stage = Some(Stage::Proving);
        self.token = token;
        self.owner = Some(owner);
    }

    pub(super) fn move_home(&mut self, home: Home) {
        let earlier = std::mem::replace(&mut self.home, home);
        self.earlier_home = (self.link.is_some() && earlier != self.home).then_some(earlier);
    }

    /// Records the process that the reservation is for, and its pane if it has one.
    pub(super) fn identify(&mut self, identity: Identity, place: Option<Place>) {
        // An adopted process is recorded after its proof, and a launched one before.
        if self.is_adopted() {
            self.earlier_home = None;
        }
        if let Some(owner) = &mut self.owner {
            (owner.identity, owner.place) = (Some(identity), place);
        }
    }

    pub(super) fn move_to(&mut self, place: Place) {
        if let Some(owner) = &mut self.owner {
            owner.place = Some(place);
        }
    }

    /// Where the provider says the rollout is settles which account it runs under.
    pub(super) fn set_link(&mut self, link: Link) {
        if let Some((account, _)) = link.rollout.as_ref().and_then(|path| path.rsplit_once("/sessions/")) {
            account.clone_into(&mut self.home.account);
        }
        self.link = Some(link);
    }

    /// Makes the reservation's process the owner, which completes any handoff and operation.
    pub(super) fn go_live(&mut self) {
        assert_eq!(self.status, Status::Reserved, "only a reservation goes live");
        self.status = Status::Live;
        (self.stage, self.earlier_home) = (None, None);
        let wanted = self.handoff.take().is_none_or(|to| Some(to) == self.kind());
        if let Some(operation) = self.pending.take().filter(|_| wanted) {
            self.remember(Outcome { operation, answer: Answer::Result(self.view()) });
        }
    }

    /// Gives up the reservation or removes the owner. A handoff that is under way goes on.
    pub(super) fn release(&mut self) {
        if self.status == Status::Live || self.identity().is_some() {
            self.fence += 1;
        }
        if self.status == Status::Live {
            self.last_pane = self.place().cloned();
        } else if let Some(earlier) = self.earlier_home.take() {
            self.home = earlier;
        }
        self.status = Status::Released;
        self.owner = None;
        self.stage = self.handoff.map(|_| Stage::OldOwnerStopped);
        if self.handoff.is_none() {
            self.pending = None;
        }
    }

    /// After a launch that failed for good, a handoff to that kind goes back to the old one.
    pub(super) fn turn_handoff_back(&mut self) {
        if let Some(to) = self.handoff.filter(|to| Some(*to) == self.kind()) {
            (self.handoff, self.pending) = (Some(to.other()), None);
        }
    }

    /// Ends a handoff that will not happen, leaving the owner, if any, as it is.
    pub(super) fn abandon_handoff(&mut self) {
        self.stage = None;
        self.handoff = None;
        self.pending = None;
    }

    pub(super) fn remember(&mut self, outcome: Outcome) {
        self.outcomes.drain(..self.outcomes.len().saturating_sub(OUTCOMES_KEPT - 1));
        self.outcomes.push(outcome);
    }

    /// The lease as callers see it.
    pub(super) fn view(&self) -> Value {
        let mut owner = self.owner.clone();
        owner.iter_mut().flat_map(|owner| &mut owner.identity).for_each(|identity| identity.birth = None);
        serde_json::json!({
            "session": self.session,
            "fence": self.fence,
            "status": self.status,
            "stage": self.stage,
            "token": self.token,
            "owner": owner,
            "link": self.link,
        })
    }
}

#[cfg(test)]
mod tests;
