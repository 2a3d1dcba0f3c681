//! A reference model of provisioning: which credential a provider starts with.

use super::disk::Disk;
use super::is_runtimes;
use super::login::Login;
use super::runs::{News, Runs};
use super::{Files, Follower, Judging};
use sessim_world::trace::{Event, EventKind};

rules! {
    Model "MODEL-merge" "A provider starts with the sandbox's own credential if the merge rule prefers that, and otherwise with the \
         user's, byte for byte and at mode 0600.";
    CHOSEN "chosen" "A provider starts with the login that the merge rule chooses, at mode 0600.",
}

#[derive(Default)]
pub(super) struct Provisioning {
    disk: Disk,
    runs: Runs<Sides>,
}

/// The two files as the runtime found them.
#[derive(Default)]
struct Sides {
    sandbox: Option<Vec<u8>>,
    local: Option<Vec<u8>>,
    /// The sandbox has served a read for this run.
    has_read: bool,
    /// Something other than the sandbox service wrote the sandbox's file meanwhile.
    disturbed: bool,
}

impl Follower<Files<'_>> for Provisioning {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let changed = self.disk.apply(event).filter(|_| !event.process.runs("sandbox"));
        for run in &mut self.runs.open {
            let is_local = |path: &String| {
                is_runtimes(event) && event.actor.as_ref() == Some(&run.request) && *path == run.local_file()
            };
            match &event.kind {
                EventKind::FileRead { path, text, .. } if is_local(path) => {
                    run.state.local = Some(text.to_vec())
                }
                // The request may have read it before, to finish an earlier run.
                EventKind::FileOpen { path, error: Some(_), .. } if is_local(path) => run.state.local = None,
                _ if changed.is_some() => run.state.disturbed |= changed == Some(run.sandbox_file()),
                _ => {}
            }
        }
        let (run, sides) = match self.runs.follow(cx.at, event) {
            Some((run, News::Call(call))) if call["op"] == "read" => {
                // What the request has read of the user's until now was for an earlier run's copy-back.
                if !std::mem::replace(&mut run.state.has_read, true) {
                    run.state.local = None;
                }
                if run.state.local.is_none() {
                    run.state.sandbox = self.disk.bytes(&run.sandbox_file()).map(<[u8]>::to_vec);
                }
                return Ok(());
            }
            Some((run, News::ProviderStarted)) if !run.state.disturbed && !run.flag("share_login") => {
                (&*run, &run.state)
            }
            _ => return Ok(()),
        };
        let (sandbox, local) = (Login::of(sides.sandbox.as_deref()), Login::of(sides.local.as_deref()));
        let (due, reason) = match sandbox.objection(&local) {
            None => (&sides.sandbox, format!("the sandbox's own, {sandbox}, is newer than the user's")),
            Some(objection) => {
                (&sides.local, format!("the sandbox's own should give way to {local}: {objection}"))
            }
        };
        cx.case(CHOSEN);
        let given = self.disk.files.get(&run.sandbox_file());
        let login = Login::of(given.map(|file| file.bytes.as_slice()));
        match given {
            _ if given.map(|file| &file.bytes) != due.as_ref() => {
                Err(format!("the provider of run {} started with {login}, but {reason}", run.request))
            }
            Some(file) if file.mode != 0o600 => Err(format!(
                "the provider of run {} got its credential at mode {:04o}",
                run.request, file.mode
            )),
            _ => Ok(()),
        }
    }
}
