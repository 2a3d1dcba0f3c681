//! The state that all processes of one simulated machine share.

use super::Config;
use super::clock::Clock;
use super::fs::Disk;
use super::net::Network;
use super::process::Proc;
use super::pty::Terminal;
use super::scheduler::Scheduler;
use super::strangers::StrangerRow;
use crate::observe::Observer;
use crate::process::ProcessId;
use crate::{Instant, Rng};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

const FIRST_PID: u32 = 100;

/// A relation to another pid: as its child, or as a member of its group or session.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tie {
    Parent,
    Group,
    Session,
}

pub(super) struct Kernel {
    pub config: Config,
    pub observer: Rc<dyn Observer>,
    pub scheduler: Scheduler,
    pub network: Network,
    /// Set if the machine is mounted in another simulation.
    pub inbound: RefCell<Option<super::net::Inbound>>,
    pub disk: Disk,
    /// The living, by pid.
    pub processes: RefCell<BTreeMap<u32, Rc<Proc>>>,
    /// Each tie of each living process: its kind, the pid that it is to, and the process's own.
    ties: RefCell<BTreeSet<(Tie, u32, u32)>>,
    pub terminals: RefCell<BTreeMap<String, Rc<Terminal>>>,
    /// Ids and scheduling use separate random streams, so adding an `await` does not change the ids that a seed gives.
    pub ids: RefCell<Rng>,
    pub began: Instant,
    pub elapsed: Cell<Duration>,
    pub clock: Clock,
    pub hostname: RefCell<String>,
    pub power_losses: Cell<u32>,
    /// While the power fails, no process lives to hear of another's end.
    pub is_losing_power: Cell<bool>,
    pub strangers: RefCell<BTreeMap<u32, StrangerRow>>,
    pub chosen_pid: Cell<Option<u32>>,
    pids_given: Cell<u32>,
    last_started: RefCell<BTreeMap<u32, u64>>,
}

impl Kernel {
    pub fn new(config: Config, observer: Rc<dyn Observer>) -> Rc<Self> {
        Rc::new(Self {
            observer,
            scheduler: Scheduler::new(config.seed),
            network: Network::default(),
            inbound: RefCell::default(),
            disk: Disk::new(config.seed),
            processes: RefCell::default(),
            ties: RefCell::default(),
            terminals: RefCell::default(),
            ids: RefCell::new(Rng::new(config.seed, "ids")),
            began: Instant::now(),
            elapsed: Cell::default(),
            clock: Clock::default(),
            hostname: RefCell::new("local".to_owned()),
            power_losses: Cell::new(0),
            is_losing_power: Cell::new(false),
            strangers: RefCell::default(),
            chosen_pid: Cell::new(None),
            pids_given: Cell::new(0),
            last_started: RefCell::default(),
            config,
        })
    }

    pub fn find(&self, id: ProcessId) -> Option<Rc<Proc>> {
        self.processes.borrow().get(&id.pid).filter(|process| process.label.id == id).cloned()
    }

    pub fn matching(&self, wanted: impl Fn(&Proc) -> bool) -> Vec<Rc<Proc>> {
        self.processes.borrow().values().filter(|process| wanted(process)).cloned().collect()
    }

    pub fn enrol(&self, process: &Rc<Proc>) {
        self.processes.borrow_mut().insert(process.label.id.pid, process.clone());
        self.ties.borrow_mut().extend(ties_of(process));
    }

    pub fn remove(&self, process: &Proc) {
        self.processes.borrow_mut().remove(&process.label.id.pid);
        ties_of(process).iter().for_each(|tie| _ = self.ties.borrow_mut().remove(tie));
    }

    /// Gives the children of `parent` to `heir`.
    pub fn reparent(&self, parent: u32, heir: u32) {
        for orphan in self.tied(Tie::Parent, parent) {
            self.remove(&orphan);
            orphan.parent.set(heir);
            self.enrol(&orphan);
        }
    }

    /// The living processes with this tie to `pid`, in order of their own.
    pub fn tied(&self, tie: Tie, pid: u32) -> Vec<Rc<Proc>> {
        let (ties, processes) = (self.ties.borrow(), self.processes.borrow());
        ties.range((tie, pid, 0)..=(tie, pid, u32::MAX))
            .filter_map(|(.., own)| processes.get(own).cloned())
            .collect()
    }

    /// As on Linux, a pid is not given out while a group or session still goes by it.
    pub fn pid_is_taken(&self, pid: u32) -> bool {
        let is_tied = |tie| self.ties.borrow().range((tie, pid, 0)..=(tie, pid, u32::MAX)).next().is_some();
        self.processes.borrow().contains_key(&pid)
            || self.strangers.borrow().contains_key(&pid)
            || is_tied(Tie::Group)
            || is_tied(Tie::Session)
    }

    pub fn new_process_id(&self) -> ProcessId {
        let pool = self.config.pid_pool.max(1);
        let pid = self.chosen_pid.take().filter(|pid| !self.pid_is_taken(*pid)).unwrap_or_else(|| {
            let first = self.pids_given.get();
            let cycle = (first..first + pool).map(|turn| turn % pool).chain(pool..);
            let free =
                cycle.into_iter().find(|offset| !self.pid_is_taken(FIRST_PID + offset)).unwrap_or_default();
            self.pids_given.set(free + 1);
            FIRST_PID + free
        });
        // Operations take no time here, but Linux cannot reuse a pid within one 10 ms tick.
        let mut last_started = self.last_started.borrow_mut();
        let started = last_started.get(&pid).map_or(0, |last| last + 10).max(self.true_ms());
        last_started.insert(pid, started);
        ProcessId { pid, started }
    }

    /// Frees everything, unseen by the observer. Processes and the kernel refer to each other.
    pub fn shut_down(&self) {
        let processes = self.processes.take();
        processes.values().for_each(|process| process.cut_off());
        self.terminals.take();
        self.drop_all_tasks();
        self.network.uninstall();
    }
}

fn ties_of(process: &Proc) -> [(Tie, u32, u32); 3] {
    [(Tie::Parent, process.parent.get()), (Tie::Group, process.group.pid), (Tie::Session, process.session)]
        .map(|(tie, pid)| (tie, pid, process.label.id.pid))
}
