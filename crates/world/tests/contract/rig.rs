//! Runs a case on either world, and gives it the trace.

use crate::probe::{self, ProbeOrder};
use libtest_mimic::Trial;
use serde_json::Value;
use sessim_world::observe::{Decision, Machine, Observer, Point, Verdict};
use sessim_world::process::{Child, Command, ExitStatus, ProcessId};
use sessim_world::trace::{Event, EventKind};
use sessim_world::{LocalFuture, World, os, sim};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

/// Only a case that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Worlds {
    Both,
    Sim,
    Os,
}

pub struct Case {
    pub name: String,
    pub worlds: Worlds,
    pub body: fn(Rig) -> LocalFuture<()>,
}

/// Defines `cases()` from the names of `async fn(Rig)`s.
macro_rules! cases {
    ($($worlds:ident: $($case:ident),+;)+) => {
        pub fn cases() -> Vec<$crate::rig::Case> {
            vec![$($($crate::rig::Case {
                name: format!("{}::{}", module_path!().trim_start_matches("contract::"), stringify!($case)),
                worlds: $crate::rig::Worlds::$worlds,
                body: |rig| Box::pin($case(rig)),
            }),+),+]
        }
    };
}
pub(crate) use cases;

type Rule = Rc<dyn Fn(&Point<'_>) -> Option<Decision>>;

#[derive(Default)]
struct Recorder {
    events: RefCell<Vec<Event>>,
    rule: RefCell<Option<Rule>>,
}

impl Observer for Recorder {
    fn event(&self, event: Event) {
        self.events.borrow_mut().push(event);
    }

    fn decide(&self, point: &Point<'_>) -> Decision {
        let rule = self.rule.borrow().clone();
        rule.and_then(|rule| rule(point)).unwrap_or(Decision::Now(Verdict::Proceed))
    }
}

#[derive(Clone)]
pub struct Rig {
    pub machine: Rc<dyn Machine>,
    pub world: World,
    recorder: Rc<Recorder>,
}

pub fn simulate<T: 'static>(seed: u64, body: impl FnOnce(Rig) -> LocalFuture<T> + 'static) -> T {
    let recorder = Rc::new(Recorder::default());
    let config = sim::Config::new(seed, probe::programs().into());
    sim::run(config, recorder.clone(), |machine| drive(machine, recorder, body))
        .unwrap_or_else(|abort| panic!("seed {seed}: {abort}"))
}

pub fn supervise<T>(body: impl FnOnce(Rig) -> LocalFuture<T>) -> T {
    let (root, recorder) = (tempfile::tempdir().unwrap(), Rc::new(Recorder::default()));
    let interpreter = std::env::current_exe().unwrap();
    os::supervise(None, root.path(), &interpreter, recorder.clone(), |machine| drive(machine, recorder, body))
        .unwrap()
}

/// Gives what was refused.
pub fn confine(body: impl FnOnce(Rig) -> LocalFuture<()>) -> Vec<String> {
    let (root, recorder) = (tempfile::tempdir().unwrap(), Rc::new(Recorder::default()));
    let (interpreter, (tell, told)) = (std::env::current_exe().unwrap(), std::sync::mpsc::channel());
    let terms = os::Confinement::new(Vec::new(), move |cause| tell.send(cause).unwrap());
    let observer = recorder.clone();
    os::supervise(Some(terms), root.path(), &interpreter, observer, |machine| drive(machine, recorder, body))
        .unwrap();
    told.try_iter().collect()
}

/// A test that needs Linux.
pub fn os_trial(name: &str, body: fn()) -> Trial {
    let run = move || {
        body();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(!cfg!(target_os = "linux"))
}

async fn drive<T>(
    machine: Rc<dyn Machine>,
    recorder: Rc<Recorder>,
    body: impl FnOnce(Rig) -> LocalFuture<T>,
) -> T {
    let rig = Rig { world: machine.world(), machine, recorder };
    rig.world.fs().make_dir("bin").await.unwrap();
    rig.install("probe", &["probe"]);
    let value = rig.world.timeout(PATIENCE, body(rig.clone())).await.expect("the case hangs");
    rig.recorder.rule.take();
    let events = rig.events();
    assert!(events.is_sorted_by_key(|event| event.at), "time runs backwards in the trace");
    for (index, exit) in events.iter().enumerate().filter(|(_, e)| matches!(e.kind, EventKind::Exit { .. })) {
        let later = events[index + 1..].iter().find(|event| event.process.id == exit.process.id);
        assert_eq!(later, None, "an event follows its process's exit");
    }
    value
}

impl Rig {
    pub fn install(&self, name: &str, argv: &[&str]) {
        let argv: Vec<_> = argv.iter().map(ToString::to_string).collect();
        self.machine
            .install(&self.machine.root().join("bin").join(name), &self.machine.launcher(&argv))
            .unwrap();
    }

    pub async fn start(&self, command: Command) -> Child {
        command.spawn(&self.world).await.unwrap()
    }

    /// A probe with all three streams piped.
    pub async fn probe(&self) -> (Child, ProcessId) {
        let child = self.start(Command::new("probe").piped()).await;
        let id = child.process.id();
        (child, id)
    }

    /// The order is on its way before the future is polled.
    pub fn try_tell(&self, probe: ProcessId, order: ProbeOrder) -> LocalFuture<Result<Value, String>> {
        self.machine.cue(probe, serde_json::to_value(order).unwrap())
    }

    pub async fn tell(&self, probe: ProcessId, order: ProbeOrder) -> Value {
        self.try_tell(probe, order).await.unwrap()
    }

    /// Has a probe start another, which inherits its streams.
    pub async fn child_of(&self, probe: ProcessId, grouping: probe::Grouping) -> ProcessId {
        serde_json::from_value(self.tell(probe, ProbeOrder::Spawn(grouping)).await).unwrap()
    }

    pub fn decide(&self, rule: impl Fn(&Point<'_>) -> Option<Decision> + 'static) {
        self.recorder.rule.replace(Some(Rc::new(rule)));
    }

    pub fn events(&self) -> Vec<Event> {
        self.recorder.events.borrow().clone()
    }

    /// The names of a process's events so far.
    pub fn story(&self, of: ProcessId) -> Vec<&'static str> {
        self.events().iter().filter(|event| event.process.id == of).map(|event| event.kind.name()).collect()
    }

    pub async fn until<T>(&self, mut found: impl AsyncFnMut() -> Option<T>) -> T {
        loop {
            match found().await {
                Some(value) => return value,
                None => self.world.sleep(Duration::from_millis(2)).await,
            }
        }
    }

    /// Waits for a process's exit to be in the trace, and describes it.
    pub async fn exit_of(&self, id: ProcessId) -> String {
        let status = |event: Event| match event.kind {
            EventKind::Exit { status } if event.process.id == id => Some(status),
            _ => None,
        };
        let status: ExitStatus = self.until(async || self.events().into_iter().find_map(status)).await;
        status.to_string()
    }

    pub async fn is_alive(&self, id: ProcessId) -> bool {
        self.world.process(id.pid).await.unwrap().is_some_and(|info| info.id == id)
    }
}
