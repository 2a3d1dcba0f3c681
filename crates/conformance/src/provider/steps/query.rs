//! Steps that look at a value or at events, and go on, fail, skip or give up by what they find.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::launch::descendants;
use sessim_harness::extend::event_pattern;
use sessim_harness::extend::{Args, StepKind, StepResult, one_of};
use sessim_harness::extend::{Failure, Moment, Verdict};
use sessim_harness::extend::{Field, Shape};
use sessim_wire::pattern::{self, Saved};
use sessim_wire::template::as_text;

macro_rules! query_and {
    ($($field:expr),*) => {
        &[
            Field::optional("value", Shape::Any, "Looks at this value."),
            Field::optional("event", Shape::Events, "Waits for a matching event that no earlier step has taken, and looks at its fields."),
            Field::optional("events", Shape::Events, "Looks at the list of the fields of all matching events so far."),
            Field::optional("running", Shape::Text, "Waits for the provider to start a process with this text in its command line."),
            Field::optional("since", Shape::Name, "Only events after this moment count."),
            Field::optional("before", Shape::Name, "Only events before this moment count."),
            Field::optional("take", Shape::Text, "Looks only at this JSON pointer in each event, and leaves out those that lack it."),
            Field::optional("join", Shape::Flag, "Joins the list into one text."),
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
        fields: query_and![Field::required("is", Shape::Pattern, "What it must match.")],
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
        run: |args| {
            Box::pin(async move {
                if compare(args, &look(args).await?).is_ok() { body(args).await } else { Ok(Value::Null) }
            })
        },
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

/// A matching event: its moment, the part that is taken, and what the pattern saved.
type Found = (Moment, Value, Saved);

fn events(args: Args<'_>) -> Result<Vec<Found>, Failure> {
    let (recorder, patterns, pointer) =
        (&args.stage.recorder, args.events("events")?, args.text("take")?.unwrap_or_default());
    let (since, before) = (bound(args, "since")?.unwrap_or(0), bound(args, "before")?.unwrap_or(usize::MAX));
    let all = recorder.events.borrow();
    let found = all.iter().enumerate().take(before).skip(since).filter_map(|(index, event)| {
        let mut saved = Saved::new();
        patterns.iter().find(|pattern| {
            pattern.matches(event, &|name, label| recorder.answers_to(name, label), &mut saved)
        })?;
        let taken = event_pattern::fields(event).pointer_mut(&pointer)?.take();
        Some((Moment { at: event.at, next_event: index }, taken, saved))
    });
    Ok(found.collect())
}

fn bound(args: Args<'_>, key: &str) -> Result<Option<usize>, Failure> {
    args.text(key)?.map(|name| Ok(args.stage.moment(&name)?.next_event)).transpose()
}

async fn look(args: Args<'_>) -> StepResult {
    if args.has("event") {
        return next_event(args).await;
    }
    if let Some(text) = args.text("running")? {
        return running(args, &text).await;
    }
    if let Some(value) = args.value("value")? {
        return Ok(value);
    }
    let values = events(args)?.into_iter().map(|(_, value, saved)| {
        args.stage.save(saved);
        value
    });
    Ok(if args.flag("join")? {
        values.map(|value| as_text(&value)).collect::<String>().into()
    } else {
        values.collect()
    })
}

async fn next_event(args: Args<'_>) -> StepResult {
    let (stage, patterns, since) = (args.stage, args.events("event")?, bound(args, "since")?.unwrap_or(0));
    let found = stage.take_event(&patterns, since, stage.patience()).await;
    let (_, event) =
        found.ok_or_else(|| stage.not_found("no such event came in time".to_owned(), &patterns, since))?;
    Ok(event_pattern::fields(&event)
        .pointer_mut(&args.text("take")?.unwrap_or_default())
        .map(Value::take)
        .unwrap_or_default())
}

async fn running(args: Args<'_>, text: &str) -> StepResult {
    let (world, deadline) = (&args.stage.world, args.stage.world.now() + args.stage.patience());
    while world.now() < deadline {
        if let Some(found) = descendants().into_iter().find(|process| process.command.contains(text)) {
            return Ok(found.command.into());
        }
        world.sleep(Duration::from_millis(50)).await;
    }
    Err(format!("no process with `{text}` in its command line started in time").into())
}

fn compare(args: Args<'_>, actual: &Value) -> StepResult {
    let what = if args.has("value") { "the value" } else { "what the provider sent" };
    args.value("is")?.map_or(Ok(()), |wanted| args.stage.compare(what, &wanted, actual)).map(|()| Value::Null)
}

async fn unless(args: Args<'_>, verdict: Verdict) -> StepResult {
    let reason = Failure::from(args.required_text("else")?);
    let mut saved = Saved::new();
    match (look(args).await, args.value("is")?) {
        // Silence is no evidence that a capability is missing.
        (Err(failure), _) if args.has("is") || args.has("value") => {
            Err(failure.judged(Verdict::Inconclusive))
        }
        (Ok(actual), wanted)
            if wanted
                .as_ref()
                .is_none_or(|wanted| pattern::check(wanted, Some(&actual), &mut saved).is_ok()) =>
        {
            args.stage.save(saved);
            Ok(Value::Null)
        }
        _ => Err(reason.judged(verdict)),
    }
}

async fn body(args: Args<'_>) -> StepResult {
    for step in &args.step.body {
        Box::pin(args.stage.take(step)).await?;
    }
    Ok(Value::Null)
}

async fn for_each(args: Args<'_>) -> StepResult {
    let (stage, name) = (args.stage, args.required_text("var")?);
    let items = match args.value("value")? {
        None => events(args)?,
        Some(Value::Array(items)) => {
            items.into_iter().map(|item| (stage.now(), item, Saved::new())).collect()
        }
        Some(other) => return Err(format!("{other} should be a list").into()),
    };
    for (moment, item, saved) in items {
        stage.save(saved.into_iter().chain([(name.clone(), item)]));
        stage.name_moment(&name, moment);
        body(args).await?;
    }
    Ok(Value::Null)
}
