//! Follows a simulated run of a host: its digest, its processes, and the crash that the seed picks.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Context, Waker};

use serde_json::json;
use sessim_harness::extend::{Digest, SLEEPER};
use sessim_world::World;
use sessim_world::fs::{FileKind, OpenOptions};
use sessim_world::observe::{Decision, Machine, Observer, Op, Point, Side, Verdict};
use sessim_world::process::{ProcessId, Signal};
use sessim_world::trace::{Event, EventKind};

use super::launches::{Launches, STAND_INS};
use crate::host::evidence::Leftover;

const CHANGES: [Op; 6] = [Op::FileOpen, Op::FileWrite, Op::Rename, Op::Remove, Op::Link, Op::MakeDir];

pub(super) struct Living {
    pub group: u32,
    pub kind: Leftover,
}

/// A crash that the seed has planned. It happens at one of the victim's next file operations.
pub(super) struct PlannedCrash {
    pub victim: ProcessId,
    pub operations_left: usize,
    /// If the crash is a power loss: the provider's folders, which are spared.
    pub power_loss: Option<Vec<PathBuf>>,
}

pub(super) struct Watcher {
    pub launches: Arc<Launches>,
    pub machine: RefCell<Option<Weak<dyn Machine>>>,
    pub digest: RefCell<Digest>,
    pub living: RefCell<BTreeMap<ProcessId, Living>>,
    /// Why the run proves nothing.
    pub void: RefCell<Option<String>>,
    /// How many bytes have crossed the stand-ins' pipes and all connections.
    pub exchanged: Cell<u64>,
    pub planned_crash: RefCell<Option<PlannedCrash>>,
    pub early_crash: RefCell<Option<String>>,
    killed: RefCell<BTreeSet<ProcessId>>,
}

impl Watcher {
    pub fn new(launches: Arc<Launches>) -> Rc<Self> {
        let (machine, digest, living, void, exchanged, planned_crash, early_crash, killed) =
            Default::default();
        Rc::new(Self {
            launches,
            machine,
            digest,
            living,
            void,
            exchanged,
            planned_crash,
            early_crash,
            killed,
        })
    }

    fn machine(&self) -> Option<Rc<dyn Machine>> {
        self.machine.borrow().as_ref()?.upgrade()
    }

    fn journal(&self, process: ProcessId, line: serde_json::Value) {
        let now = self.machine().map_or(0, |machine| machine.world().unix_ms());
        self.launches.state().write(process, now, line);
    }
}

fn is_stand_in(program: &Option<String>) -> bool {
    STAND_INS.iter().any(|(name, _)| program.as_deref() == Some(name))
}

/// Makes a file, or a folder with all in it, safe from a power loss. The driver's operations never wait.
pub(super) fn sync_all(driver: &World, path: &Path) {
    async fn sync(driver: &World, path: &Path) -> std::io::Result<()> {
        match driver.fs().link_metadata(path).await?.kind {
            FileKind::Symlink => return Ok(()),
            FileKind::Dir => {
                for name in driver.fs().list_dir(path).await? {
                    Box::pin(sync(driver, &path.join(name))).await?;
                }
            }
            _ => {}
        }
        driver.fs().open(path, OpenOptions::Read).await?.sync().await
    }
    let _ = pin!(sync(driver, path)).poll(&mut Context::from_waker(Waker::noop()));
}

impl Observer for Watcher {
    fn event(&self, event: Event) {
        event.hash(&mut *self.digest.borrow_mut());
        let process = event.process.id;
        match event.kind {
            EventKind::Spawn { child, args, group, .. } => {
                let kind = match () {
                    () if is_stand_in(&child.program) => Leftover::Provider,
                    () if child.runs(SLEEPER) => Leftover::ProvidersChild,
                    () => Leftover::Other([&[child.name.clone()][..], &args].concat().join(" ")),
                };
                self.living.borrow_mut().insert(child.id, Living { group, kind });
            }
            EventKind::Signal { to, signal: Signal::Kill, .. } => _ = self.killed.borrow_mut().insert(to.id),
            EventKind::Signal { to, signal: signal @ (Signal::Term | Signal::Int | Signal::Hup), .. } => {
                self.journal(to.id, json!({ "event": "signal", "signal": signal }));
            }
            EventKind::Exit { status } => {
                self.living.borrow_mut().remove(&process);
                // A real stand-in cannot tell of its own death by KILL.
                if !self.killed.borrow_mut().remove(&process) {
                    let mut line = json!(status);
                    line["event"] = "exit".into();
                    self.journal(process, line);
                }
            }
            EventKind::PipeWrite { pipe, text, .. } if is_stand_in(&pipe.owner.program) => {
                self.exchanged.update(|size| size + text.len() as u64);
            }
            EventKind::TcpWrite { text, .. } => self.exchanged.update(|size| size + text.len() as u64),
            _ => {}
        }
    }

    fn decide(&self, point: &Point<'_>) -> Decision {
        let is_due = |planned_crash: &mut PlannedCrash| {
            let counts = point.side == Side::After
                && point.process.id == planned_crash.victim
                && CHANGES.contains(&point.op);
            planned_crash.operations_left -= usize::from(counts);
            planned_crash.operations_left == 0
        };
        let due = self.planned_crash.borrow_mut().take_if(is_due);
        if let Some((PlannedCrash { victim, power_loss, .. }, machine)) = due.zip(self.machine()) {
            let what = if power_loss.is_some() { "the power failed" } else { "the host was killed" };
            self.early_crash.replace(Some(format!(
                "{what} just after its {} of {}",
                point.op.name(),
                point.target
            )));
            power_loss.iter().flatten().for_each(|folder| sync_all(&machine.world(), folder));
            let _ = if power_loss.is_some() {
                machine.power_loss()
            } else {
                machine.signal(victim, Signal::Kill)
            };
        }
        Decision::Now(Verdict::Proceed)
    }

    fn shortage(&self, cause: String) {
        self.void.borrow_mut().get_or_insert(cause);
    }
}
