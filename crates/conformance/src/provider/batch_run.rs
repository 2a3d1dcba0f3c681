//! One sandbox, one setup, and as many checks as that launch of the provider lasts for.

use super::catalog::Catalog;
use super::protocol::Protocol;
use super::schema::Schemas;
use crate::options::Options;
use crate::profile::Profile;
use crate::suite::Findings;
use sessim_harness::extend::{EventPattern, Failure, Outcome, Scenario, Stage, Step, Verdict, event_pattern};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sessim_fakes::model::Server;
use sessim_world::trace::{Event, EventKind};

use super::context::{CheckContext, PROVIDER};
use super::monitor::Monitor;
use super::pace::{Allowance, Pace};
use super::{exchange, failed_start, opencode, own_schema};
use crate::launch::end_descendants;
use crate::sandbox::Sandbox;

const FLOOD_POLL: Duration = Duration::from_millis(50);
/// How far past its deadline a step may run, so that it can say for itself what it missed.
const OVERTIME: Duration = Duration::from_secs(3);

/// How a check came by its verdict.
#[derive(PartialEq, Eq)]
pub(super) enum Judged {
    OnFreshLaunch,
    /// Earlier checks had used the launch.
    OnSharedLaunch,
    /// It watches every trace, and saw its event in another check's.
    ByWatching,
}

/// What all the batches of one command have in common.
pub(super) struct Common {
    pub protocol: Protocol,
    pub catalog: Catalog,
    pub profile: Profile,
    pub options: Options,
    pub schemas: Rc<RefCell<Schemas>>,
}

pub(super) struct BatchRun<'a> {
    pub common: &'a Common,
    pub command: &'a [String],
    pub facts: &'a Value,
    pub report: &'a mut dyn FnMut(Findings, Judged),
}

impl BatchRun<'_> {
    /// Takes checks from the front of `queue`, which all have the same setup. It takes at least one, unless this is
    /// the launch after which the provider is asked for its own schema.
    pub fn run(mut self, queue: &mut VecDeque<&Scenario>) -> io::Result<()> {
        let result = Stage::on_os(self.common.catalog.subject.clone(), async |stage| {
            let context = self.prepare(&stage).await?;
            self.take_checks(&stage, &context, queue).await;
            context.streams.take();
            Ok(())
        });
        end_descendants();
        result
    }

    async fn prepare(&self, stage: &Stage) -> io::Result<Rc<CheckContext>> {
        let (Common { profile, options, schemas, .. }, protocol) = (self.common, self.common.protocol);
        let model = Server::start(&stage.world, Default::default(), 0).await?;
        let mut sandbox =
            Sandbox::within(stage.machine.root(), profile, &options.conditions.env, Some(&model.url()))?;
        if protocol == Protocol::Opencode2 {
            sandbox.env.entry(opencode::PASSWORD.0.into()).or_insert(opencode::PASSWORD.1.into());
        }
        let calls = sandbox.expand_value(&profile.calls.clone().into())?;
        let variables = json!({
            "workspace": sandbox.workspace, "home": sandbox.home, "sessim": crate::own_command::executable(stage.machine.root())?,
            "permission": sandbox.expand_value(&profile.permission)?, "sign_in": profile.sign_in,
            "calls": calls,
            "asks_model": self.facts["asks_model"] != false,
        });
        stage.save(variables.as_object().cloned().unwrap_or_default());
        let monitor = Monitor::new(protocol, schemas.clone(), model.address().to_string());
        let pace = serde_json::from_value(self.facts["pace"].clone()).ok();
        let context = Rc::new(CheckContext {
            protocol,
            command: self.command.to_vec(),
            sandbox,
            model,
            monitor: RefCell::new(monitor),
            schemas: schemas.clone(),
            shell: calls.get("shell").cloned(),
            deadline: Cell::new(stage.world.now()),
            allowance: Allowance::new(options.conditions.timeout, profile.start_timeout, pace),
            url: RefCell::default(),
            streams: RefCell::default(),
        });
        stage.set_dialect(context.clone());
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
        let gave_schema = self.ask_for_schema(stage, context).await;
        if gave_schema != Some(true) {
            self.watch(stage, 0, "the setup", std::slice::from_ref(&first.id));
        }
        if gave_schema.is_some() {
            return;
        }
        if let Err(failure) = prepared {
            // The plain exchange answers for its setup. Other checks never reached what they test.
            let is_judged = failure.verdict == Verdict::Skip || self.facts.is_null();
            let verdict = if is_judged { failure.verdict } else { Verdict::Inconclusive };
            let failure =
                Failure::from(format!("the setup did not finish: {}", failure.message)).judged(verdict);
            // Another launch would most likely go the same way, and cost as much again.
            for check in queue.drain(..) {
                let findings = self.findings(stage, context, &check.id, Err(failure.clone()), began);
                (self.report)(findings, Judged::OnFreshLaunch);
            }
            return;
        }
        let (bookmark, streams) =
            (stage.bookmark(), Vec::from_iter(context.streams.borrow().keys().cloned()));
        let mut how = Judged::OnFreshLaunch;
        let mut taken = Vec::new();
        while let Some(check) = queue.pop_front() {
            taken.push(check.id.clone());
            let mut result = Ok(());
            for variant in &check.variants {
                stage.return_to(&bookmark);
                context.streams.borrow_mut().retain(|name, _| streams.contains(name));
                context.monitor.borrow_mut().begin_check();
                context.model.cue(&json!({ "turns": [] })).ok();
                result = self.take(stage, context, variant.steps.iter().filter(|step| !step.muted)).await;
                let gave_schema = self.ask_for_schema(stage, context).await;
                if gave_schema != Some(true) {
                    self.watch(stage, bookmark.events, &check.id, &taken);
                }
                if gave_schema.is_some() {
                    return queue.push_front(check);
                }
                if result.is_err() {
                    break;
                }
            }
            let mut findings = self.findings(stage, context, &check.id, result, began);
            // What earlier checks left in the provider may be to blame for trouble.
            if how == Judged::OnSharedLaunch
                && !matches!(findings.outcome.verdict, Verdict::Pass | Verdict::Skip)
            {
                findings.is_provisional = true;
                findings.outcome.launched_with = taken[..taken.len() - 1].to_vec();
            }
            (self.report)(findings, how);
            (how, began) = (Judged::OnSharedLaunch, Instant::now());
            if stage.find_process(PROVIDER, true).is_none()
                || context.monitor.borrow().intake.flood().is_some()
            {
                return;
            }
        }
    }

    /// Once our schema has found a flaw in Codex, asks it for its own, which ends the launch. Says whether it
    /// gave one, if it was asked.
    async fn ask_for_schema(&self, stage: &Rc<Stage>, context: &CheckContext) -> Option<bool> {
        let is_flaw = |event: &Event| matches!(&event.kind, EventKind::Note { name, data } if name == "violation" && data["rule"] == "schema");
        if self.common.protocol != Protocol::Codex
            || !stage.events().iter().any(is_flaw)
            || std::mem::replace(&mut context.schemas.borrow_mut().has_asked, true)
        {
            return None;
        }
        let bookmark = stage.bookmark();
        let own =
            own_schema::of_codex(stage, context, context.allowance.check + context.allowance.launch).await;
        stage.return_to(&bookmark);
        Some(own.map(|own| context.schemas.replace(own)).is_some())
    }

    /// Takes steps within one check's time.
    async fn take(
        &self,
        stage: &Rc<Stage>,
        context: &CheckContext,
        steps: impl Iterator<Item = &Step>,
    ) -> Result<(), Failure> {
        context.deadline.set(stage.world.now() + context.allowance.check);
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
        if result.is_err() && stage.find_process(PROVIDER, true).is_none() {
            // A provider's last words can be read after its exit is seen.
            stage.settle().await;
        }
        flood().map_or(result, Err)
    }

    /// Reports each check whose `everywhere` matches an event from `first` on. The checks `taken` led to it.
    fn watch(&mut self, stage: &Stage, first: usize, during: &str, taken: &[String]) {
        for check in &self.common.catalog.checks {
            let Some(Ok(pattern)) = check.everywhere.as_ref().map(EventPattern::new) else { continue };
            let Some((index, event)) = stage.find(&[pattern], &mut { first }, |_| true) else { continue };
            let fields = event_pattern::fields(&event);
            let problem = fields["problem"]
                .as_str()
                .map_or_else(|| sessim_wire::text::brief(&fields, 300), str::to_owned);
            let mut findings =
                Findings::new(&check.id, Verdict::Fail, format!("{problem} (during {during})"));
            findings.outcome.exchange = exchange::quote(self.common.protocol, &stage.events()[..=index]);
            findings.outcome.launched_with = taken.iter().filter(|id| **id != check.id).cloned().collect();
            (self.report)(findings, Judged::ByWatching);
        }
    }

    fn findings(
        &self,
        stage: &Stage,
        context: &CheckContext,
        id: &str,
        result: Result<(), Failure>,
        began: Instant,
    ) -> Findings {
        let events = stage.events();
        let mut outcome = match &result {
            Ok(()) => Outcome::new(id, Verdict::Pass, ""),
            Err(failure) => Outcome::new(id, failure.verdict, failure.message.clone()),
        };
        outcome.wall_ms = began.elapsed().as_secs_f64() * 1000.0;
        outcome.exchange = exchange::quote(self.common.protocol, &events);
        let asked = events.iter().any(|event| event_pattern::kind_of(event) == "model.request");

        let never_spoke = self.facts.is_null()
            && stage.find_process(PROVIDER, true).is_none()
            && !context.monitor.borrow().has_spoken;
        let (protocol, command) = (self.common.protocol, self.command.join(" "));
        let reason = || {
            let early_exit =
                || failed_start::early_exit(protocol, &command, &events).unwrap_or(outcome.message.clone());
            failed_start::grpc(protocol, &command, &events).or_else(|| never_spoke.then(early_exit))
        };
        let reason = match protocol {
            Protocol::Opencode if context.monitor.borrow().is_other_version => {
                Some(opencode::IS_VERSION_2.into())
            }
            Protocol::Opencode2 if context.monitor.borrow().is_other_version => {
                Some(opencode::IS_VERSION_1.into())
            }
            _ => result.is_err().then(reason).flatten(),
        };
        let cannot_start = reason.is_some();
        outcome.message = reason.unwrap_or(outcome.message);
        if self.facts.is_null() && result.is_err() && !cannot_start {
            Self::advise(&mut outcome, stage, context);
        }
        if self.facts.is_null() && !asked {
            outcome.notes.extend(failed_start::unserved_request(&events));
        }
        let facts = json!({ "asks_model": asked, "pace": Pace::of(&events) });
        Findings { outcome, facts, cannot_start, is_provisional: false }
    }

    /// Says what to try about a plain exchange that did not pass, and takes back a verdict that the setup may explain.
    fn advise(outcome: &mut Outcome, stage: &Stage, context: &CheckContext) {
        let (monitor, events) = (context.monitor.borrow(), stage.events());
        let is_out_of_time = stage.world.now() >= context.deadline.get();
        let excuse = match monitor.is_other_version {
            true => Some("it speaks another version of ACP, and these checks are for version 1".to_owned()),
            false => failed_start::not_set_up(context.protocol, &events, is_out_of_time),
        };
        if let Some(excuse) = excuse.filter(|_| monitor.intake.flood().is_none()) {
            (outcome.verdict, outcome.message) = (Verdict::Inconclusive, excuse);
        }
        outcome.details.push(("to try".to_owned(), failed_start::ADVICE.to_owned()));
    }
}
