//! Starting and ending the provider, and scripting its model.

use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::process::Signal;
use sessim_world::trace::EventKind;

use crate::launch::descendants;
use crate::provider::context::{CheckContext, GRACE, PROVIDER};
use crate::provider::{opencode, own_schema};
use sessim_harness::extend::{Args, Failure, Field, Shape, Stage, StepKind, StepResult};
use sessim_wire::template::with_placeholders;
use sessim_wire::text::brief;

/// How many times a check's own time a provider may wait before it asks the model again.
const BACKOFF: u32 = 3;

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "launch",
        summary: "Starts the provider, after killing any earlier one and all that it started. For a server, waits for its URL.",
        example: "{ args: [--resume, $session] }",
        fields: &[Field::optional("args", Shape::Texts, "More arguments for its command.")],
        run: |args| Box::pin(launch(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "stop",
        summary: "Ends the provider as a careful host would: by closing its input, then with TERM.",
        run: |args| Box::pin(stop(args.stage)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "nothing-left",
        summary: "Checks that the provider and every process that it started end within 3s.",
        run: |args| Box::pin(nothing_left(args.stage)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "model",
        summary: "Gives the fake model a script, with `turns` and `otherwise`, or ends its stalls with `go`.",
        example: "{ otherwise: [ { say: Half }, stall ] }",
        open: true,
        run: |args| Box::pin(script_model(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "allow-backoff",
        summary: "Gives the check three times its time more, for a provider that waits before it asks the model again.",
        run: |args| {
            Box::pin(async move {
                let context = CheckContext::of(args.stage);
                context.add_time(args.stage, context.allowance.check * BACKOFF);
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
];

async fn script_model(args: Args<'_>) -> StepResult {
    let (context, mut script) = (CheckContext::of(args.stage), args.rest()?);
    if let Some(call) = &context.shell {
        use_shell(call, &mut script)?;
    }
    Ok(context.model.cue(&script)?)
}

/// Puts `call` in the place of each `shell` act.
fn use_shell(call: &Value, script: &mut Value) -> Result<(), String> {
    if let Some(command) = script["shell"].as_str().map(str::to_owned) {
        *script = with_placeholders(call, &[("command", command)])?;
        return Ok(());
    }
    match script {
        Value::Array(items) => items.iter_mut().try_for_each(|item| use_shell(call, item)),
        Value::Object(keys) => {
            keys.iter_mut().filter(|(key, _)| *key != "input").try_for_each(|(_, part)| use_shell(call, part))
        }
        _ => Ok(()),
    }
}

async fn launch(args: Args<'_>) -> StepResult {
    let (stage, context) = (args.stage, CheckContext::of(args.stage));
    let mut searched = stage.now().next_event;
    context.add_time(stage, context.allowance.launch);
    let process = context.start(stage, args.texts("args")?).await?;
    if context.protocol.is_http() {
        let listening = || match listening_url(stage, &mut searched) {
            None if stage.is_alive(process) => None,
            found => Some(found),
        };
        let url = stage.until(&["frame", "exit"], stage.patience(), listening).await.flatten();
        let (banner, url) =
            url.ok_or("the provider printed no line like `listening on http://127.0.0.1:4096`")?;
        stage.save([("url".to_owned(), url.as_str().into())]);
        context.url.replace(Some(url.clone()));
        context.monitor.borrow_mut().has_spoken = true;
        if opencode::is_other_version(stage, context.protocol, &banner, &url).await {
            context.monitor.borrow_mut().is_other_version = true;
            return Err("the server is another version of OpenCode".into());
        }
        if !std::mem::replace(&mut context.schemas.borrow_mut().has_asked, true) {
            let began = stage.world.now();
            if let Some(own) = own_schema::of_opencode(stage, &context, &url).await {
                context.schemas.replace(own);
            }
            context.add_time(stage, began.elapsed());
        }
    }
    Ok(json!(process))
}

/// The banner and the URL in it. Only the port is taken from the provider, so requests stay on loopback whatever it prints.
fn listening_url(stage: &Stage, searched: &mut usize) -> Option<(String, String)> {
    let events = stage.events();
    events[std::mem::replace(searched, events.len())..].iter().find_map(|event| {
        let EventKind::Frame { frame } = &event.kind else { return None };
        let address = frame.text.as_ref()?.split_once("listening on http://")?.1.split_whitespace().next()?;
        let port: String = address.rsplit_once(':')?.1.chars().take_while(char::is_ascii_digit).collect();
        Some((frame.text.as_ref()?.to_string(), format!("http://127.0.0.1:{}", port.parse::<u16>().ok()?)))
    })
}

async fn stop(stage: &Stage) -> StepResult {
    let Some(process) = stage.find_process(PROVIDER, true) else { return Ok(Value::Null) };
    let context = CheckContext::of(stage);
    let began = stage.world.now();
    if !context.protocol.is_http() {
        stage.close(process)?;
        stage.ended(process, GRACE).await;
    }
    if stage.is_alive(process) {
        stage.signal(process, Signal::Term).await.ok();
        stage.ended(process, GRACE).await;
    }
    // How promptly it ends is for other checks to judge.
    context.deadline.set(context.deadline.get() + began.elapsed());
    Ok(Value::Null)
}

async fn nothing_left(stage: &Stage) -> StepResult {
    let deadline = stage.world.now() + GRACE.min(stage.patience());
    loop {
        let left = descendants();
        if left.is_empty() {
            return Ok(Value::Null);
        }
        if stage.world.now() >= deadline {
            let commands: Vec<Value> = left.into_iter().map(|process| process.command.into()).collect();
            return Err(Failure::from(format!(
                "these processes were left running: {}",
                brief(&commands.into(), 400)
            )));
        }
        stage.world.sleep(Duration::from_millis(50)).await;
    }
}
