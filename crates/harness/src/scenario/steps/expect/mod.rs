//! Expectations.

mod events;
mod state;
mod timing;

use super::step::{Args, Keys, StepKind, StepResult, excludes, one_of};
use super::{flow, query::Query};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::Failure;
use serde_json::Value;
use timing::Window;

/// Each thing that can be expected, with the keys that go with it.
const FORMS: &[(&str, &[&str])] = &[
    ("result", &["ok", "error", "is", "pending", "since", "within", "not-before", "at"]),
    ("event", &["as", "is", "take", "since", "before", "within", "not-before", "at"]),
    ("events", &["are", "count", "each", "joined", "is", "take", "join", "since", "before"]),
    ("order", &["since", "before"]),
    ("file", &["text", "json", "mode", "link", "entries", "exists"]),
    ("process", &["is"]),
];

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "expect",
        summary: "Checks one of: a request's `result`, an `event`, a list of `events`, their `order`, a `file` or a `process`.",
        example: "{ result: x, ok: { fence: 2 } }",
        fields: &[
            Field::optional(
                "result",
                Shape::Name,
                "Waits for the outcome of a step that had `as`. If the subject dies first, that is the error `lost`.",
            ),
            Field::optional("ok", Shape::Pattern, "With `result`: it succeeded, with this value."),
            Field::optional("error", Shape::Pattern, "With `result`: it failed, with this error."),
            Field::optional("pending", Shape::Flag, "With `result`: there is none yet."),
            Query::EVENT,
            Field::optional("as", Shape::NewName, "With `event`: names its moment."),
            Query::EVENTS,
            Field::optional(
                "are",
                Shape::Pattern,
                "With `events`: a list with a pattern for each, in order; for a whole event, or for its fields.",
            ),
            Field::optional("count", Shape::Pattern, "With `events`: how many there are."),
            Field::optional(
                "each",
                Shape::Pattern,
                "With `events`: there is at least one, and all match this.",
            ),
            Field::optional(
                "joined",
                Shape::Pattern,
                "With `events`: `{ POINTER: PATTERN }`. The texts at that JSON pointer, joined, match it.",
            ),
            Field::optional(
                "order",
                Shape::Events,
                "Waits for these events in this order. Others may lie between.",
            ),
            Query::SINCE,
            Query::BEFORE,
            Query::TAKE,
            Query::JOIN,
            Field::optional(
                "within",
                Shape::Duration,
                "No later than this after `since`; by default after the request, or this step. The OS gets 2s more.",
            ),
            Field::optional("not-before", Shape::Duration, "No sooner than this."),
            Field::optional("at", Shape::Duration, "Exactly then."),
            Field::optional("file", Shape::Path, "A path. A `*` in it must match exactly one name."),
            Field::optional("text", Shape::Pattern, "With `file`: its contents."),
            Field::optional("json", Shape::Pattern, "With `file`: its contents as JSON."),
            Field::optional("mode", Shape::Mode, "With `file`: its permission bits."),
            Field::optional("link", Shape::Pattern, "With `file`: it is a symbolic link to this path."),
            Field::optional(
                "entries",
                Shape::Pattern,
                "With `file`: it is a folder with these names, sorted.",
            ),
            Field::optional("exists", Shape::Flag, "With `file`: whether it is there."),
            Field::optional("process", Shape::Process, "A process, living or not."),
            Field::optional(
                "is",
                Shape::Pattern,
                "With `process`: a pattern for `{ alive, pid, started, exit, timers }`. With `event`: for its fields. With `events`: for the list of theirs. With `result`: for its value or its error, whichever it has.",
            ),
        ],
        check: check_expect,
        needs_simulator: |args| match args.get("process").and(args.get("is")).and_then(|is| is.get("timers"))
        {
            Some(_) => Some("counts timers"),
            None => args.get("at").map(|_| "needs exact timing"),
        },
        beside: beside_expect,
        run: |args| Box::pin(expect(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "never",
        summary: "Checks that no matching event has happened so far.",
        example: "{ event: { spawn: { name: puppet } }, for: 1s }",
        fields: &[
            Field::required("event", Shape::Events, "The event."),
            Field::optional("for", Shape::Duration, "Lets this much time pass first."),
            Query::SINCE,
            Query::BEFORE,
        ],
        short: true,
        check: check_span,
        needs_simulator: |args| flow::too_fine(args.get("for")),
        beside: |_| &[],
        run: |args| Box::pin(events::never(args)),
        ..StepKind::PLAIN
    },
];

fn beside_expect(args: &Keys) -> &'static [&'static str] {
    match FORMS.iter().map(|(form, _)| *form).find(|form| args.contains_key(*form)) {
        Some("result") if args.contains_key("pending") => &[],
        Some("result") => &["ok", "error", "within"],
        Some("event") => &["ok", "within"],
        Some("order") => &["within"],
        _ => &["ok"],
    }
}

fn check_span(args: &Keys) -> Result<(), String> {
    let since = args.get("since").and_then(Value::as_str).unwrap_or("start");
    match args.get("before").is_some_and(|before| before == since || before == "start") {
        true => Err("looks at no event, since nothing lies between its `since` and its `before`".to_owned()),
        false => Ok(()),
    }
}

fn check_expect(args: &Keys) -> Result<(), String> {
    check_span(args)?;
    excludes(args, "pending", &["is", "since", "within", "not-before", "at"])?;
    excludes(args, "at", &["within", "not-before"])?;
    let form = one_of(args, &FORMS.iter().map(|(form, _)| *form).collect::<Vec<_>>())?;
    let allowed = FORMS.iter().find(|(name, _)| *name == form).map_or(&[][..], |(_, keys)| keys);
    let has_any = |keys: &[&str]| keys.iter().any(|key| args.contains_key(*key));
    match args.keys().find(|key| *key != form && !allowed.contains(&key.as_str())) {
        Some(key) => {
            Err(format!("cannot have `{key}` with `{form}`, which takes `{}`", allowed.join("`, `")))
        }
        None if form == "events" && !has_any(&["are", "count", "each", "joined", "is"]) => {
            Err("needs `are`, `count`, `each`, `joined` or `is` with `events`".to_owned())
        }
        None if has_any(&["join"]) && (!has_any(&["is"]) || has_any(&["are"])) => {
            Err("needs `is`, and cannot have `are`, with `join`".to_owned())
        }
        None if args.get("exists") == Some(&false.into()) => {
            excludes(args, "exists", &["text", "json", "mode", "link", "entries"])
        }
        None if form == "result" && has_any(&["since"]) && !has_any(&["within", "not-before", "at"]) => {
            Err("needs `within`, `not-before` or `at` to measure from `since`".to_owned())
        }
        None if form == "process" && !has_any(&["is"]) => Err("needs `is` with `process`".to_owned()),
        None if form == "result" && has_any(&["ok", "error", "pending"]) => {
            one_of(args, &["ok", "error", "pending"]).map(drop)
        }
        None => Ok(()),
    }
}

async fn expect(args: Args<'_>) -> StepResult {
    match FORMS.iter().map(|(form, _)| *form).find(|form| args.has(form)) {
        Some("result") => result(args).await,
        Some("event") => events::event(args).await,
        Some("events") => events::all(args).await,
        Some("order") => events::order(args).await,
        Some("file") => state::file(args).await,
        _ => state::process(args).await,
    }
}

async fn result(args: Args<'_>) -> StepResult {
    let (stage, actor) = (args.stage, args.required_text("result")?);
    let asked = stage.moment(&actor)?;
    if args.has("pending") {
        stage.settle().await;
        return match (stage.recorder.ledger.borrow().outcome(&actor), args.flag("pending")?) {
            (Some((outcome, _)), true) => {
                Err(Failure::from(format!("{actor} should still be pending")).with_outcome(&outcome))
            }
            (None, false) => Err(format!("{actor} is still pending").into()),
            _ => Ok(Value::Null),
        };
    }
    let window = Window::of(args, asked)?;
    let (outcome, at) = stage.outcome(&actor, window.remaining(stage)).await?;
    let (ok, error) = (args.value("ok")?, args.value("error")?);
    if ok.is_some() || error.is_some() {
        stage.compare_outcome(&format!("the result of {actor}"), &outcome, ok.as_ref(), error.as_ref())?;
    }
    if let Some(wanted) = args.value("is")? {
        let (Ok(either) | Err(either)) = &outcome;
        stage.compare(&format!("the outcome of {actor}"), &wanted, either)?;
    }
    window.admit(stage, &format!("the result of {actor}"), at)?;
    match outcome {
        Err(error) if ["ok", "error"].iter().any(|key| args.step.outcome.contains_key(*key)) => {
            Err(Failure::answered(error))
        }
        Ok(value) | Err(value) => Ok(value),
    }
}
