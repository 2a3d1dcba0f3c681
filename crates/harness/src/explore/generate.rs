//! One seed's scenario: some of the subject's workloads woven together, with faults among them.
//!
//! Each seed leaves whole workloads and kinds of fault out (Groce and others, "Swarm Testing",
//! 2012), since a run that does a little of everything rarely gets deep into anything.

use crate::subject::{Workload, merge};
use crate::{Plan, Subject};
use serde_json::{Map, Value, json};
use sessim_world::Rng;
use sessim_world::observe::Op;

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

pub fn generate(subject: &Subject, seed: u64) -> Value {
    let mut own = Plan::new(seed, "fault");
    let mut plans = chosen_workloads(subject, seed, own.rng());
    let mut given = json!({});
    for plan in &mut plans {
        merge(&mut given, plan.given.take());
        own.sites.append(&mut plan.sites);
        own.victims.append(&mut plan.victims);
    }
    let steps = Vec::from_iter(plans.iter().flat_map(|plan| plan.groups.iter().flatten()));
    own.victims.extend(super::providers::script(subject, seed, &steps, &mut given));
    let groups = weave(plans.into_iter().map(|plan| plan.groups).collect(), own.rng());
    let mut groups = with_faults(groups, &mut own, &subject.main);
    disturb_machine(&mut groups, &mut Rng::new(seed, "machine"));
    let mut document = Map::from_iter([
        ("format".into(), 1.into()),
        ("id".into(), super::finding::id(seed).into()),
        ("seed".into(), seed.into()),
    ]);
    if own.rng().one_in(2) {
        document.insert("pid-pool".into(), (*own.rng().pick(&[2, 4, 8])).into());
    }
    groups.push(vec!["settle".into()]);
    document.extend([
        ("best-effort".into(), true.into()),
        ("given".into(), given),
        ("steps".into(), groups.into_iter().flatten().collect()),
    ]);
    document.into()
}

/// In one seed of three, the clock is set, the machine sleeps or is renamed, or strangers run on it.
fn disturb_machine(groups: &mut Vec<Vec<Value>>, rng: &mut Rng) {
    for _ in 0..*rng.pick(&[0, 0, 0, 0, 1, 3]) {
        let step = match rng.below(5) {
            0 | 1 => {
                json!({ "clock": { "step": rng.pick(&["-1s", "1500ms", "-30s", "30s", "-2h", "48h"]) } })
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
        let (first, undo) = mischief(kind, own, &sites, &victims, main);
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

/// A step that does harm, and perhaps a later one that ends it.
fn mischief(
    kind: Mischief,
    plan: &mut Plan,
    sites: &[(Value, Vec<Value>)],
    victims: &[String],
    main: &str,
) -> (Value, Option<Value>) {
    let name = plan.name();
    let rng = plan.rng();
    let victim = rng.pick(victims);
    let anywhere = (json!({ "by": main, "after": rng.pick(DURABLE_OPS) }), Vec::new());
    let is_crash = matches!(kind, Mischief::CrashAtSite | Mischief::PowerLossAtSite);
    let (mut site, actions) =
        if sites.is_empty() || (is_crash && rng.one_in(3)) { anywhere } else { rng.pick(sites).clone() };
    let nth = *rng.pick(&[1, 1, 1, 2, 2, 3, 4, 5, 7, 11]);
    if nth > 1 && site.get("nth").is_none() {
        site["nth"] = nth.into();
    }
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
