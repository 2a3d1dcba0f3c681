//! One seed's scenario: some of the subject's workloads woven together, with faults among them.
//!
//! Each seed leaves whole workloads and kinds of fault out (Groce and others, "Swarm Testing",
//! 2012), since a run that does a little of everything rarely gets deep into anything.

use super::aim;
use crate::subject::{Workload, merge};
use crate::{Plan, Subject};
use serde_json::{Map, Value, json};
use sessim_world::Rng;
use sessim_world::observe::Op;
use sessim_world::trace::Event;
use sessim_world::units::show_duration;

#[derive(Clone, Copy)]
enum Mischief {
    /// One of the site's own actions, such as an I/O error.
    SiteAction,
    CrashAtSite,
    DelayAtSite,
    HoldAtSite,
    PowerLossAtSite,
    Kill,
    Freeze,
    Restart,
    PowerLoss,
    SmallReads,
}

/// Gentler kinds appear twice: a run must get somewhere before a crash is interesting.
const MISCHIEF: &[Mischief] = {
    use Mischief::*;
    &[
        SiteAction,
        SiteAction,
        HoldAtSite,
        HoldAtSite,
        DelayAtSite,
        CrashAtSite,
        PowerLossAtSite,
        Kill,
        Freeze,
        Restart,
        PowerLoss,
        SmallReads,
    ]
};

/// What every subject can be crashed after.
const DURABLE_OPS: &[&str] =
    &["rename", "file-write", "file-sync", "spawn", "signal", "pipe-write", "pty-write"];

/// A seed's scenario, with faults that are not aimed.
pub fn generate(subject: &Subject, seed: u64) -> Value {
    Draft::new(subject, seed).with_blind_faults()
}

/// A seed's scenario before the explorer's own faults are in it.
pub(super) struct Draft<'a> {
    main: &'a str,
    seed: u64,
    /// The sites, the victims and the choices of faults.
    own: Plan,
    given: Value,
    groups: Vec<Vec<Value>>,
    ending: Vec<Value>,
    pid_pool: Option<usize>,
    /// Whether it is to be run without faults first.
    pub is_rehearsed: bool,
}

impl<'a> Draft<'a> {
    pub fn new(subject: &'a Subject, seed: u64) -> Self {
        let mut own = Plan::new(seed, "fault");
        let mut plans = chosen_workloads(subject, seed, own.rng());
        let mut given = json!({});
        for plan in &mut plans {
            merge(&mut given, plan.given.take());
            own.sites.append(&mut plan.sites);
            own.victims.append(&mut plan.victims);
            own.probe.append(&mut plan.probe);
        }
        let steps = Vec::from_iter(plans.iter().flat_map(|plan| plan.groups.iter().flatten()));
        own.victims.extend(super::providers::script(subject, seed, &steps, &mut given));
        let groups = weave(plans.into_iter().map(|plan| plan.groups).collect(), own.rng());
        let mut rng = Rng::new(seed, "shape");
        let ending = ending(subject, std::mem::take(&mut own.probe), &mut rng);
        let pid_pool = rng.one_in(2).then(|| *rng.pick(&[2, 4, 8]));
        let is_rehearsed = !own.sites.is_empty() && !subject.has_guests() && rng.one_in(2);
        Self { main: &subject.main, seed, own, given, groups, ending, pid_pool, is_rehearsed }
    }

    fn document(&self, steps: Vec<Value>) -> Value {
        let mut document = Map::from_iter([
            ("format".into(), 1.into()),
            ("id".into(), super::finding::id(self.seed).into()),
            ("seed".into(), self.seed.into()),
        ]);
        document.extend(self.pid_pool.map(|pool| ("pid-pool".into(), pool.into())));
        document.extend([
            ("best-effort".into(), true.into()),
            ("given".into(), self.given.clone()),
            ("steps".into(), steps.into_iter().chain(self.ending.iter().cloned()).collect()),
        ]);
        document.into()
    }

    pub fn without_faults(&self) -> Value {
        self.document(self.groups.concat())
    }

    pub fn with_blind_faults(mut self) -> Value {
        let mut groups = with_faults(std::mem::take(&mut self.groups), &mut self.own, self.main);
        disturb_machine(&mut groups, &mut Rng::new(self.seed, "machine"));
        self.document(groups.into_iter().flatten().collect())
    }

    /// Puts a few faults at operations that the run without faults reached.
    pub fn with_aimed_faults(mut self, rehearsal: &[Event]) -> Value {
        let steps = Vec::from_iter(std::mem::take(&mut self.groups).into_iter().flatten());
        let (own, given) = (&mut self.own, self.given.as_object().map_or(0, Map::len));
        own.victim(self.main);
        let (mut sites, victims) = (own.sites.clone(), own.victims.clone());
        let declared = sites.len();
        sites.extend(DURABLE_OPS.iter().map(|op| (json!({ "by": self.main, "after": op }), Vec::new())));
        let selectors = Vec::from_iter(sites.iter().map(|(selector, _)| selector));
        let reached = aim::reached(&selectors, rehearsal, given + steps.len());
        let mut before = vec![Vec::new(); steps.len() + 1];
        let bag = own.swarm(MISCHIEF);
        for _ in 0..*own.rng().pick(&[1, 1, 2, 2, 3]) {
            let kind = *own.rng().pick(&bag);
            let is_crash = matches!(kind, Mischief::CrashAtSite | Mischief::PowerLossAtSite);
            let usable = &reached[..if is_crash { sites.len() } else { declared }];
            let Some((chosen, aim::Reached { step, nth, .. })) = aim::choose(usable, own.rng()) else {
                continue;
            };
            let mut site = sites[chosen].clone();
            site.0["nth"] = nth.into();
            let (first, undo) = mischief(kind, own, site, &victims, self.main);
            let place = step.saturating_sub(given);
            before[place].push(first);
            before[steps.len().min(place + own.rng().between(1, 5))].extend(undo);
        }
        before.iter_mut().zip(steps).for_each(|(before, step)| before.push(step));
        self.document(before.into_iter().flatten().collect())
    }
}

/// What follows the workloads' steps: in most seeds, the probe.
fn ending(subject: &Subject, probe: Vec<Value>, rng: &mut Rng) -> Vec<Value> {
    let mut steps = Vec::new();
    if !probe.is_empty() && !rng.one_in(3) {
        steps.extend(["heal".into(), json!({ "wait": show_duration(subject.calm) })]);
        if rng.one_in(2) {
            steps.extend(rng.one_in(3).then(|| "power-loss".into()));
            steps.extend([json!({ "restart": subject.main }), json!({ "wait": "1s" })]);
        }
        steps.extend(probe);
    }
    steps.push("settle".into());
    steps
}

/// In one seed of three, the clock is set, the machine sleeps or is renamed, or strangers run on it.
fn disturb_machine(groups: &mut Vec<Vec<Value>>, rng: &mut Rng) {
    for _ in 0..*rng.pick(&[0, 0, 0, 0, 1, 3]) {
        let step = match rng.below(5) {
            0 | 1 => {
                // A step back that equalled a wait would give two processes one pid and one start time.
                json!({ "clock": { "step": rng.pick(&["-1037ms", "1500ms", "-30037ms", "30s", "-2h", "48h"]) } })
            }
            2 => json!({ "suspend": rng.pick(&["5s", "45m"]) }),
            3 => json!({ "hostname": rng.pick(&["renamed", "local"]) }),
            _ => json!({ "stranger": rng.pick(&["kernel-thread", "other-user"]) }),
        };
        groups.insert(rng.below(groups.len() + 1), vec![step]);
    }
}

/// Inserts fault steps between the groups of steps. They aim at the operations and processes that `own` lists.
pub(super) fn with_faults(mut groups: Vec<Vec<Value>>, own: &mut Plan, main: &str) -> Vec<Vec<Value>> {
    own.victim(main);
    let (sites, victims) = (own.sites.clone(), own.victims.clone());
    let bag = own.swarm(MISCHIEF);
    for _ in 0..*own.rng().pick(&[0, 1, 1, 2, 2, 3, 4, 6]) {
        let kind = *own.rng().pick(&bag);
        let site = any_site(kind, own.rng(), &sites, main);
        let (first, undo) = mischief(kind, own, site, &victims, main);
        let rng = own.rng();
        // A fault at an operation acts later than its step, so it is placed early.
        let is_armed = first.get("fault").or(first.get("hold")).is_some();
        let place =
            rng.below(groups.len() + 1).min(if is_armed { rng.below(groups.len() + 1) } else { usize::MAX });
        groups.insert(place, vec![first]);
        if let Some(undo) = undo {
            groups.insert(rng.between(place + 1, groups.len().min(place + 8)), vec![undo]);
        }
    }
    groups
}

fn chosen_workloads(subject: &Subject, seed: u64, rng: &mut Rng) -> Vec<Plan> {
    let lead = rng.below(subject.workloads.len());
    let odds = *rng.pick(&[None, None, Some(6), Some(3)]);
    let chosen = subject
        .workloads
        .iter()
        .enumerate()
        .filter(|(index, _)| *index == lead || odds.is_some_and(|odds| rng.one_in(odds)));
    let plan = |(_, (name, generate)): (usize, &Workload)| {
        let mut plan = Plan::new(seed, name);
        plan.stock = subject.stock.clone();
        generate(&mut plan);
        plan
    };
    chosen.map(plan).collect()
}

/// Merges lists at random, keeping the order within each.
fn weave<T>(lists: Vec<Vec<T>>, rng: &mut Rng) -> Vec<T> {
    let mut turns: Vec<usize> =
        lists.iter().enumerate().flat_map(|(index, list)| std::iter::repeat_n(index, list.len())).collect();
    for last in (1..turns.len()).rev() {
        turns.swap(last, rng.below(last + 1));
    }
    let mut lists: Vec<_> = lists.into_iter().map(Vec::into_iter).collect();
    turns.into_iter().filter_map(|turn| lists[turn].next()).collect()
}

fn any_site(kind: Mischief, rng: &mut Rng, sites: &[(Value, Vec<Value>)], main: &str) -> (Value, Vec<Value>) {
    let anywhere = (json!({ "by": main, "after": rng.pick(DURABLE_OPS) }), Vec::new());
    let is_crash = matches!(kind, Mischief::CrashAtSite | Mischief::PowerLossAtSite);
    let (mut site, actions) =
        if sites.is_empty() || (is_crash && rng.one_in(3)) { anywhere } else { rng.pick(sites).clone() };
    let nth = *rng.pick(&[1, 1, 1, 2, 2, 3, 4, 5, 7, 11]);
    if nth > 1 && site.get("nth").is_none() {
        site["nth"] = nth.into();
    }
    (site, actions)
}

/// A step that does harm, and perhaps a later one that ends it.
fn mischief(
    kind: Mischief,
    plan: &mut Plan,
    (mut site, actions): (Value, Vec<Value>),
    victims: &[String],
    main: &str,
) -> (Value, Option<Value>) {
    let name = plan.name();
    let rng = plan.rng();
    let victim = rng.pick(victims);
    let can_park = !names_operation(&site["after"], Op::PtyWrite);
    let action = match kind {
        Mischief::Kill => return (json!({ "kill": victim }), None),
        Mischief::Freeze => return (json!({ "freeze": victim }), Some(json!({ "thaw": victim }))),
        Mischief::Restart => return (json!({ "restart": main }), None),
        Mischief::PowerLoss => return ("power-loss".into(), None),
        Mischief::SmallReads => {
            site = json!({ "by": victim, "before": ["pipe-read", "tcp-read"], "times": 300 });
            json!({ "chunk": rng.pick(&[1, 2, 3, 7, 64]) })
        }
        Mischief::HoldAtSite if can_park => {
            site["as"] = name.as_str().into();
            return (json!({ "hold": site }), Some(json!({ "release": name })));
        }
        Mischief::SiteAction if !actions.is_empty() => {
            if rng.one_in(3) {
                site["times"] = (*rng.pick(&[2, 3, 5])).into();
            }
            rng.pick(&actions).clone()
        }
        Mischief::PowerLossAtSite => "power-loss".into(),
        Mischief::CrashAtSite if rng.one_in(2) => json!({ "kill": victim }),
        Mischief::DelayAtSite | Mischief::SiteAction if can_park => {
            json!({ "delay": rng.pick(&["1ms", "50ms", "200ms", "1s", "4s"]) })
        }
        _ => "kill".into(),
    };
    site["do"] = action;
    (json!({ "fault": site }), None)
}

/// Whether a selector's operations, a word, a map or a list of those, include `op`.
fn names_operation(operations: &Value, op: Op) -> bool {
    match operations {
        Value::Array(several) => several.iter().any(|one| names_operation(one, op)),
        one => one == op.name() || one.get(op.name()).is_some(),
    }
}
