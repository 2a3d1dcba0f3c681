//! Runs: Codex in a remote sandbox, with its edits and its refreshed login brought home.
//!
//! `run`, `home`, `overlap` and `provider` are one state machine, `Run`.

mod credential;
mod folder;
mod home;
mod install;
mod link;
mod lock;
mod merge;
mod overlap;
mod provider;
mod run;
mod settings;

pub use settings::Settings;

use super::router::Span;
use super::{Context, Error, Result, Router, fail};
use folder::Folder;
use run::{Outcome, Record, Run, TABLE};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::Task;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Mutex, Notify};

const NAME_SIZE_MAX: usize = 64;
/// For the teardown of the runs that a shutdown cancels. What is left is done at the next start.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
const RECOVERY_PAUSE_FIRST: Duration = Duration::from_secs(5);
const RECOVERY_PAUSE_MAX: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunRequest {
    sandbox: String,
    #[serde(default)]
    prompt: String,
    home: Option<PathBuf>,
    instructions: Option<PathBuf>,
    workspace: Option<PathBuf>,
    #[serde(default)]
    bridge: bool,
    #[serde(default)]
    share_login: bool,
    timeout: Option<Span>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cancel {
    sandbox: String,
}

#[derive(Default)]
struct Sandbox {
    /// Held by a run or a recovery.
    turn: Mutex<()>,
    /// The way to cancel the run that has been asked for, while there is one.
    cancel: RefCell<Option<Rc<Notify>>>,
    /// Tries to finish the last run, if that is open. Replaced only while it does not have the turn.
    recovering: RefCell<Option<Task<()>>>,
}

struct Runs {
    context: Context,
    settings: Rc<Settings>,
    overlap: Rc<overlap::Overlap>,
    sandboxes: RefCell<BTreeMap<String, Rc<Sandbox>>>,
    /// Held while the runs that the last runtime left open get their first try. Until then the
    /// user's refresh token may be one that has been spent.
    starting: Arc<Mutex<()>>,
}

pub(crate) fn parameters(parameters: &mut impl crate::Parameters) {
    parameters.are::<RunRequest>(&["run"]);
    parameters.are::<Cancel>(&["cancel-run"]);
}

pub(super) async fn install(context: &Context, router: &mut Router) -> Result<()> {
    let settings = Rc::new(context.settings.section("runs")?);
    let runs = Rc::new(Runs {
        context: context.clone(),
        settings,
        overlap: Rc::default(),
        sandboxes: RefCell::default(),
        starting: Arc::default(),
    });
    router.on("run", &runs, Runs::run);
    router.on("cancel-run", &runs, Runs::cancel);
    router.on_shutdown(runs.clone().shut_down());
    let (starting, recorded) = (runs.starting.clone().lock_owned().await, context.store.keys(TABLE).await?);
    if !recorded.is_empty() {
        context.world.spawn(async move {
            let tries: Vec<_> = recorded
                .into_iter()
                .map(|name| runs.context.world.spawn(runs.clone().resume(name)))
                .collect();
            for first_try in tries {
                first_try.await;
            }
            drop(starting);
        });
    }
    Ok(())
}

impl Runs {
    fn sandbox(&self, name: &str) -> Rc<Sandbox> {
        self.sandboxes.borrow_mut().entry(name.to_owned()).or_default().clone()
    }

    async fn run(self: Rc<Self>, request: RunRequest) -> Result<Outcome> {
        let name = request.sandbox.clone();
        if !(1..=NAME_SIZE_MAX).contains(&name.len())
            || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        {
            let rule = format!("a sandbox's name is 1 to {NAME_SIZE_MAX} letters, digits, `-` or `_`");
            return Err(Error::new("bad-request", rule));
        }
        let (sandbox, cancel) = (self.sandbox(&name), Rc::new(Notify::new()));
        if sandbox.cancel.borrow().is_some() {
            return fail!("busy", "sandbox {name} already has a run");
        }
        sandbox.cancel.replace(Some(cancel.clone()));
        drop(self.starting.lock().await);
        let _turn = sandbox.turn.lock().await;
        let outcome = self.start(request, &cancel).await;
        sandbox.cancel.take();
        self.keep_recovering(&name);
        outcome
    }

    async fn start(&self, request: RunRequest, cancel: &Notify) -> Result<Outcome> {
        let (world, name) = (&self.context.world, &request.sandbox);
        // Provisioning would overwrite what an earlier run has not brought home.
        let epoch = self.recover(name).await.map_err(|cause| {
            Error::new("unfinished-run", format!("an earlier run in {name} cannot be torn down: {cause}"))
        })?;
        let user = || PathBuf::from(world.var("HOME").unwrap_or(".")).join(".codex");
        let home = request.home.or_else(|| world.var("CODEX_HOME").map(PathBuf::from)).unwrap_or_else(user);
        let folder = |given: Option<PathBuf>, role: &str| {
            let path = given.unwrap_or_else(|| self.context.directory.join("runs").join(name).join(role));
            Folder::new(world.current_dir().join(path), role)
        };
        let record = Record {
            run: world.uuid(),
            epoch,
            open: false,
            home: world.current_dir().join(home),
            instructions: folder(request.instructions, "instructions"),
            workspace: folder(request.workspace, "workspace"),
            bridge: request.bridge || request.share_login,
            share_login: request.share_login,
        };
        world.info("run started", json!({ "run": record.run, "sandbox": name }));
        let timeout = request.timeout.map_or(self.settings.timeout, |Span(timeout)| timeout);
        let run = Run::claim(&self.context, &self.settings, &self.overlap, name, record).await?;
        run.perform(request.prompt, timeout, cancel.notified()).await
    }

    /// Finishes the sandbox's last run if it is open, and returns the last epoch. The caller has the turn.
    async fn recover(&self, name: &str) -> Result<u64> {
        let record: Option<Record> = self.context.store.get(TABLE, name).await?;
        let epoch = record.as_ref().map_or(0, |record| record.epoch);
        let Some(record) = record.filter(|record| record.open) else { return Ok(epoch) };
        let run = Run::claim(&self.context, &self.settings, &self.overlap, name, record).await?;
        match run.recover().await {
            Err(error) if error.code == "no-sandbox" => run.abandon().await?,
            recovered => {
                recovered?;
                self.context.world.mark("open-run-recovered");
                self.context
                    .caller
                    .notice("run/recovered", json!({ "run": run.record.run, "sandbox": name }));
            }
        }
        Ok(run.record.epoch)
    }

    async fn try_recovery(&self, name: &str) -> bool {
        let sandbox = self.sandbox(name);
        let _turn = sandbox.turn.lock().await;
        let Err(error) = self.recover(name).await else { return true };
        self.context
            .world
            .warn("an open run cannot be torn down yet", json!({ "sandbox": name, "error": error }));
        false
    }

    async fn resume(self: Rc<Self>, name: String) {
        if !self.try_recovery(&name).await {
            self.keep_recovering(&name);
        }
    }

    /// Tries again, at growing intervals, for as long as the sandbox's last run is open. They start short again after each run.
    fn keep_recovering(self: &Rc<Self>, name: &str) {
        let (runs, name, sandbox) = (self.clone(), name.to_owned(), self.sandbox(name));
        let task = self.context.world.spawn(self.context.world.on_behalf_of(None, async move {
            let mut pause = RECOVERY_PAUSE_FIRST;
            loop {
                runs.context.world.sleep(pause).await;
                if runs.try_recovery(&name).await {
                    break;
                }
                pause = RECOVERY_PAUSE_MAX.min(pause * 2);
            }
        }));
        sandbox.recovering.replace(Some(task.abort_on_drop()));
    }

    async fn cancel(self: Rc<Self>, Cancel { sandbox }: Cancel) -> Result<Value> {
        let cancel =
            self.sandboxes.borrow().get(&sandbox).and_then(|sandbox| sandbox.cancel.borrow().clone());
        Ok(json!({ "cancelled": cancel.map(|cancel| cancel.notify_one()).is_some() }))
    }

    async fn shut_down(self: Rc<Self>) {
        let sandboxes: Vec<_> = self.sandboxes.borrow().values().cloned().collect();
        sandboxes
            .iter()
            .filter_map(|sandbox| sandbox.cancel.borrow().clone())
            .for_each(|cancel| cancel.notify_one());
        let deadline = self.context.world.now() + SHUTDOWN_GRACE;
        for sandbox in sandboxes {
            let _ = self.context.world.timeout_at(deadline, sandbox.turn.lock()).await;
        }
    }
}
