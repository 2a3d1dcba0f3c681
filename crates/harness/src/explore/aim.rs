//! Where a run really went, so that faults can be put there.

use crate::scenario::run::rules::{Target, parse_ops};
use serde_json::Value;
use sessim_wire::pattern::glob;
use sessim_world::trace::{DRIVER, Event, EventKind, Phase};

/// The repeats of one operation within one step that are aimed at. Polling loops make thousands.
const NTH_MAX: usize = 24;

/// One operation of a run: the `nth` match of a site since a step began.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub step: usize,
    pub nth: usize,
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
pub(super) fn reached(selectors: &[&Value], events: &[Event], last_step: usize) -> Vec<Vec<Reached>> {
    let targets = |selector: &Value| parse_ops(selector.get("before").unwrap_or(&selector["after"]));
    let sites =
        Vec::from_iter(selectors.iter().map(|it| (it["by"].as_str(), targets(it).unwrap_or_default())));
    let (mut found, mut step) = (vec![Vec::<Reached>::new(); sites.len()], 0);
    for event in events {
        match event.kind {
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
                found.extend((nth <= NTH_MAX).then_some(Reached { step, nth }));
            }
        }
    }
    found
}
