//! Writing and removing files, and the paths that a step may name.

use super::scene::each_entry;
use super::step::{Args, Keys, StepKind, StepResult, excludes, one_of};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::{Failure, Stage};
use serde_json::Value;
use sessim_wire::pattern::glob;
use sessim_wire::template::as_text;
use sessim_world::fs::OpenOptions;
use sessim_world::trace::Payload;
use std::path::{Component, Path};

const TEXT: Field = Field::optional("text", Shape::Any, "The contents.");
const JSON: Field = Field::optional("json", Shape::Any, "The contents, as a value to write as JSON.");
const LINK: Field = Field::optional("link", Shape::Path, "Makes it a symbolic link to this path.");
const MODE: Field = Field::optional("mode", Shape::Mode, "The permission bits. A new file gets 0644.");

/// The keys of an entry under `files`.
pub const CONTENTS: &[Field] = &[TEXT, JSON, LINK, MODE];

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "write",
        summary: "Writes a file, with any folders it needs. It is durable at once.",
        example: "{ file: home/.codex/auth.json, json: {}, mode: 0600 }",
        fields: &[
            Field::required("file", Shape::Path, "The path. A `*` in it must match exactly one name."),
            TEXT,
            JSON,
            LINK,
            MODE,
            Field::optional("append", Shape::Flag, "Adds to the end instead of replacing."),
        ],
        check: |args| one_of(args, &["text", "json", "link"]).and_then(|_| check_contents(args)),
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                let contents = args.stage.expand(&args.step.args.clone().into())?;
                write(args.stage, &as_text(&contents["file"]), &contents).await
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "files",
        summary: "Writes several files.",
        example: "{ notes.txt: hello, home/.codex/auth.json: { json: {}, mode: 0600 } }",
        fields: &[Field::required(
            "files",
            Shape::Files,
            "Each path, with its text or a map of `text`, `json`, `link` and `mode`.",
        )],
        short: true,
        beside: |_| &[],
        run: |args| Box::pin(files(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "remove",
        summary: "Removes a file, or a folder with all in it.",
        example: "home/.codex/auth.json",
        fields: &[Field::required("file", Shape::Path, "The path. A `*` in it must match exactly one name.")],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                let path = existing(args.stage, &args.required_text("file")?).await?;
                args.stage
                    .world
                    .fs()
                    .remove_all(&path)
                    .await
                    .map_err(|error| format!("cannot remove {path}: {error}"))?;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
];

pub(crate) fn check_contents(contents: &Keys) -> Result<(), String> {
    excludes(contents, "link", &["text", "json", "mode", "append"]).and(excludes(contents, "json", &["text"]))
}

/// Reads `0600` or `600` as octal.
pub(crate) fn mode_of(value: &Value) -> Result<u32, String> {
    let mode = u32::from_str_radix(&as_text(value), 8).ok().filter(|mode| *mode <= 0o777);
    mode.ok_or_else(|| "a mode is octal permission bits, like 0600".to_owned())
}

/// Refuses a path that leads out of the run's root, which on the OS is a real folder.
pub(crate) fn confine(path: &str) -> Result<&str, String> {
    let is_inside =
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    match is_inside && !path.is_empty() {
        true => Ok(path),
        false => Err(format!("`{path}` is not inside the run's folder: write a relative path with no `..`")),
    }
}

/// The paths, relative to the root, that `pattern` can mean. Without a `*` that is itself.
pub(crate) async fn candidates(stage: &Stage, pattern: &str) -> Result<Vec<String>, Failure> {
    let inside = Path::new(pattern).strip_prefix(stage.machine.root()).ok().and_then(Path::to_str);
    let pattern = confine(inside.unwrap_or(pattern))?;
    if !pattern.contains('*') {
        return Ok(vec![pattern.to_owned()]);
    }
    let mut paths = vec![String::new()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let mut longer = Vec::new();
        for folder in &paths {
            let names = match part.contains('*') {
                true => stage.world.fs().list_dir(format!("./{folder}")).await.unwrap_or_default(),
                false => vec![part.to_owned()],
            };
            let matching = names.iter().filter(|name| glob(part, name));
            longer.extend(matching.map(|name| Path::new(folder).join(name).display().to_string()));
        }
        paths = longer;
    }
    Ok(paths)
}

/// The one path that `pattern` means.
pub(crate) async fn existing(stage: &Stage, pattern: &str) -> Result<String, Failure> {
    let mut paths = candidates(stage, pattern).await?;
    if paths.len() > 1 {
        let mut present = Vec::new();
        for path in paths {
            present.extend(stage.world.fs().link_metadata(&path).await.is_ok().then_some(path));
        }
        paths = present;
    }
    match <[String; 1]>::try_from(paths) {
        Ok([path]) => Ok(path),
        Err(paths) => {
            Err(format!("{pattern} should match one path, and matches {}: {}", paths.len(), paths.join(", "))
                .into())
        }
    }
}

/// Text, or the list of numbers that `$hex` gives for bytes that are not UTF-8.
pub(crate) fn bytes_of(value: &Value) -> Vec<u8> {
    let binary = value.is_array().then(|| serde::Deserialize::deserialize(value).ok()).flatten();
    binary.map_or_else(|| as_text(value).into_bytes(), |bytes: Payload| bytes.to_vec())
}

async fn files(args: Args<'_>) -> StepResult {
    let write_entry = async |stage: &Stage, path: &str, contents: &Value| match contents {
        Value::Object(_) => write(stage, path, contents).await.map(drop),
        text => write(stage, path, &Value::from_iter([("text", text.clone())])).await.map(drop),
    };
    each_entry(args, "files", write_entry).await
}

async fn write(stage: &Stage, pattern: &str, contents: &Value) -> StepResult {
    let (fs, path) = (stage.world.fs(), existing(stage, pattern).await?);
    let mode = contents.get("mode").map(mode_of).transpose()?;
    let target = match contents.get("link") {
        Some(target) => Some(stage.machine.root().join(existing(stage, &as_text(target)).await?)),
        None => None,
    };
    let bytes = match (contents.get("json"), &contents["text"]) {
        (Some(json), _) => json.to_string().into_bytes(),
        (None, Value::Null) => Vec::new(),
        (None, text) => bytes_of(text),
    };
    let written = async {
        if let Some(folder) = Path::new(&path).parent().filter(|folder| !folder.as_os_str().is_empty()) {
            fs.make_dirs(folder).await?;
        }
        if let Some(target) = target {
            let _ = fs.remove_file(&path).await;
            return fs.symlink(target, &path).await;
        }
        let open = if contents["append"] == true { OpenOptions::Append } else { OpenOptions::Replace };
        let file = fs.open(&path, open(mode.unwrap_or(0o644))).await?;
        file.write_all(&bytes).await?;
        match mode {
            Some(mode) if file.metadata()?.mode != mode => fs.set_mode(&path, mode).await,
            _ => Ok(()),
        }
    };
    written.await.map_err(|error| format!("cannot write {path}: {error}"))?;
    Ok(Value::Null)
}
