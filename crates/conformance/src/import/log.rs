//! A log of any kind that sessim reads: what it holds, and what was left out of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use sessim_wire::redact::Redactor;
use sessim_wire::text::{NOT_UTF_8, decode, plain};

use super::conversation::Item;
use super::readers::fields::{items, text};
use super::readers::{KINDS_READ, Readers};
use super::records::{Flaw, Record, Records, parse_file};
use super::{Recording, launches, script};

/// How many lines are named, and how many kinds of thing that was left out.
const LISTED_MAX: usize = 12;

/// A log that has been read, with its secrets removed.
pub struct Log {
    /// What it was recognised as.
    pub(super) kind: String,
    /// The fake that plays its turns.
    pub(super) fake: &'static str,
    /// As a fake's script has them.
    pub turns: Vec<Value>,
    /// If it is one of ours, or has timed events as ours do.
    pub(super) recording: Option<Recording>,
    left_out: BTreeMap<String, usize>,
    /// Each with the line that it is about, if it is about one.
    pub(super) warnings: Vec<(Option<usize>, String)>,
}

/// Such as "1 turn" or "2 turns".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Log {
    /// An error names the file and the line.
    pub fn read(path: &Path, redactor: &Redactor) -> Result<Self, String> {
        parse_file(path, |bytes| Self::parse(bytes, redactor))
    }

    /// An error has the number of the line.
    pub fn parse(bytes: &[u8], redactor: &Redactor) -> Result<Self, (usize, String)> {
        let (mut readers, mut warnings) = (Readers::default(), Vec::new());
        let recording = Recording::is_in(bytes).then(|| Recording::parse(bytes)).transpose()?;
        let recording = recording.map(|recording| recording.without_secrets(redactor));
        let mut fake = None;
        match &recording {
            Some(recording) => {
                warnings.extend(recording.warnings());
                fake = launches::read(recording, &mut readers).unwrap_or_else(|cause| {
                    warnings.push((None, format!("no host can be played this session: {cause}")));
                    readers = Readers::default();
                    None
                });
            }
            None => warnings = read_records(bytes, &mut readers, redactor)?,
        }
        let Readers { conversation: mut talk, kinds, .. } = readers;
        let mut kind = Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(" and ");
        if recording.as_ref().is_some_and(|recording| !recording.has_exported_events) {
            kind = if kind.is_empty() { "a recording".into() } else { format!("a recording of {kind}") };
        }
        let (turns, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut talk.turns).into_iter().partition(script::counts);
        for other in others {
            other.prompt.iter().for_each(|_| talk.leave_out("context in the user's name"));
            other.items.iter().for_each(|_| talk.leave_out("messages outside a turn"));
        }
        if turns.is_empty() && !recording.as_ref().is_some_and(Recording::is_on_pipes) {
            let cause = match kind.as_str() {
                "" => format!("this is no log that sessim knows. {KINDS_READ}"),
                kind => format!("this looks like {kind}, but holds no prompt and no reply. {KINDS_READ}"),
            };
            return Err((1, cause));
        }
        let unended = turns.iter().filter(|turn| turn.ending.is_none()).count();
        let calls = turns.iter().flat_map(|turn| &turn.items);
        let unanswered =
            calls.filter(|item| matches!(item, Item::Tool(tool) if tool.output.is_none())).count();
        for (count, noun, what) in [
            (unended, "turn", "the log is cut off before the end of {}, which will fail at that point"),
            (unanswered, "tool call", "the log holds no result for {}, which will get an empty one"),
        ] {
            warnings.extend((count > 0).then(|| (None, what.replace("{}", &counted(count, noun)))));
        }
        let fake = kinds.first().map(|kind| kind.fake()).or(fake).unwrap_or("acp");
        let turns = script::write(turns, fake, redactor);
        // A scenario has every message of a recording of pipes.
        let left_out =
            talk.left_out.into_iter().filter(|_| !recording.as_ref().is_some_and(Recording::is_on_pipes));
        let left_out = left_out.map(|(name, count)| {
            (
                plain(&redactor.text(&name))
                    .replace(['\n', '\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}'], " "),
                count,
            )
        });
        Ok(Self { kind, fake, turns, left_out: left_out.collect(), recording, warnings })
    }

    /// A sentence on what was recognised, and one on what was left out.
    pub fn account(&self) -> Vec<String> {
        let sessions = BTreeSet::from_iter(self.turns.iter().map(|turn| text(&turn["session"]))).len();
        let acts = |name: &str| {
            self.turns
                .iter()
                .flat_map(|turn| items(&turn["do"]))
                .filter(|act| act.get(name).is_some())
                .count()
        };
        let mut found = vec![
            counted(sessions, "session"),
            counted(self.turns.len(), "turn"),
            counted(acts("tool"), "tool call"),
        ];
        if let Some(recording) = self.recording.as_ref().filter(|recording| !recording.has_exported_events) {
            found.insert(0, counted(recording.launches(), "launch").replace("chs", "ches"));
            found.truncate(if self.turns.is_empty() { 1 } else { usize::MAX });
        }
        let mut lines = vec![format!("Read {}: {}.", self.kind, found.join(", "))];
        let unprompted = self.turns.iter().filter(|turn| turn.get("prompt").is_none()).count();
        lines.extend(
            (unprompted > 0).then(|| format!("The log holds no prompt for {}.", counted(unprompted, "turn"))),
        );
        let mut left_out = Vec::from_iter(&self.left_out);
        left_out.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let left_out = Vec::from_iter(left_out.iter().map(|(name, count)| format!("{name} ({count})")));
        lines.extend((!left_out.is_empty()).then(|| format!("Left out: {}.", left_out.join(", "))));
        lines
    }

    /// `name` is the file's.
    pub fn warnings(&self, name: &Path) -> Vec<String> {
        let place = |line: &Option<usize>| line.map(|line| format!(":{line}")).unwrap_or_default();
        self.warnings
            .iter()
            .map(|(line, what)| format!("{}{}: {what}", name.display(), place(line)))
            .collect()
    }
}

/// Gives the warnings.
fn read_records(
    bytes: &[u8],
    readers: &mut Readers,
    redactor: &Redactor,
) -> Result<Vec<(Option<usize>, String)>, Flaw> {
    let (text, is_garbled) = decode(bytes);
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n").into() };
    let (mut warnings, mut unlisted) = (Vec::new(), 0);
    for record in Records::new(&text) {
        let (line, record) = record.map_err(|(line, cause)| match readers.kinds.is_empty() {
            true => (line, format!("{cause}. {KINDS_READ}")),
            false => (line, cause),
        })?;
        let warning = match &record {
            Record::Json(..) => None,
            Record::Mended(..) => Some("this export is cut off, and is read up to its last whole message"),
            Record::Torn => Some("skipped a line that was cut off"),
            Record::Text => Some("skipped text that is not JSON"),
        };
        match warning {
            Some(_) if warnings.len() == LISTED_MAX => unlisted += 1,
            warning => warnings.extend(warning.map(|what| (Some(line), what.to_owned()))),
        }
        if let Record::Json(value, json) | Record::Mended(value, json) = &record {
            // A secret may be named in a record that is left out, and echoed in one that is kept.
            drop(redactor.json(json));
            readers.read(value).map_err(|cause| (line, cause))?;
        }
    }
    readers.end_launch();
    warnings.extend(
        (unlisted > 0).then(|| (None, format!("skipped {} like those", counted(unlisted, "more line")))),
    );
    // A line may have been cut inside a character.
    let is_flawed =
        |line: &[u8]| str::from_utf8(line.trim_ascii_end()).is_err_and(|error| error.error_len().is_some());
    let is_utf_16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    match (is_garbled && !is_utf_16 && !readers.kinds.is_empty())
        .then(|| bytes.split(|byte| *byte == b'\n').position(is_flawed))
    {
        Some(Some(at)) => Err((at + 1, NOT_UTF_8.into())),
        _ => Ok(warnings),
    }
}
