//! Expectations about the trace.

use super::timing::Window;
use crate::scenario::event_pattern::{self, COMMON_KEYS, EventPattern};
use crate::scenario::run::{Failure, Moment, transcript};
use crate::scenario::steps::{Args, Query, StepResult};
use serde_json::Value;
use sessim_wire::pattern::list;
use sessim_wire::text::brief;
use sessim_world::trace::Event;

/// A pattern for the events that a step picked, in which `*` means what it does in picking them.
fn about_events(args: Args<'_>, key: &str) -> Result<Option<Value>, Failure> {
    let Some(mut pattern) = args.value(key)? else { return Ok(None) };
    let pointer = args.text("take")?;
    for picker in args.events(if args.has("event") { "event" } else { "events" })? {
        picker.read_wildcards(&mut pattern, pointer.as_deref().unwrap_or_default());
    }
    Ok(Some(pattern))
}

pub(super) async fn event(args: Args<'_>) -> StepResult {
    let (stage, window) = (args.stage, Window::of(args, args.stage.now())?);
    let picked = Query::of(args, "event")?.next(window.remaining(stage)).await?;
    window.admit(stage, "the event", picked.event.at)?;
    if let Some(name) = args.text("as")? {
        stage.name_moment(&name, Moment { at: picked.event.at, next_event: picked.index + 1 });
    }
    about_events(args, "is")?.map_or(Ok(()), |wanted| stage.compare("the event", &wanted, &picked.value))?;
    Ok(picked.value)
}

pub(super) async fn order(args: Args<'_>) -> StepResult {
    let (stage, written) = (args.stage, &args.step.args["order"]);
    let mut query = Query::with_patterns(args, Vec::new())?;
    // Each pattern is filled in at its turn, so that it can use what an earlier one saved.
    for (position, pattern) in list(written).iter().enumerate() {
        let wanted = stage.expand(pattern)?;
        query.patterns = vec![EventPattern::new(&wanted)?];
        if let Some((index, _)) = query.any(stage.patience()).await {
            query.span.start = index + 1;
            continue;
        }
        let which = format!("event {} of the order, {},", position + 1, brief(&wanted, 200));
        return Err(match stage.find(&query.patterns, &mut 0, |index| index < query.span.start) {
            Some((_, early)) => {
                Failure::from(format!("{which} happened only too early, and never after event {position}"))
                    .with("event", transcript::line(&early))
            }
            None => query.not_found(format!("{which} never happened")),
        });
    }
    Ok(Value::Null)
}

/// A pattern in `are` or `each` is for the whole event if it names a kind or a common key, and otherwise for its fields.
fn as_seen_by(pattern: &Value, event: &Event, picked_by: &[EventPattern]) -> Value {
    let is_outer = |key: &String| {
        picked_by.iter().any(|picker| picker.kind == *key) || COMMON_KEYS.contains(&key.as_str())
    };
    let fields = event_pattern::fields(event);
    let names_outer = pattern
        .as_object()
        .is_some_and(|keys| keys.keys().any(|key| is_outer(key) && fields.get(key).is_none()));
    let is_kind = pattern
        .as_object()
        .is_some_and(|keys| keys.get(event_pattern::kind_of(event)).is_some_and(Value::is_object));
    if names_outer || is_kind { event_pattern::view(event) } else { fields }
}

pub(super) async fn all(args: Args<'_>) -> StepResult {
    let (stage, query) = (args.stage, Query::of(args, "events")?);
    let (are, count, each) = (about_events(args, "are")?, args.value("count")?, about_events(args, "each")?);
    let (is, joined) = (about_events(args, "is")?, args.value("joined")?);
    if joined.as_ref().is_some_and(|joined| !joined.is_object()) {
        return Err("`joined` is a map from a JSON pointer to a pattern".into());
    }
    let attempt = async || {
        let found = query.all();
        let whole = query.whole(&found);
        let listed = |failure: Failure| {
            found
                .iter()
                .take(10)
                .fold(failure, |failure, one| failure.with("event", transcript::line(&one.event)))
        };
        let how_many = format!("the number of `{}` events", query.patterns[0].kind);
        let are_count = are.as_ref().and_then(Value::as_array).map(|are| Value::from(are.len()));
        for count in count.iter().chain(&are_count) {
            stage.compare(&how_many, count, &found.len().into()).map_err(listed)?;
        }
        if each.is_some() && found.is_empty() {
            return Err(query.not_found("there is no such event".to_owned()));
        }
        for wanted in are.iter().filter(|are| !are.is_array()).chain(&is) {
            stage.compare("the list of events", wanted, &whole)?;
        }
        for (index, one) in found.iter().enumerate() {
            for pattern in are.iter().filter_map(|are| are.get(index)).chain(&each) {
                let seen = if args.has("take") {
                    &one.value
                } else {
                    &as_seen_by(pattern, &one.event, &query.patterns)
                };
                stage.compare(&format!("event {}", index + 1), pattern, seen).map_err(listed)?;
            }
        }
        for (pointer, pattern) in joined.iter().filter_map(Value::as_object).flatten() {
            let text: String = found.iter().filter_map(|one| one.value.pointer(pointer)?.as_str()).collect();
            stage.compare(&format!("the joined text at {pointer}"), pattern, &text.into())?;
        }
        Ok(found.len().into())
    };
    stage.once_settled(attempt).await
}

pub(super) async fn never(args: Args<'_>) -> StepResult {
    match Query::of(args, "event")?.any(args.duration("for")?.unwrap_or_default()).await {
        Some((_, event)) => Err(format!("this should never happen: {}", transcript::line(&event)).into()),
        None => Ok(Value::Null),
    }
}
