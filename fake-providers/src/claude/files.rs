//! The tools `Read`, `Write` and `Edit`, which work on the world's disk, and the undoing of their changes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::session::{Answer, Session};
use super::tools::Outcome;
use crate::json::text;
use crate::project::absolute;

const CONTEXT_LINES: usize = 3;

#[derive(Default)]
pub(super) struct Files {
    /// Those that this launch has read or made. No other is replaced, although the real program would, since a
    /// stand-in may well be run in a folder that matters.
    pub known: BTreeSet<PathBuf>,
    /// Each with what it held before.
    changes: Vec<(PathBuf, Option<String>)>,
    /// The id of each prompt, and how many changes came before it.
    checkpoints: Vec<(String, usize)>,
}

impl Files {
    pub fn checkpoint(&mut self, prompt_uuid: &str) {
        self.checkpoints.push((prompt_uuid.to_owned(), self.changes.len()));
    }
}

/// One hunk, from the first line that differs to the last.
fn patch(old: &str, new: &str) -> Value {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let same = |(old, new): &(&&str, &&str)| old == new;
    let head = old.iter().zip(&new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (start, after, end) = (head.saturating_sub(CONTEXT_LINES), tail.min(CONTEXT_LINES), old.len() - tail);
    let runs = [
        (' ', &old[start..head]),
        ('-', &old[head..end]),
        ('+', &new[head..new.len() - tail]),
        (' ', &old[end..end + after]),
    ];
    let mut lines = Vec::new();
    for (sign, line) in runs.into_iter().flat_map(|(sign, lines)| lines.iter().map(move |line| (sign, *line)))
    {
        lines.push(format!("{sign}{}", line.trim_end_matches('\n')));
        lines.extend((!line.ends_with('\n')).then(|| "\\ No newline at end of file".to_owned()));
    }
    let count = |lines: &[&str]| lines.len() - tail + after - start;
    let hunk = json!({ "oldStart": start + 1, "oldLines": count(&old), "newStart": start + 1, "newLines": count(&new), "lines": lines });
    (old != new).then_some(hunk).into_iter().collect()
}

impl Session {
    pub fn path(&self, given: &str) -> PathBuf {
        absolute(self.cwd().as_ref(), given)
    }

    pub async fn text_of(&self, given: &str) -> Option<String> {
        self.world
            .fs()
            .read(self.path(given))
            .await
            .ok()
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn no_such_file(&self) -> String {
        format!("File does not exist. Note: your current working directory is {}.", self.cwd())
    }

    /// Serves the control request `read_file`.
    pub async fn lend_file(&self, request: &Value) -> Answer {
        let (given, path) = (text(&request["path"]), self.path(text(&request["path"])));
        let is_inside = self.permissions.borrow().is_inside(&path);
        let whole = self
            .world
            .fs()
            .read(&path)
            .await
            .ok()
            .filter(|_| is_inside)
            .ok_or(format!("read denied: {given}"))?;
        let lent = &whole[..whole.len().min(request["max_bytes"].as_u64().unwrap_or(1_000_000) as usize)];
        let mut response = match request["encoding"] == "base64" {
            true => json!({ "contents": BASE64_STANDARD.encode(lent), "encoding": "base64" }),
            false => {
                json!({ "contents": String::from_utf8_lossy(lent), "lossy": str::from_utf8(lent).is_err() })
            }
        };
        response["absPath"] = path.to_string_lossy().into();
        if lent.len() < whole.len() {
            response["truncated"] = true.into();
        }
        Ok(response)
    }

    pub async fn read_file(&self, input: &Value) -> Outcome {
        let (given, path) = (text(&input["file_path"]), self.path(text(&input["file_path"])));
        let Some(whole) = self.text_of(given).await else {
            return Outcome::failed(match self.world.fs().list_dir(&path).await {
                Ok(_) => format!("EISDIR: illegal operation on a directory, read '{}'", path.display()),
                Err(_) => self.no_such_file(),
            });
        };
        self.files.borrow_mut().known.insert(path);
        let [first, count] = [("offset", 1), ("limit", u64::MAX)]
            .map(|(key, default)| input[key].as_u64().unwrap_or(default).max(1) as usize);
        let picked = Vec::from_iter(whole.split('\n').skip(first - 1).take(count));
        let lines =
            Vec::from_iter(picked.iter().zip(first..).map(|(line, number)| format!("{number}\t{line}")));
        let file = json!({
            "filePath": given, "content": picked.join("\n"), "numLines": lines.len(), "startLine": first,
            "totalLines": whole.split('\n').count(),
        });
        let shown = match whole.is_empty() {
            true => "<system-reminder>Warning: the file exists but the contents are empty.</system-reminder>"
                .into(),
            false => lines.join("\n"),
        };
        Outcome::done(shown, json!({ "type": "text", "file": file }))
    }

    /// What a file holds, and what it would hold after a call of `Write` or `Edit`.
    pub async fn changed_text(&self, input: &Value) -> Result<(Option<String>, String), Outcome> {
        let given = text(&input["file_path"]);
        let exists = self.world.fs().link_metadata(self.path(given)).await.is_ok();
        if exists && !self.files.borrow().known.contains(&self.path(given)) {
            return Err(Outcome::misused(
                "File has not been read yet. Read it first before writing to it.".into(),
            ));
        }
        let (old, replacement) = (self.text_of(given).await, text(&input["new_string"]));
        let new = match (input["old_string"].as_str(), &old) {
            (None, _) => text(&input["content"]).to_owned(),
            (Some(_), None) => return Err(Outcome::misused(self.no_such_file())),
            (Some(sought), Some(old)) if !old.contains(sought) => {
                return Err(Outcome::misused(format!(
                    "String to replace not found in file.\nString: {sought}"
                )));
            }
            (Some(sought), Some(old)) if input["replace_all"] == true => old.replace(sought, replacement),
            (Some(sought), Some(old)) => old.replacen(sought, replacement, 1),
        };
        Ok((old, new))
    }

    pub async fn change_file(&self, input: &Value) -> Result<Outcome, Outcome> {
        let (old, new) = self.changed_text(input).await?;
        let (given, fs) = (text(&input["file_path"]), self.world.fs());
        let path = self.path(given);
        fs.make_dirs(path.parent().unwrap_or(&path)).await.ok();
        fs.write(&path, &new).await.map_err(|error| Outcome::failed(error.to_string()))?;
        let hunks = old.as_deref().map_or(json!([]), |old| patch(old, &new));
        let mut detail = json!({ "filePath": given, "structuredPatch": hunks, "originalFile": old, "userModified": false });
        if let Some(sought) = input.get("old_string") {
            (detail["oldString"], detail["newString"]) = (sought.clone(), input["new_string"].clone());
            detail["replaceAll"] = (input["replace_all"] == true).into();
        } else {
            (detail["type"], detail["content"]) =
                (if old.is_some() { "update" } else { "create" }.into(), new.into());
        }
        let content = match old {
            Some(_) => format!("The file {given} has been updated successfully."),
            None => format!("File created successfully at: {given}"),
        };
        let mut files = self.files.borrow_mut();
        files.known.insert(path.clone());
        files.changes.push((path, old));
        Ok(Outcome::done(content, detail))
    }

    /// Puts the files back as they were at a prompt.
    pub async fn rewind_files(&self, prompt_uuid: &str, is_dry_run: bool) -> Result<Value, String> {
        let since = {
            let files = self.files.borrow();
            let checkpoint = files.checkpoints.iter().find(|(uuid, _)| uuid == prompt_uuid);
            checkpoint.map(|(_, count)| files.changes[*count..].to_vec())
        };
        let since = match self.is_on("CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING") {
            true => since.ok_or("No file checkpoint found for this message."),
            false => Err("File rewinding is not enabled."),
        };
        match since {
            Err(error) if is_dry_run => Ok(json!({ "canRewind": false, "error": error })),
            Err(error) => Err(error.into()),
            Ok(changes) if is_dry_run => {
                let paths = BTreeSet::from_iter(changes.iter().map(|(path, _)| path.to_string_lossy()));
                Ok(json!({ "canRewind": true, "filesChanged": paths }))
            }
            Ok(changes) => {
                for (path, old) in changes.iter().rev() {
                    match old {
                        Some(old) => {
                            self.world.fs().write(path, old).await.map_err(|error| error.to_string())?
                        }
                        None => drop(self.world.fs().remove_file(path).await),
                    }
                }
                Ok(json!({ "canRewind": true, "skippedLinks": 0 }))
            }
        }
    }
}
