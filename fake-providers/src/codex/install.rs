//! Which Codex this is, the flags it takes, and where it keeps its files.

use crate::flags::Grammar;
use sessim_world::World;

/// The release whose names and shapes this fake follows.
pub(crate) const VERSION: &str = "0.177.3";

/// For all modes, so that no flag's value is taken for the mode or for a thread.
pub(super) const GRAMMAR: Grammar = Grammar {
    valued: "-c --config --enable --disable -i --image -m --model --local-provider -p --profile -s --sandbox -C \
        --cd --add-dir --thread-source --cyber-access-program --output-schema --color -o --output-last-message \
        --listen --script --script-json",
    listed: "",
};

/// The folder that holds Codex's settings, login and rollouts.
pub(crate) fn home(world: &World) -> String {
    let default = || format!("{}/.codex", world.var("HOME").unwrap_or("."));
    let home = world.var("CODEX_HOME").map_or_else(default, str::to_owned);
    world.current_dir().join(home).to_string_lossy().into_owned()
}
