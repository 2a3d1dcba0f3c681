//! What steps act on: the machine, the trace so far, and the scenario's names and variables.

mod bookmark;
mod children;
mod compare;
mod driven;
mod index;
mod scene;
mod scripts;
mod taking;

use super::ledger::Answer;
use super::processes::KnownProcess;
use super::responder::{Inboxes, Responder};
use super::rules::TURN_WANTED;
use super::{Failure, Recorder, interleave};
use crate::Subject;
use crate::report::Verdict;
use crate::scenario::steps::{Args, Step, StepResult};
use serde_json::Value;
use sessim_wire::template::{self, Variables};
use sessim_wire::text::Origin;
use sessim_world::observe::Machine;
use sessim_world::process::{ProcessId, Signal};
use sessim_world::sim::FIXED_SEED;
use sessim_world::trace::EventKind;
use sessim_world::units::{self, show_duration};
use sessim_world::{Instant, Rng, Task, World};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// How long a step waits when it names no deadline.
const PATIENCE_SIMULATED: Duration = Duration::from_secs(130);
const PATIENCE_OS: Duration = Duration::from_secs(70);
const PATIENCE_BEST_EFFORT: Duration = Duration::from_secs(5);
const SLACK_OS: Duration = Duration::from_secs(2);
/// How long what a dead program wrote or closed may take to show in the trace.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// A point in a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub at: Duration,
    pub next_event: usize,
}

pub struct Stage {
    pub(crate) subject: Arc<Subject>,
    pub machine: Rc<dyn Machine>,
    pub world: World,
    pub(crate) recorder: Rc<Recorder>,
    /// Overrides how long a step waits when it names no deadline.
    pub patience: Cell<Option<Duration>>,
    pub(super) answered: RefCell<BTreeSet<usize>>,
    pub(super) inboxes: RefCell<Inboxes>,
    /// Each with how many more requests it answers.
    pub(super) standing: RefCell<Vec<(Rc<Responder>, usize)>>,
    pub(super) answering: RefCell<Option<Task<()>>>,
    pub(super) interleaved: RefCell<Vec<String>>,
    pub(super) best_effort: bool,
    began: Instant,
    seed: u64,
    /// `None` on the fixed schedule.
    rng: Option<RefCell<Rng>>,
    variables: RefCell<Variables>,
    moments: RefCell<BTreeMap<String, Moment>>,
    taken: RefCell<taking::Taken>,
    index: RefCell<index::Index>,
    scene: RefCell<scene::Scene>,
    children: RefCell<children::Children>,
}

impl Stage {
    pub(crate) fn new(
        subject: Arc<Subject>,
        machine: Rc<dyn Machine>,
        recorder: Rc<Recorder>,
        seed: u64,
        best_effort: bool,
    ) -> Rc<Self> {
        recorder.attach(machine.clone());
        let world = machine.world();
        Rc::new(Self {
            variables: RefCell::new(Variables::from([(
                "root".to_owned(),
                machine.root().display().to_string().into(),
            )])),
            moments: RefCell::new(BTreeMap::from([("start".to_owned(), Moment::default())])),
            rng: (seed != FIXED_SEED).then(|| RefCell::new(Rng::new(seed, "steps"))),
            began: world.now(),
            seed,
            taken: RefCell::default(),
            patience: Cell::new(best_effort.then_some(PATIENCE_BEST_EFFORT)),
            answered: RefCell::default(),
            inboxes: RefCell::default(),
            standing: RefCell::default(),
            answering: RefCell::default(),
            interleaved: RefCell::default(),
            index: RefCell::default(),
            scene: RefCell::default(),
            children: RefCell::default(),
            subject,
            machine,
            world,
            recorder,
            best_effort,
        })
    }

    /// Takes one step and checks what stands beside it.
    pub async fn take(self: &Rc<Self>, step: &Step) -> Result<(), Failure> {
        if self.recorder.halt.cause().is_some() {
            // Once the run is halted, no step may go on: a loop of steps that never wait would keep it from ending.
            std::future::pending::<()>().await;
        }
        let is_judged = !self.best_effort || step.is_an_expectation();
        let result = self.attempt(step).await;
        if self.recorder.halt.is_machines_fault() {
            // The run was halted during the step, so the step's own failure means nothing and is never returned.
            std::future::pending::<()>().await;
        }
        match result {
            Err(failure) if is_judged => return Err(failure.at(&step.origin, self.now().next_event)),
            _ => {}
        }
        // A step that does not wait may race with the next one, as the seed decides.
        let is_racing = step.kind.can_overlap()
            && step.args.contains_key("as")
            && self.rng.as_ref().is_some_and(|rng| rng.borrow_mut().one_in(2));
        if self.machine.is_simulated() && !is_racing {
            self.settle().await;
        }
        Ok(())
    }

    async fn attempt(self: &Rc<Self>, step: &Step) -> Result<(), Failure> {
        let beside = |key: &str| step.outcome.get(key).map(|value| self.expand(value)).transpose();
        let work = (step.kind.run)(Args { stage: self, step });
        let result = match beside("within")?.as_ref().map(units::duration_of).transpose()? {
            None => work.await,
            Some(limit) => {
                let deadline = async {
                    self.world.sleep(limit + self.slack()).await;
                    self.machine.settle().await;
                };
                // The step's own waits must not give up before its deadline.
                let usual = self.patience.replace(Some(self.patience().max(limit.saturating_mul(2))));
                let result = tokio::select! {
                    biased;
                    result = work => result,
                    () = deadline => Err(format!("the step was not over within {}", show_duration(limit)).into()),
                };
                self.patience.set(usual);
                result
            }
        };
        let (ok, error) = (beside("ok")?, beside("error")?);
        let outcome = match result {
            result if ok.is_none() && error.is_none() => return result.map(drop),
            Ok(value) => Ok(value),
            Err(failure) => {
                Err(failure.answer.clone().filter(|_| failure.verdict == Verdict::Fail).ok_or(failure)?)
            }
        };
        self.compare_outcome("the outcome", &outcome, ok.as_ref(), error.as_ref())
    }

    pub(crate) fn expand(&self, value: &Value) -> Result<Value, Failure> {
        Ok(template::expand(value, &self.variables.borrow())?)
    }

    pub fn save(&self, variables: impl IntoIterator<Item = (String, Value)>) {
        self.variables.borrow_mut().extend(variables);
    }

    pub fn now(&self) -> Moment {
        Moment { at: self.world.now() - self.began, next_event: self.recorder.events.borrow().len() }
    }

    pub fn name_moment(&self, name: &str, moment: Moment) {
        self.moments.borrow_mut().insert(name.to_owned(), moment);
    }

    /// A named moment, or else the first time that a hold of that name was reached.
    pub(crate) fn moment(&self, name: &str) -> Result<Moment, Failure> {
        let held = || {
            let events = self.recorder.events.borrow();
            let index = events.iter().position(
                |event| matches!(&event.kind, EventKind::Hold { name: held, .. } if held == name),
            )?;
            Some(Moment { at: events[index].at, next_event: index + 1 })
        };
        let named = self.moments.borrow().get(name).copied();
        named.or_else(held).ok_or_else(|| format!("{name} has not happened yet").into())
    }

    pub fn patience(&self) -> Duration {
        self.patience.get().unwrap_or(if self.machine.is_simulated() {
            PATIENCE_SIMULATED
        } else {
            PATIENCE_OS
        })
    }

    /// How much later than a deadline still counts as in time.
    pub(crate) fn slack(&self) -> Duration {
        if self.machine.is_simulated() { Duration::ZERO } else { SLACK_OS }
    }

    pub async fn settle(&self) {
        self.machine.settle().await;
        while interleave::is_under_way(self) {
            let _ = self.recorder.changed(&[TURN_WANTED]).await;
            self.machine.settle().await;
        }
    }

    /// Calls the probe now and after each event of these kinds, until it gives a value or `limit` has wholly passed.
    pub async fn until<T>(
        &self,
        kinds: &[&'static str],
        limit: Duration,
        mut probe: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        let mut deadline = self.world.now() + limit;
        loop {
            if let Some(found) = probe() {
                return Some(found);
            }
            let now = self.world.now();
            if self.is_deserted() {
                deadline = deadline.min(now + LAST_WORDS);
            }
            // No event says that the last of a third party's processes has gone.
            let is_polled = self.recorder.dialect.borrow().is_some();
            let wake = if is_polled { deadline.min(now + LAST_WORDS) } else { deadline };
            if now >= deadline
                || self.world.timeout_at(wake, self.recorder.changed(kinds)).await.is_err()
                    && wake == deadline
            {
                self.machine.settle().await;
                return probe();
            }
        }
    }

    /// Whether the third party's program has ended, so that there is nothing more to wait for.
    pub fn is_deserted(&self) -> bool {
        self.recorder.dialect.borrow().as_ref().is_some_and(|dialect| dialect.has_ended(self))
    }

    /// Judges the state once all is quiet. The OS cannot tell when that is, so there a failure is
    /// tried again until the slack is used up.
    pub(crate) async fn once_settled(&self, attempt: impl AsyncFn() -> StepResult) -> StepResult {
        let deadline = self.world.now() + self.slack();
        loop {
            self.settle().await;
            match attempt().await {
                Err(_) if self.world.now() < deadline => self.world.sleep(Duration::from_millis(20)).await,
                result => return result,
            }
        }
    }

    /// Registers a request or order whose outcome a step can collect, and returns its actor.
    pub fn begin(&self, name: Option<&str>, method: &str, served_by: ProcessId) -> Result<String, Failure> {
        let actor = self.recorder.ledger.borrow_mut().open(name, method, served_by)?;
        name.into_iter().for_each(|name| self.name_moment(name, self.now()));
        Ok(actor)
    }

    /// Makes these errors of `actor` fail the run, whether or not a step collects its outcome.
    pub(crate) fn must_understand(&self, actor: &str, origin: &Origin, codes: &'static [&'static str]) {
        if !self.best_effort {
            self.recorder.ledger.borrow_mut().forbid(actor, origin, codes);
        }
    }

    pub(super) fn misunderstanding(&self) -> Option<Failure> {
        let (origin, error) = self.recorder.ledger.borrow().misunderstanding()?;
        let (code, message) = (template::as_text(&error["code"]), template::as_text(&error["message"]));
        let cause =
            format!("the step was not understood: {message}; if that is meant, expect `error: {code}`");
        Some(Failure::from(cause).at(&origin, self.now().next_event))
    }

    pub(crate) async fn outcome(&self, actor: &str, limit: Duration) -> Result<Answer, Failure> {
        if !self.recorder.ledger.borrow().is_open(actor) {
            return Err(format!("no step called {actor} has been taken").into());
        }
        let outcome =
            self.until(&["reply", "exit"], limit, || self.recorder.ledger.borrow().outcome(actor)).await;
        let who = if actor.starts_with('#') { "the step" } else { actor };
        outcome.ok_or_else(|| format!("{who} still had no answer at {}", show_duration(self.now().at)).into())
    }

    pub(crate) fn heal(&self) {
        self.heal_messages();
        let _ = self.recorder.rules.release(None, &*self.machine);
        let processes = self.recorder.processes.borrow();
        let frozen: Vec<_> =
            processes.living().filter(|known| known.frozen).map(|known| known.label.id).collect();
        drop(processes);
        for process in frozen {
            let _ = self.machine.signal(process, Signal::Cont);
        }
    }

    /// Ends the faults that fakes were told to have.
    pub(crate) fn heal_fakes(&self) {
        let cue_for = |known: &KnownProcess| {
            let program = self.subject.find_program(known.label.program.as_ref()?)?;
            Some((known.label.id, program.healing_cue.clone()?))
        };
        let cues: Vec<_> = self.recorder.processes.borrow().living().filter_map(cue_for).collect();
        for (fake, cue) in cues {
            self.world.spawn(self.machine.cue(fake, cue));
        }
    }
}
