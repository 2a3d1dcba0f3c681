//! The questions that take the place of the input line. No I/O.

use serde_json::{Value, json};

use crate::codex::install::VERSION;
use crate::json::{items, string, text};
use crate::keys::Key;

/// What an option stands for.
#[derive(Clone)]
pub(super) enum Choice {
    Skip,
    Update,
    SkipVersion(String),
    SignIn,
    Trust(String),
    /// An answer to one of the thread's requests, and the line that records it.
    Answer(Value, String),
    Interrupt,
    Quit,
}

pub(super) struct Dialog {
    lines: Vec<String>,
    /// A label that ends in `(y)` has that key.
    options: Vec<(String, Choice)>,
    selected: usize,
    footer: &'static str,
    on_escape: Choice,
    /// The id of the request that it shows.
    pub request: Value,
}

impl Dialog {
    fn new(lines: &[&str], options: &[(&str, Choice)], footer: &'static str, on_escape: Choice) -> Self {
        let options = options.iter().map(|(label, choice)| ((*label).to_owned(), choice.clone())).collect();
        let lines = lines.iter().map(|line| (*line).to_owned()).collect();
        Self { lines, options, selected: 0, footer, on_escape, request: Value::Null }
    }

    pub fn update(latest: &str) -> Self {
        let options = [
            ("Update now (runs `npm install -g @openai/codex`)", Choice::Update),
            ("Skip", Choice::Skip),
            ("Skip until next version", Choice::SkipVersion(latest.to_owned())),
        ];
        Self::new(
            &[&format!("Update available · {VERSION} → {latest}")],
            &options,
            "enter continue · esc skip",
            Choice::Skip,
        )
    }

    pub fn login() -> Self {
        let lines =
            ["Welcome to Codex, OpenAI's command-line coding agent", "Choose how you want to use Codex."];
        let options = ["Sign in with ChatGPT", "Sign in with Device Code", "Sign in another way"];
        Self::new(
            &lines,
            &options.map(|label| (label, Choice::SignIn)),
            "Press enter to continue",
            Choice::Quit,
        )
    }

    pub fn trust(folder: &str) -> Self {
        let lines = ["Folder access", folder, "Trust this folder? Codex can read, edit, and run files here."];
        let options = [("Trust and continue", Choice::Trust(folder.to_owned())), ("Quit", Choice::Quit)];
        Self::new(&lines, &options, "enter continue · esc back · ^c quit", Choice::Quit)
    }

    /// For a request that the app-server would send to its host.
    pub fn asking(request: &Value) -> Self {
        const CONFIRM: &str = "Press enter to confirm or esc to cancel";
        let (id, params) = (&request["id"], &request["params"]);
        let answer =
            |result: Value, line: String| Choice::Answer(json!({ "id": id, "result": result }), line);
        let approval = |lines: &[&str], deed: &str, again: &str| {
            let decide = |decision: &str, line| answer(json!({ "decision": decision }), line);
            let cancel = decide("cancel", format!("✗ You canceled the request to {deed}"));
            let options = [
                ("Yes, proceed (y)", decide("accept", format!("✔ You approved codex to {deed} this time"))),
                (again, decide("acceptForSession", format!("✔ You approved codex to always {deed}"))),
                ("No, and tell Codex what to do differently (esc)", cancel.clone()),
            ];
            Self::new(lines, &options, CONFIRM, cancel)
        };
        let dialog = match text(&request["method"]) {
            "item/commandExecution/requestApproval" => {
                let command =
                    params["commandActions"][0]["command"].as_str().unwrap_or(text(&params["command"]));
                let lines = ["Would you like to run the following command?", &format!("$ {command}")];
                let again = format!("Yes, and don't ask again for commands that start with `{command}` (p)");
                approval(&lines, &format!("run {command}"), &again)
            }
            "item/tool/requestUserInput" => {
                let question = &params["questions"][0];
                let options =
                    items(&question["options"]).iter().map(|option| text(&option["label"])).map(|label| {
                        let answers = json!({ string(&question["id"]): { "answers": [label] } });
                        (label, answer(json!({ "answers": answers }), format!("• Answered: {label}")))
                    });
                Self::new(
                    &[text(&question["question"])],
                    &Vec::from_iter(options),
                    CONFIRM,
                    Choice::Interrupt,
                )
            }
            _ => {
                let again = "Yes, and don't ask again for these files (a)";
                approval(&["Would you like to make the following edits?"], "edit files", again)
            }
        };
        Self { request: id.clone(), ..dialog }
    }

    /// The choice, once a key has made one. A paste makes none.
    pub fn key(&mut self, key: Key) -> Option<Choice> {
        let count = self.options.len().max(1);
        let chosen = match key {
            Key::Enter => self.selected,
            Key::Char(digit @ '1'..='9') => digit as usize - '1' as usize,
            Key::Char(letter) => {
                self.options.iter().position(|(label, _)| label.ends_with(&format!("({letter})")))?
            }
            Key::Quit if self.request.is_null() => return Some(Choice::Quit),
            Key::Escape | Key::Quit => return Some(self.on_escape.clone()),
            Key::Up | Key::Down => {
                self.selected = (self.selected + if key == Key::Up { count - 1 } else { 1 }) % count;
                return None;
            }
            _ => return None,
        };
        self.options.get(chosen).map(|(_, choice)| choice.clone())
    }

    /// There are at least three.
    pub fn rows(&self) -> Vec<String> {
        let options = (1..).zip(&self.options).map(|(number, (label, _))| {
            format!("{} {number}. {label}", if number == self.selected + 1 { '›' } else { ' ' })
        });
        let lines = self.lines.iter().map(|line| format!("  {line}"));
        lines.chain(options).chain([String::new(), format!("  {}", self.footer)]).collect()
    }
}
