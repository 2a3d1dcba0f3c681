//! The project that a folder is in.

use std::path::Path;

use sessim_world::World;

/// `folder` and those above it, up to the root of its Git repository or the last one that can be seen.
/// The flag says whether it is in a repository.
pub(crate) async fn folders_up_to_root<'a>(world: &World, folder: &'a Path) -> (Vec<&'a Path>, bool) {
    let mut folders = Vec::new();
    for above in folder.ancestors() {
        if above != folder && world.fs().metadata(above).await.is_err() {
            break;
        }
        folders.push(above);
        if world.fs().metadata(above.join(".git")).await.is_ok() {
            return (folders, true);
        }
    }
    (folders, false)
}
