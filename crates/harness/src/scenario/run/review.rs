//! Shows a finished trace to the subject's checkers, and gathers its marks.
//!
//! Each checker reads a long stretch of events at a time, which is several times quicker than handing
//! each event to all the checkers in turn.

use super::record::Violation;
use super::{Setup, Target};
use crate::audit::{Audit, invariant_of};
use crate::invariant::{Invariant, Kind};
use crate::report::Judged;
use sessim_world::trace::{Event, EventKind, FaultKind};
use std::collections::{BTreeMap, BTreeSet};

/// How many events stay in the processor's cache from one checker to the next.
const STRETCH: usize = 1024;

#[derive(Default)]
pub(super) struct Review {
    /// In the order that they fired.
    pub violations: Vec<Violation>,
    pub unchecked: Vec<String>,
    pub marks: BTreeSet<String>,
    pub judged: BTreeMap<String, Judged>,
}

pub(super) fn review(setup: &Setup, events: &[Event]) -> Review {
    let (mut review, mut third_parties, mut faulted) = (Review::default(), Vec::new(), Vec::new());
    for (index, event) in events.iter().enumerate() {
        match &event.kind {
            EventKind::Mark { name } if !review.marks.contains(name) => _ = review.marks.insert(name.clone()),
            EventKind::Spawn { child, .. } if child.program.is_none() => {
                third_parties.push((index, &child.name))
            }
            EventKind::Fault { kind: FaultKind::Message, .. } => {
                faulted.extend(event.process.program.iter().map(|program| (index, program)))
            }
            _ => {}
        }
    }
    let start = |invariant: &Invariant| {
        // A third party's program gives none of the events that the checker rests on.
        let blinded = third_parties.iter().find(|(_, name)| invariant.needs.contains(name));
        let is_trusted = |name: &String| *name == setup.subject.main || invariant.trusts.contains(name);
        let blinded = blinded.into_iter().chain(faulted.iter().find(|(_, name)| is_trusted(name))).min();
        let seen = if applies(invariant, &setup.target) { blinded.map(|(index, _)| *index) } else { Some(0) };
        ((invariant.start)(), seen, None)
    };
    let mut readings: Vec<_> = setup.subject.invariants.iter().map(start).collect();
    for from in (0..events.len()).step_by(STRETCH) {
        for (read, seen, broken) in readings.iter_mut().filter(|(.., broken)| broken.is_none()) {
            let to = seen.unwrap_or(events.len()).clamp(from, from + STRETCH);
            *broken = read(&events[from..to]).map(|(index, message)| (from + index, message));
        }
    }
    let limits = setup.subject.invariants.iter().zip(&readings);
    let audit = Audit::new(
        events,
        limits.filter_map(|(it, (_, seen, _))| Some((it.id.as_str(), (*seen)?))).collect(),
    );
    setup.subject.auditors.iter().for_each(|auditor| auditor(&audit));
    review.judged.extend(audit.counts());
    for (rule, event, message) in audit.complaints() {
        let id = invariant_of(rule).to_owned();
        if review.violations.iter().all(|violation| violation.id != id) {
            review.violations.push(Violation { id, rule: Some(rule), message, event });
        }
    }
    for (invariant, (_, seen, broken)) in setup.subject.invariants.iter().zip(readings) {
        match broken {
            Some((event, message)) => {
                review.violations.push(Violation { id: invariant.id.clone(), rule: None, message, event })
            }
            None if review.violations.iter().any(|violation| violation.id == invariant.id) => {}
            None => review.unchecked.extend(seen.map(|_| invariant.id.clone())),
        }
    }
    review_by_stock(setup, events, &mut review);
    review.violations.sort_by_key(|violation| violation.event);
    review
}

fn review_by_stock(setup: &Setup, events: &[Event], review: &mut Review) {
    if !matches!(setup.target, Target::Sim) {
        let inexact = setup.subject.stock.in_force().filter(|(_, kind, _)| *kind != Kind::Safety);
        return review.unchecked.extend(inexact.map(|(name, ..)| name));
    }
    let ruling = crate::stock::judge(&setup.subject, events);
    review.judged.extend(ruling.counts);
    let complaints = ruling.complaints.into_iter();
    review.violations.extend(complaints.map(|(id, (event, message))| Violation {
        id,
        rule: None,
        message,
        event,
    }));
}

fn applies(invariant: &Invariant, target: &Target) -> bool {
    matches!(target, Target::Sim) || invariant.kind == Kind::Safety
}
