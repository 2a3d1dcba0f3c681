//! One sandbox, one setup, and as many checks as that launch of the provider lasts for.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sessim_fakes::model::Server;
use sessim_world::observe::Machine;
use sessim_world::sim::FIXED_SEED;

use super::context::{CheckContext, PROVIDER};
use super::monitor::Monitor;
use super::{Checks, exchange, failed_start};
use crate::launch::end_descendants;
use crate::sandbox::Sandbox;
use crate::suite::Outcome;
use sessim_harness::extend::Scenario;
use sessim_harness::extend::Step;
use sessim_harness::extend::{EventPattern, event_pattern};
use sessim_harness::extend::{Failure, Recorder, Setup, Stage, SweepBranch, Target, Verdict};

const FLOOD_POLL: Duration = Duration::from_millis(50);
/// How far past its deadline a step may run, so that it can say for itself what it missed.
const OVERTIME: Duration = Duration::from_secs(3);

/// What a batch run reports.
pub(super) enum Reported {
    /// A check's own outcome, and whether earlier checks had used the launch.
    Own { outcome: Outcome, shared: bool },
    /// The failure of a check that watches every trace.
    Watched(Outcome),
}

pub(super) struct BatchRun<'a> {
    pub checks: &'a Checks,
    pub command: &'a [String],
    pub facts: &'a Value,
    pub report: &'a mut dyn FnMut(Reported),
}

impl BatchRun<'_> {
    /// Takes at least one check from the front of `queue`. They all have the same setup.
    pub fn run(mut self, queue: &mut VecDeque<&Scenario>) -> io::Result<()> {
        let interpreter = std::env::current_exe()?;
        let target = Target::Os { interpreter: interpreter.clone(), limits: Default::default() };
        let setup = Setup { subject: self.checks.catalog.subject.clone(), target, defects: Vec::new() };
        let (recorder, root) = (Rc::new(Recorder::new(&setup, SweepBranch::default())), tempfile::tempdir()?);
        let drive = async |machine: Rc<dyn Machine>| {
            let stage = Stage::new(setup.subject.clone(), machine, recorder.clone(), FIXED_SEED, false);
            let context = self.prepare(&stage).await?;
            self.take_checks(&stage, &context, queue).await;
            context.streams.take();
            Ok(())
        };
        let result = sessim_world::os::supervise(root.path(), &interpreter, recorder.clone(), drive);
        recorder.detach();
        end_descendants();
        result?
    }

    async fn prepare(&self, stage: &Stage) -> io::Result<Rc<CheckContext>> {
        let Checks { protocol, profile, options, schemas, .. } = self.checks;
        let model = Server::start(&stage.world, Default::default(), 0).await?;
        let sandbox = Sandbox::within(stage.machine.root(), profile, &options.env, Some(&model.url()))?;
        let variables = json!({
            "workspace": sandbox.workspace, "home": sandbox.home, "sessim": std::env::current_exe()?,
            "permission": sandbox.expand_value(&profile.permission), "sign_in": profile.sign_in,
            "asks_model": self.facts["asks_model"] != false,
        });
        stage.save(variables.as_object().cloned().unwrap_or_default());
        let monitor = Monitor::new(*protocol, schemas.clone(), model.address().to_string());
        let context = Rc::new(CheckContext {
            protocol: *protocol,
            command: self.command.to_vec(),
            sandbox,
            model,
            monitor: RefCell::new(monitor),
            deadline: Cell::new(stage.world.now()),
            start_timeout: profile.start_timeout.unwrap_or_default(),
            url: RefCell::default(),
            streams: RefCell::default(),
        });
        stage.recorder.dialect.replace(Some(context.clone()));
        Ok(context)
    }

    async fn take_checks(
        &mut self,
        stage: &Rc<Stage>,
        context: &CheckContext,
        queue: &mut VecDeque<&Scenario>,
    ) {
        let mut began = Instant::now();
        let Some(first) = queue.front() else { return };
        let prepared =
            self.take(stage, context, first.variants[0].steps.iter().filter(|step| step.muted)).await;
        self.watch(stage, 0, "the setup");
        if let Err(failure) = prepared {
            // The plain exchange answers for its setup. Other checks never reached what they test.
            let is_judged = failure.verdict == Verdict::Skip || self.facts.is_null();
            let verdict = if is_judged { failure.verdict } else { Verdict::Inconclusive };
            let failure =
                Failure::from(format!("the setup did not finish: {}", failure.message)).judged(verdict);
            // Another launch would most likely go the same way, and cost as much again.
            for check in queue.drain(..) {
                let outcome = self.outcome(stage, context, &check.id, Err(failure.clone()), began);
                (self.report)(Reported::Own { outcome, shared: false });
            }
            return;
        }
        let (bookmark, streams) =
            (stage.bookmark(), Vec::from_iter(context.streams.borrow().keys().cloned()));
        let mut shared = false;
        while let Some(check) = queue.pop_front() {
            let mut result = Ok(());
            for variant in &check.variants {
                stage.return_to(&bookmark);
                context.streams.borrow_mut().retain(|name, _| streams.contains(name));
                context.monitor.borrow_mut().begin_check();
                context.model.cue(&json!({ "turns": [] })).ok();
                result = self.take(stage, context, variant.steps.iter().filter(|step| !step.muted)).await;
                self.watch(stage, bookmark.events, &check.id);
                if result.is_err() {
                    break;
                }
            }
            let outcome = self.outcome(stage, context, &check.id, result, began);
            (self.report)(Reported::Own { outcome, shared });
            (shared, began) = (true, Instant::now());
            if stage.recorder.resolve(PROVIDER, true).is_none()
                || context.monitor.borrow().intake.flood().is_some()
            {
                return;
            }
        }
    }

    /// Takes steps within one check's time.
    async fn take(
        &self,
        stage: &Rc<Stage>,
        context: &CheckContext,
        steps: impl Iterator<Item = &Step>,
    ) -> Result<(), Failure> {
        context.deadline.set(stage.world.now() + self.checks.options.timeout);
        let steps = async {
            for step in steps {
                context.set_patience(stage);
                stage.take(step).await?;
            }
            Ok(())
        };
        let flood = || context.monitor.borrow().intake.flood().map(Failure::from);
        let limits = async {
            while stage.world.now() < context.deadline.get() + OVERTIME && flood().is_none() {
                stage.world.sleep(FLOOD_POLL).await;
            }
            Err("the check ran out of time".into())
        };
        let result = tokio::select! { biased; result = steps => result, result = limits => result };
        if result.is_err() && stage.recorder.resolve(PROVIDER, true).is_none() {
            // A provider's last words can be read after its exit is seen.
            stage.settle().await;
        }
        flood().map_or(result, Err)
    }

    /// Reports each check whose `everywhere` matches an event from `first` on.
    fn watch(&mut self, stage: &Stage, first: usize, during: &str) {
        for check in &self.checks.catalog.checks {
            let Some(Ok(pattern)) = check.everywhere.as_ref().map(EventPattern::new) else { continue };
            let Some((index, event)) = stage.find(&[pattern], &mut { first }, |_| true) else { continue };
            let fields = event_pattern::fields(&event);
            let problem = fields["problem"]
                .as_str()
                .map_or_else(|| sessim_wire::text::brief(&fields, 300), str::to_owned);
            let mut outcome = Outcome::new(&check.id, Verdict::Fail, format!("{problem} (during {during})"));
            outcome.exchange =
                exchange::quote(self.checks.protocol, &stage.recorder.events.borrow()[..=index]);
            (self.report)(Reported::Watched(outcome));
        }
    }

    fn outcome(
        &self,
        stage: &Stage,
        context: &CheckContext,
        id: &str,
        result: Result<(), Failure>,
        began: Instant,
    ) -> Outcome {
        let events = stage.recorder.events.borrow();
        let mut outcome = match &result {
            Ok(()) => Outcome::new(id, Verdict::Pass, ""),
            Err(failure) => Outcome::new(id, failure.verdict, failure.message.clone()),
        };
        outcome.wall_ms = began.elapsed().as_secs_f64() * 1000.0;
        if outcome.verdict != Verdict::Skip {
            outcome.exchange = exchange::quote(self.checks.protocol, &events);
        }
        let asked = events.iter().any(|event| event_pattern::kind_of(event) == "model.request");
        outcome.facts = json!({ "asks_model": asked });
        let never_spoke = self.facts.is_null()
            && stage.recorder.resolve(PROVIDER, true).is_none()
            && !context.monitor.borrow().has_spoken;
        let (protocol, command) = (self.checks.protocol, self.command.join(" "));
        let reason = || {
            let early_exit =
                || failed_start::early_exit(protocol, &command, &events).unwrap_or(outcome.message.clone());
            failed_start::grpc(protocol, &command, &events).or_else(|| never_spoke.then(early_exit))
        };
        if let Some(reason) = result.is_err().then(reason).flatten() {
            (outcome.cannot_start, outcome.message) = (true, reason);
        }
        outcome
    }
}
