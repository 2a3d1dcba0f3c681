//! What all runs of one command share.

use crate::Subject;
use sessim_wire::text::nearest;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Where a run happens.
#[derive(Clone, Debug)]
pub enum Target {
    Sim,
    /// Real processes, whose launchers are run by this binary.
    Os {
        interpreter: PathBuf,
        limits: OsLimits,
    },
}

#[derive(Clone)]
pub struct Setup {
    pub subject: Arc<Subject>,
    pub target: Target,
    pub defects: Vec<String>,
}

impl Setup {
    /// Refuses a defect that the subject does not have.
    pub fn new(subject: Arc<Subject>, target: Target, defects: Vec<String>) -> Result<Self, String> {
        let known = || subject.defects.iter().map(|defect| defect.entry.id.as_str());
        if let Some(id) = defects.iter().find(|id| !known().any(|known| known == *id)) {
            return Err(format!("there is no defect `{id}`{}", nearest(id, known())));
        }
        Ok(Self { subject, target, defects })
    }
}

/// The limits that the command line puts on runs on the OS.
#[derive(Clone, Debug, Default)]
pub struct OsLimits {
    /// What they may use outside their folders.
    pub allowed: Vec<PathBuf>,
    /// Once set, each run ends at once and clears up.
    pub interrupted: Arc<AtomicBool>,
}
