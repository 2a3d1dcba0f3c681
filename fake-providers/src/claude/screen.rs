//! The terminal interface. It is one more host of the session: it draws the messages of stream-json, and turns
//! keys into them. It does no I/O.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::messages;
use crate::json::{items, text, texts};
use crate::keys::Key;
use crate::model::Message;
use crate::turn::overlaid;

/// The alternate screen, and bracketed paste.
pub(super) const ENTER: &str = "\x1b[?1049h\x1b[?2004h";
pub(super) const LEAVE: &str = "\x1b[?2004l\x1b[?1049l\x1b]0;\x07";

const LINES_MAX: usize = 200;
/// A paste with more line breaks is shown by a label.
const PASTED_BREAKS_MAX: usize = 2;
const INTERRUPTED: &str = "Interrupted · What should Claude do instead?";

pub(super) enum Deed {
    Send(Value),
    Quit,
}

#[derive(Default)]
pub(super) struct Screen {
    /// Each with its mark, such as `●`.
    entries: Vec<(&'static str, String)>,
    /// The entry that the model is adding to.
    streaming: Option<usize>,
    /// What is in the input box: as it is shown, and as it will be sent.
    input: Vec<(String, String)>,
    paste_count: usize,
    /// Permission requests. The first is shown.
    dialogs: VecDeque<Value>,
    choice: usize,
    is_working: bool,
    is_about_to_quit: bool,
}

impl Screen {
    pub fn new(header: String, history: &[Message]) -> Self {
        let earlier = history.iter().filter_map(|message| match message {
            Message::User(words) => Some(("❯", words.clone())),
            Message::Assistant(words) => Some(("●", words.clone())),
            _ => None,
        });
        Self { entries: [(" ", header)].into_iter().chain(earlier).collect(), ..Self::default() }
    }

    pub fn show(&mut self, message: &Value) {
        let (block, delta) = (&message["message"]["content"][0], &message["event"]["delta"]);
        let entry = match (text(&message["type"]), text(&message["subtype"]), text(&block["type"])) {
            _ if message["parent_tool_use_id"].is_string() || message["isSynthetic"] == true => return,
            ("stream_event", ..) if delta["type"] == "text_delta" => {
                let at = *self.streaming.get_or_insert(self.entries.len());
                self.entries.extend((at == self.entries.len()).then(|| ("●", String::new())));
                return self.entries[at].1.push_str(text(&delta["text"]));
            }
            // The text so far is to be said again, or not at all.
            ("stream_event", ..) if message["event"]["type"] == "message_stop" => {
                return self.streaming.take().into_iter().for_each(|at| drop(self.entries.remove(at)));
            }
            ("assistant", _, "text") if self.streaming.take().is_some() => return,
            ("assistant", _, "text") => ("●", text(&block["text"]).to_owned()),
            ("assistant", _, "tool_use") => {
                ("●", format!("{}({})", text(&block["name"]), subject(&block["input"])))
            }
            ("user", _, "tool_result") => ("  ⎿ ", texts(&block["content"]).concat()),
            ("user", _, "text") => ("∷", INTERRUPTED.to_owned()),
            ("system", "api_retry", _) => (
                "  ⎿ ",
                format!("API error · Retrying · attempt {}/{}", message["attempt"], message["max_retries"]),
            ),
            ("system", "compact_boundary", _) => ("✻", "Conversation compacted".to_owned()),
            ("system", "init", _) => return self.is_working = true,
            ("control_request", ..) => return self.dialogs.push_back(message.clone()),
            ("control_cancel_request", ..) => {
                return self.dialogs.retain(|dialog| dialog["request_id"] != message["request_id"]);
            }
            ("result", ..) => {
                self.is_working = false;
                if message["terminal_reason"] != "completed" {
                    return;
                }
                ("✻", format!("Baked for {}s", message["duration_ms"].as_u64().unwrap_or_default() / 1000))
            }
            _ => return,
        };
        self.entries.push(entry);
    }

    pub fn press(&mut self, key: Key) -> Option<Deed> {
        let was_about_to_quit = std::mem::take(&mut self.is_about_to_quit);
        match key {
            Key::Escape | Key::Quit if self.is_working && (key == Key::Escape || self.input.is_empty()) => {
                let request = json!({ "subtype": "interrupt" });
                return Some(Deed::Send(
                    json!({ "type": "control_request", "request_id": "key", "request": request }),
                ));
            }
            key if !self.dialogs.is_empty() => return self.choose(key),
            Key::Quit if was_about_to_quit => return Some(Deed::Quit),
            Key::Quit => (self.input, self.is_about_to_quit) = (Vec::new(), true),
            Key::ClearLine => self.input.clear(),
            Key::Backspace => drop(self.input.pop()),
            Key::Char(letter) => self.input.push((letter.into(), letter.into())),
            Key::Paste(pasted) => self.paste(pasted.replace("\r\n", "\n").replace('\r', "\n")),
            Key::Enter => {
                let prompt = String::from_iter(self.input.drain(..).map(|(_, sent)| sent));
                return self.submit(&prompt);
            }
            _ => {}
        }
        None
    }

    fn paste(&mut self, pasted: String) {
        match pasted.matches('\n').count() {
            ..=PASTED_BREAKS_MAX => {
                self.input.extend(pasted.chars().map(|letter| (letter.into(), letter.into())))
            }
            breaks => {
                self.paste_count += 1;
                self.input.push((format!("[Pasted text #{} +{breaks} lines]", self.paste_count), pasted));
            }
        }
    }

    pub fn submit(&mut self, prompt: &str) -> Option<Deed> {
        match prompt.trim() {
            "" => None,
            "/exit" | "/quit" => Some(Deed::Quit),
            prompt => {
                self.entries.push(("❯", prompt.to_owned()));
                self.is_working = true;
                Some(Deed::Send(messages::user(prompt.into())))
            }
        }
    }

    fn choose(&mut self, key: Key) -> Option<Deed> {
        let mut choices = choices(&self.dialogs.front()?["request"]);
        let chosen = match key {
            Key::Enter => self.choice.min(choices.len().checked_sub(1)?),
            Key::Char(digit) => {
                (digit.to_digit(10)? as usize).checked_sub(1).filter(|at| *at < choices.len())?
            }
            Key::Up | Key::Down => {
                let step = if key == Key::Down { 1 } else { choices.len().checked_sub(1)? };
                self.choice = (self.choice + step).checked_rem(choices.len())?;
                return None;
            }
            _ => return None,
        };
        let answer = choices.swap_remove(chosen).1;
        self.choice = 0;
        let id = self.dialogs.pop_front()?["request_id"].take();
        let response = json!({ "subtype": "success", "request_id": id, "response": answer });
        Some(Deed::Send(json!({ "type": "control_response", "response": response })))
    }

    /// All of it is drawn each time, and what does not fit scrolls away at the top.
    pub fn frame(&self) -> String {
        let latest = &self.entries[self.entries.len().saturating_sub(LINES_MAX)..];
        let mut lines =
            Vec::from_iter(latest.iter().flat_map(|(mark, words)| [marked(mark, words), String::new()]));
        let rule = "─".repeat(40);
        lines.push(rule.clone());
        if let Some(request) = self.dialogs.front().map(|dialog| &dialog["request"]) {
            lines.push(match request["input"]["questions"][0]["question"].as_str() {
                Some(question) => marked("", question),
                None => {
                    let (tool, subject) = (text(&request["display_name"]), subject(&request["input"]));
                    marked("", &format!("{tool} command\n{subject}\nDo you want to proceed?"))
                }
            });
            let listed = (1..).zip(choices(request)).map(|(number, (label, _))| {
                marked(if number == self.choice + 1 { " ❯" } else { "  " }, &format!("{number}. {label}"))
            });
            lines.extend(listed);
        } else {
            lines.extend([
                marked("❯", &String::from_iter(self.input.iter().map(|(shown, _)| shown.as_str()))),
                rule,
            ]);
            lines.push(match (self.is_about_to_quit, self.is_working) {
                (true, _) => "  ctrl+c again to exit".into(),
                (_, true) => "  esc to interrupt".into(),
                _ => "  ? for shortcuts".into(),
            });
        }
        let sign = if self.is_working && self.dialogs.is_empty() { '◐' } else { '✳' };
        format!("\x1b]0;{sign} Claude Code\x07\x1b[H\x1b[2J{}", lines.join("\r\n"))
    }
}

/// Text stays text: it cannot move the cursor.
fn marked(mark: &str, words: &str) -> String {
    let indent = format!("\r\n{} ", " ".repeat(mark.chars().count()));
    let words =
        words.trim_end_matches('\n').replace(|letter: char| letter.is_control() && letter != '\n', " ");
    format!("{mark} {}", words.replace('\n', &indent))
}

fn subject(input: &Value) -> &str {
    ["command", "file_path", "description"]
        .into_iter()
        .find_map(|key| input[key].as_str())
        .unwrap_or_default()
}

/// Each label, with the answer that it stands for.
fn choices(request: &Value) -> Vec<(&str, Value)> {
    let (input, allow) = (&request["input"], json!({ "behavior": "allow" }));
    if let Some(question) = items(&input["questions"]).first() {
        let answer = |label: &str| {
            let answers = json!({ "answers": { text(&question["question"]): label } });
            json!({ "behavior": "allow", "updatedInput": overlaid(input.clone(), &answers) })
        };
        return items(&question["options"])
            .iter()
            .map(|it| text(&it["label"]))
            .map(|label| (label, answer(label)))
            .collect();
    }
    let always = overlaid(allow.clone(), &json!({ "updatedPermissions": request["permission_suggestions"] }));
    let deny = json!({ "behavior": "deny", "message": "No", "interrupt": true });
    vec![("Yes", allow), ("Yes, and don't ask again", always), ("No", deny)]
}
