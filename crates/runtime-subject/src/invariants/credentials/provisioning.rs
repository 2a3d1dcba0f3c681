//! A reference model of provisioning: which credential a provider starts with.

use super::disk::Disk;
use super::is_runtimes;
use super::login::Login;
use super::runs::{News, Runs};
use sessim_harness::{Checker, Invariant};
use sessim_world::trace::{Event, EventKind};

pub(crate) fn invariant() -> Invariant {
    Invariant::model::<Provisioning>(
        "MODEL-merge",
        "A provider starts with the sandbox's own credential if the merge rule prefers that, and otherwise with the \
         host's, byte for byte and at mode 0600.",
    )
}

#[derive(Default)]
struct Provisioning {
    disk: Disk,
    runs: Runs<Sides>,
}

/// The two files as the runtime found them.
#[derive(Default)]
struct Sides {
    sandbox: Option<Vec<u8>>,
    host: Option<Vec<u8>>,
    /// Something other than the sandbox service wrote the sandbox's file meanwhile.
    disturbed: bool,
}

impl Checker for Provisioning {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        let changed = self.disk.apply(event).filter(|_| !event.process.runs("sandbox"));
        for run in &mut self.runs.open {
            let is_hosts = |path: &String| {
                is_runtimes(event) && event.actor.as_ref() == Some(&run.request) && *path == run.host_file()
            };
            match &event.kind {
                EventKind::FileRead { path, text, .. } if is_hosts(path) => {
                    run.state.host = Some(text.to_vec())
                }
                // The request may have read it before, to finish an earlier run.
                EventKind::FileOpen { path, error: Some(_), .. } if is_hosts(path) => run.state.host = None,
                _ if changed.is_some() => run.state.disturbed |= changed == Some(run.sandbox_file()),
                _ => {}
            }
        }
        let (run, sides) = match self.runs.follow(event) {
            Some((run, News::Call(call))) if call["op"] == "read" && run.state.host.is_none() => {
                run.state.sandbox = self.disk.bytes(&run.sandbox_file()).map(<[u8]>::to_vec);
                return Ok(());
            }
            Some((run, News::ProviderStarted)) if !run.state.disturbed && !run.flag("share_login") => {
                (&*run, &run.state)
            }
            _ => return Ok(()),
        };
        let (sandbox, host) = (Login::of(sides.sandbox.as_deref()), Login::of(sides.host.as_deref()));
        let (due, reason) = match sandbox.objection(&host) {
            None => (&sides.sandbox, format!("the sandbox's own, {sandbox}, is newer than the host's")),
            Some(objection) => {
                (&sides.host, format!("the sandbox's own should give way to {host}: {objection}"))
            }
        };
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
