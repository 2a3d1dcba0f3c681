//! Answering the requests that come to the scenario.

use super::step::{Args, Keys, StepKind, StepResult, one_of};
use super::wire::{FROM, SIZE, TO};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::Failure;
use crate::scenario::run::responder::{Responder, Side};
use serde_json::{Value, json};
use sessim_world::units::show_duration;

const CALLBACK: Field =
    Field::optional("callback", Shape::Text, "The method of one of the subject's callbacks.");
const REQUEST: Field = Field::optional(
    "request",
    Shape::Pattern,
    "Which request: a pattern for the whole message, with its `method` and `params`.",
);
const RESULT: Field = Field::optional("result", Shape::Any, "The result to answer with.");
const ERROR: Field = Field::optional("error", Shape::Any, "The error to answer with.");

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "reply",
        summary: "Waits for the first unanswered request that matches, and answers it under its own id.",
        example: "{ from: puppet, request: { method: initialize }, result: {} }",
        fields: &[TO, FROM, CALLBACK, REQUEST, RESULT, ERROR, SIZE],
        check: check_reply,
        run: |args| Box::pin(reply(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "answer",
        summary: "Answers every matching request from now on. A later `answer` goes before an earlier one.",
        example: "{ callback: tool/call, result: { value: output } }",
        fields: &[
            TO,
            FROM,
            CALLBACK,
            REQUEST,
            RESULT,
            ERROR,
            SIZE,
            Field::optional("times", Shape::Count, "Stops after this many."),
        ],
        check: check_reply,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.stand(responder(args)?, args.number("times")?.unwrap_or(usize::MAX));
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
];

fn check_reply(args: &Keys) -> Result<(), String> {
    one_of(args, &["to", "from", "callback"]).and(one_of(args, &["result", "error"])).map(drop)
}

fn responder(args: Args<'_>) -> Result<Responder, Failure> {
    let side = match (args.text("to")?, args.text("from")?) {
        (Some(name), _) => Side::Caller(name),
        (_, Some(name)) => Side::Puppet(name),
        _ => Side::Callback(args.required_text("callback")?),
    };
    let key = if args.has("error") { "error" } else { "result" };
    let request = args.value("request")?.unwrap_or_else(|| json!({}));
    Ok(Responder { side, request, key, answer: args.step.args[key].clone(), size: args.number("size")? })
}

async fn reply(args: Args<'_>) -> StepResult {
    let (stage, responder) = (args.stage, responder(args)?);
    let (patience, mut searched) = (stage.patience(), 0);
    let found =
        stage.until(&["frame", "callback"], patience, || stage.take_request(&responder, &mut searched)).await;
    let request = found.ok_or_else(|| format!("no such request came within {}", show_duration(patience)))?;
    stage.respond(&responder, &request).await?;
    Ok(request.message)
}
