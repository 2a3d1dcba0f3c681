//! INV-11: a copy-back that succeeded has left the newest credential on the user's machine, and nothing else.

use super::disk::{Disk, is_credential};
use super::is_runtimes;
use super::lock::may_be_locked_out;
use super::login::Login;
use super::runs::{News, Runs};
use super::{Files, Follower, Judging};
use crate::invariants::view::RUNS;
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeMap;

rules! {
    Liveness "INV-11" "After copy-backs that succeeded, the user has the newest credential that the merge rule allows, also after \
         a power loss, and no lock or temporary file of theirs remains.";
    NEWEST "newest" "The user has the newest login that the merge rule allows.",
    TIDY "tidy" "A copy-back that succeeded leaves no lock or draft.",
}

#[derive(Default)]
pub(super) struct NewestWins {
    disk: Disk,
    runs: Runs<Offer>,
    /// The offers of runs that succeeded, as the request and the sandbox's login. They are kept by the user's
    /// file, so that one parse of it serves them all.
    settled: BTreeMap<String, Vec<(String, Login)>>,
}

#[derive(Default)]
struct Offer {
    /// What the sandbox held when its provider stopped, unless either side was rewritten since.
    login: Option<Login>,
    /// Whether the sandbox answered a call with an error.
    is_refused: bool,
}

impl Follower<Files<'_>> for NewestWins {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let changed = self.disk.apply(event).filter(|path| is_credential(path));
        if let Some(path) = &changed
            && !is_runtimes(event)
            && !matches!(event.kind, EventKind::Disk { .. })
        {
            // The user may log out, or go back to an older login.
            self.settled.remove(path);
            for run in &mut self.runs.open {
                if self.disk.resolve(&run.local_file()) == path || run.sandbox_file() == *path {
                    run.state.login = None;
                }
            }
        }
        match self.runs.follow(cx.at, event) {
            Some((run, News::ProviderStopped)) if !run.flag("share_login") => {
                run.state.login = Some(Login::of(self.disk.bytes(&run.sandbox_file())));
            }
            Some((run, News::Call(call))) => {
                run.state.is_refused |= !call["error"].is_null();
                return Ok(());
            }
            Some((run, News::Replied { result: Some(result), .. })) if !run.flag("share_login") => {
                // A provider's failure is reported in place of its copy-back's.
                let may_have_failed = || {
                    let call = cx.view.calls.iter().find(|call| call.asked == run.asked);
                    run.state.is_refused
                        || cx.view.is_hindered(RUNS, "", run.asked, cx.at)
                        || call.is_some_and(|call| may_be_locked_out(cx.view, cx.seen, call))
                };
                if result["status"] != "succeeded" && may_have_failed() {
                    cx.view.excuse(TIDY);
                    return Ok(());
                }
                cx.case(TIDY);
                let is_litter =
                    |path: &str, actor: Option<&str>| !is_credential(path) && actor == Some(&run.request);
                if let Some((path, _)) =
                    self.disk.files.iter().find(|(path, file)| is_litter(path, file.actor.as_deref()))
                {
                    return Err(format!(
                        "the copy-back of run {} succeeded, but left {path} behind",
                        run.request
                    ));
                }
                if let Some(login) = run.state.login.take() {
                    let local = self.disk.resolve(&run.local_file()).to_owned();
                    // Another user's login was refused for good, even if the file later names no user.
                    if login.has_owner_of(&Login::of(self.disk.bytes(&local))) {
                        self.settled.entry(local).or_default().push((run.request.to_string(), login));
                    }
                }
            }
            _ if changed.is_some() => {}
            _ => return Ok(()),
        }
        self.settled.iter().try_for_each(|(local, offers)| {
            cx.case(NEWEST);
            let held = Login::of(self.disk.bytes(local));
            match offers.iter().find(|(_, offered)| offered.objection(&held).is_none()) {
                None => Ok(()),
                Some((request, offered)) => Err(format!(
                    "run {request} ended with {offered} in its sandbox, but {local} holds {held}, whose refresh token is spent"
                )),
            }
        })
    }
}
