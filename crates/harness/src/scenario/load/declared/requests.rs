//! Requests and their outcomes, orders, and the scenario's own replies.

use super::survey::{alters, flatten};
use super::{Checked, Review};
use crate::Form;
use crate::scenario::steps::{MALFORMED, REQUEST, Step};
use serde_json::{Map, Value, json};
use sessim_wire::form::Judge;
use sessim_wire::pattern::{self, list};
use sessim_wire::template;
use sessim_wire::text::Origin;
use std::collections::BTreeSet;

/// Whether a pattern for an error asks for one with these codes. One that takes any error does not.
fn asks_for(error: &Value, codes: &[&str]) -> bool {
    let code = if error.is_string() { error } else { &error["code"] };
    let is_vague = |pattern: &Value| pattern.is_null() || pattern == "$any" || pattern.get("$save").is_some();
    match error.get("$or").or(error.get("$and")) {
        Some(patterns) => list(patterns).iter().any(|error| asks_for(error, codes)),
        None if is_vague(code) => !is_vague(&error["message"]),
        None if template::is_deferred(code) => true,
        None => {
            !pattern::matches(code, &json!("")) && codes.iter().any(|it| pattern::matches(code, &json!(it)))
        }
    }
}

/// Finds the requests and orders that are wrong on purpose.
pub(super) fn mark_malformed(steps: &mut [Step], main: &str) {
    let codes = [MALFORMED, &["refused"]].concat();
    let expects = |keys: &Map<String, Value>| keys.get("error").is_some_and(|error| asks_for(error, &codes));
    let (mut actors, mut is_any) = (BTreeSet::new(), false);
    for step in flatten(steps) {
        is_any |= alters(step, main);
        if step.kind.name != "expect" {
            continue;
        }
        if let Some(actor) = step.args.get("result").filter(|_| expects(&step.args) || expects(&step.outcome))
        {
            is_any |= template::is_deferred(actor);
            actors.insert(template::as_text(actor));
        }
        let events =
            ["event", "events", "order"].into_iter().filter_map(|key| step.args.get(key)).flat_map(list);
        let is_denial = step.args.get("count").is_some_and(|count| count == 0);
        let replies = events.filter_map(|event| event["reply"].as_object());
        for reply in replies.filter(|reply| !is_denial && expects(reply)) {
            match reply.get("id").filter(|id| id.is_string() && !template::is_deferred(id)) {
                Some(actor) => _ = actors.insert(template::as_text(actor)),
                None => is_any = true,
            }
        }
    }
    let mut unmarked = Vec::from_iter(steps);
    while let Some(step) = unmarked.pop() {
        let is_collected = step.args.get("as").is_some_and(|actor| {
            actors.contains(&template::as_text(actor)) || (template::is_deferred(actor) && !actors.is_empty())
        });
        step.may_be_malformed |= is_any || is_collected || expects(&step.outcome);
        unmarked.extend(&mut step.body);
    }
}

/// The keys that a step passes on.
fn passed_on(step: &Step) -> Value {
    let is_own = |key: &String| step.kind.fields.iter().any(|field| field.name == key);
    step.args
        .iter()
        .filter(|(key, _)| !is_own(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

impl Review<'_> {
    /// The judge for values that a step sends to a program. A best-effort scenario may leave out required keys.
    fn handed_over(&self) -> Judge<'_> {
        Judge { is_supplied: &|_| false, is_lenient: self.scope.best_effort, ..self.strict }
    }

    pub(super) fn request(&self, step: &Step) -> Checked {
        let params = self.scope.subject.declared.params.get(&step.name);
        if let Some(form) = params.filter(|_| !step.may_be_malformed) {
            let what = format!("the parameters of `{}`", step.name);
            self.handed_over()
                .value(form, &passed_on(step))
                .map_err(|misfit| misfit.problem(&step.origin, &what))?;
        }
        self.outcome(&[&step.name], &step.outcome, &step.origin.parent())
    }

    pub(super) fn result(&self, step: &Step) -> Checked {
        let askers = step.args["result"].as_str().and_then(|actor| self.survey.named.get(actor));
        let Some(askers) = askers.filter(|askers| askers.iter().all(|asker| asker.kind.name == REQUEST.name))
        else {
            return Ok(());
        };
        let methods = Vec::from_iter(askers.iter().map(|asker| asker.name.as_str()));
        self.outcome(&methods, &step.args, &step.origin)?;
        self.outcome(&methods, &step.outcome, &step.origin.parent())
    }

    /// Checks the `ok` and `error` among `keys`, which are for a request with one of these methods.
    fn outcome(&self, methods: &[&str], keys: &Map<String, Value>, origin: &Origin) -> Checked {
        let declared = &self.scope.subject.declared;
        if self.survey.is_main_altered {
            return Ok(());
        }
        if let Some(ok) = keys.get("ok") {
            let result = |method: &&str| declared.results.get(*method).cloned().unwrap_or_else(Form::any);
            let what = format!("the result of `{}`", methods[0]);
            (self.lenient.pattern(&Form::union(methods.iter().map(result)), ok))
                .map_err(|misfit| misfit.problem(&origin.child("ok"), &what))?;
        }
        let Some(error) = keys.get("error") else { return Ok(()) };
        let Some(form) = declared.error_of(methods) else { return Ok(()) };
        let form = form.or("{ code: lost, message: text }");
        // A bare word is the error's code.
        let code = self.strict.pointer(&form, "/code").ok().filter(|_| error.is_string());
        (self.lenient.pattern(code.unwrap_or(&form), error))
            .map_err(|misfit| misfit.problem(&origin.child("error"), "a request's error"))
    }

    pub(super) fn order(&self, step: &Step) -> Checked {
        let to = template::as_text(&step.args["to"]);
        // The program in a pane is not known yet. If it does not understand the order, the run fails instead.
        let programs = self.survey.programs_behind(&to).filter(|_| !step.may_be_malformed);
        let orders: Option<Vec<_>> =
            programs.and_then(|all| all.iter().map(|it| it.orders.as_ref()).collect());
        let Some(orders) = orders else { return Ok(()) };
        let (order, judge) = (passed_on(step), self.handed_over());
        let misfits: Option<Vec<_>> = orders.iter().map(|form| judge.value(form, &order).err()).collect();
        match misfits.and_then(|mut misfits| misfits.pop()) {
            Some(misfit) => Err(misfit.problem(&step.origin, &format!("an order for {to}"))),
            None => Ok(()),
        }
    }

    pub(super) fn fixture(&self, step: &Step) -> Checked {
        let mut programs = self.scope.subject.programs.iter();
        let owner = programs.find(|program| program.fixtures.iter().any(|(key, _)| *key == step.name));
        let form =
            owner.and_then(|program| program.orders.as_ref()?.keys().find(|(key, _)| *key == step.name));
        let Some(((_, form), entries)) = form.zip(step.args.get("entries")) else { return Ok(()) };
        self.handed_over()
            .value(form, entries)
            .map_err(|misfit| misfit.problem(&step.origin, &format!("`{}`", step.name)))
    }

    pub(super) fn reply(&self, step: &Step) -> Checked {
        // A `reply` fails if no request matches, but an `answer` would silently never apply, so it is checked strictly.
        let judge = if step.kind.name == "answer" { self.strict } else { self.lenient };
        let request = match step.args.get("callback") {
            Some(method) => {
                let form = self.event_form("callback", method);
                let methods = self.strict.pointer(&form, "/method").unwrap_or(&form);
                (Judge { is_supplied: &|_| false, ..judge }.pattern(methods, method)).map_err(|misfit| {
                    misfit.problem(&step.origin_of("callback"), "the subject's callbacks")
                })?;
                form
            }
            None => self.message_form(),
        };
        let Some(pattern) = step.args.get("request") else { return Ok(()) };
        judge
            .pattern(&request, pattern)
            .map_err(|misfit| misfit.problem(&step.origin_of("request"), "a request"))
    }
}
