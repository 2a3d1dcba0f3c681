//! A sandbox's files.

use super::protocol::{Contents, File};
use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::fs::{FileKind, OpenOptions};
use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

/// `path` under `folder`, which it may not leave.
pub(super) fn inside(folder: &Path, path: &str) -> io::Result<PathBuf> {
    if path.is_empty() || !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("{path:?} is not a plain relative path"),
        ));
    }
    Ok(folder.join(path))
}

pub(super) fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(super) async fn replace(world: &World, path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let (fs, draft) = (world.fs(), path.with_added_extension("new"));
    fs.make_dirs(path.parent().unwrap_or(path)).await?;
    fs.open(&draft, OpenOptions::Replace(mode)).await?.write_all(bytes).await?;
    fs.rename(&draft, path).await
}

pub(super) async fn read(world: &World, path: &Path) -> io::Result<Option<File>> {
    let Some(file) = unless_absent(world.fs().open(path, OpenOptions::Read).await)? else { return Ok(None) };
    let text = String::from_utf8(file.read_all().await?);
    let contents = text.map_or_else(|invalid| Contents::Bytes(invalid.into_bytes()), Contents::Text);
    Ok(Some(File { contents, mode: file.metadata()?.mode }))
}

pub(super) async fn write(world: &World, path: &Path, file: Option<File>) -> io::Result<()> {
    match file {
        Some(File { contents: Contents::Text(text), mode }) => {
            replace(world, path, text.as_bytes(), mode).await
        }
        Some(File { contents: Contents::Bytes(bytes), mode }) => replace(world, path, &bytes, mode).await,
        None => unless_absent(world.fs().remove_file(path).await).map(drop),
    }
}

pub(super) async fn download(world: &World, folder: &Path) -> io::Result<Option<BTreeMap<String, Value>>> {
    let Some(mut pending) = unless_absent(world.fs().list_dir(folder).await)? else { return Ok(None) };
    let mut files = BTreeMap::new();
    while let Some(name) = pending.pop() {
        let path = folder.join(&name);
        match world.fs().link_metadata(&path).await?.kind {
            FileKind::Dir => {
                pending.extend(world.fs().list_dir(path).await?.iter().map(|it| format!("{name}/{it}")))
            }
            FileKind::File => files.extend(read(world, &path).await?.map(|file| (name, json!(file)))),
            FileKind::Symlink => {
                files.extend([(name, json!({ "link": world.fs().read_link(&path).await?.to_str() }))])
            }
            _ => files.extend([(name, json!({ "link": null }))]),
        }
    }
    Ok(Some(files))
}

pub(super) async fn upload(world: &World, folder: &Path, files: BTreeMap<String, File>) -> io::Result<()> {
    unless_absent(world.fs().remove_all(folder).await)?;
    world.fs().make_dirs(folder).await?;
    for (name, file) in files {
        write(world, &inside(folder, &name)?, Some(file)).await?;
    }
    Ok(())
}
