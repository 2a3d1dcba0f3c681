//! The tool `task`, which runs a subagent in a child session.

use serde_json::{Value, json};

use super::agent::{Purpose, Run};
use super::agents::{Agent, RULE_KEYS};
use super::server::Server;
use super::tool_calls::{OpenCall, Outcome};
use crate::json::{string, text};
use crate::opencode::machine::copy;
use crate::opencode::rules::Rule;

impl Server {
    /// A step for the user's own request for a subagent.
    pub fn begin_subtask(&mut self, mut run: Run, task: &Value) {
        let name = text(&task["agent"]);
        (run.step.assistant["mode"], run.step.assistant["agent"]) = (json!(name), json!(name));
        copy(&["modelID", "providerID"], &task["model"], &mut run.step.assistant);
        self.emit_message(&run.step.assistant);
        let mut input = json!({ "subagent_type": name });
        copy(&["prompt", "description", "command"], task, &mut input);
        let state = json!({ "status": "running", "input": input, "time": { "start": self.core.now } });
        let part = json!({ "type": "tool", "callID": self.core.id("call"), "tool": "task", "state": state });
        let part = self.emit_own_part(&run, part);
        if Agent::named(&self.core.here.config, name).is_none() {
            self.refuse_agent(&run.ticket.session, name);
            return self.break_off(run, "UnknownError: UnknownError");
        }
        run.step.purpose = Purpose::Subtask;
        self.begin_subagent(&mut run, OpenCall::new(part, None));
        self.await_calls(run);
    }

    pub fn finish_subtask(&mut self, run: &mut Run) {
        let assistant = &mut run.step.assistant;
        (assistant["finish"], assistant["time"]["completed"]) = (json!("tool-calls"), json!(self.core.now));
        self.emit_message(&run.step.assistant);
    }

    pub fn begin_subagent(&mut self, run: &mut Run, mut call: OpenCall) {
        let (here, input, session) = (self.core.here.clone(), call.input().clone(), run.session());
        let parent = self.store.session(&session).map(|parent| parent.info.clone()).unwrap_or_default();
        let (name, title) = (text(&input["subagent_type"]), text(&input["description"]));
        if parent["parentID"].is_string() && here.config["subagent_depth"].is_null() {
            let error =
                "Subagent depth limit reached (1). Increase \"subagent_depth\" to allow nested subagents.";
            return self.conclude(call, Err(error.to_owned()));
        }
        let Some(agent) = Agent::named(&here.config, name) else {
            return self.conclude(call, Err(format!("Unknown agent type: {name} is not a valid agent type")));
        };
        let (own, inherited) = (agent.rules(), Rule::listed(&parent["permission"], RULE_KEYS));
        let inherited =
            inherited.filter(|rule| rule.action == "deny" || rule.permission == "external_directory");
        let withheld =
            ["todowrite", "task"].into_iter().filter(|tool| own.iter().all(|it| it.permission != *tool));
        let rules = inherited.chain(withheld.map(|tool| Rule::new(tool, "*", "deny")));
        let options = json!({
            "parentID": session, "title": format!("{title} (@{name} subagent)"), "agent": name,
            "permission": Value::from_iter(rules.map(|rule| rule.to_json(RULE_KEYS))),
        });
        let earlier = self.store.session(text(&input["task_id"])).map(|child| child.info.clone());
        let child = string(&earlier.unwrap_or_else(|| self.create_session(None, &options))["id"]);
        let mut prompt = json!({ "agent": name, "parts": [{ "type": "text", "text": input["prompt"] }] });
        let mut model = json!({});
        copy(&["modelID", "providerID"], &run.step.assistant, &mut model);
        if agent.model.is_none() {
            prompt["model"] = model.clone();
            copy(&["variant"], &run.step.assistant, &mut prompt);
        }
        let state = &mut call.part["state"];
        state["title"] = json!(title);
        state["metadata"] = json!({ "parentSessionId": session, "sessionId": child, "model": model });
        call.part = self.emit_again(call.part);
        self.parents.insert(child.clone(), (run.ticket.clone(), string(&call.part["callID"])));
        run.step.calls.push(call);
        self.prompt(&child, &prompt, true).ok();
    }

    pub fn subagent_outcome(&self, call: &OpenCall) -> Outcome {
        let metadata = &call.part["state"]["metadata"];
        let child = text(&metadata["sessionId"]);
        let last =
            self.store.session(child).and_then(|child| child.latest("assistant")).ok_or("Task failed")?;
        let failed_call = last.parts_of("tool").rev().find_map(|tool| tool["state"]["error"].as_str());
        if let Some(error) = last.info["error"]["data"]["message"].as_str().or(failed_call) {
            return Err(format!("Subagent failed (task_id: {child}): {error}"));
        }
        let said = last.parts_of("text").next_back().map_or("", |part| text(&part["text"]));
        let output = format!(
            "<task id=\"{child}\" state=\"completed\">\n<task_result>\n{said}\n</task_result>\n</task>"
        );
        Ok((string(&call.input()["description"]), output, metadata.clone()))
    }
}
