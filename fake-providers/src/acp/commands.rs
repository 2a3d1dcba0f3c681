//! Runs a call's command: in a terminal of the client's if that offers them, and otherwise as a child.
//!
//! A command in the background outlives its turn, and its call is shown in progress until it ends.

use serde_json::{Value, json};

use super::agent::{Agent, Effect, Work};
use super::tools::Outcome;
use crate::json::{string, text};
use crate::model::ToolCall;

pub(super) struct Command {
    session: String,
    call: String,
    stage: Stage,
    /// Empty until the client has made one.
    terminal: String,
    is_in_background: bool,
}

/// What it waits for.
enum Stage {
    Child,
    Creation,
    /// The same, after its turn was cancelled.
    UnwantedCreation,
    Exit,
    /// With how it exited.
    Output(Value),
    Release(Outcome),
}

impl Agent {
    pub(super) fn run_command(&mut self, session: &str, call: &ToolCall) {
        let (line, cwd) = (string(&call.input["command"]), self.sessions[session].cwd.clone());
        let (number, stage) = if self.client_offers("/terminal") {
            let params = json!({ "command": "sh", "args": ["-c", line], "cwd": cwd });
            (self.ask_client(session, "terminal/create", params), Stage::Creation)
        } else {
            (self.start(Work::Run { command: line, cwd }), Stage::Child)
        };
        let mut command = Command {
            session: session.to_owned(),
            call: call.id.clone(),
            stage,
            terminal: String::new(),
            is_in_background: false,
        };
        if matches!(command.stage, Stage::Child) && call.input["run_in_background"] == true {
            self.update_call(session, &call.id, json!({ "status": "in_progress" }));
            self.send_to_background(&mut command);
        }
        self.commands.insert(number, command);
    }

    /// Takes the client's answer to one step.
    pub(super) fn hear_terminal(&mut self, mut command: Command, answer: Result<&Value, String>) {
        let (method, stage) = match (std::mem::replace(&mut command.stage, Stage::Exit), answer) {
            (Stage::UnwantedCreation, answer) => {
                command.terminal = answer.map(|made| string(&made["terminalId"])).unwrap_or_default();
                return self.stop_terminal(&command);
            }
            (Stage::Release(outcome), _) => return self.end_command(command, outcome),
            (Stage::Creation | Stage::Child, Err(error)) => return self.end_command(command, Err(error)),
            (Stage::Creation | Stage::Child, Ok(made)) => {
                command.terminal = string(&made["terminalId"]);
                if command.terminal.is_empty() {
                    return self.end_command(command, Err("The client named no terminal".to_owned()));
                }
                let content = json!([{ "type": "terminal", "terminalId": command.terminal }]);
                let update = json!({ "status": "in_progress", "content": content });
                self.update_call(&command.session, &command.call, update);
                ("terminal/wait_for_exit", Stage::Exit)
            }
            (_, Err(error)) => ("terminal/release", Stage::Release(Err(error))),
            (Stage::Exit, Ok(exit)) => ("terminal/output", Stage::Output(exit.clone())),
            (Stage::Output(exit), Ok(read)) => {
                let outcome = match (exit["exitCode"].as_u64(), text(&exit["signal"])) {
                    (Some(0), _) => Ok(string(&read["output"])),
                    (Some(code), _) => Err(format!("The command ended with exit code {code}")),
                    (None, signal) => Err(format!("The command ended with signal {signal}")),
                };
                ("terminal/release", Stage::Release(outcome))
            }
        };
        let number = self.ask_client(&command.session, method, json!({ "terminalId": command.terminal }));
        let call = self.running_call(&command.session, &command.call);
        if matches!(stage, Stage::Exit) && call.is_some_and(|call| call.input["run_in_background"] == true) {
            self.send_to_background(&mut command);
        }
        self.commands.insert(number, Command { stage, ..command });
    }

    fn send_to_background(&mut self, command: &mut Command) {
        command.is_in_background = true;
        self.return_result(&command.session, &command.call, "The command runs in the background".to_owned());
    }

    pub(super) fn end_command(&mut self, command: Command, outcome: Outcome) {
        match command.is_in_background {
            true => self.report_result(&command.session, &command.call, &outcome),
            false => self.finish_call(&command.session, &command.call, outcome),
        }
    }

    /// Stops a session's commands: those of its turn, or also those in the background.
    pub(super) fn stop_commands(&mut self, session: &str, stops_all: bool) {
        let is_due = |_: &u64, command: &mut Command| {
            command.session == session && (stops_all || !command.is_in_background)
        };
        for (number, command) in Vec::from_iter(self.commands.extract_if(.., is_due)) {
            match command.stage {
                Stage::Child => self.effects.push(Effect::Abandon(number)),
                Stage::Creation | Stage::UnwantedCreation => {
                    self.commands.insert(number, Command { stage: Stage::UnwantedCreation, ..command });
                }
                Stage::Exit | Stage::Output(_) => self.stop_terminal(&command),
                Stage::Release(_) => {}
            }
        }
    }

    fn stop_terminal(&mut self, command: &Command) {
        for method in
            ["terminal/kill", "terminal/release"].into_iter().filter(|_| !command.terminal.is_empty())
        {
            self.ask_client(&command.session, method, json!({ "terminalId": command.terminal }));
        }
    }
}
