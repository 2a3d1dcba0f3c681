//! INV-2: the user's credential only moves forward, a whole file at a time.

use super::disk::{Disk, is_credential};
use super::is_runtimes;
use super::login::Login;
use super::{Files, Follower, Judging};
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Safety "INV-2" "Whatever the runtime writes and wherever it crashes, the user's credential is a whole file that the user \
         or a sandbox made. The runtime replaces it only with a strictly later one of the same account and user, at mode \
         0600. If the user writes the file at that very moment, theirs is put back.";
    WHOLE "whole" "The user's login is always a whole file that the user or a sandbox made.",
    FORWARD "forward" "The runtime replaces it only with a later one of the same user, and keeps one that the user has just written.",
}

/// A path, and the request that read it.
type Reading = (String, Option<Arc<str>>);

#[derive(Default)]
pub(super) struct OnlyForward {
    disk: Disk,
    /// Every credential that another process than the runtime has written.
    produced: BTreeSet<Vec<u8>>,
    /// For each file that a request has opened, whether the user has changed it since. The user may take no lock.
    overtaken: BTreeMap<Reading, bool>,
    /// By the name that they were moved to: logins of the user's that an exchange displaced, and that
    /// must go back, with the path that they came from.
    displaced: BTreeMap<String, String>,
    /// The contents of all such logins so far, and the names at which a power loss has left one again.
    once_displaced: BTreeSet<Vec<u8>>,
    displaced_again: BTreeSet<String>,
}

impl Follower<Files<'_>> for OnlyForward {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let mut old = None;
        match &event.kind {
            EventKind::FileOpen { path, mode: None, .. } if is_credential(path) && is_runtimes(event) => {
                self.overtaken.insert((path.clone(), event.actor.clone()), false);
            }
            EventKind::Exchange { from, to, error: None } if is_credential(to) => {
                let (new, held) = (Login::of(self.disk.bytes(from)), Login::of(self.disk.bytes(to)));
                let is_overtaken =
                    self.overtaken.get_mut(&(to.clone(), event.actor.clone())).is_some_and(std::mem::take);
                let is_put_back = self.displaced_again.remove(from) | self.displaced.remove(from).is_some();
                // The user may have written the same login twice.
                let is_same = is_overtaken && self.disk.bytes(from) == self.disk.bytes(to);
                if is_overtaken && !is_same && (is_put_back || new.objection(&held).is_some()) {
                    self.displaced.insert(from.clone(), to.clone());
                    self.once_displaced.extend(self.disk.bytes(to).map(<[u8]>::to_vec));
                }
                if is_same || is_put_back || self.displaced.contains_key(from) {
                    self.disk.apply(event);
                    return Ok(());
                }
                old = Some(held);
            }
            EventKind::Rename { to, .. } if is_credential(to) => old = Some(Login::of(self.disk.bytes(to))),
            EventKind::Remove { path, error: None } if is_runtimes(event) => {
                self.displaced_again.remove(path);
                if let Some(home) = self.displaced.remove(path) {
                    cx.case(FORWARD);
                    return Err(format!(
                        "the runtime deleted the login that the user had just written to {home}"
                    ));
                }
            }
            EventKind::Disk { path, text, .. } => {
                self.displaced.retain(|_, home| home != path);
                if text.as_ref().is_some_and(|text| self.once_displaced.contains(&text.to_vec())) {
                    self.displaced_again.insert(path.clone());
                }
            }
            _ => {}
        }
        let Some(path) = self.disk.apply(event).filter(|path| is_credential(path)) else { return Ok(()) };
        let new = self.disk.files.get(&path);
        cx.case(WHOLE);
        let is_whole = new.is_some_and(|file| self.produced.contains(&file.bytes));
        if let EventKind::Disk { .. } = event.kind {
            let size = new.map_or(0, |file| file.bytes.len());
            return is_whole
                .then_some(())
                .ok_or(format!("a power loss left {path} torn: {size} bytes that nobody wrote"));
        }
        if !is_runtimes(event) {
            self.produced.extend(new.map(|file| file.bytes.clone()));
            self.overtaken
                .iter_mut()
                .filter(|((read, _), _)| *read == path)
                .for_each(|(_, seen)| *seen = true);
            // The user's later word stands.
            self.displaced.retain(|_, home| *home != path);
            return Ok(());
        }
        let (Some(old), Some(file)) = (old, new) else {
            return Err(format!(
                "the runtime changed {path} in place ({}), so a crash now would leave the user without its login",
                event.kind.name()
            ));
        };
        let login = Login::of(Some(&file.bytes));
        if is_whole {
            cx.case(FORWARD);
        }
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
