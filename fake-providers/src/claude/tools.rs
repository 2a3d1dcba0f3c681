//! Which tools are on offer, and what each does.

use serde_json::{Value, json};

use super::catalog::TOOLS;
use super::permissions::listed;
use super::session::Session;
use super::turn::Agent;
use super::{mcp, schema};
use crate::json::text;
use crate::model::ToolCall;
use crate::pretend;

/// What came of a call.
pub(super) struct Outcome {
    /// For the model.
    pub content: Value,
    /// Only some tools say so when all went well.
    pub is_error: Option<bool>,
    /// The `tool_use_result`, for the host.
    pub detail: Value,
}

impl Outcome {
    pub fn done(content: impl Into<Value>, detail: Value) -> Self {
        Self { content: content.into(), is_error: None, detail }
    }

    pub fn failed(words: impl Into<String>) -> Self {
        let words = words.into();
        Self { detail: format!("Error: {words}").into(), content: words.into(), is_error: Some(true) }
    }

    /// The call could not be right.
    pub fn misused(words: String) -> Self {
        Self { content: format!("<tool_use_error>{words}</tool_use_error>").into(), ..Self::failed(words) }
    }

    /// The turn was interrupted.
    pub fn rejected() -> Self {
        Self {
            detail: "User rejected tool use".into(),
            ..Self::failed("The user doesn't want to proceed with this tool use.")
        }
    }
}

fn missing_from(tool: &str, input: &Value) -> impl Iterator<Item = &'static str> {
    let required: &'static [&str] = match tool {
        "Bash" => &["command"],
        "Read" => &["file_path"],
        "Write" => &["file_path", "content"],
        "Edit" => &["file_path", "old_string", "new_string"],
        "Agent" | "Task" => &["description", "prompt"],
        "AskUserQuestion" => &["questions"],
        _ => &[],
    };
    required.iter().copied().filter(move |key| input.get(*key).is_none())
}

/// Says which of a tool's parameters the input lacks.
pub(super) fn fault_in(tool: &str, input: &Value) -> Option<String> {
    let missing = missing_from(tool, input);
    let missing = Vec::from_iter(missing.map(|key| format!("\nThe required parameter `{key}` is missing")));
    let issues = if missing.len() == 1 { "issue" } else { "issues" };
    (!missing.is_empty()).then(|| format!("{tool} failed due to the following {issues}:{}", missing.concat()))
}

impl Session {
    pub fn can_ask(&self) -> bool {
        let flags = &self.launch.flags;
        (self.launch.is_interactive || flags.value("--permission-prompt-tool") == Some("stdio"))
            && flags.value("--permission-prompts") != Some("none")
    }

    pub fn tools(&self) -> Vec<String> {
        let flags = &self.launch.flags;
        let chosen = Vec::from_iter(flags.values("--tools").flat_map(listed));
        let is_chosen = |tool: &str| chosen.contains(&tool) || (tool == "Task" && chosen.contains(&"Agent"));
        let has_all = !flags.has("--tools") || is_chosen("default");
        let permissions = self.permissions.borrow();
        let is_offered = |tool: &&str| match *tool {
            "StructuredOutput" => self.settings.borrow().schema.is_some(),
            "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode" if !self.can_ask() => false,
            "Glob" | "Grep" => is_chosen(tool) || (has_all && permissions.has_rule("deny", "Bash", None)),
            "TodoWrite" => is_chosen(tool),
            _ => has_all || is_chosen(tool),
        };
        let all = TOOLS.split(' ').filter(is_offered).map(str::to_owned).chain(self.servers.borrow().tools());
        all.filter(|tool| !permissions.has_rule("deny", tool, None)).collect()
    }
}

impl Agent {
    pub fn tools_for_model(&self) -> Vec<String> {
        let is_for_user = |tool: &String| tool == "AskUserQuestion" || tool.ends_with("PlanMode");
        let tools =
            self.session.tools().into_iter().filter(|tool| self.subagent.is_none() || !is_for_user(tool));
        tools.map(|tool| if tool == "Task" { "Agent".into() } else { tool }).collect()
    }

    /// Refuses a call that nobody need be asked about.
    pub async fn check(&self, call: &ToolCall) -> Result<(), Outcome> {
        let name = if call.name == "Task" { "Agent" } else { &call.name };
        if !self.tools_for_model().iter().any(|tool| tool == name) {
            if self.session.servers.borrow().is_out_of_reach(name) {
                let what = "Claude Code's MCP servers, other than those in the host's own process";
                return Err(Outcome::failed(crate::unimplemented::report(&self.session.world, what)));
            }
            let is_known = name == "Agent" || TOOLS.split(' ').any(|tool| tool == name);
            let cause = format!(". {name} is disabled for this session, in subagents as well as here.");
            let words =
                format!("Error: No such tool available: {name}{}", if is_known { &cause } else { "" });
            return Err(Outcome { detail: words.as_str().into(), ..Outcome::misused(words) });
        }
        if let Some(fault) = fault_in(name, &call.input) {
            let issue = |key| json!({ "expected": "string", "code": "invalid_type", "path": [key], "message": "Invalid input: expected string, received undefined" });
            let detail = format!(
                "InputValidationError: {:#}",
                Value::from_iter(missing_from(name, &call.input).map(issue))
            );
            return Err(Outcome {
                detail: detail.into(),
                ..Outcome::misused(format!("InputValidationError: {fault}"))
            });
        }
        match name {
            "ExitPlanMode" if self.session.permissions.borrow().mode != "plan" => {
                Err(Outcome::misused("You are not in plan mode.".into()))
            }
            "Write" | "Edit" => self.session.changed_text(&call.input).await.map(drop),
            _ => Ok(()),
        }
    }

    pub async fn run(&self, call: &ToolCall) -> Outcome {
        let (session, input) = (&self.session, &call.input);
        match call.name.as_str() {
            "Bash" if input["run_in_background"] == true => session.run_in_background(call),
            "Bash" => self.run_command(text(&input["command"])).await,
            "Read" => session.read_file(input).await,
            "Write" | "Edit" => session.change_file(input).await.unwrap_or_else(|refusal| refusal),
            "Agent" | "Task" => self.delegate(call).await,
            "AskUserQuestion" => answers_in(input),
            "StructuredOutput" => self.take_structured(input),
            "EnterPlanMode" => {
                session.set_mode("plan");
                Outcome::done("Entered plan mode.", json!({ "message": "Entered plan mode." }))
            }
            "ExitPlanMode" => {
                let next = Some(session.permissions.borrow())
                    .filter(|it| it.mode == "plan")
                    .map(|it| it.mode_before_plan);
                next.into_iter().for_each(|mode| session.set_mode(mode));
                let detail = json!({ "plan": input["plan"], "isAgent": false });
                Outcome::done("User has approved exiting plan mode. You can now proceed.", detail)
            }
            name => match mcp::parts_of(name) {
                Some((server, tool)) => {
                    let called = self.unless_interrupted(session.call_mcp_tool(server, tool, call)).await;
                    called.unwrap_or_else(Outcome::rejected)
                }
                None => Outcome::done(format!("({name} completed with no output)"), json!({})),
            },
        }
    }

    async fn run_command(&self, command: &str) -> Outcome {
        let world = &self.session.world;
        let run = pretend::run(command, &self.session.cwd());
        if let Some(time) = run.takes.filter(|time| !time.is_zero())
            && self.unless_interrupted(world.sleep(time)).await.is_none()
        {
            return Outcome::rejected();
        }
        let output = run.output.trim_end();
        if run.status != 0 {
            return Outcome::failed(format!("Exit code {}\n{output}", run.status).trim_end());
        }
        let mut detail = json!({ "stdout": output, "stderr": "", "interrupted": false });
        if self.subagent.is_none() {
            detail["isImage"] = false.into();
            detail["noOutputExpected"] = pretend::parts(command)
                .iter()
                .all(|part| part.changed_file().is_some() && !part.text.contains('>'))
                .into();
        }
        let content = if output.is_empty() { "(Bash completed with no output)" } else { output };
        Outcome { is_error: Some(false), ..Outcome::done(content, detail) }
    }

    fn take_structured(&self, input: &Value) -> Outcome {
        const DONE: &str = "Structured output provided successfully";
        let faults =
            schema::faults(self.session.settings.borrow().schema.as_ref().unwrap_or(&Value::Null), input, "");
        let attempt = match faults.is_empty() {
            true => Ok(input.clone()),
            false => Err(format!("Output does not match required schema: {}", faults.join(", "))),
        };
        let outcome = attempt.as_ref().map_or_else(Outcome::failed, |_| Outcome::done(DONE, DONE.into()));
        self.turn.structured.borrow_mut().push(attempt);
        outcome
    }
}

/// The host has put the user's answers into the input.
fn answers_in(input: &Value) -> Outcome {
    let answers = input["answers"].as_object().cloned().unwrap_or_default();
    let pairs = Vec::from_iter(
        answers.iter().map(|(question, answer)| format!("\"{question}\"=\"{}\"", text(answer))),
    );
    let content = match pairs.join(", ").as_str() {
        "" => "The user did not answer the questions.".to_owned(),
        pairs => format!(
            "Your questions have been answered: {pairs}. You can now continue with these answers in mind."
        ),
    };
    Outcome::done(content, json!({ "questions": input["questions"], "answers": answers }))
}
