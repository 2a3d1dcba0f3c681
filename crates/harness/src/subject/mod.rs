//! What is under test: its programs, requests, invariants, planted defects and workloads.

mod declarations;
mod merge;
mod plan;
mod program;
mod provider;
mod requests;
pub(crate) mod stock;
mod stock_calls;

pub(crate) use declarations::Declarations;
pub use merge::merge;
pub use plan::Plan;
pub use program::{Framing, Program, guest_program};
pub use provider::Provider;
pub use sessim_wire::form::Form;
pub use stock::Prompt;

use crate::audit::Audit;
use crate::error::Error;
use crate::invariant::Invariant;
use crate::messages;
use program::Substitute;
use serde_json::Value;
use sessim_wire::text::nearest;
use sessim_world::Main;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// A generator of steps, with its name.
pub type Workload = (String, fn(&mut Plan));

/// A name with a line that explains it.
#[derive(Clone)]
pub struct Entry {
    pub(crate) id: String,
    pub(crate) summary: String,
}

impl Entry {
    fn new(id: &str, summary: &str) -> Self {
        Self { id: id.to_owned(), summary: summary.to_owned() }
    }
}

#[derive(Clone)]
pub struct Defect {
    pub(crate) entry: Entry,
    /// The ids of the scenarios that must fail and of the invariants that must fire.
    pub(crate) caught_by: Vec<String>,
}

/// A program under test, with all that the harness needs to know about it.
///
/// Its main program speaks JSON lines on stdio. It gets requests `{"id", "method", "params"}` and
/// replies `{"id", "result"}` or `{"id", "error"}`. It may send callbacks, which are requests of
/// its own, and notices, which have no id. It exits when its stdin closes. If the scenario gives
/// settings, the variable `SESSIM_SETTINGS` names a JSON file that holds them.
#[derive(Clone)]
#[must_use]
pub struct Subject {
    pub(crate) main: String,
    pub(crate) programs: Vec<Program>,
    pub(crate) entry_points: Arc<BTreeMap<String, Main>>,
    pub(crate) requests: Vec<Entry>,
    pub(crate) notes: Vec<Entry>,
    pub(crate) invariants: Vec<Invariant>,
    pub(crate) auditors: Vec<fn(&Audit<'_>)>,
    pub(crate) defects: Vec<Defect>,
    pub(crate) marks: Vec<Entry>,
    pub(crate) workloads: Vec<Workload>,
    pub(crate) scenarios: Vec<(String, &'static str)>,
    pub(crate) declared: Declarations,
    pub(crate) stock: Arc<stock::Stock>,
    pub(crate) calm: Duration,
    pub(crate) timeout_of: fn(&str, &Value, &Value) -> Duration,
}

impl Subject {
    /// A subject whose requests go to `main`.
    pub fn new(main: Program) -> Self {
        let subject = Self {
            main: main.name.clone(),
            programs: Vec::new(),
            entry_points: Arc::new([(messages::SLEEPER.to_owned(), messages::sleeper())].into()),
            requests: Vec::new(),
            notes: Vec::new(),
            invariants: Vec::new(),
            auditors: Vec::new(),
            defects: Vec::new(),
            marks: Vec::new(),
            workloads: Vec::new(),
            scenarios: Vec::new(),
            declared: Declarations::default(),
            stock: Arc::default(),
            calm: Duration::from_secs(40),
            timeout_of: |_, _, _| Duration::ZERO,
        };
        subject.program(main).program(Program::new("puppet", sessim_fakes::puppet::main).scripted())
    }

    /// Adds a program that the subject or a scenario may start: a helper of its own, or a fake.
    pub fn program(mut self, program: Program) -> Self {
        Arc::make_mut(&mut self.entry_points)
            .insert(program.name.clone(), messages::with_rules(program.main.clone(), program.framing));
        self.programs.retain(|other| other.name != program.name);
        self.programs.push(program);
        self
    }

    /// Adds a request, which scenarios can then use as a step.
    pub fn request(mut self, method: &str, summary: &str) -> Self {
        self.requests.retain(|other| other.id != method);
        self.requests.push(Entry::new(method, summary));
        self
    }

    /// Declares a name that a fake passes to `World::note`, so that scenarios can expect it.
    pub fn note(mut self, name: &str, summary: &str) -> Self {
        self.notes.push(Entry::new(name, summary));
        self
    }

    /// Adds a rule that every run must keep.
    pub fn invariant(mut self, invariant: Invariant) -> Self {
        self.invariants.push(invariant);
        self
    }

    /// Adds a function that gets each run's whole trace, and judges the rules of [`Invariant::of_rules`]. Unlike
    /// checkers, its rules can share one reading of the trace, look ahead in it, and count their cases.
    pub fn auditor(mut self, auditor: fn(&Audit<'_>)) -> Self {
        self.auditors.push(auditor);
        self
    }

    /// The rules that the auditors find broken in `events`, each with the event and the complaint. With it a
    /// test can show that a rule fails.
    pub fn broken_rules(&self, events: &[sessim_world::trace::Event]) -> Vec<(&'static str, usize, String)> {
        let audit = Audit::new(events, Vec::new());
        self.auditors.iter().for_each(|auditor| auditor(&audit));
        audit.complaints()
    }

    /// The name and statement of each rule that the auditors judge.
    pub fn rules(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.invariants.iter().flat_map(|invariant| invariant.rules.iter().copied())
    }

    /// Declares a planted defect, with the ids of the scenarios and invariants that must catch it.
    pub fn defect(mut self, id: &str, summary: &str, caught_by: &[&str]) -> Self {
        let caught_by = caught_by.iter().map(|id| (*id).to_owned()).collect();
        self.defects.push(Defect { entry: Entry::new(id, summary), caught_by });
        self
    }

    /// Declares a name that a program passes to `World::mark`. Exploration should reach it sometimes.
    pub fn mark(mut self, name: &str, summary: &str) -> Self {
        self.marks.push(Entry::new(name, summary));
        self
    }

    /// Adds a generator of steps for exploration. Each seed runs some of the workloads together.
    pub fn workload(mut self, name: &str, generate: fn(&mut Plan)) -> Self {
        self.workloads.push((name.to_owned(), generate));
        self
    }

    /// Adds scenarios, as paths and texts, that `run` uses when it is given no path.
    pub fn scenarios(mut self, files: impl IntoIterator<Item = (String, &'static str)>) -> Self {
        self.scenarios.extend(files);
        self
    }

    /// Sets how much simulated time passes after the last reply, before liveness is judged. It
    /// should exceed the subject's longest chain of background timeouts. The default is 40 s.
    pub fn calm(mut self, calm: Duration) -> Self {
        self.calm = calm;
        self
    }

    /// Says how long a request may rightly take, given its method, its parameters and the settings.
    /// A request that is still open after the last step gets this long, and 130 s more, before liveness is judged.
    pub fn request_timeouts(mut self, timeout_of: fn(&str, &Value, &Value) -> Duration) -> Self {
        self.timeout_of = timeout_of;
        self
    }

    pub(crate) fn find_program(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }

    pub(crate) fn has_guests(&self) -> bool {
        self.programs.iter().any(|program| program.is_guest)
    }

    /// The keys under which fakes set part of the scene.
    pub(crate) fn fixture_keys(&self) -> impl Iterator<Item = &str> {
        self.programs.iter().flat_map(|program| &program.fixtures).map(|(key, _)| key.as_str())
    }
}

/// The entry point of the program called `name`.
pub fn entry_point(subject: &Subject, name: &str) -> Option<Main> {
    subject.entry_points.get(name).cloned()
}

/// The name of the program that requests go to.
pub fn main_program(subject: &Subject) -> &str {
    &subject.main
}

/// Where to put a third party's program that is to run in the place of the fake for the provider `name`.
pub fn provider_slot<'a>(subject: &'a mut Subject, name: &str) -> Result<&'a mut Option<Substitute>, String> {
    let hint = nearest(name, subject.programs.iter().filter_map(|program| program.provider.as_deref()));
    let program = subject.programs.iter_mut().find(|program| program.provider.as_deref() == Some(name));
    Ok(&mut program.ok_or_else(|| format!("there is no provider `{name}`{hint}"))?.substitute)
}

/// Drops all workloads but these. With no name it keeps all.
pub fn keep_workloads(subject: &mut Subject, names: &[String]) -> Result<Vec<String>, Error> {
    subject.send_requests_if_idle();
    let known = || subject.workloads.iter().map(|(name, _)| name.as_str());
    if let Some(name) = names.iter().find(|name| !known().any(|known| known == *name)) {
        return Err(Error::BadInput(format!("there is no workload `{name}`{}", nearest(name, known()))));
    }
    subject.workloads.retain(|(name, _)| names.is_empty() || names.contains(name));
    if subject.workloads.is_empty() {
        return Err(Error::CannotRun(
            "this subject has nothing to explore with; see Subject::prompt, Subject::sample and Subject::workload".to_owned(),
        ));
    }
    Ok(subject.workloads.iter().map(|(name, _)| name.clone()).collect())
}
