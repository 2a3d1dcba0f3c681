//! Steps that look at a value or at events, and go on, fail, skip or give up by what they find.

use sessim_harness::extend::{
    Args, Failure, Field, Moment, Query, Shape, StepKind, StepResult, Verdict, one_of,
};
use std::time::Duration;

use serde_json::{Map, Value};

use crate::launch::descendants;
use sessim_wire::pattern::Saved;

macro_rules! query_and {
    ($($field:expr),*) => {
        &[
            Field::optional("value", Shape::Any, "Looks at this value."),
            Field::optional("running", Shape::Text, "Waits for the provider to start a process with this text in its command line."),
            Query::EVENT, Query::EVENTS, Query::SINCE, Query::BEFORE, Query::TAKE, Query::JOIN,
            $($field),*
        ]
    };
}

const IS: Field = Field::optional("is", Shape::Pattern, "What it must match.");
const STEPS_FIELD: Field = Field::required("steps", Shape::Steps, "The steps.");

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "assert",
        summary: "Fails the check unless what it looks at matches.",
        example: "{ value: $agent, is: { protocolVersion: 1 } }",
        fields: query_and![
            Field::required("is", Shape::Pattern, "What it must match."),
            Field::optional("what", Shape::Text, "What a failure calls it.")
        ],
        check: one_source,
        run: |args| Box::pin(async move { compare(args, &look(args).await?) }),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "require",
        summary: "Skips the check unless what it looks at matches: the provider lacks a capability.",
        example: "{ value: $agent, is: { agentCapabilities: { loadSession: true } }, else: no loadSession }",
        fields: query_and![IS, Field::required("else", Shape::Text, "Why the check is skipped.")],
        check: one_source,
        run: |args| Box::pin(unless(args, Verdict::Skip)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "assume",
        summary: "Ends the check as inconclusive unless what it looks at matches: the situation never arose.",
        example: "{ event: model.request, else: the provider did not ask the model }",
        fields: query_and![IS, Field::required("else", Shape::Text, "Why nothing can be told.")],
        check: one_source,
        run: |args| Box::pin(unless(args, Verdict::Inconclusive)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "when",
        summary: "Takes steps if what it looks at matches.",
        example: "{ value: $sign_in, is: $any, steps: [ { call: { authenticate: { methodId: $sign_in } } } ] }",
        fields: query_and![IS, STEPS_FIELD],
        check: one_source,
        run: |args| Box::pin(when(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "for-each",
        summary: "Takes steps for each item of a list, or each event.",
        example: "{ value: [1, a], var: id, steps: [ { send: { to: provider, json: { id: $id } } } ] }",
        fields: query_and![
            Field::required(
                "var",
                Shape::Text,
                "The variable for the item. It also names an event's moment."
            ),
            STEPS_FIELD
        ],
        check: |args| one_of(args, &["value", "events"]).map(drop),
        run: |args| Box::pin(for_each(args)),
        ..StepKind::PLAIN
    },
];

fn one_source(args: &Map<String, Value>) -> Result<(), String> {
    one_of(args, &["value", "event", "events", "running"]).map(drop)
}

async fn look(args: Args<'_>) -> StepResult {
    if args.has("event") {
        Ok(Query::of(args, "event")?.next(args.stage.patience()).await?.value)
    } else if args.has("events") {
        Query::of(args, "events").map(|query| query.whole(&query.all()))
    } else if let Some(text) = args.text("running")? {
        running(args, &text).await
    } else {
        args.required("value")
    }
}

async fn running(args: Args<'_>, text: &str) -> StepResult {
    let (world, deadline) = (&args.stage.world, args.stage.world.now() + args.stage.patience());
    while world.now() < deadline && !args.stage.is_deserted() {
        if let Some(found) = descendants().into_iter().find(|process| process.command.contains(text)) {
            return Ok(found.command.into());
        }
        world.sleep(Duration::from_millis(50)).await;
    }
    Err(format!("no process with `{text}` in its command line started in time").into())
}

fn compare(args: Args<'_>, actual: &Value) -> StepResult {
    let what = if args.has("value") { "the value" } else { "what the provider sent" };
    let what = args.text("what")?.unwrap_or_else(|| what.to_owned());
    args.value("is")?
        .map_or(Ok(()), |wanted| args.stage.compare(&what, &wanted, actual))
        .map(|()| Value::Null)
}

async fn unless(args: Args<'_>, verdict: Verdict) -> StepResult {
    let reason = Failure::from(args.required_text("else")?);
    match look(args).await {
        // Silence is no evidence that a capability is missing.
        Err(failure) if args.has("is") || args.has("value") => Err(failure.judged(Verdict::Inconclusive)),
        Ok(actual)
            if args.value("is")?.is_none_or(|wanted| args.stage.compare("", &wanted, &actual).is_ok()) =>
        {
            Ok(Value::Null)
        }
        _ => Err(reason.judged(verdict)),
    }
}

async fn when(args: Args<'_>) -> StepResult {
    if compare(args, &look(args).await?).is_ok() { args.take_body().await } else { Ok(Value::Null) }
}

async fn for_each(args: Args<'_>) -> StepResult {
    let (stage, name) = (args.stage, args.required_text("var")?);
    let items: Vec<_> = match args.value("value")? {
        None => (Query::of(args, "events")?.all().into_iter())
            .map(|one| (Moment { at: one.event.at, next_event: one.index }, one.value, one.saved))
            .collect(),
        Some(Value::Array(items)) => {
            items.into_iter().map(|item| (stage.now(), item, Saved::new())).collect()
        }
        Some(other) => return Err(format!("{other} should be a list").into()),
    };
    for (moment, item, saved) in items {
        stage.save(saved.into_iter().chain([(name.clone(), item)]));
        stage.name_moment(&name, moment);
        args.take_body().await?;
    }
    Ok(Value::Null)
}
