//! The form of each kind of event.

use super::Review;
use crate::scenario::event_pattern::{self, fields_of};
use crate::{Form, Subject};
use serde_json::Value;
use sessim_wire::form::Judge;
use sessim_wire::pattern;
use sessim_wire::template;
use sessim_world::observe::Verdict;
use sessim_world::trace::{DRIVER, Event, FrameFlaw, Level, Phase, Stream};
use std::collections::BTreeMap;

/// The signals that an exit may name. Those that have no name there go by their number, as text.
fn fatal_signals() -> Form {
    Form::words((1..=64).map(sessim_world::os::signal_name))
}

pub(super) fn exit_form() -> Form {
    Form::from("{ code: number }").with("signal", fatal_signals())
}

/// What is known of events, for one subject and the executables of one scenario.
struct EventForms<'a> {
    subject: &'a Subject,
    executables: Vec<&'a str>,
    /// Whether the main program can be trusted to keep to its declarations.
    is_main_itself: bool,
}

impl EventForms<'_> {
    fn executables(&self, suffixes: &[&str]) -> Form {
        let programs = self.subject.programs.iter().map(|program| program.name.as_str());
        let names = programs.chain(self.executables.iter().copied()).chain([DRIVER]);
        let form =
            Form::words(names.flat_map(|name| suffixes.iter().map(move |suffix| format!("{name}{suffix}"))));
        let is_built = self.executables.iter().any(|name| template::fixed_start(name).is_some());
        if self.subject.declared.runs_only_its_programs && !is_built { form } else { form.or("...") }
    }

    fn messages(&self) -> Form {
        let declared = &self.subject.declared;
        let Some(messages) = declared.messages.clone() else { return Form::any() };
        let requests = self.subject.requests.iter().map(|request| &request.id);
        let own = Form::words(requests.chain(declared.notices.keys()).chain(declared.callbacks.keys()));
        // If this were `any`, joining it would lose the keys that `messages` declares for the payload.
        let payload = Form::from("{ ... }|[any]|text|number|flag");
        let envelope = Form::from("{ id, error }").with("params", payload.clone()).with("result", payload);
        messages.or(envelope.with("method", own))
    }

    /// `method` is a pattern. The parameters and results are those of the methods that it matches.
    fn of(&self, kind: &str, method: &Value) -> Form {
        let declared = &self.subject.declared;
        let Some(fields) = fields_of(kind) else {
            return declared.note_fields.get(kind).cloned().unwrap_or_else(Form::any);
        };
        let methods: Vec<&String> = match kind {
            "request" | "reply" => self.subject.requests.iter().map(|request| &request.id).collect(),
            "notice" if self.is_main_itself => declared.notices.keys().collect(),
            "callback" | "answer" if self.is_main_itself => declared.callbacks.keys().collect(),
            _ => Vec::new(),
        };
        let by_method = |forms: &BTreeMap<String, Form>| {
            let is_open = method.is_null() || template::parts(method).any(template::is_deferred);
            let chosen =
                methods.iter().filter(|name| is_open || pattern::matches(method, &name.as_str().into()));
            let forms = chosen.map(|name| forms.get(*name).cloned().unwrap_or_else(Form::any));
            forms.reduce(Form::or).filter(|_| self.is_main_itself).unwrap_or_else(Form::any)
        };
        let field_form = |field: &str| match (kind, field) {
            // The reply to a line that a `send` wrote has no method.
            ("reply", "method") if !methods.is_empty() => {
                Form::words(methods.iter().copied()).or(Form::words([""]))
            }
            (_, "method") if !methods.is_empty() => Form::words(methods.iter().copied()),
            ("request", "params") => by_method(&declared.params),
            ("notice", "params") => by_method(&declared.notices),
            ("callback", "params") => by_method(&declared.callbacks),
            ("reply", "result") => by_method(&declared.results),
            ("reply", "error") => {
                declared.error.clone().filter(|_| self.is_main_itself).unwrap_or_else(Form::any)
            }
            ("answer", "error") => Form::any(),
            ("rule-due", "error") => "text".into(),
            (_, "error") => Form::words(Verdict::error_names()).or("..."),
            ("frame", "json") => self.messages(),
            ("spawn", "name" | "program") => self.executables(&[""]),
            ("spawn-failed", "name") => self.executables(&[""]).or("..."),
            (_, "pipe") => self.executables(&[".stdin", ".stdout", ".stderr"]),
            ("mark", "name") => {
                let known = Form::words(self.subject.marks.iter().map(|mark| &mark.id));
                if declared.runs_only_its_programs && self.is_main_itself { known } else { known.or("...") }
            }
            ("fault", "action") => {
                Form::words(Verdict::error_names()).or("kill|freeze|power-loss|stall|hold|...")
            }
            ("exit", "signal") => fatal_signals(),
            ("signal", "signal") => Form::of::<sessim_world::process::Signal>(),
            (_, "stream") => Form::of::<Stream>(),
            (_, "flaw") => Form::of::<FrameFlaw>(),
            (_, "level") => Form::of::<Level>(),
            (_, "phase") => Form::of::<Phase>(),
            ("signal", "group") | (_, "emptied" | "symbolic") => "flag".into(),
            (_, "pid" | "started" | "size" | "code" | "number" | "rule" | "group") => "number".into(),
            (_, "text") => "text|[number]".into(),
            (_, "args") => "[text]".into(),
            (_, "env") => "{ *: text }".into(),
            ("process-read", "found") => "{ pid: number, started: number }".into(),
            ("process-list", "found") => "[{ pid: number, started: number }]".into(),
            (_, "path" | "from" | "to" | "pty" | "address" | "process" | "key" | "value" | "mode")
            | (_, "name" | "message" | "method" | "action" | "point") => "text".into(),
            _ => Form::any(),
        };
        fields.iter().fold("{}".into(), |form: Form, field| form.with(field, field_form(field)))
    }
}

impl Review<'_> {
    fn event_forms(&self) -> EventForms<'_> {
        let executables = self.scope.executables.iter().map(String::as_str).collect();
        EventForms { subject: self.scope.subject, executables, is_main_itself: !self.survey.is_main_altered }
    }

    pub(super) fn event_form(&self, kind: &str, method: &Value) -> Form {
        self.event_forms().of(kind, method)
    }

    pub(super) fn message_form(&self) -> Form {
        self.event_forms().messages()
    }

    pub(super) fn executable_form(&self) -> Form {
        self.event_forms().executables(&[""])
    }
}

/// The fields of a kind of event. A message's payload is left open, since it depends on the method.
pub(crate) fn event_form(subject: &Subject, kind: &str) -> Form {
    let form = EventForms { subject, executables: Vec::new(), is_main_itself: true }.of(kind, &Value::Null);
    let is_payload = |key: &&str| fields_of(kind).is_some() && form.key(key).is_some();
    ["params", "result", "json"]
        .into_iter()
        .filter(is_payload)
        .fold(form.clone(), |all, key| all.with(key, "any"))
}

/// How each event of a trace departs from what its subject declares. A declaration that lacks what
/// a program really sends would have a sound scenario refused.
pub fn check_declarations(subject: &Subject, events: &[Event]) -> Vec<String> {
    let (forms, mut known) =
        (EventForms { subject, executables: Vec::new(), is_main_itself: true }, BTreeMap::new());
    let check = |event: &Event| {
        let (kind, fields) = (event_pattern::kind_of(event), event_pattern::fields(event));
        let method = fields.get("method").cloned().unwrap_or_default();
        let form =
            known.entry((kind.to_owned(), method.to_string())).or_insert_with(|| forms.of(kind, &method));
        let misfit = Judge::FINAL.value(form, &fields).err()?;
        Some(format!("{kind} {method} at /{}: {misfit}", misfit.path.join("/")))
    };
    events.iter().filter_map(check).collect()
}
