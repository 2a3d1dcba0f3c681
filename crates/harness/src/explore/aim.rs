//! Where a run really went, so that faults can be put there.

use crate::scenario::run::rules::{Target, parse_ops};
use serde_json::Value;
use sessim_wire::pattern::glob;
use sessim_world::Rng;
use sessim_world::trace::{DRIVER, Event, EventKind, Phase};
use std::collections::BTreeSet;

/// The repeats of one operation within one step that are aimed at. Polling loops make thousands.
const NTH_MAX: usize = 24;
/// For how many events a mark counts as just reached.
const MARK_REACH: usize = 40;

/// One operation of a run: the `nth` match of a site since a step began.
#[derive(Clone, Copy)]
pub(super) struct Reached<'a> {
    pub step: usize,
    pub nth: usize,
    /// The rare situation that its process had just been in.
    pub mark: Option<&'a str>,
}

/// The operation that an event shows, and its target, as a rule would name them.
fn operation(event: &Event) -> Option<(&'static str, &str)> {
    use EventKind::*;
    let target = match &event.kind {
        Exchange { to, .. } => return Some(("rename", to)),
        Spawn { child, .. } => &child.name,
        Frame { frame } => &frame.pipe.name,
        PipeRead { pipe, .. } | PipeWrite { pipe, .. } => &pipe.name,
        PtyWrite { pty, .. } => &**pty,
        Signal { signal, .. } => signal.name(),
        Rename { to: path, .. }
        | FileOpen { path, .. }
        | FileRead { path, .. }
        | FileWrite { path, .. }
        | FileSync { path, .. }
        | Remove { path, .. }
        | Link { path, .. }
        | MakeDir { path, .. }
        | ListDir { path, .. }
        | Stat { path, .. }
        | SetMode { path, .. } => path,
        ProcessRead { .. } | ProcessEnv { .. } | ProcessList { .. } => "",
        TcpConnect { .. } | TcpRead { .. } | TcpWrite { .. } => "",
        _ => return None,
    };
    Some((event.kind.name(), target))
}

/// For each of the selectors, what it would have matched in the steps before `last_step`.
pub(super) fn reached<'a>(
    selectors: &[&Value],
    events: &'a [Event],
    last_step: usize,
) -> Vec<Vec<Reached<'a>>> {
    let targets = |selector: &Value| parse_ops(selector.get("before").unwrap_or(&selector["after"]));
    let sites =
        Vec::from_iter(selectors.iter().map(|it| (it["by"].as_str(), targets(it).unwrap_or_default())));
    let (mut found, mut step) = (vec![Vec::<Reached>::new(); sites.len()], 0);
    let mut marked = None;
    for (at, event) in events.iter().enumerate() {
        match event.kind {
            EventKind::Mark { ref name } => marked = Some((at, event.process.id, name.as_str())),
            EventKind::Step { number } if number < last_step => step = number,
            EventKind::Step { .. } | EventKind::Phase { phase: Phase::Calm } => break,
            _ => {}
        }
        let Some((name, target)) = operation(event).filter(|_| event.process.name != DRIVER) else {
            continue;
        };
        let fits = |wanted: &Target| {
            wanted.op.map_or("frame", |op| op.name()) == name
                && wanted.glob.as_ref().is_none_or(|pattern| glob(pattern, target))
        };
        for ((by, wanted), found) in sites.iter().zip(&mut found) {
            if by.is_none_or(|by| by == event.process.name) && wanted.iter().any(fits) {
                let nth = found.last().filter(|last| last.step == step).map_or(1, |last| last.nth + 1);
                let mark =
                    marked.filter(|(since, by, _)| at - since <= MARK_REACH && *by == event.process.id);
                found.extend((nth <= NTH_MAX).then_some(Reached {
                    step,
                    nth,
                    mark: mark.map(|(.., name)| name),
                }));
            }
        }
    }
    found
}

/// One of the operations of these sites, with its site. Half of the time it follows a mark, each of those being as
/// likely as any other. Otherwise each site is, however often it was passed.
pub(super) fn choose<'a>(sites: &[Vec<Reached<'a>>], rng: &mut Rng) -> Option<(usize, Reached<'a>)> {
    let marks = Vec::from_iter(BTreeSet::from_iter(sites.iter().flatten().filter_map(|it| it.mark)));
    let mark = (!marks.is_empty() && rng.one_in(2)).then(|| *rng.pick(&marks));
    let fitting = |all: &Vec<Reached<'a>>| {
        Vec::from_iter(all.iter().filter(|it| mark.is_none() || it.mark == mark).copied())
    };
    let usable = Vec::from_iter(sites.iter().map(fitting).enumerate().filter(|(_, all)| !all.is_empty()));
    let (site, operations) = usable.get(rng.below(usable.len().max(1)))?;
    Some((*site, *rng.pick(operations)))
}
