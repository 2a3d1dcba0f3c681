//! Expectations about the trace.

use super::timing::Window;
use crate::scenario::event_pattern::{self, COMMON_KEYS, EventPattern};
use crate::scenario::run::{Failure, Moment, transcript};
use crate::scenario::steps::{Args, StepResult};
use serde_json::Value;
use sessim_wire::text::brief;
use sessim_world::trace::Event;
use sessim_world::units::show_duration;

fn kinds(patterns: &[EventPattern]) -> Vec<&'static str> {
    patterns.iter().map(EventPattern::trace_kind).collect()
}

pub(super) async fn event(args: Args<'_>) -> StepResult {
    let (stage, patterns) = (args.stage, args.events("event")?);
    let window = Window::of(args, stage.now())?;
    let wait = window.remaining(stage);
    let Some((index, event)) = stage.take_event(&patterns, window.first_event, wait).await else {
        return Err(stage.not_found(
            format!("no such event came within {}", show_duration(wait)),
            &patterns,
            window.first_event,
        ));
    };
    window.admit(stage, "the event", event.at)?;
    if let Some(name) = args.text("as")? {
        stage.name_moment(&name, Moment { at: event.at, next_event: index + 1 });
    }
    Ok(if args.step.outcome.is_empty() { Value::Null } else { event_pattern::fields(&event) })
}

pub(super) async fn order(args: Args<'_>) -> StepResult {
    let stage = args.stage;
    let mut searched = Window::of(args, stage.now())?.first_event;
    let written = &args.step.args["order"];
    // Each pattern is filled in at its turn, so that it can use what an earlier one saved.
    for (position, pattern) in
        written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice).iter().enumerate()
    {
        let wanted = stage.expand(pattern)?;
        let (pattern, from) = ([EventPattern::new(&wanted)?], searched);
        if stage
            .until(&kinds(&pattern), stage.patience(), || stage.find(&pattern, &mut searched, |_| true))
            .await
            .is_some()
        {
            continue;
        }
        let which = format!("event {} of the order, {},", position + 1, brief(&wanted, 200));
        return Err(match stage.find(&pattern, &mut 0, |index| index < from) {
            Some((_, early)) => {
                Failure::from(format!("{which} happened only too early, and never after event {position}"))
                    .with("event", transcript::line(&early))
            }
            None => stage.not_found(format!("{which} never happened"), &pattern, from),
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
    let (stage, patterns) = (args.stage, args.events("events")?);
    let first_event = Window::of(args, stage.now())?.first_event;
    let (are, count, each) = (args.value("are")?, args.value("count")?, args.value("each")?);
    let joined = args.value("joined")?;
    if joined.as_ref().is_some_and(|joined| !joined.is_object()) {
        return Err("`joined` is a map from a JSON pointer to a pattern".to_owned().into());
    }
    let attempt = async || {
        let mut searched = first_event;
        let found: Vec<Event> =
            std::iter::from_fn(|| Some(stage.find(&patterns, &mut searched, |_| true)?.1)).collect();
        let listed = |failure: Failure| {
            found
                .iter()
                .take(10)
                .fold(failure, |failure, event| failure.with("event", transcript::line(event)))
        };
        let how_many = format!("the number of `{}` events", patterns[0].kind);
        let are_count = are.as_ref().and_then(Value::as_array).map(|are| Value::from(are.len()));
        for count in count.iter().chain(&are_count) {
            stage.compare(&how_many, count, &found.len().into()).map_err(listed)?;
        }
        if each.is_some() && found.is_empty() {
            return Err(stage.not_found("there is no such event".to_owned(), &patterns, first_event));
        }
        if let Some(are) = are.as_ref().filter(|are| !are.is_array()) {
            stage.compare("the list of events", are, &found.iter().map(event_pattern::fields).collect())?;
        }
        for (index, event) in found.iter().enumerate() {
            for pattern in are.iter().filter_map(|are| are.get(index)).chain(&each) {
                stage
                    .compare(&format!("event {}", index + 1), pattern, &as_seen_by(pattern, event, &patterns))
                    .map_err(listed)?;
            }
        }
        for (pointer, pattern) in joined.iter().filter_map(Value::as_object).flatten() {
            let piece = |event| Some(event_pattern::fields(event).pointer(pointer)?.as_str()?.to_owned());
            let whole: String = found.iter().filter_map(piece).collect();
            stage.compare(&format!("the joined text at {pointer}"), pattern, &whole.into())?;
        }
        Ok(found.len().into())
    };
    stage.once_settled(attempt).await
}

pub(super) async fn never(args: Args<'_>) -> StepResult {
    let (stage, patterns) = (args.stage, args.events("event")?);
    let mut searched = Window::of(args, stage.now())?.first_event;
    let wait = args.duration("for")?.unwrap_or_default();
    match stage.until(&kinds(&patterns), wait, || stage.find(&patterns, &mut searched, |_| true)).await {
        Some((_, event)) => Err(format!("this should never happen: {}", transcript::line(&event)).into()),
        None => Ok(Value::Null),
    }
}
