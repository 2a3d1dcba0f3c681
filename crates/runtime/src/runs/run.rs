//! One run, from provisioning to teardown.

use super::credential::Credential;
use super::folder::Folder;
use super::link::{Link, UNREACHABLE};
use super::overlap::Overlap;
use super::{Settings, lock};
use crate::secrets::redact;
use crate::{Context, Error, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sessim_world::World;
use sessim_world::process::ExitStatus;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::Mutex;

/// Holds each sandbox's latest [`Record`].
pub(super) const TABLE: &str = "runs";

/// All that teardown needs, so that a later runtime can do it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub run: String,
    /// The last epoch of a [`Link`] to this sandbox.
    pub epoch: u64,
    /// Whether the sandbox may hold edits or a credential that the user lacks.
    pub open: bool,
    pub home: PathBuf,
    pub instructions: Folder,
    pub workspace: Folder,
    pub bridge: bool,
    pub share_login: bool,
}

pub(super) struct Run {
    pub context: Context,
    pub link: Link,
    pub record: Record,
    pub secrets: RefCell<BTreeSet<String>>,
    /// What the sandbox was provisioned with.
    pub login: Credential,
    pub overlap: Rc<Overlap>,
    pub is_running: Cell<bool>,
    /// Held while its login is brought into step with the user's.
    pub syncing: Mutex<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Collect,
    StopBridge,
    Restore,
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Collect => "collect",
            Self::StopBridge => "bridge-stop",
            Self::Restore => "restore",
        }
    }
}

impl Run {
    /// Takes the sandbox over: calls that earlier runs left under way can no longer change it.
    pub async fn claim(
        context: &Context,
        settings: &Rc<Settings>,
        overlap: &Rc<Overlap>,
        sandbox: &str,
        mut record: Record,
    ) -> Result<Self> {
        // The clock keeps epochs rising across runtime directories.
        record.epoch = context.world.unix_ms().max(record.epoch + 1);
        let link = Link {
            world: context.world.clone(),
            settings: settings.clone(),
            sandbox: sandbox.to_owned(),
            run: record.run.clone(),
            epoch: record.epoch,
            calls: Cell::new(0),
        };
        let run = Self {
            context: context.clone(),
            link,
            record,
            secrets: RefCell::default(),
            login: Credential::parse(&[]),
            overlap: overlap.clone(),
            is_running: Cell::new(false),
            syncing: Mutex::new(()),
        };
        run.save(run.record.open).await.map(|()| run)
    }

    pub fn world(&self) -> &World {
        &self.context.world
    }

    pub fn warn(&self, what: &str, error: &Error) {
        self.world().warn(what, json!({ "run": self.record.run, "error": error }));
    }

    async fn save(&self, open: bool) -> Result<()> {
        self.context.store.put(TABLE, &self.link.sandbox, &Record { open, ..self.record.clone() }).await
    }

    pub async fn perform(
        mut self,
        prompt: String,
        timeout: Duration,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Outcome> {
        let bridge_url = self.provision().await.map_err(|cause| failure("provision", cause))?;
        let run = Rc::new(self);
        let outcome = run.execute(Launch { prompt, timeout, bridge_url }, cancelled).await?;
        let failures = run.tear_down(outcome.exit.success()).await;
        // The provider's failure came first, and explains the rest.
        let outranks = |step: &Step| match outcome.error {
            Some(_) => *step == Step::Restore && run.world().planted("restore-error-masks-provider"),
            None => !(*step == Step::Restore && run.world().planted("restore-error-swallowed")),
        };
        match failures.into_iter().find(|(step, _)| outranks(step)) {
            Some((_, error)) => Err(error),
            None => Ok(outcome.redacted(&Vec::from_iter(run.secrets.take()))),
        }
    }

    async fn provision(&mut self) -> Result<Option<String>> {
        self.overlap.gather(self).await;
        self.login = self.provision_home().await?;
        self.record.instructions.send(&self.link).await?;
        self.record.workspace.send(&self.link).await?;
        self.save(true).await?;
        if self.record.bridge { self.link.call("bridge-start", json!({})).await } else { Ok(None) }
    }

    /// Finishes a run that a crash, a lost link or a failed step left open.
    pub async fn recover(&self) -> Result<()> {
        // What has happened in the sandbox since its teardown is not its agent's work.
        if self.overlap.unrecorded.borrow_mut().remove(&self.record.run) {
            self.close().await;
            return Ok(());
        }
        self.link.call::<IgnoredAny>("stop", json!({})).await?;
        let mut failures = self.tear_down(true).await.into_iter();
        failures.find(|(step, _)| *step != Step::StopBridge).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Gives up on a run whose sandbox no longer exists.
    pub async fn abandon(&self) -> Result<()> {
        self.world().warn("an open run's sandbox has gone", json!({ "run": self.record.run }));
        self.save(false).await
    }

    /// Runs every step, and returns the failures in order.
    async fn tear_down(&self, exited_zero: bool) -> Vec<(Step, Error)> {
        assert!(!self.is_running.get(), "teardown follows the provider's stop");
        let world = self.world();
        let mut steps = vec![Step::Collect, Step::StopBridge, Step::Restore];
        if world.planted("restore-before-collect") {
            steps.rotate_right(1);
        }
        let mut failures = Vec::new();
        for step in steps {
            let done = match step {
                Step::Collect if !exited_zero && world.planted("collect-only-on-success") => continue,
                Step::Collect => self.record.instructions.bring_back(&self.link, &self.overlap.merging).await,
                Step::StopBridge if !self.record.bridge => continue,
                Step::StopBridge => self.link.call("bridge-stop", json!({})).await,
                // The credential goes first and regardless, since its predecessor no longer works.
                Step::Restore => {
                    let (home, workspace) = (
                        self.restore_home().await,
                        self.record.workspace.bring_back(&self.link, &self.overlap.merging).await,
                    );
                    if let (Err(_), Err(error)) = (&home, &workspace) {
                        self.warn("the workspace was not restored either", error);
                    }
                    home.and(workspace)
                }
            };
            let Err(cause) = done else { continue };
            let error = failure(step.name(), cause);
            world.warn(
                "a teardown step failed",
                json!({ "run": self.record.run, "step": step.name(), "error": error }),
            );
            failures.push((step, error));
            if step == Step::Collect && world.planted("collect-error-skips-teardown") {
                return failures;
            }
        }
        if failures.iter().all(|(step, _)| *step == Step::StopBridge) {
            self.close().await;
        }
        failures
    }

    async fn close(&self) {
        if let Err(error) = self.save(false).await {
            self.overlap.unrecorded.borrow_mut().insert(self.record.run.clone());
            self.warn("a finished run is still recorded as open", &error);
        }
    }
}

/// Names the step. Causes that a caller can act on keep their own code.
fn failure(step: &str, cause: Error) -> Error {
    let is_specific = [lock::TIMEOUT, UNREACHABLE, "no-sandbox", "too-large"].contains(&cause.code.as_str());
    let code = if is_specific { cause.code } else { format!("{step}-failed") };
    Error::new(&code, format!("{step}: {}", cause.message))
}

/// What became of the provider: the run's result.
#[derive(Serialize)]
pub(super) struct Outcome {
    pub run: String,
    pub status: &'static str,
    pub exit: ExitStatus,
    pub output: String,
    pub error: Option<Error>,
}

pub(super) struct Launch {
    pub prompt: String,
    pub timeout: Duration,
    pub bridge_url: Option<String>,
}

impl Outcome {
    pub fn redacted(mut self, secrets: &[String]) -> Self {
        self.output = redact(&self.output, secrets);
        if let Some(error) = &mut self.error {
            error.message = redact(&error.message, secrets);
        }
        self
    }
}
