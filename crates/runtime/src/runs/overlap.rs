//! Keeps runs that overlap on one login supplied with its newest tokens.
//!
//! A refresh token works once. Codex reads `auth.json` again before it refreshes, so a run can go on
//! if its file is replaced in time with the login that another run has refreshed.

use super::run::Run;
use crate::waiting::until_some;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};
use std::time::Duration;
use tokio::sync::{Mutex, Notify};

/// The runs whose providers are running.
#[derive(Default)]
pub(super) struct Overlap {
    running: RefCell<Vec<Weak<Run>>>,
    /// A run has begun, or a login has been brought home.
    changed: Notify,
    /// Held while a run's edits are applied. Two runs may have one file, and so one name for its draft.
    pub merging: Mutex<()>,
    /// The runs that are torn down, though the store still has them open.
    pub unrecorded: RefCell<BTreeSet<String>>,
}

impl Overlap {
    fn runs(&self) -> Vec<Rc<Run>> {
        self.running.borrow().iter().filter_map(Weak::upgrade).filter(|run| run.is_running.get()).collect()
    }

    pub fn login_changed(&self) {
        self.changed.notify_waiters();
    }

    /// Brings home what the running providers have refreshed, so that a new run does not get a spent token.
    pub async fn gather(&self, newcomer: &Run) {
        let world = newcomer.world();
        let deadline = world.now() + newcomer.link.settings.link_silence;
        let sync =
            |run: Rc<Run>| world.spawn(world.on_behalf_of(None, async move { run.sync_login().await }));
        for task in self.runs().into_iter().map(sync).collect::<Vec<_>>() {
            // Trouble with one sandbox must not hold up another for long.
            let _ = world.timeout_at(deadline, task).await;
        }
    }

    /// Follows a run whose provider has just started. From its first overlap on, its login is kept in step.
    pub fn follow(self: &Rc<Self>, run: &Rc<Run>) {
        run.is_running.set(true);
        self.running.replace(self.runs().iter().map(Rc::downgrade).chain([Rc::downgrade(run)]).collect());
        self.changed.notify_waiters();
        let (overlap, run, world) = (self.clone(), run.clone(), run.world());
        world.spawn(world.on_behalf_of(None, async move {
            let has_company = || {
                overlap
                    .runs()
                    .iter()
                    .any(|other| other.login.has_owner_of(&run.login) && !Rc::ptr_eq(other, &run))
            };
            until_some(&overlap.changed, || (!run.is_running.get() || has_company()).then_some(())).await;
            let period = run.link.settings.login_sync.max(Duration::from_millis(10));
            while run.is_running.get() {
                let _ = run.world().timeout(period, overlap.changed.notified()).await;
                run.sync_login().await;
            }
        }));
    }

    /// Returns once nothing more is done for this run here.
    pub async fn leave(&self, run: &Run) {
        run.is_running.set(false);
        self.changed.notify_waiters();
        drop(run.syncing.lock().await);
    }
}
