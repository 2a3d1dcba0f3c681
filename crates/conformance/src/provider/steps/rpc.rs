//! Requests and notifications on the provider's stdin.

use serde_json::{Map, Value};
use sessim_world::process::ProcessId;

use crate::provider::context::{CheckContext, PROVIDER};
use sessim_harness::extend::{Args, Failure, Field, Shape, StepKind, StepResult, collect};

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "call",
        summary: "Sends a request, written as its method and parameters, and waits for it to succeed.",
        example: "{ session/new: { cwd: $workspace, mcpServers: [] } }",
        fields: &[Field::optional(
            "as",
            Shape::NewName,
            "Goes on without waiting. `expect: { result: … }` collects the outcome, and the variable of that name is the request's id.",
        )],
        open: true,
        check: one_method,
        run: |args| Box::pin(call(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "notify",
        summary: "Sends a notification, written as its method and parameters.",
        example: "{ session/cancel: { sessionId: $session } }",
        open: true,
        check: one_method,
        run: |args| {
            Box::pin(async move {
                let (method, params) = method_and_params(args)?;
                send(
                    args,
                    provider(args)?,
                    CheckContext::of(args.stage).protocol.request(None, &method, params),
                )
            })
        },
        ..StepKind::PLAIN
    },
];

fn one_method(args: &Map<String, Value>) -> Result<(), String> {
    let methods = args.keys().filter(|key| *key != "as").count();
    if methods == 1 { Ok(()) } else { Err("takes one method, with its parameters under it".to_owned()) }
}

fn method_and_params(args: Args<'_>) -> Result<(String, Value), Failure> {
    let Value::Object(rest) = args.rest()? else { return Err("a method is missing".into()) };
    Ok(rest.into_iter().next().ok_or("a method is missing")?)
}

fn provider(args: Args<'_>) -> Result<ProcessId, Failure> {
    Ok(args.stage.find_process(PROVIDER, true).ok_or("the provider has ended")?)
}

fn send(args: Args<'_>, provider: ProcessId, message: Value) -> StepResult {
    args.stage.write_to(provider, format!("{message}\n").into_bytes()).map(|()| Value::Null)
}

async fn call(args: Args<'_>) -> StepResult {
    let (stage, context, name) = (args.stage, CheckContext::of(args.stage), args.text("as")?);
    let ((method, params), provider) = (method_and_params(args)?, provider(args)?);
    let actor = stage.begin(name.as_deref(), &method, provider)?;
    let id = context.monitor.borrow_mut().request_id(&actor);
    stage.save(name.clone().map(|name| (name, id.clone())));
    stage.trace_request(&actor, &method, params.clone());
    send(args, provider, context.protocol.request(Some(&id), &method, params))?;
    collect(args, &actor, name.is_some()).await
}
