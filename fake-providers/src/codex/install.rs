//! Which Codex this is, and where it keeps its files.

use std::path::Path;

use sessim_world::World;

/// The release whose names and shapes this fake follows.
pub(crate) const VERSION: &str = "0.177.3";

/// The folder that holds Codex's settings, login and rollouts.
pub(crate) fn home(world: &World) -> String {
    let default = || format!("{}/.codex", world.var("HOME").unwrap_or("."));
    let home = world.var("CODEX_HOME").map_or_else(default, str::to_owned);
    world.current_dir().join(home).to_string_lossy().into_owned()
}

pub(super) fn absolute(folder: impl AsRef<Path>, path: &str) -> String {
    crate::project::absolute(folder.as_ref(), path).to_string_lossy().into_owned()
}

/// The root of the Git repository that `folder` is in.
pub(super) async fn repository(world: &World, folder: &str) -> Option<String> {
    let (folders, is_repository) = crate::project::folders_up_to_root(world, Path::new(folder)).await;
    folders.last().filter(|_| is_repository).map(|root| root.to_string_lossy().into_owned())
}

/// Replaces a file in the Codex home, which need not exist yet.
pub(super) async fn save(world: &World, name: &str, text: &str) -> std::io::Result<()> {
    let home = home(world);
    world.fs().make_dirs(&home).await?;
    let file =
        world.fs().open(format!("{home}/{name}"), sessim_world::fs::OpenOptions::Replace(0o600)).await?;
    file.write_all(text.as_bytes()).await
}
