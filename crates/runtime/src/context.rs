//! What every part of the runtime shares.

use crate::caller::Caller;
use crate::settings::Settings;
use crate::store::Store;
use sessim_world::World;
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Clone)]
pub(crate) struct Context {
    pub world: World,
    pub settings: Rc<Settings>,
    /// The runtime directory, as an absolute path.
    pub directory: PathBuf,
    pub store: Rc<Store>,
    pub caller: Caller,
    pub binary: Option<String>,
}

impl Context {
    /// The command for one of our own child programs: a subcommand of the binary, or else a name on `PATH`.
    pub fn own_program(&self, name: &str) -> Vec<String> {
        self.binary.iter().cloned().chain([name.to_owned()]).collect()
    }
}
