//! What the tools of both versions have in common.

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::call::percent_decoded;
use super::rules::Need;
use super::settings::Instance;
use super::shape::Shape::{self, Fields, Flag, List, Text};
use crate::json::{items, text};

/// Commands whose second word is part of what `always` allows, and pairs whose third is.
const WITH_SUBCOMMANDS: &str =
    "git npm pnpm yarn bun cargo go make docker kubectl pip python poetry brew deno gradle mvn terraform";
const WITH_TWO_SUBCOMMANDS: [&str; 6] =
    ["npm run", "pnpm run", "bun run", "cargo run", "git stash", "docker compose"];

const OPTION: Shape = Fields(&[("label", Text), ("description", Text)]);
const QUESTION: Shape =
    Fields(&[("question", Text), ("header", Text), ("options", List(&OPTION)), ("multiple?", Flag)]);
pub(super) const QUESTIONS: Shape = Fields(&[("questions", List(&QUESTION))]);

/// What a command line seems to do. None is run.
#[derive(Default)]
pub(super) struct Pretence {
    pub output: String,
    pub status: u8,
    pub takes: Duration,
}

impl Pretence {
    /// A plain `echo`, `sleep`, `exit` or `false` acts as in a shell. Any other command succeeds in silence.
    pub fn of(line: &str) -> Self {
        let mut pretence = Self::default();
        if line.trim_end().ends_with('&') || line.contains(['|', '>', '$', '`']) {
            return pretence;
        }
        for command in commands_in(line) {
            let (name, rest) = command.split_once(' ').unwrap_or((command, ""));
            pretence.status = u8::from(name == "false");
            match name {
                "echo" => pretence.output += &format!("{}\n", rest.replace(['"', '\''], "")),
                "sleep" => {
                    let seconds = rest.parse().ok().filter(|seconds| (0.0..1e6).contains(seconds));
                    pretence.takes += Duration::from_secs_f64(seconds.unwrap_or(0.0));
                }
                "exit" => return Self { status: rest.parse().unwrap_or(0), ..pretence },
                _ => {}
            }
        }
        pretence
    }
}

/// The simple commands of a line.
fn commands_in(line: &str) -> Vec<&str> {
    let (mut quote, mut earlier) = (None, ' ');
    let is_between = |letter: char| {
        let follows_redirection = std::mem::replace(&mut earlier, letter) == '>';
        match quote {
            Some(open) if open == letter => quote = None,
            None if letter == '"' || letter == '\'' => quote = Some(letter),
            _ => {}
        }
        quote.is_none() && !follows_redirection && "&|;()\n".contains(letter)
    };
    line.split(is_between).map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('>')).collect()
}

pub(super) fn shell_need(permission: &str, line: &str) -> Need {
    let mut need = Need::new(permission, line, json!({ "command": line }));
    (need.patterns, need.always) = Default::default();
    for command in commands_in(line).into_iter().filter(|command| !command.starts_with("cd ")) {
        let words = Vec::from_iter(command.split_whitespace());
        let start = |count: usize| words[..count.min(words.len())].join(" ");
        let count = match () {
            _ if WITH_TWO_SUBCOMMANDS.contains(&start(2).as_str()) => 3,
            _ if WITH_SUBCOMMANDS.split(' ').any(|name| name == words[0]) => 2,
            _ => 1,
        };
        for (list, entry) in
            [(&mut need.patterns, command.to_owned()), (&mut need.always, start(count) + " *")]
        {
            if !list.contains(&entry) {
                list.push(entry);
            }
        }
    }
    need
}

/// The permission for a file that is outside the project, if this one is.
pub(super) fn outside_need(here: &Instance, path: &Path) -> Option<Need> {
    let folder = path.parent().filter(|_| !here.contains(path))?;
    let pattern = folder.join("*").display().to_string();
    let metadata = json!({ "filepath": path, "parentDir": folder });
    Some(Need { always: vec![pattern.clone()], ..Need::new("external_directory", pattern, metadata) })
}

/// A diff that replaces every line.
pub(super) fn patch(name: &str, old: &str, new: &str) -> String {
    let mut patch = format!("Index: {name}\n{}\n--- {name}\n+++ {name}\n", "=".repeat(67));
    if old != new {
        let span = |text: &str| format!("{},{}", u8::from(!text.is_empty()), text.lines().count());
        patch += &format!("@@ -{} +{} @@\n", span(old), span(new));
        for (mark, text) in [('-', old), ('+', new)] {
            patch.extend(text.lines().map(|line| format!("{mark}{line}\n")));
            if !text.is_empty() && !text.ends_with('\n') {
                patch += "\\ No newline at end of file\n";
            }
        }
    }
    patch
}

pub(super) fn numbered(file: &str) -> String {
    Vec::from_iter((1..).zip(file.lines()).map(|(number, line)| format!("{number}: {line}"))).join("\n")
}

/// What the model is told of the user's answers, which are a list of labels for each question.
pub(super) fn answered(questions: &Value, answers: &Value) -> String {
    let pairs = items(questions).iter().enumerate().map(|(at, asked)| {
        let labels = Vec::from_iter(items(&answers[at]).iter().map(text)).join(", ");
        format!(
            "\"{}\"=\"{}\"",
            text(&asked["question"]),
            if labels.is_empty() { "Unanswered" } else { &labels }
        )
    });
    let pairs = Vec::from_iter(pairs).join(", ");
    format!(
        "User has answered your questions: {pairs}. You can now continue with the user's answers in mind."
    )
}

/// The path of a `file:` URL.
pub(super) fn path_in(url: &str) -> Option<String> {
    url.strip_prefix("file://")?.split('?').next().map(percent_decoded)
}

/// The media type and the content of a `data:` URL.
pub(super) fn data_in(url: &str) -> Option<(&str, Vec<u8>)> {
    let (head, content) = url.strip_prefix("data:")?.split_once(',')?;
    match head.strip_suffix(";base64") {
        Some(media_type) => Some((media_type, BASE64_STANDARD.decode(content).ok()?)),
        None => Some((head, percent_decoded(content).into_bytes())),
    }
}

/// Whether a tool may be one of a plugin's or an MCP server's, whose tools the fake cannot know.
pub(super) fn is_added(config: &Value, tool: &str) -> bool {
    let mut servers = config["mcp"].as_object().into_iter().flatten();
    !items(&config["plugin"]).is_empty() || servers.any(|(server, _)| tool.starts_with(&format!("{server}_")))
}
