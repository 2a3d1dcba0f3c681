//! Events as scenarios see them: `{KIND: {fields}, by, pid, actor, at}`.

use serde_json::{Map, Value, json};
use sessim_wire::pattern::{self, Saved};
use sessim_world::trace::{Event, EventKind, Label};
use std::borrow::Cow;

/// The keys beside the kind.
pub(crate) const COMMON_KEYS: &[&str] = &["by", "pid", "actor", "at"];

/// The fields of a built-in kind, as patterns name them. `None` if there is no such kind.
pub(crate) fn fields_of(kind: &str) -> Option<Vec<&'static str>> {
    let (_, _, fields) = EventKind::CATALOGUE.iter().find(|(name, ..)| *name == kind && kind != "note")?;
    let shown = |field: &&'static str| match *field {
        "child" => vec!["name", "program", "pid", "started"],
        "status" => vec!["code", "signal"],
        "to" if kind == "signal" => vec!["to", "pid"],
        "pipe" => vec!["pipe", "process", "stream"],
        "frame" => vec!["pipe", "process", "stream", "size", "json", "flaw", "text"],
        field if is_for_checkers(kind, field) => vec![],
        field => vec![field],
    };
    Some(fields.iter().flat_map(shown).collect())
}

/// Whether a field only repeats, as a typed value, what patterns match in `action` and `point`.
fn is_for_checkers(kind: &str, field: &str) -> bool {
    matches!((kind, field), ("fault" | "hold", "kind" | "site"))
}

/// Whether a field names what an operation acts on, so that `*` in it is any text, as in a fault.
pub(crate) fn is_target(kind: &str, field: &str) -> bool {
    let is_named_so = matches!(field, "path" | "pipe" | "pty" | "address")
        || matches!((kind, field), ("rename" | "link", "from" | "to") | ("spawn" | "spawn-failed", "name"));
    is_named_so && kind != "note" && EventKind::CATALOGUE.iter().any(|(name, ..)| *name == kind)
}

/// Turns each target that holds `*` into `$glob`.
pub(crate) fn read_wildcards(kind: &str, pattern: &mut Value, is_in_target: bool) {
    match pattern {
        Value::String(text) if is_in_target && text.contains('*') => *pattern = json!({ "$glob": text }),
        Value::Array(items) => items.iter_mut().for_each(|item| read_wildcards(kind, item, is_in_target)),
        Value::Object(map) => map.iter_mut().for_each(|(key, inner)| match key.as_str() {
            "$not" | "$or" | "$and" | "$each" | "$first" | "$last" => {
                read_wildcards(kind, inner, is_in_target)
            }
            "$contains" if !is_in_target => read_wildcards(kind, inner, false),
            key if key == kind => read_wildcards(kind, inner, false),
            key if is_target(kind, key) => read_wildcards(kind, inner, true),
            _ => {}
        }),
        _ => {}
    }
}

/// The kind's name in patterns: a note goes by its own.
pub fn kind_of(event: &Event) -> &str {
    match &event.kind {
        EventKind::Note { name, .. } => name,
        other => other.name(),
    }
}

/// The kind's fields, flattened and without those that are empty.
pub fn fields(event: &Event) -> Value {
    let raw = match &event.kind {
        EventKind::Note { data, .. } => return data.clone(),
        EventKind::Frame { frame } => json!(frame),
        EventKind::Exit { status } => json!(status),
        other => json!(other)[other.name()].take(),
    };
    let Value::Object(raw) = raw else { return raw };
    let mut shown = Map::new();
    let mut put = |key: &str, value: Value| {
        if !value.is_null() {
            shown.insert(key.to_owned(), value);
        }
    };
    for (key, mut value) in raw {
        match key.as_str() {
            "child" => {
                ["name", "program"].into_iter().for_each(|key| put(key, value[key].take()));
                ["pid", "started"].into_iter().for_each(|key| put(key, value["id"][key].take()));
            }
            "to" if value.is_object() => {
                put("to", value["name"].take());
                put("pid", value["id"]["pid"].take());
            }
            "pipe" => {
                put("pipe", value["name"].take());
                put("process", value["owner"]["name"].take());
                put("stream", value["stream"].take());
            }
            "mode" => put("mode", value.as_u64().map(|mode| format!("{mode:04o}")).into()),
            key if is_for_checkers(event.kind.name(), key) => {}
            _ => put(&key, value),
        }
    }
    shown.into()
}

/// One field, as [`fields`] would give it. It avoids copying the whole event where it can.
pub(crate) fn field<'a>(event: &'a Event, key: &str) -> Option<Cow<'a, Value>> {
    field_in_place(event, key).or_else(|| Some(Cow::Owned(fields(event).get_mut(key)?.take())))
}

/// The commonest fields, read straight from the event. `None` for any other, or if it is absent.
fn field_in_place<'a>(event: &'a Event, key: &str) -> Option<Cow<'a, Value>> {
    use EventKind::*;
    let field = match (&event.kind, key) {
        (Frame { frame }, "stream") => Cow::Owned(frame.pipe.stream.name().into()),
        (Frame { frame }, "json") => Cow::Borrowed(frame.json.as_deref()?),
        (Notice { method, .. } | Callback { method, .. } | Reply { method, .. }, "method") => {
            Cow::Owned(method.as_str().into())
        }
        (Notice { params, .. } | Callback { params, .. }, "params") => Cow::Borrowed(&**params),
        (Note { data, .. }, key) if !key.starts_with('$') => Cow::Borrowed(data.get(key)?),
        _ => return None,
    };
    (!field.is_null()).then_some(field)
}

pub(crate) fn view(event: &Event) -> Value {
    let mut view = Map::from_iter([(kind_of(event).to_owned(), fields(event))]);
    view.insert("by".into(), event.process.name.as_str().into());
    view.insert("pid".into(), event.process.id.pid.into());
    view.insert("at".into(), (event.at.as_millis() as u64).into());
    view.extend(event.actor.as_deref().map(|actor| ("actor".into(), actor.into())));
    view.into()
}

/// Says whether a name in a scenario, such as `proxy#2` or one given by `as`, means this process.
pub(crate) type Naming<'a> = &'a dyn Fn(&str, &Label) -> bool;

/// A pattern for events of one kind.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct EventPattern {
    pub kind: String,
    /// The names of processes are taken out of the pattern, since a process may go by several.
    by: Option<String>,
    subject: Option<String>,
    rest: Value,
}

impl EventPattern {
    pub fn new(pattern: &Value) -> Result<Self, String> {
        let mut rest = match pattern {
            Value::String(kind) => Map::from_iter([(kind.clone(), Value::Null)]),
            other => other.as_object().cloned().unwrap_or_default(),
        };
        let mut kinds = rest.keys().filter(|key| !COMMON_KEYS.contains(&key.as_str()));
        let (Some(kind), None) = (kinds.next().cloned(), kinds.next()) else {
            return Err("an event pattern names one kind, like { spawn: { name: proxy } }".to_owned());
        };
        let take_name = |map: &mut Map<String, Value>, key: &str| {
            let name = map.get(key)?.as_str().filter(|name| !name.starts_with('$'))?.to_owned();
            map.shift_remove(key).map(|_| name)
        };
        let by = take_name(&mut rest, "by");
        let subject_key = match kind.as_str() {
            "signal" => Some("to"),
            "frame" | "pipe-write" | "pipe-read" | "pipe-close" => Some("process"),
            _ => None,
        };
        let subject = subject_key.and_then(|key| take_name(rest[&kind].as_object_mut()?, key));
        if rest[&kind].is_null() {
            rest.shift_remove(&kind);
        }
        if let Some(fields) = rest.get_mut(&kind) {
            read_wildcards(&kind, fields, false);
        }
        Ok(Self { kind, by, subject, rest: rest.into() })
    }

    /// Gives `*` its meaning in a pattern for such events, or for the part of them at `pointer`.
    pub(crate) fn read_wildcards(&self, pattern: &mut Value, pointer: &str) {
        match pointer.strip_prefix('/') {
            Some(field) if !is_target(&self.kind, field) => {}
            field => read_wildcards(&self.kind, pattern, field.is_some()),
        }
    }

    /// The built-in kind whose events can match.
    pub(crate) fn trace_kind(&self) -> &'static str {
        EventKind::CATALOGUE.iter().map(|(name, ..)| *name).find(|name| *name == self.kind).unwrap_or("note")
    }

    /// The part that the event's [`fields`] must match; null if they may be anything.
    pub(crate) fn for_fields(&self) -> &Value {
        &self.rest[&self.kind]
    }

    /// Whether the kind and the processes are right.
    pub(crate) fn concerns(&self, event: &Event, naming: Naming<'_>) -> bool {
        let subject = match &event.kind {
            _ if kind_of(event) != self.kind => return false,
            EventKind::Signal { to, .. } => to,
            EventKind::Frame { frame } => &frame.pipe.owner,
            EventKind::PipeWrite { pipe, .. }
            | EventKind::PipeRead { pipe, .. }
            | EventKind::PipeClose { pipe } => &pipe.owner,
            _ => &event.process,
        };
        self.by.as_ref().is_none_or(|by| naming(by, &event.process))
            && self.subject.as_ref().is_none_or(|name| naming(name, subject))
    }

    pub(crate) fn matches(&self, event: &Event, naming: Naming<'_>, saved: &mut Saved) -> bool {
        self.concerns(event, naming)
            && self
                .matches_in_place(event, saved)
                .unwrap_or_else(|| pattern::check(&self.rest, Some(&view(event)), saved).is_ok())
    }

    /// Decides without a copy of the event, which may hold megabytes, if the pattern allows that.
    fn matches_in_place(&self, event: &Event, saved: &mut Saved) -> Option<bool> {
        let wanted = self.rest.get(&self.kind)?.as_object()?;
        let (mut caught, mut decided) =
            (Saved::new(), self.rest.as_object()?.len() == 1 && !wanted.is_empty());
        for (key, wanted) in wanted {
            match field_in_place(event, key) {
                Some(field) if pattern::check(wanted, Some(&field), &mut caught).is_err() => {
                    return Some(false);
                }
                Some(_) => {}
                None => decided = false,
            }
        }
        decided.then(|| saved.append(&mut caught)).map(|()| true)
    }

    /// How an event of the right kind and process differs from the pattern, and how deep the difference lies.
    pub(crate) fn difference(&self, event: &Event) -> Option<(usize, String)> {
        let view = view(event);
        let mismatch = pattern::check(&self.rest, Some(&view), &mut Saved::new()).err()?;
        Some((mismatch.depth(), mismatch.to_string()))
    }
}
