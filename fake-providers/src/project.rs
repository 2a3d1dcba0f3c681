//! Where a path leads, and the project that a folder is in.

use std::path::{Component, Path, PathBuf};

use sessim_world::World;

/// `path` as seen from `cwd`, with no `.` or `..` in it. Like the providers, this follows no link.
pub(crate) fn absolute(cwd: &Path, path: &str) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in cwd.join(path).components() {
        match part {
            Component::ParentDir => drop(whole.pop()),
            part => whole.push(part),
        }
    }
    whole
}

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
