//! INV-2: the user's credential only moves forward, a whole file at a time.

use super::disk::{Disk, is_credential};
use super::is_runtimes;
use super::login::Login;
use sessim_harness::{Checker, Invariant};
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) fn invariant() -> Invariant {
    Invariant::safety::<OnlyForward>(
        "INV-2",
        "Whatever the runtime writes and wherever it crashes, the user's credential is a whole file that the user \
         or a sandbox made. The runtime replaces it only with a strictly later one of the same account, at mode 0600.",
    )
}

/// A path, and the request that read it.
type Reading = (String, Option<Arc<str>>);

#[derive(Default)]
struct OnlyForward {
    disk: Disk,
    /// Every credential that another process than the runtime has written.
    produced: BTreeSet<Vec<u8>>,
    /// What a request last read of a file, and whether the user has changed it since it was opened.
    /// The user takes no lock, so nothing can close the gap between that and the rename.
    seen: BTreeMap<Reading, (Vec<u8>, bool)>,
}

impl Checker for OnlyForward {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        let mut old = None;
        match &event.kind {
            EventKind::FileOpen { path, mode: None, .. } if is_credential(path) && is_runtimes(event) => {
                self.seen.insert((path.clone(), event.actor.clone()), (Vec::new(), false));
            }
            EventKind::FileRead { path, text, error: None } if is_credential(path) && is_runtimes(event) => {
                self.seen.entry((path.clone(), event.actor.clone())).or_default().0 = text.to_vec();
            }
            EventKind::Rename { to, .. } if is_credential(to) => {
                let seen =
                    self.seen.get(&(to.clone(), event.actor.clone())).filter(|(_, overtaken)| *overtaken);
                old = Some(Login::of(seen.map(|(bytes, _)| bytes.as_slice()).or(self.disk.bytes(to))));
            }
            _ => {}
        }
        let Some(path) = self.disk.apply(event).filter(|path| is_credential(path)) else { return Ok(()) };
        let new = self.disk.files.get(&path);
        let is_whole = new.is_some_and(|file| self.produced.contains(&file.bytes));
        if let EventKind::Disk { .. } = event.kind {
            let size = new.map_or(0, |file| file.bytes.len());
            return is_whole
                .then_some(())
                .ok_or(format!("a power loss left {path} torn: {size} bytes that nobody wrote"));
        }
        if !is_runtimes(event) {
            self.produced.extend(new.map(|file| file.bytes.clone()));
            self.seen.iter_mut().filter(|((read, _), _)| *read == path).for_each(|(_, seen)| seen.1 = true);
            return Ok(());
        }
        let (Some(old), Some(file)) = (old, new) else {
            return Err(format!(
                "the runtime changed {path} in place ({}), so a crash now would leave the user without its login",
                event.kind.name()
            ));
        };
        let login = Login::of(Some(&file.bytes));
        match login.objection(&old) {
            _ if !is_whole => {
                Err(format!("the runtime put bytes in {path} that neither the user nor a sandbox made"))
            }
            Some(objection) => {
                Err(format!("the runtime replaced {old} in {path} with {login}, though {objection}"))
            }
            None if file.mode != 0o600 => {
                Err(format!("the runtime left {path} at mode {:04o}, not 0600", file.mode))
            }
            None => Ok(()),
        }
    }
}
