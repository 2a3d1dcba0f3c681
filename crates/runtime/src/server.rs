//! The request loop on stdio.

use super::json::parse_json;
use super::text::{Line, next_line, without_bom};
use super::{Context, Error, Router};
use serde_json::{Value, json};
use sessim_world::process::Signal;
use sessim_world::{Either, Task};
use std::time::Duration;
use tokio::io::BufReader;

const REQUEST_SIZE_MAX: usize = 64 << 20;

/// How long open requests get to finish once every part has shut down.
const GRACE: Duration = Duration::from_secs(5);

pub(super) async fn serve(context: Context, router: Router) -> i32 {
    let Context { world, caller, .. } = &context;
    let mut stdin = BufReader::with_capacity(16 * 1024, world.stdin());
    let Ok(mut term) = world.trap(Signal::Term) else { return 1 };
    let mut open: Vec<(Value, Task<()>)> = Vec::new();
    while let Either::Left(Ok(Some(line))) =
        world.select(next_line(&mut stdin, REQUEST_SIZE_MAX), term.next()).await
    {
        match parse(line) {
            Ok(None) => {}
            Ok(Some(Incoming::Answer { id, answer })) => caller.answered(&id, answer),
            Ok(Some(Incoming::Request { id, method, params })) => {
                let actor = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
                let (work, caller, reply_id) = (router.serve(&method, params), caller.clone(), id.clone());
                let task = world.spawn(
                    world.on_behalf_of(Some(&actor), async move { caller.reply(reply_id, work.await) }),
                );
                if open.len() == open.capacity() {
                    open.retain(|(_, task)| !task.is_finished());
                }
                open.push((id, task));
            }
            Err(cause) => caller.reply(Value::Null, Err(Error::new("bad-request", cause))),
        }
    }
    caller.gone();
    router.shut_down().await;
    let deadline = world.now() + GRACE;
    for (id, mut task) in open {
        if world.timeout_at(deadline, &mut task).await.is_err() {
            task.abort();
            world.warn("a request was still open at shutdown", json!({ "id": id }));
            caller.reply(id, Err(Error::new("shutting-down", "the runtime is exiting")));
        }
    }
    let _ = world.timeout(GRACE, caller.flush()).await;
    0
}

enum Incoming {
    Request { id: Value, method: String, params: Value },
    Answer { id: Value, answer: super::Result<Value> },
}

fn parse(line: Line) -> Result<Option<Incoming>, String> {
    let Line::Whole(line) = line else {
        return Err(format!("a request may be at most {REQUEST_SIZE_MAX} bytes"));
    };
    let line = without_bom(&line);
    if line.trim_ascii().is_empty() {
        return Ok(None);
    }
    let mut message: serde_json::Map<String, Value> =
        parse_json(line).map_err(|error| format!("a line is not a JSON object: {error}"))?;
    let id = message.remove("id").ok_or("a message has no id")?;
    Ok(Some(match (message.remove("method"), message.remove("error").filter(|error| !error.is_null())) {
        (Some(Value::String(method)), _) => {
            Incoming::Request { id, method, params: message.remove("params").unwrap_or_else(|| json!({})) }
        }
        (Some(_), _) => return Err("a method is not a string".to_owned()),
        (None, Some(error)) => {
            let text = error.get("message").unwrap_or(&error);
            let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
            Incoming::Answer {
                id,
                answer: Err(Error::new(error["code"].as_str().unwrap_or("callback-failed"), text)),
            }
        }
        (None, None) => Incoming::Answer { id, answer: Ok(message.remove("result").unwrap_or_default()) },
    }))
}
