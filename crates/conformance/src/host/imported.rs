//! A log, or the scenario that was imported from one, as host checks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sessim_fakes::turn::{Act, Native};
use sessim_harness::extend::files;
use sessim_wire::template::parts;
use sessim_wire::text::{Origin, Source, plain};

use super::catalog::Catalog;
use super::check::{Check, PROMPTS_MAX};
use super::target::HostUnderTest;
use crate::import::{Session, literal};

/// A longer prompt does not fit in an argument.
const PROMPT_SIZE_MAX: usize = 100 << 10;
/// The most bytes of turns in one check. A provider repeats each text several times, and an exchange has a size limit.
const WEIGHT_MAX: usize = 8 << 20;
/// The bytes that the messages around one act are estimated to add.
const ACT_WEIGHT: usize = 200;
/// A shorter text may be in the host's own output by chance.
const DISTINCT_LENGTH: usize = 20;
const HIDDEN_TEXTS_MAX: usize = 100;

/// One turn of a log. Its acts are written as a check has them.
#[derive(Clone)]
pub(super) struct Recorded {
    pub session: Option<String>,
    pub prompt: Option<String>,
    pub acts: Vec<Value>,
    /// Whether the fake's protocol always tells a host that a reply stopped short.
    tells_of_stops: bool,
}

impl Recorded {
    /// The keys of a prompt. The question comes first, so that no host takes the prompt for a flag or a command.
    pub fn written(&self) -> Value {
        let (mut ask, mut acts) = (json!({}), self.acts.clone());
        if let Some(session) = &self.session {
            ask["session"] = session.as_str().into();
        }
        if let Some(prompt) = &self.prompt {
            ask["prompt"] = format!("${{question}} {}", prompt.replace("${", "$${")).into();
        }
        let last = self.acts.last().unwrap_or(&Value::Null);
        match last["end"]["as"].as_str() {
            Some("died") => {
                acts.pop();
                let death = json!({ "on": "${end}", "do": { "kill": "KILL" } });
                ask["with"] = json!([{ "like": "FIELD-6", "faults": death, "outcome": "failure" }]);
            }
            Some("interrupted") => ask["outcome"] = "cut-short".into(),
            Some(_) => ask["outcome"] = "failure".into(),
            None if last["stop"].is_null() => {}
            None => {
                ask["outcome"] = if self.tells_of_stops { "cut-short" } else { "reply-or-failure" }.into()
            }
        }
        ask["turn"] = acts.into();
        ask
    }
}

/// The session in a file, in as many parts as it takes for each to fit a check. Gives `None` for a file of checks.
pub(super) fn read(
    path: &Path,
    protocol: &str,
    host: &HostUnderTest,
) -> Result<Option<Vec<Vec<Recorded>>>, String> {
    let Some(Session { turns, keys, mut warnings, .. }) = Session::at(path)? else { return Ok(None) };
    let name = path.display();
    warnings.extend(
        keys.keys()
            .map(|key| format!("{name}: a check plays only the turns of a script, and not its `{key}`")),
    );
    // A host may be sent the whole history with each prompt, so each turn weighs on all that follow.
    let (mut checks, mut history, mut weight) = (Vec::<Vec<Recorded>>::new(), 0, 0);
    for (number, turn) in (1..).zip(turns) {
        let acts = literal(&turn["do"]).map_err(|cause| format!("{name}: {cause}"))?;
        let acts = sessim_wire::rules::items(&acts).to_vec();
        let prompt = turn["prompt"].as_str().filter(|_| host.takes_any_prompt());
        let fits = |prompt: &&str| prompt.len() <= PROMPT_SIZE_MAX && !prompt.contains('\0');
        warnings.extend(
            prompt.filter(|it| !fits(it)).map(|_| {
                format!("{name}: the prompt of turn {number} cannot be an argument, and is left out")
            }),
        );
        let prompt = prompt.filter(fits).map(str::to_owned);
        let own = acts.iter().map(|act| ACT_WEIGHT + act.to_string().len()).sum::<usize>()
            + prompt.as_ref().map_or(0, String::len);
        if own > WEIGHT_MAX {
            warnings.push(format!(
                "{name}: turn {number} is over a check's limit of {} MiB, and is left out",
                WEIGHT_MAX >> 20
            ));
            continue;
        }
        if checks.last().is_none_or(|last| last.len() == PROMPTS_MAX || weight + history + own > WEIGHT_MAX) {
            checks.push(Vec::new());
            (history, weight) = (0, 0);
        }
        history += own;
        weight += history;
        let session = turn["session"].as_str().filter(|_| host.has_sessions()).map(str::to_owned);
        let tells_of_stops = ["acp", "opencode", "opencode2"].contains(&protocol);
        checks.last_mut().expect("one was just added").push(Recorded {
            session,
            prompt,
            acts,
            tells_of_stops,
        });
    }
    if !crate::workers::is_worker() {
        warnings.iter().for_each(|warning| crate::warn(&plain(warning)));
    }
    if checks.is_empty() { Err(format!("{name}: no turn of it fits a check")) } else { Ok(Some(checks)) }
}

/// Adds a check for each session among these files and folders, and gives the other files.
pub(super) fn add_sessions(
    catalog: &mut Catalog,
    host: &HostUnderTest,
    paths: &[PathBuf],
) -> Result<Vec<PathBuf>, String> {
    let mut others = Vec::new();
    for path in files::yaml_in(paths).map_err(|problem| problem.to_string())? {
        let Some(checks) = read(&path, catalog.protocol.name, host)? else {
            others.push(path);
            continue;
        };
        let (file, stem) =
            (path.display().to_string(), path.file_stem().unwrap_or_default().to_string_lossy());
        for (number, turns) in (1..).zip(&checks) {
            let id = if checks.len() == 1 { stem.to_string() } else { format!("{stem}-part-{number}") };
            if catalog.find(&id).is_some() {
                return Err(format!("{file}: another check has the id {id}"));
            }
            let steps = Vec::from_iter(turns.iter().map(|turn| Value::from_iter([("ask", turn.written())])));
            let mut written = json!({ "id": id, "summary": "A recorded session reaches the user as it was.", "imported": true });
            written["steps"] = steps.into();
            let check = catalog.read_check(written, Origin::root(&Source::new(file.as_str(), "")));
            catalog
                .checks
                .push(Check { file: file.clone(), ..check.map_err(|problem| problem.to_string())? });
        }
    }
    Ok(others)
}

/// Returns all of a turn's text except its reply, which is the last of `messages`. It also narrows `hidden`, the
/// turn's thoughts, to those that are distinct enough to blame a host for passing them off as the reply.
pub(super) fn other_text(
    acts: &[Act],
    prompt: &str,
    messages: &[String],
    hidden: &mut Vec<String>,
) -> String {
    fn in_any(native: &Native) -> [&Value; 5] {
        [&native.acp, &native.claude, &native.codex, &native.codex_exec, &native.opencode]
    }
    let earlier = messages.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let mut texts = Vec::from_iter(earlier.iter().chain(&*hidden).cloned().chain([prompt.to_owned()]));
    let (mut kept, mut of_tools) = (Vec::new(), Vec::new());
    for act in acts {
        match act {
            Act::Emit(message) => kept.extend(in_any(message)),
            Act::Tool(tool) => {
                texts.push(tool.output.clone());
                of_tools.extend(in_any(&tool.shown).into_iter().chain([&tool.input]));
                kept.extend(tool.during.iter().flat_map(in_any));
            }
            _ => {}
        }
    }
    texts.extend(
        kept.iter()
            .chain(&of_tools)
            .flat_map(|value| parts(value))
            .filter_map(Value::as_str)
            .map(str::to_owned),
    );
    // A proposed plan may be all that a turn has to show.
    let said = kept
        .iter()
        .flat_map(|value| parts(value))
        .filter(|part| part["type"] != "plan")
        .filter_map(|part| part["text"].as_str());
    let candidates =
        std::mem::take(hidden).into_iter().chain(said.map(str::to_owned)).map(|text| text.trim().to_owned());
    let is_distinct = |text: &String| {
        text.len() >= DISTINCT_LENGTH
            && !prompt.contains(text)
            && !messages.iter().any(|message| message.contains(text))
    };
    hidden.extend(candidates.filter(is_distinct).take(HIDDEN_TEXTS_MAX));
    texts.join("\n")
}
