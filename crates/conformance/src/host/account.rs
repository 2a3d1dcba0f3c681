//! Tells what happened in a run, for whoever has to fix the host.

use serde_json::{Value, json};
use sessim_harness::extend::{Line, PAYLOAD_ROOM, Speaker};
use sessim_wire::rules::items;
use sessim_wire::template::as_text;
use sessim_wire::text::{abridge, brief};

use super::catalog::{Catalog, FIXES};
use super::check::Ending;
use super::evidence::{Evidence, is_an_action};
use super::judge::{Observed, Ruling, excerpt, quote};
use super::plan::{Ask, Step, Twist};
use super::process::Finished;
use crate::interposer::Side;
use crate::interposer::journal::Entry;

/// An exchange is quoted from its end, up to this many lines.
const EXCHANGE_LINES_MAX: usize = 200;
/// Of a longer stack trace, both ends are kept.
const OUTPUT_LINES_MAX: usize = 40;
const STDERR_LINE_MAX: usize = 400;
const ACTS_MAX: usize = 8;
pub(super) const USUAL_FIX: &str = "usual fix";

pub(super) fn exchange(evidence: &Evidence) -> Vec<Line> {
    let mut lines = Vec::new();
    let is_told = |entry: &Entry| is_an_action(entry) || !(entry.is("note") || entry.is("fault"));
    for (at, entry) in evidence.journal.iter().enumerate().filter(|(_, entry)| is_told(entry)) {
        let (from, text) = match (entry.from, entry.event.as_deref().unwrap_or_default()) {
            _ if at + EXCHANGE_LINES_MAX < evidence.journal.len() => continue,
            (Some(Side::Host), _) => (Speaker::Host, abridge(&entry.json, PAYLOAD_ROOM).to_string()),
            (Some(Side::Provider), _) => (Speaker::Provider, abridge(&entry.json, PAYLOAD_ROOM).to_string()),
            (None, "launch") => (Speaker::Sessim, format!("launch {}", entry.detail("command"))),
            (None, "fault") => (Speaker::Sessim, format!("fault: {}", as_text(entry.detail("does")))),
            (None, event) if entry.details.is_empty() => (Speaker::Sessim, event.to_owned()),
            (None, event) => (Speaker::Sessim, format!("{event} {}", json!(entry.details))),
        };
        // An abridged message is within this, so it stays JSON.
        lines.push(Line { ms: entry.at, from, text: excerpt(&text, 4 * PAYLOAD_ROOM.total) });
    }
    let ms = lines.last().map_or(0, |line| line.ms);
    let runs = evidence.calls.iter().map(|call| ("host", &call.run));
    for (who, run) in runs.chain(evidence.daemon.iter().map(|run| ("daemon", run))) {
        for (from, text) in [(Speaker::HostStdout, &run.stdout), (Speaker::HostStderr, &run.stderr)] {
            lines.extend(output_lines(text, PAYLOAD_ROOM.text).into_iter().map(|text| Line {
                ms,
                from,
                text,
            }));
        }
        lines.push(Line { ms, from: Speaker::Process, text: format!("the {who} {}", ending(run)) });
    }
    lines
}

fn output_lines(text: &str, width: usize) -> Vec<String> {
    let mut lines = text.trim_end().lines();
    let start = Vec::from_iter(lines.by_ref().take(OUTPUT_LINES_MAX / 2));
    let end = Vec::from_iter(lines.by_ref().rev().take(OUTPUT_LINES_MAX / 2));
    let kept = start.into_iter().chain(lines.next().map(|_| "…")).chain(end.into_iter().rev());
    kept.map(|line| excerpt(line, width)).collect()
}

pub(super) fn ending(run: &Finished) -> String {
    run.status.map_or("was still running".into(), |status| format!("ended with {status}"))
}

/// Labelled lines about the first complaint.
pub(super) fn details(observed: Observed, ruling: &Ruling, catalog: &Catalog) -> Vec<(String, String)> {
    let (plan, evidence) = (observed.plan, observed.evidence);
    let rule = ruling.complaints.first().map(|first| format!("{}: {}", first.rule, first.rule.meaning()));
    let mut details = vec![("rule", rule.unwrap_or_default()), ("story", story(observed, catalog))];
    let about = ruling.complaints.iter().find_map(|complaint| complaint.ask);
    if let Some(at) = about.or(evidence.calls.len().checked_sub(1)) {
        let (ask, run) = (&plan.asks[at], &evidence.calls[at].run);
        details.push(("expected", expectation(ask, evidence)));
        details.push(("got", format!("{}, and the host {}", quote(&run.stdout), ending(run))));
        details.push(("stderr", output_lines(&run.stderr, STDERR_LINE_MAX).join("\n")));
    }
    details.extend(
        evidence.daemon.iter().map(|run| ("daemon", output_lines(&run.stderr, STDERR_LINE_MAX).join("\n"))),
    );
    let likes = observed.check.mixed_from.iter().filter_map(|id| catalog.find(id));
    let mut fixes =
        Vec::from_iter(likes.chain([observed.check]).filter_map(|check| FIXES.get(check.exposes.as_ref()?)));
    fixes.dedup();
    details.push((USUAL_FIX, Vec::from_iter(fixes.into_iter().map(String::as_str)).join("\n")));
    details
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| (label.into(), text))
        .collect()
}

fn expectation(ask: &Ask, evidence: &Evidence) -> String {
    let has_fired = |twist: &&Twist| {
        twist.faults.iter().all(|fault| fault.optional || evidence.firing(&fault.name).is_some())
    };
    let reply = format!("{} once, and status 0", quote(&ask.reply));
    match ask.twists.iter().filter(has_fired).map(|twist| twist.outcome).max().unwrap_or_default() {
        Ending::Reply => reply,
        Ending::ReplyOrRefusal => format!("{reply}; or a refusal to send the prompt"),
        Ending::ReplyOrFailure => format!("{reply}; or an error and another status"),
        Ending::CutShort => {
            "an error and a status other than 0, or a word that the reply is not whole".into()
        }
        Ending::Failure => "an error, and a status other than 0".into(),
        Ending::Stopped => "the turn stopped, and the command ended".into(),
        Ending::Any => "the command ended, with any status".into(),
    }
}

/// What the user and the provider did, a line for each.
fn story(Observed { plan, evidence, .. }: Observed, catalog: &Catalog) -> String {
    let mut lines = Vec::new();
    for step in &plan.steps {
        match *step {
            Step::Send(at) if at >= evidence.calls.len().max(1) => break,
            Step::Send(at) => {
                let ask = &plan.asks[at];
                let session =
                    ask.session.as_ref().map(|name| format!(" in the session {name}")).unwrap_or_default();
                let meanwhile =
                    if at > 0 && plan.asks[at - 1].group == ask.group { "Meanwhile the" } else { "The" };
                lines.push(format!("{}. {meanwhile} user asked {}{session}.", at + 1, quote(&ask.prompt)));
                if evidence.was_heard(&ask.question) {
                    lines.push(format!("   The model {}.", in_words(items(&ask.turn))));
                }
                for twist in &ask.twists {
                    let like = twist.like.as_ref().and_then(|id| catalog.find(id));
                    let like = like
                        .map(|check| format!(" As in {}: {}", check.id, check.summary))
                        .unwrap_or_default();
                    let fired = twist.faults.iter().filter(|fault| evidence.firing(&fault.name).is_some());
                    let actions = Vec::from_iter(fired.flat_map(|fault| items(&fault.rule["do"])).cloned());
                    let deeds = in_words(&actions);
                    lines.extend((!deeds.is_empty()).then(|| format!("   The provider {deeds}.{like}")));
                }
            }
            Step::Cancel => lines.push("   The user cancelled.".into()),
            Step::StopHost(signal) => lines.push(format!("   The host got {}.", as_text(&json!(signal)))),
            Step::KillProvider => lines.push("   The provider was killed.".into()),
            Step::ForgetSessions => {
                lines.push("   The provider was killed, and its sessions deleted.".into())
            }
            Step::AwaitCue(_) | Step::Finish => {}
        }
    }
    lines.join("\n")
}

/// A model's acts, or a rule's actions, in the past tense.
fn in_words(deeds: &[Value]) -> String {
    let phrase = |deed: &Value| {
        let entry = deed.as_object().and_then(|map| map.iter().next());
        let (name, argument) = match entry {
            Some((name, argument)) => (name.as_str(), argument),
            None => (deed.as_str()?, &Value::Null),
        };
        let (short, word) = (brief(argument, 160), as_text(argument));
        Some(match name {
            "say" => format!("said {}", quote(&word)),
            "think" => format!("thought {}", quote(&word)),
            "stream" => format!("said {} in pieces", quote(&as_text(&argument["text"]))),
            "shell" | "call" | "call-any" => "called a tool".into(),
            "parallel" => "called several tools at once".into(),
            "background" => format!("started {short} in the background"),
            "read" => format!("read {short}"),
            "write" if argument["path"].is_string() => format!("wrote {}", brief(&argument["path"], 160)),
            "ask" => "asked the user a question".into(),
            "subagent" => "handed a task to a subagent".into(),
            "compact" => "filled its context".into(),
            "overflow" => "found the conversation too long".into(),
            "tool" => format!("called {}", quote(&as_text(&argument["name"]))),
            "emit" => format!("had the provider send {}", brief(argument.as_object()?.values().next()?, 160)),
            "end" => format!("ended the turn as {}", as_text(&argument["as"])),
            "wait" | "delay" => format!("waited {word}"),
            "stall" => "fell silent".into(),
            "fail" => format!("failed with {short}"),
            "cut-off" => "broke off".into(),
            "stop" => format!("stopped for {word}"),
            "to-host" | "answer" => format!("sent {short}"),
            "raw" => format!("printed {short}"),
            "stderr" => format!("wrote {short} to stderr"),
            "set" | "patch" | "replace" => format!("sent a message with {short}"),
            "remove" => format!("left {word} out of a message"),
            "drop" => "left out a message".into(),
            "hold" => "sent a message late".into(),
            "split" => "wrote a message in several pieces".into(),
            "split-stdout" => "printed its address in several pieces".into(),
            "join" => "wrote several messages in one piece".into(),
            "pad" => format!("sent a message of {word}"),
            "truncate" => "sent only the start of a message".into(),
            "ending" if word.is_empty() => "left out the end of a line".into(),
            "ending" => format!("ended a line with {short}"),
            "escape-unicode" | "respell" => "spelt its JSON in another way".into(),
            "kill" => format!("died of {word}"),
            "exit" => format!("exited with {word}"),
            "hang" => "stayed, and said nothing more".into(),
            "close" => format!("closed its {word}"),
            "leave-child" => "started a child that lives on".into(),
            _ => return None,
        })
    };
    let mut phrases = Vec::from_iter(deeds.iter().filter_map(phrase));
    phrases.dedup();
    if phrases.len() > ACTS_MAX {
        phrases.splice(ACTS_MAX - 1..phrases.len() - 1, ["…".to_owned()]);
    }
    phrases.join(", then ")
}
