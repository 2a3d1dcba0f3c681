//! Holds and faults: which operations they wait for, and what they do there.

mod syntax;

pub use syntax::{ACTIONS, Action, Target, operations, parse_ops};

use super::coverage::Sweep;
use super::{Coverage, Failure, Recorder, SweepBranch};
use sessim_wire::pattern::glob;
use sessim_wire::text::Origin;
use sessim_world::observe::{Decision, Machine, Op, Point, Side, Verdict};
use sessim_world::process::Signal;
use sessim_world::trace::{EventKind, Site};
use std::cell::{Cell, RefCell};
use tokio::sync::oneshot;

/// Wakes the scenario when a task starts to wait for its turn under `interleave`, which leaves no event.
pub(super) const TURN_WANTED: &str = "turn-wanted";

pub struct Selector {
    /// Empty means anyone.
    pub actors: Vec<String>,
    pub by: Option<String>,
    pub side: Side,
    pub ops: Vec<Target>,
}

impl Selector {
    /// How many times this operation counts as a match. It may be several, if a write completes several frames.
    fn count(&self, point: &Point<'_>, frames: usize, recorder: &Recorder) -> usize {
        let weight = |target: &Target| match target.op {
            Some(op) => usize::from(op == point.op),
            None if point.op == Op::PipeWrite => frames,
            None => 0,
        };
        let mut fitting = self.ops.iter().filter(|target| {
            weight(target) > 0 && target.glob.as_ref().is_none_or(|pattern| glob(pattern, point.target))
        });
        let is_theirs = || {
            (self.actors.is_empty() || self.actors.iter().any(|actor| Some(actor.as_str()) == point.actor))
                && self.by.as_ref().is_none_or(|by| recorder.answers_to(by, point.process))
        };
        fitting.next().filter(|_| is_theirs()).map_or(0, weight)
    }
}

/// A parked task. Dropping this lets it go on.
struct Parked {
    actor: String,
    sender: oneshot::Sender<()>,
}

pub struct Rule {
    name: Option<String>,
    origin: Origin,
    selector: Selector,
    action: Action,
    /// `None` in a run where an `each` rule only counts.
    nth: Option<usize>,
    times: usize,
    is_swept: bool,
    armed: bool,
    /// Points passed, or for a split, bytes.
    seen: usize,
    fired: usize,
    /// For a swept rule, the operation at which it first acted.
    point: Option<String>,
    parked: Vec<Parked>,
    /// Dropping one cuts its delay short.
    delayed: Vec<oneshot::Sender<()>>,
}

impl Rule {
    /// `nth` is `None` for `each`.
    pub fn new(
        name: Option<String>,
        origin: Origin,
        selector: Selector,
        action: Action,
        nth: Option<usize>,
        times: usize,
    ) -> Self {
        let nth = if let Action::Split(at) = action { at } else { nth };
        Self {
            name,
            origin,
            selector,
            action,
            nth,
            times,
            is_swept: nth.is_none(),
            armed: true,
            seen: 0,
            fired: 0,
            point: None,
            parked: Vec::new(),
            delayed: Vec::new(),
        }
    }

    fn park(&mut self, point: &Point<'_>) -> Decision {
        let (sender, released) = oneshot::channel();
        self.parked.push(Parked { actor: point.actor.unwrap_or_default().to_owned(), sender });
        Decision::Later(Box::pin(async move {
            let _ = released.await;
            Verdict::Proceed
        }))
    }

    /// Counts the point, and says whether the rule acts on it.
    fn is_due(&mut self, point: &Point<'_>, count: usize) -> bool {
        if let Action::Split(_) = self.action {
            self.seen += point.size;
            return point.side == Side::Before && self.nth.is_some_and(|at| self.seen < at)
                || self.fired == 0 && self.nth == Some(self.seen);
        }
        if point.side != self.selector.side {
            return false;
        }
        self.seen += count;
        self.nth.is_some_and(|nth| self.seen >= nth) && self.fired < self.times
    }
}

pub struct Rules {
    branch: SweepBranch,
    rules: RefCell<Vec<Rule>>,
    any_armed: Cell<bool>,
    choices: RefCell<Vec<Vec<String>>>,
}

impl Rules {
    pub(super) fn new(branch: SweepBranch) -> Self {
        Self { branch, rules: RefCell::default(), any_armed: Cell::new(false), choices: RefCell::default() }
    }

    pub fn arm(&self, mut rule: Rule) {
        let mut rules = self.rules.borrow_mut();
        if rule.is_swept {
            let slot = rules.iter().filter(|rule| rule.is_swept).count();
            rule.nth = self.branch.point.filter(|(pinned, _)| *pinned == slot).map(|(_, nth)| nth);
            if let Action::Split(at) = &mut rule.action {
                *at = rule.nth;
            }
        }
        rules.push(rule);
        self.any_armed.set(true);
    }

    pub(super) fn any_armed(&self) -> bool {
        self.any_armed.get()
    }

    /// A swept rule that only counts in this run is taken as reached, so that the steps go on.
    pub fn is_reached(&self, name: &str) -> Result<bool, String> {
        let rules = self.rules.borrow();
        let rule = rules
            .iter()
            .rfind(|rule| rule.name.as_deref() == Some(name))
            .ok_or_else(|| format!("no hold or fault is called {name}"))?;
        Ok(rule.fired > 0 || rule.nth.is_none())
    }

    /// Ends the rules of this name, or all.
    pub fn release(&self, name: Option<&str>, machine: &dyn Machine) -> Result<(), String> {
        name.map(|name| self.is_reached(name)).transpose()?;
        let mut released = Vec::new();
        for rule in
            self.rules.borrow_mut().iter_mut().filter(|rule| name.is_none() || rule.name.as_deref() == name)
        {
            rule.armed = false;
            rule.delayed.clear();
            released.extend(rule.parked.drain(..).map(|parked| (rule.name.clone(), parked)));
        }
        self.any_armed.set(self.rules.borrow().iter().any(|rule| rule.armed));
        for (name, parked) in released {
            machine.emit(EventKind::Release { name: name.unwrap_or(parked.actor) });
        }
        Ok(())
    }

    /// The first rule that should have acted and never did.
    pub(super) fn unused(&self, events: usize) -> Option<Failure> {
        if !self.took_pin() {
            return Some(Failure::from("the run has no such point or order as its variant names"));
        }
        let rules = self.rules.borrow();
        let is_owed = |rule: &&Rule| !rule.is_swept || self.branch.turns.is_empty();
        rules.iter().filter(is_owed).find_map(|rule| rule.unfired(events))
    }

    /// What the sweeps had to vary in this run.
    pub(super) fn coverage(&self, events: usize) -> Coverage {
        let rules = self.rules.borrow();
        let gap = |rule: &Rule, is_empty: bool, message: &str| {
            is_empty.then(|| Failure::from(message).at(&rule.origin, events))
        };
        let swept = || rules.iter().filter(|rule| rule.is_swept);
        // Only the points of a clean run are swept.
        let points =
            swept().enumerate().filter(|_| self.branch == SweepBranch::default()).map(|(slot, rule)| {
                (
                    Sweep::Points(slot),
                    gap(rule, rule.points() == 0, "the sweep covers no point: a clean run passed none"),
                )
            });
        let orders = rules.iter().filter(|rule| rule.action == Action::TakeTurns).map(|rule| {
            let message = "the sweep covers no order: two actors were never ready at once";
            (Sweep::Orders, gap(rule, self.choices.borrow().is_empty(), message))
        });
        Coverage {
            sweeps: points.chain(orders).collect(),
            missed_point: swept().find_map(|rule| rule.unfired(events)),
            point: swept().find_map(|rule| rule.point.clone()),
        }
    }

    fn took_pin(&self) -> bool {
        let sweeps = self.rules.borrow().iter().filter(|rule| rule.is_swept).count();
        let choices = self.choices.borrow();
        let taken = choices.iter().map(|choice| &choice[0]).take(self.branch.turns.len());
        self.branch.point.is_none_or(|(slot, _)| slot < sweeps) && taken.eq(&self.branch.turns)
    }

    pub(super) fn sweep_results(&self) -> (Vec<usize>, Vec<Vec<String>>) {
        (
            self.rules.take().iter().filter(|rule| rule.is_swept).map(Rule::points).collect(),
            self.choices.take(),
        )
    }

    /// The actors that wait their turn, in order of name.
    pub(super) fn waiting_turns(&self) -> Vec<String> {
        let rules = self.rules.borrow();
        let parked =
            rules.iter().filter(|rule| rule.action == Action::TakeTurns).flat_map(|rule| &rule.parked);
        let mut actors: Vec<String> =
            parked.filter(|parked| !parked.sender.is_closed()).map(|parked| parked.actor.clone()).collect();
        actors.sort();
        actors.dedup();
        actors
    }

    /// Lets one of the waiting actors perform one operation.
    pub(super) fn give_turn(&self) {
        let mut waiting = self.waiting_turns();
        if waiting.len() > 1 {
            let pinned = self.branch.turns.get(self.choices.borrow().len());
            let chosen = waiting.iter().position(|actor| Some(actor) == pinned).unwrap_or(0);
            waiting[..=chosen].rotate_right(1);
            self.choices.borrow_mut().push(waiting.clone());
        }
        for rule in self.rules.borrow_mut().iter_mut().filter(|rule| rule.action == Action::TakeTurns) {
            rule.parked.retain(|parked| !parked.sender.is_closed());
            if let Some(place) = rule.parked.iter().position(|parked| Some(&parked.actor) == waiting.first())
            {
                rule.parked.remove(place);
            }
        }
    }

    /// Every rule counts the point, and the first that is due acts on it.
    pub(super) fn decide(
        &self,
        point: &Point<'_>,
        frames: usize,
        recorder: &Recorder,
        machine: &dyn Machine,
    ) -> Decision {
        let mut rules = self.rules.borrow_mut();
        let mut due: Option<&mut Rule> = None;
        for rule in rules.iter_mut().filter(|rule| rule.armed) {
            let count = rule.selector.count(point, frames, recorder);
            if count > 0 && rule.is_due(point, count) && due.is_none() {
                due = Some(rule);
            }
        }
        let Some(rule) = due else { return Decision::Now(Verdict::Proceed) };
        if let (Action::Split(Some(at)), Side::Before) = (&rule.action, point.side) {
            return Decision::Now(Verdict::AtMost(at - rule.seen));
        }
        rule.fired += 1;
        if rule.is_swept && rule.point.is_none() {
            rule.point = Some(describe(point));
        }
        let decision = match rule.action {
            Action::Hold | Action::Stall | Action::TakeTurns => rule.park(point),
            Action::Error(_, verdict) => Decision::Now(verdict),
            Action::Chunk(size) => Decision::Now(Verdict::AtMost(size)),
            Action::Delay(duration) => {
                let (world, (sender, released)) = (machine.world(), oneshot::channel());
                rule.delayed.push(sender);
                // What follows a write is not awaited until the pipe's next use.
                let began = world.now();
                Decision::Later(Box::pin(async move {
                    let _ = world.timeout(duration.saturating_sub(world.now() - began), released).await;
                    Verdict::Proceed
                }))
            }
            _ => Decision::Now(Verdict::Proceed),
        };
        let (action, name, is_repeat) =
            (rule.action.clone(), rule.name.clone().unwrap_or_default(), rule.fired > 1);
        drop(rules);
        let site = || Site::new(&point.process.name, point.target);
        match action {
            Action::TakeTurns => recorder.wake(TURN_WANTED),
            Action::Chunk(_) if is_repeat => {}
            Action::Hold => machine.emit(EventKind::Hold { name, point: describe(point), site: site() }),
            _ => {
                machine.emit(EventKind::Fault {
                    action: action.describe(),
                    point: describe(point),
                    kind: action.kind(),
                    site: site(),
                });
                strike(&action, point, recorder, machine);
            }
        }
        decision
    }
}

impl Rule {
    fn unfired(&self, events: usize) -> Option<Failure> {
        let what = match self.action {
            _ if self.nth.is_none() || self.fired > 0 => return None,
            Action::TakeTurns => return None,
            Action::Hold => "the hold was never reached",
            _ => "the fault never fired",
        };
        Some(Failure::from(format!("{what} ({} matching operations)", self.seen)).at(&self.origin, events))
    }

    /// A stream of n bytes can be split in n - 1 places.
    fn points(&self) -> usize {
        self.seen.saturating_sub(usize::from(matches!(self.action, Action::Split(_))))
    }
}

fn describe(point: &Point<'_>) -> String {
    let side = if point.side == Side::Before { "before" } else { "after" };
    format!("{} {side} {} {}", point.process.name, point.op.name(), point.target).trim_end().to_owned()
}

/// A victim that has gone already needs no help, so failures here are not reported.
fn strike(action: &Action, point: &Point<'_>, recorder: &Recorder, machine: &dyn Machine) {
    let (victim, signal) = match action {
        Action::Kill(victim) => (victim, Signal::Kill),
        Action::Freeze(victim) => (victim, Signal::Stop),
        Action::PowerLoss => return drop(machine.power_loss()),
        _ => return,
    };
    if let Some(victim) = victim.as_ref().map_or(Some(point.process.id), |name| recorder.resolve(name, false))
    {
        let _ = machine.signal(victim, signal);
    }
}
