//! Expectations about files and processes as they are now.

use crate::scenario::steps::files::{candidates, existing, mode_of};
use crate::scenario::steps::{Args, StepResult};
use serde_json::{Value, json};

pub(super) async fn file(args: Args<'_>) -> StepResult {
    args.stage.once_settled(async || examine(args).await).await
}

async fn examine(args: Args<'_>) -> StepResult {
    let (stage, fs, pattern) = (args.stage, args.stage.world.fs(), args.required_text("file")?);
    if args.value("exists")?.is_some_and(|exists| exists == false) {
        for path in candidates(stage, &pattern).await? {
            if fs.link_metadata(&path).await.is_ok() {
                return Err(format!("{path} should not exist").into());
            }
        }
        return Ok(Value::Null);
    }
    let path = existing(stage, &pattern).await?;
    let unreadable = |error| format!("cannot read {path}: {error}");
    fs.link_metadata(&path).await.map_err(unreadable)?;
    if let Some(wanted) = args.value("text")? {
        let text = String::from_utf8_lossy(&fs.read(&path).await.map_err(unreadable)?).into();
        let wanted =
            if wanted.is_number() || wanted.is_boolean() { wanted.to_string().into() } else { wanted };
        stage.compare(&format!("the text of {path}"), &wanted, &text)?;
    }
    if let Some(wanted) = args.value("json")? {
        let parsed = serde_json::from_slice(&fs.read(&path).await.map_err(unreadable)?);
        stage.compare(&path, &wanted, &parsed.map_err(|error| format!("{path} is not JSON: {error}"))?)?;
    }
    if let Some(wanted) = args.value("mode")? {
        let octal = |mode: u32| Value::from(format!("{mode:04o}"));
        let mode = fs.metadata(&path).await.map_err(unreadable)?.mode;
        stage.compare(&format!("the mode of {path}"), &octal(mode_of(&wanted)?), &octal(mode))?;
    }
    if let Some(wanted) = args.value("link")? {
        let target = fs.read_link(&path).await.map_err(|_| format!("{path} is not a symbolic link"))?;
        let target = target.strip_prefix(stage.machine.root()).unwrap_or(&target).display().to_string();
        stage.compare(&format!("the target of {path}"), &wanted, &target.into())?;
    }
    if let Some(wanted) = args.value("entries")? {
        stage.compare(
            &format!("the folder {path}"),
            &wanted,
            &fs.list_dir(&path).await.map_err(unreadable)?.into(),
        )?;
    }
    Ok(path.into())
}

pub(super) async fn process(args: Args<'_>) -> StepResult {
    let (stage, name, wanted) = (args.stage, args.required_text("process")?, args.required("is")?);
    let attempt = async || {
        let id = stage
            .recorder
            .resolve(&name, false)
            .ok_or_else(|| format!("no process called {name} has started"))?;
        let exit = stage.recorder.processes.borrow().known(id).and_then(|known| known.status.clone());
        let timers = stage.machine.timers(id);
        let state = json!({ "alive": exit.is_none(), "pid": id.pid, "started": id.started, "exit": exit, "timers": timers });
        stage.compare(&format!("the process {name}"), &wanted, &state).map(|()| state)
    };
    stage.once_settled(attempt).await
}
