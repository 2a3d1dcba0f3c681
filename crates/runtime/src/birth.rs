//! When and where a process started, in terms that outlast a change of the clock or of the host name.

use serde::{Deserialize, Serialize};
use sessim_world::Boot;
use sessim_world::process::ProcessId;

use crate::store::digest_key;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Birth {
    boot: String,
    /// A digest, since the machine's own id is to be kept private.
    machine: Option<String>,
    /// From the boot to the process's start.
    after_ms: u64,
}

#[derive(PartialEq)]
pub(crate) enum Origin {
    ThisBoot,
    /// No process outlives its boot.
    EarlierBoot,
    OtherMachine,
}

fn machine_of(boot: &Boot) -> Option<String> {
    boot.machine.as_ref().map(|id| digest_key("sessim-lease", id))
}

impl Birth {
    pub(crate) fn of(process: ProcessId, boot: &Boot) -> Self {
        Self {
            boot: boot.id.clone(),
            machine: machine_of(boot),
            after_ms: process.started.saturating_sub(boot.at),
        }
    }

    /// Where a machine has no id, the store stands for it: it is on one machine's disk.
    pub(crate) fn origin(&self, now: &Boot) -> Origin {
        match (&self.machine, machine_of(now)) {
            _ if self.boot == now.id => Origin::ThisBoot,
            (Some(then), Some(now)) if *then != now => Origin::OtherMachine,
            _ => Origin::EarlierBoot,
        }
    }

    /// The start time that this runtime reads for the process, if it is of this boot.
    pub(crate) fn started(&self, now: &Boot) -> Option<u64> {
        (self.boot == now.id).then(|| now.at.saturating_add(self.after_ms))
    }
}
